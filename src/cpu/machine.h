/* The `threads` and `isa` options, resolved. */
#ifndef PENC_CPU_MACHINE_H
#define PENC_CPU_MACHINE_H

#include "base/error.h"
#include "base/options.h"
#include "kernels/kernels.h"

typedef struct {
    const penc_kernels *kernels;
    int32_t threads;
} penc_machine;

static inline posenc_status penc_resolve_machine(int32_t threads, int32_t isa,
                                                 penc_machine *machine, posenc_error *error) {
    PENC_TRY(penc_check_count("threads", threads, 0, INT32_MAX, error));
    machine->threads = threads;
    return penc_select_kernels(isa, &machine->kernels, error);
}

#endif
