/* Reads a rope block's scaling, and refuses any key that would go unheeded. */
#include "reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *names;
    int32_t scaling;
    const char *keys;
} rope_type;

static const rope_type rope_types[] = {
    {"default", POSENC_SCALING_NONE, ""},
    {"linear", POSENC_SCALING_LINEAR, "factor"},
    {"dynamic", POSENC_SCALING_DYNAMIC_NTK, "factor"},
    {"llama3", POSENC_SCALING_LLAMA3, "factor low_freq_factor high_freq_factor"},
    {"yarn", POSENC_SCALING_YARN,
     "factor attention_factor beta_fast beta_slow mscale mscale_all_dim truncate finetuned"},
    {"longrope su", POSENC_SCALING_LONGROPE, "factor attention_factor short_factor long_factor"},
    {"proportional", POSENC_SCALING_PROPORTIONAL, "factor"}};

static const char keys_of_any_type[] = "rope_type type rope_theta partial_rotary_factor "
                                       "max_position_embeddings original_max_position_embeddings";

/* Keys that published configs carry without need, at the value that changes nothing. */
static const struct {
    const char *keys;
    double value;
} idle_keys[] = {
    {"factor attention_factor attn_factor extrapolation_factor mscale mscale_all_dim", 1},
    {"beta_slow low_freq_factor", 1},
    {"beta_fast", 32},
    {"high_freq_factor", 4},
    {"llama_4_scaling_beta", 0}};

typedef struct {
    const pcfg_reader *reader;
    const rope_type *type;
} key_check;

static bool family_reads(const pcfg_reader *reader, int32_t scaling, const char *key) {
    return (reader->family->sections[0] &&
            pcfg_among(key, "mrope_section mrope_interleaved interleaved")) ||
           (pcfg_has(reader, READS_LLAMA_4_SCALING_BETA) &&
            pcfg_among(key, "llama_4_scaling_beta")) ||
           (pcfg_has(reader, LATENT_ATTENTION) && scaling && pcfg_among(key, "mscale_all_dim")) ||
           (pcfg_has(reader, READS_SHORT_AND_LONG_MSCALE) &&
            pcfg_among(key, "short_mscale long_mscale")) ||
           (pcfg_has(reader, READS_NTK_ALPHA) && scaling == POSENC_SCALING_DYNAMIC_NTK &&
            pcfg_among(key, "alpha"));
}

static void check_key(pcfg_value value, const void *context) {
    const key_check *check = context;
    if (pcfg_among(value.key, keys_of_any_type) || pcfg_among(value.key, check->type->keys) ||
        family_reads(check->reader, check->type->scaling, value.key)) {
        return;
    }
    for (size_t i = 0; i < PCFG_COUNT(idle_keys); i++) {
        if (pcfg_among(value.key, idle_keys[i].keys) &&
            pcfg_number(value.json) == idle_keys[i].value) {
            return;
        }
    }
    pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED,
                "that key could change the rotation, and %s does not read it under rope_type %.*s",
                check->reader->family->name, (int)strcspn(check->type->names, " "),
                check->type->names);
}

static const char *usual_name(const pcfg_reader *reader, const char *name) {
    if (pcfg_has(reader, YARN_MEANS_LONGROPE) && pcfg_among(name, "yarn")) {
        return "longrope";
    }
    if (reader->family->axes >= AXES_AXIAL && pcfg_among(name, "axial")) {
        return "default";
    }
    return reader->family->sections[0] && pcfg_among(name, "mrope") ? "default" : name;
}

bool pcfg_names_scaling(const pcfg_reader *reader, const pcfg_rope *rope, const char *name) {
    return pcfg_among(usual_name(reader, name), rope->type_names);
}

static const rope_type *read_type(const pcfg_reader *reader, const pcfg_scope *block) {
    /* The old spelling's `type` is not hidden by the `rope_type` of a block below it. */
    pcfg_scope upper = *block;
    upper.objects[1] = NULL;
    const bool named = pcfg_get_either(&upper, "rope_type", "type").json != NULL;
    const pcfg_value value = pcfg_get_either(named ? &upper : block, "rope_type", "type");
    const char *name = usual_name(reader, pcfg_string(value, "default"));
    for (const rope_type *type = rope_types; type < rope_types + PCFG_COUNT(rope_types); type++) {
        if (!pcfg_among(name, type->names)) {
            continue;
        }
        if (type->scaling &&
            (pcfg_has(reader, REFUSES_SCALING) || (pcfg_has(reader, READS_SHORT_AND_LONG_MSCALE) &&
                                                   type->scaling != POSENC_SCALING_LONGROPE))) {
            pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "%s has no such scaling",
                        reader->family->name);
        }
        return type;
    }
    pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED,
                "the known rope types are default, linear, dynamic, llama3, yarn, longrope and "
                "proportional");
    return rope_types;
}

static double required_number(const pcfg_scope *block, const char *key) {
    return pcfg_positive(pcfg_require(pcfg_get(block, key)), 1);
}

static int64_t read_original_length(const pcfg_reader *reader, const pcfg_scope *block,
                                    bool per_kind) {
    const pcfg_value outer = pcfg_get(&reader->scope, "original_max_position_embeddings");
    const pcfg_value inner = pcfg_get(block, "original_max_position_embeddings");
    if (per_kind ? outer.json && !inner.json : !outer.json && !reader->positions) {
        pcfg_require(inner);
    }
    return pcfg_integer(outer.json && !per_kind ? outer : inner, reader->positions, 1,
                        MAX_POSITIONS);
}

static void read_llama3(const pcfg_scope *block, posenc_rope_options *options) {
    options->factor = required_number(block, "factor");
    options->low_frequency_factor = required_number(block, "low_freq_factor");
    options->high_frequency_factor = required_number(block, "high_freq_factor");
    if (options->high_frequency_factor < options->low_frequency_factor) {
        pcfg_refuse(pcfg_get(block, "high_freq_factor"), POSENC_ERROR_INVALID,
                    "it must be at least low_freq_factor");
    }
}

static void read_yarn(const pcfg_scope *block, bool per_kind, posenc_rope_options *options) {
    if (!pcfg_is_null(block, "factor")) {
        options->factor = required_number(block, "factor");
    }
    options->beta_fast = pcfg_not_negative(pcfg_get(block, "beta_fast"), 0);
    options->beta_slow = pcfg_not_negative(pcfg_get(block, "beta_slow"), 0);
    options->mscale = pcfg_not_negative(pcfg_get(block, "mscale"), 0);
    options->mscale_all_dim = pcfg_not_negative(pcfg_get(block, "mscale_all_dim"), 0);
    options->no_truncate = !pcfg_flag(pcfg_get(block, "truncate"), true);
    if (!per_kind) {
        options->no_truncate |= pcfg_is_null(block, "truncate");
    } else if (options->no_truncate) {
        pcfg_refuse(pcfg_get(block, "truncate"), POSENC_ERROR_UNSUPPORTED,
                    "transformers overlooks it in this model, so its meaning is in doubt");
    }
}

static const double *read_divisors(pcfg_reader *reader, pcfg_value list, int32_t *count) {
    const int64_t length = pcfg_length(pcfg_require(list));
    if (length < 1 || length > MAX_ROTARY_DIM / 2 || (*count && length != *count)) {
        pcfg_refuse(list, POSENC_ERROR_INVALID,
                    "it has %d entries; both lists of factors need one for each rotated pair",
                    (int)length);
        return NULL;
    }
    double *divisors = pcfg_allocate(reader->config, (size_t)length, sizeof *divisors);
    if (!divisors) {
        return NULL;
    }
    for (int64_t i = 0; i < length; i++) {
        divisors[i] = pcfg_positive(pcfg_entry(list, i), 1);
    }
    const double *kept = pcfg_keep(reader->config, divisors, (size_t)length * sizeof *divisors);
    free(divisors);
    *count = (int32_t)length;
    return kept;
}

static void read_longrope(pcfg_reader *reader, const pcfg_scope *block,
                          posenc_rope_options *options) {
    options->factor = pcfg_positive(pcfg_get(block, "factor"), options->factor);
    options->short_factors =
        read_divisors(reader, pcfg_get(block, "short_factor"), &options->pair_count);
    options->long_factors =
        read_divisors(reader, pcfg_get(block, "long_factor"), &options->pair_count);
    if (pcfg_has(reader, READS_SHORT_AND_LONG_MSCALE)) {
        options->amplitude = required_number(block, "short_mscale");
        options->long_amplitude = required_number(block, "long_mscale");
    }
}

static void read_dynamic(const pcfg_reader *reader, const pcfg_scope *block,
                         posenc_rope_options *options) {
    const double alpha = pcfg_not_negative(pcfg_get(block, "alpha"), 0);
    if (alpha != 0) {
        options->scaling = POSENC_SCALING_NTK;
        options->factor = alpha;
    } else {
        options->factor = required_number(block, "factor");
        options->original_length = reader->positions;
    }
}

/* Only latent attention multiplies its softmax scale, and it does so under every scaling. */
static void read_softmax_multiplier(const pcfg_reader *reader, pcfg_rope *rope) {
    posenc_rope_options *options = &rope->options;
    if (options->scaling == POSENC_SCALING_YARN) {
        options->softmax_multiplier =
            !pcfg_has(reader, LATENT_ATTENTION) && options->mscale_all_dim != 0 ? 1 : 0;
    } else if (pcfg_has(reader, LATENT_ATTENTION) && options->factor > 1) {
        const double all_dim = pcfg_not_negative(pcfg_get(&rope->block, "mscale_all_dim"), 0);
        const double mscale = 0.1 * all_dim * log(options->factor) + 1;
        options->softmax_multiplier = all_dim != 0 ? mscale * mscale : 0;
    }
}

static void read_temperature(pcfg_rope *rope) {
    const double beta = pcfg_not_negative(pcfg_get(&rope->block, "llama_4_scaling_beta"), 0);
    if (beta == 0) {
        return;
    }
    int64_t length = rope->options.original_length;
    if (!length || rope->options.scaling == POSENC_SCALING_DYNAMIC_NTK) {
        length =
            pcfg_integer(pcfg_require(pcfg_get(&rope->block, "original_max_position_embeddings")),
                         1, 1, MAX_POSITIONS);
    }
    rope->temperature = (posenc_temperature_options){
        .formula = POSENC_TEMPERATURE_MINISTRAL3, .original_length = length, .beta = beta};
}

void pcfg_read_scaling(pcfg_reader *reader, pcfg_rope *rope, bool per_kind) {
    const pcfg_scope *block = &rope->block;
    const key_check check = {reader, read_type(reader, block)};
    posenc_rope_options *options = &rope->options;
    pcfg_each(block, check_key, &check);
    rope->type_names = check.type->names;
    options->scaling = check.type->scaling;
    switch (options->scaling) {
    case POSENC_SCALING_LINEAR:
        options->factor = required_number(block, "factor");
        break;
    case POSENC_SCALING_PROPORTIONAL:
        options->factor = pcfg_positive(pcfg_get(block, "factor"), 1);
        break;
    case POSENC_SCALING_DYNAMIC_NTK:
        read_dynamic(reader, block, options);
        break;
    case POSENC_SCALING_LLAMA3:
        options->original_length = read_original_length(reader, block, per_kind);
        read_llama3(block, options);
        break;
    case POSENC_SCALING_YARN:
    case POSENC_SCALING_LONGROPE:
        options->original_length = read_original_length(reader, block, per_kind);
        options->factor = (double)reader->positions / (double)options->original_length;
        options->amplitude = pcfg_positive(pcfg_get(block, "attention_factor"), 0);
        if (options->scaling == POSENC_SCALING_YARN) {
            read_yarn(block, per_kind, options);
        } else {
            read_longrope(reader, block, options);
        }
        break;
    default:
        break;
    }
    read_softmax_multiplier(reader, rope);
    read_temperature(rope);
}
