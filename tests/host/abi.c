/* The numbers that compiled programs depend on. A row may be added here, but never changed. */
#include "support/support.h"

#include <posenc/config.h>
#include <posenc/cuda.h>

#define PIN(name, value)                                                                           \
    { #name, name, value }

static void constants_keep_their_values(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int value, pinned;
    } constants[] = {
        PIN(POSENC_OK, 0),
        PIN(POSENC_ERROR_INVALID, 1),
        PIN(POSENC_ERROR_RANGE, 2),
        PIN(POSENC_ERROR_MEMORY, 3),
        PIN(POSENC_ERROR_UNSUPPORTED, 4),
        PIN(POSENC_ERROR_IO, 5),
        PIN(POSENC_ERROR_DEVICE, 6),
        PIN(POSENC_F32, 1),
        PIN(POSENC_F16, 2),
        PIN(POSENC_BF16, 3),
        PIN(POSENC_I32, 4),
        PIN(POSENC_I64, 5),
        PIN(POSENC_F64, 6),
        PIN(POSENC_F8_E4M3, 7),
        PIN(POSENC_F8_E5M2, 8),
        PIN(POSENC_I8, 9),
        PIN(POSENC_Q8_0, 10),
        PIN(POSENC_Q4_0, 11),
        PIN(POSENC_NORM_RMS, 1),
        PIN(POSENC_NORM_LAYER, 2),
        PIN(POSENC_ALONG_BATCH, 1),
        PIN(POSENC_ALONG_SEQ, 2),
        PIN(POSENC_ALONG_HEADS, 3),
        PIN(POSENC_ALONG_DIM, 4),
        PIN(POSENC_OP_FORWARD, 0),
        PIN(POSENC_OP_BACKWARD, 1),
        PIN(POSENC_OP_INVERSE, 2),
        PIN(POSENC_OP_SHIFT, 3),
        PIN(POSENC_ISA_AUTO, 0),
        PIN(POSENC_ISA_PORTABLE, 1),
        PIN(POSENC_ISA_AVX2, 2),
        PIN(POSENC_ISA_AVX512, 3),
        PIN(POSENC_ISA_NEON, 4),
        PIN(POSENC_ISA_SIMD128, 5),
        PIN(POSENC_LAYOUT_HALF, 1),
        PIN(POSENC_LAYOUT_INTERLEAVED, 2),
        PIN(POSENC_LAYOUT_NONE, 3),
        PIN(POSENC_LAYOUT_COMPAT_SWAPPED, 4),
        PIN(POSENC_LAYOUT_COMPAT_ROLL, 5),
        PIN(POSENC_LAYOUT_COMPAT_GATHER, 6),
        PIN(POSENC_LAYOUT_COMPAT_TILED, 7),
        PIN(POSENC_SCALING_NONE, 0),
        PIN(POSENC_SCALING_LINEAR, 1),
        PIN(POSENC_SCALING_NTK, 2),
        PIN(POSENC_SCALING_DYNAMIC_NTK, 3),
        PIN(POSENC_SCALING_LLAMA3, 4),
        PIN(POSENC_SCALING_YARN, 5),
        PIN(POSENC_SCALING_LONGROPE, 6),
        PIN(POSENC_SCALING_PROPORTIONAL, 7),
        PIN(POSENC_SCALING_EXPLICIT, 8),
        PIN(POSENC_SCALING_STEPPED_NTK, 9),
        PIN(POSENC_AXES_SINGLE, 0),
        PIN(POSENC_AXES_SECTIONS, 1),
        PIN(POSENC_AXES_CYCLED, 2),
        PIN(POSENC_AXES_AXIAL, 3),
        PIN(POSENC_AXES_EXPLICIT, 4),
        PIN(POSENC_TABLE_PER_PAIR, 1),
        PIN(POSENC_TABLE_PER_CHANNEL, 2),
        PIN(POSENC_TABLE_BY_TOKEN, 1),
        PIN(POSENC_TABLE_BY_POSITION, 2),
        PIN(POSENC_ORDER_INTERLEAVED, 0),
        PIN(POSENC_ORDER_SIN_COS, 1),
        PIN(POSENC_ORDER_COS_SIN, 2),
        PIN(POSENC_INTERPOLATION_NONE, 0),
        PIN(POSENC_INTERPOLATION_BILINEAR, 1),
        PIN(POSENC_INTERPOLATION_BICUBIC, 2),
        PIN(POSENC_TEMPERATURE_LLAMA4, 1),
        PIN(POSENC_TEMPERATURE_MINISTRAL3, 2),
        PIN(POSENC_TEMPERATURE_LOG_N, 3),
        PIN(POSENC_TEMPERATURE_NONE, 4),
        PIN(POSENC_RELATIVE_EXPLICIT, 0),
        PIN(POSENC_RELATIVE_CLIPPED, 1),
        PIN(POSENC_RELATIVE_DEBERTA, 2),
        PIN(POSENC_RELATIVE_T5, 3),
        PIN(POSENC_RELATIVE_WINDOW, 4),
        PIN(POSENC_BEYOND_CLAMP, 0),
        PIN(POSENC_BEYOND_NOTHING, 1),
        PIN(POSENC_BEYOND_REFUSE, 2),
        PIN(POSENC_REROPE_NEAR, 1),
        PIN(POSENC_REROPE_FAR_QUERY, 2),
        PIN(POSENC_REROPE_FAR_KEY, 3),
        PIN(POSENC_ENCODING_ROPE, 1),
        PIN(POSENC_ENCODING_ALIBI, 2),
        PIN(POSENC_ENCODING_T5, 4),
        PIN(POSENC_ENCODING_TEMPERATURE, 8),
        PIN(POSENC_ENCODING_OUTPUT_ROTATION, 16),
        PIN(POSENC_ENCODING_RELATIVE, 32),
        PIN(POSENC_SEGMENT_TEXT, 1),
        PIN(POSENC_SEGMENT_IMAGE, 2),
        PIN(POSENC_SEGMENT_VIDEO, 3),
        PIN(POSENC_CUDA_FAULT_NONE, 0),
        PIN(POSENC_CUDA_FAULT_POSITION, 1),
        PIN(POSENC_CUDA_FAULT_SLOT, 2),
        PIN(POSENC_CUDA_FAULT_SEQUENCES, 3),
    };
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        describe_case("%s", constants[i].name);
        assert_near(constants[i].value, constants[i].pinned, 0);
    }
}

struct field {
    const char *name;
    size_t offset, size, pinned_size;
};

enum {
    POINTER = sizeof(void *),
    /* 4 where an int64_t is aligned more strictly than a pointer, as on wasm32, and else 0. */
    PADDING = _Alignof(posenc_tensor) - POINTER,
    TENSOR = 64 + POINTER + PADDING
};

/* The fields and the listed padding follow each other, from the struct's start to its end. */
static void assert_layout(const char *name, size_t size, const struct field *fields, size_t count) {
    size_t end = 0;
    for (size_t i = 0; i < count; i++) {
        describe_case("%s.%s", name, fields[i].name);
        if (fields[i].offset != SIZE_MAX) {
            assert_near((double)fields[i].offset, (double)end, 0);
        }
        assert_near((double)fields[i].size, (double)fields[i].pinned_size, 0);
        end += fields[i].pinned_size;
    }
    assert_near((double)size, (double)end, 0);
}

#define F(name, size)                                                                              \
    { #name, offsetof(type, name), sizeof(((type *)0)->name), size }
/* A caller's padding may hold anything, so no field may move into it, and none may be added. */
#define PAD                                                                                        \
    { "padding", SIZE_MAX, PADDING, PADDING }
#define LAYOUT(name, ...)                                                                          \
    do {                                                                                           \
        typedef name type;                                                                         \
        const struct field fields[] = {__VA_ARGS__};                                               \
        assert_layout(#name, sizeof(type), fields, COUNT_OF(fields));                              \
    } while (0)

static void fields_keep_their_order_and_their_bytes(void **state) {
    (void)state;
    /* NOLINTBEGIN(bugprone-sizeof-expression): some fields are pointers to structs. */
    LAYOUT(posenc_error, F(status, 4), F(message, 252));
    LAYOUT(posenc_tensor, F(data, POINTER), F(dtype, 4), F(device, 4), PAD, F(batch, 8), F(seq, 8),
           F(heads, 8), F(dim, 8), F(batch_stride, 8), F(seq_stride, 8), F(head_stride, 8));
    LAYOUT(posenc_call, F(size, 4), F(threads, 4), F(operation, 4), F(sequence_count, 4),
           F(offset, 8), F(offsets, POINTER), F(cu_seqlens, POINTER), F(ids, POINTER), PAD,
           F(key_offset, 8), F(key_ids, POINTER), F(slots, POINTER), F(worker, 4), F(workers, 4));
    LAYOUT(posenc_rope_options, F(size, 4), F(threads, 4), F(isa, 4), F(layout, 4), F(dim, 8),
           F(rotary_dim, 8), F(rotary_start, 8), F(base, 8), F(cache_positions, 8),
           F(sequence_length, 8), F(float32_angles, 4), F(scaling, 4), F(factor, 8),
           F(original_length, 8), F(amplitude, 8), F(softmax_multiplier, 8),
           F(low_frequency_factor, 8), F(high_frequency_factor, 8), F(beta_fast, 8),
           F(beta_slow, 8), F(mscale, 8), F(mscale_all_dim, 8), F(long_amplitude, 8),
           F(fraction, 8), F(no_truncate, 4), F(pair_count, 4), F(short_factors, POINTER),
           F(long_factors, POINTER), F(frequencies, POINTER), F(axis_layout, 4), F(axis_count, 4),
           F(sections, POINTER), F(pair_axes, POINTER), PAD, F(block_dim, 8),
           F(frequency_factors, POINTER), PAD);
    LAYOUT(posenc_rope_info, F(size, 4), F(isa, 4), F(pair_count, 4), F(axis_count, 4),
           F(cache_positions, 8), F(amplitude, 8), F(softmax_multiplier, 8),
           F(frequencies, POINTER), F(pair_axes, POINTER));
    LAYOUT(posenc_rope_tables, F(size, 4), F(columns, 4), F(rows, 4), F(reserved, 4),
           F(cos, TENSOR), F(sin, TENSOR));
    LAYOUT(posenc_norm, F(size, 4), F(kind, 4), F(epsilon, 8), F(weight, POINTER), F(bias, POINTER),
           F(weight_offset, 8), F(across_heads, 4), F(after_rotation, 4));
    LAYOUT(posenc_rope_part, F(size, 4), F(paged, 4), F(in, TENSOR), F(out, TENSOR),
           F(slots, POINTER), F(norm, POINTER), F(no_rotation, 4), F(hadamard, 4), F(scale, 8),
           F(out_scales, POINTER), F(in_scales, POINTER), F(out_run, 8), F(out_run_stride, 8),
           F(in_run, 8), F(in_run_stride, 8), F(fixed_scales, POINTER),
           F(reserved_pointer, POINTER), F(least_scale, 8), F(power_of_two_scales, 4),
           F(reserved, 4));
    LAYOUT(posenc_part_arrays, F(size, 4), F(reserved, 4), F(in, POINTER), F(out, POINTER),
           F(slots, POINTER), F(weight, POINTER), F(bias, POINTER), F(out_scales, POINTER),
           F(in_scales, POINTER), F(fixed_scales, POINTER));
    LAYOUT(posenc_run, F(size, 4), F(threads, 4), F(offset, 8), F(tokens, 8), F(worker, 4),
           F(workers, 4), F(parts, POINTER), F(ids, POINTER), F(offsets, POINTER),
           F(cu_seqlens, POINTER));
    LAYOUT(posenc_sinusoidal_options, F(size, 4), F(threads, 4), F(isa, 4), F(order, 4), F(dim, 8),
           F(base, 8), F(cache_positions, 8), F(exponent_shift, 8), F(input_scale, 8),
           F(zero_pad, 4), F(reserved, 4), F(position_offset, 8), F(padding_position, 8),
           F(has_padding, 4), F(axis_count, 4), F(axis_dims, POINTER), PAD);
    LAYOUT(posenc_learned_options, F(size, 4), F(threads, 4), F(isa, 4), F(row_offset, 4),
           F(dim, 8), F(max_positions, 8), F(input_scale, 8), F(weights, POINTER), PAD,
           F(padding_position, 8), F(has_padding, 4), F(interpolation, 4), F(grid_height, 8),
           F(grid_width, 8), F(align_corners, 4), F(antialias, 4));
    LAYOUT(posenc_alibi_options, F(size, 4), F(threads, 4), F(isa, 4), F(reserved, 4), F(heads, 8),
           F(first_head, 8), F(max_bias, 8), F(scale, 8), F(slopes, POINTER), PAD);
    LAYOUT(posenc_t5_options, F(size, 4), F(threads, 4), F(isa, 4), F(bidirectional, 4),
           F(heads, 8), F(buckets, 8), F(max_distance, 8), F(weights, POINTER), PAD);
    LAYOUT(posenc_relative_axis, F(lowest, 8), F(count, 8), F(rows, POINTER), PAD);
    LAYOUT(posenc_relative_options, F(size, 4), F(threads, 4), F(isa, 4), F(map, 4),
           F(separate_axes, 4), F(bidirectional, 4), F(reversed, 4), F(beyond, 4), F(lowest, 8),
           F(highest, 8), F(buckets, 8), F(max_distance, 8), F(spatial_buckets, 8),
           F(spatial_max_distance, 8), F(height, 8), F(width, 8), F(class_tokens, 8),
           F(axis_count, 8), F(axes, POINTER), PAD);
    LAYOUT(posenc_relative_terms, F(size, 4), F(reserved, 4), F(scale, 8), F(first_row, 8),
           F(table, POINTER), F(by_query, POINTER), F(by_key, POINTER), F(gate, POINTER));
    LAYOUT(posenc_relative_gradients, F(size, 4), F(reserved, 4), F(table, POINTER),
           F(by_query, POINTER), F(by_key, POINTER), F(gate, POINTER));
    LAYOUT(posenc_temperature_options, F(size, 4), F(threads, 4), F(isa, 4), F(formula, 4),
           F(original_length, 8), F(beta, 8));
    LAYOUT(posenc_rerope_options, F(size, 4), F(threads, 4), F(isa, 4), F(reserved, 4),
           F(window, 8), F(leak, 8), F(scale, 8), F(rope, POINTER), PAD);
    LAYOUT(posenc_config_info, F(size, 4), F(layers, 4), F(max_positions, 8), F(family, POINTER),
           PAD);
    LAYOUT(posenc_config_layer_info, F(size, 4), F(attends, 4), F(encodings, 4), F(same_as, 4),
           F(heads, 8), F(key_heads, 8), F(dim, 8), F(softmax_scale, 8));
    LAYOUT(posenc_segment, F(size, 4), F(kind, 4), F(length, 8), F(height, 8), F(width, 8),
           F(seconds_per_frame, 8));
    LAYOUT(posenc_positions_info, F(size, 4), F(fractional, 4), F(tokens, 8), F(axes, 8),
           F(next, 8));
    LAYOUT(posenc_cuda_fault, F(count, 8), F(cause, 4), F(part, 4), F(token, 8), F(value, 8));
    LAYOUT(posenc_cuda_launch, F(size, 4), F(no_pointer_checks, 4), F(stream, POINTER),
           F(fault, POINTER));
    /* NOLINTEND(bugprone-sizeof-expression) */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(constants_keep_their_values),
        TEST(fields_keep_their_order_and_their_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
