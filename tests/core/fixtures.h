/* Handles that live until end_case(), and RoPE's comparison with the reference. */
#ifndef TESTS_CORE_FIXTURES_H
#define TESTS_CORE_FIXTURES_H

#include "reference/positions.h"
#include "reference/rope.h"
#include "support/support.h"

/* Pointers to options with these fields, which live as long as the enclosing block. */
#define OPTIONS(V, ...) (&(posenc_##V##_options){.size = sizeof(posenc_##V##_options), __VA_ARGS__})
#define ROPE(...) OPTIONS(rope, __VA_ARGS__)
#define HALF_ROPE(...) ROPE(.layout = POSENC_LAYOUT_HALF, __VA_ARGS__)
#define SINUSOIDAL(...) OPTIONS(sinusoidal, __VA_ARGS__)
#define LEARNED(...) OPTIONS(learned, __VA_ARGS__)
#define ALIBI(...) OPTIONS(alibi, __VA_ARGS__)
#define T5(...) OPTIONS(t5, __VA_ARGS__)
#define RELATIVE(...) OPTIONS(relative, __VA_ARGS__)
#define RELATIVE_MAP(name, ...) RELATIVE(.map = POSENC_RELATIVE_##name, __VA_ARGS__)
#define TEMPERATURE(...) OPTIONS(temperature, __VA_ARGS__)
#define REROPE(...) OPTIONS(rerope, __VA_ARGS__)

#define DOUBLES(...) ((const double[]){__VA_ARGS__})
#define INT32S(...) ((const int32_t[]){__VA_ARGS__})
#define INT64S(...) ((const int64_t[]){__VA_ARGS__})
#define NOT_A_NUMBER ((double)NAN)
#define ENDLESS ((double)INFINITY)

/* Short names for the rows of a table of refusals. */
enum {
    INVALID = POSENC_ERROR_INVALID,
    RANGE = POSENC_ERROR_RANGE,
    UNSUPPORTED = POSENC_ERROR_UNSUPPORTED
};

/* Each row of the array `cases` has the `options` of an encoder V, a `status` and a `cause`. */
#define assert_creation_refused(V, cases)                                                          \
    for (size_t row = 0; row < COUNT_OF(cases); row++) {                                           \
        describe_case("row %zu", row);                                                             \
        posenc_##V *handle = NULL;                                                                 \
        assert_refused(posenc_##V##_create((cases)[row].options, &handle, &last_error),            \
                       (cases)[row].status, (cases)[row].cause);                                   \
        assert_null(handle);                                                                       \
    }

/* A pointer to a copy of the struct `original`, after `change` has been made to `it`. */
#define CHANGED(original, change)                                                                  \
    __extension__({                                                                                \
        __auto_type it = (original);                                                               \
        change;                                                                                    \
        (__typeof__(it) *)guarded_copy(&it, sizeof it);                                            \
    })

/* The layouts that turn something. The first three are rotations. */
enum { ROTATION_COUNT = 3, LAYOUT_COUNT = 6 };
extern const int32_t layouts[LAYOUT_COUNT];

/* The last of posenc_operations that a layout defines. */
int32_t last_operation(int32_t layout);

const posenc_rope *new_rope(const posenc_rope_options *options);
const posenc_sinusoidal *new_sinusoidal(const posenc_sinusoidal_options *options);
const posenc_learned *new_learned(const posenc_learned_options *options);
const posenc_alibi *new_alibi(const posenc_alibi_options *options);
const posenc_t5 *new_t5(const posenc_t5_options *options);
const posenc_relative *new_relative(const posenc_relative_options *options);
const posenc_temperature *new_temperature(const posenc_temperature_options *options);
const posenc_rerope *new_rerope(const posenc_rerope_options *options);

posenc_rope_info info_of(const posenc_rope *rope);

/* A new dense tensor of the input's type that holds the result of a call. */
posenc_tensor rotated(const posenc_rope *rope, const posenc_tensor *in, const posenc_call *call);

/* The reference for these options. Valid until the next call. */
const struct reference_rope *model_of(const posenc_rope_options *options);

/* Fills `angles` for one token, and returns the promised bound there. */
double angles_of_token(const struct reference_rope *model, const posenc_call *call, int64_t b,
                       int64_t s, struct reference_angles *angles);

/* Each head of one token of `out` is that of `in` turned by `angles`, within `bound` × length. */
void assert_token_rotated(const struct reference_rope *model, int32_t operation,
                          const struct reference_angles *angles, double bound,
                          const posenc_tensor *in, const posenc_tensor *out, int64_t b, int64_t s);

/* All of `out` is `in` as the reference turns it, within the promised bound. */
void assert_rotated(const struct reference_rope *model, const posenc_tensor *in,
                    const posenc_tensor *out, const posenc_call *call);

/* The handle reports the reference's frequencies, axes, amplitude and softmax multiplier. */
void assert_resolved(const struct reference_rope *model, const posenc_rope *rope);

#endif
