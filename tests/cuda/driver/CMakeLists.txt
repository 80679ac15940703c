# The stand-in driver. A program gets it when this folder of the build is in LD_LIBRARY_PATH.
find_package(Threads REQUIRED)
add_library(posenc_stand_in SHARED devices.c fibers.c kernels.cpp launches.c memory.c)
set_target_properties(posenc_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 CXX_STANDARD 17
                      C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
target_include_directories(posenc_stand_in PRIVATE
    "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/src")
target_include_directories(posenc_stand_in SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(posenc_stand_in PRIVATE Threads::Threads)
posenc_warnings(posenc_stand_in)

# The kernels take the sanitizers of the C. A misaligned access, which would ruin a GPU's context,
# stops the program in every build.
string(REGEX MATCHALL "-f(no-)?sanitize[^ ]*" sanitizers "${CMAKE_C_FLAGS}")
if(NOT sanitizers)
    set(sanitizers -fsanitize=alignment -fsanitize-undefined-trap-on-error)
endif()
set_property(SOURCE kernels.cpp PROPERTY COMPILE_OPTIONS ${sanitizers} -O1 -g1 -fno-strict-aliasing)
# A sanitizer would take the switch of stacks for an error.
set_property(SOURCE fibers.c PROPERTY COMPILE_OPTIONS -O1 -fno-sanitize=all)
# C++ links it, and must know what the C was compiled with.
set_property(TARGET posenc_stand_in PROPERTY LINK_FLAGS "${CMAKE_C_FLAGS}")

add_library(posenc_ancient_driver SHARED ancient.c)
set_target_properties(posenc_ancient_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ancient)
target_include_directories(posenc_ancient_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
