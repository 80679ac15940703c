# Builds the shared libraries into the wheel. libposenc is links to the checkout, or an sdist's copy.
cmake_minimum_required(VERSION 3.21)
project(posenc_wheel LANGUAGES C)

set(POSENC_SHARED ON)
set(POSENC_CUDA OFF CACHE STRING "Whether the wheel also holds libposenc-cuda")
# The package loads the core first, so libposenc-config finds it without a search path.
set(CMAKE_SKIP_RPATH ON)
add_subdirectory(libposenc EXCLUDE_FROM_ALL)
add_custom_target(wheel_libraries ALL)

foreach(library posenc::posenc posenc::config posenc::cuda)
    if(TARGET ${library})
        add_dependencies(wheel_libraries ${library})
        # A wheel holds no symbolic links, so each library is stored under its soname.
        set(name "$<TARGET_SONAME_FILE_NAME:${library}>")
        if(WIN32)
            set(name "$<TARGET_FILE_NAME:${library}>")
        endif()
        install(PROGRAMS "$<TARGET_FILE:${library}>" DESTINATION posenc/lib RENAME "${name}")
    endif()
endforeach()
