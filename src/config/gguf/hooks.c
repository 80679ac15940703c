/* What llama.cpp does for one architecture, or for two that are akin. */
#include "reader.h"

#include <math.h>

static const char temperature_scale[] = "attention.temperature_scale";

static void fill(int32_t *flags, int32_t first, int32_t end, int32_t value) {
    for (int32_t i = first; i < end; i++) {
        flags[i] = value;
    }
}

static void make_all_layers_alike(pcfg_gguf_reader *reader) {
    fill(reader->slides, 0, reader->layers, false);
    fill(reader->rotates, 0, reader->layers, true);
}

void pcfg_gguf_add_decoder(pcfg_gguf_reader *reader) {
    reader->decoder_layers = (int32_t)pcfg_gguf_integer(&reader->file, "decoder_block_count",
                                                        reader->layers, 1, GGUF_MAX_LAYERS);
}

void pcfg_gguf_add_table_if_there(pcfg_gguf_reader *reader) {
    reader->adds_table = pcfg_gguf_tensor_for(&reader->file, TENSOR_POSITION_TABLE);
}

/* Hunyuan stretches its base as NTK scaling does, whatever other scaling it has. */
void pcfg_gguf_apply_alpha(pcfg_gguf_reader *reader) {
    pcfg_gguf_kind *full = &reader->kinds[GGUF_FULL];
    const double alpha = pcfg_gguf_number(&reader->file, "rope.scaling.alpha", 0);
    if (alpha > 0 && full->dim > 2) {
        full->base *= pow(alpha, (double)full->dim / (double)(full->dim - 2));
    }
}

/* A Nemotron-H layer is one of Mamba, attention or a feed-forward network. */
void pcfg_gguf_attend_without_ffn(pcfg_gguf_reader *reader) {
    int32_t *widths = reader->scratch;
    pcfg_gguf_integers(&reader->file, "feed_forward_length", false, widths, reader->layers,
                       INT32_MAX);
    for (int32_t i = 0; i < reader->layers; i++) {
        reader->key_heads[i] = widths[i] ? 0 : reader->key_heads[i];
    }
}

/* Only its size tells Baichuan 7B, which rotates, from 13B, which has ALiBi. */
void pcfg_gguf_baichuan(pcfg_gguf_reader *reader) {
    if (reader->layers == 40) {
        fill(reader->rotates, 0, reader->layers, false);
        reader->max_alibi_bias = 8;
    } else if (reader->layers != 32) {
        pcfg_gguf_refuse(&reader->file, "block_count", POSENC_ERROR_UNSUPPORTED,
                         "only 32 layers (RoPE) and 40 (ALiBi) tell which encoding it has");
    }
}

void pcfg_gguf_cogvlm(pcfg_gguf_reader *reader) {
    pcfg_gguf_key *base = pcfg_gguf_find(&reader->file, "rope.freq_base");
    if (base) {
        base->is_read = false;
    }
    reader->kinds[GGUF_FULL].base = 10000;
}

static void use_temperature(pcfg_gguf_reader *reader, int32_t formula, double beta,
                            int64_t length) {
    reader->temperature =
        (posenc_temperature_options){.formula = formula, .beta = beta, .original_length = length};
}

void pcfg_gguf_mistral3(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    reader->scaling.mscale_all_dim = pcfg_gguf_number(file, "rope.scaling.yarn_log_multiplier", 0);
    const double beta = pcfg_gguf_number(file, temperature_scale, 0);
    if (beta > 0) {
        use_temperature(reader, POSENC_TEMPERATURE_MINISTRAL3, beta,
                        pcfg_gguf_integer(file, "rope.scaling.original_context_length",
                                          reader->positions ? reader->positions : GGUF_REQUIRED, 1,
                                          MAX_POSITIONS));
    }
}

void pcfg_gguf_mistral4(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    const double beta = pcfg_gguf_number(file, temperature_scale, 0);
    if (beta > 0) {
        use_temperature(reader, POSENC_TEMPERATURE_MINISTRAL3, beta,
                        pcfg_gguf_integer(file, "attention.temperature_length", GGUF_REQUIRED, 1,
                                          MAX_POSITIONS));
    }
}

/* The file has no mscale. DeepSeek's equals its mscale_all_dim, where others' is taken to be 1. */
void pcfg_gguf_deepseek2(pcfg_gguf_reader *reader) {
    if (reader->scaling.mscale_all_dim != 0) {
        reader->scaling.mscale = reader->scaling.mscale_all_dim;
    }
    pcfg_gguf_mistral4(reader);
}

/* It rotates whole heads, whatever the file says. */
void pcfg_gguf_deepseek2_ocr(pcfg_gguf_reader *reader) {
    const pcfg_gguf_scaling *scaling = &reader->scaling;
    reader->kinds[GGUF_FULL].rotary_dim = reader->kinds[GGUF_FULL].dim;
    if (scaling->factor != 1 || scaling->attention_factor != 1) {
        pcfg_gguf_refuse(&reader->file,
                         scaling->factor != 1 ? "rope.scaling.factor" : "rope.scaling.attn_factor",
                         POSENC_ERROR_UNSUPPORTED,
                         "llama.cpp would scale this model's softmax and not its rotation");
    }
}

/* Layers that compress their keys have a base of their own and the scaling, without its amplitude.
 * The rest only slide. */
void pcfg_gguf_deepseek4(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    const int32_t blocks = (int32_t)pcfg_gguf_integer(file, "block_count", 0, 1, GGUF_MAX_LAYERS);
    if (blocks > reader->layers && !pcfg_gguf_tensor_for(file, TENSOR_PREDICTION_LAYER)) {
        fill(reader->rotates, reader->layers, blocks, true);
        reader->layers = blocks;
    }
    int32_t *ratios = reader->scratch;
    pcfg_gguf_integers(file, "attention.compress_ratios", true, ratios, reader->layers, INT32_MAX);
    for (int32_t i = 0; i < reader->layers; i++) {
        reader->slides[i] = ratios[i] == 0;
    }
    reader->kinds[GGUF_FULL].base =
        pcfg_gguf_positive(file, "attention.compress_rope_freq_base", GGUF_REQUIRED);
    reader->scaling.mscale = 0;
    reader->scaling.attention_factor = 1;
}

/* Only EXAONE 4's model of 64 layers slides. */
void pcfg_gguf_exaone4(pcfg_gguf_reader *reader) {
    if (reader->layers == 64) {
        return;
    }
    const pcfg_gguf_key *pattern =
        pcfg_gguf_find(&reader->file, "attention.sliding_window_pattern");
    for (int32_t i = 0; pattern && i < reader->layers; i++) {
        if (reader->slides[i]) {
            pcfg_gguf_object_to(reader, pattern->name);
        }
    }
    make_all_layers_alike(reader);
}

void pcfg_gguf_grok(pcfg_gguf_reader *reader) {
    pcfg_gguf *file = &reader->file;
    pcfg_gguf_scaling *scaling = &reader->scaling;
    const char *blend_key = "rope.scaling.yarn_ext_factor";
    const double blend = pcfg_gguf_number(file, blend_key, scaling->is_yarn);
    if (blend != 0 && blend != 1) {
        pcfg_gguf_refuse(file, blend_key, POSENC_ERROR_UNSUPPORTED, "only 0 and 1 are supported");
    }
    scaling->is_yarn = blend == 1;
    scaling->beta_fast = pcfg_gguf_positive(file, "rope.scaling.yarn_beta_fast", 8);
    if (!scaling->is_yarn) {
        scaling->attention_factor *= pcfg_gguf_positive(file, "rope.scaling.yarn_attn_factor", 1);
    }
}

void pcfg_gguf_halve_full_rotation(pcfg_gguf_reader *reader) {
    reader->kinds[GGUF_FULL].rotary_dim /= 2;
}

/* The last layers of a ModernBERT may be a head that sees no positions. */
void pcfg_gguf_leave_decision_head(pcfg_gguf_reader *reader) {
    const int32_t layers = reader->layers;
    const int64_t head = pcfg_gguf_integer(&reader->file, "decision.block_count", 0, 0, layers - 1);
    fill(reader->rotates, layers - (int32_t)head, layers, false);
}

/* The converter gives a window of 0 to a model whose layers all rotate. */
void pcfg_gguf_llama4(pcfg_gguf_reader *reader) {
    if (pcfg_gguf_integer(&reader->file, "attention.sliding_window", 1, 0, MAX_POSITIONS) == 0) {
        make_all_layers_alike(reader);
    } else {
        use_temperature(reader, POSENC_TEMPERATURE_LLAMA4, 0.1, 8192);
        reader->only_nope_has_temperature = true;
    }
}

/* Each pass through a layer counts as one. */
void pcfg_gguf_repeat_loops(pcfg_gguf_reader *reader) {
    const int32_t own = reader->layers;
    reader->layers *=
        (int32_t)pcfg_gguf_integer(&reader->file, "num_loops", 1, 1, GGUF_MAX_LAYERS / own);
    for (int32_t i = own; i < reader->layers; i++) {
        reader->heads[i] = reader->heads[i - own];
        reader->key_heads[i] = reader->key_heads[i - own];
        reader->rotates[i] = true;
    }
}

void pcfg_gguf_rotate_dense_lead(pcfg_gguf_reader *reader) {
    const int64_t dense =
        pcfg_gguf_integer(&reader->file, "leading_dense_block_count", 0, 0, GGUF_MAX_LAYERS);
    fill(reader->rotates, 0, (int32_t)dense, true);
}

/* With a window, the first of each four layers has no positions, unless there are only four. */
void pcfg_gguf_smallthinker(pcfg_gguf_reader *reader) {
    if (pcfg_gguf_integer(&reader->file, "attention.sliding_window", 0, 0, MAX_POSITIONS) > 0) {
        for (int32_t i = 0; i < reader->layers; i += 4) {
            reader->rotates[i] = reader->layers == 4;
        }
    }
}
