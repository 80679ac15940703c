/* Short ways to write a fused step by hand. */
#ifndef TESTS_PARTS_STEP_H
#define TESTS_PARTS_STEP_H

#include "core/fixtures.h"

#define PART(...) ((posenc_rope_part){.size = sizeof(posenc_rope_part), __VA_ARGS__})
#define NORM(KIND, ...)                                                                            \
    (&(posenc_norm){.size = sizeof(posenc_norm), .kind = POSENC_NORM_##KIND, __VA_ARGS__})

#define RUN(...) (&(posenc_run){.size = sizeof(posenc_run), __VA_ARGS__})
#define ARRAYS(...) ((posenc_part_arrays){.size = sizeof(posenc_part_arrays), __VA_ARGS__})

#define run_part(rope, part, call)                                                                 \
    assert_ok(posenc_rope_apply_parts(rope, (posenc_rope_part[]){part}, 1, call, &last_error))

static inline void destroy_plan(void *plan) {
    posenc_rope_plan_destroy(plan);
}

/* A plan that lives until end_case(). */
static inline const posenc_rope_plan *new_plan(const posenc_rope *rope,
                                               const posenc_rope_part *parts, size_t count,
                                               const posenc_call *call) {
    posenc_rope_plan *plan = NULL;
    assert_ok(posenc_rope_plan_create(rope, parts, count, call, &plan, &last_error));
    return destroy_later(destroy_plan, plan);
}

#endif
