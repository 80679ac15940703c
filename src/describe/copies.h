/* Copies of a step's structs. A plan keeps one, and a run points another at other buffers. */
#ifndef PENC_DESCRIBE_COPIES_H
#define PENC_DESCRIBE_COPIES_H

#include <posenc/plan.h>

#include "describe/step.h"

/* A run copies its parts to the stack in order to move them. */
enum { PENC_MAX_MOVED_PARTS = 64 };

/* The structs that one part points to. */
typedef struct {
    posenc_norm norm;
    posenc_tensor weight, bias, in_scales, out_scales, fixed_scales;
} penc_part_structs;

typedef struct {
    posenc_call call;
    posenc_tensor ids;
    posenc_rope_part parts[]; /* followed by as many penc_part_structs */
} penc_step_copy;

static inline int64_t penc_copy_bytes(size_t count) {
    return (int64_t)(sizeof(penc_step_copy) +
                     count * (sizeof(posenc_rope_part) + sizeof(penc_part_structs)));
}

/* Copies the parts of a step that penc_describe_parts has checked, with this call. */
void penc_copy_step(const penc_step *step, const posenc_call *call, penc_step_copy *copy);

/* False if every address of the run is NULL, or is the one that the step has. */
bool penc_moves_arrays(const penc_step *step, const posenc_run *run);

/* Gives a copy the run's addresses. It must then be described again. */
posenc_status penc_move_arrays(penc_step_copy *copy, size_t count, const posenc_run *run,
                               posenc_error *error);

#endif
