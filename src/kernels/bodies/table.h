/* Gathers the kernel bodies into one instruction set's table. */
#ifndef PENC_KERNELS_BODIES_TABLE_H
#define PENC_KERNELS_BODIES_TABLE_H

#include "kernels/bodies/bias.h"
#include "kernels/bodies/compat.h"
#include "kernels/bodies/dots.h"
#include "kernels/bodies/elementwise.h"
#include "kernels/bodies/hadamard.h"
#include "kernels/bodies/norm.h"
#include "kernels/bodies/norm_backward.h"
#include "kernels/bodies/quantise.h"
#include "kernels/bodies/relative.h"
#include "kernels/bodies/rotations.h"
#include "kernels/bodies/sincos.h"

// clang-format off
#define KERNEL_TABLE(instruction_set, own_streamer) {                                              \
    .isa = (instruction_set),                                                                      \
    .heads = {[PENC_COPY_HEADS] = BY_DTYPE(copy_strips),                                           \
              [PENC_TURN_HALVES] = BY_DTYPE(decode_halves),                                        \
              [PENC_TURN_ADJACENT] = BY_DTYPE(decode_neighbours),                                  \
              [PENC_NORM_HALVES] = BY_DTYPE(norm_halves),                                          \
              [PENC_NORM_ADJACENT] = BY_DTYPE(norm_neighbours)},                                   \
    .vector_floats = LANES,                                                                        \
    .rotate = {[PENC_HALVES] = halves_kernel,                                                      \
               [PENC_HALVES_PER_CHANNEL] = halves_per_channel_kernel,                              \
               [PENC_ADJACENT] = adjacent_kernel,                                                  \
               [PENC_ADJACENT_PER_CHANNEL] = adjacent_per_channel_kernel,                          \
               [PENC_ROLL] = roll_kernel,                                                          \
               [PENC_GATHER] = gather_kernel},                                                     \
    .rotate_sheet = sheet_kernel, \
    .add = add_kernel,                                                                             \
    .scale = scale_kernel,                                                                         \
    .copy = copy_kernel,                                                                           \
    .bias = bias_kernel,                                                                           \
    .ramp = ramp_kernel,                                                                           \
    .repeat = repeat_kernel,                                                                       \
    .add_rows = add_rows_kernel,                                                                   \
    .plan_loads = plan_loads_kernel,                                                               \
    .look_up = look_up_kernel,                                                                     \
    .terms = terms_kernel,                                                                         \
    .sides = sides_kernel,                                                                         \
    .dots = dots_kernel,                                                                           \
    .sincos = sincos_kernel,                                                                       \
    .zip = zip_kernel,                                                                             \
    .import = import_kernel,                                                                       \
    .sum = sum_kernel,                                                                             \
    .invert_roots = invert_roots_kernel,                                                           \
    .norm = norm_kernel,                                                                           \
    .project_norm = project_norm_kernel,                                                           \
    .norm_backward = norm_backward_kernel,                                                         \
    .hadamard = hadamard_kernel,                                                                   \
    .quantise = quantise_kernel,                                                                   \
    .dequantise = dequantise_kernel,                                                               \
    .streamer = (own_streamer),                                                                    \
}
// clang-format on

#endif
