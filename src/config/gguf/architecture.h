/* What llama.cpp knows of an architecture's positions, and its files leave unsaid. */
#ifndef POSENC_CONFIG_GGUF_ARCHITECTURE_H
#define POSENC_CONFIG_GGUF_ARCHITECTURE_H

#include <stdint.h>

typedef enum {
    /* The rotation. With neither pairing there is none. */
    HALF_PAIRS = 1 << 0,
    ADJACENT_PAIRS = 1 << 1,
    SECTIONS = 1 << 2,          /* Runs of pairs follow the axes. */
    SECTIONS_IN_TURN = 1 << 3,  /* Pairs take the axes in turn. */
    SECTIONS_IF_GIVEN = 1 << 4, /* Runs, with half pairs, in a file that has sections. */
    LAST_CHANNELS = 1 << 5,     /* The end of a head rotates, not its start. */
    LATENT_ATTENTION = 1 << 6,  /* The key sizes are the cache's, and `_mla` ones the heads'. */
    NEVER_SCALED = 1 << 7,      /* No key of a scaling is read. */
    FREQUENCY_FACTORS = 1 << 8, /* Reads rope_freqs. */
    LENGTH_FACTORS = 1 << 9,    /* Reads the short and long factors; beside those, for longrope. */
    NEVER_TRUNCATES = 1 << 10,  /* By default, the ends of YaRN's ramp are not rounded. */
    SCALES_SOFTMAX = 1 << 11,   /* YaRN's correction goes into the softmax scale, squared. */
    READS_MSCALE_TENTH = 1 << 12, /* yarn_log_multiplier is a tenth of mscale_all_dim. */

    /* Which layers slide: all but the last of each period, unless the file lists them. */
    FULL_LAYER_FIRST = 1 << 13,
    SLIDES_IF_WINDOW = 1 << 14, /* None do without a window. */
    LISTS_SLIDING = 1 << 15,    /* The list is required. */

    /* How sliding layers differ from the others. */
    SLIDING_BASE = 1 << 16,       /* The file may give them a base. */
    SLIDING_BASE_10000 = 1 << 17, /* Which is otherwise 10,000. */
    SLIDING_UNSCALED = 1 << 18,   /* They keep their frequencies. */
    SLIDING_PLAIN = 1 << 19,      /* They keep their frequencies, and an amplitude of 1. */
    SLIDING_WITHOUT_FACTORS = 1 << 20,

    /* Which layers rotate, if not all. */
    ONLY_SLIDING_ROTATE = 1 << 21,
    EACH_FOURTH_IS_NOPE = 1 << 22,
    READS_ROPE_PATTERN = 1 << 23,
    ROTATES_IF_FINETUNED = 1 << 24, /* A false rope.scaling.finetuned turns all off. */

    /* All else. */
    FIXED_ALIBI = 1 << 25, /* With a greatest bias of 8. */
    READS_ALIBI = 1 << 26, /* With the file's greatest bias, if that is above 0. */
    T5_BIAS = 1 << 27,
    POSITION_TABLE = 1 << 28, /* Adds a learned table to the embeddings. */
    LINEAR_LAYERS = 1 << 29,  /* Only the last layer of each interval attends, or those listed. */
    NO_ATTENTION = 1 << 30
} pcfg_gguf_trait;

typedef struct pcfg_gguf_reader pcfg_gguf_reader;
typedef void pcfg_gguf_hook(pcfg_gguf_reader *reader);

typedef struct {
    const char *name;
    uint32_t traits;
    int32_t period;       /* Of the sliding layers or the linear ones, if the file gives none. */
    pcfg_gguf_hook *hook; /* Amends what the traits gave. */
    const char *refusal;  /* Why it cannot be read. */
} pcfg_gguf_architecture;

/* Returns NULL for an unknown name. */
const pcfg_gguf_architecture *pcfg_gguf_architecture_named(const char *name);

/* hooks.c */
pcfg_gguf_hook pcfg_gguf_add_decoder, pcfg_gguf_add_table_if_there, pcfg_gguf_apply_alpha,
    pcfg_gguf_attend_without_ffn, pcfg_gguf_baichuan, pcfg_gguf_cogvlm, pcfg_gguf_deepseek2,
    pcfg_gguf_deepseek2_ocr, pcfg_gguf_deepseek4, pcfg_gguf_exaone4, pcfg_gguf_grok,
    pcfg_gguf_halve_full_rotation, pcfg_gguf_leave_decision_head, pcfg_gguf_llama4,
    pcfg_gguf_mistral3, pcfg_gguf_mistral4, pcfg_gguf_repeat_loops, pcfg_gguf_rotate_dense_lead,
    pcfg_gguf_smallthinker;

#endif
