/* What a model type's code decides and its config.json does not say. */
#ifndef POSENC_CONFIG_FAMILY_H
#define POSENC_CONFIG_FAMILY_H

#include "model/placement.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct pcfg_reader pcfg_reader;

/* Spells JSON without escapes. */
#define JSON(...) #__VA_ARGS__

/* The kinds of layer. The first two attend, and may have rope parameters of their own. */
typedef enum { KIND_FULL, KIND_SLIDING, KIND_NO_ATTENTION } pcfg_kind;
enum { ATTENDING_KINDS = KIND_NO_ATTENTION };

/* A set of the traits below. They are macros, since an enum ends at 31 bits. */
typedef uint64_t pcfg_traits;
#define TRAIT(bit) ((pcfg_traits)1 << (bit))

/* Which channels rotate. By default all do, and channel i is paired with i + half. */
#define INTERLEAVED_PAIRS TRAIT(0)
/* Pairs are interleaved unless that key is false or null. */
#define READS_ROPE_INTERLEAVE TRAIT(1)
#define TURNS_BACKWARD TRAIT(2)
#define ROTATES_LAST_CHANNELS TRAIT(3)
#define IGNORES_TOP_LEVEL_SHARE TRAIT(4) /* Only a rope block's `partial_rotary_factor` counts. */
/* As in DeepSeek V2: `qk_rope_head_dim` rotated channels follow `qk_nope_head_dim` others, and
 * `mscale_all_dim` scales the softmax. */
#define LATENT_ATTENTION TRAIT(5)

/* Which layers have an encoding. By default each one that attends rotates. */
#define NEVER_ROTATES TRAIT(10)
#define ONLY_SLIDING_LAYERS_ROTATE TRAIT(11)
#define T5_TABLE_PER_LAYER TRAIT(12)

/* Heads. By default `head_dim` and `num_key_value_heads` are read, and a null is no value. */
#define HEADS_SPLIT_HIDDEN TRAIT(20) /* A head is always hidden_size / heads wide. */
#define NULL_HEAD_DIM_SPLITS_HIDDEN TRAIT(21)
#define UNGROUPED_KEYS TRAIT(22) /* There are always as many key heads as query heads. */
#define NULL_UNGROUPS_KEYS TRAIT(23)
#define READS_PER_LAYER_CONFIG TRAIT(24)
#define IGNORES_HIDDEN_SIZE TRAIT(25) /* That is its output's width. Only its own key counts. */

/* The rope block. By default it may name any of transformers' scalings. */
#define REFUSES_ROPE_BLOCK TRAIT(30)
#define REFUSES_SCALING TRAIT(31)
#define YARN_MEANS_LONGROPE TRAIT(32)
#define READS_NTK_ALPHA TRAIT(33)             /* A dynamic block with `alpha` is plain NTK. */
#define READS_SHORT_AND_LONG_MSCALE TRAIT(34) /* They are LongRoPE's two amplitudes. */
#define READS_LLAMA_4_SCALING_BETA TRAIT(35)  /* It gives the queries a temperature. */
#define REQUIRES_THETA TRAIT(36)

/* The added embedding. */
#define FIRST_ROW_FOLLOWS_PAD_TOKEN TRAIT(40)   /* It is `pad_token_id` + 1. */
#define MAX_POSITIONS_COUNTS_ALL_ROWS TRAIT(41) /* Those before the first, too. */
#define SCALES_TOKENS TRAIT(42)                 /* By the root of their width, before the sum. */
#define READS_SCALE_EMBEDDING TRAIT(43)         /* That key turns the last on or off. */
#define ZERO_ROW_AT_PAD_TOKEN TRAIT(44)
/* By default a grid of patches is resampled bicubically. */
#define RESAMPLES_BILINEARLY TRAIT(45)
#define RESAMPLES_WITH_ANTIALIAS TRAIT(46)
#define RESAMPLES_CORNER_TO_CORNER TRAIT(47)
/* The class token's row follows the patches', and the table is never resampled. */
#define CLASS_TOKEN_COMES_LAST TRAIT(48)

/* The whole model. */
/* Its decoder's layers follow its encoder's. Each is a tower. */
#define ENCODER_DECODER TRAIT(50)

/* A family's own names for the usual keys, which it also reads. */
typedef struct {
    const char *hidden, *layers, *heads, *key_heads, *head_dim, *positions;
    const char *decoder_layers, *decoder_heads, *embedding_dim; /* These have no usual key. */
    const char *patches;
} pcfg_size_keys;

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
    const char *theta_alias, *partial_key;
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
    bool theta_lists; /* The top-level base may be a list, which the `layer_hook` reads. */
} pcfg_rope_keys;

/* How pairs are shared out between the axes of a position. */
typedef enum {
    AXES_SINGLE,
    AXES_SECTIONS, /* Time, rows, columns. */
    AXES_CYCLED,   /* The three in turn. */
    AXES_ROW_COLUMN_CYCLED_THEN_TIME,
    AXES_TWO_IN_TURN,
    /* Those of towers. Unless a hook gives the sections, two axes have half of the pairs each. */
    AXES_AXIAL,           /* Each axis has the frequencies of a rotation of its own width. */
    AXES_AXIAL_IN_BLOCKS, /* And its pairs lie within its own channels. */
    AXES_AXIAL_IN_TURNS,  /* And they count turns, not radians. */
    AXES_EVEN_THEN_ODD    /* The first axis takes a whole head's even frequencies. */
} pcfg_axes;

/* What is added to the embeddings. Sinusoids put all sines before all cosines. */
typedef enum {
    NO_EMBEDDING,
    LEARNED_TABLE,
    MARIAN_SINUSOIDS,
    GRID_SINUSOIDS,   /* The same for the column, and then for the row. */
    FAIRSEQ_SINUSOIDS /* Their slowest frequency is exactly 1 / base. */
} pcfg_embedding;

typedef void pcfg_hook(pcfg_reader *reader);

typedef struct {
    const char *name;
    const char *same_as; /* Another family, whose entry stands for the rest of this one. */

    /* Defaults for absent keys. Without one, hidden, layers and heads are required, key_heads is
     * heads, head_dim is hidden / heads, and the decoder has the encoder's sizes. */
    int32_t hidden, layers, heads, key_heads, head_dim, positions;
    int32_t decoder_layers, decoder_heads;
    int32_t encoder_positions;      /* `max_source_positions`, for an `encoder_embedding`. */
    int32_t image_size, patch_size; /* They give the positions, with `class_tokens`. */
    int32_t patches;                /* `num_patches`, which gives a square grid in their place. */
    int32_t class_tokens;
    int32_t first_row;   /* Of the embedding, for position 0. */
    double theta;        /* The base. 0: 10,000. */
    double share;        /* Of a head that rotates. 0: it reads no `partial_rotary_factor`. */
    int32_t sections[3]; /* `mrope_section` */
    pcfg_axes axes;
    const char *defaults; /* JSON, for any other keys. */
    /* Keys that published configs carry, which look positional and mean nothing to this tower. */
    const char *idle_keys;

    pcfg_traits traits;
    pcfg_embedding embedding, encoder_embedding; /* With one, only `axes` makes layers rotate. */
    const char *table_refusal;        /* Why the table that it adds cannot be described. */
    const char *other_embedding_type; /* A `position_embedding_type` that replaces the table. */
    const pcfg_size_keys *size_keys;
    const pcfg_rope_keys *rope_keys;
    const pcfg_schedule *schedule; /* NULL: all layers are alike. */
    pcfg_hook *model_hook;         /* Runs once the sizes are read, and may change them. */
    pcfg_hook *layer_hook;   /* Runs once each layer has a plan, and may change single ones. */
    pcfg_hook *read_instead; /* Replaces all those steps, and fills the description itself. */
} pcfg_family;

/* A model type that holds a text model's config. */
typedef struct {
    const char *name;
    const char *inner; /* The model type inside. NULL: the config must name it. */
    enum {
        NESTED,            /* It is always `inner`. */
        NESTED_OR_FLAT,    /* The same, and its keys may be at the top level instead. */
        NESTED_OF_ANY_TYPE /* The nested config may name another. */
    } form;
    const char *inner_alias; /* Another name that it takes to mean `inner`. */
    const char *key;         /* NULL: "text_config". */
    const char *winning_key; /* An older one, whose object replaces that of `key` whole. */
    const char *defaults;    /* JSON: defaults that come before the text model's own. */
    const char *idle_keys;   /* As a family's, for the keys beside the nested config. */
} pcfg_wrapper;

/* A further part of a model. It is read as a model of its own, and may fail alone. */
typedef struct {
    const char *name;
    const char *of;          /* The model types that have it, between spaces. */
    const char *key;         /* The object with its keys. NULL: they are among its holder's. */
    const char *winning_key; /* As a wrapper's. */
    const char *family;    /* NULL: its holder's, or under a `key` the one that the object names. */
    pcfg_hook *layer_hook; /* Runs after the family's own. */
    pcfg_traits of_trait;  /* Each family with this trait has it too. */
    bool of_any_type;      /* The object's `model_type`, if it has one, comes before `family`. */
    /* An indexer's default heads, and INTERLEAVED_PAIRS or ROTATES_LAST_CHANNELS if it has them. */
    int32_t heads;
    pcfg_traits traits;
} pcfg_tower;

/* How some model types place grids. The sizes are defaults, and 0 where the key is not read. */
typedef struct {
    const char *of; /* The model types, between spaces. */
    pcfg_placement rule;
    int32_t window_size, image_size, patch_size; /* In pixels. */
    const char *refused_switch;                  /* A key that turns on another rule. */
} pcfg_placement_row;

/* Each table ends with an entry that has no name. */
extern const pcfg_placement_row pcfg_placements[];
extern const pcfg_family pcfg_vision_families[];
extern const pcfg_family pcfg_text_families[];
extern const pcfg_family pcfg_remote_families[];
extern const pcfg_family pcfg_embedding_families[];
extern const pcfg_wrapper pcfg_wrappers[];
extern const pcfg_tower pcfg_towers[];

/* lookup.c. Each returns NULL or false for an unknown name. */
bool pcfg_ships_own_code(const char *name);
bool pcfg_find_family(const char *name, pcfg_family *family);
const pcfg_wrapper *pcfg_find_wrapper(const char *name);

#endif
