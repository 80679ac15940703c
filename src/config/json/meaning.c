#include "meaning.h"
#include "rules/values.h"

#include <string.h>

typedef struct {
    pcfg_meaning meaning;
    const char *words;
} term;

/* Whole keys, since many other things have heads, layers and lengths. */
static const term size_keys[] = {
    {MEANS_HIDDEN, "hidden_size n_embd n_embed d_model model_dim"},
    {MEANS_LAYERS, "num_hidden_layers n_layer n_layers num_layers num_transformer_layers"},
    {MEANS_CONTEXT_LENGTH, "max_position_embeddings n_positions n_ctx seq_length max_seq_len "
                           "max_seq_length max_sequence_length model_max_length context_length "
                           "max_context_length max_position_embedding"},
    {MEANS_HEADS, "num_attention_heads n_head n_heads num_heads num_query_heads"},
    {MEANS_KEY_HEADS, "num_key_value_heads num_kv_heads n_kv_heads n_head_kv kv_n_heads "
                      "multi_query_group_num num_query_groups num_attention_groups "
                      "num_key_value_heads_per_layer"},
    {MEANS_GROUPED_KEYS, "multi_query multi_query_attention"},
    {MEANS_HEAD_DIM, "head_dim head_size kv_channels attention_head_dim d_head d_kv"},
    {MEANS_LAYER_KINDS, "layer_types layers_block_type block_types block_configs attn_type_list "
                        "mixer_types hybrid_layer_pattern hybrid_override_pattern layer_group_size "
                        "sliding_window_pattern full_attention_interval global_attn_every_n_layers "
                        "attn_layer_period attn_layer_indices full_attn_idxs full_attn_layers "
                        "cross_attention_layers"}};

/* Single words of a positional key. The first that it has decides. */
static const term quantities[] = {{MEANS_ALIBI, "alibi"},
                                  {MEANS_BASE, "theta base"},
                                  {MEANS_FRACTION, "partial pct percent percentage fraction"},
                                  {MEANS_INTERLEAVED, "interleave interleaved traditional"},
                                  {MEANS_HALF_PAIRS, "neox"},
                                  {MEANS_DOES_NOT_ROTATE, "nope"},
                                  {MEANS_WIDTH, "dim dims"},
                                  {MEANS_ORIGINAL_LENGTH, "original"},
                                  {MEANS_FACTOR, "factor ratio scale scaling"},
                                  {MEANS_AXES, "mrope 2d 3d rope2d rope3d"}};

static const char rotation_words[] = "rotary rotate theta ntk yarn xpos";
static const char other_encoding_words[] = "pos position positional alibi nope logn relative";
static const char other_tower_words[] = "vision visual vit image img video audio speech mm index "
                                        "indexer perceiver resampler projector seconds";
static const char switch_words[] = "use apply enable with rope rotary pos position positional emb "
                                   "embed embedding embeddings";

/* Counts the key's words that are among `words`, or those that are not. */
static int count_words(const char *key, const char *words, bool among) {
    int count = 0;
    for (size_t length; *key; key += length + (key[length] != '\0')) {
        length = strcspn(key, "_-.");
        count += pcfg_among((pcfg_text){key, length}, words) == among;
    }
    return count;
}

bool pcfg_mentions(const char *key, const char *words) {
    return count_words(key, words, true) > 0;
}

/* Each variant has a name of its own: mrope, irope, xdrope. */
bool pcfg_mentions_rotation(const char *key) {
    return (strstr(key, "rope") && !strstr(key, "proper")) || pcfg_mentions(key, rotation_words);
}

/* "tuning" and "dual" alone are about other things too often. */
static bool mentions_other_encoding(const char *key) {
    return pcfg_mentions(key, other_encoding_words) || strstr(key, "temperature_tuning") ||
           strstr(key, "dual_chunk");
}

pcfg_meaning pcfg_meaning_of(const char *key, bool is_in_block) {
    for (size_t i = 0; i < PCFG_COUNT(size_keys); i++) {
        if (pcfg_among(pcfg_text_of(key + (strncmp(key, "swa_", 4) == 0 ? 4 : 0)),
                       size_keys[i].words)) {
            return size_keys[i].meaning;
        }
    }
    if (!is_in_block && (pcfg_mentions(key, other_tower_words) ||
                         !(pcfg_mentions_rotation(key) || mentions_other_encoding(key)))) {
        return MEANS_NOTHING;
    }
    for (size_t i = 0; i < PCFG_COUNT(quantities); i++) {
        if (pcfg_mentions(key, quantities[i].words)) {
            return quantities[i].meaning;
        }
    }
    const bool is_switch = count_words(key, switch_words, false) == 0;
    return is_switch && pcfg_mentions_rotation(key) ? MEANS_ROTATES : MEANS_SOMETHING_ELSE;
}
