/* From one model's keys to its layers: sizes, a plan for each layer, then each plan's options. */
#include "reader.h"

/* An indexer turns its own heads by the attention's angles, and has no softmax to multiply. */
static void move_to_indexer(const pcfg_reader *reader, pcfg_layer *layer) {
    posenc_rope_options *rope = &layer->rope;
    const pcfg_traits traits = reader->tower->traits;
    layer->info = layer->info.heads ? reader->indexer
                                    : (posenc_config_layer_info){.dim = reader->indexer.dim};
    if (!rope->layout) {
        return;
    }
    if (rope->rotary_dim > layer->info.dim) {
        pcfg_fail(reader->scope.fault, POSENC_ERROR_INVALID,
                  "its heads have %d channels, and attention rotates %d", (int)layer->info.dim,
                  (int)rope->rotary_dim);
    }
    rope->layout = traits & INTERLEAVED_PAIRS ? POSENC_LAYOUT_INTERLEAVED : POSENC_LAYOUT_HALF;
    rope->dim = layer->info.dim;
    rope->rotary_start = traits & ROTATES_LAST_CHANNELS ? rope->dim - rope->rotary_dim : 0;
    rope->softmax_multiplier = 1;
}

static void describe_layer(pcfg_reader *reader, int64_t index) {
    const pcfg_plan *plan = &reader->plans[index];
    const bool attends = plan->kind != KIND_NO_ATTENTION;
    const int32_t encodings = attends ? plan->encodings : 0;
    pcfg_layer layer = {.info = {.heads = attends ? plan->heads : 0,
                                 .key_heads = attends ? plan->key_heads : 0,
                                 .dim = plan->dim}};
    if (encodings & POSENC_ENCODING_ROPE) {
        pcfg_fit_rotation(reader, plan, &layer.rope);
        layer.temperature = reader->ropes[plan->kind].temperature;
    }
    if (encodings & POSENC_ENCODING_TEMPERATURE) {
        layer.temperature = reader->temperature;
    }
    if (encodings & POSENC_ENCODING_ALIBI) {
        layer.alibi = reader->alibi;
        layer.alibi.heads = plan->heads;
    }
    if (encodings & POSENC_ENCODING_T5) {
        layer.t5 = reader->t5;
        layer.t5.heads = plan->heads;
        layer.t5.bidirectional = plan->in_encoder;
    }
    if (reader->indexer.dim) {
        move_to_indexer(reader, &layer);
    } else if (attends && plan->heads % plan->key_heads != 0) {
        pcfg_warn(
            reader->config,
            "%snum_key_value_heads comes to %d, and that many key heads cannot serve %d heads",
            reader->scope.path, (int)plan->key_heads, (int)plan->heads);
    }
    pcfg_set_layer(reader->config, index, layer, attends ? reader->ropes[plan->kind].source : "");
}

static bool same_plan(const pcfg_plan *a, const pcfg_plan *b) {
    return a->kind == b->kind && a->encodings == b->encodings && a->in_encoder == b->in_encoder &&
           a->heads == b->heads && a->key_heads == b->key_heads && a->dim == b->dim &&
           a->theta == b->theta && a->partial == b->partial;
}

static void describe_layers(pcfg_reader *reader) {
    posenc_config *config = reader->config;
    pcfg_begin_layers(config, reader->family->name, reader->layers, reader->positions);
    config->has_t5_table_per_layer = pcfg_has(reader, T5_TABLE_PER_LAYER);
    for (int32_t layer = 0; layer < reader->layers && pcfg_ok(&reader->scope); layer++) {
        const int32_t *first = reader->first_layers, *end = first + reader->distinct_plans;
        while (first < end && !same_plan(&reader->plans[*first], &reader->plans[layer])) {
            first++;
        }
        if (first < end) {
            pcfg_set_layer(config, layer, *pcfg_layer_at(config, *first), "");
        } else if (reader->distinct_plans < MAX_DISTINCT_LAYERS) {
            reader->first_layers[reader->distinct_plans++] = layer;
            describe_layer(reader, layer);
        } else {
            pcfg_fail(reader->scope.fault, POSENC_ERROR_RANGE,
                      "the config has more than %d different kinds of layer", MAX_DISTINCT_LAYERS);
        }
    }
}

void pcfg_resolve(pcfg_reader *reader) {
    pcfg_hook *const steps[] = {
        pcfg_read_shape,        reader->family->model_hook,
        pcfg_plan_layers,       reader->family->layer_hook,
        pcfg_read_layer_shapes, reader->tower ? reader->tower->layer_hook : NULL,
        pcfg_read_embedding,    describe_layers};
    for (size_t i = 0; i < PCFG_COUNT(steps) && pcfg_ok(&reader->scope); i++) {
        if (steps[i]) {
            steps[i](reader);
        }
    }
}
