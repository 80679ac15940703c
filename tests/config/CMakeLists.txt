foreach(suite calls families files layers refusals rope)
    posenc_add_test(config_${suite} SOURCES test_${suite}.c fixtures.c LIBRARIES posenc::config)
endforeach()

# Builds the library's sources in, so that the linker can route their allocations to the test.
get_target_property(config_sources posenc_config SOURCES)
list(TRANSFORM config_sources PREPEND "${PROJECT_SOURCE_DIR}/src/config/")
posenc_add_test(config_memory SOURCES test_memory.c ${config_sources} LIBRARIES json-c::json-c)
foreach(function calloc realloc json_tokener_new_ex posenc_rope_create)
    target_link_options(test_config_memory PRIVATE "LINKER:--wrap=${function}")
endforeach()
target_link_options(test_config_memory PRIVATE "LINKER:--wrap=free")
