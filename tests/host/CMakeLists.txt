find_package(Threads REQUIRED)

add_library(posenc_host_fixtures STATIC address_space.c own_stack.c tour.c workload.c)
target_link_libraries(posenc_host_fixtures PUBLIC posenc_parts_cases Threads::Threads)
posenc_warnings(posenc_host_fixtures)

foreach(name IN ITEMS
        abi float_settings huge_output huge_views limits openmp shared_handles stack)
    posenc_add_test(${name} SOURCES ${name}.c LIBRARIES posenc_host_fixtures)
endforeach()
posenc_add_test(allocation SOURCES allocation.c failing_malloc.c LIBRARIES posenc_host_fixtures)
# Sanitizers and emulators leave out what has this label.
set_tests_properties(huge_output PROPERTIES LABELS gigabytes)

if(POSENC_OPENMP)
    find_package(OpenMP COMPONENTS C)
    target_link_libraries(test_openmp PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
    # Clang's runtime would itself replace each thread's rounding mode, at every parallel region.
    set_property(TEST openmp APPEND PROPERTY ENVIRONMENT KMP_INHERIT_FP_CONTROL=false)
endif()

if(POSENC_SHARED)
    add_executable(test_unloading unloading.c)
    target_include_directories(test_unloading PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(test_unloading PRIVATE PkgConfig::CMOCKA ${CMAKE_DL_LIBS})
    posenc_warnings(test_unloading)
    add_dependencies(test_unloading posenc)
    add_test(NAME unloading COMMAND test_unloading $<TARGET_FILE:posenc>)
else()
    message(STATUS "Skipping the test of unloading: the library is static")
endif()

# Each public header compiles alone, in the oldest C and C++ that are promised.
file(GLOB headers ${PROJECT_SOURCE_DIR}/include/posenc/*.h)
foreach(standard IN ITEMS c99 c++11)
    string(REGEX REPLACE "[0-9]+$" "" language ${standard})
    if(language STREQUAL "c++" AND CMAKE_CROSSCOMPILING)
        message(STATUS "Skipping the headers as C++: a cross toolchain may have only C")
        continue()
    endif()
    add_test(NAME headers_${standard}
        COMMAND ${CMAKE_C_COMPILER} -x ${language} -std=${standard} -fsyntax-only -pedantic-errors
                -Wall -Wextra -Wundef -Werror -I${PROJECT_SOURCE_DIR}/include ${headers})
endforeach()
