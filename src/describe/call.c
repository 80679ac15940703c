#include "describe/call.h"

#include "base/growing.h"
#include "base/options.h"

const char *penc_operation_name(int32_t operation) {
    static const char *const names[] = {"forward", "backward", "inverse", "shift"};
    return names[operation];
}

static PENC_NOINLINE posenc_status check_operation(int32_t operation, int takes,
                                                   const char *subject, posenc_error *error) {
    PENC_TRY(penc_check_choice("call.operation", operation, 0, POSENC_OP_SHIFT, error));
    if (!(takes & 1 << operation)) {
        return PENC_UNSUPPORTED(error, "call.operation is %s, which is not defined for %s",
                                penc_operation_name(operation), subject);
    }
    return POSENC_OK;
}

posenc_status penc_check_threading(const posenc_call *call, const char *name, posenc_error *error) {
    if ((call->worker != 0 || call->workers != 0) &&
        (call->worker < 0 || call->worker >= call->workers)) {
        return PENC_INVALID(error,
                            "%s.worker is %" PRId32 " and %s.workers %" PRId32
                            "; worker must be at least 0, and below workers",
                            name, call->worker, name, call->workers);
    }
    if (call->threads < 0 || (call->threads > 1 && call->workers != 0)) {
        return PENC_INVALID(error,
                            "%s.threads is %" PRId32
                            "; it must be at least 0, and with workers it must be 0 or 1",
                            name, call->threads);
    }
    return POSENC_OK;
}

posenc_status penc_read_any_call(const posenc_call *given, int takes, const char *subject,
                                 posenc_call *call, posenc_error *error) {
    PENC_TRY(penc_read_struct(given, call, PENC_FIRST_CALL_SIZE, sizeof *call, "call", error));
    if (call->operation != POSENC_OP_FORWARD) {
        PENC_TRY(check_operation(call->operation, takes, subject, error));
    }
    if ((call->key_offset || call->key_ids) && !(takes & PENC_TAKES_KEYS)) {
        return PENC_INVALID(error, "call.%s is set, but it places the keys of scores, not of %s",
                            call->key_ids ? "key_ids" : "key_offset", subject);
    }
    if (call->slots && !(takes & PENC_TAKES_SLOTS)) {
        return PENC_INVALID(error, "call.slots is set, but there are none for %s", subject);
    }
    return penc_check_threading(call, "call", error);
}
