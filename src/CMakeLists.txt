# What every back end is built on. It reads no array, and knows no device.
set(POSENC_DESCRIBING_SOURCES
    base/error.c
    base/growing.c
    base/memory.c
    base/options.c
    base/stack.c
    describe/call.c
    describe/names.c
    describe/outputs.c
    describe/overlap.c
    describe/placement.c
    describe/rotation.c
    describe/stages.c
    describe/step.c
    describe/view.c
    schedule/axes.c
    schedule/geometric.c
    schedule/scaling.c
    schedule/scaling_options.c)
list(TRANSFORM POSENC_DESCRIBING_SOURCES PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(POSENC_DESCRIBING_SOURCES ${POSENC_DESCRIBING_SOURCES} PARENT_SCOPE)

posenc_add_library(posenc posenc SOURCES ${POSENC_DESCRIBING_SOURCES}
    base/version.c
    cpu/bias.c
    cpu/embedding.c
    cpu/job.c
    cpu/positions.c
    cpu/resample.c
    cpu/runs.c
    cpu/scores.c
    cpu/slots.c
    cpu/stream.c
    cpu/threads.c
    cpu/walk.c
    describe/copies.c
    describe/tensors.c
    encoders/alibi.c
    encoders/learned.c
    encoders/relative/calls.c
    encoders/relative/cells.c
    encoders/relative/create.c
    encoders/relative/gradient.c
    encoders/relative/lines.c
    encoders/relative/rows.c
    encoders/relative/tiles.c
    encoders/rerope/apply.c
    encoders/rerope/create.c
    encoders/rerope/scores.c
    encoders/rope/angles.c
    encoders/rope/apply.c
    encoders/rope/create.c
    encoders/rope/heads.c
    encoders/rope/moves.c
    encoders/rope/norm_backward.c
    encoders/rope/routes.c
    encoders/rope/run.c
    encoders/rope/spans.c
    encoders/rope/stages.c
    encoders/rope/tables.c
    encoders/rope/tiles.c
    encoders/sinusoidal.c
    encoders/t5.c
    encoders/temperature.c
    kernels/portable.c
    kernels/select.c
    schedule/buckets.c
    schedule/taps.c)
target_include_directories(posenc PRIVATE .)

# Only these files may use instructions beyond the baseline CPU's.
if(POSENC_TARGETS_X86)
    target_sources(posenc PRIVATE kernels/avx2.c kernels/avx512.c)
    target_compile_definitions(posenc PRIVATE PENC_X86_KERNELS)
    set_property(SOURCE kernels/avx2.c PROPERTY COMPILE_OPTIONS -mavx2 -mf16c -mfma
                 # GCC's generic tuning may otherwise split each unaligned load and store in two.
                 -mtune=haswell)
    set_property(SOURCE kernels/avx512.c PROPERTY COMPILE_OPTIONS
                 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mtune=skylake-avx512)
elseif(POSENC_TARGETS_ARM)
    target_sources(posenc PRIVATE kernels/neon.c)
    target_compile_definitions(posenc PRIVATE PENC_ARM_KERNELS)
elseif(POSENC_TARGETS_WASM)
    option(POSENC_SIMD128 "Build the SIMD128 kernels, which the runtime must then support" ON)
    if(POSENC_SIMD128)
        target_sources(posenc PRIVATE kernels/simd128.c)
        target_compile_definitions(posenc PRIVATE PENC_WASM_KERNELS)
        set_property(SOURCE kernels/simd128.c PROPERTY COMPILE_OPTIONS -msimd128)
    endif()
endif()

# A parent that sets no build type would get kernels 30 times slower. They specialise themselves, and
# -O3 would clone their loops again, for no gain.
target_compile_options(posenc PRIVATE $<$<NOT:$<CONFIG:Debug,MinSizeRel>>:-O2>)
# Structs are filled and read field by field, and merging such moves into vectors stalls on the stores.
target_compile_options(posenc PRIVATE -fno-tree-slp-vectorize)

if(POSENC_OPENMP)
    find_package(Threads REQUIRED)
    target_link_libraries(posenc PRIVATE $<LINK_ONLY:OpenMP::OpenMP_C> Threads::Threads)
    # OpenMP lives in this file alone.
    set_source_files_properties(cpu/threads.c PROPERTIES COMPILE_FLAGS "${OpenMP_C_FLAGS}"
                                INCLUDE_DIRECTORIES "${OpenMP_C_INCLUDE_DIRS}")
endif()
