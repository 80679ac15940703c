/* The kernels of the rotation, which choose among the loops of rotate.h and sheets.h. */
#ifndef PENC_KERNELS_BODIES_ROTATIONS_H
#define PENC_KERNELS_BODIES_ROTATIONS_H

#include "kernels/bodies/sheets.h"

PENC_INLINE bool shares_token(const penc_strips *strips) {
    return strips->token_step == 0 && strips->count > 1;
}

/* The heads of one token can also go as a sheet, unless that declines. It spares them a partial
   vector, and the shuffles of angles that are not held. */
static PENC_NOINLINE bool turn_as_sheet(const penc_strips *strips, penc_pairing pairing,
                                        const penc_rotate_arguments *a) {
    return shares_token(strips) && a->width <= PENC_SHEET_ELEMENTS &&
           sheet_kernel(&(penc_sheet){.first = *strips, .heads = 1}, pairing, a);
}

/* The rotations that models run on the heads of a token have the most loops of their own. */
PENC_INLINE void turn_halves(formats f, const penc_strips *strips, const void *arguments) {
    turn_strips(f, (turn_kind){.adjacent = false}, !f.variable, strips, arguments);
}
DEFINE_BY_DTYPE(turn_halves)

PENC_INLINE void turn_neighbours(formats f, const penc_strips *strips, const void *arguments) {
    turn_strips(f, (turn_kind){.adjacent = true}, !f.variable, strips, arguments);
}
DEFINE_BY_DTYPE(turn_neighbours)

PENC_INLINE void norm_halves(formats f, const penc_strips *strips, const void *arguments) {
    turn_strips(f, (turn_kind){.normed = true}, !f.variable, strips, arguments);
}
DEFINE_BY_DTYPE(norm_halves)

PENC_INLINE void norm_neighbours(formats f, const penc_strips *strips, const void *arguments) {
    turn_strips(f, (turn_kind){.adjacent = true, .normed = true}, !f.variable, strips, arguments);
}
DEFINE_BY_DTYPE(norm_neighbours)

PENC_INLINE void turn_any_heads(bool adjacent, const penc_strips *strips,
                                const penc_rotate_arguments *a) {
    static const penc_kernels_by_dtype kernels[] = {BY_DTYPE(turn_halves),
                                                    BY_DTYPE(turn_neighbours)};
    if (adjacent || a->width % (2 * LANES) == 0 || !turn_as_sheet(strips, PENC_HALVES, a)) {
        penc_for_dtypes(kernels[adjacent], strips->in_dtype, strips->out_dtype)(strips, a);
    }
}

enum {
    DECODED_STEPS = STEP_PAIRS < 32 ? HELD_STEPS : 1,
    DECODED_PAIRS = DECODED_STEPS * STEP_PAIRS
};

/* A decoded token prefetches nothing, and its heads are usually whole steps. It then needs none of
   the bookkeeping of turn_strips, which takes as long as several heads. */
PENC_INLINE bool is_decoded(const penc_strips *strips, const penc_rotate_arguments *a) {
    return !(strips->in_ahead | strips->out_ahead | (a->width & (2 * DECODED_PAIRS - 1)));
}

PENC_INLINE void turn_decoded(formats f, bool adjacent, const penc_strips *given,
                              const penc_rotate_arguments *a) {
    if (PENC_UNLIKELY(f.variable || !is_decoded(given, a))) {
        turn_any_heads(adjacent, given, a);
        return;
    }
    const penc_strips strips = {given->in, given->out, given->in_step, given->out_step,
                                .count = given->count};
    const turn_operands o = operands_of(a, given->token);
    for (int64_t pair = 0; pair < o.pairs; pair += DECODED_PAIRS) {
        turn_held(f, (turn_kind){.adjacent = adjacent}, o, &strips, 0, strips.count, pair,
                  DECODED_STEPS);
    }
}

PENC_INLINE void decode_halves(formats f, const penc_strips *strips, const void *arguments) {
    turn_decoded(f, false, strips, arguments);
}
DEFINE_BY_DTYPE(decode_halves)

PENC_INLINE void decode_neighbours(formats f, const penc_strips *strips, const void *arguments) {
    turn_decoded(f, true, strips, arguments);
}
DEFINE_BY_DTYPE(decode_neighbours)

PENC_INLINE void turn_plain(bool adjacent, const penc_strips *strips, const void *arguments) {
    static const penc_kernels_by_dtype of_heads[] = {BY_DTYPE(decode_halves),
                                                     BY_DTYPE(decode_neighbours)};
    if (shares_token(strips) && is_decoded(strips, arguments)) {
        penc_for_dtypes(of_heads[adjacent], strips->in_dtype, strips->out_dtype)(strips, arguments);
    } else if (shares_token(strips)) {
        turn_any_heads(adjacent, strips, arguments);
    } else {
        SPECIALISE(strips, turn_strips, (turn_kind){.adjacent = adjacent}, false, strips,
                   arguments);
    }
}

static void halves_kernel(const penc_strips *strips, const void *arguments) {
    turn_plain(false, strips, arguments);
}

static void adjacent_kernel(const penc_strips *strips, const void *arguments) {
    turn_plain(true, strips, arguments);
}

static void halves_per_channel_kernel(const penc_strips *strips, const void *arguments) {
    if (strips->in_dtype != POSENC_BF16 ||
        !turn_as_sheet(strips, PENC_HALVES_PER_CHANNEL, arguments)) {
        SPECIALISE_DTYPES(strips, turn_strips, (turn_kind){.per_channel = true}, false, strips,
                          arguments);
    }
}

static void adjacent_per_channel_kernel(const penc_strips *strips, const void *arguments) {
    const turn_kind kind = {.adjacent = true, .per_channel = true};
    if (shares_token(strips) && strips->in_dtype == strips->out_dtype) {
        SPECIALISE_SAME(strips->in_dtype, turn_strips, kind, true, strips, arguments);
    } else {
        SPECIALISE_DTYPES(strips, turn_strips, kind, false, strips, arguments);
    }
}

#endif
