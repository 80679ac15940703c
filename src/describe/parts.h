/* The parts of a rotary call, read in one way whichever entry they came through. */
#ifndef PENC_DESCRIBE_PARTS_H
#define PENC_DESCRIBE_PARTS_H

#include <posenc/parts.h>

#include "describe/layout.h"
#include "describe/names.h"

/* One value for each part, in the caller's memory. With a step of 0, all parts have the same. */
typedef struct {
    const void *first;
    size_t step;
} penc_column;

typedef struct {
    const char *in, *out, *slots;
} penc_part_names;

/* A call may have more parts than the stack can hold copies of, so they are read where they lie. */
typedef struct {
    size_t count;
    penc_column in, out, slots, fields;
    const penc_part_names *names;
} penc_parts;

typedef struct {
    const posenc_tensor *in, *out;
    const int64_t *slots;
    const posenc_rope_part *fields; /* for all else that the part asks for */
    /* For the fields from `out_run` on, which a program built against release 1.1 lacks. */
    const posenc_rope_part *newer;
    int index;
} penc_part;

/* The fields of a part that only rotates. */
static const posenc_rope_part penc_plain_fields = {.size = sizeof penc_plain_fields};

static inline penc_parts penc_parts_of(const posenc_rope_part *parts, size_t count) {
    static const penc_part_names names = {"parts#.in", "parts#.out", "parts#.slots"};
    const size_t step = parts->size;
    return (penc_parts){
        count, {&parts->in, step}, {&parts->out, step}, {&parts->slots, step}, {parts, step},
        &names};
}

/* `slots` may be NULL. */
static inline penc_parts penc_parts_of_views(const posenc_tensor *in, const posenc_tensor *out,
                                             const int64_t *const *slots, size_t count) {
    static const penc_part_names names[] = {{"in", "out", "call.slots#"},
                                            {"in#", "out#", "call.slots#"}};
    return (penc_parts){count,
                        {in, sizeof *in},
                        {out, sizeof *out},
                        {slots ? slots : &penc_plain_fields.slots, slots ? sizeof *slots : 0},
                        {&penc_plain_fields, 0},
                        &names[count > 1]};
}

static inline const void *penc_entry(penc_column column, size_t index) {
    return (const char *)column.first + index * column.step;
}

PENC_INLINE penc_part penc_part_at(const penc_parts *parts, size_t index) {
    const posenc_rope_part *fields = penc_entry(parts->fields, index);
    return (penc_part){penc_entry(parts->in, index),
                       penc_entry(parts->out, index),
                       *(const int64_t *const *)penc_entry(parts->slots, index),
                       fields,
                       parts->fields.step >= sizeof *fields ? fields : &penc_plain_fields,
                       (int)index};
}

static inline bool penc_has_work(const penc_parts *parts) {
    size_t empty = 0;
    while (empty < parts->count && penc_is_empty(penc_entry(parts->in, empty))) {
        empty++;
    }
    return empty < parts->count;
}

static inline penc_region penc_in_region(const penc_part *part) {
    return (penc_region){part->in, {part->newer->in_run, part->newer->in_run_stride}};
}

static inline penc_region penc_out_region(const penc_part *part) {
    return (penc_region){part->out, {part->newer->out_run, part->newer->out_run_stride}};
}

static inline bool penc_is_in_place(const penc_part *part) {
    return penc_is_same_region(penc_in_region(part), penc_out_region(part));
}

/* How a part's slots name the rows of its output. */
typedef struct {
    const int64_t *entries; /* NULL gives each token its own row */
    int64_t rows;           /* that a slot can name */
    int64_t page_rows;      /* 0 unless the output is paged */
    int64_t pitch;          /* entries from one batch entry to the next */
    bool in_place;          /* a slot is then -1, or the token's own row */
} penc_slots;

/* For a part that is checked, and not empty. */
PENC_INLINE penc_slots penc_slots_of(const penc_part *part) {
    const posenc_tensor *out = part->out;
    const bool paged = part->fields->paged;
    return (penc_slots){part->slots, paged ? out->batch * out->seq : out->seq, paged ? out->seq : 0,
                        part->in->seq, part->in->data == out->data};
}

#endif
