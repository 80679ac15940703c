/* Fixed calls through release 1.0's functions, whose outputs add up to a digest. Changing a case
 * changes a pinned value, so add a group instead, and take its digest from a build of 1.0. */
#ifndef TESTS_CORE_DIGESTS_CASES_H
#define TESTS_CORE_DIGESTS_CASES_H

#include "core/fixtures.h"

struct digest {
    uint64_t hash;
    int32_t isa;
    int count;       /* Outputs so far. Cases also vary by it, to cover more than their loops. */
    bool lists_each; /* Prints the hash after each output. */
};

/* Adds a view that has no gaps, in the order of its memory. The rest describes the case. */
void add_output(struct digest *digest, const posenc_tensor *dense, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* A read-only view of fixed values: mostly within ±1, with zeros, subnormals and large ones. */
posenc_tensor fixed_input(const struct digest *digest, int32_t dtype, struct shape shape);

/* Each pair of an input's and an output's dtype, in each arrangement, is a form. */
enum arrangement { ONE_TOKEN, TOKEN_MAJOR, HEAD_MAJOR, TRANSPOSING, ONE_HEAD, ARRANGEMENT_COUNT };
enum { DTYPE_PAIR_COUNT = 9, FORM_COUNT = DTYPE_PAIR_COUNT * ARRANGEMENT_COUNT };

struct views {
    posenc_tensor in, out;
    char name[64];
};

/* The wider a head, the fewer the tokens. Some of the views that share a dtype are in place. */
struct views views_in_form(const struct digest *digest, int form, int64_t dim);

/* Places tokens within `range` by an offset, offsets, packing or ids of each dtype, in turn. */
posenc_call fixed_call(const struct digest *digest, struct shape shape,
                       struct position_range range);

/* The groups of cases. The second argument is a layout, or else as named. */
void digest_whole_heads(struct digest *digest, int32_t layout);
void digest_partial_heads(struct digest *digest, int32_t layout);
void digest_wide_heads(struct digest *digest, int32_t layout);
void digest_several_axes(struct digest *digest, int32_t layout);
void digest_slots(struct digest *digest, int32_t layout);
void digest_tables(struct digest *digest, int32_t layout);
void digest_scalings(struct digest *digest, int32_t layout);
void digest_rerope_rotations(struct digest *digest, int32_t layout);
void digest_rerope_scores(struct digest *digest, int32_t layout);
void digest_sinusoidal(struct digest *digest, int32_t order);
void digest_learned(struct digest *digest, int32_t weights_dtype);
void digest_temperature(struct digest *digest, int32_t formula);
void digest_alibi(struct digest *digest, int32_t own_slopes);
void digest_t5(struct digest *digest, int32_t bidirectional);

#endif
