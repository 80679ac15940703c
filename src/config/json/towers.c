/* Lists each tower of a model that has an object of its own, and reads it as a model. */
#include "catalogue/catalogue.h"
#include "front_end.h"
#include "meaning.h"

#include <stdio.h>

enum { MAX_TOWER_DEPTH = 3 };

/* A tower's key is its name, or that with "_config". A family can give another key as NAME_CONFIG,
 * and it gives the tower's model type as NAME_TYPE. */
// clang-format off
static const char *const tower_names[] = {
    "encoder", "decoder", "vision", "audio", "video", "image", "speech", "codec", "talker",
    "acoustic_model", "acoustic_tokenizer_encoder", "adapter", "adaptor", "alignment_head", "asr",
    "audio_encoder", "audio_video", "backbone", "code2wav", "code_predictor", "depth_decoder",
    "detector", "detr_decoder", "detr_encoder", "diarization", "dit", "esmc", "esmfold",
    "geometry_encoder", "global", "high_res_vision", "mask_decoder", "memory_attention", "patcher",
    "perceiver", "predictor", "projector", "prompt_encoder", "protein_encoder", "qformer", "sam",
    "semantic_model", "semantic_tokenizer_encoder", "speaker_encoder", "text_encoder", "token2wav",
    "tracker", "tts", "vlm", "vq", "word_timestamp", "atom_encoder", "confidence_head",
    "lm_encoder", "msa_encoder", "structure_head"};
// clang-format on

/* For the towers under any other key. */
static const char *const spare_names[] = {"other",   "other_2", "other_3", "other_4",
                                          "other_5", "other_6", "other_7", "other_8"};
static const char vision_words[] = "vision visual vit",
                  audio_words[] = "audio speech sound whisper";

static void refuse_tower(const pcfg_resolver *holder, const pcfg_value *object,
                         posenc_config *tower) {
    pcfg_statement key;
    pcfg_name(object, &key);
    pcfg_fail(&tower->fault, POSENC_ERROR_UNSUPPORTED,
              "what the code of %s does with the positions of %s is not known", holder->family,
              key.text);
}

/* For an object that the family's class does not know. An empty one can only stand for the defaults
 * of code that the model ships. */
static bool may_be_tower(const pcfg_resolver *holder, const pcfg_value *object) {
    return object->type == IS_OBJECT && (holder->rules.source.has_own_code ||
                                         json_object_object_length(object->origin.json) > 0);
}

static bool is_text_model(pcfg_rules *rules, const pcfg_value *object) {
    return pcfg_rule_for(rules, "TEXT_TYPE") &&
           pcfg_fact(rules, "TEXT_CONFIG")->origin.json == object->origin.json;
}

/* Spells a name in capitals, with an ending. */
static const char *fact_of_tower(const char *name, const char *ending, char fact[48]) {
    snprintf(fact, 48, "%s%s", name, ending);
    for (char *letter = fact; *letter; letter++) {
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
    }
    return fact;
}

static void read_named_tower(pcfg_resolver *holder, const char *name, int depth) {
    pcfg_rules *rules = &holder->rules;
    posenc_config *model = rules->source.config;
    char key[48], fact[48];
    snprintf(key, sizeof key, "%s_config", name);
    pcfg_value usual = rules->self, bare = rules->self;
    pcfg_enter(&usual, pcfg_text_of(key));
    pcfg_enter(&bare, pcfg_text_of(name));
    const pcfg_value *object = !usual.type && bare.type == IS_OBJECT ? &bare : &usual;
    if (pcfg_rule_for(rules, fact_of_tower(name, "_CONFIG", fact))) {
        object = pcfg_fact(rules, fact);
    }
    /* Where the file leaves a tower out, the model's class makes one of its own. */
    const bool has_type = pcfg_rule_for(rules, fact_of_tower(name, "_TYPE", fact));
    const bool is_there = has_type ? object->type || (object == &usual && !usual.origin.is_null)
                                   : may_be_tower(holder, object) && !is_text_model(rules, object);
    posenc_config *tower = is_there ? pcfg_add_tower(model, name) : NULL;
    if (!tower) {
        return;
    }
    rules->source.fault = &tower->fault;
    rules->source.config = tower;
    pcfg_holds(pcfg_require(object), IS_OBJECT);
    if (pcfg_fact(rules, fact)->type && depth < MAX_TOWER_DEPTH) {
        const bool is_replaced = object->origin.json != usual.origin.json;
        pcfg_read_model(tower, object, pcfg_fact(rules, fact), is_replaced ? &usual : NULL,
                        depth + 1);
    } else {
        refuse_tower(holder, object, tower);
    }
    rules->source.fault = &model->fault;
    rules->source.config = model;
}

/* These objects hold settings of the model itself, or a copy of another object. */
static bool is_key_of_settings(const char *key) {
    return pcfg_mentions(key, "attn attention dict") || strcmp(key, "text_config") == 0;
}

typedef struct {
    const pcfg_resolver *holder;
    bool *is_found;
} model_search;

/* Looks at any depth for a number of heads, or for the type of another model. */
static void find_model(const pcfg_value *value, const void *context) {
    const model_search *search = context;
    const char *key = value->origin.key.start;
    if (value->type == IS_NUMBER) {
        *search->is_found |=
            strstr(key, "head") && (strstr(key, "attention_heads") || strcmp(key, "heads") == 0 ||
                                    pcfg_meaning_of(key, false) == MEANS_HEADS);
    } else if (value->type == IS_TEXT) {
        *search->is_found |= strcmp(key, "model_type") == 0 && pcfg_is_family(value->text) &&
                             !pcfg_same_text(value->text, pcfg_text_of(search->holder->family));
    } else if (value->type && !is_key_of_settings(key)) {
        pcfg_value inner = *value;
        inner.origin.is_in_list = true; /* So that it does not count as read. */
        const int64_t entries = value->type == IS_LIST ? pcfg_length(&inner) : 0;
        if (value->type == IS_OBJECT) {
            pcfg_each(&inner, find_model, search);
        }
        for (int64_t i = 0; i < entries && !*search->is_found; i++) {
            pcfg_hold(&inner, json_object_array_get_idx(value->origin.json, (size_t)i));
            if (inner.type == IS_OBJECT) {
                find_model(&inner, search);
            }
        }
    }
}

/* An object or a list that nothing has read is a tower if its key or its contents say so. */
static void list_unknown_tower(const pcfg_value *member, const void *context) {
    const pcfg_resolver *holder = context;
    posenc_config *model = holder->rules.source.config;
    const char *key = member->origin.key.start;
    if ((member->type != IS_OBJECT && member->type != IS_LIST) || pcfg_was_read(member) ||
        is_key_of_settings(key)) {
        return;
    }
    const char *name = !may_be_tower(holder, member)      ? NULL
                       : pcfg_mentions(key, vision_words) ? "vision"
                       : pcfg_mentions(key, audio_words)  ? "audio"
                                                          : NULL;
    bool is_tower = name != NULL;
    find_model(member, &(model_search){holder, &is_tower});
    posenc_config *tower = name ? pcfg_add_tower(model, name) : NULL;
    for (size_t i = 0; is_tower && !tower && i < PCFG_COUNT(spare_names); i++) {
        tower = pcfg_add_tower(model, spare_names[i]);
    }
    if (tower) {
        refuse_tower(holder, member, tower);
    } else if (is_tower) {
        pcfg_refuse(member, POSENC_ERROR_RANGE, "the limit is %d towers under unknown keys",
                    (int)PCFG_COUNT(spare_names));
    }
}

void pcfg_read_towers(pcfg_resolver *holder, int depth) {
    for (size_t i = 0; i < PCFG_COUNT(tower_names) && pcfg_ok(&holder->rules.source); i++) {
        read_named_tower(holder, tower_names[i], depth);
    }
    pcfg_each(&holder->rules.self, list_unknown_tower, holder);
}
