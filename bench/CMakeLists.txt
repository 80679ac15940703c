if(POSENC_TARGETS_WASM)
    add_executable(posenc-simd128 simd128.c)
    target_link_libraries(posenc-simd128 PRIVATE posenc::posenc)
    posenc_warnings(posenc-simd128)
    return()
endif()

find_package(OpenMP REQUIRED COMPONENTS C)

# Outputs are checked against the tests' model. The linker drops what of it would need cmocka.
set(tests "${PROJECT_SOURCE_DIR}/tests")
file(GLOB model "${tests}/reference/*.c")
add_library(posenc_bench_reference STATIC ${model} "${tests}/support/dtype.c" "${tests}/support/tensor.c")
set_target_properties(posenc_bench_reference PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(posenc_bench_reference PUBLIC "${tests}")
target_compile_options(posenc_bench_reference PRIVATE -O2 -ffunction-sections ${POSENC_EXACT_MATH})
target_link_libraries(posenc_bench_reference PUBLIC posenc::posenc)
target_link_options(posenc_bench_reference INTERFACE LINKER:--gc-sections)

# A shared library, so that peers/driver.py can run the same harness with its own peers.
add_library(posenc_bench_harness SHARED
    harness/bench.c
    harness/buffers.c
    harness/report.c
    harness/row.c
    harness/timing.c
    cases/additive.c
    cases/attention.c
    cases/caches.c
    cases/create.c
    cases/fused.c
    cases/fused_error.c
    cases/originals.c
    cases/relative.c
    cases/rerope.c
    cases/rope.c
    cases/rope_job.c
    cases/rope_error.c
    cases/rope_row.c
    cases/token.c
    peers/peer.c)
set_target_properties(posenc_bench_harness PROPERTIES
    C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(posenc_bench_harness PRIVATE
    _GNU_SOURCE BENCH_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_link_libraries(posenc_bench_harness PUBLIC posenc::posenc
                      PRIVATE posenc_bench_reference OpenMP::OpenMP_C m)
posenc_warnings(posenc_bench_harness)

if(TARGET posenc_ggml)
    target_link_libraries(posenc_bench_harness PRIVATE posenc_ggml)
    target_sources(posenc_bench_harness PRIVATE peers/ggml.c)
else()
    target_sources(posenc_bench_harness PRIVATE peers/ggml_absent.c)
endif()

add_executable(posenc-bench main.c)
set_target_properties(posenc-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(posenc-bench PRIVATE posenc_bench_harness)
posenc_warnings(posenc-bench)

# It links neither build, since the loader would then bind one's inner calls to the other.
add_executable(posenc-two-builds two_builds.c)
target_include_directories(posenc-two-builds PRIVATE ../include)
target_link_libraries(posenc-two-builds PRIVATE ${CMAKE_DL_LIBS})
posenc_warnings(posenc-two-builds)
