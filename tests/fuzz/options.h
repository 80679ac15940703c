/* Drawn options of a rotation, which are valid more often than not. */
#ifndef TESTS_FUZZ_OPTIONS_H
#define TESTS_FUZZ_OPTIONS_H

#include <posenc/rope.h>

posenc_rope_options draw_rope_options(void);

#endif
