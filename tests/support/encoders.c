#include "encoders.h"

#include "checks.h"
#include "placement.h"

#include <posenc/posenc.h>

/* Defines the adapters of the encoder V, whose options come from V##_options(setup). */
#define CREATE_AND_DESTROY(V)                                                                      \
    static posenc_status V##_create(const struct encoder_setup *setup, void **handle,              \
                                    posenc_error *error) {                                         \
        struct {                                                                                   \
            posenc_##V##_options options;                                                          \
            uint64_t tail;                                                                         \
        } grown;                                                                                   \
        if (setup) {                                                                               \
            grown.options = V##_options(setup);                                                    \
            grown.options.size = (uint32_t)((int32_t)sizeof grown.options + setup->extra_size);    \
            grown.options.threads = setup->threads;                                                \
            grown.options.isa = setup->isa;                                                        \
            grown.tail = setup->tail;                                                              \
        }                                                                                          \
        posenc_##V *typed = handle ? *handle : NULL;                                               \
        posenc_status status =                                                                     \
            posenc_##V##_create(setup ? &grown.options : NULL, handle ? &typed : NULL, error);     \
        if (handle) {                                                                              \
            *handle = typed;                                                                       \
        }                                                                                          \
        return status;                                                                             \
    }                                                                                              \
    static void V##_destroy(void *handle) {                                                        \
        posenc_##V##_destroy(handle);                                                              \
    }
#define APPLY(V)                                                                                   \
    static posenc_status V##_apply(const void *handle, const posenc_tensor *in,                    \
                                   const posenc_tensor *out, int64_t offset,                       \
                                   posenc_error *error) {                                          \
        return posenc_##V##_apply(handle, in, out, offset, error);                                 \
    }
#define APPLY_EX(V)                                                                                \
    static posenc_status V##_apply_ex(const void *handle, const posenc_tensor *in,                 \
                                      const posenc_tensor *out, const posenc_call *call,           \
                                      posenc_error *error) {                                       \
        return posenc_##V##_apply_ex(handle, in, out, call, error);                                \
    }
#define ADAPTERS(V) CREATE_AND_DESTROY(V) APPLY(V) APPLY_EX(V)
#define ENTRY(V) #V, V##_create, V##_apply, V##_apply_ex, V##_destroy

static posenc_rope_options rope_options(const struct encoder_setup *setup) {
    return (posenc_rope_options){
        .layout = POSENC_LAYOUT_HALF, .dim = setup->dim, .cache_positions = 16};
}

static posenc_sinusoidal_options sinusoidal_options(const struct encoder_setup *setup) {
    return (posenc_sinusoidal_options){.dim = setup->dim, .cache_positions = 16};
}

static posenc_learned_options learned_options(const struct encoder_setup *setup) {
    return (posenc_learned_options){.dim = setup->dim, .max_positions = setup->positions};
}

static posenc_alibi_options alibi_options(const struct encoder_setup *setup) {
    return (posenc_alibi_options){.heads = setup->heads};
}

/* These two leave what their options point to in static memory, since allocations are counted. */
static posenc_t5_options t5_options(const struct encoder_setup *setup) {
    static float values[T5_BUCKETS * MAX_ENCODER_HEADS];
    static posenc_tensor weights;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = (float)(i % 61) / 3;
    }
    weights = posenc_tensor_bshd(values, POSENC_F32, 1, T5_BUCKETS, 1, setup->heads);
    return (posenc_t5_options){.bidirectional = 1, .weights = &weights};
}

static posenc_rerope_options rerope_options(const struct encoder_setup *setup) {
    static posenc_rope_options rope;
    rope = rope_options(setup);
    rope.size = sizeof rope;
    return (posenc_rerope_options){.window = 1, .leak = 3, .rope = &rope};
}

static posenc_relative_options relative_options(const struct encoder_setup *setup) {
    (void)setup;
    return (posenc_relative_options){
        .map = POSENC_RELATIVE_DEBERTA, .buckets = 10, .max_distance = 40};
}

static posenc_temperature_options temperature_options(const struct encoder_setup *setup) {
    (void)setup;
    return (posenc_temperature_options){.formula = POSENC_TEMPERATURE_LOG_N, .original_length = 2};
}

CREATE_AND_DESTROY(rope)
APPLY(rope)
ADAPTERS(sinusoidal)
ADAPTERS(learned)
ADAPTERS(alibi)
ADAPTERS(t5)
ADAPTERS(temperature)
CREATE_AND_DESTROY(rerope)
CREATE_AND_DESTROY(relative)

static posenc_status rope_apply_ex(const void *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, const posenc_call *call,
                                   posenc_error *error) {
    return posenc_rope_apply_ex(handle, in, out, 1, call, error);
}

static posenc_status rerope_apply_ex(const void *handle, const posenc_tensor *in,
                                     const posenc_tensor *out, const posenc_call *call,
                                     posenc_error *error) {
    if (!in || !out || in->seq == in->dim || in->seq < 0 || in->dim != out->dim) {
        return posenc_rerope_apply_ex(handle, in, in, out, call, error);
    }
    posenc_tensor keys = *in;
    posenc_tensor scores = *out;
    keys.seq = scores.dim = in->seq < in->dim ? in->seq : in->dim;
    return posenc_rerope_apply_ex(handle, in, &keys, &scores, call, error);
}

static posenc_status rerope_apply(const void *handle, const posenc_tensor *in,
                                  const posenc_tensor *out, int64_t offset, posenc_error *error) {
    return rerope_apply_ex(handle, in, out, CALL(.offset = offset), error);
}

/* Every query, key and head has the same products. */
static posenc_status relative_apply_ex(const void *handle, const posenc_tensor *in,
                                       const posenc_tensor *out, const posenc_call *call,
                                       posenc_error *error) {
    static float values[] = {.3F,  .1F,  .4F,  1.5F, .9F, 2.6F,  .5F, 3.5F, .8F,  9.7F,
                             -.9F, 3.2F, -.3F, 8.4F, .6F, -2.6F, .7F, 3.3F, -.8F, 3.1F};
    const posenc_tensor scores = out ? *out : (posenc_tensor){0};
    const posenc_tensor by_query = {values,
                                    POSENC_F32,
                                    .batch = scores.batch,
                                    .seq = scores.seq,
                                    .heads = scores.heads,
                                    .dim = COUNT_OF(values)};
    posenc_tensor by_key = by_query;
    by_key.seq = scores.dim;
    const posenc_relative_terms terms = {
        .size = sizeof terms, .scale = 0.3, .by_query = &by_query, .by_key = &by_key};
    return posenc_relative_apply_ex(handle, &terms, in, out, call, error);
}

static posenc_status relative_apply(const void *handle, const posenc_tensor *in,
                                    const posenc_tensor *out, int64_t offset, posenc_error *error) {
    return relative_apply_ex(handle, in, out, CALL(.offset = offset), error);
}

const struct encoder encoders[] = {
    {ENTRY(rope), .added_size = 8, .needs_input = true, .has_slots = true, .has_width = true},
    {ENTRY(sinusoidal), .added_size = 32, .has_width = true},
    {ENTRY(learned), .added_size = 40, .has_width = true},
    {ENTRY(alibi), .has_keys = true},
    {ENTRY(t5), .has_keys = true},
    {ENTRY(relative), .has_keys = true},
    {ENTRY(temperature), .needs_input = true},
    {ENTRY(rerope), .needs_input = true, .has_keys = true, .has_width = true, .makes_scores = true},
    {.name = NULL},
};

const void *new_handle(const struct encoder *encoder, struct encoder_setup setup) {
    void *handle = NULL;
    assert_ok(encoder->create(&setup, &handle, &last_error));
    return destroy_later(encoder->destroy, handle);
}
