/* One GGUF model on its way to a description: sizes and layers, the scaling, the architecture's
 * hook, then each layer's options. */
#ifndef POSENC_CONFIG_GGUF_READER_H
#define POSENC_CONFIG_GGUF_READER_H

#include "architecture.h"
#include "file.h"

enum { GGUF_MAX_LAYERS = 1024, GGUF_FULL = 0, GGUF_SLIDING = 1, GGUF_KINDS = 2 };

/* What full and sliding layers each have for themselves. */
typedef struct {
    int64_t dim, rotary_dim;
    double base;
} pcfg_gguf_kind;

typedef struct {
    double factor; /* 1 for none. */
    bool is_yarn, is_longrope, no_truncate;
    int64_t original_length;
    double beta_fast, beta_slow;
    double mscale, mscale_all_dim; /* YaRN's amplitude is the ratio of their corrections. */
    double attention_factor;       /* Multiplies the amplitude. */
} pcfg_gguf_scaling;

struct pcfg_gguf_reader {
    pcfg_gguf file;
    const pcfg_gguf_architecture *architecture;
    bool is_forced; /* The caller chose the architecture, and the file names another. */
    int32_t layers, decoder_layers;
    int64_t positions, hidden;

    int32_t heads[GGUF_MAX_LAYERS], key_heads[GGUF_MAX_LAYERS]; /* Both 0 without attention. */
    int32_t slides[GGUF_MAX_LAYERS], rotates[GGUF_MAX_LAYERS];
    int32_t scratch[GGUF_MAX_LAYERS];

    pcfg_gguf_kind kinds[GGUF_KINDS];
    pcfg_gguf_scaling scaling;
    posenc_rope_options rotations[GGUF_KINDS]; /* Zero for a kind of which no layer rotates. */
    posenc_temperature_options temperature;
    bool only_nope_has_temperature;
    bool adds_table;
    double max_alibi_bias; /* 0 for none. */
};

static inline bool pcfg_gguf_has(const pcfg_gguf_reader *reader, uint32_t traits) {
    return (reader->architecture->traits & traits) != 0;
}

pcfg_gguf_hook pcfg_gguf_read_layers, pcfg_gguf_read_scaling, pcfg_gguf_fit_rotations,
    pcfg_gguf_check_unread;

/* unread.c: refuses a key or a tensor that is not followed, or warns if the caller chose the
 * architecture. */
void pcfg_gguf_object_to(const pcfg_gguf_reader *reader, const char *name);

/* axes.c */
void pcfg_gguf_fit_axes(pcfg_gguf_reader *reader, posenc_rope_options *options);

#endif
