/* The checks that all steps share, and the step of plain views. They are inline, so that the
   constants of posenc_rope_apply fold most of them away: one token takes only 200 ns. */
#ifndef PENC_DESCRIBE_SHAPES_H
#define PENC_DESCRIBE_SHAPES_H

#include "describe/outputs.h"

PENC_INLINE posenc_status penc_check_part_count(size_t count, posenc_error *error) {
    if (count == 0 || count > PENC_MAX_VIEWS) {
        return PENC_FAIL(error, count == 0 ? POSENC_ERROR_INVALID : POSENC_ERROR_RANGE,
                         "count is %zu; it must be from 1 to %d", count, PENC_MAX_VIEWS);
    }
    return POSENC_OK;
}

PENC_INLINE void penc_resolve_operation(penc_step *step) {
    const int32_t operation = step->call.operation;
    const bool shifts = operation == POSENC_OP_SHIFT;
    const bool swaps = step->rotation->layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    step->amplitude = shifts ? 1 : step->rotation->scaling.amplitude;
    if (operation == POSENC_OP_INVERSE) {
        step->amplitude = 1 / step->amplitude;
    }
    /* The swapped layout turns by π/2 - a, so its shifts go backward. */
    step->transposed = shifts ? swaps : operation != POSENC_OP_FORWARD;
    step->swapped = swaps && !shifts;
}

/* `holds` is what the dtypes may hold, and `first` the first part's input. */
PENC_INLINE posenc_status penc_check_shapes(const penc_step *step, size_t index,
                                            const penc_part *part, int holds,
                                            const posenc_tensor *first, posenc_error *error) {
    const posenc_tensor *in = part->in;
    const posenc_tensor *out = part->out;
    const penc_name in_name = penc_in_name(step, index);
    const penc_name name = penc_out_name(step, index);
    const bool in_place = penc_is_same_view(in, out);
    if (!in_place) {
        PENC_TRY(penc_check_view(in, holds, in_name, error));
    }
    PENC_TRY(penc_check_view(out, holds | PENC_WRITTEN, name, error));
    if (part->slots) {
        if (in_place && !part->given && !penc_is_empty(in)) {
            return PENC_INVALID(error,
                                "%s is its own input, but with slots the two must not overlap",
                                penc_spell(name).text);
        }
        if (!penc_is_empty(in)) {
            PENC_TRY_ARRAY(part->slots, penc_slots_name(step, index), in->batch * in->seq, error);
        }
        if (!part->paged) {
            PENC_TRY_SIZE_OR_ONE(out, name, batch, in->batch, "the input's", error);
        }
        PENC_TRY_SIZE(out, name, heads, in->heads, "the input's", error);
        PENC_TRY_SIZE(out, name, dim, in->dim, "the input's", error);
    } else if (!in_place) {
        PENC_TRY(penc_check_same_shape(in, in_name, out, name, error));
    }
    if (!part->given || !part->given->no_rotation) {
        PENC_TRY_SIZE(in, in_name, dim, step->rotation->dim, "the handle's dim", error);
    }
    PENC_TRY_SIZE(in, in_name, batch, first->batch, "as in the first view", error);
    PENC_TRY_SIZE(in, in_name, seq, first->seq, "as in the first view", error);
    return POSENC_OK;
}

/* Makes every check that reads no array, for plain views. */
PENC_INLINE posenc_status penc_describe_views(const penc_rotation *rotation,
                                              const posenc_tensor *in, const posenc_tensor *out,
                                              size_t count, const posenc_call *call,
                                              penc_step_rules rules, penc_step *step,
                                              posenc_error *error) {
    PENC_TRY_NOT_NULL(in, error);
    PENC_TRY_NOT_NULL(out, error);
    PENC_TRY(penc_check_part_count(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    step->rotation = rotation;
    step->parts = (penc_parts){.count = count, .in = in, .out = out};
    penc_resolve_operation(step);
    for (size_t i = 0; i < count; i++) {
        const penc_part part = penc_plain_part(step, i);
        PENC_TRY(penc_check_shapes(step, i, &part, PENC_VALUES, in, error));
    }
    PENC_TRY(
        penc_describe_tokens(&step->call, in->batch, in->seq, rules.axes, &step->positions, error));
    if (count > 1 || step->call.slots || penc_has_arrays(&step->positions)) {
        return penc_check_outputs(step, error);
    }
    return penc_is_same_view(in, out)
               ? POSENC_OK
               : penc_check_apart(out, PENC_NAME("out"), in, PENC_NAME("in"), error);
}

#endif
