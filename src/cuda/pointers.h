/* Whether a device can reach a call's memory. A kernel that cannot would ruin the whole context. */
#ifndef PENC_CUDA_POINTERS_H
#define PENC_CUDA_POINTERS_H

#include "cuda/handle.h"
#include "describe/step.h"

/* Asks the driver about both ends of each view and array. The handle's context is current. */
posenc_status penc_check_pointers(const posenc_cuda_rope *rope, const penc_step *step,
                                  const posenc_cuda_fault *fault, posenc_error *error);

#endif
