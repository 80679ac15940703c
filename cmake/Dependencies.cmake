# posenc_find_optional(<option> <package> [find_package arguments...])
# Turns the option off where it is AUTO and the package is missing. Under ON, that is an error.
macro(posenc_find_optional option package)
    if(${option} STREQUAL "AUTO")
        find_package(${package} QUIET ${ARGN})
        if(NOT ${package}_FOUND)
            message(STATUS "libposenc: ${package} was not found, so ${option} is off")
            set(${option} OFF)
        endif()
    elseif(${option})
        find_package(${package} REQUIRED ${ARGN})
    endif()
endmacro()

# A compiler may find a runtime that was built for another C library, as musl-gcc finds glibc's.
function(posenc_try_openmp)
    set(source [[
#include <omp.h>
int main(void) {
    int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
    threads += omp_get_num_threads() > 0;
    return threads == 0;
}]])
    include(CheckCSourceCompiles)
    include(CheckCSourceRuns)
    # Any toolchain file makes a cross build, even one whose programs run on this machine.
    if(CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_NAME STREQUAL CMAKE_HOST_SYSTEM_NAME
       AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(${CMAKE_HOST_SYSTEM_PROCESSOR})?$")
        set(CMAKE_CROSSCOMPILING OFF)
        check_c_source_runs("int main(void) { return 0; }" POSENC_PROGRAMS_RUN)
        if(NOT POSENC_PROGRAMS_RUN)
            set(CMAKE_CROSSCOMPILING ON)
        endif()
    endif()
    set(CMAKE_REQUIRED_LIBRARIES OpenMP::OpenMP_C)
    if(CMAKE_CROSSCOMPILING)
        check_c_source_compiles("${source}" POSENC_OPENMP_WORKS)
    else()
        check_c_source_runs("${source}" POSENC_OPENMP_WORKS)
    endif()
    if(POSENC_OPENMP_WORKS)
        return()
    endif()
    unset(POSENC_OPENMP_WORKS CACHE)
    set(complaint "libposenc: an OpenMP program does not link or run here")
    if(NOT POSENC_OPENMP STREQUAL "AUTO")
        message(FATAL_ERROR "${complaint}. Set POSENC_OPENMP to OFF, or see CMake's error log.")
    endif()
    message(STATUS "${complaint}, so POSENC_OPENMP is off")
    set(POSENC_OPENMP OFF PARENT_SCOPE)
endfunction()
# OpenMP's runtime is found and tried by linking, which a toolchain file may have turned off.
set(posenc_toolchain_target_type "${CMAKE_TRY_COMPILE_TARGET_TYPE}")
set(CMAKE_TRY_COMPILE_TARGET_TYPE EXECUTABLE)
posenc_find_optional(POSENC_OPENMP OpenMP COMPONENTS C)
if(POSENC_OPENMP)
    posenc_try_openmp()
endif()
set(CMAKE_TRY_COMPILE_TARGET_TYPE ${posenc_toolchain_target_type})

posenc_find_optional(POSENC_CONFIG json-c CONFIG)

if(POSENC_CUDA STREQUAL "AUTO" AND (CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"))
    set(POSENC_CUDA OFF)
endif()
posenc_find_optional(POSENC_CUDA CUDAToolkit 12.0)
# nvcc refuses a host compiler that is newer than it knows, which must not stop the other libraries.
if(POSENC_CUDA STREQUAL "AUTO")
    execute_process(COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -E -x cu /dev/null
                    OUTPUT_QUIET ERROR_VARIABLE complaint RESULT_VARIABLE failed)
    if(failed)
        message(STATUS "libposenc: nvcc does not work here, so POSENC_CUDA is off: ${complaint}")
        set(POSENC_CUDA OFF)
    endif()
endif()
