#include <posenc/sinusoidal.h>

#include <stdlib.h>
#include <string.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/embedding.h"
#include "schedule/geometric.h"

struct posenc_sinusoidal {
    penc_embedding embedding;
    int32_t order;
    int64_t sines, cosines; /* any channel after them is zero */
    double *frequencies;    /* one for each sine */
    int64_t pitch;          /* floats from one cached row to the next */
    int64_t cache_positions;
    float *cache;
};

enum { PAIRS_AT_ONCE = 256 };

/* Channels `first` to `end` of a row. */
typedef struct {
    int64_t first, end;
    float *values;
} piece;

/* Copies into a piece those of `count` channels, from `channel` on, that it holds. */
static void place(piece row, int64_t channel, const float *values, int64_t count) {
    const int64_t first = penc_max(channel, row.first);
    const int64_t end = penc_min(channel + count, row.end);
    if (first < end) {
        memcpy(row.values + (first - row.first), values + (first - channel),
               (size_t)(end - first) * sizeof(float));
    }
}

static void compute(const posenc_sinusoidal *handle, double position, piece row) {
    const penc_kernels *kernels = handle->embedding.machine.kernels;
    const bool interleaved = handle->order == POSENC_ORDER_INTERLEAVED;
    const bool sines_first = handle->order == POSENC_ORDER_SIN_COS;
    const int64_t end = interleaved ? penc_min((row.end + 1) / 2, handle->sines) : handle->sines;
    for (int64_t i = interleaved ? row.first / 2 : 0; i < end; i += PAIRS_AT_ONCE) {
        _Alignas(PENC_LINE_BYTES) float cos[PAIRS_AT_ONCE];
        _Alignas(PENC_LINE_BYTES) float sin[PAIRS_AT_ONCE];
        const int64_t sines = penc_min(end - i, PAIRS_AT_ONCE);
        const int64_t cosines = penc_min(sines, handle->cosines - i);
        kernels->sincos(&(penc_sincos_arguments){.frequencies = handle->frequencies + i,
                                                 .position = position,
                                                 .amplitude = 1,
                                                 .count = sines,
                                                 .cos = cos,
                                                 .sin = sin});
        if (interleaved) {
            kernels->zip(sin, cos, row.values + (2 * i - row.first), cosines);
            place(row, 2 * (i + cosines), sin + cosines, sines - cosines);
        } else {
            place(row, i + (sines_first ? 0 : handle->cosines), sin, sines);
            place(row, i + (sines_first ? handle->sines : 0), cos, cosines);
        }
    }
    place(row, handle->sines + handle->cosines, &(float){0}, 1);
}

static const void *sinusoidal_row(const penc_embedding *embedding, double position, int64_t first,
                                  int64_t width, float *scratch) {
    const posenc_sinusoidal *handle = (const posenc_sinusoidal *)embedding;
    if (penc_is_cached(position, handle->cache_positions)) {
        return handle->cache + (int64_t)position * handle->pitch + first;
    }
    compute(handle, position, (piece){first, first + width, scratch});
    return scratch;
}

static posenc_status check_sinusoidal_options(const posenc_sinusoidal_options *options,
                                              posenc_error *error) {
    PENC_TRY(penc_check_count("dim", options->dim, 1, PENC_MAX_DIM, error));
    PENC_TRY(penc_check_choice("order", options->order, 0, POSENC_ORDER_COS_SIN, error));
    PENC_TRY(penc_check_choice("zero_pad", options->zero_pad, 0, 1, error));
    PENC_TRY(penc_check_choice("reserved", options->reserved, 0, 0, error));
    PENC_TRY(penc_check_positive("base", options->base, error));
    PENC_TRY(penc_check_scale("exponent_shift", options->exponent_shift, error));
    return penc_check_scale("input_scale", options->input_scale, error);
}

posenc_status posenc_sinusoidal_create(const posenc_sinusoidal_options *options,
                                       posenc_sinusoidal **handle, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_sinusoidal_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_sinusoidal_options, reserved),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(check_sinusoidal_options(&given, error));
    posenc_sinusoidal draft = {
        .embedding = {.subject = "a sinusoidal encoding",
                      .dim = given.dim,
                      .input_scale = (float)penc_default(given.input_scale, 1),
                      .row_dtype = POSENC_F32,
                      .row = sinusoidal_row},
        .order = given.order,
        .sines = (given.dim + !given.zero_pad) / 2,
        .cosines = given.dim / 2,
        .pitch = penc_whole_lines(given.dim)};
    const double half = (double)(draft.sines + draft.cosines) / 2;
    if (given.exponent_shift >= half) {
        return PENC_INVALID(error, "exponent_shift is %g; it must be below half of dim, %g",
                            given.exponent_shift, half);
    }
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.embedding.machine, error));
    const int64_t row_bytes = draft.pitch * (int64_t)sizeof(float);
    PENC_TRY(penc_resolve_cache(given.cache_positions, row_bytes, &draft.cache_positions, error));

    const int64_t bytes[] = {sizeof draft, draft.sines * (int64_t)sizeof(double),
                             draft.cache_positions * row_bytes};
    void *parts[3];
    PENC_TRY(penc_allocate(bytes, parts, 3, error));
    draft.frequencies = parts[1];
    draft.cache = parts[2];
    penc_geometric_frequencies(penc_default(given.base, PENC_DEFAULT_BASE),
                               half - given.exponent_shift, draft.sines, draft.frequencies);
    const posenc_status status =
        penc_check_frequencies(draft.frequencies, draft.sines, "base", error);
    if (status != POSENC_OK) {
        free(parts[0]);
        return status;
    }
    for (int64_t position = 0; position < draft.cache_positions; position++) {
        compute(&draft, (double)position,
                (piece){0, given.dim, draft.cache + position * draft.pitch});
    }
    *handle = parts[0];
    **handle = draft;
    return POSENC_OK;
}

posenc_status posenc_sinusoidal_apply_ex(const posenc_sinusoidal *handle, const posenc_tensor *in,
                                         const posenc_tensor *out, const posenc_call *call,
                                         posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_embedding_job job;
    PENC_TRY(penc_prepare_embedding_job(&handle->embedding, in, out, call, &job, error));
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
