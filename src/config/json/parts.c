/* Lists each part of a model that has an object of its own, and reads it as a model. */
#include "front_end.h"
#include "meaning.h"

#include <stdio.h>

enum { MAX_PART_DEPTH = 3 };

/* A part's key is its name, or that with "_config". A family can give another key as NAME_CONFIG,
 * and it gives the part's model type as NAME_TYPE. */
// clang-format off
static const char *const part_names[] = {
    "encoder", "decoder", "vision", "audio", "video", "image", "speech", "codec", "talker",
    "acoustic_model", "acoustic_tokenizer_encoder", "adapter", "adaptor", "alignment_head", "asr",
    "audio_encoder", "audio_video", "backbone", "code2wav", "code_predictor", "depth_decoder",
    "detector", "detr_decoder", "detr_encoder", "diarization", "dit", "esmc", "esmfold",
    "geometry_encoder", "global", "high_res_vision", "mask_decoder", "memory_attention", "patcher",
    "perceiver", "predictor", "projector", "prompt_encoder", "protein_encoder", "qformer", "sam",
    "semantic_model", "semantic_tokenizer_encoder", "speaker_encoder", "text_encoder", "token2wav",
    "tracker", "tts", "vq"};
// clang-format on

/* For the parts under any other key. */
static const char *const spare_names[] = {"other", "other_2", "other_3", "other_4"};
static const char vision_words[] = "vision visual vit",
                  audio_words[] = "audio speech sound whisper";

static void refuse_part(const pcfg_resolver *holder, const pcfg_value *object,
                        posenc_config *tower) {
    pcfg_statement key;
    pcfg_name(object, &key);
    pcfg_fail(&tower->fault, POSENC_ERROR_UNSUPPORTED,
              "what the code of %s does with the positions of %s is not known", holder->family,
              key.text);
}

/* Spells a name in capitals, with an ending. */
static const char *fact_of_part(const char *name, const char *ending, char fact[48]) {
    snprintf(fact, 48, "%s%s", name, ending);
    for (char *letter = fact; *letter; letter++) {
        *letter = (char)(*letter >= 'a' ? *letter - 'a' + 'A' : *letter);
    }
    return fact;
}

static void read_named_part(pcfg_resolver *holder, const char *name, int depth) {
    pcfg_rules *rules = &holder->rules;
    posenc_config *model = rules->source.config;
    char key[48], fact[48];
    snprintf(key, sizeof key, "%s_config", name);
    pcfg_value usual = rules->self, bare = rules->self;
    pcfg_enter(&usual, pcfg_text_of(key));
    pcfg_enter(&bare, pcfg_text_of(name));
    const pcfg_value *object = !usual.type && bare.type == IS_OBJECT ? &bare : &usual;
    if (pcfg_rule_for(rules, fact_of_part(name, "_CONFIG", fact))) {
        object = pcfg_fact(rules, fact);
    }
    /* Where the file leaves a part out, the model's class makes one of its own. */
    const bool has_type = pcfg_rule_for(rules, fact_of_part(name, "_TYPE", fact));
    const bool is_there =
        object->type == IS_OBJECT ||
        (has_type && (object->type || (object == &usual && !usual.origin.is_null)));
    posenc_config *tower = is_there ? pcfg_add_tower(model, name) : NULL;
    if (!tower) {
        return;
    }
    rules->source.fault = &tower->fault;
    rules->source.config = tower;
    pcfg_holds(pcfg_require(object), IS_OBJECT);
    if (pcfg_fact(rules, fact)->type && depth < MAX_PART_DEPTH) {
        const bool is_replaced = object->origin.json != usual.origin.json;
        pcfg_read_model(tower, object, pcfg_fact(rules, fact), is_replaced ? &usual : NULL,
                        depth + 1);
    } else {
        refuse_part(holder, object, tower);
    }
    rules->source.fault = &model->fault;
    rules->source.config = model;
}

static void note_heads(const pcfg_value *member, const void *has_heads) {
    *(bool *)has_heads |= pcfg_meaning_of(member->origin.key.start, false) == MEANS_HEADS;
}

/* An object that nothing has read is a part if its key or its heads say so. */
static void list_unknown_part(const pcfg_value *member, const void *context) {
    const pcfg_resolver *holder = context;
    posenc_config *model = holder->rules.source.config;
    const char *key = member->origin.key.start;
    if (member->type != IS_OBJECT || pcfg_was_read(member) ||
        pcfg_mentions(key, "attn attention dict text")) {
        return;
    }
    const char *name = pcfg_mentions(key, vision_words)  ? "vision"
                       : pcfg_mentions(key, audio_words) ? "audio"
                                                         : NULL;
    bool is_part = name != NULL;
    pcfg_each(member, note_heads, &is_part);
    posenc_config *tower = name ? pcfg_add_tower(model, name) : NULL;
    for (size_t i = 0; is_part && !tower && i < PCFG_COUNT(spare_names); i++) {
        tower = pcfg_add_tower(model, spare_names[i]);
    }
    if (tower) {
        refuse_part(holder, member, tower);
    }
}

void pcfg_read_parts(pcfg_resolver *holder, int depth) {
    for (size_t i = 0; i < PCFG_COUNT(part_names) && pcfg_ok(&holder->rules.source); i++) {
        read_named_part(holder, part_names[i], depth);
    }
    pcfg_each(&holder->rules.self, list_unknown_part, holder);
}
