#include "entries.h"

#define RUNNER(name)                                                                               \
    static posenc_status name(const struct entry *entry, const posenc_tensor *in,                  \
                              const posenc_tensor *out, const posenc_call *call)

RUNNER(apply) {
    return entry->encoder->apply_ex(entry->handle, in, out, call, &last_error);
}

RUNNER(apply_parts) {
    const posenc_norm norm = {.size = sizeof norm, .kind = POSENC_NORM_RMS};
    const posenc_rope_part part = {.size = sizeof part,
                                   .in = *in,
                                   .out = *out,
                                   .norm = &norm,
                                   .slots = call->slots ? call->slots[0] : NULL};
    return posenc_rope_apply_parts(entry->handle, &part, 1, CHANGED(*call, it.slots = NULL),
                                   &last_error);
}

static posenc_rope_tables tables_of(int32_t rows, const posenc_tensor *cosines,
                                    const posenc_tensor *sines) {
    return (posenc_rope_tables){
        sizeof(posenc_rope_tables), POSENC_TABLE_PER_CHANNEL, rows, 0, *cosines, *sines};
}

RUNNER(apply_tables) {
    const posenc_rope_tables tables =
        tables_of(POSENC_TABLE_BY_POSITION, &entry->table, &entry->table);
    return posenc_rope_apply_tables(entry->handle, in, out, 1, &tables, call, &last_error);
}

RUNNER(export_cosines) {
    (void)in;
    const posenc_rope_tables tables = tables_of(POSENC_TABLE_BY_TOKEN, out, &entry->table);
    return posenc_rope_export_tables(entry->handle, &tables, call, &last_error);
}

RUNNER(export_sines) {
    (void)in;
    const posenc_rope_tables tables = tables_of(POSENC_TABLE_BY_TOKEN, &entry->table, out);
    return posenc_rope_export_tables(entry->handle, &tables, call, &last_error);
}

RUNNER(rerope_rotate) {
    return posenc_rerope_rotate(entry->handle, in, out, POSENC_REROPE_FAR_QUERY, call, &last_error);
}

RUNNER(learned_gradient) {
    return posenc_learned_accumulate_gradient(entry->handle, in, out, call, &last_error);
}

RUNNER(t5_gradient) {
    return posenc_t5_accumulate_gradient(entry->handle, in, out, call, &last_error);
}

static const void *handle_named(const struct entry *entries, const char *name) {
    while (strcmp(entries->name, name) != 0) {
        entries++;
    }
    return entries->handle;
}

#define ENTRY(run, encoder) #run, run, handle_named(entries, encoder)

const struct entry *new_entries(int32_t isa, struct shape in) {
    enum { MAX_ENTRIES = 24 };
    struct entry *entries = guarded_memory(MAX_ENTRIES * sizeof *entries, GUARD_AFTER);
    struct entry *next = entries;
    const struct encoder_setup setup = {
        .isa = isa, .heads = in.heads, .dim = in.dim, .positions = ENTRY_POSITIONS};
    for (const struct encoder *e = encoders; e->name; e++) {
        *next++ = (struct entry){e->name,
                                 apply,
                                 new_handle(e, setup),
                                 in,
                                 .works_in_place = !e->makes_scores,
                                 .has_keys = e->has_keys,
                                 .has_slots = e->has_slots,
                                 .encoder = e};
    }
    struct random random = random_stream(0);
    const struct shape by_token = SHAPE(in.batch, in.seq, 1, in.dim);
    const struct shape by_position = SHAPE(1, ENTRY_POSITIONS, 1, in.dim);
    const struct entry others[] = {
        {ENTRY(apply_parts, "rope"), in, .works_in_place = true, .has_slots = true},
        {ENTRY(apply_tables, "rope"), in, .works_in_place = true, .has_slots = true,
         .table = random_tensor(&random, POSENC_F32, by_position)},
        {ENTRY(export_cosines, "rope"), by_token, .table = new_tensor(POSENC_F32, by_token)},
        {ENTRY(export_sines, "rope"), by_token, .table = new_tensor(POSENC_F32, by_token)},
        {ENTRY(rerope_rotate, "rerope"), in, .works_in_place = true, .has_slots = true},
        {ENTRY(learned_gradient, "learned"), .out = by_position},
        {ENTRY(t5_gradient, "t5"), SHAPE(1, T5_BUCKETS, 1, in.heads), .has_keys = true},
        {.name = NULL}};
    memcpy(next, others, sizeof others);
    return entries;
}
