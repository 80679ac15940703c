/* Finds each positional key that went unread, and does not agree with the result. */
#include "meaning.h"
#include "reader.h"

#include <math.h>
#include <string.h>

enum { NO_KIND = -1 };

typedef struct {
    const pcfg_reader *reader;
    const char *idle_keys;
    bool has_sizes;   /* Elsewhere, heads and layers may be those of anything. */
    bool is_in_block; /* In an object of rope parameters. */
    int kind;         /* Of the layers that the key is for, if its name or its place tells. */
} search;

static bool rotates(const pcfg_reader *reader, int64_t layer) {
    return pcfg_layer_at(reader->config, layer)->info.encodings & POSENC_ENCODING_ROPE;
}

static bool any_rotates(const pcfg_reader *reader, int kind) {
    bool any = false;
    for (int32_t i = 0; i < reader->distinct_plans; i++) {
        const int32_t layer = reader->first_layers[i];
        any |=
            rotates(reader, layer) && (kind == NO_KIND || (int)reader->plans[layer].kind == kind);
    }
    return any;
}

/* Whether a layer has that number, with true as 1, for what the key means. */
static bool has_number(const search *in, const char *key, pcfg_meaning meaning, double number,
                       int64_t index) {
    const pcfg_reader *reader = in->reader;
    const pcfg_layer *layer = pcfg_layer_at(reader->config, index);
    const pcfg_plan *plan = &reader->plans[index];
    const posenc_rope_options *rope =
        rotates(reader, index) ? &reader->ropes[plan->kind].options : &layer->rope;
    const double width = (double)layer->rope.rotary_dim, dim = (double)plan->dim;
    /* A latent head's sizes are written down in many ways, and none is read. */
    const bool is_latent = pcfg_has(reader, LATENT_ATTENTION);
    switch (meaning) {
    case MEANS_HIDDEN:
        return number == (double)reader->hidden;
    case MEANS_LAYERS:
        return number == (double)reader->layers || number == (double)reader->encoder_layers;
    case MEANS_CONTEXT_LENGTH:
        return number == (double)reader->positions || !reader->positions ||
               (reader->states_positions && !pcfg_mentions(key, "position"));
    case MEANS_HEADS:
        return number == (double)plan->heads;
    case MEANS_KEY_HEADS:
        return number == (double)plan->key_heads || is_latent;
    case MEANS_GROUPED_KEYS:
        return number == (plan->key_heads < plan->heads);
    case MEANS_HEAD_DIM:
        return number == dim || is_latent;
    case MEANS_ROTATES:
        return number == rotates(reader, index);
    case MEANS_DOES_NOT_ROTATE:
        return number == !rotates(reader, index);
    case MEANS_ALIBI:
        return number == (layer->alibi.heads != 0) ||
               (!layer->alibi.heads && pcfg_mentions(key, "max"));
    case MEANS_BASE:
        return number == (plan->theta != 0 ? plan->theta : rope->base);
    case MEANS_SHARE:
        return layer->rope.fraction != 0
                   ? number == layer->rope.fraction
                   : floor(number * dim) == width || (is_latent && number == 1);
    case MEANS_WIDTH:
        return number == width;
    case MEANS_INTERLEAVED:
        return number == (in->is_in_block || pcfg_mentions(key, "mrope")
                              ? reader->family->axes > AXES_SECTIONS
                              : layer->rope.layout == POSENC_LAYOUT_INTERLEAVED);
    case MEANS_HALF_PAIRS:
        return number == (layer->rope.layout == POSENC_LAYOUT_HALF);
    case MEANS_ORIGINAL_LENGTH:
        return number == (double)rope->original_length || (!rope->original_length && number > 1);
    case MEANS_FACTOR:
        /* LongRoPE's factor only sets its amplitude, so a scale of 1 beside the block agrees. */
        return number == (rope->factor != 0 ? rope->factor : 1) || number == 0 ||
               (number == 1 && !in->is_in_block && rope->scaling == POSENC_SCALING_LONGROPE);
    default:
        return number == 0;
    }
}

/* Whether a layer has the encoding or the scaling of that name. */
static bool has_name(const pcfg_reader *reader, const char *name, int64_t index) {
    const pcfg_layer *layer = pcfg_layer_at(reader->config, index);
    if (rotates(reader, index)) {
        const bool is_interleaved = layer->rope.layout == POSENC_LAYOUT_INTERLEAVED;
        return pcfg_names_scaling(reader, &reader->ropes[reader->plans[index].kind], name) ||
               pcfg_among(name, "rope rotary") ||
               pcfg_among(name, is_interleaved ? "rope_gptj" : "rope_gpt_neox");
    }
    if (reader->family->embedding) {
        return pcfg_among(name, "absolute");
    }
    return pcfg_among(name, layer->alibi.heads ? "alibi" : "nope none");
}

static bool same_value(json_object *a, json_object *b) {
    return json_object_equal(a, b) || pcfg_number(a) == pcfg_number(b);
}

static bool layer_agrees(const search *in, pcfg_value value, pcfg_meaning meaning, int64_t layer) {
    const pcfg_reader *reader = in->reader;
    if (json_object_is_type(value.json, json_type_string)) {
        return has_name(reader, json_object_get_string(value.json), layer);
    }
    /* The block in force has been checked key by key, so another need only say the same. */
    if (in->is_in_block && rotates(reader, layer) &&
        (meaning >= MEANS_FACTOR || pcfg_mentions(value.key, "mscale"))) {
        const pcfg_scope *block = &reader->ropes[reader->plans[layer].kind].block;
        if (same_value(value.json, pcfg_get(block, value.key).json)) {
            return true;
        }
    }
    if (json_object_is_type(value.json, json_type_array)) {
        bool agrees = true;
        for (int64_t i = 0; agrees && json_object_array_length(value.json) && i < reader->layers;
             i++) {
            json_object *entry = json_object_array_get_idx(value.json, (size_t)i);
            agrees = has_number(in, value.key, meaning, pcfg_number(entry), i);
        }
        return agrees;
    }
    const double number = json_object_is_type(value.json, json_type_boolean)
                              ? (double)json_object_get_boolean(value.json)
                              : pcfg_number(value.json);
    return has_number(in, value.key, meaning, number, layer);
}

/* A list agrees if it has one label for each kind of layer, whatever the labels are. */
static bool kinds_agree(const pcfg_reader *reader, const char *key, json_object *list) {
    if (pcfg_mentions(key, "idxs indices") || !json_object_is_type(list, json_type_array) ||
        json_object_array_length(list) < (size_t)reader->layers) {
        return !reader->is_forced;
    }
    json_object *labels[KIND_NO_ATTENTION + 1] = {0};
    bool agrees = true;
    for (int64_t i = 0; agrees && i < reader->layers; i++) {
        json_object *label = json_object_array_get_idx(list, (size_t)i);
        const size_t own = reader->plans[i].kind;
        labels[own] = labels[own] ? labels[own] : label;
        for (size_t kind = 0; kind < PCFG_COUNT(labels); kind++) {
            agrees &= !labels[kind] || json_object_equal(labels[kind], label) == (kind == own);
        }
    }
    return agrees || !(reader->is_forced || reader->family->schedule);
}

static bool agrees(const search *in, pcfg_value value, pcfg_meaning meaning) {
    const pcfg_reader *reader = in->reader;
    if (meaning == MEANS_LAYER_KINDS) {
        return kinds_agree(reader, value.key, value.json);
    }
    const bool needs_rotation = meaning > LAST_SIZE_MEANING && any_rotates(reader, NO_KIND);
    /* The parameters of a rotation that is switched off change nothing. */
    const bool has_switch = reader->family->embedding
                                ? pcfg_among("rotary", reader->family->other_embedding_type)
                                : !pcfg_has(reader, NEVER_ROTATES) || !reader->usual.encodings;
    if (!any_rotates(reader, NO_KIND) && has_switch && !reader->is_forced &&
        meaning != MEANS_ROTATES && (in->is_in_block || pcfg_mentions_rotation(value.key))) {
        return true;
    }
    int kind = reader->family->schedule ? in->kind : NO_KIND;
    if (kind == NO_KIND && any_rotates(reader, KIND_FULL)) {
        kind = KIND_FULL;
    }
    for (int32_t i = 0; i < reader->distinct_plans; i++) {
        const int32_t layer = reader->first_layers[i];
        const int own = (int)reader->plans[layer].kind;
        if (own != KIND_NO_ATTENTION && (kind == NO_KIND || own == kind) &&
            (!needs_rotation || rotates(reader, layer)) &&
            !layer_agrees(in, value, meaning, layer)) {
            return false;
        }
    }
    return true;
}

static int kind_of_key(const pcfg_reader *reader, const char *key, int outer_kind) {
    const pcfg_rope_keys *keys = reader->family->rope_keys;
    for (int kind = 0; keys && kind < ATTENDING_KINDS; kind++) {
        if (pcfg_among(key, keys->block_names[kind]) ||
            (outer_kind == NO_KIND && pcfg_among(key, keys->theta_keys[kind]))) {
            return kind;
        }
    }
    return pcfg_mentions(key, "local sliding swa") ? KIND_SLIDING : outer_kind;
}

static void check_key(pcfg_value value, const void *context) {
    search in = *(const search *)context;
    const pcfg_meaning meaning = pcfg_meaning_of(value.key, in.is_in_block);
    in.kind = kind_of_key(in.reader, value.key, in.kind);
    if (!in.reader->is_forced && pcfg_among(value.key, in.idle_keys)) {
        return;
    }
    if (json_object_is_type(value.json, json_type_object)) {
        const pcfg_scope inner = pcfg_object(value);
        in.has_sizes = pcfg_among(value.key, "attn_config");
        in.is_in_block = meaning > LAST_SIZE_MEANING;
        if (in.is_in_block || pcfg_mentions(value.key, "attn attention")) {
            pcfg_each(&inner, check_key, &in);
        }
        return;
    }
    const bool is_size = meaning <= LAST_SIZE_MEANING && !pcfg_mentions(value.key, "position");
    /* Every family reads the share, if only to refuse it under a scaling. */
    const bool was_read =
        pcfg_was_read(value) && (meaning != MEANS_SHARE || in.reader->family->share != 0);
    if (meaning == MEANS_NOTHING || (is_size && !in.has_sizes) || was_read ||
        agrees(&in, value, meaning)) {
        return;
    }
    if (in.reader->has_own_code && !in.reader->is_forced && meaning > LAST_SIZE_MEANING &&
        meaning != MEANS_SOMETHING_ELSE) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED,
                    "%s as it is known here does not follow that, but this model ships code of "
                    "its own, which may. Remove the key if that code does not read it",
                    in.reader->family->name);
    } else {
        pcfg_warn(in.reader->config, "%s, but the result does not follow it: %s",
                  pcfg_state(value).text,
                  in.reader->is_forced ? "the family that it was read as leaves it unread"
                                       : "this model type leaves it unread, or another key wins");
    }
}

void pcfg_warn_of_unread_keys(const pcfg_reader *reader, const pcfg_scope *scope,
                              const char *idle_keys, bool has_sizes) {
    const search in = {reader, idle_keys, has_sizes, false, NO_KIND};
    if (reader->distinct_plans > 0) {
        pcfg_each(scope, check_key, &in);
    }
}
