/* How far a contender's rotation is from the tests' double-precision model. */
#include "rope_job.h"

#include "../harness/buffers.h"
#include "reference/rope.h"

#include <math.h>

static struct reference_rope model;
static struct reference_angles angles;

static double view_error(const rope_job *job, int v, int64_t token) {
    static double x[REFERENCE_MAX_WIDTH], y[REFERENCE_MAX_WIDTH], lengths[REFERENCE_MAX_WIDTH];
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
        for (int64_t j = 0; j < in->dim; j++) {
            x[j] = buffer_value((size_t)(in_start + head * in->head_stride + j));
        }
        reference_rope_apply(&model, POSENC_OP_FORWARD, &angles, x, y, lengths);
        for (int64_t j = 0; j < in->dim; j++) {
            size_t at = (size_t)(out_start + head * out->head_stride + j);
            double miss = fabs(buffer_read(out->data, out->dtype, at) - y[j]);
            worst = worse_error(worst, miss / (lengths[j] != 0 ? lengths[j] : fabs(x[j])));
        }
    }
    return worst;
}

double rope_error(const rope_job *job) {
    reference_rope_init(&model, &job->options);
    int64_t tokens = job->spec.batch * job->spec.seq;
    double worst = 0;
    for (int64_t token = 0; token < tokens; token = next_checked_token(token, tokens)) {
        double position[REFERENCE_MAX_AXES];
        for (int axis = 0; axis < job->work.axis_count; axis++) {
            position[axis] = (double)job->positions[token * job->work.axis_count + axis];
        }
        reference_rope_angles(&model, position, &angles);
        for (int v = 0; v < job->work.view_count; v++) {
            worst = worse_error(worst, view_error(job, v, token));
        }
    }
    return worst;
}
