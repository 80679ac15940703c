/* The outputs are sorted by address, so that each other view is compared with its neighbours alone.
   Views that interleave, such as the heads of one buffer, all neighbour each other. They are told
   apart by where they lie within a period, such as a token. */
#include "describe/outputs.h"

#include "base/stack.h"

/* With fewer outputs than this, comparing every pair is faster than a search. */
enum { SEARCHED_FROM = 8 };

/* Each part's `out`, or each part's `out_scales`. */
typedef struct {
    const penc_parts *parts;
    bool of_scales;
    int64_t count;
    penc_extent *extents; /* by part */
    uint16_t *order;      /* the parts that have such an output, by its first byte */
    int64_t longest;
    int64_t period, widest; /* in bytes; `widest` is within a period. 0: no period */
} output_index;

PENC_INLINE penc_region output_of(const output_index *index, size_t part) {
    const penc_part whole = penc_part_at(index->parts, part);
    return index->of_scales ? penc_whole(whole.fields->out_scales) : penc_out_region(&whole);
}

static inline penc_name output_name(const output_index *index, size_t part) {
    return (penc_name){index->of_scales ? "parts#.out_scales" : index->parts->names->out,
                       (int)part};
}

/* The bytes that a view spans when addresses are taken modulo `period`. */
static int64_t folded_length(penc_region region, int64_t period) {
    const posenc_tensor *view = region.view;
    const int64_t sizes[] = {view->batch, view->seq, view->heads, penc_run_count(region)};
    const int64_t strides[] = {view->batch_stride, view->seq_stride, view->head_stride,
                               region.runs.stride};
    int64_t length = penc_bytes(view->dtype, penc_run_length(region));
    for (int i = 0; i < 4; i++) {
        const int64_t step = penc_abs(penc_stride(view, sizes[i], strides[i]));
        length += step % period != 0 ? (sizes[i] - 1) * step : 0;
    }
    return length;
}

/* Takes the stride of the first output that leaves most room for others. */
static PENC_NOINLINE void choose_period(output_index *index) {
    const penc_region first = output_of(index, index->order[0]);
    const posenc_tensor *view = first.view;
    const int64_t steps[] = {penc_batch_step(view), penc_token_step(view), penc_head_step(view)};
    int64_t most = 1;
    for (int i = 0; i < 3; i++) {
        const int64_t period = penc_abs(steps[i]);
        if (period != 0 && period / folded_length(first, period) > most) {
            most = period / folded_length(first, period);
            index->period = period;
        }
    }
    for (int64_t at = 0; index->period != 0 && at < index->count; at++) {
        index->widest = penc_max(index->widest,
                                 folded_length(output_of(index, index->order[at]), index->period));
    }
}

static inline int64_t first_byte(const output_index *index, int64_t at) {
    return index->extents[index->order[at]].first;
}

PENC_INLINE void fill_index(output_index *index) {
    uint16_t *order = index->order;
    for (size_t part = 0; part < index->parts->count; part++) {
        const penc_region output = output_of(index, part);
        if ((!index->of_scales || output.view) && !penc_is_empty(output.view)) {
            const penc_extent bytes = penc_region_extent(output);
            index->extents[part] = bytes;
            index->longest = penc_max(index->longest, bytes.end - bytes.first);
            order[index->count++] = (uint16_t)part;
        }
    }
    /* Shell's sort, since qsort may allocate. */
    for (int64_t gap = index->count; gap > 1;) {
        gap = gap / 3 | 1;
        for (int64_t i = gap; i < index->count; i++) {
            const uint16_t part = order[i];
            int64_t at = i;
            for (; at >= gap && first_byte(index, at - gap) > index->extents[part].first;
                 at -= gap) {
                order[at] = order[at - gap];
            }
            order[at] = part;
        }
    }
    if (index->count >= SEARCHED_FROM) {
        choose_period(index);
    }
}

/* The place of the first output that starts at `address` or later. */
static int64_t find_output(const output_index *index, int64_t address) {
    int64_t low = 0;
    for (int64_t high = index->count; low < high;) {
        const int64_t middle = (low + high) / 2;
        if (first_byte(index, middle) < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* Checks a view against the outputs from place `at` on that start before its end. */
static PENC_NOINLINE posenc_status check_neighbours(const output_index *index, int64_t at,
                                                    penc_region view, penc_extent bytes,
                                                    penc_name name, posenc_error *error) {
    const int64_t period = index->period;
    const int64_t window = period ? index->widest - 1 + folded_length(view, period) : 0;
    while (at < index->count && first_byte(index, at) < bytes.end) {
        const int64_t distance = first_byte(index, at) - bytes.first + index->widest - 1;
        const int64_t phase = period ? distance - penc_floor_divide(distance, period) * period : -1;
        if (phase >= window) {
            at = find_output(index, first_byte(index, at) + period - phase);
            continue;
        }
        const size_t part = index->order[at++];
        if (index->extents[part].end > bytes.first) {
            PENC_TRY(penc_check_regions_apart(output_of(index, part), output_name(index, part),
                                              view, name, error));
        }
    }
    return POSENC_OK;
}

PENC_INLINE posenc_status check_region_untouched(const output_index *index, penc_region view,
                                                 penc_name name, posenc_error *error) {
    if (!view.view || penc_is_empty(view.view)) {
        return POSENC_OK;
    }
    const penc_extent bytes = penc_region_extent(view);
    bool near = index->count >= SEARCHED_FROM;
    for (int64_t at = 0; !near && at < index->count; at++) {
        near = penc_extents_meet(index->extents[index->order[at]], bytes);
    }
    return near ? check_neighbours(index, find_output(index, bytes.first - index->longest + 1),
                                   view, bytes, name, error)
                : POSENC_OK;
}

PENC_INLINE posenc_status check_untouched(const output_index *index, const posenc_tensor *view,
                                          penc_name name, posenc_error *error) {
    return check_region_untouched(index, penc_whole(view), name, error);
}

PENC_INLINE posenc_status check_part(const output_index *index, const penc_part *part,
                                     posenc_error *error) {
    const penc_part_names *names = index->parts->names;
    const posenc_rope_part *fields = part->fields;
    const int i = part->index;
    /* An input in place is checked as an output. */
    const bool in_place = penc_is_in_place(part);
    if (!in_place) {
        PENC_TRY(
            check_region_untouched(index, penc_in_region(part), (penc_name){names->in, i}, error));
    }
    if (part->slots && !penc_is_empty(part->in)) {
        const posenc_tensor slots =
            penc_array(part->slots, POSENC_I64, part->in->batch * part->in->seq);
        PENC_TRY(check_untouched(index, &slots, (penc_name){names->slots, i}, error));
    }
    if (fields->norm) {
        PENC_TRY(check_untouched(index, fields->norm->weight, (penc_name){"parts#.norm.weight", i},
                                 error));
        PENC_TRY(
            check_untouched(index, fields->norm->bias, (penc_name){"parts#.norm.bias", i}, error));
    }
    if (fields->in_scales &&
        !(in_place && penc_is_same_view(fields->in_scales, fields->out_scales))) {
        PENC_TRY(
            check_untouched(index, fields->in_scales, (penc_name){"parts#.in_scales", i}, error));
    }
    PENC_TRY(check_untouched(index, part->newer->fixed_scales,
                             (penc_name){"parts#.fixed_scales", i}, error));
    return check_untouched(index, index->of_scales ? NULL : fields->out_scales,
                           (penc_name){"parts#.out_scales", i}, error);
}

static PENC_HOT posenc_status check_index(output_index *index, const penc_positions *positions,
                                          posenc_error *error) {
    const penc_parts *parts = index->parts;
    fill_index(index);
    for (int64_t at = 1; at < index->count; at++) {
        const size_t part = index->order[at - 1];
        if (first_byte(index, at) < index->extents[part].end) {
            PENC_TRY(check_neighbours(index, at, output_of(index, part), index->extents[part],
                                      output_name(index, part), error));
        }
    }
    for (size_t i = 0; i < parts->count; i++) {
        const penc_part part = penc_part_at(parts, i);
        PENC_TRY(check_part(index, &part, error));
    }
    penc_named_array arrays[PENC_MAX_POSITION_ARRAYS + 1];
    int count = penc_has_arrays(positions) ? penc_list_arrays(positions, arrays) : 0;
    if (parts->slots.step == sizeof(int64_t *)) { /* the list of pointers is an array too */
        const int64_t bytes = (int64_t)(parts->count * parts->slots.step);
        arrays[count++] =
            (penc_named_array){penc_array(parts->slots.first, POSENC_I8, bytes), "call.slots"};
    }
    for (int i = 0; i < count; i++) {
        PENC_TRY(check_untouched(index, &arrays[i].view, PENC_NAME(arrays[i].name), error));
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_check_outputs(const penc_parts *parts, const penc_positions *positions,
                                          posenc_error *error) {
    const int64_t count = (int64_t)parts->count;
    penc_extent *extents = PENC_SCRATCH(penc_extent, count + count / 8 + 1);
    uint16_t *order = (uint16_t *)(extents + count);
    bool has_scales = false;
    for (size_t i = 0; i < parts->count; i++) {
        has_scales |= penc_part_at(parts, i).fields->out_scales != NULL;
    }
    for (int of_scales = 0; of_scales <= has_scales; of_scales++) {
        output_index index = {
            .parts = parts, .of_scales = of_scales, .extents = extents, .order = order};
        PENC_TRY(check_index(&index, positions, error));
    }
    return POSENC_OK;
}
