add_library(posenc_test_support STATIC
    checks.c dtype.c encoders.c guarded.c harness.c pages.c placement.c random.c tensor.c)
target_include_directories(posenc_test_support PUBLIC ..)
target_link_libraries(posenc_test_support PUBLIC posenc::posenc PkgConfig::CMOCKA m)
cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH tests_directory)
target_compile_definitions(posenc_test_support PRIVATE DEFAULT_DATA_DIRECTORY="${tests_directory}/data")
target_compile_options(posenc_test_support PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
posenc_warnings(posenc_test_support)
