add_library(fuzz_shared STATIC config.c draw.c segments.c views.c)
target_link_libraries(fuzz_shared PUBLIC posenc::config m)
posenc_warnings(fuzz_shared)

add_executable(fuzz_calls calls.c options.c parts.c relative.c steps.c)
add_executable(fuzz_config json.c)
add_executable(fuzz_gguf gguf.c ../config/gguf/writer.c)

foreach(fuzzer IN ITEMS fuzz_calls fuzz_config fuzz_gguf)
    target_link_libraries(${fuzzer} PRIVATE fuzz_shared)
    posenc_warnings(${fuzzer})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

# Tracing these loops takes most of the time, and tells the fuzzer nothing.
set_property(SOURCE views.c ../config/gguf/writer.c
             PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=fuzzer-no-link)
file(GLOB kernels "${PROJECT_SOURCE_DIR}/src/kernels/*.c")
set_property(SOURCE ${kernels} TARGET_DIRECTORY posenc APPEND
             PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp,stack-depth)
