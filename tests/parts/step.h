/* Short ways to write a fused step by hand. */
#ifndef TESTS_PARTS_STEP_H
#define TESTS_PARTS_STEP_H

#include "core/fixtures.h"

#define PART(...) ((posenc_rope_part){.size = sizeof(posenc_rope_part), __VA_ARGS__})
#define NORM(KIND, ...)                                                                            \
    (&(posenc_norm){.size = sizeof(posenc_norm), .kind = POSENC_NORM_##KIND, __VA_ARGS__})

#define run_part(rope, part, call)                                                                 \
    assert_ok(posenc_rope_apply_parts(rope, (posenc_rope_part[]){part}, 1, call, &last_error))

#endif
