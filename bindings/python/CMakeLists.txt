# Builds the extension module and the shared libraries into the wheel. libposenc is links to the
# checkout, or an sdist's copy.
cmake_minimum_required(VERSION 3.21)
project(posenc_wheel LANGUAGES C)

# A free-threaded Python has no stable ABI, and scikit-build-core then leaves the component empty.
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(SKBUILD_SABI_COMPONENT)
    set(stable_abi USE_SABI 3.11)
endif()
file(GLOB sources native/*.c)
python_add_library(_native MODULE ${sources} WITH_SOABI ${stable_abi})
target_include_directories(_native PRIVATE libposenc/include)
set_target_properties(_native PROPERTIES C_VISIBILITY_PRESET hidden)
install(TARGETS _native DESTINATION posenc)

set(POSENC_SHARED ON)
set(POSENC_CUDA OFF CACHE STRING "Whether the wheel also holds libposenc-cuda")
add_subdirectory(libposenc EXCLUDE_FROM_ALL)
add_custom_target(wheel_libraries ALL)

foreach(library posenc::posenc posenc::config posenc::cuda)
    if(TARGET ${library})
        add_dependencies(wheel_libraries ${library})
        # auditwheel follows this path from one library to the next.
        get_target_property(target ${library} ALIASED_TARGET)
        set_target_properties(${target} PROPERTIES
            BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "${POSENC_OWN_FOLDER}")
        # A wheel holds no symbolic links, so each library is stored under its soname.
        set(name "$<TARGET_SONAME_FILE_NAME:${library}>")
        if(WIN32)
            set(name "$<TARGET_FILE_NAME:${library}>")
        endif()
        install(PROGRAMS "$<TARGET_FILE:${library}>" DESTINATION posenc/lib RENAME "${name}")
    endif()
endforeach()
