/* What a model type's code decides and its config.json does not say. */
#ifndef POSENC_CONFIG_FAMILY_H
#define POSENC_CONFIG_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pcfg_model pcfg_model;

/* Spells JSON without escapes. */
#define JSON(...) #__VA_ARGS__

/* The kinds of layer. The first two attend, and may have rope parameters of their own. */
typedef enum { KIND_FULL, KIND_SLIDING, KIND_NO_ATTENTION } pcfg_kind;
enum { ATTENDING_KINDS = KIND_NO_ATTENTION };

enum pcfg_traits {
    INTERLEAVED = 1 << 0,    /* Pairs adjacent channels, not the two halves. */
    INTERLEAVE_KEY = 1 << 1, /* Interleaved unless `rope_interleave` is false. */
    REVERSED = 1 << 2,       /* Turns by the negative angle. */
    TRAILING = 1 << 3,       /* The rotated channels are the last of a head. */
    /* DeepSeek's attention: `qk_rope_head_dim` rotated channels follow `qk_nope_head_dim` others,
     * and `mscale_all_dim` scales the softmax. */
    LATENT = 1 << 4,
    NO_ROPE = 1 << 5,
    SLIDING_ROPE = 1 << 6,    /* Only sliding layers rotate. */
    UNSCALED = 1 << 7,        /* Has no scalings. */
    FIXED_ROPE = 1 << 8,      /* Has no rope block at all. */
    SPLIT_HEADS = 1 << 9,     /* A head is always hidden_size / heads wide. */
    NULL_SPLITS = 1 << 10,    /* So it is under a null `head_dim`, whatever the default. */
    UNGROUPED = 1 << 11,      /* Has as many key heads as query heads. */
    NULL_UNGROUPS = 1 << 12,  /* So it has under a null `num_key_value_heads`. */
    LAYER_SHAPES = 1 << 13,   /* `per_layer_config` may change a layer's heads. */
    NTK_ALPHA = 1 << 14,      /* A dynamic block with `alpha` is plain NTK. */
    LENGTH_MSCALES = 1 << 15, /* The amplitude is `short_mscale` or `long_mscale`. */
    QUERY_BETA = 1 << 16,     /* Has the temperature `llama_4_scaling_beta`. */
    YARN_IS_LONGROPE = 1 << 17,
    FORCED_PARTIAL = 1 << 18 /* Overrides the top-level `partial_rotary_factor`. */
};

/* A family's own names for the usual keys, which it also reads. */
typedef struct {
    const char *hidden, *layers, *heads, *key_heads, *head_dim, *positions;
} pcfg_aliases;

/* Which layer is of which kind. Each source gives way to the one above it.
 * In a pattern, G is a full layer, L a sliding one, and M one without attention. */
typedef struct {
    const char *list_key, *list_alias; /* A list with each layer's type. */
    const char *indices_key;           /* A list of the layers that attend. */
    /* A pattern, or a period, whose full layer is first or last as it is in `cycle`. */
    const char *pattern_key;
    const char *prefix, *cycle; /* The default: one pattern once, then another over and over. */
    enum { LAST_AS_IS, LAST_FULL_IF_NONE_IS, LAST_FULL_BY_DEFAULT, LAST_ALWAYS_FULL } last;
    enum {
        LIST_EXACT,
        LIST_PADDED, /* It goes on to layers for multi-token prediction. */
        LIST_COUNTS, /* It, or the pattern, decides the number of layers. */
        LIST_CYCLES
    } list;
} pcfg_schedule;

/* Where the rope parameters are, if not all in one block with the usual keys beside it. */
typedef struct {
    const char *block_names[ATTENDING_KINDS]; /* `rope_parameters` has a block for each kind. */
    const char *theta_keys[ATTENDING_KINDS];  /* Top-level keys for what a block leaves out. */
    const char *partial_key;
    double sliding_theta, sliding_partial; /* The sliding layers' own defaults. */
    /* The kinds that a single block, in the old spelling, applies to. */
    enum {
        SCALES_NONE,
        SCALES_FULL,
        SCALES_BOTH,
        /* The full layers. It may be `rope_parameters` too, its base is not read, and its YaRN has
         * no amplitude by default. */
        SCALES_COMPRESSED
    } single_block;
    bool theta_lists; /* The top-level base may be a list, which the family's `adjust` reads. */
} pcfg_spelling;

/* How pairs are shared out between the axes of a position. */
typedef struct {
    enum {
        AXES_SINGLE,
        AXES_SECTIONS,    /* Time, rows, columns. */
        AXES_CYCLED,      /* The three in turn. */
        AXES_SPACE_FIRST, /* Rows and columns in turn, then time. */
        AXES_DEALT,       /* As the last, with the row pairs moved before the column pairs. */
        AXES_ALTERNATE    /* Two axes in turn, without sections. */
    } layout;
    int32_t sections[3]; /* The default `mrope_section`. */
} pcfg_axes;

/* Defaults for absent keys. Without one, key_heads is heads and head_dim is hidden / heads. */
typedef struct {
    int32_t hidden, layers, heads, key_heads, head_dim, positions;
} pcfg_shape;

typedef struct {
    const char *name;
    pcfg_shape shape;
    double theta;   /* The default base. 0: 10,000. */
    double partial; /* The default share of a head that rotates. 0: it reads no such factor. */
    uint32_t traits;
    pcfg_axes axes;
    const char *defaults; /* JSON: the defaults of any other keys. */
    const pcfg_aliases *aliases;
    const pcfg_schedule *schedule; /* NULL: all layers are alike. */
    const pcfg_spelling *spelling;
    void (*reshape)(pcfg_model *); /* Reads keys that change the model's sizes. */
    void (*adjust)(pcfg_model *);  /* Reads keys that change single layers. */
} pcfg_family;

/* A model type that holds a text model's config. */
typedef struct {
    const char *name;
    const char *inner; /* The model type inside. NULL: the config must name it. */
    enum {
        NESTED,         /* It is always `inner`. */
        NESTED_OR_FLAT, /* The same, and its keys may be at the top level instead. */
        NESTED_ANY      /* The nested config may name another. */
    } form;
    const char *inner_alias; /* Another name that it takes to mean `inner`. */
    const char *key;         /* NULL: "text_config". */
    const char *defaults;    /* JSON: defaults that come before the text model's own. */
} pcfg_wrapper;

/* Each returns NULL past the last. */
const pcfg_family *pcfg_family_at(size_t index);
const pcfg_wrapper *pcfg_wrapper_at(size_t index);

#endif
