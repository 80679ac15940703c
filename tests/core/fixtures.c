#include "fixtures.h"

const int32_t layouts[] = {POSENC_LAYOUT_HALF,           POSENC_LAYOUT_INTERLEAVED,
                           POSENC_LAYOUT_COMPAT_SWAPPED, POSENC_LAYOUT_COMPAT_ROLL,
                           POSENC_LAYOUT_COMPAT_GATHER,  POSENC_LAYOUT_COMPAT_TILED};

int32_t last_operation(int32_t layout) {
    return layout <= POSENC_LAYOUT_COMPAT_SWAPPED ? POSENC_OP_SHIFT : POSENC_OP_BACKWARD;
}

#define DEFINE_NEW(V)                                                                              \
    static void destroy_##V(void *handle) {                                                        \
        posenc_##V##_destroy(handle);                                                              \
    }                                                                                              \
    const posenc_##V *new_##V(const posenc_##V##_options *options) {                               \
        posenc_##V *handle = NULL;                                                                 \
        assert_ok(posenc_##V##_create(options, &handle, &last_error));                             \
        return destroy_later(destroy_##V, handle);                                                 \
    }
DEFINE_NEW(rope)
DEFINE_NEW(sinusoidal)
DEFINE_NEW(learned)
DEFINE_NEW(alibi)
DEFINE_NEW(t5)
DEFINE_NEW(relative)
DEFINE_NEW(temperature)
DEFINE_NEW(rerope)

posenc_rope_info info_of(const posenc_rope *rope) {
    posenc_rope_info info = {.size = sizeof info};
    assert_ok(posenc_rope_describe(rope, &info, &last_error));
    return info;
}

posenc_tensor rotated(const posenc_rope *rope, const posenc_tensor *in, const posenc_call *call) {
    posenc_tensor out = new_tensor(in->dtype, shape_of(in));
    assert_ok(posenc_rope_apply_ex(rope, in, &out, 1, call, &last_error));
    return out;
}

const struct reference_rope *model_of(const posenc_rope_options *options) {
    static struct reference_rope model;
    reference_rope_init(&model, options);
    return &model;
}

double angles_of_token(const struct reference_rope *model, const posenc_call *call, int64_t b,
                       int64_t s, struct reference_angles *angles) {
    double position[REFERENCE_MAX_AXES] = {0};
    double bound = 0;
    for (int axis = 0; axis < model->axis_count; axis++) {
        position[axis] = reference_position(call, b, s, axis);
        bound = fmax(bound, reference_bound(position[axis]));
    }
    reference_rope_angles(model, position, angles);
    return bound;
}

void assert_token_rotated(const struct reference_rope *model, int32_t operation,
                          const struct reference_angles *angles, double bound,
                          const posenc_tensor *in, const posenc_tensor *out, int64_t b, int64_t s) {
    enum { MAX_DIM = 65536 };
    static double x[MAX_DIM];
    static double y[MAX_DIM];
    static double tolerances[MAX_DIM];
    for (struct row row = {b, s, 0}; row.head < in->heads; row.head++) {
        read_row(in, row, x);
        reference_rope_apply(model, operation, angles, x, y, tolerances);
        for (int j = 0; j < model->dim; j++) {
            tolerances[j] *= bound;
        }
        assert_row(out, row, y, tolerances);
    }
}

void assert_rotated(const struct reference_rope *model, const posenc_tensor *in,
                    const posenc_tensor *out, const posenc_call *call) {
    static struct reference_angles angles;
    for (int64_t b = 0; b < in->batch; b++) {
        for (int64_t s = 0; s < in->seq; s++) {
            double bound = angles_of_token(model, call, b, s, &angles);
            assert_token_rotated(model, call->operation, &angles, bound, in, out, b, s);
        }
    }
}

void assert_resolved(const struct reference_rope *model, const posenc_rope *rope) {
    posenc_rope_info info = info_of(rope);
    assert_near(info.pair_count, model->pairs, 0);
    assert_near(info.axis_count, model->axis_count, 0);
    assert_relative(info.amplitude, model->amplitude, 1e-14);
    assert_relative(info.softmax_multiplier, model->softmax_multiplier, 1e-14);
    for (int i = 0; i < model->pairs; i++) {
        assert_near(info.pair_axes[i], model->axes[i], 0);
        /* Under float32 angles a handle may report its frequencies before or after rounding. */
        assert_relative(info.frequencies[i], (double)model->frequencies[i],
                        model->float32_angles ? 0x1p-24 : 1e-12);
    }
}
