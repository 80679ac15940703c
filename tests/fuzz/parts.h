#ifndef TESTS_FUZZ_PARTS_H
#define TESTS_FUZZ_PARTS_H

#include "views.h"

#include <posenc/parts.h>

/* A part of a fused step, whose input is `shared`, or else has this shape unless it does not
   rotate. Any of its fields may be malformed. */
posenc_rope_part draw_part(shape wanted, const posenc_tensor *shared);

#endif
