#include "describe/copies.h"

#include "base/growing.h"

static const posenc_tensor *copy_view(const posenc_tensor *view, posenc_tensor *room) {
    return view ? memcpy(room, view, sizeof *room) : NULL;
}

void penc_copy_step(const penc_step *step, const posenc_call *call, penc_step_copy *copy) {
    copy->call = *call;
    copy->call.ids = copy_view(call->ids, &copy->ids);
    penc_part_structs *structs = (penc_part_structs *)(copy->parts + step->parts.count);
    for (size_t i = 0; i < step->parts.count; i++, structs++) {
        posenc_rope_part *part = &copy->parts[i];
        penc_copy_struct(penc_part_at(&step->parts, i).fields, part, sizeof *part);
        part->in_scales = copy_view(part->in_scales, &structs->in_scales);
        part->out_scales = copy_view(part->out_scales, &structs->out_scales);
        part->fixed_scales = copy_view(part->fixed_scales, &structs->fixed_scales);
        if (part->norm) {
            penc_copy_struct(part->norm, &structs->norm, sizeof structs->norm);
            structs->norm.weight = copy_view(part->norm->weight, &structs->weight);
            structs->norm.bias = copy_view(part->norm->bias, &structs->bias);
            part->norm = &structs->norm;
        }
    }
}

static inline bool moves(const void *address, const void *planned) {
    return address && address != planned;
}

static inline bool moves_view(const void *address, const posenc_tensor *planned) {
    return address && (!planned || address != planned->data);
}

PENC_HOT bool penc_moves_arrays(const penc_step *step, const posenc_run *run) {
    for (size_t i = 0; run->parts && i < step->parts.count; i++) {
        const posenc_part_arrays *to = &run->parts[i];
        const posenc_rope_part *part = penc_part_at(&step->parts, i).fields;
        if (to->size != sizeof *to || to->reserved != 0 || moves_view(to->in, &part->in) ||
            moves_view(to->out, &part->out) || moves(to->slots, part->slots) ||
            moves_view(to->weight, part->norm ? part->norm->weight : NULL) ||
            moves_view(to->bias, part->norm ? part->norm->bias : NULL) ||
            moves_view(to->in_scales, part->in_scales) ||
            moves_view(to->out_scales, part->out_scales) ||
            moves_view(to->fixed_scales, part->fixed_scales)) {
            return true;
        }
    }
    return moves_view(run->ids, step->call.ids) || moves(run->offsets, step->call.offsets) ||
           moves(run->cu_seqlens, step->call.cu_seqlens);
}

/* Sets `field` to an address that is not NULL, provided that the plan has the array. */
#define TRY_MOVE(field, address, planned, name)                                                    \
    PENC_TRY(!(address)   ? POSENC_OK                                                              \
             : !(planned) ? PENC_INVALID(error, "run.%s is set, but the plan has no such array",   \
                                         penc_spell((penc_name){name, index}).text)                \
                          : ((field) = (void *)(address), POSENC_OK))

static posenc_status move_part(posenc_rope_part *part, penc_part_structs *structs,
                               const posenc_part_arrays *to, int index, posenc_error *error) {
    const posenc_norm *norm = part->norm;
    TRY_MOVE(part->in.data, to->in, true, "parts#.in");
    TRY_MOVE(part->out.data, to->out, true, "parts#.out");
    TRY_MOVE(part->slots, to->slots, part->slots, "parts#.slots");
    TRY_MOVE(structs->weight.data, to->weight, norm && norm->weight, "parts#.weight");
    TRY_MOVE(structs->bias.data, to->bias, norm && norm->bias, "parts#.bias");
    TRY_MOVE(structs->in_scales.data, to->in_scales, part->in_scales, "parts#.in_scales");
    TRY_MOVE(structs->out_scales.data, to->out_scales, part->out_scales, "parts#.out_scales");
    TRY_MOVE(structs->fixed_scales.data, to->fixed_scales, part->fixed_scales,
             "parts#.fixed_scales");
    return POSENC_OK;
}

posenc_status penc_move_arrays(penc_step_copy *copy, size_t count, const posenc_run *run,
                               posenc_error *error) {
    penc_part_structs *structs = (penc_part_structs *)(copy->parts + count);
    for (size_t i = 0; run->parts && i < count; i++) {
        const posenc_part_arrays *to = penc_entry((penc_column){run->parts, run->parts->size}, i);
        PENC_TRY(penc_check_entry(to, run->parts, PENC_FIRST_SIZE(posenc_part_arrays, fixed_scales),
                                  sizeof *to, (penc_name){"run.parts#", (int)i}, error));
        if (to->reserved != 0) {
            return PENC_INVALID(error, "run.parts[%zu].reserved must be 0", i);
        }
        PENC_TRY(move_part(&copy->parts[i], &structs[i], to, (int)i, error));
    }
    const int index = -1;
    TRY_MOVE(copy->ids.data, run->ids, copy->call.ids, "ids");
    TRY_MOVE(copy->call.offsets, run->offsets, copy->call.offsets, "offsets");
    TRY_MOVE(copy->call.cu_seqlens, run->cu_seqlens, copy->call.cu_seqlens, "cu_seqlens");
    return POSENC_OK;
}
