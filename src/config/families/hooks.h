/* Code for the keys that only a few families have. A family's entry names what it needs. */
#ifndef POSENC_CONFIG_HOOKS_H
#define POSENC_CONFIG_HOOKS_H

#include "family.h"

/* read_sizes.c: for pcfg_family::model_hook. */
void pcfg_read_rotary_dim(pcfg_reader *reader);
void pcfg_require_share_to_match_rotary_dim(pcfg_reader *reader);
void pcfg_read_position_embedding_type(pcfg_reader *reader);
void pcfg_rotate_if_embedding_type_is_rope(pcfg_reader *reader);
void pcfg_rotate_unless_theta_is_null(pcfg_reader *reader);
void pcfg_read_theta_in_attn_config(pcfg_reader *reader);
void pcfg_count_heads_per_expert(pcfg_reader *reader);
void pcfg_read_double_width_attention(pcfg_reader *reader);
void pcfg_count_each_cycle_of_layers(pcfg_reader *reader);
void pcfg_count_two_layers_per_block(pcfg_reader *reader);
void pcfg_read_rope_head_dim_with_one_key_head(pcfg_reader *reader);
void pcfg_read_rotary_emb_keys(pcfg_reader *reader);
void pcfg_read_multi_query(pcfg_reader *reader);
void pcfg_warn_of_rotated_values(pcfg_reader *reader);

/* read_layers.c: for pcfg_family::layer_hook. */
void pcfg_read_no_rope_layers(pcfg_reader *reader);
void pcfg_give_no_rope_layers_a_temperature(pcfg_reader *reader);
void pcfg_read_layer_rope_theta(pcfg_reader *reader);
void pcfg_read_layer_rope_theta_as_switches(pcfg_reader *reader);
void pcfg_rotate_all_if_window_is_null(pcfg_reader *reader);
void pcfg_rotate_unless_block_is_null(pcfg_reader *reader);
void pcfg_share_theta_if_local_is_null(pcfg_reader *reader);
void pcfg_rotate_sliding_and_dense_layers(pcfg_reader *reader);
void pcfg_skip_cross_attention_layers(pcfg_reader *reader);
void pcfg_read_attn_layer_period(pcfg_reader *reader);
void pcfg_read_linear_attn_config(pcfg_reader *reader);
void pcfg_read_compress_ratios(pcfg_reader *reader);
void pcfg_read_global_head_dim(pcfg_reader *reader);
void pcfg_read_heads_per_layer(pcfg_reader *reader);
void pcfg_double_sliding_key_heads(pcfg_reader *reader);
void pcfg_read_theta_and_share_lists(pcfg_reader *reader);

/* read_axial.c: for pcfg_family::model_hook. */
void pcfg_read_axes_dims(pcfg_reader *reader);
void pcfg_read_axes_dims_and_single_layers(pcfg_reader *reader);
void pcfg_share_pairs_in_thirds(pcfg_reader *reader);

/* read_biases.c: for pcfg_family::model_hook. */
void pcfg_use_alibi(pcfg_reader *reader);
void pcfg_read_multi_query_and_alibi(pcfg_reader *reader);
void pcfg_read_alibi_in_attn_config(pcfg_reader *reader);
void pcfg_use_t5_bias(pcfg_reader *reader);
void pcfg_add_fixed_t5_bias(pcfg_reader *reader);

/* read_remote.c: for the entries of remote.c. */
void pcfg_choose_alibi_by_hidden_size(pcfg_reader *reader);
void pcfg_read_rope_ratio_and_query_groups(pcfg_reader *reader);
void pcfg_read_rotary_object(pcfg_reader *reader);
void pcfg_read_dynamic_ntk_and_logn(pcfg_reader *reader);
void pcfg_read_swa_keys(pcfg_reader *reader);
void pcfg_read_block_configs(pcfg_reader *reader);

/* read_towers.c: for pcfg_tower::layer_hook. */
void pcfg_keep_encoder_layers(pcfg_reader *reader);
void pcfg_keep_decoder_layers(pcfg_reader *reader);
void pcfg_index_every_layer(pcfg_reader *reader);
void pcfg_index_every_layer_by_indexer_keys(pcfg_reader *reader);
void pcfg_index_every_fourth_layer(pcfg_reader *reader);
void pcfg_index_by_topk_pattern(pcfg_reader *reader);
void pcfg_index_lightly_compressed_layers(pcfg_reader *reader);
void pcfg_index_sparse_layers(pcfg_reader *reader);

#endif
