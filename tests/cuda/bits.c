/* Valid calls give the CPU's bits. */
#include "suites.h"

static void random_calls_match(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(1500); number++) {
        assert_as_on_cpu(random_parts_case(number), use_device(number));
        end_case();
    }
}

static bool may_fit_registers(const posenc_rope_part *part) {
    return part->in.dtype <= POSENC_BF16 && part->in.dim % 8 == 0 && part->in.dim <= 256 &&
           (uintptr_t)part->in.data % 16 == 0 && part->in.head_stride % 8 == 0;
}

/* One part that does not fit registers sends its whole launch through rows, as most of those do. */
static void random_parts_match_alone(void **state) {
    (void)state;
    struct stand_in *stand_in = the_stand_in();
    if (stand_in) {
        memset(stand_in->launches, 0, sizeof stand_in->launches);
    }
    enum { FOR_EVERY_KERNEL = 300 };
    for (int number = 0; number < property_cases(2000) || number < FOR_EVERY_KERNEL; number++) {
        const struct parts_case *c = random_parts_case(number);
        for (size_t i = 0; i < c->count; i++) {
            if (may_fit_registers(&c->parts[i])) {
                struct parts_case *alone = CHANGED(*c, it.count = 1; it.parts[0] = c->parts[i]);
                find_buffers(alone);
                assert_as_on_cpu(alone, use_device(number));
            }
        }
        end_case();
    }
    for (int i = 0; stand_in && i <= ROW_KERNEL; i++) {
        print_message("Kernel %d had %ld launches.\n", i, stand_in->launches[i]);
        assert_true(stand_in->launches[i] > 0);
    }
}

static void large_calls_match(void **state) {
    (void)state;
    for (int number = 0; number < property_cases(16); number++) {
        assert_as_on_cpu(large_parts_case(number), use_device(number));
        end_case();
    }
}

/* Random calls seldom have these in aligned memory, where heads are held in registers. */
static void layers_of_models_match(void **state) {
    (void)state;
    const posenc_rope_options *const rotations[] = {
        HALF_ROPE(.dim = 128),
        HALF_ROPE(.dim = 64),
        HALF_ROPE(.dim = 256),
        HALF_ROPE(.dim = 96),
        HALF_ROPE(.dim = 80, .rotary_dim = 32),
        HALF_ROPE(.dim = 256, .rotary_dim = 64),
        HALF_ROPE(.dim = 192, .rotary_start = 128),
        HALF_ROPE(.dim = 128, .rotary_start = 8, .rotary_dim = 96, .block_dim = 48),
        ROPE(.layout = POSENC_LAYOUT_COMPAT_SWAPPED, .dim = 32),
        ROPE(.layout = POSENC_LAYOUT_INTERLEAVED, .dim = 72),
        ROPE(.layout = POSENC_LAYOUT_INTERLEAVED, .dim = 192, .rotary_start = 136,
             .rotary_dim = 40)};
    const int32_t caches[] = {POSENC_BF16, POSENC_F8_E4M3, POSENC_F32};
    for (int i = 0; i < 4 * (int)COUNT_OF(rotations); i++) {
        const int32_t operation = i % 4;
        describe_case("rotation %d, operation %d", i / 4, operation);
        struct parts_case *c =
            layer_case(rotations[i / 4], SHAPE(1, 3, i % 3 == 0 ? 32 : 68, 0), caches[i % 3]);
        c->call.operation = operation;
        if (operation != POSENC_OP_FORWARD) {
            c->parts[0].norm = c->parts[1].norm = NULL;
        }
        const long in_rows = the_stand_in() ? the_stand_in()->launches[ROW_KERNEL] : 0;
        assert_as_on_cpu(c, use_device(i + i / 4));
        assert_true(!the_stand_in() || the_stand_in()->launches[ROW_KERNEL] == in_rows);
        end_case();
    }
}

/* Each bit of `i` changes something that the kernel for decoding leaves open. */
static void decoding_steps_match(void **state) {
    (void)state;
    for (int i = 0; i < 128; i++) {
        describe_case("%d", i);
        struct parts_case *c =
            layer_case(HALF_ROPE(.dim = 128), SHAPE(2, 2, INT64S(1, 7, 32)[i % 3], 0),
                       i & 1 ? POSENC_F8_E4M3 : POSENC_BF16);
        if (i & 2) {
            c->call.ids = new_ids(i & 4 ? POSENC_I32 : POSENC_I64, 2, 1, DOUBLES(-7, 1 << 30));
        } else if (i & 4) {
            c->count = 1;
        }
        c->call.offsets = i & 8 ? guarded_copy(INT64S(5, 70000), 2 * sizeof(int64_t)) : NULL;
        c->parts[0].scale = c->parts[2].scale = i & 16 ? 0.3 : 0;
        struct random random = random_stream((uint64_t)i);
        const posenc_tensor scales =
            random_tensor(&random, POSENC_F32, SHAPE(1, 1, c->parts[1].in.heads, 1));
        c->parts[1].fixed_scales = i % 4 == 1 ? &scales : NULL;
        if (i & 32) {
            c->parts[0].norm = c->parts[1].norm = NULL;
            c->call.operation = i & 64 ? POSENC_OP_BACKWARD : POSENC_OP_FORWARD;
        } else if (i & 64) {
            c->parts[0].norm =
                guarded_copy(CHANGED(*c->parts[0].norm, it.weight = NULL), sizeof(posenc_norm));
        }
        find_buffers(c);
        const long before = the_stand_in() ? the_stand_in()->launches[DECODING_KERNEL] : 0;
        assert_as_on_cpu(c, use_device(0));
        assert_true(!the_stand_in() || the_stand_in()->launches[DECODING_KERNEL] == before + 1);
        end_case();
    }
}

static struct parts_case *one_part(const posenc_rope_options *options, posenc_tensor in,
                                   int32_t out_dtype) {
    struct parts_case c = {.options = *options, .call = *CALL(.offset = MAX_POSITION - in.seq + 1)};
    c.parts[c.count++] = (posenc_rope_part){
        .size = sizeof *c.parts, .in = in, .out = new_tensor(out_dtype, shape_of(&in))};
    find_buffers(&c);
    return guarded_copy(&c, sizeof c);
}

static void heads_wider_than_a_row_match(void **state) {
    (void)state;
    const posenc_rope_options *const rotations[] = {
        HALF_ROPE(.dim = 65536, .rotary_start = 20001, .rotary_dim = 8192),
        ROPE(.layout = POSENC_LAYOUT_COMPAT_ROLL, .dim = 8193, .rotary_dim = 6),
        ROPE(.layout = POSENC_LAYOUT_INTERLEAVED, .dim = 16386, .rotary_start = 16384),
        ROPE(.layout = POSENC_LAYOUT_NONE, .dim = 20000)};
    struct random random = random_stream(1);
    for (int i = 0; i < (int)COUNT_OF(rotations); i++) {
        const posenc_tensor in =
            random_tensor(&random, POSENC_F16, SHAPE(1, 2, 2, rotations[i]->dim));
        assert_as_on_cpu(one_part(rotations[i], in, POSENC_F32), use_device(i));
        end_case();
    }
}

/* Each bfloat16 and its two neighbours in float32 include every tie of the 8-bit types. */
static void stores_round_as_on_the_cpu(void **state) {
    (void)state;
    const int32_t dtypes[] = {POSENC_F16, POSENC_BF16, POSENC_F8_E4M3, POSENC_F8_E5M2, POSENC_I8};
    for (int i = 0; i < 2 * (int)COUNT_OF(dtypes); i++) {
        const posenc_tensor in = new_tensor(POSENC_F32, SHAPE(1, 12, 64, 256));
        for (uint32_t k = 0; k < 3 << 16; k++) {
            ((uint32_t *)in.data)[k] = (k / 3 << 16) + k % 3 - 1;
        }
        struct parts_case *c =
            one_part(ROPE(.layout = POSENC_LAYOUT_NONE, .dim = 256), in, dtypes[i / 2]);
        c->parts[0].scale = 1;
        assert_as_on_cpu(c, use_device(i));
        end_case();
    }
}

/* K and V have different slots, and V's rows are those of a page, of one batch entry or of each.
 * The last case has more tokens than one launch compares. */
static void a_row_keeps_the_last_token_that_names_it(void **state) {
    (void)state;
    struct random random = random_stream(4);
    for (int i = 0; i <= 12; i++) {
        const int64_t dim = i < 6 ? 128 : 6, seq = i < 12 ? 20 : 2100;
        struct parts_case *c = layer_case(HALF_ROPE(.dim = dim), SHAPE(2, seq, 1, 0), POSENC_BF16);
        for (int p = 1; p < 3; p++) {
            int64_t *slots = guarded_memory((size_t)(2 * seq) * sizeof *slots, GUARD_AFTER);
            for (int64_t token = 0; token < 2 * seq; token++) {
                slots[token] = (int64_t)(random_bits(&random) % (uint64_t)(seq + 1)) - 1;
            }
            c->parts[p].slots = slots;
        }
        if (i % 3 != 0) {
            c->parts[2].paged = 0;
            c->parts[2].out = new_tensor(POSENC_BF16, SHAPE(i % 3, seq, 1, dim));
        }
        find_buffers(c);
        assert_as_on_cpu(c, use_device(i));
        end_case();
    }
}

/* The second row of each view lies 4 GiB on, by one stride or another. */
static void offsets_take_64_bits(void **state) {
    (void)state;
    const int64_t far = ((int64_t)1 << 32) + 4096;
    const int32_t device = use_device(0);
    char *memory = device_memory((size_t)far + 4096);
    struct random random = random_stream(2);
    for (int i = 0; i < 6; i++) {
        const int64_t dim = i < 3 ? 64 : 6;
        const size_t bytes = (size_t)dim * 2;
        const struct shape shape = SHAPE(1 + (i % 3 == 0), 1 + (i % 3 == 1), 1 + (i % 3 == 2), dim);
        const struct parts_case *c =
            one_part(HALF_ROPE(.dim = dim), random_tensor(&random, POSENC_F16, shape), POSENC_F16);
        const struct parts_case *expected = cpu_result(c);
        posenc_rope_part part = c->parts[0];
        part.in.data = memory;
        part.in.batch_stride = part.in.seq_stride = part.in.head_stride = far / 2;
        part.out = part.in;
        part.out.data = memory + 1024;
        for (int64_t row = 0; row < 2; row++) {
            upload(memory + row * far, (char *)c->parts[0].in.data + row * 2 * dim, bytes);
        }
        assert_ok(posenc_cuda_rope_apply_parts(new_cuda_rope(&c->options, device), &part, 1,
                                               &c->call, LAUNCH(.stream = NULL), &last_error));
        for (int64_t row = 0; row < 2; row++) {
            download((char *)c->parts[0].out.data + row * 2 * dim, memory + 1024 + row * far,
                     bytes);
        }
        assert_same_memory(c, expected);
    }
}

const struct CMUnitTest bits_tests[] = {TEST(offsets_take_64_bits),
                                        TEST(layers_of_models_match),
                                        TEST(decoding_steps_match),
                                        TEST(a_row_keeps_the_last_token_that_names_it),
                                        TEST(heads_wider_than_a_row_match),
                                        TEST(stores_round_as_on_the_cpu),
                                        TEST(large_calls_match),
                                        TEST(random_parts_match_alone),
                                        TEST(random_calls_match),
                                        {0}};
