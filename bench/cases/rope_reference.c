/* RoPE in double precision, which every contender's output is compared with. */
#include "rope_job.h"

#include "../harness/buffers.h"

#include <math.h>

enum { MAX_WIDTH = 1024 };

/* Every layout computes y[j] = x[j] cos a[pair] + sign × x[partner] sin a[pair]. */
typedef struct {
    int64_t pair, partner;
    double sign;
} term;

static term term_of(int32_t layout, int64_t j, int64_t d) {
    int64_t h = d / 2;
    switch (layout) {
    case POSENC_LAYOUT_INTERLEAVED:
        return (term){j / 2, j ^ 1, j % 2 ? 1 : -1};
    case POSENC_LAYOUT_COMPAT_TILED:
        return (term){j % h, j ^ 1, j % 2 ? 1 : -1};
    case POSENC_LAYOUT_COMPAT_ROLL:
        return (term){j / 2, (j + d - 1) % d, 1};
    case POSENC_LAYOUT_COMPAT_GATHER:
        return (term){j / 2, j < h ? 2 * j + 1 : 2 * (j - h), j < h ? -1 : 1};
    default:
        return (term){j % h, (j + h) % d, j < h ? -1 : 1};
    }
}

typedef struct {
    double own, other;
    int64_t partner;
} weights;

static void weigh_token(const peer_work *work, int64_t token, weights *channels) {
    bool swapped = work->layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    for (int64_t j = 0; j < work->rotary_dim; j++) {
        term t = term_of(work->layout, j, work->rotary_dim);
        int64_t position = work->positions[token * work->axis_count + work->pair_axes[t.pair]];
        double angle = (double)position * work->frequencies[t.pair];
        channels[j] = (weights){swapped ? sin(angle) : cos(angle),
                                t.sign * (swapped ? cos(angle) : sin(angle)), t.partner};
    }
}

static double view_error(const rope_job *job, int v, int64_t token, const weights *channels) {
    const peer_work *work = &job->work;
    const posenc_tensor *in = &work->in[v], *out = &work->out[v];
    if (work->used_spare && out->data == in->data) {
        out = &work->spare[v];
    }
    int64_t b = token / in->seq, s = token % in->seq;
    int64_t in_start = ((char *)in->data - (char *)job->input) / (int64_t)dtype_size(in->dtype) +
                       b * in->batch_stride + s * in->seq_stride;
    int64_t out_start = job->view_slots[v] ? job->view_slots[v][token] * out->seq_stride
                                           : b * out->batch_stride + s * out->seq_stride;
    double worst = 0;
    for (int64_t head = 0; head < in->heads; head++) {
        int64_t x = in_start + head * in->head_stride, y = out_start + head * out->head_stride;
        for (int64_t j = 0; j < in->dim; j++) {
            double own = buffer_value((size_t)(x + j)), expected = own, length = fabs(own);
            if (j < work->rotary_dim) {
                double other = buffer_value((size_t)(x + channels[j].partner));
                expected = work->amplitude * (own * channels[j].own + other * channels[j].other);
                length = work->amplitude * sqrt(own * own + other * other);
            }
            double actual = buffer_read(out->data, out->dtype, (size_t)(y + j));
            worst = worse_error(worst, fabs(actual - expected) / length);
        }
    }
    return worst;
}

double rope_error(const rope_job *job) {
    static weights channels[MAX_WIDTH];
    if (job->work.rotary_dim > MAX_WIDTH) {
        bench_die("the reference takes widths up to %d", MAX_WIDTH);
    }
    int64_t tokens = job->spec.batch * job->spec.seq;
    double worst = 0;
    for (int64_t token = 0; token < tokens; token = next_checked_token(token, tokens)) {
        weigh_token(&job->work, token, channels);
        for (int v = 0; v < job->work.view_count; v++) {
            worst = worse_error(worst, view_error(job, v, token, channels));
        }
    }
    return worst;
}
