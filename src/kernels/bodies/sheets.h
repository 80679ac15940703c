/* Rotating a sheet. Its angles are first arranged in L1 as the steps of rotate.h take them, so that
   the shuffles which that needs are not repeated for each head. */
#ifndef PENC_KERNELS_BODIES_SHEETS_H
#define PENC_KERNELS_BODIES_SHEETS_H

#include "base/stack.h"
#include "kernels/bodies/rotate.h"

/* A strip's last step overlaps the one before it, which beats a partial step up to this many
 * pairs. */
enum { MOST_OVERLAP = 15 };

/* The usual head is unrolled, since so short a loop would cost a tenth of its time. */
enum { USUAL_PAIRS = 64 };

/* A cosine and a sine for each side of a step, unless both sides have the same. */
PENC_INLINE int twins_in_step(turn_kind kind) {
    return kind.adjacent || kind.per_channel ? 4 : 2;
}

PENC_INLINE void arrange(formats f, turn_kind kind, turn_operands o, twin *arranged) {
    const int sides = twins_in_step(kind) / 2;
    for (int64_t pair = 0; pair < o.pairs; pair += STEP_PAIRS) {
        PENC_UNROLL
        for (int which = 0; which < sides; which++) {
            const side by = load_side(f, kind, o, which, penc_min(pair, o.pairs - STEP_PAIRS));
            *arranged++ = by.cos;
            *arranged++ = by.sin;
        }
    }
}

PENC_INLINE step_results turned_by(formats f, turn_kind kind, const char *u, int64_t apart,
                                   const twin *arranged) {
    const twin *second = arranged + twins_in_step(kind) - 2;
    return turned(f, kind, u, u + penc_bytes(f.in, apart), vf_set(1),
                  (side){.cos = arranged[0], .sin = arranged[1]},
                  (side){.cos = second[0], .sin = second[1]});
}

/* Writes `y`, the step at `pair`, and returns the next. That is read first, so the two may overlap
   even in place. */
PENC_INLINE step_results store_and_turn(formats f, turn_kind kind, turn_operands o, strip s,
                                        const twin *arranged, step_results y, int64_t pair) {
    const int64_t first = channel_of(kind, o, 0, 0);
    const int64_t apart = channel_of(kind, o, 1, 0) - first;
    const int64_t last = o.pairs - STEP_PAIRS;
    const int spread = kind.adjacent ? 2 : 1;
    const strip u = strip_from(f, s, first);
    const strip ahead = strip_from(f, u, spread * penc_min(pair + STEP_PAIRS, last));
    const step_results next = turned_by(f, kind, ahead.in, apart, arranged);
    prefetch_channels(f, s, 2 * pair, 2 * STEP_PAIRS);
    store_step(f, strip_from(f, u, spread * pair).out, apart, y);
    return next;
}

PENC_INLINE void turn_arranged(formats f, turn_kind kind, bool usual, turn_operands o, strip s,
                               const twin *arranged) {
    const int64_t first = channel_of(kind, o, 0, 0);
    const int64_t apart = channel_of(kind, o, 1, 0) - first;
    const int64_t last = o.pairs - STEP_PAIRS;
    step_results y = turned_by(f, kind, strip_from(f, s, first).in, apart, arranged);
    if (usual) {
        PENC_UNROLL
        for (int64_t pair = 0; pair < USUAL_PAIRS - STEP_PAIRS; pair += STEP_PAIRS) {
            y = store_and_turn(f, kind, o, s, arranged += twins_in_step(kind), y, pair);
        }
    }
    for (int64_t pair = 0; !usual && pair < last; pair += STEP_PAIRS) {
        y = store_and_turn(f, kind, o, s, arranged += twins_in_step(kind), y, pair);
    }
    prefetch_channels(f, s, 2 * last, 2 * STEP_PAIRS);
    store_step(f, strip_from(f, s, channel_of(kind, o, 0, last)).out, apart, y);
}

PENC_INLINE int64_t twins_in_strip(turn_kind kind, int64_t pairs) {
    return (pairs + STEP_PAIRS - 1) / STEP_PAIRS * twins_in_step(kind);
}

PENC_INLINE void turn_heads(formats f, turn_kind kind, bool usual, turn_operands o,
                            const penc_sheet *sheet, const twin *arranged) {
    o.pairs = usual ? USUAL_PAIRS : o.pairs;
    for (int64_t head = 0; head < sheet->heads; head++) {
        const penc_strips strips = penc_head_of_sheet(sheet, head);
        const int64_t pitch = twins_in_strip(kind, o.pairs) * strips.token_step;
        for (int64_t n = 0; n < strips.count; n++) {
            turn_arranged(f, kind, usual, o, strip_at(&strips, n), arranged + n * pitch);
        }
    }
}

/* Only `arrange` takes `whole`, whose fields need not be constant. */
PENC_INLINE void turn_sheet(formats f, turn_kind kind, turn_kind whole, const penc_sheet *sheet,
                            const penc_rotate_arguments *a, twin *arranged) {
    turn_operands o = operands_of(a, sheet->first.token);
    const int64_t tokens = sheet->first.token_step ? sheet->first.count : 1;
    for (int64_t n = 0; n < tokens; n++) {
        o.angles = a->angles[sheet->first.token + n];
        arrange(f, whole, o, arranged + n * twins_in_strip(kind, o.pairs));
    }
    if (!kind.per_channel && o.pairs == USUAL_PAIRS) {
        turn_heads(f, kind, true, o, sheet, arranged);
    } else {
        turn_heads(f, kind, false, o, sheet, arranged);
    }
}

static bool sheet_kernel(const penc_sheet *sheet, penc_pairing pairing,
                         const penc_rotate_arguments *a) {
    const penc_strips *strips = &sheet->first;
    const int64_t pairs = a->width / 2;
    const int64_t overlap = -pairs & (STEP_PAIRS - 1);
    if (pairing >= PENC_ROLL || pairs < STEP_PAIRS || overlap > MOST_OVERLAP ||
        strips->in_dtype != strips->out_dtype) {
        return false;
    }
    const int64_t tokens = strips->token_step ? strips->count : 1;
    twin *arranged = (twin *)PENC_SCRATCH(float, 4 * (pairs + overlap) * tokens);
    if (pairing == PENC_HALVES) {
        const turn_kind kind = {0};
        SPECIALISE_SAME(strips->in_dtype, turn_sheet, kind, kind, sheet, a, arranged);
    } else if (pairing == PENC_HALVES_PER_CHANNEL) {
        const turn_kind kind = {.per_channel = true};
        SPECIALISE_SAME(strips->in_dtype, turn_sheet, kind, kind, sheet, a, arranged);
    } else {
        const turn_kind kind = {.adjacent = true};
        const turn_kind whole = {.adjacent = true, .per_channel = pairing != PENC_ADJACENT};
        SPECIALISE_SAME(strips->in_dtype, turn_sheet, kind, whole, sheet, a, arranged);
    }
    return true;
}

#endif
