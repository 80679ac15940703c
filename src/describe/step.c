#include "describe/step.h"

#include "base/growing.h"
#include "describe/outputs.h"

PENC_INLINE posenc_status check_part_count(size_t count, posenc_error *error) {
    if (count == 0 || count > PENC_MAX_VIEWS) {
        return PENC_FAIL(error, count == 0 ? POSENC_ERROR_INVALID : POSENC_ERROR_RANGE,
                         "count is %zu; it must be from 1 to %d", count, PENC_MAX_VIEWS);
    }
    return POSENC_OK;
}

posenc_status penc_check_any_entry(const void *entry, uint32_t stride, size_t first_size,
                                   size_t size, penc_name name, posenc_error *error) {
    const penc_spelling spelled = penc_spell(name);
    if (*(const uint32_t *)entry != stride || stride % _Alignof(posenc_rope_part) != 0 ||
        (stride > first_size && stride < size)) {
        return PENC_INVALID(error,
                            "%s.size is %" PRIu32 "; it is the array's stride, so set each part's "
                            "to the struct's sizeof, %zu",
                            spelled.text, *(const uint32_t *)entry, size);
    }
    return penc_check_struct(entry, first_size, size, spelled.text, error);
}

/* `holds` is what the dtypes may hold. */
PENC_INLINE posenc_status check_shapes(const penc_parts *parts, const penc_part *part, int holds,
                                       int64_t dim, posenc_error *error) {
    const posenc_tensor *in = part->in;
    const posenc_tensor *out = part->out;
    const penc_name in_name = {parts->names->in, part->index};
    const penc_name name = {parts->names->out, part->index};
    const bool in_place = penc_is_in_place(part);
    if (!in_place) {
        PENC_TRY(penc_check_region(penc_in_region(part), holds, in_name, error));
    }
    PENC_TRY(penc_check_region(penc_out_region(part), holds | PENC_WRITTEN, name, error));
    if (part->slots) {
        if (!penc_is_empty(in)) {
            PENC_TRY_ARRAY(part->slots, ((penc_name){parts->names->slots, part->index}),
                           in->batch * in->seq, error);
        }
        if (!part->fields->paged) {
            PENC_TRY_SIZE_OR_ONE(out, name, batch, in->batch, "the input's", error);
        }
        PENC_TRY_SIZE(out, name, heads, in->heads, "the input's", error);
        PENC_TRY_SIZE(out, name, dim, in->dim, "the input's", error);
    } else if (!in_place && !penc_is_same_shape(in, out)) {
        return penc_check_same_shape(in, in_name, out, name, error);
    }
    if (!part->fields->no_rotation) {
        PENC_TRY_SIZE(in, in_name, dim, dim, "the handle's dim", error);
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

/* Plain views hold no quantised values and have no stages, so those checks fold away for them. */
PENC_INLINE posenc_status describe_step(const penc_rotation *rotation, penc_parts parts, int holds,
                                        int32_t axes, penc_step *step, posenc_error *error) {
    step->rotation = rotation;
    step->parts = parts;
    resolve_operation(step);
    const posenc_tensor *first = parts.in.first;
    for (size_t i = 0; i < parts.count; i++) {
        const penc_part part = penc_part_at(&parts, i);
        if (part.fields->paged && !part.slots) {
            return PENC_INVALID(error, "parts[%zu].slots is NULL, but a paged output needs them",
                                i);
        }
        PENC_TRY(check_shapes(&parts, &part, holds, rotation->dim, error));
        const penc_name name = {parts.names->in, part.index};
        PENC_TRY_SIZE(part.in, name, batch, first->batch, "as in the first view", error);
        PENC_TRY_SIZE(part.in, name, seq, first->seq, "as in the first view", error);
        if (holds & PENC_QUANTISED) {
            PENC_TRY(penc_check_stages(&part, rotation->width != 0, step->call.operation, error));
        }
    }
    PENC_TRY(
        penc_describe_tokens(&step->call, first->batch, first->seq, axes, &step->positions, error));
    step->positions.idle = step->call.ids && !penc_has_work(&step->parts);
    const penc_part only = penc_part_at(&parts, 0);
    if (parts.count == 1 && !(holds & PENC_QUANTISED) && !step->call.slots &&
        !penc_has_arrays(&step->positions)) { /* two views need no search */
        return penc_is_same_view(only.in, only.out) || penc_is_empty(only.in) ||
                       !penc_extents_meet(penc_extent_of(only.in), penc_extent_of(only.out))
                   ? POSENC_OK
                   : penc_check_apart(only.out, PENC_NAME("out"), only.in, PENC_NAME("in"), error);
    }
    return penc_check_outputs(&step->parts, &step->positions, error);
}

PENC_INLINE posenc_status read_parts(const penc_rotation *rotation, const posenc_rope_part *parts,
                                     size_t count, const posenc_call *call, penc_step *step,
                                     posenc_error *error) {
    const penc_step_rules rules = penc_rope_rules(rotation);
    PENC_TRY_NOT_NULL(parts, error);
    PENC_TRY(check_part_count(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    if (step->call.slots) {
        return PENC_INVALID(error, "call.slots is set, but each part has slots of its own");
    }
    for (size_t i = 0; i < count; i++) {
        PENC_TRY(penc_check_entry(penc_entry((penc_column){parts, parts->size}, i), parts,
                                  PENC_FIRST_SIZE(posenc_rope_part, in_scales), sizeof *parts,
                                  (penc_name){"parts#", (int)i}, error));
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_describe_parts(const penc_rotation *rotation,
                                           const posenc_rope_part *parts, size_t count,
                                           const posenc_call *call, penc_step *step,
                                           posenc_error *error) {
    PENC_TRY(read_parts(rotation, parts, count, call, step, error));
    return describe_step(rotation, penc_parts_of(parts, count), PENC_VALUES | PENC_QUANTISED,
                         penc_rotation_axes(rotation), step, error);
}

PENC_HOT posenc_status penc_describe_views(const penc_rotation *rotation, const posenc_tensor *in,
                                           const posenc_tensor *out, size_t count,
                                           const posenc_call *call, penc_step_rules rules,
                                           penc_step *step, posenc_error *error) {
    PENC_TRY_NOT_NULL(in, error);
    PENC_TRY_NOT_NULL(out, error);
    PENC_TRY(check_part_count(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    if (count == 1 && !step->call.slots) { /* the usual call, for which these constants fold */
        return describe_step(rotation, penc_parts_of_views(in, out, NULL, 1), PENC_VALUES,
                             rules.axes, step, error);
    }
    return describe_step(rotation, penc_parts_of_views(in, out, step->call.slots, count),
                         PENC_VALUES, rules.axes, step, error);
}

posenc_status penc_describe_moves(const penc_rotation *rotation, const posenc_rope_part *parts,
                                  size_t count, int64_t moves, const posenc_call *call,
                                  penc_step *step, posenc_error *error) {
    PENC_TRY(read_parts(rotation, parts, count, call, step, error));
    if (step->call.operation != POSENC_OP_SHIFT) {
        return PENC_INVALID(error, "call.operation is %s; moving rows takes shift",
                            penc_operation_name(step->call.operation));
    }
    step->rotation = rotation;
    step->parts = penc_parts_of(parts, count);
    resolve_operation(step);
    const int64_t batch = parts->paged ? 1 : parts->in.batch;
    for (size_t i = 0; i < count; i++) {
        const penc_part part = penc_part_at(&step->parts, i);
        if (part.slots || !penc_is_in_place(&part)) {
            return PENC_INVALID(error,
                                "parts[%zu].%s; rows move within one cache, as from and to say", i,
                                part.slots ? "slots is set" : "in is not its out");
        }
        PENC_TRY(
            check_shapes(&step->parts, &part, PENC_VALUES | PENC_QUANTISED, rotation->dim, error));
        PENC_TRY(penc_check_stages(&part, rotation->width != 0, POSENC_OP_SHIFT, error));
        if ((part.fields->paged ? 1 : part.in->batch) != batch) {
            return PENC_INVALID(error,
                                "parts[%zu] differs from the first part in its batch entries, of "
                                "which a paged part has 1",
                                i);
        }
        if (part.fields->in_scales &&
            !penc_is_same_view(part.fields->in_scales, part.fields->out_scales)) {
            return PENC_INVALID(error, "parts[%zu].in_scales is not its out_scales", i);
        }
    }
    PENC_TRY(penc_describe_tokens(&step->call, batch, moves, penc_rotation_axes(rotation),
                                  &step->positions, error));
    step->positions.idle = !penc_has_work(&step->parts);
    return penc_check_outputs(&step->parts, &step->positions, error);
}
