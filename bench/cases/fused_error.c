/* How far a contender's fused step is from the tests' double-precision model. */
#include "../harness/buffers.h"
#include "fused_job.h"
#include "reference/parts.h"

#include <math.h>

enum { Q8_BLOCK = 32, MOST_HEADS = 32 };

static double largest_of(const double *x, int count) {
    double largest = 0;
    for (int i = 0; i < count; i++) {
        largest = fmax(largest, fabs(x[i]));
    }
    return largest;
}

static double store_rounding(int32_t dtype, const double *x, int i) {
    if (dtype == POSENC_Q8_0) {
        return largest_of(&x[i - i % Q8_BLOCK], Q8_BLOCK) *
               (0.5 / 127 + dtype_rounding(POSENC_F16));
    }
    double least_normal = dtype == POSENC_F8_E4M3 ? 0x1p-6 : 0x1p-14;
    return fmax(fabs(x[i]), least_normal) * dtype_rounding(dtype);
}

static double head_error(const fused_job *job, int v, int64_t token, int64_t head,
                         const double *x) {
    const peer_work *work = &job->work;
    const posenc_tensor *out = v == 0 && work->used_spare ? &work->spare[0] : &work->out[v];
    int64_t row = v == 0 ? token : work->slots[token];
    size_t start = (size_t)(row * out->seq_stride + head * out->head_stride);
    double worst = 0;
    for (int i = 0; i < FUSED_DIM; i++) {
        double miss = fabs(buffer_read(out->data, out->dtype, start + (size_t)i) - x[i]);
        worst = worse_error(miss - store_rounding(out->dtype, x, i), worst);
    }
    return worst / largest_of(x, FUSED_DIM);
}

double fused_error(const fused_job *job) {
    static struct reference_rope model;
    static double exact[MOST_HEADS * FUSED_DIM];
    reference_rope_init(&model, &job->options);
    /* Q has changed in place, so the model reads a fresh QKV. */
    const posenc_tensor *qkv = &job->qkv;
    char *fresh = buffer_view(qkv->dtype, 1, qkv->seq, qkv->heads, qkv->dim).data;
    double worst = 0;
    for (int v = 0; v < WORK_MAX_VIEWS; v++) {
        posenc_rope_part part = job->parts[v];
        part.in.data = fresh + ((char *)part.in.data - (char *)qkv->data);
        for (int64_t token = 0; token < qkv->seq; token = next_checked_token(token, qkv->seq)) {
            reference_part_exact(&part, &model, &job->call, 0, token, exact);
            for (int64_t head = 0; head < part.in.heads; head++) {
                worst =
                    worse_error(worst, head_error(job, v, token, head, exact + head * FUSED_DIM));
            }
        }
    }
    buffer_free(fresh);
    return worst;
}
