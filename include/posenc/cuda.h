/** @file
 *  The fused step on NVIDIA GPUs, with the CPU's bits. Link libposenc-cuda.
 *
 *  The library opens the driver when a handle is created, so it loads on any machine. It needs no
 *  CUDA header or runtime. It works in a device's primary context, as the runtime and PyTorch do,
 *  and leaves the thread's current context as it found it.
 *
 *  Structs are in host memory. The `data` of every view (whose `device` stays 0), `offsets`,
 *  `cu_seqlens`, `slots` and `fault` are in memory that the device can reach.
 */
#ifndef POSENC_CUDA_H
#define POSENC_CUDA_H

#include <posenc/rope.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Values of posenc_cuda_fault::cause. */
enum posenc_cuda_causes {
    POSENC_CUDA_FAULT_NONE = 0, /**< No token was skipped. */
    /** A position is not finite, or is beyond ±2^32 or the length that the handle serves. */
    POSENC_CUDA_FAULT_POSITION = 1,
    /** A slot is outside its output or, in place, is not the token's own row. */
    POSENC_CUDA_FAULT_SLOT = 2,
    /** `cu_seqlens` decreases, or does not run from 0 to `seq`. */
    POSENC_CUDA_FAULT_SEQUENCES = 3
};

/** The record of bad tokens, in device memory. It never grows.
 *
 *  Zero it once, and copy it back whenever the stream is idle. Any number of calls may share one.
 *  The fields after `count` describe one bad token of the first call that had any.
 */
typedef struct posenc_cuda_fault {
    uint64_t count; /**< Bad tokens since the record was zeroed. */
    int32_t cause;  /**< One of #posenc_cuda_causes. */
    int32_t part;   /**< For a slot, the index of a part that it is wrong for; else 0. */
    int64_t token;  /**< Its batch row × `seq` + its index in that row. */
    double value;   /**< The position, the slot or the entry of `cu_seqlens`. */
} posenc_cuda_fault;

/** Where a call is enqueued. A growing struct. */
typedef struct posenc_cuda_launch {
    uint32_t size; /**< `sizeof(posenc_cuda_launch)`. */
    /** 1 saves the host from asking the driver about each pointer. One that the device cannot reach
     *  then ruins the context, as it does in any kernel. */
    int32_t no_pointer_checks;
    /** A `CUstream` or `cudaStream_t` of the handle's device. NULL: the legacy default stream. */
    void *stream;
    /** Where bad tokens are recorded. If it is NULL, a bad token stops the kernel with a failed
     *  assertion, as a bad index does in PyTorch, and all later work in the context fails. */
    posenc_cuda_fault *fault;
} posenc_cuda_launch;

/** A rotation whose frequencies are on one device. All handles there share the kernels. */
typedef struct posenc_cuda_rope posenc_cuda_rope;

/** Builds a handle on the device with this ordinal. It allocates and waits, so call it outside any
 *  graph capture. `threads`, `isa` and `cache_positions` have no effect, so the same options
 *  serve the CPU.
 *  @return As posenc_rope_create(); #POSENC_ERROR_UNSUPPORTED, naming the cause, where the driver
 *          is absent or too old, or has no usable device; #POSENC_ERROR_RANGE for a `device` that
 *          it does not have; #POSENC_ERROR_DEVICE for any other failure of the driver.
 */
POSENC_API posenc_status posenc_cuda_rope_create(const posenc_rope_options *options, int32_t device,
                                                 posenc_cuda_rope **handle, posenc_error *error);

/** Enqueues posenc_rope_apply_parts() on `launch`'s stream. It neither allocates nor waits, so a
 *  graph can capture it. A capture freezes the structs, `offset` included, but not the arrays: move
 *  the tokens between replays through `offsets` or ids.
 *
 *  Structs, shapes, pointers and a plain `offset` are checked at once, and a failure enqueues
 *  nothing. Arrays can be checked only on the device. There, a token with a bad position or slot
 *  stops the kernel. If the launch has a `fault`, the token is instead recorded and skipped in
 *  every part, while the other tokens go ahead.
 *
 *  One launch takes up to 8 parts and, where slots place them, up to 4,096 tokens. A larger call
 *  makes several launches. Its parts may have at most 32 different arrays of `slots`. `threads` has
 *  no effect, and `workers` is at most 1.
 *  @return As posenc_rope_apply_parts(); #POSENC_ERROR_INVALID also for memory that the device
 *          cannot reach, or a bad stream; #POSENC_ERROR_UNSUPPORTED for several `workers`;
 *          #POSENC_ERROR_DEVICE for any other failure of the driver, which the message names.
 */
POSENC_API posenc_status posenc_cuda_rope_apply_parts(const posenc_cuda_rope *handle,
                                                      const posenc_rope_part *parts, size_t count,
                                                      const posenc_call *call,
                                                      const posenc_cuda_launch *launch,
                                                      posenc_error *error);

/** As posenc_rope_describe(). `isa` and `cache_positions` are 0, and the arrays are on the host. */
POSENC_API posenc_status posenc_cuda_rope_describe(const posenc_cuda_rope *handle,
                                                   posenc_rope_info *info, posenc_error *error);

/** Frees a handle, which no pending call or graph may still use. NULL is fine. */
POSENC_API void posenc_cuda_rope_destroy(posenc_cuda_rope *handle);

#ifdef __cplusplus
}
#endif

#endif
