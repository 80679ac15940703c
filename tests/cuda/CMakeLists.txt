enable_language(CXX)
add_subdirectory(driver)

add_library(posenc_cuda_fixtures STATIC device.c)
target_include_directories(posenc_cuda_fixtures SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(posenc_cuda_fixtures PUBLIC posenc_parts_cases posenc::cuda ${CMAKE_DL_LIBS})
posenc_warnings(posenc_cuda_fixtures)

# ctest runs these on the stand-in. `tests/run cuda` runs the first on a GPU.
posenc_add_test(cuda SOURCES main.c bits.c faults.c launches.c LIBRARIES posenc_cuda_fixtures)
posenc_add_test(cuda_machines SOURCES machines.c ../host/failing_malloc.c
                LIBRARIES posenc_cuda_fixtures)
list(JOIN POSENC_CUDA_ARCHITECTURES " " chosen)
target_compile_definitions(test_cuda_machines PRIVATE "CHOSEN_ARCHITECTURES=\"${chosen}\"")
posenc_add_test(cuda_drawn SOURCES drawn.c ../fuzz/draw.c ../fuzz/options.c ../fuzz/parts.c
                ../fuzz/views.c LIBRARIES posenc_cuda_fixtures)
set(stand_in "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:posenc_stand_in>")
set_property(TEST cuda cuda_drawn cuda_machines APPEND PROPERTY ENVIRONMENT "${stand_in}")

posenc_add_test(cuda_no_driver SOURCES no_driver.c LIBRARIES posenc_cuda_fixtures)
add_test(NAME cuda_ancient_driver COMMAND test_cuda_no_driver "too old|lacks cuGetErrorName")
set_property(TEST cuda_ancient_driver
             PROPERTY ENVIRONMENT "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:posenc_ancient_driver>")

# NVIDIA's stub has the real driver's names, and gets to say what it is only if none is missing.
if(CUDA_cuda_driver_LIBRARY MATCHES /stubs/)
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/stub")
    file(CREATE_LINK "${CUDA_cuda_driver_LIBRARY}" "${CMAKE_CURRENT_BINARY_DIR}/stub/libcuda.so.1"
         SYMBOLIC)
    add_test(NAME cuda_stub_driver COMMAND test_cuda_no_driver "no CUDA driver|stub")
    set_property(TEST cuda_stub_driver
                 PROPERTY ENVIRONMENT "LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/stub")
else()
    message(STATUS "Skipping the test of the driver's names: this toolkit has no stub of it")
endif()

add_custom_target(cuda_tests)
add_dependencies(cuda_tests test_cuda test_cuda_drawn test_cuda_machines test_cuda_no_driver
                 posenc_stand_in posenc_ancient_driver)

add_custom_target(cuda_check_ptx
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-ptx" "${PROJECT_BINARY_DIR}/src/cuda/kernels.ptx")
add_dependencies(cuda_check_ptx posenc_cuda_ptx)

list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE cuda_includes)
add_custom_target(cuda_plant_faults
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/plant-faults" $<TARGET_FILE:test_cuda> "${CMAKE_CXX_COMPILER}"
            ${cuda_includes} "$<FILTER:$<TARGET_OBJECTS:posenc_stand_in>,EXCLUDE,kernels.cpp>"
    COMMAND_EXPAND_LISTS VERBATIM)
add_dependencies(cuda_plant_faults posenc_stand_in)
