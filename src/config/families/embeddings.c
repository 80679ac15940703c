/* The models of transformers 5.27 that add a table or sinusoids to their embeddings.
 * Each number is the default of a key that a config may leave out. */
#include "family.h"
#include "hooks.h"

#define TWO_STACKS                                                                                 \
    .hidden = "d_model", .layers = "encoder_layers", .heads = "encoder_attention_heads",           \
    .decoder_layers = "decoder_layers", .decoder_heads = "decoder_attention_heads"

static const pcfg_size_keys bart_keys = {TWO_STACKS};
static const pcfg_size_keys distilbert_keys = {
    .hidden = "dim", .layers = "n_layers", .heads = "n_heads"};
static const pcfg_size_keys embedding_size_key = {.embedding_dim = "embedding_size"};
static const pcfg_size_keys gpt2_keys = {
    .hidden = "n_embd", .layers = "n_layer", .heads = "n_head", .positions = "n_positions"};
static const pcfg_size_keys gpt_neo_keys = {.layers = "num_layers", .heads = "num_heads"};
static const pcfg_size_keys whisper_keys = {TWO_STACKS, .positions = "max_target_positions"};
static const pcfg_size_keys xglm_keys = {
    .hidden = "d_model", .layers = "num_layers", .heads = "attention_heads"};

static const pcfg_rope_keys jina_rope_keys = {.theta_keys = {"rotary_emb_base"}};

/* From the time when one class served all of these models. */
static const char bart_idle_keys[] = "static_position_embeddings extra_pos_embeddings";

// clang-format off
const pcfg_family pcfg_embedding_families[] = {
    /* Decoders */
    {"biogpt", .hidden = 1024, .layers = 24, .heads = 16, .positions = 1024,
     .embedding = LEARNED_TABLE, .first_row = 2, .traits = READS_SCALE_EMBEDDING | SCALES_TOKENS},
    {"ctrl", .hidden = 1280, .layers = 48, .heads = 16, .positions = 256,
     .embedding = MARIAN_SINUSOIDS, .traits = SCALES_TOKENS, .size_keys = &gpt2_keys},
    {"gpt2", .hidden = 768, .layers = 12, .heads = 12, .positions = 1024,
     .embedding = LEARNED_TABLE, .size_keys = &gpt2_keys},
    {"gpt_bigcode", .hidden = 768, .layers = 12, .heads = 12, .positions = 1024,
     .embedding = LEARNED_TABLE, .size_keys = &gpt2_keys, .model_hook = pcfg_read_multi_query},
    {"gpt_neo", .hidden = 2048, .layers = 24, .heads = 16, .positions = 2048,
     .embedding = LEARNED_TABLE, .size_keys = &gpt_neo_keys},
    {"imagegpt", .hidden = 512, .layers = 24, .heads = 8, .positions = 1024,
     .embedding = LEARNED_TABLE, .size_keys = &gpt2_keys},
    {"openai-gpt", .hidden = 768, .layers = 12, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .size_keys = &gpt2_keys},
    {"opt", .hidden = 768, .layers = 12, .heads = 12, .positions = 2048, .embedding = LEARNED_TABLE,
     .first_row = 2},
    {"xglm", .hidden = 1024, .layers = 24, .heads = 16, .positions = 2048,
     .embedding = FAIRSEQ_SINUSOIDS, .first_row = 2,
     .traits = ZERO_ROW_AT_PAD_TOKEN | READS_SCALE_EMBEDDING | SCALES_TOKENS,
     .size_keys = &xglm_keys},

    /* Text encoders */
    {"albert", .hidden = 4096, .layers = 12, .heads = 64, .positions = 512,
     .embedding = LEARNED_TABLE, .size_keys = &embedding_size_key,
     .model_hook = pcfg_read_position_embedding_type, .defaults = JSON({"embedding_size": 128})},
    {"bert", .hidden = 768, .layers = 12, .heads = 12, .positions = 512, .embedding = LEARNED_TABLE,
     .other_embedding_type = "alibi", .model_hook = pcfg_read_position_embedding_type},
    {"bert-generation", .hidden = 1024, .layers = 24, .heads = 16, .positions = 512,
     .embedding = LEARNED_TABLE, .model_hook = pcfg_read_position_embedding_type},
    {"camembert", .same_as = "roberta"},
    {"clip_text_model", .hidden = 512, .layers = 12, .heads = 8, .positions = 77,
     .embedding = LEARNED_TABLE},
    {"data2vec-text", .same_as = "roberta"},
    {"distilbert", .hidden = 768, .layers = 6, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .size_keys = &distilbert_keys,
     .idle_keys = "sinusoidal_pos_embds"},
    {"electra", .hidden = 256, .layers = 12, .heads = 4, .positions = 512,
     .embedding = LEARNED_TABLE, .size_keys = &embedding_size_key,
     .model_hook = pcfg_read_position_embedding_type, .defaults = JSON({"embedding_size": 128})},
    {"ernie", .hidden = 768, .layers = 12, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .model_hook = pcfg_read_position_embedding_type},
    {"longformer", .same_as = "roberta"},
    {"megatron-bert", .same_as = "bert-generation"},
    {"metaclip_2_text_model", .same_as = "clip_text_model"},
    {"mpnet", .hidden = 768, .layers = 12, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .first_row = 2, .traits = MAX_POSITIONS_COUNTS_ALL_ROWS,
     .model_hook = pcfg_add_fixed_t5_bias},
    {"roberta", .hidden = 768, .layers = 12, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .first_row = 2,
     .traits = FIRST_ROW_FOLLOWS_PAD_TOKEN | MAX_POSITIONS_COUNTS_ALL_ROWS,
     .model_hook = pcfg_read_position_embedding_type},
    {"roberta-prelayernorm", .same_as = "roberta"},
    {"siglip2_text_model", .same_as = "siglip_text_model"},
    {"siglip_text_model", .hidden = 768, .layers = 12, .heads = 12, .positions = 64,
     .embedding = LEARNED_TABLE},
    {"xlm-roberta", .hidden = 768, .layers = 12, .heads = 12, .positions = 512,
     .embedding = LEARNED_TABLE, .first_row = 2,
     .traits = FIRST_ROW_FOLLOWS_PAD_TOKEN | MAX_POSITIONS_COUNTS_ALL_ROWS,
     .model_hook = pcfg_read_position_embedding_type, .other_embedding_type = "rotary",
     .rope_keys = &jina_rope_keys},
    {"xlm-roberta-xl", .hidden = 2560, .layers = 36, .heads = 32, .positions = 514,
     .embedding = LEARNED_TABLE, .first_row = 2,
     .traits = FIRST_ROW_FOLLOWS_PAD_TOKEN | MAX_POSITIONS_COUNTS_ALL_ROWS,
     .model_hook = pcfg_read_position_embedding_type},

    /* Encoders with decoders */
    {"bart", .hidden = 1024, .layers = 12, .heads = 16, .positions = 1024, .decoder_layers = 12,
     .decoder_heads = 16, .embedding = LEARNED_TABLE, .first_row = 2,
     .traits = ENCODER_DECODER | READS_SCALE_EMBEDDING, .size_keys = &bart_keys,
     .idle_keys = bart_idle_keys},
    {"bigbird_pegasus", .hidden = 1024, .layers = 16, .heads = 16, .positions = 4096,
     .decoder_layers = 16, .decoder_heads = 16, .embedding = LEARNED_TABLE,
     .traits = ENCODER_DECODER | READS_SCALE_EMBEDDING | SCALES_TOKENS, .size_keys = &bart_keys,
     .idle_keys = bart_idle_keys},
    {"blenderbot", .hidden = 2560, .layers = 2, .heads = 32, .positions = 128, .decoder_layers = 24,
     .decoder_heads = 32, .embedding = LEARNED_TABLE,
     .traits = ENCODER_DECODER | READS_SCALE_EMBEDDING, .size_keys = &bart_keys,
     .idle_keys = bart_idle_keys},
    {"m2m_100", .hidden = 1024, .layers = 12, .heads = 16, .positions = 1024, .decoder_layers = 12,
     .decoder_heads = 16, .embedding = FAIRSEQ_SINUSOIDS, .first_row = 2,
     .traits = ENCODER_DECODER | FIRST_ROW_FOLLOWS_PAD_TOKEN | READS_SCALE_EMBEDDING |
     SCALES_TOKENS, .size_keys = &bart_keys},
    {"marian", .hidden = 1024, .layers = 12, .heads = 16, .positions = 1024, .decoder_layers = 12,
     .decoder_heads = 16, .embedding = MARIAN_SINUSOIDS,
     .traits = ENCODER_DECODER | READS_SCALE_EMBEDDING, .size_keys = &bart_keys,
     .idle_keys = bart_idle_keys},
    {"mbart", .same_as = "bart"},
    {"mvp", .same_as = "bart"},
    {"nllb-moe", .same_as = "m2m_100"},
    {"pegasus", .same_as = "marian"},
    {"plbart", .hidden = 768, .layers = 6, .heads = 12, .positions = 1024, .decoder_layers = 6,
     .decoder_heads = 12, .embedding = LEARNED_TABLE, .first_row = 2,
     .traits = ENCODER_DECODER | READS_SCALE_EMBEDDING | SCALES_TOKENS, .size_keys = &bart_keys,
     .idle_keys = bart_idle_keys},
    {"speech_to_text", .hidden = 256, .layers = 12, .heads = 4, .positions = 1024,
     .decoder_layers = 6, .decoder_heads = 4, .embedding = FAIRSEQ_SINUSOIDS,
     .encoder_embedding = FAIRSEQ_SINUSOIDS, .encoder_positions = 6000, .first_row = 2,
     .traits = ENCODER_DECODER | FIRST_ROW_FOLLOWS_PAD_TOKEN | READS_SCALE_EMBEDDING |
     SCALES_TOKENS, .size_keys = &whisper_keys},
    {"whisper", .hidden = 384, .layers = 4, .heads = 6, .positions = 448, .decoder_layers = 4,
     .decoder_heads = 6, .embedding = LEARNED_TABLE, .encoder_embedding = FAIRSEQ_SINUSOIDS,
     .encoder_positions = 1500, .traits = ENCODER_DECODER, .size_keys = &whisper_keys},

    /* Image encoders */
    {"clip_vision_model", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .image_size = 224, .patch_size = 32, .class_tokens = 1},
    {"deit", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .image_size = 224, .patch_size = 16, .class_tokens = 2},
    {"dinov2", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .image_size = 224, .patch_size = 14, .class_tokens = 1},
    {"dinov2_with_registers", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .image_size = 224, .patch_size = 16, .class_tokens = 1, .traits = RESAMPLES_WITH_ANTIALIAS},
    {"ijepa", .same_as = "siglip_vision_model"},
    {"siglip2_vision_model", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .patches = 256, .traits = RESAMPLES_BILINEARLY | RESAMPLES_WITH_ANTIALIAS},
    {"siglip_vision_model", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE,
     .image_size = 224, .patch_size = 16},
    {"vit", .hidden = 768, .layers = 12, .heads = 12, .embedding = LEARNED_TABLE, .image_size = 224,
     .patch_size = 16, .class_tokens = 1},
    {"vit_mae", .hidden = 768, .layers = 12, .heads = 12, .embedding = GRID_SINUSOIDS,
     .image_size = 224, .patch_size = 16, .class_tokens = 1},
    {"vit_msn", .same_as = "vit"},
    {0}};
// clang-format on
