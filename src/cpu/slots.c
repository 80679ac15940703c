#include "cpu/slots.h"

#include "describe/overlap.h"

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

/* In place only the rotated channels are stored, and with slots only the rows that they name. */
static PENC_NOINLINE posenc_status check_stores_of(const penc_step *step, size_t index,
                                                   const posenc_tensor *array, penc_name name,
                                                   posenc_error *error) {
    const penc_part part = penc_plain_part(step, index);
    const penc_name out_name = penc_out_name(step, index);
    posenc_tensor stored = *part.out;
    if (!part.slots) {
        if (penc_is_same_view(part.in, part.out)) {
            stored.data = penc_element(part.out, 0, 0, 0, step->rotation->start);
            stored.dim = step->rotation->width;
        }
        return penc_check_apart(&stored, out_name, array, name, error);
    }
    stored.batch = stored.seq = 1;
    for (int64_t token = 0; token < part.in->batch * part.in->seq; token++) {
        if (part.slots[token] != -1) {
            const int64_t batch = penc_broadcast(part.out->batch, token / part.in->seq);
            stored.data = penc_element(part.out, batch, part.slots[token], 0, 0);
            PENC_TRY(penc_check_apart(&stored, out_name, array, name, error));
        }
    }
    return POSENC_OK;
}

PENC_INLINE posenc_status check_stores_miss(const penc_step *step, const posenc_tensor *array,
                                            penc_name name, posenc_error *error) {
    if (!array || penc_is_empty(array)) {
        return POSENC_OK;
    }
    const penc_extent bytes = penc_extent_of(array);
    for (size_t i = 0; i < step->parts.count; i++) {
        const posenc_tensor *out = &step->parts.out[i];
        if (!penc_is_empty(out) && penc_extents_meet(penc_extent_of(out), bytes)) {
            PENC_TRY(check_stores_of(step, i, array, name, error));
        }
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_stores(const penc_step *step, posenc_error *error) {
    const int64_t *const *slots = step->call.slots;
    const posenc_tensor list =
        penc_array(slots, POSENC_I8, slots ? (int64_t)(step->parts.count * sizeof *slots) : 0);
    PENC_TRY(check_stores_miss(step, &list, PENC_NAME("call.slots"), error));
    return check_stores_miss(step, step->call.ids, PENC_NAME("call.ids"), error);
}
