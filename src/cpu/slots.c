#include "cpu/slots.h"

static posenc_status check_slots_of(const penc_part *part, penc_name name, posenc_error *error) {
    const int64_t seq = part->in->seq;
    const int64_t count = penc_slot_count(part);
    const bool in_place = part->in->data == part->out->data;
    for (int64_t token = 0; token < part->in->batch * seq; token++) {
        const int64_t slot = part->slots[token];
        if (slot < -1 || slot >= count) {
            return PENC_RANGE(error,
                              "%s[%" PRId64 "] is %" PRId64
                              "; it must be -1, or one of the output's %" PRId64 " rows",
                              penc_spell(name).text, token, slot, count);
        }
        if (in_place && slot != -1 && slot != (part->paged ? token : token % seq)) {
            return PENC_INVALID(error,
                                "%s[%" PRId64 "] is %" PRId64
                                ", but the output overlaps its input; in place, each slot must be "
                                "-1 or the token's own row",
                                penc_spell(name).text, token, slot);
        }
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_slots(const penc_step *step, posenc_error *error) {
    for (size_t i = 0; i < step->parts.count; i++) {
        const penc_part part = penc_part_at(step, i);
        if (part.slots && !penc_is_empty(part.in)) {
            PENC_TRY(check_slots_of(&part, penc_slots_name(step, i), error));
        }
    }
    return POSENC_OK;
}
