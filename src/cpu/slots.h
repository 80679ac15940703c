/* Checking and reading the slots of a part. */
#ifndef PENC_CPU_SLOTS_H
#define PENC_CPU_SLOTS_H

#include "describe/parts.h"
#include "describe/placement.h"

/* Where a token goes in the output. `row` is negative if the token is skipped. */
typedef struct {
    int64_t batch, row;
} penc_place;

PENC_INLINE penc_place penc_place_of(const penc_slots *slots, int64_t batch, int64_t token) {
    if (!slots->entries) {
        return (penc_place){batch, token};
    }
    const int64_t slot = slots->entries[batch * slots->pitch + token];
    return slots->page_rows != 0 && slot >= 0
               ? (penc_place){slot / slots->page_rows, slot % slots->page_rows}
               : (penc_place){batch, slot};
}

static inline bool penc_is_slot(const penc_slots *slots, int64_t slot) {
    return (uint64_t)slot + 1 <= (uint64_t)slots->rows;
}

/* For slots that are not NULL. */
posenc_status penc_check_slots(const penc_slots *slots, const penc_positions *tokens,
                               penc_name name, posenc_error *error);

/* Whether two tokens have the same row. With `pooled`, batch entries share their rows. */
bool penc_slots_repeat(const penc_slots *slots, const penc_positions *tokens, bool pooled);

#endif
