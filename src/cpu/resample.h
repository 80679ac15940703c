/* Resampling a table whose rows are the patches of a grid. */
#ifndef PENC_CPU_RESAMPLE_H
#define PENC_CPU_RESAMPLE_H

#include "cpu/machine.h"
#include "schedule/taps.h"

typedef struct {
    int64_t height, width;
} penc_sides;

typedef struct {
    const penc_machine *machine;
    penc_filter filter;
    const posenc_tensor *in, *out; /* checked, and apart */
    int64_t kept;                  /* rows before the grid, which are copied */
    penc_sides from, to;
} penc_resampling;

void penc_resample(const penc_resampling *job);

#endif
