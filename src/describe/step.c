#include "describe/step.h"

#include "base/growing.h"
#include "describe/shapes.h"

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

PENC_HOT posenc_status penc_describe_parts(const penc_rotation *rotation,
                                           const posenc_rope_part *parts, size_t count,
                                           const posenc_call *call, penc_step *step,
                                           posenc_error *error) {
    const penc_step_rules rules = penc_rope_rules(rotation);
    PENC_TRY_NOT_NULL(parts, error);
    PENC_TRY(penc_check_part_count(count, error));
    PENC_TRY(penc_read_call(call, rules.takes, rules.subject, &step->call, error));
    if (step->call.slots) {
        return PENC_INVALID(error, "call.slots is set, but each part has slots of its own");
    }
    step->rotation = rotation;
    step->parts = (penc_parts){.count = count, .given = parts};
    penc_resolve_operation(step);
    for (size_t i = 0; i < count; i++) {
        const posenc_rope_part *given = penc_given_part(step, i);
        if (given->size != sizeof *given || parts->size != sizeof *given) {
            PENC_TRY(check_part_size(step, i, error));
        }
        const penc_part part = {&given->in, &given->out, given->slots, given->paged, 0, given};
        PENC_TRY(penc_check_switches(given, (int)i, error));
        PENC_TRY(
            penc_check_shapes(step, i, &part, PENC_VALUES | PENC_QUANTISED, &parts->in, error));
        PENC_TRY(
            penc_check_stages(given, (int)i, rotation->width != 0, step->call.operation, error));
    }
    PENC_TRY(penc_describe_tokens(&step->call, parts->in.batch, parts->in.seq, rules.axes,
                                  &step->positions, error));
    return penc_check_outputs(step, error);
}
