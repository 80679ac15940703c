/* Lists each tower of a model that has an object of its own, and reads it as a model. */
#include "catalogue/catalogue.h"
#include "front_end.h"
#include "meaning.h"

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

static void refuse_tower(const pcfg_rules *rules, const pcfg_value *object, posenc_config *tower) {
    pcfg_statement key;
    pcfg_name(object, &key);
    pcfg_fail(&tower->fault, POSENC_ERROR_UNSUPPORTED,
              "what the code of %s does with the positions of %s is not known", rules->family,
              key.text);
}

/* For an object that the family's class does not know. An empty one can only stand for the defaults
 * of code that the model ships. */
static bool may_be_tower(const pcfg_rules *rules, const pcfg_value *object) {
    return object->type == IS_OBJECT &&
           (rules->source.has_own_code || json_object_object_length(object->origin.json) > 0);
}

static bool is_text_model(pcfg_rules *rules, const pcfg_value *object) {
    return pcfg_rule_for(rules, "TEXT_TYPE") &&
           pcfg_fact(rules, "TEXT_CONFIG")->origin.json == object->origin.json;
}

/* Spells a tower's key, or in capitals one of its facts. */
static const char *spell(const char *name, const char *ending, bool in_capitals, char text[48]) {
    char *end = text;
    for (; *name; name++) {
        *end++ = (char)(in_capitals && *name >= 'a' ? *name - 'a' + 'A' : *name);
    }
    memcpy(end, ending, strlen(ending) + 1);
    return text;
}

static void read_named_tower(pcfg_rules *rules, const char *name, int depth) {
    posenc_config *model = rules->source.config;
    char key[48], fact[48];
    pcfg_value usual = rules->self, bare = rules->self;
    pcfg_enter(&usual, pcfg_text_of(spell(name, "_config", false, key)));
    pcfg_enter(&bare, pcfg_text_of(name));
    const pcfg_value *object = !usual.type && bare.type == IS_OBJECT ? &bare : &usual;
    if (pcfg_rule_for(rules, spell(name, "_CONFIG", true, fact))) {
        object = pcfg_fact(rules, fact);
    }
    /* Where the file leaves a tower out, the model's class makes one of its own. */
    const bool has_type = pcfg_rule_for(rules, spell(name, "_TYPE", true, fact));
    const bool is_there = has_type ? object->type || (object == &usual && !usual.origin.is_null)
                                   : may_be_tower(rules, object) && !is_text_model(rules, object);
    posenc_config *tower = is_there ? pcfg_add_tower(model, name) : NULL;
    if (!tower) {
        return;
    }
    pcfg_report_to(&rules->source, tower);
    pcfg_holds(pcfg_require(object), IS_OBJECT);
    if (pcfg_fact(rules, fact)->type && depth < MAX_TOWER_DEPTH) {
        const bool is_replaced = object->origin.json != usual.origin.json;
        pcfg_read_model(tower, object, pcfg_fact(rules, fact), is_replaced ? &usual : NULL,
                        depth + 1);
    } else {
        refuse_tower(rules, object, tower);
    }
    pcfg_report_to(&rules->source, model);
}

/* These objects hold settings of the model itself, or a copy of another object. */
static bool is_key_of_settings(const char *key) {
    return pcfg_mentions(key, "attn attention dict") || strcmp(key, "text_config") == 0;
}

/* Looks at any depth for a number of heads, or for the type of another model. It reads the JSON
 * directly, so that nothing counts as read. */
static bool holds_model(const char *family, const char *key, json_object *json) {
    const json_type type = json_object_get_type(json);
    if (type == json_type_int || type == json_type_double) {
        return strstr(key, "head") &&
               (strstr(key, "attention_heads") || strcmp(key, "heads") == 0 ||
                pcfg_meaning_of(key, false) == MEANS_HEADS);
    }
    if (type == json_type_string) {
        const char *name = json_object_get_string(json);
        return strcmp(key, "model_type") == 0 && pcfg_is_family(pcfg_text_of(name)) &&
               strcmp(name, family) != 0;
    }
    bool holds = false;
    if (type == json_type_object && !is_key_of_settings(key)) {
        json_object_iter member;
        json_object_object_foreachC(json, member) {
            holds = holds || holds_model(family, member.key, member.val);
        }
    }
    for (size_t i = 0; type == json_type_array && i < json_object_array_length(json); i++) {
        json_object *entry = json_object_array_get_idx(json, i);
        holds = holds ||
                (json_object_is_type(entry, json_type_object) && holds_model(family, key, entry));
    }
    return holds;
}

/* An object or a list that nothing has read is a tower if its key or its contents say so. */
static void list_unknown_tower(const pcfg_rules *rules, const pcfg_value *member) {
    posenc_config *model = rules->source.config;
    const char *key = member->origin.key.start;
    if ((member->type != IS_OBJECT && member->type != IS_LIST) || pcfg_was_read(member) ||
        is_key_of_settings(key)) {
        return;
    }
    const char *name = !may_be_tower(rules, member)       ? NULL
                       : pcfg_mentions(key, vision_words) ? "vision"
                       : pcfg_mentions(key, audio_words)  ? "audio"
                                                          : NULL;
    const bool is_tower = name || holds_model(rules->family, key, member->origin.json);
    posenc_config *tower = name ? pcfg_add_tower(model, name) : NULL;
    for (size_t i = 0; is_tower && !tower && i < PCFG_COUNT(spare_names); i++) {
        tower = pcfg_add_tower(model, spare_names[i]);
    }
    if (tower) {
        refuse_tower(rules, member, tower);
    } else if (is_tower) {
        pcfg_refuse(member, POSENC_ERROR_RANGE, "the limit is %d towers under unknown keys",
                    (int)PCFG_COUNT(spare_names));
    }
}

void pcfg_read_towers(pcfg_rules *rules, int depth) {
    for (size_t i = 0; i < PCFG_COUNT(tower_names) && pcfg_ok(&rules->source); i++) {
        read_named_tower(rules, tower_names[i], depth);
    }
    for (pcfg_members each = pcfg_members_of(&rules->self); pcfg_next_member(&each);) {
        list_unknown_tower(rules, &each.value);
    }
}
