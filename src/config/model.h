/* A config on its way from JSON to options: sizes, then a plan for each layer, then encodings. */
#ifndef POSENC_CONFIG_MODEL_H
#define POSENC_CONFIG_MODEL_H

#include "family.h"
#include "values.h"

#include <posenc/config.h>

enum {
    MAX_LAYERS = 65536,
    MAX_VARIANTS = 256,
    MAX_HEADS = 65536,
    MAX_HEAD_DIM = 65536,
    MAX_ROTARY_DIM = 8192,
    MAX_HIDDEN = 1 << 24
};
#define MAX_POSITIONS ((int64_t)1 << 32)

/* All that may differ from layer to layer. */
typedef struct {
    pcfg_kind kind;
    int32_t encodings;
    bool in_encoder;
    int64_t heads, key_heads, dim;
    double theta, partial; /* 0: those of its kind. */
} pcfg_plan;

/* What layers with one plan resolve to. Unused options are zero, and equal arrays are one array. */
typedef struct {
    posenc_config_layer_info info;
    posenc_rope_options rope;
    posenc_alibi_options alibi;
    posenc_t5_options t5;
    posenc_temperature_options temperature;
} pcfg_variant;

typedef struct pcfg_array pcfg_array;

struct posenc_config {
    posenc_config_info info;
    uint8_t *layer_variants; /* For each layer, an index into `variants`. */
    pcfg_variant *variants;
    pcfg_array *arrays; /* All that the options point to. */
    const char *warning;
};

/* The rope parameters of one kind of layer, before they are fitted to a head's width. */
typedef struct {
    bool is_read;
    pcfg_scope block;
    posenc_rope_options options;
    double partial; /* 0: none is given, and the family has no default. */
    pcfg_value partial_source;
    posenc_temperature_options temperature;
} pcfg_rope;

struct pcfg_model {
    posenc_config *config;
    const pcfg_family *family;
    pcfg_scope scope; /* The text model's keys. */
    int64_t hidden, layers, positions;
    int64_t encoder_layers; /* The first layers, whose bias is bidirectional. */
    int64_t rotary_dim;     /* Where a key gives it directly; else 0. */
    pcfg_value dim_source;  /* The key to blame for a head's width. */
    pcfg_value rotary_source;
    pcfg_value other_theta; /* A base from a place that transformers overlooks, */
    pcfg_scope other_scope; /* and that place. */
    pcfg_plan usual;        /* What each plan starts as. */
    pcfg_plan *plans;
    pcfg_rope ropes[ATTENDING_KINDS];
    /* For the layers that have these encodings. */
    posenc_alibi_options alibi;
    posenc_t5_options t5;
    posenc_temperature_options temperature;
};

static inline bool pcfg_has(const pcfg_model *model, uint32_t traits) {
    return (model->family->traits & traits) != 0;
}

/* storage.c. Each returns NULL after a fault. */
void *pcfg_allocate(pcfg_model *model, size_t count, size_t size);
/* Returns a copy that lives as long as the config; the same one for the same bytes. */
const void *pcfg_keep(pcfg_model *model, const void *data, size_t bytes);

/* resolve.c: fills an empty config. `family` is NULL, or overrides the model type. */
void pcfg_resolve(posenc_config *config, json_object *root, const char *family,
                  posenc_error *fault);

/* shape.c */
void pcfg_read_shape(pcfg_model *model);
/* Refuses `hidden` if the head width that was derived from it is out of range. */
bool pcfg_check_split_dim(const pcfg_model *model, pcfg_value hidden);
void pcfg_read_layer_shapes(pcfg_model *model);

/* schedule.c */
void pcfg_plan_layers(pcfg_model *model);
/* Whether the list is there, with an entry for each layer. Any other length is a fault. */
bool pcfg_lists_layers(const pcfg_model *model, pcfg_value list);
/* Gives `kind` to the layers in a list that counts from `first`. */
void pcfg_mark_layers(pcfg_model *model, pcfg_value indices, int64_t first, pcfg_kind kind);

/* rope_block.c: reads a kind's parameters on first use. */
const pcfg_rope *pcfg_rope_of(pcfg_model *model, pcfg_kind kind);
/* The block that is in force: `rope_scaling`, or else `rope_parameters`. */
pcfg_value pcfg_rope_block(const pcfg_model *model);
double pcfg_read_base(pcfg_value value, double fallback);

/* scaling.c: reads the scaling and the temperature of `rope->block`, and refuses other keys. */
void pcfg_read_scaling(pcfg_model *model, pcfg_rope *rope, bool per_kind);

/* rotation.c */
void pcfg_fit_rotation(pcfg_model *model, const pcfg_plan *plan, posenc_rope_options *options);
/* Makes the frequencies explicit. Pair i gets `sign` times that of pair `order[i]`, or its own. */
void pcfg_rearrange_frequencies(pcfg_model *model, const pcfg_rope *rope, const int32_t *order,
                                double sign, posenc_rope_options *options);

/* axes.c */
void pcfg_fit_axes(pcfg_model *model, const pcfg_rope *rope, posenc_rope_options *options);

#endif
