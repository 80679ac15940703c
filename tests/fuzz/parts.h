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

enum { CACHE_ROWS = 6 };

/* The same for `moves` moves of rows, in caches that mostly have CACHE_ROWS rows. */
step draw_caches(const posenc_rope_options *options, int64_t moves);

const posenc_norm *draw_norm(shape wanted);

/* In any dtype that a part takes. Unless `layout` is NULL, the view may have runs. */
posenc_tensor draw_any_values(shape wanted, runs *layout);

#endif
