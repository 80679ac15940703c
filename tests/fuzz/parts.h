#ifndef TESTS_FUZZ_PARTS_H
#define TESTS_FUZZ_PARTS_H

#include "views.h"

#include <posenc/rope.h>

typedef struct {
    const posenc_rope_part *parts;
    size_t count;
    const posenc_call *call;
} step;

/* The arguments of a fused step, for a handle with these options. Any field may be malformed. */
step draw_step(const posenc_rope_options *options);

#endif
