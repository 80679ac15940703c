/* A rotary call, checked for any back end: its parts, and how its tokens are placed. */
#ifndef PENC_DESCRIBE_STEP_H
#define PENC_DESCRIBE_STEP_H

#include "describe/call.h"
#include "describe/placement.h"
#include "describe/rotation.h"
#include "describe/stages.h"

typedef struct {
    double amplitude;
    bool transposed; /* the call applies the transpose of the layout's matrix */
    bool swapped;    /* cosines and sines change places */
    penc_positions positions;
    const penc_rotation *rotation;
    penc_parts parts;
    posenc_call call;
} penc_step;

/* What a public function allows in its posenc_call. */
typedef struct {
    int takes;           /* as for penc_read_call */
    int32_t axes;        /* as for penc_describe_tokens */
    const char *subject; /* for messages */
} penc_step_rules;

/* The rules of the functions that rotate by the handle's own angles. */
static inline penc_step_rules penc_rope_rules(const penc_rotation *rotation) {
    const bool invertible = penc_is_rotation(rotation->layout);
    return (penc_step_rules){PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS |
                                 (invertible ? PENC_TAKES_INVERSE | PENC_TAKES_SHIFT : 0),
                             penc_rotation_axes(rotation),
                             invertible ? "RoPE" : "a layout that is not a rotation"};
}

posenc_status penc_check_any_entry(const void *entry, uint32_t stride, size_t first_size,
                                   size_t size, penc_name name, posenc_error *error);

/* Checks an entry of an array of growing structs, whose stride is the `size` of its first. */
PENC_INLINE posenc_status penc_check_entry(const void *entry, const void *array, size_t first_size,
                                           size_t size, penc_name name, posenc_error *error) {
    const uint32_t stride = *(const uint32_t *)array;
    return *(const uint32_t *)entry == stride && (stride == size || stride == first_size)
               ? POSENC_OK
               : penc_check_any_entry(entry, stride, first_size, size, name, error);
}

/* These make every check that reads no array. The back end checks the positions and the slots. */
posenc_status penc_describe_parts(const penc_rotation *rotation, const posenc_rope_part *parts,
                                  size_t count, const posenc_call *call, penc_step *step,
                                  posenc_error *error);
posenc_status penc_describe_views(const penc_rotation *rotation, const posenc_tensor *in,
                                  const posenc_tensor *out, size_t count, const posenc_call *call,
                                  penc_step_rules rules, penc_step *step, posenc_error *error);

/* Describes a call of posenc_rope_move_rows, which takes each move for a token. */
posenc_status penc_describe_moves(const penc_rotation *rotation, const posenc_rope_part *parts,
                                  size_t count, int64_t moves, const posenc_call *call,
                                  penc_step *step, posenc_error *error);

PENC_INLINE int penc_step_stages(const penc_step *step, const penc_part *part) {
    return penc_stages_of(part, step->rotation->width != 0, step->call.operation);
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

#endif
