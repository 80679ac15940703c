# The model reads the public structs, and takes nothing else from the library.
add_library(posenc_reference STATIC attention.c positions.c rope.c scaling.c sinusoidal.c)
target_include_directories(posenc_reference PUBLIC .. ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(posenc_reference PUBLIC m)
target_compile_options(posenc_reference PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
posenc_warnings(posenc_reference)
