/* T5's bias is a relative encoding whose handle keeps its table. */
#include <posenc/t5.h>

#include <stdlib.h>

#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/relative/handle.h"

struct posenc_t5 {
    posenc_relative map;
    posenc_tensor weights;
};

#define WEIGHTS_NAME PENC_NAME("weights")

posenc_status posenc_t5_create(const posenc_t5_options *options, posenc_t5 **handle,
                               posenc_error *error) {
    posenc_t5_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_t5_options, weights),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    const posenc_tensor *weights = given.weights;
    PENC_TRY(penc_check_view(weights, PENC_INPUT, WEIGHTS_NAME, error));
    const int64_t heads = given.heads ? given.heads : weights->dim;
    const int64_t buckets = given.buckets ? given.buckets : weights->seq;
    PENC_TRY(penc_check_count("heads", heads, 1, PENC_MAX_HEADS, error));
    PENC_TRY(penc_check_count("buckets", buckets, 2, PENC_MAX_BUCKETS, error));
    PENC_TRY(penc_check_table_shape(weights, WEIGHTS_NAME, buckets, heads, error));
    const posenc_relative_options map = {.size = sizeof map,
                                         .threads = given.threads,
                                         .isa = given.isa,
                                         .map = POSENC_RELATIVE_T5,
                                         .bidirectional = given.bidirectional,
                                         .buckets = buckets,
                                         .max_distance = given.max_distance};
    posenc_relative *made;
    PENC_TRY(penc_create_relative(&map, sizeof **handle, &made, error));
    *handle = (posenc_t5 *)made;
    (*handle)->map.encoder.subject = "T5";
    (*handle)->weights = *weights;
    return POSENC_OK;
}

posenc_status posenc_t5_apply_ex(const posenc_t5 *handle, const posenc_tensor *in,
                                 const posenc_tensor *out, const posenc_call *call,
                                 posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_relative_job job; /* clearing all of it would slow a small call */
    job.map = &handle->map;
    job.terms = (posenc_relative_terms){.scale = 1, .table = &handle->weights};
    PENC_TRY(penc_prepare_job(&handle->map.encoder, in, out, call, &job.scores, error));
    PENC_TRY_SIZE(out, PENC_NAME("out"), heads, handle->weights.dim, "the handle's heads", error);
    PENC_TRY(penc_check_apart(out, PENC_NAME("out"), &handle->weights, WEIGHTS_NAME, error));
    penc_walk_scores(&job.scores, penc_add_table_lines, false);
    return POSENC_OK;
}

posenc_status posenc_t5_apply(const posenc_t5 *handle, const posenc_tensor *in,
                              const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_t5_apply_ex(handle, in, out, &call, error);
}

void posenc_t5_destroy(posenc_t5 *handle) {
    free(handle);
}

posenc_status posenc_t5_weights(const posenc_t5 *handle, posenc_tensor *weights,
                                posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(weights, error);
    *weights = handle->weights;
    return POSENC_OK;
}

posenc_status posenc_t5_accumulate_gradient(const posenc_t5 *handle,
                                            const posenc_tensor *out_gradient,
                                            const posenc_tensor *weights_gradient,
                                            const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    const posenc_tensor *weights = &handle->weights;
    const penc_name name = PENC_NAME("weights_gradient");
    penc_relative_job job = {
        .map = &handle->map, .terms.scale = 1, .gradients.table = weights_gradient};
    PENC_TRY(
        penc_prepare_gradient_job(&handle->map.encoder, out_gradient, call, &job.scores, error));
    PENC_TRY_SIZE(out_gradient, PENC_NAME("out_gradient"), heads, weights->dim,
                  "the handle's heads", error);
    PENC_TRY(penc_check_gradient_view(&job.scores, weights_gradient, name, error));
    PENC_TRY(penc_check_table_shape(weights_gradient, name, weights->seq, weights->dim, error));
    penc_add_term_gradients(&job);
    return POSENC_OK;
}
