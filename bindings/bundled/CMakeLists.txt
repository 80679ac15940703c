cmake_minimum_required(VERSION 3.21...3.25)
project(posenc VERSION 1.2.0 LANGUAGES C
        DESCRIPTION "Every transformer positional encoding in one C library")

if(MSVC)
    message(FATAL_ERROR "libposenc needs a compiler with GCC's command line, which cl and clang-cl "
                        "lack. On Windows, build it with MinGW-w64.")
endif()

set(POSENC_OPENMP AUTO CACHE STRING "Use OpenMP for large calls: ON, OFF or AUTO")
set(POSENC_CONFIG AUTO CACHE STRING "Build libposenc-config, which needs json-c: ON, OFF or AUTO")
# Its kernels take a minute to compile, so a parent project has to ask for them.
set(default OFF)
if(PROJECT_IS_TOP_LEVEL)
    set(default AUTO)
endif()
set(POSENC_CUDA ${default} CACHE STRING "Build libposenc-cuda, which needs nvcc: ON, OFF or AUTO")
set_property(CACHE POSENC_OPENMP POSENC_CONFIG POSENC_CUDA PROPERTY STRINGS AUTO ON OFF)
option(POSENC_INSTALL "Generate install rules" ${PROJECT_IS_TOP_LEVEL})

# All that is only for working on the library stays out of a parent project.
if(PROJECT_IS_TOP_LEVEL)
    get_property(can_share GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
    option(BUILD_SHARED_LIBS "Build shared libraries rather than static ones" ${can_share})
    option(BUILD_TESTING "Build the tests, which need cmocka and json-c" OFF)
    option(POSENC_BUILD_EXAMPLES "Build the examples" ${BUILD_TESTING})
    option(POSENC_BUILD_BENCH "Build the benchmarks" OFF)
    option(POSENC_BUILD_FUZZERS "Build the fuzzers, which need Clang's libFuzzer" OFF)
    option(POSENC_BUILD_MANUAL "Build the manual, which needs Doxygen" OFF)
    option(POSENC_WERROR "Treat warnings as errors" OFF)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
    endif()
    if(WIN32 AND NOT CMAKE_RUNTIME_OUTPUT_DIRECTORY)
        # A program finds the DLLs that lie beside it.
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    endif()
endif()

# POSENC_SHARED lets a parent choose for this library alone. It is not cached, so that a later
# change of BUILD_SHARED_LIBS takes effect.
if(NOT DEFINED POSENC_SHARED)
    set(POSENC_SHARED "${BUILD_SHARED_LIBS}")
endif()

include(cmake/Targets.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
if(POSENC_CONFIG)
    add_subdirectory(src/config)
endif()
if(POSENC_CUDA)
    add_subdirectory(src/cuda)
endif()
if(POSENC_INSTALL)
    include(cmake/Install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Ggml.cmake)
    if(BUILD_TESTING)
        enable_testing()
        add_subdirectory(tests)
    endif()
    if(POSENC_BUILD_BENCH)
        add_subdirectory(bench)
    endif()
    if(POSENC_BUILD_FUZZERS)
        add_subdirectory(tests/fuzz)
    endif()
    add_custom_target(amalgamation
        "${CMAKE_COMMAND}" "-DOUTPUT=${PROJECT_BINARY_DIR}/amalgamation"
        -P "${PROJECT_SOURCE_DIR}/cmake/amalgamation/Generate.cmake" VERBATIM)
    add_subdirectory(docs)
    if(POSENC_INSTALL)
        include(cmake/packages/Packages.cmake)
    endif()
endif()
