/* Random fused steps against both references, and against other ways of asking. */
#include "case.h"
#include "reference/parts.h"
#include "reference/quantised.h"

#include <fenv.h>

static const posenc_rope *handle_of(const struct parts_case *c, int32_t isa) {
    return new_rope(CHANGED(c->options, it.isa = isa));
}

static void run(const posenc_rope *rope, const struct parts_case *c, const posenc_call *call) {
    assert_ok(posenc_rope_apply_parts(rope, c->parts, c->count, call, &last_error));
}

static void every_instruction_set_gives_the_specified_bits(void **state) {
    (void)state;
    int32_t isas[LAST_ISA];
    const size_t isa_count = available_isas(isas);
    for (int number = 0; number < property_cases(3000); number++) {
        const struct parts_case *c = random_parts_case(number);
        const struct parts_case *before = copy_of_case(c);
        const struct parts_case *expected = expected_result(c);
        for (size_t i = 0; i < isa_count; i++) {
            restore_memory(c, before);
            run(handle_of(c, isas[i]), c, &c->call);
            check_same_memory(HERE, posenc_isa_name(isas[i]), c, expected);
        }
        end_case();
    }
}

/* In place, a token that two workers took would be turned twice. */
static void the_workers_shares_make_up_the_call(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(400); number++) {
        const struct parts_case *c = random_parts_case(number);
        const posenc_rope *rope = handle_of(c, isa);
        const struct parts_case *whole = copy_of_case(c);
        run(rope, whole, &whole->call);
        posenc_call call = c->call;
        call.workers = number % 10 == 0 ? 200 : 1 + number % 7;
        for (call.worker = call.workers - 1; call.worker >= 0; call.worker--) {
            run(rope, c, &call);
        }
        assert_same_memory(c, whole);
        end_case();
    }
}

static void threads_give_the_bits_of_one(void **state) {
    const int32_t isa = require_isa(state);
    for (int number = 0; number < property_cases(12); number++) {
        const struct parts_case *c = large_parts_case(number);
        const posenc_rope *rope = handle_of(c, isa);
        const struct parts_case *alone = copy_of_case(c);
        run(rope, alone, CHANGED(alone->call, it.threads = 1));
        run(rope, c, CHANGED(c->call, it.threads = 2 + number % 3));
        assert_same_memory(c, alone);
        end_case();
    }
}

static void the_rounding_mode_changes_no_bit(void **state) {
    const int32_t isa = require_isa(state);
#ifndef FE_UPWARD
    skip_because("%s has one rounding mode here", posenc_isa_name(isa));
#else
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    for (int number = 0; number < property_cases(150); number++) {
        const struct parts_case *c = random_parts_case(number);
        const posenc_rope *rope = handle_of(c, isa);
        const struct parts_case *nearest = copy_of_case(c);
        run(rope, nearest, &nearest->call);
        fesetround(modes[number % 3]);
        const posenc_status status =
            posenc_rope_apply_parts(rope, c->parts, c->count, &c->call, NULL);
        fesetround(FE_TONEAREST);
        assert_int_equal(status, POSENC_OK);
        assert_same_memory(c, nearest);
        end_case();
    }
#endif
}

static void assert_token_exact(const posenc_rope_part *part, const struct reference_rope *model,
                               const posenc_call *call, int64_t b, int64_t s) {
    static double values[MAX_TOKEN_CHANNELS];
    const double error = reference_part_exact(part, model, call, b, s, values);
    const posenc_tensor sequence = slice_batch(&part->out, b, 1);
    const posenc_tensor token = slice_seq(&sequence, s, 1);
    assert_values(&token, values, error);
}

static void float32_results_are_near_the_exact_ones(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(500); number++) {
        struct parts_case *c = random_parts_case(number);
        for (posenc_rope_part *part = c->parts; part < c->parts + c->count; part++) {
            part->out = new_tensor(POSENC_F32, shape_of(&part->in));
            part->slots = NULL;
            part->paged = 0;
            part->out_scales = NULL;
            part->out_run = part->out_run_stride = 0;
            part->least_scale = part->power_of_two_scales = 0;
            if (part->in_scales || reference_largest(part->in.dtype) == 0) {
                part->fixed_scales = NULL;
            }
        }
        run(handle_of(c, POSENC_ISA_AUTO), c, &c->call);
        const struct reference_rope *model = model_of(&c->options);
        for (size_t i = 0; !c->has_extremes && i < c->count; i++) {
            const posenc_tensor *in = &c->parts[i].in;
            for (int64_t token = 0; token < in->batch * in->seq; token++) {
                assert_token_exact(&c->parts[i], model, &c->call, token / in->seq, token % in->seq);
            }
        }
        end_case();
    }
}

/* Takes the part's stages away, and tells whether posenc_rope_apply_ex() can then run it. */
static bool make_plain(posenc_rope_part *part, int64_t dim) {
    part->norm = NULL;
    part->no_rotation = part->hadamard = 0;
    part->scale = 0;
    return part->in.dtype <= POSENC_BF16 && part->out.dtype <= POSENC_BF16 && !part->paged &&
           !part->in_run && !part->out_run && part->in.dim == dim &&
           !(part->slots && part->in.data == part->out.data);
}

static void plain_parts_are_the_plain_rotation(void **state) {
    const int32_t isa = require_isa(state);
    int compared = 0;
    for (int number = 0; compared < property_cases(300); number++) {
        struct parts_case *c = random_parts_case(number);
        size_t kept = 0;
        for (size_t i = 0; i < c->count; i++) {
            c->parts[kept] = c->parts[i];
            kept += make_plain(&c->parts[kept], c->options.dim);
        }
        c->count = kept;
        if (kept > 0) {
            const struct parts_case *old = copy_of_case(c);
            posenc_tensor in[MAX_PARTS];
            posenc_tensor out[MAX_PARTS];
            const int64_t *slots[MAX_PARTS];
            for (size_t i = 0; i < kept; i++) {
                in[i] = old->parts[i].in;
                out[i] = old->parts[i].out;
                slots[i] = old->parts[i].slots;
            }
            const posenc_rope *rope = handle_of(c, isa);
            assert_ok(posenc_rope_apply_ex(rope, in, out, kept,
                                           CHANGED(old->call, it.slots = slots), &last_error));
            run(rope, c, &c->call);
            assert_same_memory(c, old);
            compared++;
        }
        end_case();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(every_instruction_set_gives_the_specified_bits),
        ISA_TESTS(the_workers_shares_make_up_the_call),
        ISA_TESTS(threads_give_the_bits_of_one),
        ISA_TESTS(the_rounding_mode_changes_no_bit),
        TEST(float32_results_are_near_the_exact_ones),
        ISA_TESTS(plain_parts_are_the_plain_rotation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
