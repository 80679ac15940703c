/* From RoPE's options to a frequency and an axis for each pair. */
#ifndef PENC_SCHEDULE_ROTATION_H
#define PENC_SCHEDULE_ROTATION_H

#include <posenc/rope.h>

/* The defaults of Llama 3 and YaRN. */
enum {
    PENC_LOW_FREQUENCY_FACTOR = 1,
    PENC_HIGH_FREQUENCY_FACTOR = 4,
    PENC_BETA_SLOW = 1,
    PENC_BETA_FAST = 32
};

/* What a scaling gives, besides frequencies. */
typedef struct {
    double amplitude;
    double softmax_multiplier;
    int64_t length; /* positions from here on need another handle; 0 if there are none */
} penc_scaling_effects;

/* Checks the options that the functions below read. */
posenc_status penc_check_scaling(const posenc_rope_options *options, int64_t pairs,
                                 posenc_error *error);
posenc_status penc_check_axes(const posenc_rope_options *options, int64_t pairs,
                              posenc_error *error);

/* These fail where options that are each legal give an absurd result together. */
posenc_status penc_resolve_frequencies(const posenc_rope_options *options, int64_t pairs,
                                       double *frequencies, posenc_error *error);
posenc_status penc_resolve_effects(const posenc_rope_options *options,
                                   penc_scaling_effects *effects, posenc_error *error);

void penc_resolve_axes(const posenc_rope_options *options, int64_t pairs, int32_t *pair_axes);

#endif
