/* Moving rows within caches. A move may read what an earlier move wrote, so threads divide the
   heads and not the moves. */
#include "base/rounding.h"
#include "base/stack.h"
#include "cpu/runs.h"
#include "encoders/rope/spans.h"

typedef struct {
    const posenc_rope_plan *plan;
    const int64_t *from, *to;
} moves_job;

static posenc_status check_moved_rows(const penc_step *step, const int64_t *rows, const char *name,
                                      posenc_error *error) {
    const int64_t moves = step->positions.seq;
    if (moves != 0 && !rows) {
        return PENC_INVALID(error, "%s is NULL", name);
    }
    int64_t lowest = 0;
    int64_t highest = 0;
    for (int64_t i = 0; i < moves; i++) {
        lowest = rows[i] < rows[lowest] ? i : lowest;
        highest = rows[i] > rows[highest] ? i : highest;
    }
    const posenc_tensor array = penc_array(rows, POSENC_I64, moves);
    for (size_t i = 0; moves != 0 && i < step->parts.count; i++) {
        const penc_part part = penc_part_at(&step->parts, i);
        const int64_t count = penc_is_empty(part.out) ? 0 : penc_slots_of(&part).rows;
        const int64_t worst = rows[lowest] < 0 ? lowest : highest;
        if (part.out->heads != 0 && part.out->dim != 0 &&
            (rows[worst] < 0 || rows[worst] >= count)) {
            return PENC_RANGE(error,
                              "%s[%" PRId64 "] is %" PRId64 "; it must be one of the %" PRId64
                              " rows of parts[%zu]",
                              name, worst, rows[worst], count, i);
        }
        PENC_TRY(penc_check_regions_apart(penc_out_region(&part), (penc_name){"parts#.out", (int)i},
                                          penc_whole(&array), PENC_NAME(name), error));
        if (part.fields->out_scales) {
            PENC_TRY(penc_check_apart(part.fields->out_scales,
                                      (penc_name){"parts#.out_scales", (int)i}, &array,
                                      PENC_NAME(name), error));
        }
    }
    return POSENC_OK;
}

static penc_place place_of_row(const penc_route *route, int64_t batch, const int64_t *row) {
    const penc_slots slot = {.entries = row, .page_rows = route->slots.page_rows};
    return penc_place_of(&slot, batch, 0);
}

/* Copies the bytes of `heads` heads of one row of a cache to another row. */
static void copy_row(penc_region cache, const penc_route_arguments *at, int64_t heads) {
    const posenc_tensor *view = cache.view;
    const penc_run_steps steps = {penc_head_step(view), penc_bytes(view->dtype, cache.runs.stride),
                                  0};
    penc_copy_runs(penc_element(view, at->place.batch, at->place.row, at->head, 0), steps,
                   penc_element(view, at->batch, at->token, at->head, 0), steps, heads,
                   penc_run_count(cache), penc_bytes(view->dtype, penc_run_length(cache)));
}

static void move_row(penc_route_arguments *at, penc_portion portion, bool shifts) {
    const penc_route *route = at->route;
    penc_strips heads = route->heads;
    at->head = penc_portion_start(heads.count, portion);
    heads.count = penc_portion_end(heads.count, portion) - at->head;
    const penc_place from = {at->batch, at->token};
    if (heads.count > 0 && shifts && route->stages & PENC_ROTATE) {
        heads.in += penc_place_bytes(route, from) + at->head * heads.in_step;
        heads.out += penc_place_bytes(route, at->place) + at->head * heads.out_step;
        route->kernel(&heads, at);
    } else if (heads.count > 0 && (from.batch != at->place.batch || from.row != at->place.row)) {
        copy_row(penc_out_region(&route->part), at, heads.count);
        if (route->part.fields->out_scales) {
            copy_row(penc_whole(route->part.fields->out_scales), at, heads.count);
        }
    }
}

static bool has_distance(const penc_positions *positions, const penc_span *move) {
    double distance = 0;
    for (int32_t axis = 0; axis < penc_given_axes(positions) && distance == 0; axis++) {
        penc_get_positions(positions, move->batch, move->first, 1, axis, &distance);
    }
    return distance != 0;
}

static void move_portion(const void *context, penc_portion portion) {
    const moves_job *job = context;
    const posenc_rope_plan *plan = job->plan;
    const penc_positions *positions = &plan->step.positions;
    const bool one_distance = !penc_has_arrays(positions);
    float *scratch = PENC_SCRATCH(float, 2 * plan->pitch + 1);
    penc_angles angles = {NULL, NULL};
    penc_route_arguments at;
    penc_start_arguments(plan, &angles, &at);
    for (int64_t i = 0; i < positions->batch * positions->seq; i++) {
        const penc_span move = {i / positions->seq, i % positions->seq, 1, .repeats = false};
        const bool shifts = plan->pitch != 0 && has_distance(positions, &move);
        if (shifts && (i == 0 || !one_distance)) {
            penc_span_angles(plan->rope, positions, &move, 1, scratch, &angles);
        }
        for (at.route = plan->routes; at.route < plan->routes_end; at.route++) {
            const penc_place from = place_of_row(at.route, move.batch, &job->from[move.first]);
            at.batch = from.batch;
            at.token = from.row;
            at.place = place_of_row(at.route, move.batch, &job->to[move.first]);
            move_row(&at, portion, shifts);
        }
    }
}

posenc_status posenc_rope_move_rows(const posenc_rope *handle, const posenc_rope_part *parts,
                                    size_t count, const int64_t *from, const int64_t *to,
                                    size_t moves, const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    if (moves > INT32_MAX / sizeof *from) {
        return PENC_RANGE(error, "moves is %zu; it must be below 2^28", moves);
    }
    posenc_rope_plan plan;
    penc_step *step = &plan.step;
    PENC_TRY(
        penc_describe_moves(&handle->rotation, parts, count, (int64_t)moves, call, step, error));
    PENC_TRY(check_moved_rows(step, from, "from", error));
    PENC_TRY(check_moved_rows(step, to, "to", error));
    PENC_TRY(penc_check_positions(&step->positions, false, error));
    penc_start_plan(handle, &plan);
    plan.routes = PENC_SCRATCH(penc_route, PENC_ROUTES_ON_STACK);
    const moves_job job = {&plan, from, to};
    for (size_t first = 0; moves != 0 && first < count; first += PENC_ROUTES_ON_STACK) {
        penc_choose_routes(&plan, first, PENC_ROUTES_ON_STACK);
        /* Rows may be moved many times, so this product has no limit of its own. */
        const double bytes =
            (double)plan.token_bytes * (double)step->positions.batch * (double)moves;
        if (plan.routes != plan.routes_end) {
            penc_run(&handle->machine, &step->call, bytes < 0x1p60 ? (int64_t)bytes : INT64_MAX,
                     move_portion, &job);
        }
    }
    return POSENC_OK;
}
