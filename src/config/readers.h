/* Readers for the keys that only a few families have. A family's row names those that it needs. */
#ifndef POSENC_CONFIG_READERS_H
#define POSENC_CONFIG_READERS_H

#include "family.h"

/* read_sizes.c: for pcfg_family::reshape. */
void pcfg_read_rotary_dim(pcfg_model *model);
void pcfg_read_checked_rotary_dim(pcfg_model *model);
void pcfg_read_rotary_switch(pcfg_model *model);
void pcfg_read_rope_switch(pcfg_model *model);
void pcfg_read_null_theta(pcfg_model *model);
void pcfg_read_attn_config(pcfg_model *model);
void pcfg_read_expert_heads(pcfg_model *model);
void pcfg_read_shared_attention(pcfg_model *model);
void pcfg_read_layer_cycles(pcfg_model *model);
void pcfg_read_double_layers(pcfg_model *model);
void pcfg_read_compressed_width(pcfg_model *model);

/* read_layers.c: for pcfg_family::adjust. */
void pcfg_read_no_rope_layers(pcfg_model *model);
void pcfg_read_irope(pcfg_model *model);
void pcfg_read_layer_thetas(pcfg_model *model);
void pcfg_read_layer_switches(pcfg_model *model);
void pcfg_read_null_window(pcfg_model *model);
void pcfg_read_null_blocks(pcfg_model *model);
void pcfg_read_null_local_theta(pcfg_model *model);
void pcfg_read_dense_prefix(pcfg_model *model);
void pcfg_read_cross_layers(pcfg_model *model);
void pcfg_read_attention_period(pcfg_model *model);
void pcfg_read_linear_attn_config(pcfg_model *model);
void pcfg_read_compress_ratios(pcfg_model *model);
void pcfg_read_global_heads(pcfg_model *model);
void pcfg_read_heads_per_layer(pcfg_model *model);
void pcfg_double_sliding_key_heads(pcfg_model *model);
void pcfg_read_layer_lists(pcfg_model *model);

/* read_biases.c: for pcfg_family::reshape. */
void pcfg_read_bloom(pcfg_model *model);
void pcfg_read_falcon(pcfg_model *model);
void pcfg_read_mpt(pcfg_model *model);
void pcfg_read_t5(pcfg_model *model);

#endif
