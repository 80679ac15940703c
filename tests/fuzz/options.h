/* Drawn options of a rotation, which are valid more often than not. */
#ifndef TESTS_FUZZ_OPTIONS_H
#define TESTS_FUZZ_OPTIONS_H

#include <posenc/rope.h>
#include <posenc/sinusoidal.h>

posenc_rope_options draw_rope_options(void);

/* Sets the axes, and a `dim` that usually suits them. */
void draw_sinusoidal_axes(posenc_sinusoidal_options *o);

#endif
