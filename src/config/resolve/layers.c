/* A model's layers, and the towers that are made of them. */
#include "resolver.h"

#include <math.h>
#include <stdlib.h>

pcfg_resolver *pcfg_create_resolver(posenc_config *config, json_object *self) {
    pcfg_resolver *resolver = pcfg_allocate(config, 1, sizeof *resolver);
    if (resolver) {
        resolver->rules.source.config = config;
        resolver->rules.source.fault = &config->fault;
        pcfg_begin_rules(&resolver->rules, self);
    }
    return resolver;
}

void pcfg_destroy_resolver(pcfg_resolver *resolver) {
    if (resolver) {
        pcfg_release_rules(&resolver->rules);
        free((void *)resolver->overrides);
        free(resolver->plan_indices);
        free(resolver);
    }
}

static void check_override(const pcfg_value *value, const void *context) {
    pcfg_resolver *resolver = (pcfg_resolver *)context;
    if (!pcfg_lists_key(&resolver->rules, pcfg_fact(&resolver->rules, "LAYER_KEYS"), value)) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "a single %s layer cannot change that key",
                    resolver->family);
    }
}

static void note_override(const pcfg_value *value, const void *context) {
    const pcfg_resolver *resolver = context;
    const pcfg_text key = value->origin.key;
    const long layer = strtol(key.start, NULL, 10);
    if (!key.length || strspn(key.start, "0123456789") < key.length || layer >= resolver->layers) {
        pcfg_refuse(value, POSENC_ERROR_INVALID, "its key must be a layer from 0 to %d",
                    (int)resolver->layers - 1);
        return;
    }
    pcfg_each(value, check_override, resolver);
    resolver->overrides[layer] = value->origin.json;
}

static int64_t size_of_layer(pcfg_resolver *resolver, const char *fact, const char *key) {
    pcfg_value own = *pcfg_fact(&resolver->rules, "LAYER_OVERRIDE");
    pcfg_enter(&own, pcfg_text_of(key));
    const int64_t usual =
        pcfg_integer(pcfg_require(pcfg_fact(&resolver->rules, fact)), 1, 1, MAX_HEADS);
    return pcfg_integer(&own, usual, 1, MAX_HEADS);
}

static void plan_layer(pcfg_resolver *resolver, int64_t layer, bool is_indexer, pcfg_plan *plan) {
    pcfg_rules *rules = &resolver->rules;
    pcfg_set(rules, "i", (double)layer);
    pcfg_value *own = pcfg_set(rules, "LAYER_OVERRIDE", 0);
    *own = rules->absent;
    pcfg_hold(own,
              resolver->overrides && layer < resolver->layers ? resolver->overrides[layer] : NULL);
    own->origin.is_in_list = true;
    *plan = (pcfg_plan){.kind = KIND_NO_ATTENTION};
    if (pcfg_flag(pcfg_fact(rules, "ATTENDS"), true) &&
        (!is_indexer || pcfg_flag(pcfg_fact(rules, "INDEXED"), true))) {
        plan->kind = pcfg_flag(pcfg_fact(rules, "SLIDING"), false) ? KIND_SLIDING : KIND_FULL;
        plan->in_encoder = layer < resolver->encoder_layers;
        plan->heads = size_of_layer(resolver, "HEADS", "num_attention_heads");
        plan->key_heads = size_of_layer(resolver, "KEY_HEADS", "num_key_value_heads");
    }
    plan->dim = size_of_layer(resolver, "DIM", "head_dim");
    if (plan->kind != KIND_NO_ATTENTION) {
        plan->softmax_scale =
            pcfg_positive(pcfg_fact(rules, "SOFTMAX_SCALE"), pow((double)plan->dim, -0.5));
        plan->rotates = pcfg_flag(pcfg_fact(rules, "ROTATES"), false);
        pcfg_fact(rules, "LAYER_CHECK");
    }
    if (plan->rotates) {
        plan->base = pcfg_above_one(pcfg_fact(rules, "BASE"), 0);
        plan->fraction = pcfg_fraction(pcfg_fact(rules, "FRACTION"), 0);
    }
}

static bool same_plan(const pcfg_plan *a, const pcfg_plan *b) {
    return a->kind == b->kind && a->rotates == b->rotates && a->in_encoder == b->in_encoder &&
           a->heads == b->heads && a->key_heads == b->key_heads && a->dim == b->dim &&
           a->base == b->base && a->fraction == b->fraction && a->softmax_scale == b->softmax_scale;
}

/* An indexer turns its own heads by the attention's angles, and has no softmax. */
static void move_to_indexer(pcfg_rules *rules, pcfg_layer *layer) {
    posenc_rope_options *rope = &layer->rope;
    const pcfg_value *dim = pcfg_require(pcfg_fact(rules, "INDEX_DIM"));
    const bool attends = layer->info.heads > 0;
    layer->info = (posenc_config_layer_info){.dim = pcfg_integer(dim, 1, 1, MAX_HEAD_DIM)};
    if (attends) {
        layer->info.heads =
            pcfg_integer(pcfg_require(pcfg_fact(rules, "INDEX_HEADS")), 1, 1, MAX_HEADS);
        layer->info.key_heads = pcfg_integer(pcfg_fact(rules, "INDEX_KEY_HEADS"), 1, 1, MAX_HEADS);
    }
    if (!rope->layout) {
        return;
    }
    if (rope->rotary_dim > layer->info.dim) {
        pcfg_refuse(dim, POSENC_ERROR_INVALID,
                    "its heads have %d channels, and attention rotates %d", (int)layer->info.dim,
                    (int)rope->rotary_dim);
    }
    rope->layout = pcfg_choice(pcfg_fact(rules, "INDEX_LAYOUT"), "half interleaved") == 2
                       ? POSENC_LAYOUT_INTERLEAVED
                       : POSENC_LAYOUT_HALF;
    rope->dim = layer->info.dim;
    rope->rotary_start =
        pcfg_flag(pcfg_fact(rules, "INDEX_ROTATES_LAST"), false) ? rope->dim - rope->rotary_dim : 0;
    rope->softmax_multiplier = 1;
}

static void describe_layer(pcfg_resolver *resolver, pcfg_plan *plan, bool is_indexer) {
    pcfg_rules *rules = &resolver->rules;
    pcfg_statement source = {""};
    pcfg_layer layer = {.info = {.heads = plan->heads,
                                 .key_heads = plan->key_heads,
                                 .dim = plan->dim,
                                 .softmax_scale = plan->softmax_scale}};
    if (plan->kind != KIND_NO_ATTENTION) {
        pcfg_run_checks(rules);
        if (plan->rotates) {
            pcfg_resolve_rotation(resolver, plan, &layer.rope, &source);
        }
        pcfg_resolve_biases(rules, plan, &layer);
    }
    if (is_indexer) {
        move_to_indexer(rules, &layer);
    } else if (plan->heads && plan->heads % plan->key_heads != 0 && !rules->source.fetch) {
        pcfg_refuse(pcfg_fact(rules, "KEY_HEADS"), POSENC_OK,
                    "but %d key heads cannot serve %d heads", (int)plan->key_heads,
                    (int)plan->heads);
    }
    if (plan->rotates) {
        layer.info.softmax_scale *=
            pcfg_check_rotation(rules->source.config, &layer.rope, source.text);
    }
    pcfg_set_layer(rules->source.config, plan->layer, &layer);
}

/* Fills the source's description with `count` of the layers. */
static void describe_layers(pcfg_resolver *resolver, int64_t first, int64_t count,
                            bool is_indexer) {
    pcfg_rules *rules = &resolver->rules;
    posenc_config *config = rules->source.config;
    /* A model with an encoder and a decoder has its decoder's embedding. */
    pcfg_set(rules, "i", (double)(first + count - 1));
    const int64_t table_positions = pcfg_resolve_embedding(rules);
    pcfg_begin_layers(config, resolver->family, count,
                      table_positions ? table_positions : resolver->positions);
    config->has_t5_table_per_layer = pcfg_flag(pcfg_fact(rules, "T5_TABLE_PER_LAYER"), false);
    free(resolver->plan_indices);
    resolver->plan_indices = pcfg_allocate(config, (size_t)count, 1);
    resolver->plan_count = 0;
    for (int32_t layer = 0; layer < count && pcfg_ok(&rules->source); layer++) {
        pcfg_plan plan;
        plan_layer(resolver, first + layer, is_indexer, &plan);
        int32_t known = 0;
        while (known < resolver->plan_count && !same_plan(&resolver->plans[known], &plan)) {
            known++;
        }
        resolver->plan_indices[layer] = (uint8_t)known;
        if (known < resolver->plan_count) {
            pcfg_repeat_layer(config, layer, resolver->plans[known].layer);
        } else if (known < MAX_DISTINCT_LAYERS) {
            plan.layer = layer;
            resolver->plans[resolver->plan_count++] = plan;
            describe_layer(resolver, &resolver->plans[known], is_indexer);
        } else {
            pcfg_fail(rules->source.fault, POSENC_ERROR_RANGE,
                      "the config has more than %d different kinds of layer", MAX_DISTINCT_LAYERS);
        }
    }
}

void pcfg_resolve(pcfg_resolver *resolver) {
    pcfg_rules *rules = &resolver->rules;
    resolver->hidden = pcfg_integer(pcfg_fact(rules, "HIDDEN"), 0, 1, MAX_HIDDEN);
    resolver->encoder_layers = pcfg_integer(pcfg_fact(rules, "ENCODER_LAYERS"), 0, 1, MAX_LAYERS);
    resolver->layers = pcfg_integer(pcfg_require(pcfg_fact(rules, "LAYERS")), 1, 1, MAX_LAYERS);
    resolver->positions = pcfg_integer(pcfg_fact(rules, "POSITIONS"), 0, 1, MAX_POSITIONS);
    const int64_t limit = pcfg_integer(pcfg_fact(rules, "POSITION_LIMIT"), 0, 1, MAX_POSITIONS);
    if (limit && (!resolver->positions || limit < resolver->positions)) {
        resolver->positions = limit;
    }
    const pcfg_value *overrides = pcfg_fact(rules, "LAYER_OVERRIDES");
    if (overrides->type) {
        resolver->overrides = (json_object **)pcfg_allocate(
            rules->source.config, (size_t)resolver->layers, sizeof(json_object *));
        pcfg_each(overrides, note_override, resolver);
    }
    describe_layers(resolver, 0, resolver->layers, false);
    pcfg_resolve_placement(rules);
}

/* Makes a new tower of `model` take the faults and the layers that follow. */
static bool open_tower(pcfg_rules *rules, posenc_config *model, const char *name) {
    posenc_config *tower = pcfg_add_tower(model, name);
    if (tower) {
        rules->source.config = tower;
        rules->source.fault = &tower->fault;
    }
    return tower != NULL;
}

void pcfg_resolve_towers(pcfg_resolver *resolver) {
    pcfg_rules *rules = &resolver->rules;
    posenc_config *model = rules->source.config;
    const int64_t layers = resolver->layers, encoder_layers = resolver->encoder_layers;
    const bool has_decoder = pcfg_flag(pcfg_fact(rules, "HAS_DECODER"), false);
    const bool has_indexer = pcfg_flag(pcfg_fact(rules, "HAS_INDEXER"), false);
    const pcfg_value *predicting = pcfg_fact(rules, "PREDICTION_LAYERS");
    if (has_decoder && open_tower(rules, model, "encoder")) {
        describe_layers(resolver, 0, encoder_layers, false);
    }
    if (has_decoder && open_tower(rules, model, "decoder")) {
        if (layers == encoder_layers) {
            pcfg_fail(rules->source.fault, POSENC_ERROR_UNSUPPORTED, "it has no layers");
        }
        describe_layers(resolver, encoder_layers, layers - encoder_layers, false);
    }
    if (has_indexer && open_tower(rules, model, "indexer")) {
        describe_layers(resolver, 0, layers, true);
    }
    if (predicting->type == IS_NUMBER && predicting->number != 0 &&
        open_tower(rules, model, "mtp")) {
        if (!pcfg_flag(pcfg_fact(rules, "PREDICTION_FOLLOWS_LAYERS"), false)) {
            pcfg_refuse(predicting, POSENC_ERROR_UNSUPPORTED,
                        "how those layers attend is not known for %s", resolver->family);
        }
        describe_layers(resolver, layers, pcfg_integer(predicting, 1, 1, MAX_LAYERS), false);
    }
    rules->source.config = model;
    rules->source.fault = &model->fault;
}
