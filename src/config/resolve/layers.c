/* A model's layers, and the towers that are made of them. */
#include "resolver.h"

#include <math.h>
#include <stdlib.h>

pcfg_resolver *pcfg_create_resolver(posenc_config *config) {
    pcfg_resolver *resolver = pcfg_allocate(config, 1, sizeof *resolver);
    if (resolver) {
        pcfg_begin_rules(&resolver->rules, config);
    }
    return resolver;
}

void pcfg_destroy_resolver(pcfg_resolver *resolver) {
    if (resolver) {
        pcfg_free_trees(&resolver->rules);
        free((void *)resolver->overrides);
        free(resolver->groups);
        free(resolver);
    }
}

/* Notes which object, if any, gives each layer sizes of its own. */
static void read_overrides(pcfg_resolver *resolver, const pcfg_value *overrides) {
    pcfg_rules *rules = &resolver->rules;
    resolver->overrides = (json_object **)pcfg_allocate(
        rules->source.config, (size_t)resolver->layers, sizeof(json_object *));
    for (pcfg_members each = pcfg_members_of(overrides); pcfg_next_member(&each);) {
        const pcfg_text key = each.value.origin.key;
        const long layer = strtol(key.start, NULL, 10);
        if (!key.length || strspn(key.start, "0123456789") < key.length ||
            layer >= resolver->layers) {
            pcfg_refuse(&each.value, POSENC_ERROR_INVALID, "its key must be a layer from 0 to %d",
                        (int)resolver->layers - 1);
            return;
        }
        resolver->overrides[layer] = each.value.origin.json;
        for (pcfg_members own = pcfg_members_of(&each.value); pcfg_next_member(&own);) {
            if (!pcfg_lists_key(rules, pcfg_fact(rules, "LAYER_KEYS"), own.value.origin.key)) {
                pcfg_refuse(&own.value, POSENC_ERROR_UNSUPPORTED,
                            "a single %s layer cannot change that key", rules->family);
            }
        }
    }
}

static int64_t size_of_layer(pcfg_rules *rules, const char *fact, const char *key) {
    pcfg_value own = *pcfg_fact(rules, "LAYER_OVERRIDE");
    pcfg_enter(&own, pcfg_text_of(key));
    return pcfg_integer(&own, pcfg_required_size(rules, fact, MAX_HEADS), 1, MAX_HEADS);
}

static void read_layer(pcfg_resolver *resolver, int64_t layer, bool is_indexer, pcfg_group *group) {
    pcfg_rules *rules = &resolver->rules;
    pcfg_set(rules, "i", (double)layer);
    pcfg_value *own = pcfg_set(rules, "LAYER_OVERRIDE", 0);
    *own = rules->absent;
    pcfg_hold(own,
              resolver->overrides && layer < resolver->layers ? resolver->overrides[layer] : NULL);
    own->origin.is_in_list = true;
    *group = (pcfg_group){.kind = KIND_NO_ATTENTION};
    if (pcfg_flag(pcfg_fact(rules, "ATTENDS"), true) &&
        (!is_indexer || pcfg_flag(pcfg_fact(rules, "INDEXED"), true))) {
        group->kind = pcfg_is(rules, "SLIDING") ? KIND_SLIDING : KIND_FULL;
        group->in_encoder = layer < resolver->encoder_layers;
        group->heads = size_of_layer(rules, "HEADS", "num_attention_heads");
        group->key_heads = size_of_layer(rules, "KEY_HEADS", "num_key_value_heads");
    }
    group->dim = size_of_layer(rules, "DIM", "head_dim");
    if (group->kind != KIND_NO_ATTENTION) {
        group->softmax_scale =
            pcfg_positive(pcfg_fact(rules, "SOFTMAX_SCALE"), pow((double)group->dim, -0.5));
        group->rotates = pcfg_is(rules, "ROTATES");
        pcfg_fact(rules, "LAYER_CHECK");
    }
    if (group->rotates) {
        group->base = pcfg_above_one(pcfg_fact(rules, "BASE"), 0);
        group->fraction = pcfg_fraction(pcfg_fact(rules, "FRACTION"), 0);
    }
}

static bool same_group(const pcfg_group *a, const pcfg_group *b) {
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
        layer->info.heads = pcfg_required_size(rules, "INDEX_HEADS", MAX_HEADS);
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
    rope->rotary_start = pcfg_is(rules, "INDEX_ROTATES_LAST") ? rope->dim - rope->rotary_dim : 0;
    rope->softmax_multiplier = 1;
}

static void describe_group(pcfg_rules *rules, int32_t first_layer, pcfg_group *group,
                           bool is_indexer) {
    pcfg_layer layer = {.info = {.heads = group->heads,
                                 .key_heads = group->key_heads,
                                 .dim = group->dim,
                                 .softmax_scale = group->softmax_scale}};
    if (group->kind != KIND_NO_ATTENTION) {
        for (size_t i = 0; i < rules->formula_count; i++) {
            pcfg_value unused;
            if (rules->formulas[i].is_check) {
                pcfg_evaluate(rules, pcfg_tree_of(rules, &rules->formulas[i]), &unused);
            }
        }
        if (group->rotates) {
            pcfg_resolve_rotation(rules, group, &layer.rope);
        }
        pcfg_resolve_biases(rules, group, &layer);
    }
    if (is_indexer) {
        move_to_indexer(rules, &layer);
    } else if (group->heads && group->heads % group->key_heads != 0 && !rules->source.fetch) {
        pcfg_refuse(pcfg_fact(rules, "KEY_HEADS"), POSENC_OK,
                    "but %d key heads cannot serve %d heads", (int)group->key_heads,
                    (int)group->heads);
    }
    if (group->rotates) {
        layer.info.softmax_scale *= pcfg_check_rotation(rules, &layer.rope);
    }
    pcfg_add_group(rules->source.config, first_layer, &layer);
}

/* Fills the source's description with `count` of the layers. */
static void describe_layers(pcfg_resolver *resolver, int64_t first, int64_t count,
                            bool is_indexer) {
    pcfg_rules *rules = &resolver->rules;
    posenc_config *config = rules->source.config;
    /* A model with an encoder and a decoder has its decoder's embedding. */
    pcfg_set(rules, "i", (double)(first + count - 1));
    const int64_t table_positions = pcfg_resolve_embedding(rules);
    pcfg_begin_layers(config, rules->family, count,
                      table_positions ? table_positions : resolver->positions);
    config->has_t5_table_per_layer = pcfg_is(rules, "T5_TABLE_PER_LAYER");
    free(resolver->groups);
    /* Each layer is read into the place after the last group, and stays there if it is new. */
    resolver->groups = pcfg_allocate(config, count > MAX_GROUPS ? MAX_GROUPS + 1 : (size_t)count,
                                     sizeof *resolver->groups);
    for (int32_t layer = 0; layer < count && pcfg_ok(&rules->source); layer++) {
        pcfg_group *candidate = &resolver->groups[config->group_count], *group = resolver->groups;
        read_layer(resolver, first + layer, is_indexer, candidate);
        while (group < candidate && !same_group(group, candidate)) {
            group++;
        }
        config->group_of_layer[layer] = (uint8_t)(group - resolver->groups);
        if (group == candidate) {
            describe_group(rules, layer, group, is_indexer);
        }
    }
}

void pcfg_resolve(pcfg_resolver *resolver) {
    pcfg_rules *rules = &resolver->rules;
    resolver->hidden = pcfg_size(rules, "HIDDEN", MAX_HIDDEN);
    resolver->encoder_layers = pcfg_size(rules, "ENCODER_LAYERS", MAX_LAYERS);
    resolver->layers = pcfg_required_size(rules, "LAYERS", MAX_LAYERS);
    resolver->positions = pcfg_size(rules, "POSITIONS", MAX_POSITIONS);
    const int64_t limit = pcfg_size(rules, "POSITION_LIMIT", MAX_POSITIONS);
    if (limit && (!resolver->positions || limit < resolver->positions)) {
        resolver->positions = limit;
    }
    const pcfg_value *overrides = pcfg_fact(rules, "LAYER_OVERRIDES");
    if (overrides->type) {
        read_overrides(resolver, overrides);
    }
    describe_layers(resolver, 0, resolver->layers, false);
    pcfg_resolve_placement(rules);
}

/* Makes a new tower of `model` take the faults and the layers that follow. */
static bool open_tower(pcfg_rules *rules, posenc_config *model, const char *name) {
    posenc_config *tower = pcfg_add_tower(model, name);
    if (tower) {
        pcfg_report_to(&rules->source, tower);
    }
    return tower != NULL;
}

void pcfg_resolve_towers(pcfg_resolver *resolver) {
    pcfg_rules *rules = &resolver->rules;
    posenc_config *model = rules->source.config;
    const int64_t layers = resolver->layers, encoder_layers = resolver->encoder_layers;
    const bool has_decoder = pcfg_is(rules, "HAS_DECODER");
    const bool has_indexer = pcfg_is(rules, "HAS_INDEXER");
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
        if (!pcfg_is(rules, "PREDICTION_FOLLOWS_LAYERS")) {
            pcfg_refuse(predicting, POSENC_ERROR_UNSUPPORTED,
                        "how those layers attend is not known for %s", rules->family);
        }
        describe_layers(resolver, layers, pcfg_integer(predicting, 1, 1, MAX_LAYERS), false);
    }
    pcfg_report_to(&rules->source, model);
}
