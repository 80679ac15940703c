add_library(posenc_score_fixtures STATIC relative_case.c scores.c)
target_link_libraries(posenc_score_fixtures PUBLIC posenc_core_fixtures)
posenc_warnings(posenc_score_fixtures)

foreach(name IN ITEMS alibi relative relative_refusals rerope t5 temperature)
    posenc_add_test(${name} SOURCES ${name}.c LIBRARIES posenc_score_fixtures)
endforeach()
