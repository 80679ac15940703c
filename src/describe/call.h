/* Reading the posenc_call of any encoding. */
#ifndef PENC_DESCRIBE_CALL_H
#define PENC_DESCRIBE_CALL_H

#include "base/growing.h"

#define PENC_FIRST_CALL_SIZE PENC_FIRST_SIZE(posenc_call, slots)

/* What a function can honour, besides a forward operation and the tokens' positions. */
enum {
    PENC_TAKES_BACKWARD = 1 << POSENC_OP_BACKWARD,
    PENC_TAKES_INVERSE = 1 << POSENC_OP_INVERSE,
    PENC_TAKES_SHIFT = 1 << POSENC_OP_SHIFT,
    PENC_TAKES_KEYS = 1 << 8,
    PENC_TAKES_SLOTS = 1 << 9
};

const char *penc_operation_name(int32_t operation);

/* Checks `threads`, `worker` and `workers`, which came from the struct of this name. */
posenc_status penc_check_threading(const posenc_call *call, const char *name, posenc_error *error);

posenc_status penc_read_any_call(const posenc_call *given, int takes, const char *subject,
                                 posenc_call *call, posenc_error *error);

/* Copies a caller's call, refusing what `takes` leaves out. `subject`
   names the encoding in messages. The plainest calls are settled here. */
PENC_INLINE posenc_status penc_read_call(const posenc_call *given, int takes, const char *subject,
                                         posenc_call *call, posenc_error *error) {
    const bool current = given && given->size == sizeof *call;
    if (PENC_UNLIKELY(!(current ? !given->worker && !given->workers
                                : given && given->size == PENC_FIRST_CALL_SIZE) ||
                      given->threads < 0 || given->operation != POSENC_OP_FORWARD ||
                      given->key_offset || given->key_ids ||
                      (given->slots && !(takes & PENC_TAKES_SLOTS)))) {
        return penc_read_any_call(given, takes, subject, call, error);
    }
    *call = (posenc_call){.size = sizeof *call,
                          .threads = given->threads,
                          .sequence_count = given->sequence_count,
                          .offset = given->offset,
                          .offsets = given->offsets,
                          .cu_seqlens = given->cu_seqlens,
                          .ids = given->ids,
                          .slots = given->slots};
    return POSENC_OK;
}

/* The call behind each plain `apply`. */
static inline posenc_call penc_call_at(int64_t offset) {
    return (posenc_call){.size = sizeof(posenc_call), .offset = offset};
}

#endif
