add_executable(fuzz_calls calls.c draw.c options.c parts.c views.c)
target_link_libraries(fuzz_calls PRIVATE posenc::posenc)
add_executable(fuzz_config config.c json.c)
target_link_libraries(fuzz_config PRIVATE posenc::config m)
add_executable(fuzz_gguf config.c gguf.c ../config/gguf/writer.c)
target_link_libraries(fuzz_gguf PRIVATE posenc::config m)

foreach(fuzzer IN ITEMS fuzz_calls fuzz_config fuzz_gguf)
    posenc_warnings(${fuzzer})
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
endforeach()

# Tracing these loops takes most of the time, and tells the fuzzer nothing.
set_property(SOURCE views.c ../config/gguf/writer.c
             PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=fuzzer-no-link)
file(GLOB kernels "${PROJECT_SOURCE_DIR}/src/kernels/*.c")
set_property(SOURCE ${kernels} TARGET_DIRECTORY posenc APPEND
             PROPERTY COMPILE_OPTIONS -fno-sanitize-coverage=trace-cmp,stack-depth)
