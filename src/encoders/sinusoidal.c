#include <posenc/sinusoidal.h>

#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/embedding.h"
#include "schedule/geometric.h"

/* The channels that follow one axis of a position. */
typedef struct {
    int64_t first, dim;
    int64_t sines, cosines;    /* any channel after them is zero */
    const double *frequencies; /* one for each sine */
} sinusoid_axis;

struct posenc_sinusoidal {
    penc_embedding embedding; /* a row of its cache has all axes at that row's position */
    int32_t order;
    double position_offset;
    sinusoid_axis axes[PENC_MAX_AXES];
};

enum { WAVES_AT_ONCE = 256 };

/* Copies into a piece those of `count` channels, from `channel` on, that it holds. */
static void place(penc_row_piece row, int64_t channel, const float *values, int64_t count) {
    const int64_t first = penc_max(channel, row.first);
    const int64_t end = penc_min(channel + count, row.end);
    if (first < end) {
        memcpy(row.values + (first - row.first), values + (first - channel),
               (size_t)(end - first) * sizeof(float));
    }
}

/* The piece counts channels from the axis's first. */
static void compute_axis(const posenc_sinusoidal *handle, const sinusoid_axis *axis,
                         double position, penc_row_piece row) {
    const penc_kernels *kernels = handle->embedding.encoder.machine.kernels;
    const bool interleaved = handle->order == POSENC_ORDER_INTERLEAVED;
    const bool sines_first = handle->order == POSENC_ORDER_SIN_COS;
    const int64_t end = interleaved ? penc_min((row.end + 1) / 2, axis->sines) : axis->sines;
    for (int64_t i = interleaved ? row.first / 2 : 0; i < end; i += WAVES_AT_ONCE) {
        _Alignas(PENC_LINE_BYTES) float cos[WAVES_AT_ONCE];
        _Alignas(PENC_LINE_BYTES) float sin[WAVES_AT_ONCE];
        const int64_t sines = penc_min(end - i, WAVES_AT_ONCE);
        const int64_t cosines = penc_min(sines, axis->cosines - i);
        kernels->sincos(&(penc_sincos_arguments){.frequencies = axis->frequencies + i,
                                                 .position = position,
                                                 .amplitude = 1,
                                                 .count = sines,
                                                 .cos = cos,
                                                 .sin = sin});
        if (interleaved) {
            kernels->zip(sin, cos, row.values + (2 * i - row.first), cosines);
            place(row, 2 * (i + cosines), sin + cosines, sines - cosines);
        } else {
            place(row, i + (sines_first ? 0 : axis->cosines), sin, sines);
            place(row, i + (sines_first ? axis->sines : 0), cos, cosines);
        }
    }
    place(row, axis->sines + axis->cosines, &(float){0}, 1);
}

/* Fills the channels of a piece that belong to each axis. */
static void fill_piece(const penc_embedding *embedding, penc_point position, penc_row_piece row) {
    const posenc_sinusoidal *handle = (const posenc_sinusoidal *)embedding;
    for (int32_t i = 0; i < embedding->encoder.axes; i++) {
        const sinusoid_axis *axis = &handle->axes[i];
        const int64_t first = penc_max(row.first, axis->first);
        const int64_t end = penc_min(row.end, axis->first + axis->dim);
        if (first >= end) {
            continue;
        }
        const double at = position.at[i * position.step];
        float *values = row.values + (first - row.first);
        const size_t bytes = (size_t)(end - first) * sizeof(float);
        if (penc_is_cached(at, embedding->table.seq)) {
            memcpy(values, penc_element(&embedding->table, 0, (int64_t)at, 0, first), bytes);
        } else if (at == embedding->padding_position) {
            memset(values, 0, bytes);
        } else {
            compute_axis(handle, axis, at + handle->position_offset,
                         (penc_row_piece){first - axis->first, end - axis->first, values});
        }
    }
}

static posenc_status check_sinusoidal_options(const posenc_sinusoidal_options *options,
                                              posenc_error *error) {
    PENC_TRY(penc_check_count("dim", options->dim, 1, PENC_MAX_DIM, error));
    PENC_TRY(penc_check_choice("order", options->order, 0, POSENC_ORDER_COS_SIN, error));
    PENC_TRY(penc_check_choice("zero_pad", options->zero_pad, 0, 1, error));
    PENC_TRY(penc_check_choice("reserved", options->reserved, 0, 0, error));
    PENC_TRY(penc_check_count("axis_count", options->axis_count, 0, PENC_MAX_AXES, error));
    PENC_TRY(penc_check_count("position_offset", options->position_offset, 0, INT32_MAX, error));
    PENC_TRY(penc_check_positive("base", options->base, error));
    PENC_TRY(penc_check_scale("exponent_shift", options->exponent_shift, error));
    return penc_check_scale("input_scale", options->input_scale, error);
}

static double half_of(const sinusoid_axis *axis) {
    return (double)(axis->sines + axis->cosines) / 2;
}

static posenc_status divide_channels(const posenc_sinusoidal_options *options,
                                     posenc_sinusoidal *draft, posenc_error *error) {
    const int32_t count = draft->embedding.encoder.axes;
    if (options->axis_dims && options->axis_count == 0) {
        return PENC_INVALID(error, "axis_dims is set, but axis_count is 0");
    }
    if (!options->axis_dims && count > 1 && options->dim % (2 * count) != 0) {
        return PENC_INVALID(
            error,
            "dim is %" PRId64
            "; without axis_dims it must be a multiple of twice axis_count, %" PRId32,
            options->dim, count);
    }
    int64_t first = 0;
    for (int32_t i = 0; i < count; i++) {
        const int64_t dim = options->axis_dims ? options->axis_dims[i] : options->dim / count;
        if (dim < 1 || (count > 1 && dim % 2 != 0)) {
            return PENC_INVALID(error,
                                "axis_dims[%" PRId32 "] is %" PRId64
                                "; it must be positive, and even if there are several",
                                i, dim);
        }
        draft->axes[i] = (sinusoid_axis){.first = first,
                                         .dim = dim,
                                         .sines = (dim + !options->zero_pad) / 2,
                                         .cosines = dim / 2};
        if (options->exponent_shift >= half_of(&draft->axes[i])) {
            return PENC_INVALID(error, "exponent_shift is %g; it must be below half of %s, %g",
                                options->exponent_shift, count > 1 ? "each axis's channels" : "dim",
                                half_of(&draft->axes[i]));
        }
        first += dim;
    }
    if (first != options->dim) {
        return PENC_INVALID(error, "axis_dims sum to %" PRId64 "; they must sum to dim, %" PRId64,
                            first, options->dim);
    }
    return POSENC_OK;
}

/* Writes the frequencies of each axis in turn. */
static posenc_status tune_axes(const posenc_sinusoidal_options *options, posenc_sinusoidal *draft,
                               double *frequencies, posenc_error *error) {
    for (int32_t i = 0; i < draft->embedding.encoder.axes; i++) {
        sinusoid_axis *axis = &draft->axes[i];
        penc_geometric_frequencies(penc_default(options->base, PENC_DEFAULT_BASE),
                                   half_of(axis) - options->exponent_shift, axis->sines,
                                   frequencies);
        PENC_TRY(penc_check_frequencies(frequencies, axis->sines, "base", error));
        axis->frequencies = frequencies;
        frequencies += axis->sines;
    }
    return POSENC_OK;
}

posenc_status posenc_sinusoidal_create(const posenc_sinusoidal_options *options,
                                       posenc_sinusoidal **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_sinusoidal_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_sinusoidal_options, reserved),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(check_sinusoidal_options(&given, error));
    posenc_sinusoidal draft = {.order = given.order,
                               .position_offset = (double)given.position_offset};
    penc_embedding *embedding = &draft.embedding;
    *embedding = (penc_embedding){.encoder = {.subject = "a sinusoidal encoding",
                                              .takes = PENC_TAKES_BACKWARD,
                                              .axes = given.axis_count ? given.axis_count : 1},
                                  .input_scale = (float)penc_default(given.input_scale, 1),
                                  .table = posenc_tensor_bshd(NULL, POSENC_F32, 1, 0, 1, given.dim),
                                  .compute = fill_piece};
    PENC_TRY(penc_resolve_padding(given.has_padding, given.padding_position, -PENC_MAX_POSITION,
                                  PENC_MAX_POSITION, &embedding->padding_position, error));
    PENC_TRY(divide_channels(&given, &draft, error));
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &embedding->encoder.machine, error));
    posenc_tensor *cache = &embedding->table;
    cache->seq_stride = penc_whole_lines(given.dim);
    const int64_t row_bytes = penc_bytes(POSENC_F32, cache->seq_stride);
    int64_t cache_positions;
    PENC_TRY(penc_resolve_cache(given.cache_positions, row_bytes, &cache_positions, error));

    const int64_t bytes[] = {sizeof draft, (given.dim + 1) / 2 * (int64_t)sizeof(double),
                             cache_positions * row_bytes};
    void *blocks[3];
    PENC_TRY(penc_allocate(bytes, blocks, 3, error));
    const posenc_status status = tune_axes(&given, &draft, blocks[1], error);
    if (status != POSENC_OK) {
        free(blocks[0]);
        return status;
    }
    for (cache->data = blocks[2]; cache->seq < cache_positions; cache->seq++) {
        float *row = (float *)penc_element(cache, 0, cache->seq, 0, 0);
        fill_piece(embedding, (penc_point){&(double){(double)cache->seq}, 0},
                   (penc_row_piece){0, given.dim, row});
    }
    *handle = blocks[0];
    **handle = draft;
    return POSENC_OK;
}

posenc_status posenc_sinusoidal_apply_ex(const posenc_sinusoidal *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_job job;
    PENC_TRY(penc_prepare_embedding_job(&handle->embedding, in, out, call, &job, error));
    if (job.tokens.highest + handle->position_offset > (double)PENC_MAX_POSITION) {
        return PENC_RANGE(error, "position %.17g plus position_offset %.0f is beyond 2^32",
                          job.tokens.highest, handle->position_offset);
    }
    penc_run_embedding_job(&job);
    return POSENC_OK;
}

posenc_status posenc_sinusoidal_apply(const posenc_sinusoidal *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, int64_t offset,
                                      posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_sinusoidal_apply_ex(handle, in, out, &call, error);
}

void posenc_sinusoidal_destroy(posenc_sinusoidal *handle) {
    free(handle);
}
