foreach(suite attention calls embeddings families files layers position_refusals positions publishers
              refusals relative remote rope towers vision warnings)
    posenc_add_test(config_${suite} SOURCES test_${suite}.c fixtures.c LIBRARIES posenc::config)
endforeach()
target_sources(test_config_calls PRIVATE same_limits.c)
add_subdirectory(gguf)
find_package(Threads REQUIRED)
posenc_add_test(config_host SOURCES test_host.c fixtures.c ../host/own_stack.c
                LIBRARIES posenc::config Threads::Threads)

# Builds the library's sources in, so that the linker can route their allocations to the test.
get_target_property(config_sources posenc_config SOURCES)
list(TRANSFORM config_sources PREPEND "${PROJECT_SOURCE_DIR}/src/config/")
posenc_add_test(config_memory SOURCES test_memory.c ${config_sources} LIBRARIES json-c::json-c)
target_include_directories(test_config_memory PRIVATE "${PROJECT_SOURCE_DIR}/src/config")
foreach(function calloc realloc json_tokener_new_ex posenc_rope_create)
    target_link_options(test_config_memory PRIVATE "LINKER:--wrap=${function}")
endforeach()
target_link_options(test_config_memory PRIVATE "LINKER:--wrap=free")

posenc_add_test(config_parser_memory SOURCES test_parser_memory.c fixtures.c ../host/failing_malloc.c
                LIBRARIES posenc::config json-c::json-c)

# Few machines have a locale with a decimal comma installed, so the tests bring their own.
find_program(LOCALEDEF localedef)
if(LOCALEDEF AND NOT CMAKE_CROSSCOMPILING)
    set(locales "${CMAKE_CURRENT_BINARY_DIR}/locales")
    file(MAKE_DIRECTORY "${locales}")
    # It warns of each category that is left out, and writes the locale all the same.
    execute_process(COMMAND "${LOCALEDEF}" --force -i "${CMAKE_CURRENT_SOURCE_DIR}/comma.locale"
                            -f "${CMAKE_CURRENT_SOURCE_DIR}/comma.charmap" "${locales}/comma"
                    OUTPUT_QUIET ERROR_QUIET)
    target_compile_definitions(test_config_files PRIVATE "COMMA_LOCALE_PATH=\"${locales}\"")
endif()
