/* What a key says of positions, going by its name alone. Its family may never have heard of it. */
#ifndef POSENC_CONFIG_MEANING_H
#define POSENC_CONFIG_MEANING_H

#include <stdbool.h>

typedef enum {
    MEANS_NOTHING,
    MEANS_HIDDEN,
    MEANS_LAYERS,
    MEANS_CONTEXT_LENGTH,
    MEANS_HEADS,
    MEANS_KEY_HEADS,
    MEANS_GROUPED_KEYS,
    MEANS_HEAD_DIM,
    MEANS_LAYER_KINDS,
    LAST_SIZE_MEANING = MEANS_LAYER_KINDS,
    MEANS_ROTATES,
    MEANS_DOES_NOT_ROTATE,
    MEANS_ALIBI,
    MEANS_BASE,
    MEANS_FRACTION,
    MEANS_WIDTH,
    MEANS_INTERLEAVED,
    MEANS_HALF_PAIRS,
    MEANS_ORIGINAL_LENGTH,
    MEANS_FACTOR,
    MEANS_AXES,
    MEANS_SOMETHING_ELSE
} pcfg_meaning;

/* Every key of a rope block means something. */
pcfg_meaning pcfg_meaning_of(const char *key, bool is_in_block);

/* Whether the key has one of the space-separated `words`, between its underscores. */
bool pcfg_mentions(const char *key, const char *words);
bool pcfg_mentions_rotation(const char *key);

#endif
