/* A rotary call, checked and resolved: its parts, their stages, and how its tokens are placed.
   Release 1.0's calls are steps too, whose parts only rotate. */
#ifndef PENC_DESCRIBE_STEP_H
#define PENC_DESCRIBE_STEP_H

#include "describe/call.h"
#include "describe/placement.h"
#include "describe/rotation.h"
#include "describe/stages.h"

/* The caller's `count` parts: `given`, or if that is NULL, pairs of plain views. */
typedef struct {
    size_t count;
    const posenc_rope_part *given;
    const posenc_tensor *in, *out;
} penc_parts;

typedef struct {
    const penc_rotation *rotation;
    penc_parts parts;
    posenc_call call;
    penc_positions positions;
    /* The operation, as what becomes of the layout's matrix. */
    double amplitude;
    bool transposed;
    bool swapped; /* cosines and sines change places */
} penc_step;

typedef struct {
    const posenc_tensor *in, *out;
    const int64_t *slots;
    bool paged;
    int stages;
    const posenc_rope_part *given; /* NULL for plain views, which need nothing from it */
} penc_part;

/* What an entry allows. */
typedef struct {
    int takes;           /* as for penc_read_call */
    int32_t axes;        /* as for penc_describe_tokens */
    const char *subject; /* for messages */
} penc_step_rules;

/* Those of the entries that rotate by the handle's own angles. */
static inline penc_step_rules penc_rope_rules(const penc_rotation *rotation) {
    const bool invertible = penc_is_rotation(rotation->layout);
    return (penc_step_rules){PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS |
                                 (invertible ? PENC_TAKES_INVERSE | PENC_TAKES_SHIFT : 0),
                             penc_rotation_axes(rotation),
                             invertible ? "RoPE" : "a layout that is not a rotation"};
}

/* Makes every check that reads no array. That leaves a back end the positions and the slots. */
posenc_status penc_describe_parts(const penc_rotation *rotation, const posenc_rope_part *parts,
                                  size_t count, const posenc_call *call, penc_step *step,
                                  posenc_error *error);

static inline const posenc_rope_part *penc_given_part(const penc_step *step, size_t index) {
    const posenc_rope_part *first = step->parts.given;
    return (const posenc_rope_part *)((const char *)first + index * first->size);
}

PENC_INLINE penc_part penc_plain_part(const penc_step *step, size_t index) {
    return (penc_part){.in = &step->parts.in[index],
                       .out = &step->parts.out[index],
                       .slots = step->call.slots ? step->call.slots[index] : NULL,
                       .stages = step->rotation->width != 0 ? PENC_ROTATE : 0};
}

PENC_INLINE penc_part penc_part_at(const penc_step *step, size_t index) {
    if (!step->parts.given) {
        return penc_plain_part(step, index);
    }
    const posenc_rope_part *given = penc_given_part(step, index);
    return (penc_part){&given->in,
                       &given->out,
                       given->slots,
                       given->paged,
                       penc_stages_of(given, step->rotation->width != 0, step->call.operation),
                       given};
}

static inline penc_name penc_in_name(const penc_step *step, size_t index) {
    return step->parts.given ? (penc_name){"parts#.in", (int)index}
                             : (penc_name){"in#", step->parts.count > 1 ? (int)index : -1};
}

static inline penc_name penc_out_name(const penc_step *step, size_t index) {
    return (penc_name){step->parts.given ? "parts#.out" : "out#", penc_in_name(step, index).index};
}

static inline penc_name penc_slots_name(const penc_step *step, size_t index) {
    return (penc_name){step->parts.given ? "parts#.slots" : "call.slots#", (int)index};
}

/* Refuses checked positions that the handle's frequencies do not serve. */
PENC_INLINE posenc_status penc_check_served(const penc_rotation *rotation,
                                            const penc_positions *positions, posenc_error *error) {
    const int64_t length = rotation->scaling.length;
    if (length != 0 && positions->highest >= (double)length && positions->index_step != 0) {
        return PENC_RANGE(error,
                          "position %.17g is beyond the %" PRId64 " that this handle's frequencies "
                          "serve; create one with a sequence_length of at least %" PRId64,
                          positions->highest, length, (int64_t)positions->highest + 1);
    }
    return POSENC_OK;
}

/* How many slots a part's output has. One with no channels can claim any number of rows. */
static inline int64_t penc_slot_count(const penc_part *part) {
    int64_t count;
    return penc_multiply_overflows(part->paged ? part->out->batch : 1, part->out->seq, &count)
               ? INT64_MAX
               : count;
}

#endif
