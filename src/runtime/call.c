#include "runtime/call.h"

#include "base/growing.h"
#include "base/options.h"

posenc_status penc_resolve_machine(int32_t threads, int32_t isa, penc_machine *machine,
                                   posenc_error *error) {
    PENC_TRY(penc_check_count("threads", threads, 0, INT32_MAX, error));
    machine->threads = threads;
    return penc_select_kernels(isa, &machine->kernels, error);
}

static PENC_NOINLINE posenc_status check_operation(int32_t operation, int takes,
                                                   const char *subject, posenc_error *error) {
    static const char *const names[] = {"forward", "backward", "inverse", "shift"};
    PENC_TRY(penc_check_choice("call.operation", operation, 0, POSENC_OP_SHIFT, error));
    if (!(takes & 1 << operation)) {
        return PENC_UNSUPPORTED(error, "call.operation is %s, which is not defined for %s",
                                names[operation], subject);
    }
    return POSENC_OK;
}

posenc_status penc_read_any_call(const posenc_call *given, const penc_machine *machine, int takes,
                                 const char *subject, posenc_call *call, posenc_error *error) {
    PENC_TRY(penc_read_struct(given, call, PENC_FIRST_SIZE(posenc_call, slots), sizeof *call,
                              "call", error));
    if (call->threads < 0) {
        return penc_check_count("call.threads", call->threads, 0, INT32_MAX, error);
    }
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
    if (call->threads == 0) {
        call->threads = machine->threads;
    }
    return POSENC_OK;
}
