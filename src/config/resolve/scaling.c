/* A rotation's scaling. A key of its block that would go unheeded is refused. */
#include "resolver.h"

typedef struct {
    const char *name;
    int32_t scaling;
    const char *keys; /* That its block may have. NULL: only the catalogue can name it. */
} known_scaling;

static const known_scaling known_scalings[] = {
    {"default", POSENC_SCALING_NONE, ""},
    {"linear", POSENC_SCALING_LINEAR, "factor"},
    {"dynamic", POSENC_SCALING_DYNAMIC_NTK, "factor"},
    {"llama3", POSENC_SCALING_LLAMA3, "factor low_freq_factor high_freq_factor"},
    {"yarn", POSENC_SCALING_YARN,
     "factor attention_factor beta_fast beta_slow mscale mscale_all_dim truncate finetuned"},
    {"longrope", POSENC_SCALING_LONGROPE, "factor attention_factor short_factor long_factor"},
    {"proportional", POSENC_SCALING_PROPORTIONAL, "factor"},
    {"ntk", POSENC_SCALING_NTK, NULL},
    {"stepped_ntk", POSENC_SCALING_STEPPED_NTK, NULL}};

static const char keys_of_any_block[] = "rope_type type rope_theta partial_rotary_factor "
                                        "max_position_embeddings original_max_position_embeddings";

/* Keys that published configs carry without need, at the value that changes nothing. */
static const struct {
    const char *keys;
    double value;
} idle_block_keys[] = {
    {"factor attention_factor attn_factor extrapolation_factor mscale mscale_all_dim", 1},
    {"beta_slow low_freq_factor", 1},
    {"beta_fast", 32},
    {"high_freq_factor", 4},
    {"llama_4_scaling_beta", 0}};

static bool is_idle(const pcfg_value *value) {
    for (size_t i = 0; value->type == IS_NUMBER && i < PCFG_COUNT(idle_block_keys); i++) {
        if (pcfg_among(value->origin.key, idle_block_keys[i].keys)) {
            return value->number == idle_block_keys[i].value;
        }
    }
    return false;
}

static void check_block(pcfg_rules *rules, const pcfg_value *block, const known_scaling *type) {
    for (pcfg_members each = pcfg_members_of(block); pcfg_next_member(&each);) {
        const pcfg_text key = each.value.origin.key;
        if (!pcfg_among(key, keys_of_any_block) && !(type->keys && pcfg_among(key, type->keys)) &&
            !pcfg_lists_key(rules, pcfg_fact(rules, "OWN_BLOCK_KEYS"), key) &&
            !is_idle(&each.value)) {
            pcfg_refuse(
                &each.value, POSENC_ERROR_UNSUPPORTED,
                "that key could change the rotation, and %s does not read it under rope_type %s",
                rules->family, type->name);
        }
    }
}

static int32_t read_scaling_type(pcfg_rules *rules) {
    const pcfg_value *name = pcfg_fact(rules, "SCALING");
    for (size_t i = 0; i < PCFG_COUNT(known_scalings); i++) {
        const known_scaling *type = &known_scalings[i];
        if (pcfg_among(pcfg_string(name), type->name) && (type->keys || !pcfg_is_stated(name))) {
            pcfg_value block = *pcfg_fact(rules, "BLOCK");
            check_block(rules, &block, type);
            pcfg_hold(&block, block.type == IS_OBJECT ? block.under : NULL);
            check_block(rules, &block, type);
            return type->scaling;
        }
    }
    pcfg_refuse(name, POSENC_ERROR_UNSUPPORTED,
                "the known rope types are default, linear, dynamic, llama3, yarn, longrope and "
                "proportional");
    return POSENC_SCALING_NONE;
}

static double required_number(pcfg_rules *rules, const char *fact) {
    return pcfg_positive(pcfg_require(pcfg_fact(rules, fact)), 1);
}

static const double *read_divisors(pcfg_rules *rules, const char *fact, int32_t *count) {
    const pcfg_value *list = pcfg_require(pcfg_fact(rules, fact));
    const int64_t length = pcfg_holds(list, IS_LIST) ? pcfg_length(list) : 0;
    if (length < 1 || length > MAX_ROTARY_DIM / 2 || (*count && length != *count)) {
        pcfg_refuse(list, POSENC_ERROR_INVALID,
                    "it has %d entries; both lists of factors need one for each rotated pair",
                    (int)length);
        return NULL;
    }
    double *divisors = pcfg_allocate(rules->source.config, (size_t)length, sizeof *divisors);
    for (int64_t i = 0; divisors && i < length; i++) {
        const pcfg_value entry = pcfg_entry_at(rules, list, i);
        divisors[i] = pcfg_positive(&entry, 1);
    }
    *count = (int32_t)length;
    return pcfg_keep_and_free(rules->source.config, divisors, (size_t)length * sizeof *divisors);
}

void pcfg_resolve_scaling(pcfg_rules *rules, posenc_rope_options *options) {
    const int32_t scaling = options->scaling = read_scaling_type(rules);
    if (scaling && scaling != POSENC_SCALING_LINEAR && scaling != POSENC_SCALING_NTK &&
        scaling != POSENC_SCALING_PROPORTIONAL) {
        options->original_length = pcfg_required_size(rules, "ORIGINAL_LENGTH", MAX_POSITIONS);
    }
    options->factor = scaling ? required_number(rules, "FACTOR") : 0;
    if (scaling == POSENC_SCALING_LLAMA3) {
        options->low_frequency_factor = required_number(rules, "LOW_FREQUENCY_FACTOR");
        options->high_frequency_factor = required_number(rules, "HIGH_FREQUENCY_FACTOR");
        if (options->high_frequency_factor < options->low_frequency_factor) {
            pcfg_refuse(pcfg_fact(rules, "HIGH_FREQUENCY_FACTOR"), POSENC_ERROR_INVALID,
                        "it must be at least low_freq_factor");
        }
    } else if (scaling == POSENC_SCALING_YARN) {
        options->beta_fast = pcfg_not_negative(pcfg_fact(rules, "BETA_FAST"), 0);
        options->beta_slow = pcfg_not_negative(pcfg_fact(rules, "BETA_SLOW"), 0);
        options->mscale = pcfg_not_negative(pcfg_fact(rules, "MSCALE"), 0);
        options->mscale_all_dim = pcfg_not_negative(pcfg_fact(rules, "MSCALE_ALL_DIM"), 0);
        options->no_truncate = !pcfg_flag(pcfg_fact(rules, "TRUNCATES"), true);
    } else if (scaling == POSENC_SCALING_LONGROPE) {
        options->short_factors = read_divisors(rules, "SHORT_FACTORS", &options->pair_count);
        options->long_factors = read_divisors(rules, "LONG_FACTORS", &options->pair_count);
        options->long_amplitude = pcfg_positive(pcfg_fact(rules, "LONG_AMPLITUDE"), 0);
    }
    options->amplitude = pcfg_positive(pcfg_fact(rules, "AMPLITUDE"), 0);
    options->softmax_multiplier = pcfg_positive(pcfg_fact(rules, "SOFTMAX_MULTIPLIER"), 0);
}
