set(POSENC_CUDA_ARCHITECTURES "" CACHE STRING
    "The GPUs to embed machine code for, such as 80;90. Empty: all from 80 on that nvcc knows")
set(nvcc "${CUDAToolkit_NVCC_EXECUTABLE}")

# Machine code runs on the later GPUs of its own generation, so each needs it once. sm_89 has its
# own for the sake of its fp8 instructions, and Jetson Orin's sm_87 runs no other GPU's code.
set(architectures ${POSENC_CUDA_ARCHITECTURES})
if(NOT architectures)
    execute_process(COMMAND "${nvcc}" --list-gpu-code OUTPUT_VARIABLE known COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[0-9]+" architectures "${known}")
    list(FILTER architectures INCLUDE REGEX "^(8[79]|[89]0|[1-9][0-9]0)$")
endif()
list(SORT architectures COMPARE NATURAL)

# The kernels use nothing newer than those instructions, so two versions of PTX serve all. Each is
# embedded too, for the GPUs that have no machine code.
set(codes "")
foreach(architecture IN LISTS architectures)
    set(virtual compute_89)
    if(architecture LESS 89)
        set(virtual compute_80)
    endif()
    list(APPEND codes "-gencode=arch=${virtual},code=sm_${architecture}"
                      "-gencode=arch=${virtual},code=${virtual}")
endforeach()
list(REMOVE_DUPLICATES codes)

# The first four give the CPU's bits. A spill, or any other use of local memory, is a warning.
set(flags -fmad=false -ftz=false -prec-div=true -prec-sqrt=true -std=c++17
    -Xptxas=-warn-spills,-warn-lmem-usage
    "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/src")
if(POSENC_WERROR)
    list(APPEND flags -Werror=all-warnings)
endif()
if(CMAKE_C_COMPILER_LAUNCHER MATCHES "ccache$")
    set(launcher ${CMAKE_C_COMPILER_LAUNCHER})
endif()

# The fat binary is taken from an object file, since that is all that ccache keeps.
set(kernels "${CMAKE_CURRENT_SOURCE_DIR}/device/kernels.cu")
file(GLOB headers device/*.cuh arguments.h ../base/sincos_fit.h ../describe/stage_bits.h
     ../../include/posenc/cuda.h ../../include/posenc/common.h ../../include/posenc/rope.h)
add_custom_command(OUTPUT kernels.fatbin BYPRODUCTS kernels.o DEPENDS "${kernels}" ${headers}
    COMMAND ${launcher} "${nvcc}" ${flags} ${codes} -Xfatbin=-compress-all -c "${kernels}" -o kernels.o
    COMMAND "${CMAKE_OBJCOPY}" -O binary --only-section=.nv_fatbin kernels.o kernels.fatbin
    COMMENT "Compiling the CUDA kernels for ${architectures}" VERBATIM)
set_source_files_properties(image.c PROPERTIES
    OBJECT_DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin"
    COMPILE_DEFINITIONS "PENC_GPU_IMAGE=\"${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin\""
    COMPILE_OPTIONS -fno-lto)

posenc_add_library(posenc_cuda cuda SOURCES ${POSENC_DESCRIBING_SOURCES} ../cpu/positions.c
    apply.c create.c driver.c grid.c image.c pointers.c)
target_include_directories(posenc_cuda PRIVATE ..)
target_include_directories(posenc_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(posenc_cuda PUBLIC posenc PRIVATE ${CMAKE_DL_LIBS})

# For tests/cuda/check-ptx.
add_custom_command(OUTPUT kernels.ptx DEPENDS "${kernels}" ${headers}
    COMMAND "${nvcc}" ${flags} -arch=compute_89 -ptx "${kernels}" -o kernels.ptx VERBATIM)
add_custom_target(posenc_cuda_ptx DEPENDS kernels.ptx)
