/** @file
 *  Plans: a fused step that is checked once, and then run many times.
 *
 *  An engine makes the same call for every token. A plan keeps that call with its checks done and
 *  its kernels chosen, so that a run costs little more than its arithmetic.
 */
#ifndef POSENC_PLAN_H
#define POSENC_PLAN_H

#include <posenc/rope.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A checked call of posenc_rope_apply_parts(). It is immutable, so threads may share it. */
typedef struct posenc_rope_plan posenc_rope_plan;

/** Other addresses for the arrays of one planned part. A growing struct.
 *
 *  Each array keeps its planned dtype, shape and strides. NULL keeps the planned address too, and
 *  an array that the planned part does not have must be NULL.
 */
typedef struct posenc_part_arrays {
    uint32_t size;             /**< `sizeof(posenc_part_arrays)`, and so the stride of an array. */
    int32_t reserved;          /**< Zero. */
    const void *in;            /**< Replaces `in.data`. */
    void *out;                 /**< Replaces `out.data`. */
    const int64_t *slots;      /**< Replaces `slots`. */
    const void *weight;        /**< Replaces the `data` of the norm's `weight`. */
    const void *bias;          /**< Replaces the `data` of the norm's `bias`. */
    float *out_scales;         /**< Replaces the `data` of `out_scales`. */
    const float *in_scales;    /**< Replaces the `data` of `in_scales`. */
    const float *fixed_scales; /**< Replaces the `data` of `fixed_scales`. */
} posenc_part_arrays;

/** What differs from one run of a plan to the next. A growing struct.
 *
 *  The last four fields run the plan on other buffers, which a plan of at most 64 parts allows.
 *  If any address differs from the planned one, the run is checked afresh, overlaps included. It
 *  then takes about as long as an unplanned call, and 1 KiB more of stack for each part.
 */
typedef struct posenc_run {
    uint32_t size;   /**< `sizeof(posenc_run)`. */
    int32_t threads; /**< Most threads for this run; 0: the planned call's `threads`. */
    int64_t offset;  /**< Added to the planned call's `offset`. */
    /** Runs only the first so many tokens of the planned `seq`, in each batch entry; 0: all.
     *  Slots and ids keep their planned strides, and `cu_seqlens` ends at this number. */
    int64_t tokens;
    int32_t worker;  /**< As posenc_call::worker. */
    int32_t workers; /**< As posenc_call::workers; 0 keeps the planned call's two fields. */
    const posenc_part_arrays *parts; /**< NULL, or an entry for each planned part. */
    const void *ids;                 /**< NULL, or it replaces the `data` of the call's `ids`. */
    const int64_t *offsets;          /**< NULL, or it replaces the call's `offsets`. */
    const int32_t *cu_seqlens;       /**< NULL, or it replaces the call's `cu_seqlens`. */
} posenc_run;

/** Builds a plan, which the caller destroys, from the arguments of posenc_rope_apply_parts().
 *
 *  It makes every check that reads no array, and copies the structs. The handle must outlive the
 *  plan. So must each array that the structs point to, unless every run replaces its address.
 *  @return As posenc_rope_apply_parts(), or #POSENC_ERROR_MEMORY.
 */
POSENC_API posenc_status posenc_rope_plan_create(const posenc_rope *handle,
                                                 const posenc_rope_part *parts, size_t count,
                                                 const posenc_call *call, posenc_rope_plan **plan,
                                                 posenc_error *error);

/** Runs a plan on what its arrays hold now, and gives the bits of posenc_rope_apply_parts().
 *  It checks the slots and the positions first, and allocates nothing.
 *  @return #POSENC_ERROR_RANGE for a slot, a position or `tokens` out of range;
 *          #POSENC_ERROR_INVALID for a bad `run`, or for other buffers that overlap.
 */
POSENC_API posenc_status posenc_rope_plan_run(const posenc_rope_plan *plan, const posenc_run *run,
                                              posenc_error *error);

/** Frees a plan. NULL is fine. */
POSENC_API void posenc_rope_plan_destroy(posenc_rope_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
