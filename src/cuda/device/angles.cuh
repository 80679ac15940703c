/* A token's sines and cosines, by the arithmetic of kernels/bodies/sincos.h, and which of them
   multiplies which channel. This is the kernels' only arithmetic in double precision, but for
   positions. It runs beside the loads, where a cached table would be read after the position. */
#ifndef PENC_CUDA_DEVICE_ANGLES_CUH
#define PENC_CUDA_DEVICE_ANGLES_CUH

#include "base/sincos_fit.h"
#include "cuda/arguments.h"

/* In shared memory, with an entry for each pair. */
struct table {
    float *cos, *sin;
    float *end;
};

PENC_DEVICE table table_of(const penc_gpu_rotation &rotation) {
    const int pitch = PENC_GPU_TABLE_PITCH(rotation.pairs);
    return {shared_memory(), shared_memory() + pitch, shared_memory() + 2 * pitch};
}

PENC_DEVICE double cubic(double z, double c0, double c1, double c2, double c3) {
    return z * (z * (z * c3 + c2) + c1) + c0;
}

PENC_DEVICE double rounded(const penc_gpu_rotation &rotation, double value) {
    return rotation.float32_angles ? double(float(value)) : value;
}

PENC_DEVICE void fill_entry(const penc_gpu_rotation &rotation, int pair, double frequency,
                            double position) {
    const double angle = rounded(rotation, rounded(rotation, position) * frequency);
    const double turns = angle * PENC_QUARTER_TURNS_A_RADIAN + PENC_ROUNDER;
    const double whole = turns - PENC_ROUNDER;
    const double rest = angle - whole * PENC_QUARTER_TURN_HIGH - whole * PENC_QUARTER_TURN_LOW;
    const double z = rest * rest;
    const float rest_cos = float((1 + z * cubic(z, PENC_COS_FIT)) * rotation.amplitude);
    const float rest_sin = float((rest + rest * z * cubic(z, PENC_SIN_FIT)) * rotation.amplitude);

    const int quarters = __double2loint(turns);
    float cos = quarters & 1 ? -rest_sin : rest_cos;
    float sin = quarters & 1 ? rest_cos : rest_sin;
    if (quarters & 2) {
        cos = -cos, sin = -sin;
    }
    const table entries = table_of(rotation);
    entries.cos[pair] = rotation.swapped ? sin : cos;
    sin = rotation.swapped ? cos : sin;
    entries.sin[pair] = rotation.negated ? -sin : sin;
}

/* Forward, channel j becomes x[j] cos[pair] ± x[partner] sin[pair]. Channels count from the first
   that is rotated. */
struct term {
    int partner, pair;
    bool subtracted;
};

PENC_DEVICE term term_of_halves(const penc_gpu_rotation &rotation, int j) {
    const int distance = rotation.block / 2;
    const int block = rotation.block == 2 * rotation.pairs ? 0 : j / rotation.block;
    const bool lower = j - block * rotation.block < distance;
    return {lower ? j + distance : j - distance, j - (block + !lower) * distance, lower};
}

PENC_DEVICE term term_of(const penc_gpu_rotation &rotation, int j) {
    const int pairs = rotation.pairs;
    switch (rotation.layout) {
    case POSENC_LAYOUT_INTERLEAVED:
        return {j ^ 1, j / 2, j % 2 == 0};
    case POSENC_LAYOUT_COMPAT_TILED:
        return {j ^ 1, term_of_halves(rotation, j).pair, j % 2 == 0};
    case POSENC_LAYOUT_COMPAT_ROLL:
        return {(j == 0 ? 2 * pairs : j) - 1, j / 2, false};
    case POSENC_LAYOUT_COMPAT_GATHER:
        return {j < pairs ? 2 * j + 1 : 2 * (j - pairs), j / 2, j < pairs};
    default:
        return term_of_halves(rotation, j);
    }
}

#endif
