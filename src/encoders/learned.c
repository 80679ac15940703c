#include <posenc/learned.h>
#include <posenc/sinusoidal.h>

#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/embedding.h"
#include "cpu/resample.h"
#include "cpu/walk.h"
#include "describe/overlap.h"

struct posenc_learned {
    penc_embedding embedding;
    posenc_tensor weights;
    int64_t row_offset;
    int64_t max_positions;
    double padding_position;
    penc_filter filter;
    penc_sides grid;
};

enum { DEFAULT_POSITIONS = 5000, LONGEST_SIDE = 65536 };

#define TABLE_NAME PENC_NAME("weights")

static char *row_of(const posenc_learned *handle, const posenc_tensor *table, double position,
                    int64_t first) {
    return penc_element(table, 0, (int64_t)position + handle->row_offset, 0, first);
}

static const void *learned_row(const penc_embedding *embedding, penc_point position, int64_t first,
                               int64_t width, float *scratch) {
    (void)width;
    (void)scratch;
    const posenc_learned *handle = (const posenc_learned *)embedding;
    return row_of(handle, &handle->weights, *position.at, first);
}

static posenc_status borrow_table(const posenc_learned_options *options, posenc_learned *draft,
                                  posenc_error *error) {
    const posenc_tensor *weights = options->weights;
    PENC_TRY(penc_check_view(weights, PENC_INPUT, TABLE_NAME, error));
    PENC_TRY(penc_check_count("weights.dim", weights->dim, 1, PENC_MAX_DIM, error));
    PENC_TRY(penc_check_table_shape(weights, TABLE_NAME, weights->seq,
                                    options->dim ? options->dim : weights->dim, error));
    const int64_t held = weights->seq - options->row_offset;
    if (held < penc_max(options->max_positions, 1)) {
        return PENC_INVALID(error,
                            "weights has %" PRId64 " rows, too few for row_offset %" PRId32
                            " and max_positions %" PRId64,
                            weights->seq, options->row_offset, options->max_positions);
    }
    draft->weights = *weights;
    draft->max_positions = options->max_positions ? options->max_positions : held;
    return POSENC_OK;
}

static posenc_status size_own_table(const posenc_learned_options *options, posenc_learned *draft,
                                    posenc_error *error) {
    PENC_TRY(penc_check_count("dim", options->dim, 1, PENC_MAX_DIM, error));
    draft->max_positions = options->max_positions ? options->max_positions : DEFAULT_POSITIONS;
    const int64_t most = PENC_MAX_TABLE_BYTES / (options->dim * (int64_t)sizeof(float));
    if (draft->max_positions > most - options->row_offset) {
        return PENC_RANGE(error,
                          "max_positions is %" PRId64 " and row_offset %" PRId32
                          "; the limit of 4 GiB holds %" PRId64 " rows at this width",
                          draft->max_positions, options->row_offset, most);
    }
    draft->weights = posenc_tensor_bshd(
        NULL, POSENC_F32, 1, draft->max_positions + options->row_offset, 1, options->dim);
    return POSENC_OK;
}

static posenc_status read_patch_grid(const posenc_learned_options *options, posenc_learned *draft,
                                     posenc_error *error) {
    PENC_TRY(penc_check_choice("interpolation", options->interpolation, 0,
                               POSENC_INTERPOLATION_BICUBIC, error));
    if (options->interpolation == POSENC_INTERPOLATION_NONE) {
        return options->grid_height || options->grid_width || options->align_corners ||
                       options->antialias
                   ? PENC_INVALID(error, "interpolation is 0, so grid_height, grid_width, "
                                         "align_corners and antialias must be 0 too")
                   : POSENC_OK;
    }
    PENC_TRY(penc_check_count("grid_height", options->grid_height, 1, LONGEST_SIDE, error));
    PENC_TRY(penc_check_count("grid_width", options->grid_width, 1, LONGEST_SIDE, error));
    PENC_TRY(penc_check_choice("align_corners", options->align_corners, 0, 1, error));
    PENC_TRY(penc_check_choice("antialias", options->antialias, 0, 1, error));
    if (options->grid_height * options->grid_width > draft->weights.seq) {
        return PENC_INVALID(error,
                            "the table has %" PRId64 " rows, too few for grid_height %" PRId64
                            " and grid_width %" PRId64,
                            draft->weights.seq, options->grid_height, options->grid_width);
    }
    draft->grid = (penc_sides){options->grid_height, options->grid_width};
    draft->filter = (penc_filter){.cubic = options->interpolation == POSENC_INTERPOLATION_BICUBIC,
                                  .align_corners = options->align_corners,
                                  .antialias = options->antialias};
    return POSENC_OK;
}

static posenc_status fill_with_sinusoids(const posenc_learned *draft, posenc_error *error) {
    const posenc_sinusoidal_options options = {.size = sizeof options,
                                               .threads = 1,
                                               .isa = draft->embedding.machine.kernels->isa,
                                               .dim = draft->weights.dim,
                                               .cache_positions = -1};
    posenc_sinusoidal *sinusoids;
    PENC_TRY(posenc_sinusoidal_create(&options, &sinusoids, error));
    const posenc_status status =
        posenc_sinusoidal_apply(sinusoids, NULL, &draft->weights, 0, error);
    posenc_sinusoidal_destroy(sinusoids);
    return status;
}

posenc_status posenc_learned_create(const posenc_learned_options *options, posenc_learned **handle,
                                    posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    posenc_learned_options given;
    PENC_TRY(penc_read_struct(options, &given, PENC_FIRST_SIZE(posenc_learned_options, weights),
                              sizeof given, "options", error));
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_check_count("row_offset", given.row_offset, 0, INT32_MAX, error));
    PENC_TRY(penc_check_count("max_positions", given.max_positions, 0, INT64_MAX, error));
    PENC_TRY(penc_check_scale("input_scale", given.input_scale, error));
    posenc_learned draft = {.embedding = {.subject = "a learned table",
                                          .axes = 1,
                                          .input_scale = (float)penc_default(given.input_scale, 1),
                                          .whole_positions = true,
                                          .row = learned_row},
                            .row_offset = given.row_offset};
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &draft.embedding.machine, error));
    PENC_TRY((given.weights ? borrow_table : size_own_table)(&given, &draft, error));
    PENC_TRY(penc_resolve_padding(given.has_padding, given.padding_position, -draft.row_offset,
                                  draft.max_positions - 1, &draft.padding_position, error));
    PENC_TRY(read_patch_grid(&given, &draft, error));
    draft.embedding.dim = draft.weights.dim;
    draft.embedding.row_dtype = draft.weights.dtype;

    const int64_t bytes[] = {sizeof draft, given.weights ? 0 : penc_view_bytes(&draft.weights)};
    void *parts[2];
    PENC_TRY(penc_allocate(bytes, parts, 2, error));
    if (!given.weights) {
        draft.weights.data = parts[1];
        const posenc_status status = fill_with_sinusoids(&draft, error);
        if (status != POSENC_OK) {
            free(parts[0]);
            return status;
        }
    }
    *handle = parts[0];
    **handle = draft;
    return POSENC_OK;
}

static posenc_status check_rows(const posenc_learned *handle, const penc_positions *positions,
                                posenc_error *error) {
    const bool too_low = positions->lowest < (double)-handle->row_offset;
    if (too_low || positions->highest >= (double)handle->max_positions) {
        return PENC_RANGE(
            error,
            "position %.0f is outside the table, which has rows for positions %" PRId64
            " to %" PRId64,
            too_low ? positions->lowest : positions->highest, -handle->row_offset,
            handle->max_positions - 1);
    }
    return POSENC_OK;
}

posenc_status posenc_learned_apply_ex(const posenc_learned *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, const posenc_call *call,
                                      posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_embedding_job job;
    PENC_TRY(penc_prepare_embedding_job(&handle->embedding, in, out, call, &job, error));
    PENC_TRY(check_rows(handle, &job.positions, error));
    PENC_TRY(penc_check_apart(out, PENC_NAME("out"), &handle->weights, TABLE_NAME, error));
    penc_run_embedding_job(&job);
    return POSENC_OK;
}

posenc_status posenc_learned_apply(const posenc_learned *handle, const posenc_tensor *in,
                                   const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_learned_apply_ex(handle, in, out, &call, error);
}

void posenc_learned_destroy(posenc_learned *handle) {
    free(handle);
}

posenc_status posenc_learned_weights(const posenc_learned *handle, posenc_tensor *weights,
                                     posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(weights, error);
    *weights = handle->weights;
    return POSENC_OK;
}

/* Threads take columns, not tokens, so that each sum is made by one thread in the tokens' order. */
static void learned_gradient_portion(const void *context, penc_portion portion) {
    const penc_embedding_job *job = context;
    const posenc_learned *handle = (const posenc_learned *)job->embedding;
    const posenc_tensor *gradient = job->in;
    const int64_t line = penc_whole_lines(1);
    const int64_t lines = penc_whole_lines(gradient->dim) / line;
    const int64_t first = penc_portion_start(lines, portion) * line;
    const int64_t width = penc_min(penc_portion_end(lines, portion) * line, gradient->dim) - first;

    const penc_grid grid = {
        .batch = gradient->batch, .seq = gradient->seq, .heads = 1, .span_limit = PENC_MAX_SPAN};
    penc_strips heads = {.in_step = penc_head_step(gradient),
                         .count = gradient->heads,
                         .width = width,
                         .in_dtype = gradient->dtype,
                         .out_dtype = POSENC_F32};
    penc_walk walk = penc_start_walk(&grid, (penc_portion){0, 1});
    while (width > 0 && penc_next_span(&walk)) {
        const penc_span *span = &walk.span;
        double at[PENC_MAX_SPAN];
        penc_get_positions(&job->positions, span->batch, span->first, span->count, 0, at);
        for (int64_t t = 0; t < span->count; t++) {
            if (at[t] != handle->padding_position) {
                heads.in = penc_element(gradient, span->batch, span->first + t, 0, first);
                heads.out = row_of(handle, job->out, at[t], first);
                const void *const terms[] = {heads.out};
                handle->embedding.machine.kernels->add(&heads,
                                                       &(penc_add_arguments){terms, POSENC_F32, 1});
            }
        }
    }
}

posenc_status posenc_learned_accumulate_gradient(const posenc_learned *handle,
                                                 const posenc_tensor *out_gradient,
                                                 const posenc_tensor *weights_gradient,
                                                 const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY(penc_check_gradients(out_gradient, weights_gradient, &handle->weights, error));
    penc_embedding_job job = {.in = out_gradient, .out = weights_gradient};
    PENC_TRY(penc_place_embeddings(&handle->embedding, out_gradient, PENC_NAME("out_gradient"),
                                   call, &job, error));
    PENC_TRY(check_rows(handle, &job.positions, error));
    PENC_TRY(penc_check_positions_apart(&job.positions, weights_gradient,
                                        PENC_NAME("weights_gradient"), error));
    if (!penc_is_empty(out_gradient)) {
        penc_run(&handle->embedding.machine, &job.call, penc_view_bytes(out_gradient),
                 learned_gradient_portion, &job);
    }
    return POSENC_OK;
}

posenc_status posenc_learned_resample(const posenc_learned *handle, int64_t height, int64_t width,
                                      const posenc_tensor *out, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    if (handle->grid.height == 0) {
        return PENC_UNSUPPORTED(error,
                                "the table is no grid, since its options had no interpolation");
    }
    PENC_TRY(penc_check_count("height", height, 1, LONGEST_SIDE, error));
    PENC_TRY(penc_check_count("width", width, 1, LONGEST_SIDE, error));
    const penc_name name = PENC_NAME("out");
    const int64_t kept = handle->weights.seq - handle->grid.height * handle->grid.width;
    PENC_TRY(penc_check_view(out, PENC_OUTPUT, name, error));
    PENC_TRY_SIZE(out, name, seq, kept + height * width, "the class tokens plus height x width",
                  error);
    PENC_TRY(penc_check_table_shape(out, name, out->seq, handle->weights.dim, error));
    PENC_TRY(penc_check_apart(out, name, &handle->weights, TABLE_NAME, error));
    penc_resample(&(penc_resampling){.machine = &handle->embedding.machine,
                                     .filter = handle->filter,
                                     .in = &handle->weights,
                                     .out = out,
                                     .kept = kept,
                                     .from = handle->grid,
                                     .to = {height, width}});
    return POSENC_OK;
}
