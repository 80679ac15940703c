/* Finds each positional key that went unread, and does not agree with the result. */
#include "front_end.h"
#include "meaning.h"

#include <math.h>

enum { ANY_KIND = -1 };

typedef struct {
    const posenc_config *config;
    pcfg_resolver *model;
    pcfg_rules *holder;
    bool has_sizes;
    bool is_in_block; /* In an object of rope parameters. */
    int kind;         /* Of the layers that the key is for, if its name or its place tells. */
    bool has_kinds, is_latent, is_forced;
} key_search;

static bool adds_table(const posenc_config *config) {
    return config->learned.dim || config->sinusoidal.dim;
}

static bool any_rotates(const key_search *in, int kind) {
    bool any = false;
    for (int32_t i = 0; i < in->config->group_count; i++) {
        const pcfg_group *group = &in->model->groups[i];
        any |= group->rotates && (kind == ANY_KIND || (int)group->kind == kind);
    }
    return any;
}

/* Whether the group with that index has that number, with true as 1, for what the key means. */
static bool has_number(const key_search *in, const char *key, pcfg_meaning meaning, double number,
                       int32_t index) {
    const pcfg_group *group = &in->model->groups[index];
    pcfg_resolver *model = in->model;
    const pcfg_layer *layer = in->config->groups[index];
    const posenc_rope_options *rope = &layer->rope;
    const double width = (double)rope->rotary_dim, dim = (double)group->dim;
    const int64_t positions = in->config->info.max_positions;
    switch (meaning) {
    case MEANS_HIDDEN:
        return number == (double)model->hidden || !model->hidden;
    case MEANS_LAYERS:
        return number == (double)model->layers || number == (double)model->encoder_layers;
    case MEANS_CONTEXT_LENGTH:
        return number == (double)positions || !positions ||
               (pcfg_is_stated(pcfg_fact(&model->rules, "POSITIONS")) &&
                !pcfg_mentions(key, "position"));
    case MEANS_HEADS:
        return number == (double)group->heads;
    case MEANS_KEY_HEADS: /* A latent head's sizes are written down in many ways. */
        return number == (double)group->key_heads || in->is_latent;
    case MEANS_GROUPED_KEYS:
        return number == (group->key_heads < group->heads);
    case MEANS_HEAD_DIM:
        return number == dim || in->is_latent;
    case MEANS_ROTATES:
        return number == group->rotates;
    case MEANS_DOES_NOT_ROTATE:
        return number == !group->rotates;
    case MEANS_ALIBI:
        return number == (layer->alibi.heads != 0) ||
               (!layer->alibi.heads && pcfg_mentions(key, "max"));
    case MEANS_BASE:
        return number == group->base;
    case MEANS_FRACTION:
        return rope->fraction != 0 ? number == rope->fraction
                                   : floor(number * dim) == width || (in->is_latent && number == 1);
    case MEANS_WIDTH:
        return number == width;
    case MEANS_INTERLEAVED:
        return number == (in->is_in_block || pcfg_mentions(key, "mrope")
                              ? rope->axis_layout > POSENC_AXES_SECTIONS
                              : rope->layout == POSENC_LAYOUT_INTERLEAVED);
    case MEANS_HALF_PAIRS:
        return number == (rope->layout == POSENC_LAYOUT_HALF);
    case MEANS_ORIGINAL_LENGTH:
        return number == (double)rope->original_length || (!rope->original_length && number > 1);
    case MEANS_FACTOR:
        /* LongRoPE's factor only sets its amplitude, so a scale of 1 beside the block agrees. */
        return number == (rope->factor != 0 ? rope->factor : 1) || number == 0 ||
               (number == 1 && !in->is_in_block && rope->scaling == POSENC_SCALING_LONGROPE);
    case MEANS_AXES:
        return number == (rope->axis_count > 1);
    default:
        return number == 0;
    }
}

/* Whether a group has the encoding or the scaling of that name. */
static bool has_name(const key_search *in, pcfg_text name, int32_t index) {
    const pcfg_group *group = &in->model->groups[index];
    const pcfg_layer *layer = in->config->groups[index];
    if (!group->rotates) {
        return pcfg_among(name, adds_table(in->config) ? "absolute"
                                : layer->alibi.heads   ? "alibi"
                                                       : "nope none");
    }
    return pcfg_same_text(name, group->rope_type) || pcfg_same_text(name, group->scaling) ||
           (layer->rope.axis_count && pcfg_among(group->scaling, "default") &&
            pcfg_among(name, "mrope axial 2d 3d")) ||
           (layer->rope.scaling == POSENC_SCALING_LONGROPE && pcfg_among(name, "su yarn")) ||
           pcfg_among(name, layer->rope.layout == POSENC_LAYOUT_HALF ? "rope rotary rope_gpt_neox"
                                                                     : "rope rotary rope_gptj");
}

static double number_or_nan(const pcfg_value *value) {
    return value->type == IS_NUMBER || value->type == IS_BOOLEAN ? value->number : (double)NAN;
}

static bool group_agrees(const key_search *in, const pcfg_value *value, pcfg_meaning meaning,
                         int32_t index) {
    const pcfg_group *group = &in->model->groups[index];
    const char *key = value->origin.key.start;
    if (value->type == IS_TEXT) {
        return has_name(in, value->text, index);
    }
    /* The block in force has been checked key by key, so another need only say the same. */
    pcfg_value other = group->block;
    if (in->is_in_block && group->rotates &&
        (meaning >= MEANS_FACTOR || pcfg_mentions(key, "mscale"))) {
        pcfg_enter(&other, value->origin.key);
        if (json_object_equal(value->origin.json, other.origin.json) ||
            number_or_nan(value) == number_or_nan(&other)) {
            return true;
        }
    }
    if (value->type != IS_LIST) {
        return has_number(in, key, meaning, number_or_nan(value), index);
    }
    bool agrees = true;
    for (int64_t i = 0;
         agrees && json_object_array_length(value->origin.json) && i < in->model->layers; i++) {
        pcfg_hold(&other, json_object_array_get_idx(value->origin.json, (size_t)i));
        agrees = has_number(in, key, meaning, number_or_nan(&other), in->config->group_of_layer[i]);
    }
    return agrees;
}

/* A list agrees if it has one label for each kind of layer, whatever the labels are. */
static bool kinds_agree(const key_search *in, const pcfg_value *list) {
    if (pcfg_mentions(list->origin.key.start, "idxs indices") || list->type != IS_LIST ||
        json_object_array_length(list->origin.json) < (size_t)in->model->layers) {
        return !in->is_forced;
    }
    json_object *labels[KIND_NO_ATTENTION + 1] = {0};
    bool agrees = true;
    for (int64_t i = 0; agrees && i < in->model->layers; i++) {
        json_object *label = json_object_array_get_idx(list->origin.json, (size_t)i);
        const size_t own = in->model->groups[in->config->group_of_layer[i]].kind;
        labels[own] = labels[own] ? labels[own] : label;
        for (size_t kind = 0; kind < PCFG_COUNT(labels); kind++) {
            agrees &= !labels[kind] || json_object_equal(labels[kind], label) == (kind == own);
        }
    }
    return agrees || !(in->is_forced || in->has_kinds);
}

/* The parameters of a rotation that is switched off change nothing. */
static bool is_switched_off(const key_search *in) {
    const bool has_no_encoding = !in->config->groups[0]->info.encodings && !adds_table(in->config);
    return !in->is_forced &&
           pcfg_flag(pcfg_fact(&in->model->rules, "ROTATION_IS_OPTIONAL"), has_no_encoding);
}

static bool model_agrees(const key_search *in, const pcfg_value *value, pcfg_meaning meaning) {
    const bool rotates = any_rotates(in, ANY_KIND);
    if (meaning == MEANS_LAYER_KINDS) {
        return kinds_agree(in, value);
    }
    if (!rotates && meaning != MEANS_ROTATES && is_switched_off(in) &&
        (in->is_in_block || pcfg_mentions_rotation(value->origin.key.start))) {
        return true;
    }
    int kind = in->has_kinds ? in->kind : ANY_KIND;
    if (kind == ANY_KIND && any_rotates(in, KIND_FULL)) {
        kind = KIND_FULL;
    }
    for (int32_t i = 0; i < in->config->group_count; i++) {
        const pcfg_group *group = &in->model->groups[i];
        if (group->kind != KIND_NO_ATTENTION && (kind == ANY_KIND || (int)group->kind == kind) &&
            (meaning <= LAST_SIZE_MEANING || !rotates || group->rotates) &&
            !group_agrees(in, value, meaning, i)) {
            return false;
        }
    }
    return true;
}

static int kind_of_key(const key_search *in, pcfg_text key, pcfg_meaning meaning) {
    pcfg_rules *rules = &in->model->rules;
    const pcfg_text full = pcfg_string(pcfg_fact(rules, "FULL_BLOCK"));
    if (pcfg_mentions(key.start, "local sliding swa") ||
        (full.length && pcfg_same_text(key, pcfg_string(pcfg_fact(rules, "SLIDING_BLOCK"))))) {
        return KIND_SLIDING;
    }
    const bool is_for_full =
        pcfg_same_text(key, full) || (meaning == MEANS_BASE && in->kind == ANY_KIND);
    return full.length && is_for_full ? KIND_FULL : in->kind;
}

/* Every family reads the fraction, if only to refuse it under a scaling. A key whose name does not
 * tell what to compare it with is taken on trust if the family has a default for it. */
static bool is_heeded(const key_search *in, const pcfg_value *value, pcfg_meaning meaning) {
    if (meaning == MEANS_FRACTION && pcfg_among(value->origin.key, "partial_rotary_factor")) {
        return pcfg_was_read(value) && pcfg_is(in->holder, "READS_FRACTION");
    }
    return pcfg_was_read(value) ||
           (meaning >= MEANS_AXES && pcfg_rule_for(in->holder, value->origin.key.start));
}

/* The catalogue deals with the object CHUNKS as a whole, and gives its own warning. */
static void check_unread_key(key_search in, const pcfg_value *value) {
    const char *key = value->origin.key.start;
    const pcfg_meaning meaning = pcfg_meaning_of(key, in.is_in_block);
    if ((meaning == MEANS_NOTHING && value->type != IS_OBJECT) ||
        value->origin.json == pcfg_fact(&in.model->rules, "CHUNKS")->origin.json ||
        (!in.is_forced &&
         pcfg_lists_key(in.holder, pcfg_fact(in.holder, "IDLE_KEYS"), value->origin.key))) {
        return;
    }
    in.kind = kind_of_key(&in, value->origin.key, meaning);
    if (value->type == IS_OBJECT) {
        in.has_sizes = strcmp(key, "attn_config") == 0;
        in.is_in_block = meaning > LAST_SIZE_MEANING;
        if (in.is_in_block || pcfg_mentions(key, "attn attention")) {
            for (pcfg_members each = pcfg_members_of(value); pcfg_next_member(&each);) {
                check_unread_key(in, &each.value);
            }
        }
        return;
    }
    const bool is_size = meaning <= LAST_SIZE_MEANING && !pcfg_mentions(key, "position");
    if ((is_size && !in.has_sizes) || is_heeded(&in, value, meaning) ||
        model_agrees(&in, value, meaning)) {
        return;
    }
    if (in.model->rules.source.has_own_code && !in.is_forced &&
        (meaning > LAST_SIZE_MEANING || meaning == MEANS_HEAD_DIM)) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED,
                    "%s as it is known here does not follow that, but this model ships code of "
                    "its own, which may. Remove the key if that code does not read it",
                    in.model->rules.family);
    } else {
        pcfg_refuse(value, POSENC_OK, "but the result does not follow it: %s",
                    in.is_forced ? "the family that it was read as leaves it unread"
                                 : "this model type leaves it unread, or another key wins");
    }
}

void pcfg_check_unread_keys(pcfg_resolver *model, pcfg_rules *holder, const pcfg_value *object,
                            bool has_sizes) {
    pcfg_rules *rules = &model->rules;
    const key_search in = {.config = rules->source.config,
                           .model = model,
                           .holder = holder,
                           .has_sizes = has_sizes,
                           .kind = ANY_KIND,
                           .has_kinds = pcfg_rule_for(rules, "LAYER_TYPE")->varies ||
                                        pcfg_rule_for(rules, "FULL_BLOCK"),
                           .is_latent = pcfg_is(rules, "IS_LATENT"),
                           .is_forced = rules->source.is_forced};
    for (pcfg_members each = pcfg_members_of(object); pcfg_next_member(&each);) {
        check_unread_key(in, &each.value);
    }
}
