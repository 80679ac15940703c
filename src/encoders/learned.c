#include <posenc/learned.h>
#include <posenc/sinusoidal.h>

#include <stdlib.h>

#include "base/growing.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/rounding.h"
#include "cpu/embedding.h"
#include "cpu/resample.h"

struct posenc_learned {
    penc_embedding embedding;
    int64_t max_positions;
    penc_filter filter;
    penc_sides grid;
};

enum { DEFAULT_POSITIONS = 5000, LONGEST_SIDE = 65536 };

#define TABLE_NAME PENC_NAME("weights")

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
    draft->embedding.table = *weights;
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
    draft->embedding.table = posenc_tensor_bshd(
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
    if (options->grid_height * options->grid_width > draft->embedding.table.seq) {
        return PENC_INVALID(error,
                            "the table has %" PRId64 " rows, too few for grid_height %" PRId64
                            " and grid_width %" PRId64,
                            draft->embedding.table.seq, options->grid_height, options->grid_width);
    }
    draft->grid = (penc_sides){options->grid_height, options->grid_width};
    draft->filter = (penc_filter){.cubic = options->interpolation == POSENC_INTERPOLATION_BICUBIC,
                                  .align_corners = options->align_corners,
                                  .antialias = options->antialias};
    return POSENC_OK;
}

static posenc_status fill_with_sinusoids(const penc_embedding *embedding, posenc_error *error) {
    const posenc_sinusoidal_options options = {.size = sizeof options,
                                               .threads = 1,
                                               .isa = embedding->encoder.machine.kernels->isa,
                                               .dim = embedding->table.dim,
                                               .cache_positions = -1};
    posenc_sinusoidal *sinusoids;
    PENC_TRY(posenc_sinusoidal_create(&options, &sinusoids, error));
    const posenc_status status =
        posenc_sinusoidal_apply(sinusoids, NULL, &embedding->table, 0, error);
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
    posenc_learned draft = {.embedding = {.encoder = {.subject = "a learned table",
                                                      .takes = PENC_TAKES_BACKWARD,
                                                      .axes = 1,
                                                      .whole_positions = true},
                                          .input_scale = (float)penc_default(given.input_scale, 1),
                                          .row_offset = given.row_offset}};
    penc_embedding *embedding = &draft.embedding;
    PENC_TRY(penc_resolve_machine(given.threads, given.isa, &embedding->encoder.machine, error));
    PENC_TRY((given.weights ? borrow_table : size_own_table)(&given, &draft, error));
    PENC_TRY(penc_resolve_padding(given.has_padding, given.padding_position, -given.row_offset,
                                  draft.max_positions - 1, &embedding->padding_position, error));
    PENC_TRY(read_patch_grid(&given, &draft, error));

    const int64_t bytes[] = {sizeof draft, given.weights ? 0 : penc_view_bytes(&embedding->table)};
    void *blocks[2];
    PENC_TRY(penc_allocate(bytes, blocks, 2, error));
    if (!given.weights) {
        embedding->table.data = blocks[1];
        const posenc_status status = fill_with_sinusoids(embedding, error);
        if (status != POSENC_OK) {
            free(blocks[0]);
            return status;
        }
    }
    *handle = blocks[0];
    **handle = draft;
    return POSENC_OK;
}

static posenc_status check_rows(const posenc_learned *handle, const penc_positions *positions,
                                posenc_error *error) {
    const int64_t least = -handle->embedding.row_offset;
    const bool too_low = positions->lowest < (double)least;
    if (too_low || positions->highest >= (double)handle->max_positions) {
        return PENC_RANGE(
            error,
            "position %.0f is outside the table, which has rows for positions %" PRId64
            " to %" PRId64,
            too_low ? positions->lowest : positions->highest, least, handle->max_positions - 1);
    }
    return POSENC_OK;
}

posenc_status posenc_learned_apply_ex(const posenc_learned *handle, const posenc_tensor *in,
                                      const posenc_tensor *out, const posenc_call *call,
                                      posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_job job;
    PENC_TRY(penc_prepare_embedding_job(&handle->embedding, in, out, call, &job, error));
    PENC_TRY(check_rows(handle, &job.tokens, error));
    PENC_TRY(penc_check_apart(out, PENC_NAME("out"), &handle->embedding.table, TABLE_NAME, error));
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
    *weights = handle->embedding.table;
    return POSENC_OK;
}

/* Threads take columns, not tokens, so that each sum is made by one thread in the tokens' order. */
static void learned_gradient_portion(const void *context, penc_portion portion) {
    const penc_job *job = context;
    const penc_embedding *embedding = (const penc_embedding *)job->encoder;
    const posenc_tensor *gradient = job->in;
    const int64_t line = penc_whole_lines(1);
    const int64_t lines = penc_whole_lines(gradient->dim) / line;
    const int64_t first = penc_portion_start(lines, portion) * line;
    const int64_t width = penc_min(penc_portion_end(lines, portion) * line, gradient->dim) - first;
    penc_strips heads = {.in_step = penc_head_step(gradient),
                         .count = gradient->heads,
                         .width = width,
                         .in_dtype = gradient->dtype,
                         .out_dtype = POSENC_F32};
    const penc_grid grid = {
        .batch = gradient->batch, .seq = gradient->seq, .heads = 1, .span_limit = PENC_MAX_SPAN};
    penc_walk walk = penc_start_walk(&grid, (penc_portion){0, 1});
    while (width > 0 && penc_next_span(&walk)) {
        const penc_span *span = &walk.span;
        double at[PENC_MAX_SPAN];
        penc_get_positions(&job->tokens, span->batch, span->first, span->count, 0, at);
        for (int64_t t = 0; t < span->count; t++) {
            if (at[t] != embedding->padding_position) {
                heads.in = penc_element(gradient, span->batch, span->first + t, 0, first);
                heads.out =
                    penc_element(job->out, 0, (int64_t)at[t] + embedding->row_offset, 0, first);
                const void *const terms[] = {heads.out};
                job->kernels->add(&heads, &(penc_add_arguments){terms, POSENC_F32, 1});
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
    const posenc_tensor *table = &handle->embedding.table;
    const penc_name name = PENC_NAME("weights_gradient");
    penc_job job;
    PENC_TRY(
        penc_prepare_gradient_job(&handle->embedding.encoder, out_gradient, call, &job, error));
    PENC_TRY_SIZE(out_gradient, PENC_NAME("out_gradient"), dim, table->dim, "the handle's dim",
                  error);
    PENC_TRY(check_rows(handle, &job.tokens, error));
    PENC_TRY(penc_check_gradient_view(&job, weights_gradient, name, error));
    PENC_TRY(penc_check_table_shape(weights_gradient, name, table->seq, table->dim, error));
    job.out = weights_gradient;
    if (!penc_is_empty(out_gradient)) {
        penc_run(&job.encoder->machine, &job.call, penc_view_bytes(out_gradient),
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
    const posenc_tensor *table = &handle->embedding.table;
    const penc_name name = PENC_NAME("out");
    const int64_t kept = table->seq - handle->grid.height * handle->grid.width;
    PENC_TRY(penc_check_view(out, PENC_OUTPUT, name, error));
    PENC_TRY_SIZE(out, name, seq, kept + height * width, "the class tokens plus height x width",
                  error);
    PENC_TRY(penc_check_table_shape(out, name, out->seq, table->dim, error));
    PENC_TRY(penc_check_apart(out, name, table, TABLE_NAME, error));
    penc_resample(&(penc_resampling){.machine = &handle->embedding.encoder.machine,
                                     .filter = handle->filter,
                                     .in = table,
                                     .out = out,
                                     .kept = kept,
                                     .from = handle->grid,
                                     .to = {height, width}});
    return POSENC_OK;
}
