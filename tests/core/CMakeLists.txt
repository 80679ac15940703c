add_library(posenc_core_fixtures STATIC additive.c entries.c fixtures.c random_rope.c)
target_link_libraries(posenc_core_fixtures PUBLIC posenc_test_support posenc_reference)
target_compile_options(posenc_core_fixtures PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
posenc_warnings(posenc_core_fixtures)

foreach(name IN ITEMS
        arguments common conversions large learned overlaps resample sinusoidal workers
        rope_algebra rope_axes rope_examples rope_kernels rope_random rope_refusals rope_scalings
        rope_table_refusals rope_tables rope_views)
    posenc_add_test(${name} SOURCES ${name}.c LIBRARIES posenc_core_fixtures)
endforeach()
target_compile_definitions(test_common PRIVATE $<$<BOOL:${POSENC_SIMD128}>:WITH_SIMD128>)
if(TARGET PkgConfig::TEST_JSON)
    posenc_add_test(originals SOURCES originals.c LIBRARIES posenc_core_fixtures PkgConfig::TEST_JSON)
else()
    message(STATUS "Skipping the test of the originals' outputs, which needs json-c")
endif()
posenc_add_test(digests LIBRARIES posenc_core_fixtures
    SOURCES digests/cases.c digests/others.c digests/pinned.c digests/rotary.c)
