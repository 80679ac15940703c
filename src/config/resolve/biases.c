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
    pcfg_resolve_relative(rules, &layer->relative);
    /* The words are in the order of enum posenc_temperatures. */
    posenc_temperature_options *temperature = &layer->temperature;
    temperature->formula = pcfg_choice(pcfg_fact(rules, "TEMPERATURE"), "llama4 ministral3 log_n");
    if (temperature->formula) {
        temperature->original_length =
            pcfg_required_size(rules, "TEMPERATURE_LENGTH", MAX_POSITIONS);
        temperature->beta = pcfg_not_negative(pcfg_fact(rules, "TEMPERATURE_BETA"), 0);
    }
}
