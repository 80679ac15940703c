/* Sine and cosine tables in the caller's memory: writing ours, and applying theirs. */
#include "base/growing.h"
#include "base/options.h"
#include "encoders/rope/apply.h"
#include "runtime/overlap.h"

#define COS_NAME PENC_NAME("tables.cos")
#define SIN_NAME PENC_NAME("tables.sin")

static posenc_status read_tables(const posenc_rope *rope, const posenc_rope_tables *given,
                                 penc_view_role role, posenc_rope_tables *tables,
                                 posenc_error *error) {
    PENC_TRY(penc_read_struct(given, tables, PENC_FIRST_SIZE(posenc_rope_tables, sin),
                              sizeof *tables, "tables", error));
    if (rope->layout == POSENC_LAYOUT_NONE) {
        return PENC_UNSUPPORTED(error, "the handle's layout is none, which has no tables");
    }
    PENC_TRY(penc_check_choice("tables.columns", tables->columns, POSENC_TABLE_PER_PAIR,
                               POSENC_TABLE_PER_CHANNEL, error));
    PENC_TRY(penc_check_choice("tables.rows", tables->rows, POSENC_TABLE_BY_TOKEN,
                               POSENC_TABLE_BY_POSITION, error));
    PENC_TRY(penc_check_choice("tables.reserved", tables->reserved, 0, 0, error));
    const posenc_tensor *cos = &tables->cos;
    PENC_TRY(penc_check_view(cos, role, COS_NAME, error));
    PENC_TRY(penc_check_view(&tables->sin, role, SIN_NAME, error));
    const bool per_pair = tables->columns == POSENC_TABLE_PER_PAIR;
    PENC_TRY_SIZE(cos, COS_NAME, dim, per_pair ? rope->width / 2 : rope->width,
                  per_pair ? "a column for each pair" : "a column for each rotated channel", error);
    PENC_TRY_SIZE(cos, COS_NAME, heads, 1, "since all heads share a row", error);
    if (tables->rows == POSENC_TABLE_BY_POSITION) {
        PENC_TRY_SIZE(cos, COS_NAME, batch, 1, "since rows are looked up by position", error);
    }
    if (!penc_is_same_shape(cos, &tables->sin)) {
        return PENC_INVALID(error, "the shapes of tables.cos and tables.sin differ");
    }
    return POSENC_OK;
}

static posenc_status check_places_none(const posenc_call *call, const char *reason,
                                       posenc_error *error) {
    const char *field = penc_placing_field(call);
    return field ? PENC_INVALID(error, "call.%s is set, but %s", field, reason) : POSENC_OK;
}

typedef struct {
    posenc_rope per_pair; /* a copy of the handle whose rows have a column for each pair */
    const posenc_rope *rope;
    posenc_rope_tables tables;
    penc_positions positions;
} export_job;

static void export_row(const export_job *job, const float *per_pair, const posenc_tensor *table,
                       const penc_span *span, float *spare) {
    const posenc_rope *rope = job->rope;
    const penc_kernels *kernels = rope->machine.kernels;
    const int64_t pairs = rope->width / 2;
    const float *row = per_pair;
    if (job->tables.columns == POSENC_TABLE_PER_CHANNEL) {
        penc_convert(kernels, per_pair, POSENC_F32, spare + pairs, POSENC_F32, pairs);
        penc_rope_widen(rope, spare);
        row = spare;
    }
    penc_convert(kernels, row, POSENC_F32, penc_element(table, span->batch, span->first, 0, 0),
                 table->dtype, table->dim);
}

static void export_part(const void *context, penc_part part) {
    const export_job *job = context;
    _Alignas(PENC_LINE_BYTES) float scratch[PENC_MAX_ROTARY_DIM];
    _Alignas(PENC_LINE_BYTES) float spare[PENC_MAX_ROTARY_DIM];
    const penc_grid grid = {job->tables.cos.batch, job->tables.cos.seq, 1, 1, false};
    penc_walk walk = penc_start_walk(&grid, part);
    while (penc_next_span(&walk)) {
        penc_angles row;
        penc_rope_span_rows(&job->per_pair, &job->positions, &walk.span,
                            job->rope->scaling.amplitude, scratch, &row);
        export_row(job, row.cos, &job->tables.cos, &walk.span, spare);
        export_row(job, row.sin, &job->tables.sin, &walk.span, spare);
    }
}

posenc_status posenc_rope_export_tables(const posenc_rope *handle, const posenc_rope_tables *tables,
                                        const posenc_call *call, posenc_error *error) {
    PENC_TRY_NOT_NULL(handle, error);
    export_job job = {.per_pair = *handle, .rope = handle};
    const posenc_tensor *cos = &job.tables.cos;
    posenc_call given;
    PENC_TRY(read_tables(handle, tables, PENC_OUTPUT, &job.tables, error));
    PENC_TRY(penc_read_call(call, &handle->machine, 0, "exported tables", &given, error));
    if (job.tables.rows == POSENC_TABLE_BY_POSITION) {
        PENC_TRY(check_places_none(&given, "row p of tables by position is for position p", error));
    }
    PENC_TRY(penc_check_apart(cos, COS_NAME, &job.tables.sin, SIN_NAME, error));
    PENC_TRY(penc_rope_place(handle, &given, cos->batch, cos->seq, &job.positions, error));
    PENC_TRY(penc_check_positions_apart(&job.positions, cos, COS_NAME, error));
    PENC_TRY(penc_check_positions_apart(&job.positions, &job.tables.sin, SIN_NAME, error));
    if (handle->pairing != PENC_HALVES) {
        job.per_pair.pairing = PENC_HALVES;
        job.per_pair.pitch = penc_whole_lines(handle->width / 2);
        job.per_pair.cache_positions = 0;
    }
    if (!penc_is_empty(cos)) {
        penc_run(given.threads, 2 * penc_view_bytes(cos), export_part, &job);
    }
    return POSENC_OK;
}

/* A table's row in the kernel's form: where it lies if it has that form, else in `scratch`. */
static const float *supplied_row(const penc_rope_job *job, const posenc_tensor *table,
                                 int64_t batch, int64_t index, float *scratch) {
    const posenc_rope *rope = job->rope;
    const void *row = penc_element(table, penc_broadcast(table->batch, batch), index, 0, 0);
    const bool widens = job->pairing != PENC_HALVES && table->dim < rope->width;
    if (table->dtype == POSENC_F32 && !widens) {
        return row;
    }
    penc_convert(rope->machine.kernels, row, table->dtype, scratch + (widens ? table->dim : 0),
                 POSENC_F32, table->dim);
    if (widens) {
        penc_rope_widen(rope, scratch);
    }
    return scratch;
}

static void supplied_rows(const penc_rope_job *job, const penc_span *span, float *scratch,
                          penc_angles *rows) {
    const posenc_rope_tables *tables = job->source_context;
    double at[PENC_MAX_SPAN];
    penc_get_positions(&job->positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        const int64_t index = penc_broadcast(tables->cos.seq, (int64_t)at[t]);
        float *row = scratch + t * 2 * job->pitch;
        rows[t].cos = supplied_row(job, &tables->cos, span->batch, index, row);
        rows[t].sin = supplied_row(job, &tables->sin, span->batch, index, row + job->pitch);
    }
}

/* By token, a token's position is its index, and so names its row in the same way. */
static posenc_status place_in_tables(penc_rope_job *job, const posenc_rope_tables *tables,
                                     posenc_error *error) {
    const posenc_tensor *cos = &tables->cos;
    const penc_position_rules rules = {.axes = 1, .whole = true};
    const bool by_token = tables->rows == POSENC_TABLE_BY_TOKEN;
    if (by_token) {
        PENC_TRY(
            check_places_none(&job->call, "tables by token already hold each token's row", error));
        if (cos->batch != 1) {
            PENC_TRY_SIZE(cos, COS_NAME, batch, job->in->batch, "the input's, or else 1", error);
        }
        if (cos->seq != 1) {
            PENC_TRY_SIZE(cos, COS_NAME, seq, job->in->seq, "the input's, or else 1", error);
        }
    }
    penc_positions *positions = &job->positions;
    PENC_TRY(penc_place_tokens(&job->call, job->in->batch, job->in->seq, rules, positions, error));
    if (!by_token && (positions->lowest < 0 || positions->highest >= (double)cos->seq)) {
        return PENC_RANGE(error, "position %.0f is outside the tables, which have %" PRId64 " rows",
                          positions->lowest < 0 ? positions->lowest : positions->highest, cos->seq);
    }
    return POSENC_OK;
}

posenc_status posenc_rope_apply_tables(const posenc_rope *handle, const posenc_tensor *in,
                                       const posenc_tensor *out, size_t count,
                                       const posenc_rope_tables *tables, const posenc_call *call,
                                       posenc_error *error) {
    penc_rope_job job;
    posenc_rope_tables given;
    PENC_TRY(penc_prepare_rope_job(handle, in, out, count, call,
                                   PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS, "the caller's tables",
                                   &job, error));
    PENC_TRY(read_tables(handle, tables, PENC_INPUT, &given, error));
    PENC_TRY(place_in_tables(&job, &given, error));
    for (int64_t view = 0; view < job.count; view++) {
        const penc_name name = penc_rope_view_name(&job, "out", view);
        PENC_TRY(penc_check_apart(&out[view], name, &given.cos, COS_NAME, error));
        PENC_TRY(penc_check_apart(&out[view], name, &given.sin, SIN_NAME, error));
    }
    job.source = supplied_rows;
    job.source_context = &given;
    job.rows_agree = given.cos.batch == 1;
    if (job.pairing == PENC_HALVES && given.columns == POSENC_TABLE_PER_CHANNEL) {
        job.pairing = PENC_HALVES_PER_CHANNEL;
        job.pitch = penc_whole_lines(handle->width);
    }
    return penc_run_rope_job(&job, error);
}
