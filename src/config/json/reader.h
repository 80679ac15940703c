/* A model on its way from JSON to a description: sizes, then a plan for each layer, then encodings.
 */
#ifndef POSENC_CONFIG_READER_H
#define POSENC_CONFIG_READER_H

#include "families/family.h"
#include "model/model.h"
#include "values.h"

/* All that may differ from layer to layer. */
typedef struct {
    pcfg_kind kind;
    int32_t encodings;
    bool in_encoder;
    int64_t heads, key_heads, dim;
    double theta, partial; /* 0: those of its kind. */
} pcfg_plan;

/* The rope parameters of one kind of layer, before they are fitted to a head's width. */
typedef struct {
    bool is_read;
    pcfg_scope block;
    char source[sizeof(((pcfg_scope *)0)->path)]; /* The block's name, for messages. */
    const char *type_names;                       /* Those of its scaling. */
    posenc_rope_options options;
    double partial; /* 0: none is given, and the family has no default. */
    pcfg_value partial_source;
    posenc_temperature_options temperature;
} pcfg_rope;

struct pcfg_reader {
    posenc_config *config;
    pcfg_family *family;     /* A copy of its entry, which hooks may change. */
    bool is_forced;          /* The caller chose the family, and the file names another. */
    bool has_own_code;       /* It runs on code of its publisher's, which may read any key. */
    const pcfg_tower *tower; /* NULL for the model itself. */
    pcfg_scope scope;        /* The text model's keys. */
    int64_t hidden, layers, positions;
    bool states_positions;
    int64_t encoder_layers; /* The first layers, whose bias is bidirectional. */
    int64_t rotary_dim;     /* Where a key gives it directly; else 0. */
    pcfg_value dim_source;  /* The key to blame for a head's width. */
    pcfg_value rotary_source;
    pcfg_value other_theta; /* A base from a place that transformers overlooks, */
    pcfg_scope other_scope; /* and that place. */
    pcfg_plan usual;        /* What each plan starts as. */
    int64_t decoder_heads;
    posenc_config_layer_info indexer; /* Its heads, where this is an indexer's tower. */
    pcfg_plan *plans;
    int32_t first_layers[MAX_DISTINCT_LAYERS], distinct_plans; /* Where each plan first occurs. */
    pcfg_rope ropes[ATTENDING_KINDS];
    int32_t axial_sections[MAX_AXES], axial_count; /* Where a hook gives them. */
    /* For the layers that have these encodings. */
    posenc_alibi_options alibi;
    posenc_t5_options t5;
    posenc_temperature_options temperature;
};

static inline bool pcfg_has(const pcfg_reader *reader, pcfg_traits traits) {
    return (reader->family->traits & traits) != 0;
}

/* resolve.c: fills the description from the scope, by the steps that follow. */
void pcfg_resolve(pcfg_reader *reader);

/* shape.c */
void pcfg_read_shape(pcfg_reader *reader);
/* Refuses `hidden` if the head width that was derived from it is out of range. */
bool pcfg_check_split_dim(const pcfg_reader *reader, pcfg_value hidden);
void pcfg_read_layer_shapes(pcfg_reader *reader);

/* schedule.c */
void pcfg_plan_layers(pcfg_reader *reader);
/* Whether the list is there, with an entry for each layer. Any other length is a fault. */
bool pcfg_lists_layers(const pcfg_reader *reader, pcfg_value list);
/* Gives `kind` to the layers in a list that counts from `first`. */
void pcfg_mark_layers(pcfg_reader *reader, pcfg_value indices, int64_t first, pcfg_kind kind);

/* embedding.c */
void pcfg_read_embedding(pcfg_reader *reader);

/* rope_block.c: reads a kind's parameters on first use. */
const pcfg_rope *pcfg_rope_of(pcfg_reader *reader, pcfg_kind kind);
/* The block that is in force: `rope_scaling`, or else `rope_parameters`. */
pcfg_value pcfg_rope_block(const pcfg_reader *reader);

/* scaling.c: reads the scaling and the temperature of `rope->block`, and refuses other keys. */
void pcfg_read_scaling(pcfg_reader *reader, pcfg_rope *rope, bool per_kind);
bool pcfg_names_scaling(const pcfg_reader *reader, const pcfg_rope *rope, const char *name);

/* rotation.c */
void pcfg_fit_rotation(pcfg_reader *reader, const pcfg_plan *plan, posenc_rope_options *options);

/* axes.c */
void pcfg_fit_axes(pcfg_reader *reader, const pcfg_rope *rope, posenc_rope_options *options);

/* placement.c: gives the description the type's placement, if it has one. */
void pcfg_read_placement(posenc_config *config, const pcfg_scope *scope, const char *type);

/* unread.c: checks the keys of the model's own object, or of a wrapper's, against the layers. */
void pcfg_warn_of_unread_keys(const pcfg_reader *reader, const pcfg_scope *scope,
                              const char *idle_keys, bool has_sizes);

#endif
