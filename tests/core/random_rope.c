#include "random_rope.h"

static const double *random_doubles(struct random *random, int32_t count, double low, double high) {
    double *values = guarded_memory(sizeof *values * (size_t)count, GUARD_AFTER);
    for (int32_t i = 0; i < count; i++) {
        values[i] = random_real(random, low, high);
    }
    return values;
}

/* Zero asks for an option's default. */
static double maybe(struct random *random, double low, double high) {
    return one_in(random, 2) ? random_real(random, low, high) : 0;
}

static void choose_scaling_details(struct random *random, posenc_rope_options *options,
                                   int32_t pairs) {
    switch (options->scaling) {
    case POSENC_SCALING_LLAMA3:
        options->low_frequency_factor = maybe(random, 0.5, 2);
        options->high_frequency_factor = maybe(random, 3, 32);
        break;
    case POSENC_SCALING_YARN:
        options->beta_fast = maybe(random, 4, 64);
        options->beta_slow = maybe(random, 0.5, 3);
        options->mscale = maybe(random, 0.5, 1.5);
        options->mscale_all_dim = maybe(random, 0.5, 1.5);
        options->no_truncate = one_in(random, 2);
        break;
    case POSENC_SCALING_LONGROPE:
        options->pair_count = pairs;
        options->short_factors = random_doubles(random, pairs, 1, 3);
        options->long_factors = random_doubles(random, pairs, 1, 60);
        options->long_amplitude = maybe(random, 1, 2);
        break;
    case POSENC_SCALING_PROPORTIONAL:
        options->factor = maybe(random, 1, 8);
        options->fraction = maybe(random, 0.1, 1);
        break;
    case POSENC_SCALING_EXPLICIT:
        options->base = 0;
        options->pair_count = pairs;
        options->frequencies = random_doubles(random, pairs, -1, 1);
        break;
    default:
        break;
    }
}

static void choose_scaling(struct random *random, posenc_rope_options *options, int32_t pairs) {
    int32_t scaling = (int32_t)random_int(random, POSENC_SCALING_NONE, POSENC_SCALING_EXPLICIT);
    options->scaling = scaling;
    options->sequence_length = one_in(random, 2) ? random_int(random, 1, 20000) : 0;
    if (scaling >= POSENC_SCALING_LINEAR && scaling <= POSENC_SCALING_LONGROPE) {
        options->factor = random_real(random, 1, 64);
    }
    if (scaling >= POSENC_SCALING_DYNAMIC_NTK && scaling <= POSENC_SCALING_LONGROPE) {
        options->original_length = random_int(random, 512, 8192);
    }
    choose_scaling_details(random, options, pairs);
}

static void choose_axes(struct random *random, posenc_rope_options *options, int32_t pairs) {
    int32_t count = (int32_t)random_int(random, 1, pairs < 8 ? pairs : 8);
    options->axis_count = count;
    options->axis_layout = (int32_t)random_int(random, POSENC_AXES_SECTIONS, POSENC_AXES_EXPLICIT);
    if (options->axis_layout == POSENC_AXES_EXPLICIT) {
        int32_t *axes = guarded_memory(sizeof *axes * (size_t)pairs, GUARD_AFTER);
        for (int32_t i = 0; i < pairs; i++) {
            axes[i] = (int32_t)random_int(random, 0, count - 1);
        }
        options->pair_count = pairs;
        options->pair_axes = axes;
        return;
    }
    int32_t *sections = guarded_memory(sizeof *sections * (size_t)count, GUARD_AFTER);
    sections[0] = pairs;
    for (int32_t axis = 1; axis < count; axis++) {
        sections[axis] = (int32_t)random_int(random, 1, pairs / count);
        sections[0] -= sections[axis];
    }
    options->sections = sections;
}

static int32_t random_pair_count(struct random *random) {
    if (one_in(random, 40)) {
        return (int32_t)random_int(random, 130, 700);
    }
    return (int32_t)(one_in(random, 3) ? 4 << random_int(random, 0, 5) : random_int(random, 1, 70));
}

posenc_rope_options random_rope_options(struct random *random, int32_t layout) {
    posenc_rope_options options = *ROPE(.layout = layout);
    int32_t pairs = random_pair_count(random);
    options.isa = random_isa(random);
    options.threads = (int32_t)random_int(random, 0, 3);
    options.rotary_start = one_in(random, 3) ? random_int(random, 1, 19) : 0;
    options.rotary_dim = one_in(random, 2) ? 2 * pairs : 0;
    options.dim = options.rotary_start + 2 * pairs;
    options.dim += options.rotary_dim ? random_int(random, 0, 21) : 0;
    options.base = maybe(random, 10, 1e7);
    options.cache_positions = one_in(random, 3) ? -1 : random_int(random, 1, 100);
    options.amplitude = one_in(random, 4) ? random_real(random, 0.25, 4) : 0;
    options.softmax_multiplier = one_in(random, 8) ? random_real(random, 0.25, 4) : 0;
    options.float32_angles = one_in(random, 8);
    if (one_in(random, 2)) {
        choose_scaling(random, &options, pairs);
    }
    if (one_in(random, 3)) {
        choose_axes(random, &options, pairs);
    }
    int64_t blocks = random_int(random, 1, 8);
    if ((layout == POSENC_LAYOUT_HALF || layout == POSENC_LAYOUT_COMPAT_TILED) &&
        pairs % blocks == 0) {
        options.block_dim = 2 * pairs / blocks;
    }
    if (one_in(random, 6)) {
        options.pair_count = pairs;
        options.frequency_factors = random_doubles(random, pairs, 1, 8);
    }
    return options;
}

struct position_range random_range(struct random *random, const posenc_rope_options *options) {
    static const int64_t reaches[] = {70, 70, 150, 5000, 1 << 24, MAX_POSITION};
    int64_t reach = reaches[random_int(random, 0, COUNT_OF(reaches) - 1)];
    int64_t end = reach + 1;
    bool is_long = options->sequence_length > options->original_length;
    if (options->scaling == POSENC_SCALING_DYNAMIC_NTK) {
        end = is_long ? options->sequence_length : options->original_length;
    } else if (options->scaling == POSENC_SCALING_LONGROPE && !is_long) {
        end = options->original_length;
    }
    return (struct position_range){.low = one_in(random, 2) ? -reach : 0,
                                   .high = end <= reach ? end - 1 : reach,
                                   .axes = options->axis_count ? options->axis_count : 1,
                                   .fractional = true};
}

int32_t random_dtype(struct random *random) {
    return one_in(random, 4) ? POSENC_F32
                             : value_dtypes[random_int(random, 0, VALUE_DTYPE_COUNT - 1)];
}

int32_t random_isa(struct random *random) {
    int32_t isas[LAST_ISA];
    return isas[random_int(random, 0, (int64_t)available_isas(isas) - 1)];
}
