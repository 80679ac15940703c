/* Which kernel runs a launch, and on how many threads. */
#ifndef PENC_CUDA_GRID_H
#define PENC_CUDA_GRID_H

#include "cuda/arguments.h"

typedef struct {
    int kernel;
    unsigned blocks; /* for each token */
    unsigned warps;  /* of each block */
    unsigned shared_bytes;
} penc_gpu_grid;

/* Also fills in those of the arguments that depend on the choice. */
penc_gpu_grid penc_choose_grid(penc_gpu_arguments *arguments, int multiprocessors);

#endif
