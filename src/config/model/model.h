/* The description of a model, whatever file it came in: layers with their options, warnings, and
 * named towers, each a description again. The resolver fills it, and the queries read it alone.
 *
 * Each function records a failure in the description's `fault`, and does nothing after one.
 */
#ifndef POSENC_CONFIG_MODEL_H
#define POSENC_CONFIG_MODEL_H

#include "fault.h"
#include "placement.h"

#include <fenv.h>
#include <posenc/config.h>

/* This library sees only the core's public headers. tests/config/same_limits.c holds the limits
 * that the two share to the core's. */
enum {
    MAX_LAYERS = 65536,
    MAX_GROUPS = 256,
    MAX_HEADS = 65536,
    MAX_HEAD_DIM = 65536,
    MAX_ROTARY_DIM = 8192,
    MAX_EMBEDDING_DIM = 65536,
    MAX_AXES = 8,
    MAX_HIDDEN = 1 << 24,
    MAX_WARNINGS = 64
};
#define MAX_POSITIONS ((int64_t)1 << 32)

/* The resolver sets the sizes in `info` (0 heads without attention), and the options of the
 * encodings that the layer has. The rest stays zero. Arrays come from pcfg_keep(). */
typedef struct {
    posenc_config_layer_info info;
    posenc_rope_options rope;
    posenc_alibi_options alibi;
    posenc_t5_options t5;
    posenc_relative_options relative;
    posenc_temperature_options temperature;
} pcfg_layer;

typedef struct pcfg_array pcfg_array;

/* A run of characters that need not end in a NUL. */
typedef struct {
    const char *start;
    size_t length;
} pcfg_text;

struct posenc_config {
    posenc_error fault; /* The model's fails the load, and a tower's posenc_config_tower(). */
    pcfg_placement placement;
    posenc_error placement_fault; /* It fails only the placing of a grid. */
    posenc_config_info info;
    bool has_t5_table_per_layer;    /* Then no layer can share another's handles. */
    posenc_learned_options learned; /* Each is zero unless it is added to the embeddings. */
    posenc_sinusoidal_options sinusoidal;
    pcfg_text table_refusal, sinusoid_refusal; /* Why what is added cannot be described. */
    /* The layers of a group have the same facts. Groups with equal options have equal pointers. */
    const pcfg_layer *groups[MAX_GROUPS];
    int32_t first_layers[MAX_GROUPS], group_count;
    uint8_t *group_of_layer;

    /* Only this folder touches the rest. */
    const char *warnings[MAX_WARNINGS];
    const char *name; /* Of a tower. */
    posenc_config *first_tower, *next_tower;
    pcfg_array *arrays; /* All that the pointers above and in the options lead to. */
};

/* Starts a public call that computes. Returns the host's settings, for fesetenv() at its end. */
static inline fenv_t pcfg_round_to_nearest(void) {
    fenv_t hosts;
    fegetenv(&hosts);
    fesetround(FE_TONEAREST);
    return hosts;
}

/* Returns an empty description, or NULL after a fault. */
posenc_config *pcfg_create(posenc_error *fault);
/* Hands a filled description to the caller, or else destroys it and hands over its fault. */
posenc_status pcfg_finish(posenc_config *config, posenc_config **result, posenc_error *error);

/* Returns an empty tower to fill, or NULL after a fault or if there is one of that static name. */
posenc_config *pcfg_add_tower(posenc_config *config, const char *name);

/* `family` is static, or comes from pcfg_keep(). Each layer must then be given a group. */
void pcfg_begin_layers(posenc_config *config, const char *family, int64_t layers,
                       int64_t max_positions);
/* Completes a layer's options, and stores them as the next group. */
void pcfg_add_group(posenc_config *config, int32_t first_layer, pcfg_layer *layer);
/* Copies a tower's layers, as those from `first` on. */
void pcfg_copy_layers(posenc_config *config, int32_t first, const posenc_config *tower);

/* Adds a warning, unless it has been given already. */
void pcfg_warn(posenc_config *config, const char *format, ...) PCFG_PRINTF(2, 3);

/* Returns zeroed memory that the caller frees, or NULL after a fault. */
void *pcfg_allocate(posenc_config *config, size_t count, size_t size);
/* Returns a copy that lives as long as the config, the same one for the same bytes, or NULL. */
const void *pcfg_keep(posenc_config *config, const void *data, size_t bytes);
/* As pcfg_keep(), for memory from pcfg_allocate(), which may be NULL. */
const void *pcfg_keep_and_free(posenc_config *config, void *data, size_t bytes);

#endif
