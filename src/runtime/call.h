/* What every handle and every call have in common. */
#ifndef PENC_RUNTIME_CALL_H
#define PENC_RUNTIME_CALL_H

#include "base/error.h"
#include "kernels/kernels.h"

/* The `threads` and `isa` options, resolved. */
typedef struct {
    const penc_kernels *kernels;
    int32_t threads;
} penc_machine;

posenc_status penc_resolve_machine(int32_t threads, int32_t isa, penc_machine *machine,
                                   posenc_error *error);

/* What a function can honour, besides a forward operation and the tokens' positions. */
enum {
    PENC_TAKES_BACKWARD = 1 << POSENC_OP_BACKWARD,
    PENC_TAKES_INVERSE = 1 << POSENC_OP_INVERSE,
    PENC_TAKES_SHIFT = 1 << POSENC_OP_SHIFT,
    PENC_TAKES_KEYS = 1 << 8,
    PENC_TAKES_SLOTS = 1 << 9
};

posenc_status penc_read_any_call(const posenc_call *given, const penc_machine *machine, int takes,
                                 const char *subject, posenc_call *call, posenc_error *error);

/* Copies a caller's call, refusing what `takes` leaves out, and resolves its `threads`. `subject`
   names the encoding in messages. The plainest calls are settled here. */
PENC_INLINE posenc_status penc_read_call(const posenc_call *given, const penc_machine *machine,
                                         int takes, const char *subject, posenc_call *call,
                                         posenc_error *error) {
    if (PENC_UNLIKELY(!given || given->size != sizeof *call || given->threads < 0 ||
                      given->operation != POSENC_OP_FORWARD || given->key_offset ||
                      given->key_ids || (given->slots && !(takes & PENC_TAKES_SLOTS)))) {
        return penc_read_any_call(given, machine, takes, subject, call, error);
    }
    *call = *given;
    call->threads = given->threads ? given->threads : machine->threads;
    return POSENC_OK;
}

/* The call behind each plain `apply`. */
static inline posenc_call penc_call_at(int64_t offset) {
    return (posenc_call){.size = sizeof(posenc_call), .offset = offset};
}

#endif
