if(POSENC_TEST_OFFLINE)
    # For a GPU's machine that can install nothing, and for targets with no package of cmocka.
    add_library(posenc_offline_cmocka STATIC support/offline/cmocka.c)
    target_include_directories(posenc_offline_cmocka PUBLIC support/offline)
    posenc_warnings(posenc_offline_cmocka)
    add_library(PkgConfig::CMOCKA ALIAS posenc_offline_cmocka)
else()
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
    pkg_check_modules(TEST_JSON REQUIRED IMPORTED_TARGET json-c)
endif()

# The tests need POSIX and, for a few host tests, the GNU extensions.
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(${POSENC_EXACT_MATH})

add_subdirectory(support)

# posenc_add_test(name SOURCES file... [LIBRARIES library...])
# Builds the cmocka program test_<name> and registers it with ctest as <name>.
function(posenc_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
    add_executable(test_${name} ${test_SOURCES})
    target_link_libraries(test_${name} PRIVATE posenc_test_support ${test_LIBRARIES})
    # The time of a test goes to the library, the support and the reference, not to its own code.
    target_compile_options(test_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
    posenc_warnings(test_${name})
    # Naming the target makes ctest run it through CMAKE_CROSSCOMPILING_EMULATOR.
    add_test(NAME ${name} COMMAND test_${name})
    # Work is split four ways on any machine, by threads that do not spin beside other tests.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "OMP_NUM_THREADS=4;OMP_WAIT_POLICY=passive")
endfunction()

foreach(suite IN ITEMS reference core parts host attention ggml)
    add_subdirectory(${suite})
endforeach()
if(POSENC_TEST_OFFLINE)
    message(STATUS "Skipping the tests of libposenc-config, which need the real cmocka")
elseif(TARGET posenc::config)
    add_subdirectory(config)
else()
    message(STATUS "Skipping the tests of libposenc-config, which is not built")
endif()
if(TARGET posenc::cuda)
    add_subdirectory(cuda)
else()
    message(STATUS "Skipping the tests of libposenc-cuda, which is not built")
endif()

# The consumers' program, which .ci/stages/platforms runs on each target.
add_executable(consumer consumers/c/main.c)
target_link_libraries(consumer PRIVATE posenc::posenc)
if(TARGET posenc::config)
    target_link_libraries(consumer PRIVATE posenc::config)
else()
    target_sources(consumer PRIVATE consumers/without_json.c)
endif()
