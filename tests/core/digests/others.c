/* The encodings that are added to embeddings or to scores, and temperatures. */
#include "cases.h"

static const int64_t embedding_dims[] = {64, 128, 7, 75, 768, 8192, 20001};

/* Fewer forms, the wider the views. */
static int step_for(int64_t dim) {
    return dim > 1000 ? 13 : dim > 256 ? 2 : 1;
}

/* Mostly forward with an input, else backward or the encoding alone. */
static const posenc_tensor *choose_operation(const struct digest *digest, const posenc_tensor *in,
                                             posenc_call *call) {
    call->operation = digest->count % 11 < 2 ? POSENC_OP_BACKWARD : POSENC_OP_FORWARD;
    return digest->count % 11 > 8 ? NULL : in;
}

static void add_sinusoids(struct digest *digest, const posenc_sinusoidal_options *options,
                          int64_t reach) {
    const posenc_sinusoidal *sinusoidal = new_sinusoidal(options);
    for (int form = 0; form < FORM_COUNT; form += step_for(options->dim)) {
        const struct views views = views_in_form(digest, form, options->dim);
        posenc_call call = fixed_call(digest, shape_of(&views.in),
                                      (struct position_range){-reach, reach, 1, true});
        const posenc_tensor *in = choose_operation(digest, &views.in, &call);
        assert_ok(posenc_sinusoidal_apply_ex(sinusoidal, in, &views.out, &call, &last_error));
        add_output(digest, &views.out, "%s, operation %d", views.name, call.operation);
        free_guarded_memory();
    }
    end_case();
}

/* Far positions take frequencies that are powers of two, which libm cannot round. */
void digest_sinusoidal(struct digest *digest, int32_t order) {
    posenc_sinusoidal_options options = *SINUSOIDAL(.isa = digest->isa, .order = order, .dim = 64,
                                                    .base = 0x1p32, .cache_positions = 8);
    add_sinusoids(digest, &options, MAX_POSITION);
    options.base = 0;
    for (size_t i = 0; i < COUNT_OF(embedding_dims); i++) {
        options.dim = embedding_dims[i];
        options.input_scale = i % 2 ? 1.7 : 0;
        options.exponent_shift = i % 3 == 1;
        options.zero_pad = options.dim == 75;
        add_sinusoids(digest, &options, 31);
    }
}

/* A dtype of 0 stands for the table that the handle makes itself. */
void digest_learned(struct digest *digest, int32_t weights_dtype) {
    for (size_t i = 0; i < COUNT_OF(embedding_dims); i++) {
        const int64_t dim = embedding_dims[i];
        const struct shape shape = SHAPE(1, dim > 1000 ? 12 : 40, 1, dim);
        const posenc_tensor weights =
            fixed_input(digest, weights_dtype ? weights_dtype : POSENC_F32, shape);
        const posenc_learned *learned = new_learned(
            LEARNED(.isa = digest->isa, .dim = dim, .row_offset = 2, .max_positions = shape.seq - 2,
                    .input_scale = i % 2 ? 0 : 1.7, .weights = weights_dtype ? &weights : NULL));
        const posenc_tensor start = fixed_input(digest, POSENC_F32, shape);
        const posenc_tensor gradient = clone_tensor(&start);
        for (int form = 0; form < FORM_COUNT; form += step_for(dim)) {
            const struct views views = views_in_form(digest, form, dim);
            posenc_call call = fixed_call(digest, shape_of(&views.in),
                                          (struct position_range){-2, shape.seq - 3, 1, false});
            const posenc_tensor *in = choose_operation(digest, &views.in, &call);
            assert_ok(posenc_learned_accumulate_gradient(learned, &views.in, &gradient, &call,
                                                         &last_error));
            assert_ok(posenc_learned_apply_ex(learned, in, &views.out, &call, &last_error));
            add_output(digest, &views.out, "%s, operation %d", views.name, call.operation);
        }
        add_output(digest, &gradient, "gradient, dim %d", (int)dim);
        end_case();
    }
}

/* libm's logarithm is rounded to float32 before it is used. */
void digest_temperature(struct digest *digest, int32_t formula) {
    for (int i = 0; i < 3 * FORM_COUNT; i++) {
        const posenc_temperature *temperature = new_temperature(
            TEMPERATURE(.isa = digest->isa, .formula = formula,
                        .original_length = formula == POSENC_TEMPERATURE_NONE ? 0 : 24,
                        .beta = formula < POSENC_TEMPERATURE_LOG_N ? 0.1 : 0));
        const struct views views = views_in_form(digest, i % FORM_COUNT, embedding_dims[i % 4]);
        posenc_call call = fixed_call(digest, shape_of(&views.in),
                                      (struct position_range){-9, MAX_POSITION, 1, true});
        call.operation = i / FORM_COUNT;
        assert_ok(
            posenc_temperature_apply_ex(temperature, &views.in, &views.out, &call, &last_error));
        add_output(digest, &views.out, "%s, operation %d", views.name, call.operation);
        end_case();
    }
}

static const int64_t key_counts[] = {1, 64, 75, 700, 5003};

/* Queries among the keys or far from them, and keys in a run or by id. */
static posenc_call scores_call(const struct digest *digest, const posenc_tensor *scores,
                               bool fractional) {
    const int64_t reach = digest->count % 13 == 0 ? MAX_POSITION / 2 : scores->dim + 30;
    const struct position_range range = {0, reach, 1, fractional};
    posenc_call call = fixed_call(digest, shape_of(scores), range);
    call.cu_seqlens = NULL;
    call.sequence_count = 0;
    call.key_offset = digest->count % 3 == 1 ? -17 : 0;
    if (call.ids && digest->count % 2) {
        call.key_ids = fixed_call(digest, SHAPE(scores->batch, scores->dim, 1, 1), range).ids;
    }
    return call;
}

/* The slopes of up to eight heads are powers of two, which libm cannot round. */
void digest_alibi(struct digest *digest, int32_t own_slopes) {
    const double *slopes = DOUBLES(0.7, 0.31, 0.11, 0.043, 0.017, 3e-3, 9e-4, 1e-5);
    for (int i = 0; i < FORM_COUNT * (int)COUNT_OF(key_counts); i++) {
        const posenc_alibi *alibi =
            new_alibi(ALIBI(.isa = digest->isa, .heads = 8, .first_head = i % 4,
                            .scale = i % 3 ? 0 : 0.3, .slopes = own_slopes ? slopes : NULL));
        const struct views views =
            views_in_form(digest, i % FORM_COUNT, key_counts[i / FORM_COUNT]);
        posenc_call call = scores_call(digest, &views.out, true);
        const posenc_tensor *in = choose_operation(digest, &views.in, &call);
        assert_ok(posenc_alibi_apply_ex(alibi, in, &views.out, &call, &last_error));
        add_output(digest, &views.out, "%s, operation %d", views.name, call.operation);
        end_case();
    }
}

void digest_t5(struct digest *digest, int32_t bidirectional) {
    for (int i = 0; i < FORM_COUNT * (int)COUNT_OF(key_counts); i++) {
        const struct views views =
            views_in_form(digest, i % FORM_COUNT, key_counts[i / FORM_COUNT]);
        const struct shape shape = SHAPE(1, i % 4 ? 32 : 320, 1, views.out.heads);
        const posenc_tensor weights = fixed_input(digest, value_dtypes[i % 3], shape);
        const posenc_t5 *t5 = new_t5(T5(.isa = digest->isa, .bidirectional = bidirectional,
                                        .max_distance = i % 4 ? 0 : 3000, .weights = &weights));
        const posenc_tensor start = fixed_input(digest, POSENC_F32, shape);
        const posenc_tensor gradient = clone_tensor(&start);
        posenc_call call = scores_call(digest, &views.out, false);
        const posenc_tensor *in = choose_operation(digest, &views.in, &call);
        assert_ok(posenc_t5_accumulate_gradient(t5, &views.in, &gradient, &call, &last_error));
        assert_ok(posenc_t5_apply_ex(t5, in, &views.out, &call, &last_error));
        add_output(digest, &views.out, "%s, operation %d", views.name, call.operation);
        add_output(digest, &gradient, "gradient of %s", views.name);
        end_case();
    }
}
