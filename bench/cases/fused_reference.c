/* The fused step in double precision, which every contender's output is compared with. */
#include "../harness/buffers.h"
#include "fused_job.h"

#include <math.h>
#include <string.h>

static void normalise(double *x, const posenc_tensor *weights, double epsilon) {
    double squares = 0;
    for (size_t i = 0; i < FUSED_DIM; i++) {
        squares += x[i] * x[i];
    }
    for (size_t i = 0; i < FUSED_DIM; i++) {
        x[i] *= buffer_read(weights->data, weights->dtype, i) / sqrt(squares / FUSED_DIM + epsilon);
    }
}

static void rotate(double *x, const double *frequencies, int64_t position) {
    for (int i = 0, j = FUSED_DIM / 2; j < FUSED_DIM; i++, j++) {
        double angle = (double)position * frequencies[i], u = x[i], v = x[j];
        x[i] = u * cos(angle) - v * sin(angle);
        x[j] = v * cos(angle) + u * sin(angle);
    }
}

static void mix(double *x, int width) {
    double mixed[FUSED_DIM] = {0};
    for (int i = 0; i < FUSED_DIM; i++) {
        for (int j = 0; j < width; j++) {
            double term = x[i - i % width + j] / sqrt(width);
            mixed[i] += __builtin_parity((unsigned)(i & j)) ? -term : term;
        }
    }
    memcpy(x, mixed, sizeof mixed);
}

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

static double head_error(const fused_job *job, int v, int64_t token, int64_t head) {
    const peer_work *work = &job->work;
    const posenc_tensor *in = &work->in[v];
    size_t first = (size_t)((char *)in->data - (char *)job->qkv.data) / dtype_size(in->dtype) +
                   (size_t)(token * in->seq_stride + head * in->head_stride);
    double x[FUSED_DIM];
    for (size_t i = 0; i < FUSED_DIM; i++) {
        x[i] = buffer_value(first + i);
    }
    if (v < 2) {
        normalise(x, &work->weights[v], work->epsilon);
        rotate(x, work->frequencies, work->positions[token]);
    }
    if (work->hadamard[v]) {
        mix(x, work->hadamard[v]);
    }
    for (size_t i = 0; v > 0 && i < FUSED_DIM; i++) {
        x[i] *= work->cache_scale;
    }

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
    int64_t tokens = job->qkv.seq;
    double worst = 0;
    for (int64_t token = 0; token < tokens; token = next_checked_token(token, tokens)) {
        for (int v = 0; v < WORK_MAX_VIEWS; v++) {
            for (int64_t head = 0; head < job->work.in[v].heads; head++) {
                worst = worse_error(worst, head_error(job, v, token, head));
            }
        }
    }
    return worst;
}
