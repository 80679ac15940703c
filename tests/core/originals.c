/* What the PyTorch modules that the library replaces return, and their gradients by autograd. */
#include "fixtures.h"

#include <json.h>

static json_object *field(json_object *object, const char *key) {
    return json_object_object_get(object, key);
}

static int64_t integer(json_object *object, const char *key) {
    return json_object_get_int64(field(object, key));
}

static const double *numbers(json_object *object, const char *key, int64_t count) {
    json_object *array = field(object, key);
    assert_int_equal(json_object_array_length(array), count);
    double *values = guarded_memory(sizeof *values * (size_t)count, GUARD_AFTER);
    for (int64_t i = 0; i < count; i++) {
        values[i] = json_object_get_double(json_object_array_get_idx(array, (size_t)i));
    }
    return values;
}

/* The modules use float32 angles, so their own error grows with the position. */
static void assert_recorded(json_object *record, const char *key, const posenc_tensor *out,
                            const posenc_call *call) {
    const double *expected = numbers(record, key, row_count(out) * out->dim);
    for (int64_t i = 0; i < row_count(out); i++) {
        struct row row = row_at(out, i);
        posenc_tensor sequence = slice_batch(out, row.batch, 1);
        posenc_tensor token = slice_seq(&sequence, row.seq, 1);
        double position = reference_position(call, row.batch, row.seq, 0);
        assert_values(&token, expected + i * out->dim, 2e-6 + 4e-7 * fabs(position));
    }
}

static int32_t layout_named(const char *name) {
    static const char *const names[] = {"swapped", "roll", "gather", "tiled"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            return POSENC_LAYOUT_COMPAT_SWAPPED + (int32_t)i;
        }
    }
    fail_at(HERE, "No variant is called %s.", name);
}

static void check_rope(json_object *record, const posenc_rope *rope, struct shape shape,
                       posenc_call call) {
    static const char *const keys[][2] = {{"input", "output"},
                                          {"output_gradient", "input_gradient"}};
    if (field(record, "ids")) {
        call.ids = new_ids(POSENC_F32, shape.seq, 1, numbers(record, "ids", shape.seq));
    }
    for (call.operation = 0; call.operation <= POSENC_OP_BACKWARD; call.operation++) {
        int64_t count = shape.batch * shape.seq * shape.dim;
        posenc_tensor in =
            tensor_of(POSENC_F32, shape, numbers(record, keys[call.operation][0], count));
        posenc_tensor out = rotated(rope, &in, &call);
        assert_recorded(record, keys[call.operation][1], &out, &call);
    }
}

static void check_record(json_object *record, int32_t isa) {
    const char *variant = json_object_get_string(field(record, "variant"));
    double base = json_object_get_double(field(record, "base"));
    int64_t dim = integer(record, "dim");
    struct shape shape = SHAPE(integer(record, "batch"), integer(record, "seq"), 1, dim);
    const posenc_call *call = CALL(.offset = integer(record, "offset"));
    posenc_tensor out = new_tensor(POSENC_F32, shape);
    if (strcmp(variant, "sinusoidal") == 0) {
        const posenc_sinusoidal *sinusoidal =
            new_sinusoidal(SINUSOIDAL(.isa = isa, .dim = dim, .base = base));
        assert_ok(posenc_sinusoidal_apply(sinusoidal, NULL, &out, call->offset, &last_error));
        assert_recorded(record, "output", &out, call);
    } else if (strcmp(variant, "learned") == 0) {
        const posenc_learned *learned = new_learned(LEARNED(.isa = isa, .dim = dim));
        assert_ok(posenc_learned_apply(learned, NULL, &out, call->offset, &last_error));
        assert_recorded(record, "output", &out, call);
    } else {
        const posenc_rope *rope =
            new_rope(ROPE(.isa = isa, .layout = layout_named(variant), .dim = dim, .base = base));
        check_rope(record, rope, shape, *call);
    }
}

static void every_recorded_case_is_reproduced(void **state) {
    int32_t isa = require_isa(state);
    json_object *records = json_object_from_file(data_path("originals.json"));
    if (!records) {
        fail_at(HERE, "%s", json_util_get_last_err());
    }
    assert_int_equal(json_object_array_length(records), 22);
    for (size_t i = 0; i < json_object_array_length(records); i++) {
        describe_case("record %zu", i);
        check_record(json_object_array_get_idx(records, i), isa);
        end_case();
    }
    json_object_put(records);
}

int main(void) {
    const struct CMUnitTest tests[] = {ISA_TESTS(every_recorded_case_is_reproduced)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
