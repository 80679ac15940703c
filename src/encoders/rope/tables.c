/* Sine and cosine tables in the caller's memory: writing ours, and applying theirs. */
#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "base/stack.h"
#include "encoders/rope/plan.h"

#define COS_NAME PENC_NAME("tables.cos")
#define SIN_NAME PENC_NAME("tables.sin")

static posenc_status read_tables(const posenc_rope *rope, const posenc_rope_tables *given, int role,
                                 posenc_rope_tables *tables, posenc_error *error) {
    PENC_TRY(penc_read_struct(given, tables, PENC_FIRST_SIZE(posenc_rope_tables, sin),
                              sizeof *tables, "tables", error));
    if (rope->rotation.layout == POSENC_LAYOUT_NONE) {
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
    PENC_TRY_SIZE(cos, COS_NAME, dim, per_pair ? rope->rotation.width / 2 : rope->rotation.width,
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
    posenc_rope per_pair;
    const posenc_rope *rope;
    posenc_rope_tables tables;
    penc_positions positions;
} export_job;

static void export_row(const export_job *job, const float *per_pair, const posenc_tensor *table,
                       int64_t batch, int64_t token, float *spare) {
    void *row = penc_element(table, batch, token, 0, 0);
    const bool widens = job->tables.columns == POSENC_TABLE_PER_CHANNEL;
    const bool direct = widens && table->dtype == POSENC_F32;
    if (widens) {
        penc_widen_columns(job->rope, per_pair, direct ? row : spare);
    }
    if (!direct) {
        penc_convert(job->rope->machine.kernels, widens ? spare : per_pair, POSENC_F32, row,
                     table->dtype, table->dim);
    }
}

static void export_portion(const void *context, penc_portion portion) {
    const export_job *job = context;
    const penc_grid grid = {job->tables.cos.batch,
                            job->tables.cos.seq,
                            1,
                            penc_tokens_in_span(job->per_pair.pitch, job->per_pair.rotation.dim),
                            false,
                            false};
    float *scratch = PENC_SCRATCH(float, 2 * job->per_pair.pitch * grid.span_limit);
    float *spare = PENC_SCRATCH(float, job->rope->rotation.width);
    penc_walk walk = penc_start_walk(&grid, portion);
    while (penc_next_span(&walk)) {
        const penc_span *span = &walk.span;
        penc_angles angles[PENC_MAX_SPAN];
        penc_span_angles(&job->per_pair, &job->positions, span,
                         job->rope->rotation.scaling.amplitude, scratch, angles);
        for (int64_t t = 0; t < span->count; t++) {
            export_row(job, angles[t].cos, &job->tables.cos, span->batch, span->first + t, spare);
            export_row(job, angles[t].sin, &job->tables.sin, span->batch, span->first + t, spare);
        }
    }
}

posenc_status posenc_rope_export_tables(const posenc_rope *handle, const posenc_rope_tables *tables,
                                        const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    export_job job = {.per_pair = penc_per_pair(handle), .rope = handle};
    const posenc_tensor *cos = &job.tables.cos;
    posenc_call given;
    PENC_TRY(read_tables(handle, tables, PENC_OUTPUT, &job.tables, error));
    PENC_TRY(penc_read_call(call, 0, "exported tables", &given, error));
    if (job.tables.rows == POSENC_TABLE_BY_POSITION) {
        PENC_TRY(check_places_none(&given, "row p of tables by position is for position p", error));
    }
    PENC_TRY(penc_check_apart(cos, COS_NAME, &job.tables.sin, SIN_NAME, error));
    PENC_TRY(penc_describe_tokens(&given, cos->batch, cos->seq,
                                  penc_rotation_axes(&handle->rotation), &job.positions, error));
    PENC_TRY(penc_check_own_positions(handle, &job.positions, error));
    PENC_TRY(penc_check_positions_apart(&job.positions, cos, COS_NAME, error));
    PENC_TRY(penc_check_positions_apart(&job.positions, &job.tables.sin, SIN_NAME, error));
    if (!penc_is_empty(cos)) {
        penc_run(&handle->machine, &given, 2 * penc_view_bytes(cos), export_portion, &job);
    }
    return POSENC_OK;
}

/* Puts a table's row into `scratch`, in the kernel's form. */
static const float *supplied_row(const posenc_rope_plan *plan, const posenc_tensor *table,
                                 int64_t batch, int64_t index, float *scratch) {
    const posenc_rope *rope = plan->rope;
    const bool widens = penc_is_per_channel(plan->pairing) && table->dim < rope->rotation.width;
    rope->machine.kernels->import(
        penc_element(table, penc_broadcast(table->batch, batch), index, 0, 0), table->dtype, 0,
        scratch + (widens ? table->dim : 0), table->dim);
    if (widens) {
        penc_widen_columns(rope, scratch + table->dim, scratch);
    }
    return scratch;
}

static void supplied_angles(const posenc_rope_plan *plan, const penc_positions *positions,
                            const penc_span *span, float *scratch, penc_angles *angles) {
    const posenc_rope_tables *tables = plan->source_context;
    double at[PENC_MAX_SPAN];
    penc_get_positions(positions, span->batch, span->first, span->count, 0, at);
    for (int64_t t = 0; t < span->count; t++) {
        const int64_t index = penc_broadcast(tables->cos.seq, (int64_t)at[t]);
        float *own = scratch + t * 2 * plan->pitch;
        angles[t].cos = supplied_row(plan, &tables->cos, span->batch, index, own);
        angles[t].sin = supplied_row(plan, &tables->sin, span->batch, index, own + plan->pitch);
    }
}

/* With tables by token, a token's position is its index, so a position names a row either way. */
static posenc_status place_in_tables(const posenc_rope_tables *tables, posenc_rope_plan *plan,
                                     posenc_error *error) {
    const posenc_tensor *cos = &tables->cos;
    penc_positions *positions = &plan->step.positions;
    const bool by_token = tables->rows == POSENC_TABLE_BY_TOKEN;
    if (by_token) {
        PENC_TRY(check_places_none(&plan->step.call,
                                   "tables by token already hold each token's row", error));
        PENC_TRY_SIZE_OR_ONE(cos, COS_NAME, batch, positions->batch, "the input's", error);
        PENC_TRY_SIZE_OR_ONE(cos, COS_NAME, seq, positions->seq, "the input's", error);
    }
    PENC_TRY(penc_check_positions(positions, true, error));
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
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    const penc_step_rules rules = {PENC_TAKES_BACKWARD | PENC_TAKES_SLOTS, 1,
                                   "the caller's tables"};
    posenc_rope_plan plan;
    posenc_rope_tables given;
    PENC_TRY(
        penc_describe_views(&handle->rotation, in, out, count, call, rules, &plan.step, error));
    PENC_TRY(read_tables(handle, tables, PENC_INPUT, &given, error));
    PENC_TRY(place_in_tables(&given, &plan, error));
    for (size_t i = 0; i < count; i++) {
        const penc_name name = {plan.step.parts.names->out, (int)i};
        PENC_TRY(penc_check_apart(&out[i], name, &given.cos, COS_NAME, error));
        PENC_TRY(penc_check_apart(&out[i], name, &given.sin, SIN_NAME, error));
    }
    penc_start_plan(handle, &plan);
    plan.source = supplied_angles;
    plan.source_context = &given;
    plan.batch_agrees = plan.batch_agrees && given.cos.batch == 1;
    if (!penc_is_per_channel(plan.pairing) && given.columns == POSENC_TABLE_PER_CHANNEL) {
        plan.pairing =
            plan.pairing == PENC_HALVES ? PENC_HALVES_PER_CHANNEL : PENC_ADJACENT_PER_CHANNEL;
        plan.pitch = penc_angle_pitch(plan.pairing, handle->rotation.width);
    }
    return penc_run_once(&plan, error);
}
