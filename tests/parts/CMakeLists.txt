# Random calls and their expected results, which every back end runs.
add_library(posenc_parts_cases STATIC case.c random_case.c)
target_link_libraries(posenc_parts_cases PUBLIC posenc_core_fixtures)
target_compile_options(posenc_parts_cases PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
posenc_warnings(posenc_parts_cases)

foreach(name IN ITEMS cache dtypes examples layouts moves norm_backward overlaps plans random refusals
                     slots)
    posenc_add_test(parts_${name} SOURCES ${name}.c LIBRARIES posenc_parts_cases)
endforeach()
