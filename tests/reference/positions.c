#include "positions.h"

#include <math.h>

static double read_id(const posenc_tensor *ids, int64_t b, int64_t s, int64_t axis) {
    int64_t index = (ids->batch == 1 ? 0 : b) * ids->batch_stride + s * ids->seq_stride +
                    (ids->heads == 1 ? 0 : axis) * ids->head_stride;
    switch (ids->dtype) {
    case POSENC_I32:
        return ((const int32_t *)ids->data)[index];
    case POSENC_I64:
        return (double)((const int64_t *)ids->data)[index];
    case POSENC_F32:
        return (double)((const float *)ids->data)[index];
    default:
        return ((const double *)ids->data)[index];
    }
}

double reference_position(const posenc_call *call, int64_t b, int64_t s, int64_t axis) {
    int64_t sequence = b;
    int64_t index = s;
    if (call->cu_seqlens) {
        while (call->cu_seqlens[sequence + 1] <= s) {
            sequence++;
        }
        index = s - call->cu_seqlens[sequence];
    }
    double start = (double)(call->offset + (call->offsets ? call->offsets[sequence] : 0));
    if (call->ids) {
        return start + read_id(call->ids, b, s, axis);
    }
    return call->operation == POSENC_OP_SHIFT ? start : start + (double)index;
}

double reference_key_position(const posenc_call *call, int64_t b, int64_t key) {
    return (double)call->key_offset +
           (call->key_ids ? read_id(call->key_ids, b, key, 0) : (double)key);
}

double reference_reduce(long double angle) {
    double turns = rint((double)angle / (double)REFERENCE_TURN);
    return (double)(angle - (long double)turns * REFERENCE_TURN);
}

double reference_bound(double position) {
    return fabs(position) <= 0x1p24 ? 2.5e-7 : 1e-6;
}
