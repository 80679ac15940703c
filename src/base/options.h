/* Checks of single options. Each failure names the option, its value and what is allowed. */
#ifndef PENC_BASE_OPTIONS_H
#define PENC_BASE_OPTIONS_H

#include <posenc/common.h>

/* Below `least` is malformed; above `most` is past a limit. */
posenc_status penc_check_count(const char *name, int64_t value, int64_t least, int64_t most,
                               posenc_error *error);

/* For enumerations, flags (0 to 1) and reserved fields (0 to 0). */
posenc_status penc_check_choice(const char *name, int32_t value, int32_t first, int32_t last,
                                posenc_error *error);

/* Finite, and positive or else zero for the default. */
posenc_status penc_check_positive(const char *name, double value, posenc_error *error);

/* A multiplier of either sign, which float32 arithmetic must be able to hold. */
posenc_status penc_check_scale(const char *name, double value, posenc_error *error);

static inline double penc_default(double value, double otherwise) {
    return value != 0 ? value : otherwise;
}

/* Resolves a `cache_positions` option for a cache that takes `position_bytes` for each. */
posenc_status penc_resolve_cache(int64_t requested, int64_t position_bytes, int64_t *positions,
                                 posenc_error *error);

#endif
