#include "describe/step.h"

#include "base/growing.h"
#include "describe/outputs.h"

static posenc_status check_count_of_parts(size_t count, posenc_error *error) {
    if (count == 0 || count > PENC_MAX_VIEWS) {
        return PENC_FAIL(error, count == 0 ? POSENC_ERROR_INVALID : POSENC_ERROR_RANGE,
                         "count is %zu; it must be from 1 to %d", count, PENC_MAX_VIEWS);
    }
    return POSENC_OK;
}

PENC_INLINE void resolve_operation(penc_step *step) {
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
PENC_INLINE posenc_status check_shapes(const penc_step *step, size_t index, const penc_part *part,
                                       int holds, const posenc_tensor *first, posenc_error *error) {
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

posenc_status penc_describe_views(const penc_rotation *rotation, const posenc_tensor *in,
                                  const posenc_tensor *out, size_t count, const posenc_call *call,
                                  penc_step_rules rules, penc_step *step, posenc_error *error) {
    PENC_TRY_NOT_NULL(in, error);
    PENC_TRY_NOT_NULL(out, error);
    PENC_TRY(check_count_of_parts(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    step->rotation = rotation;
    step->parts = (penc_parts){.count = count, .in = in, .out = out};
    resolve_operation(step);
    for (size_t i = 0; i < count; i++) {
        const penc_part part = penc_part_at(step, i);
        PENC_TRY(check_shapes(step, i, &part, PENC_VALUES, in, error));
    }
    PENC_TRY(
        penc_describe_tokens(&step->call, in->batch, in->seq, rules.axes, &step->positions, error));
    if (count > 1 || step->call.slots || penc_has_arrays(&step->positions)) {
        return penc_check_outputs(step, error);
    }
    return penc_is_same_view(in, out) ? POSENC_OK
                                      : penc_check_apart(out, PENC_NAME("out"), in, PENC_NAME("in"),
                                                         PENC_LISTED_OVERLAPS, error);
}

static PENC_NOINLINE posenc_status check_part_size(const penc_step *step, size_t index,
                                                   posenc_error *error) {
    const posenc_rope_part *part = penc_given_part(step, index);
    const uint32_t stride = step->parts.given->size;
    const penc_spelling name = penc_spell((penc_name){"parts#", (int)index});
    if (part->size != stride || stride % _Alignof(posenc_rope_part) != 0) {
        return PENC_INVALID(error,
                            "%s.size is %" PRIu32 "; it is the array's stride, so set each part's "
                            "to the struct's sizeof, %zu",
                            name.text, part->size, sizeof *part);
    }
    return penc_check_struct(part, PENC_FIRST_SIZE(posenc_rope_part, in_scales), sizeof *part,
                             name.text, error);
}

posenc_status penc_describe_parts(const penc_rotation *rotation, const posenc_rope_part *parts,
                                  size_t count, const posenc_call *call, penc_step *step,
                                  posenc_error *error) {
    const penc_step_rules rules = penc_rope_rules(rotation);
    PENC_TRY_NOT_NULL(parts, error);
    PENC_TRY(check_count_of_parts(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    if (step->call.slots) {
        return PENC_INVALID(error, "call.slots is set, but each part has slots of its own");
    }
    step->rotation = rotation;
    step->parts = (penc_parts){.count = count, .given = parts};
    resolve_operation(step);
    for (size_t i = 0; i < count; i++) {
        const posenc_rope_part *given = penc_given_part(step, i);
        if (given->size != sizeof *given || parts->size != sizeof *given) {
            PENC_TRY(check_part_size(step, i, error));
        }
        const penc_part part = {&given->in, &given->out, given->slots, given->paged, 0, given};
        PENC_TRY(penc_check_switches(given, (int)i, error));
        PENC_TRY(check_shapes(step, i, &part, PENC_VALUES | PENC_QUANTISED, &parts->in, error));
        PENC_TRY(
            penc_check_stages(given, (int)i, rotation->width != 0, step->call.operation, error));
    }
    PENC_TRY(penc_describe_tokens(&step->call, parts->in.batch, parts->in.seq, rules.axes,
                                  &step->positions, error));
    return penc_check_outputs(step, error);
}
