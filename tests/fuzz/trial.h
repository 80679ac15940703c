/* One run of an input, and the ways to make a call in it. */
#ifndef TESTS_FUZZ_TRIAL_H
#define TESTS_FUZZ_TRIAL_H

#include "draw.h"
#include "require.h"
#include "views.h"

#include <posenc/posenc.h>

typedef struct {
    int32_t isa;
    int64_t cache_positions;
    int32_t workers;
    bool plans;       /* A fused step goes through a plan. */
    uint64_t outcome; /* a hash of the statuses and of the memory after each call */
    uint64_t before;
    bool has_lone_portion; /* Its bits are unspecified, and stay in the memory. */
    posenc_error error;
} trial;

static inline bool created(trial *t, posenc_status status) {
    t->outcome = t->outcome * 31 + (uint64_t)status;
    return succeeded(status, &t->error);
}

static inline void judge(trial *t, posenc_status status) {
    if (!created(t, status)) {
        require(digest_views(false) == t->before, "a failure writes nothing");
    } else if (!t->has_lone_portion) {
        t->outcome ^= digest_views(true);
    }
}

/* Calls `function`, whose last argument is the error. */
#define CALL(t, function, ...)                                                                     \
    ((t)->before = digest_views(false), judge(t, function(__VA_ARGS__, &(t)->error)))

static inline posenc_call first_portion(const trial *t, const posenc_call *call) {
    posenc_call portion = *call;
    if (call->size == sizeof *call && !call->worker && !call->workers && call->threads <= 1) {
        portion.workers = t->workers;
    }
    return portion;
}

/* Calls a function that takes `call` before the error, portion by portion. */
#define IN_PORTIONS(t, function, call, ...)                                                        \
    do {                                                                                           \
        posenc_call portion = first_portion(t, call);                                              \
        (t)->before = digest_views(false);                                                         \
        const posenc_status first = function(__VA_ARGS__, &portion, &(t)->error);                  \
        while (!(call)->workers && portion.workers && ++portion.worker < portion.workers) {        \
            require(function(__VA_ARGS__, &portion, NULL) == first, "workers get one status");     \
        }                                                                                          \
        (t)->has_lone_portion |= (call)->workers > 1 && first == POSENC_OK;                        \
        judge(t, first);                                                                           \
    } while (0)

static inline posenc_tensor draw_output(const posenc_tensor *in, shape wanted) {
    return draw_below(3) == 2 ? *in : draw_values(wanted);
}

/* NULL if the drawn options are refused. */
posenc_rope *draw_rope(trial *t, posenc_rope_options *options);

void fuzz_parts(trial *t);
void fuzz_plan(trial *t);
void fuzz_moves(trial *t);
void fuzz_norm_backward(trial *t);
void fuzz_narrow(trial *t);
void fuzz_relative(trial *t);

#endif
