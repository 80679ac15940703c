# For build.rs: builds the bundled sources as static libraries, and lists what to link in links.txt.
# libposenc is links to the checkout, or a packaged crate's copy.
cmake_minimum_required(VERSION 3.21)
project(posenc_crate LANGUAGES C)

if(POSENC_CONFIG)
    find_package(json-c CONFIG QUIET)
    if(NOT json-c_FOUND)
        message(FATAL_ERROR "The feature `config` needs json-c. Install it (Debian's libjson-c-dev), "
                            "or set default-features = false.")
    endif()
endif()
set(POSENC_SHARED OFF)
add_subdirectory(libposenc)

set(links "")
foreach(library posenc::config posenc::cuda posenc::posenc json-c::json-c)
    if(TARGET ${library})
        string(APPEND links "$<TARGET_LINKER_FILE:${library}>\n")
    endif()
endforeach()
get_directory_property(openmp DIRECTORY libposenc/src DEFINITION OpenMP_C_LIBRARIES)
list(FILTER openmp EXCLUDE REGEX pthread)
list(JOIN openmp "\n" openmp)
file(GENERATE OUTPUT links.txt CONTENT "${links}${openmp}")
