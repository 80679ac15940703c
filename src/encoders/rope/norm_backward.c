/* The backward pass of a part's norm. Threads divide the heads, so no sum depends on them. */
#include "base/rounding.h"
#include "cpu/threads.h"
#include "describe/stages.h"
#include "describe/view.h"
#include "encoders/rope/handle.h"

typedef struct {
    const penc_kernels *kernels;
    const posenc_norm *norm;
    const posenc_tensor *in, *gradient, *weight_gradient, *bias_gradient;
    int64_t group; /* the heads that share one norm */
} norm_backward_job;

/* Sums the channels of a group of heads, or else their squares about `mean`. */
static float sum_of_group(const norm_backward_job *job, const char *first, const float *mean,
                          bool squares) {
    float total = 0;
    for (int64_t h = 0; h < job->group; h++) {
        const penc_strips head = {.in =
                                      first + penc_bytes(job->in->dtype, h * job->in->head_stride),
                                  .count = 1,
                                  .width = job->in->dim,
                                  .in_dtype = job->in->dtype};
        float sums[PENC_MAX_GROUP];
        job->kernels->sum(&head, squares, mean, sums);
        total += sums[0];
    }
    return total;
}

static void point_at_head(const norm_backward_job *job, int64_t batch, int64_t token, int64_t index,
                          penc_norm_head *head) {
    head->in = penc_head_address(job->in, batch, token, index);
    head->gradient = penc_head_address(job->gradient, batch, token, index);
    head->weights = penc_head_address(job->norm->weight, 0, 0, index);
    head->weight_gradient = penc_head_address(job->weight_gradient, 0, 0, index);
    head->bias_gradient = penc_head_address(job->bias_gradient, 0, 0, index);
}

static void pass_group_back(const norm_backward_job *job, int64_t batch, int64_t token,
                            int64_t first) {
    const posenc_norm *norm = job->norm;
    const bool centred = norm->kind == POSENC_NORM_LAYER;
    const float n = (float)(job->group * job->in->dim);
    const char *in = penc_head_address(job->in, batch, token, first);
    penc_norm_head head = {.width = job->in->dim,
                           .in_dtype = job->in->dtype,
                           .weight_dtype = norm->weight ? norm->weight->dtype : 0,
                           .weight_offset = (float)norm->weight_offset,
                           .mean = centred ? sum_of_group(job, in, NULL, false) / n : 0};
    float factors[PENC_MAX_GROUP] = {sum_of_group(job, in, centred ? &head.mean : NULL, true)};
    job->kernels->invert_roots(factors, 1, n, (float)norm->epsilon);
    float totals[2] = {0};
    for (int64_t h = first; h < first + job->group; h++) {
        point_at_head(job, batch, token, h, &head);
        job->kernels->project_norm(&head, totals);
    }
    head.factor = factors[0];
    head.along_ones = centred ? totals[0] / n : 0;
    head.along_unit = totals[1] * head.factor / n;
    for (int64_t h = first; h < first + job->group; h++) {
        point_at_head(job, batch, token, h, &head);
        job->kernels->norm_backward(&head);
    }
}

static void pass_portion_back(const void *context, penc_portion portion) {
    const norm_backward_job *job = context;
    const posenc_tensor *in = job->in;
    const int64_t first = penc_portion_start(in->heads / job->group, portion);
    const int64_t groups = penc_portion_end(in->heads / job->group, portion) - first;
    /* Either order visits each head's tokens in turn. This one follows the memory. */
    const bool by_token = in->seq_stride > in->head_stride;
    for (int64_t batch = 0; batch < in->batch; batch++) {
        for (int64_t outer = 0; outer < (by_token ? in->seq : groups); outer++) {
            for (int64_t inner = 0; inner < (by_token ? groups : in->seq); inner++) {
                pass_group_back(job, batch, by_token ? outer : inner,
                                (first + (by_token ? inner : outer)) * job->group);
            }
        }
    }
}

/* Checks views[index], which is written, and that it is apart from the views before it. */
static posenc_status check_norm_gradient(const posenc_tensor *const *views, int index,
                                         const posenc_tensor *shape, posenc_error *error) {
    static const char *const names[] = {"in",       "norm.weight",     "norm.bias",
                                        "gradient", "weight_gradient", "bias_gradient"};
    const posenc_tensor *view = views[index];
    const penc_name name = PENC_NAME(names[index]);
    PENC_TRY(penc_check_view(view, PENC_FLOAT32 | PENC_WRITTEN, name, error));
    PENC_TRY(penc_check_same_shape(view, name, shape, PENC_NAME("the input"), error));
    for (int other = 0; other < index; other++) {
        if (views[other]) {
            PENC_TRY(penc_check_apart(view, name, views[other], PENC_NAME(names[other]), error));
        }
    }
    return POSENC_OK;
}

posenc_status posenc_rope_norm_backward(const posenc_rope *handle, const posenc_norm *norm,
                                        const posenc_tensor *in, const posenc_tensor *gradient,
                                        const posenc_tensor *weight_gradient,
                                        const posenc_tensor *bias_gradient, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(norm, error);
    PENC_TRY(penc_check_view(in, PENC_INPUT, PENC_NAME("in"), error));
    PENC_TRY(penc_check_norm(norm, in, error));
    const posenc_tensor *const views[] = {in,       norm->weight,    norm->bias,
                                          gradient, weight_gradient, bias_gradient};
    const posenc_tensor token = {.batch = 1, .seq = 1, .heads = in->heads, .dim = in->dim};
    PENC_TRY(check_norm_gradient(views, 3, in, error));
    for (int index = 4; index < 6; index++) {
        PENC_TRY(views[index] ? check_norm_gradient(views, index, &token, error) : POSENC_OK);
    }
    if (!penc_is_empty(in)) {
        const norm_backward_job job = {.kernels = handle->machine.kernels,
                                       .norm = norm,
                                       .in = in,
                                       .gradient = gradient,
                                       .weight_gradient = weight_gradient,
                                       .bias_gradient = bias_gradient,
                                       .group = norm->across_heads ? in->heads : 1};
        const posenc_call call = penc_call_at(0);
        penc_run(&handle->machine, &call, penc_view_bytes(gradient), pass_portion_back, &job);
    }
    return POSENC_OK;
}
