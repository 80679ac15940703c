/* The one way from facts to a description, whatever file the facts came from. catalogue/facts.c
 * lists the facts. */
#ifndef POSENC_CONFIG_RESOLVER_H
#define POSENC_CONFIG_RESOLVER_H

#include "rules/rules.h"

typedef enum { KIND_FULL, KIND_SLIDING, KIND_NO_ATTENTION } pcfg_kind;

/* The facts that are read for every layer. Layers that agree in these form a group, and every other
 * fact is read once for the group. */
typedef struct {
    pcfg_kind kind;
    bool rotates, in_encoder;
    int64_t heads, key_heads, dim;
    double base, fraction, softmax_scale;

    /* Of the first layer with this group. */
    pcfg_value block;
    pcfg_text rope_type, scaling;
} pcfg_group;

typedef struct {
    pcfg_rules rules;
    int64_t hidden, layers, encoder_layers, positions;
    json_object **overrides; /* NULL, or for each layer NULL or an object with its own sizes. */
    pcfg_group *groups;      /* The facts of each group in the description. */
} pcfg_resolver;

/* layers.c */

/* Returns a resolver with no rules yet, or NULL after a fault. */
pcfg_resolver *pcfg_create_resolver(posenc_config *config);
void pcfg_destroy_resolver(pcfg_resolver *resolver);
/* Describes the model itself. */
void pcfg_resolve(pcfg_resolver *resolver);
/* Adds the towers that the model's own keys describe. It overwrites the model's groups. */
void pcfg_resolve_towers(pcfg_resolver *resolver);

/* Each of these reads the facts of the layer at hand. */

/* rotation.c */
void pcfg_resolve_rotation(pcfg_rules *rules, pcfg_group *group, posenc_rope_options *options);
/* scaling.c */
void pcfg_resolve_scaling(pcfg_rules *rules, posenc_rope_options *options);
/* biases.c: all that a layer may have beside a rotation. */
void pcfg_resolve_biases(pcfg_rules *rules, const pcfg_group *group, pcfg_layer *layer);
/* embedding.c: returns the positions of what the model adds to its embeddings, or 0. */
int64_t pcfg_resolve_embedding(pcfg_rules *rules);
/* placement.c: leaves the description's placement alone unless the rules have one. */
void pcfg_resolve_placement(pcfg_rules *rules);

/* handles.c */

/* Returns the rotation's softmax multiplier. */
double pcfg_check_rotation(pcfg_rules *rules, const posenc_rope_options *options);
/* Lists the frequencies, under a scaling that does not follow the sequence length. */
void pcfg_make_explicit(pcfg_rules *rules, posenc_rope_options *options);
void pcfg_check_relative(pcfg_rules *rules, posenc_relative_options options);

#endif
