/* Keys of the models that ship their own code. */
#include "hooks.h"
#include "json/reader.h"

static posenc_rope_options *rotation_of(pcfg_reader *reader) {
    pcfg_rope_of(reader, KIND_FULL);
    return &reader->ropes[KIND_FULL].options;
}

/* Baichuan 7B rotates and 13B has ALiBi, under one model type and with no key to say so. */
void pcfg_choose_alibi_by_hidden_size(pcfg_reader *reader) {
    if (reader->hidden == 5120) {
        reader->usual.encodings = POSENC_ENCODING_ALIBI;
        reader->family->traits |= NEVER_ROTATES;
    } else if (reader->hidden != 4096) {
        pcfg_refuse(pcfg_get(&reader->scope, "hidden_size"), POSENC_ERROR_UNSUPPORTED,
                    "only that tells whether a baichuan rotates (4096) or has ALiBi (5120)");
    }
}

/* ChatGLM 2 and 3 have the same keys and vocabulary, and each has a model of 32K positions. */
void pcfg_read_rope_ratio_and_query_groups(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value ratio = pcfg_get(scope, "rope_ratio");
    const pcfg_value two_axes = pcfg_get(scope, "position_encoding_2d");
    const pcfg_value original = pcfg_get(scope, "original_rope");
    if (two_axes.json) {
        pcfg_refuse(two_axes, POSENC_ERROR_UNSUPPORTED, "the first ChatGLM is not supported");
    }
    pcfg_require(pcfg_get(scope, "kv_channels"));
    if (!pcfg_flag(original, true)) {
        pcfg_refuse(original, POSENC_ERROR_UNSUPPORTED,
                    "the model's code overlooks it, and vLLM then pairs halves");
    }
    if (pcfg_positive(ratio, 1) != 1 && reader->positions <= 32768 &&
        pcfg_integer(pcfg_get(scope, "padded_vocab_size"), 65024, 1, INT32_MAX) == 65024) {
        pcfg_refuse(ratio, POSENC_ERROR_UNSUPPORTED,
                    "it divides the positions in ChatGLM2 and multiplies the base in ChatGLM3, "
                    "and no key tells which this is");
    }
    /* In GLM-4V-9B, all of an image's tokens share one position. */
    if (pcfg_get(scope, "vision_config").json) {
        reader->config->placement = (pcfg_placement){"0", .merge = 2};
    }
    rotation_of(reader)->base *= pcfg_positive(ratio, 1);
    const int64_t groups = pcfg_integer(pcfg_get(scope, "multi_query_group_num"), 1, 1, MAX_HEADS);
    if (pcfg_truth(scope, "multi_query_attention", false)) {
        reader->usual.key_heads = groups;
    }
}

/* InternLM 1. Without the object, its code has dynamic NTK. */
void pcfg_read_rotary_object(pcfg_reader *reader) {
    const pcfg_scope rotary = pcfg_object(pcfg_get(&reader->scope, "rotary"));
    const pcfg_value type = pcfg_get(&rotary, "type");
    posenc_rope_options *options = rotation_of(reader);
    options->base = pcfg_above_one(pcfg_get(&rotary, "base"), options->base);
    const char *name = pcfg_string(rotary.objects[0] ? pcfg_require(type) : type, "dynamic");
    if (pcfg_among(name, "dynamic")) {
        options->scaling = POSENC_SCALING_DYNAMIC_NTK;
        options->factor = pcfg_positive(pcfg_get(&rotary, "scaling_factor"), 1);
        options->original_length = reader->positions;
    } else if (!pcfg_among(name, "origin")) {
        pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "it must be \"origin\" or \"dynamic\"");
    }
}

/* Qwen 1. For n tokens its NTK factor is 2^ceil(log2(n/L) + 1) - 1. */
void pcfg_read_dynamic_ntk_and_logn(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const int64_t length =
        pcfg_integer(pcfg_require(pcfg_get(scope, "seq_length")), 2, 2, MAX_POSITIONS);
    posenc_rope_options *options = rotation_of(reader);
    if (pcfg_truth(scope, "use_dynamic_ntk", true)) {
        options->scaling = POSENC_SCALING_STEPPED_NTK;
        options->factor = 2;
        options->original_length = length;
    }
    if (pcfg_truth(scope, "use_logn_attn", true)) {
        reader->ropes[KIND_FULL].temperature = (posenc_temperature_options){
            .formula = POSENC_TEMPERATURE_LOG_N, .original_length = length};
    }
}

/* MiMo V2 marks its sliding layers with 1, and gives them keys of their own. */
void pcfg_read_swa_keys(pcfg_reader *reader) {
    const pcfg_scope *scope = &reader->scope;
    const pcfg_value pattern = pcfg_require(pcfg_get(scope, "hybrid_layer_pattern"));
    pcfg_plan sliding = reader->usual;
    sliding.kind = KIND_SLIDING;
    sliding.theta = pcfg_above_one(pcfg_get(scope, "swa_rope_theta"), 0);
    sliding.dim = pcfg_integer(pcfg_get(scope, "swa_head_dim"), sliding.dim, 1, MAX_HEAD_DIM);
    sliding.heads =
        pcfg_integer(pcfg_get(scope, "swa_num_attention_heads"), sliding.heads, 1, MAX_HEADS);
    sliding.key_heads =
        pcfg_integer(pcfg_get(scope, "swa_num_key_value_heads"), sliding.key_heads, 1, MAX_HEADS);
    for (int64_t i = 0; i < reader->layers && pcfg_lists_layers(reader, pattern); i++) {
        if (pcfg_flag(pcfg_entry(pattern, i), false)) {
            reader->plans[i] = sliding;
        }
    }
}

/* A search for the architecture left each Nemotron layer its own key heads, or no attention. */
void pcfg_read_block_configs(pcfg_reader *reader) {
    const pcfg_value blocks = pcfg_require(pcfg_get(&reader->scope, "block_configs"));
    for (int64_t i = 0; i < reader->layers && pcfg_lists_layers(reader, blocks); i++) {
        pcfg_plan *plan = &reader->plans[i];
        pcfg_scope block = pcfg_object(pcfg_entry(blocks, i));
        block.reads = NULL; /* Each layer has these keys. */
        const pcfg_scope attention = pcfg_object(pcfg_require(pcfg_get(&block, "attention")));
        if (pcfg_truth(&attention, "no_op", false) ||
            pcfg_truth(&attention, "replace_with_linear", false)) {
            plan->kind = KIND_NO_ATTENTION;
        } else {
            const pcfg_value group = pcfg_require(pcfg_get(&attention, "n_heads_in_group"));
            plan->key_heads = plan->heads / pcfg_integer(group, 1, 1, plan->heads);
        }
    }
}
