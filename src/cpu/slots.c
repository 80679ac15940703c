#include "cpu/slots.h"

#include "base/stack.h"

PENC_HOT posenc_status penc_check_slots(const penc_slots *slots, const penc_positions *tokens,
                                        penc_name name, posenc_error *error) {
    for (int64_t batch = 0; batch < tokens->batch; batch++) {
        for (int64_t token = 0; token < tokens->seq; token++) {
            const int64_t index = batch * slots->pitch + token;
            const int64_t slot = slots->entries[index];
            if (!penc_is_slot(slots, slot)) {
                return PENC_RANGE(error,
                                  "%s[%" PRId64 "] is %" PRId64
                                  "; it must be -1, or one of the output's %" PRId64 " rows",
                                  penc_spell(name).text, index, slot, slots->rows);
            }
            if (slots->in_place && slot != -1 && slot != (slots->page_rows ? index : token)) {
                return PENC_INVALID(error,
                                    "%s[%" PRId64 "] is %" PRId64
                                    ", but the output overlaps its input; in place, each slot must "
                                    "be -1 or the token's own row",
                                    penc_spell(name).text, index, slot);
            }
        }
    }
    return POSENC_OK;
}

/* Rows are marked in a bitmap on the stack, one window of them at a time. */
enum { WINDOW_WORDS = 2048, WINDOW_ROWS = 64 * WINDOW_WORDS };

static bool rows_repeat(const int64_t *entries, int64_t lines, int64_t count, int64_t pitch) {
    uint64_t *seen = PENC_SCRATCH(uint64_t, WINDOW_WORDS);
    for (int64_t first = 0, next; first != INT64_MAX; first = next) {
        next = INT64_MAX;
        /* The first pass clears just the words that the second will mark. */
        for (int64_t pass = 0; pass < 2 * lines; pass++) {
            const bool marks = pass >= lines;
            const int64_t *line = entries + (marks ? pass - lines : pass) * pitch;
            for (int64_t i = 0; i < count; i++) {
                const int64_t row = line[i] - first;
                const uint64_t bit = UINT64_C(1) << (row & 63);
                if (row >= WINDOW_ROWS) {
                    next = penc_min(next, line[i]);
                } else if (row >= 0 && marks && seen[row >> 6] & bit) {
                    return true;
                } else if (row >= 0) {
                    seen[row >> 6] = marks ? seen[row >> 6] | bit : 0;
                }
            }
        }
    }
    return false;
}

bool penc_slots_repeat(const penc_slots *slots, const penc_positions *tokens, bool pooled) {
    const int64_t together = pooled ? tokens->batch : 1;
    for (int64_t batch = 0; batch < tokens->batch; batch += together) {
        if (rows_repeat(slots->entries + batch * slots->pitch, together, tokens->seq,
                        slots->pitch)) {
            return true;
        }
    }
    return false;
}
