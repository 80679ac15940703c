/* What a layer may have beside a rotation: a bias of its scores, or a temperature. */
#include "resolver.h"

static void read_t5_bias(pcfg_rules *rules, const pcfg_group *group, posenc_t5_options *t5) {
    const pcfg_value *distance = pcfg_fact(rules, "T5_MAX_DISTANCE");
    t5->heads = group->heads;
    t5->bidirectional = group->in_encoder;
    t5->buckets = pcfg_integer(pcfg_fact(rules, "T5_BUCKETS"), 0, 4, 1024);
    t5->max_distance = pcfg_integer(distance, 128, 1, MAX_POSITIONS);
    if (t5->max_distance <= t5->buckets / 2) {
        pcfg_refuse(distance, POSENC_ERROR_INVALID, "it must be above half of the %d buckets",
                    (int)t5->buckets);
    }
}

static int64_t map_number(pcfg_rules *rules, const char *fact) {
    return pcfg_integer(pcfg_fact(rules, fact), 0, -MAX_POSITIONS, MAX_POSITIONS);
}

static void read_relative_map(pcfg_rules *rules, posenc_relative_options *options) {
    /* The words are in the order of enums posenc_relative_maps and posenc_relative_beyonds. */
    options->map = pcfg_choice(pcfg_fact(rules, "RELATIVE"), "clipped deberta t5 window");
    if (options->map == POSENC_RELATIVE_CLIPPED) {
        options->lowest = map_number(rules, "LOWEST");
        options->highest = map_number(rules, "HIGHEST");
        options->reversed = pcfg_is(rules, "REVERSED");
        options->beyond = pcfg_choice(pcfg_fact(rules, "BEYOND"), "nothing refuse");
    } else if (options->map == POSENC_RELATIVE_WINDOW) {
        options->height = map_number(rules, "WINDOW_HEIGHT");
        options->width = map_number(rules, "WINDOW_WIDTH");
        options->separate_axes = pcfg_is(rules, "SEPARATE_AXES");
        options->class_tokens = map_number(rules, "CLASS_TOKENS");
    } else if (options->map) {
        options->bidirectional = options->map == POSENC_RELATIVE_T5;
        options->buckets = map_number(rules, "BUCKETS");
        options->max_distance = map_number(rules, "BUCKETS_END");
        options->spatial_buckets = map_number(rules, "SPATIAL_BUCKETS");
        options->spatial_max_distance = map_number(rules, "SPATIAL_BUCKETS_END");
    }
}

void pcfg_resolve_biases(pcfg_rules *rules, const pcfg_group *group, pcfg_layer *layer) {
    if (group->rotates && pcfg_is(rules, "TURNS_OUTPUT_BACK")) {
        layer->info.encodings = POSENC_ENCODING_OUTPUT_ROTATION;
    }
    if (pcfg_is(rules, "ALIBI")) {
        layer->alibi.heads = group->heads;
        layer->alibi.max_bias = pcfg_positive(pcfg_fact(rules, "ALIBI_MAX_BIAS"), 0);
        layer->alibi.scale = pcfg_positive(pcfg_fact(rules, "ALIBI_SCALE"), 0);
    }
    if (pcfg_fact(rules, "T5_BUCKETS")->type) {
        read_t5_bias(rules, group, &layer->t5);
    }
    read_relative_map(rules, &layer->relative);
    if (layer->relative.map) {
        pcfg_check_relative(rules, layer->relative);
    }
    /* The words are in the order of enum posenc_temperatures. */
    posenc_temperature_options *temperature = &layer->temperature;
    temperature->formula = pcfg_choice(pcfg_fact(rules, "TEMPERATURE"), "llama4 ministral3 log_n");
    if (temperature->formula) {
        temperature->original_length =
            pcfg_required_size(rules, "TEMPERATURE_LENGTH", MAX_POSITIONS);
        temperature->beta = pcfg_not_negative(pcfg_fact(rules, "TEMPERATURE_BETA"), 0);
    }
}
