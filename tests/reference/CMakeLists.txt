# The model reads the public structs, and takes nothing else from the library.
add_library(posenc_reference STATIC
    attention.c parts_bits.c parts_exact.c positions.c quantised.c relative.c resample.c rope.c
    scaling.c sinusoidal.c)
target_link_libraries(posenc_reference PUBLIC posenc_test_support)
target_compile_options(posenc_reference PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O2>)
posenc_warnings(posenc_reference)
