/* A whole call of the fused step, with its memory, for any back end to run:
 *
 *     struct parts_case *actual = random_parts_case(number);
 *     const struct parts_case *expected = expected_result(actual);
 *     ... run `actual`, with a handle made from its options ...
 *     assert_same_memory(actual, expected);
 *     end_case();
 */
#ifndef TESTS_PARTS_CASE_H
#define TESTS_PARTS_CASE_H

#include "core/fixtures.h"

enum { MAX_PARTS = 4, MAX_BUFFERS = 9 * MAX_PARTS, MAX_TOKEN_CHANNELS = 1 << 15 };

struct parts_case {
    posenc_rope_options options;
    posenc_call call;
    size_t count;
    posenc_rope_part parts[MAX_PARTS];
    /* Whether some inputs are infinite, NaN, or near the ends of float32's range. */
    bool has_extremes;
    /* The buffers of all tensors and arrays of the call, with the bytes around them. */
    size_t buffer_count;
    struct span buffers[MAX_BUFFERS];
};

/* A valid call, between guard pages, that lives until end_case(). Its `isa` and `threads` are 0. */
struct parts_case *random_parts_case(int number);

/* The same, with enough tokens and heads for several threads. */
struct parts_case *large_parts_case(int number);

/* Fills in `buffers`, for a case that was put together from guarded memory. */
void find_buffers(struct parts_case *c);

/* The same call on copies of the buffers, which start at `starts`. Those are never read here, so
 * they may be on a device. A copy starts at the same address as its buffer, modulo 8. */
struct parts_case *relocated_case(const struct parts_case *c, unsigned char *const *starts);

/* The same call on a copy of its memory as it is now. */
struct parts_case *copy_of_case(const struct parts_case *c);

void restore_memory(const struct parts_case *c, const struct parts_case *copy);

/* A copy, in which the reference has made the call. */
struct parts_case *expected_result(const struct parts_case *c);

/* Every byte is the same, but for the signs and payloads of NaNs in float outputs. */
#define assert_same_memory(actual, expected) check_same_memory(HERE, "the result", actual, expected)
void check_same_memory(struct site site, const char *whose, const struct parts_case *actual,
                       const struct parts_case *expected);

#endif
