/* Running a plan: its arrays are checked, and then nothing can fail. */
#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "base/stack.h"
#include "describe/copies.h"
#include "encoders/rope/spans.h"

PENC_INLINE posenc_status check_slots(const posenc_rope_plan *plan, const penc_positions *positions,
                                      bool one_token, posenc_error *error) {
    for (const penc_route *route = plan->routes; route < plan->routes_end; route++) {
        const penc_slots *slots = &route->slots;
        if (slots->entries &&
            PENC_UNLIKELY(!one_token || slots->in_place || !penc_is_slot(slots, *slots->entries))) {
            const penc_name name = {plan->step.parts.names->slots, route->part.index};
            PENC_TRY(penc_check_slots(slots, positions, name, error));
        }
    }
    return POSENC_OK;
}

PENC_INLINE void run_token(const posenc_rope_plan *plan, penc_angles angles) {
    angles = penc_oriented(&plan->step, angles);
    penc_route_arguments at;
    penc_start_arguments(plan, &angles, &at);
    const penc_route *end = plan->routes_end;
    for (const penc_route *route = plan->routes; route < end; route++) {
        at.route = route;
        at.place = penc_place_of(&route->slots, 0, 0);
        if (!route->slots.entries) {
            route->kernel(&route->heads, &at);
        } else if (at.place.row >= 0) {
            penc_strips heads = route->heads;
            heads.out += penc_place_bytes(route, at.place);
            route->kernel(&heads, &at);
        }
    }
}

static PENC_NOINLINE void run_uncached_token(const posenc_rope_plan *plan, double position) {
    float *scratch = PENC_SCRATCH(float, 2 * plan->pitch + 1);
    run_token(plan, penc_angles_at(plan->rope, position, plan->step.amplitude, scratch));
}

/* Only `threads`, `worker` and `workers` are read from `threading`. */
PENC_INLINE posenc_status run_routes(const posenc_rope_plan *plan, const penc_positions *positions,
                                     const posenc_call *threading, posenc_error *error) {
    const bool one_token = positions->batch == 1 && positions->seq == 1;
    const double position = positions->lowest;
    PENC_TRY(check_slots(plan, positions, one_token, error));
    if (!one_token || position != positions->highest || !penc_needs_no_walk(plan, threading)) {
        if (plan->routes != plan->routes_end) {
            penc_run_spans(plan, positions, threading);
        }
    } else if (penc_holds_angles(plan->rope, position, plan->step.amplitude) &&
               !penc_is_per_channel(plan->pairing)) {
        run_token(plan, penc_cached_angles(plan->rope, (int64_t)position));
    } else {
        run_uncached_token(plan, position);
    }
    return POSENC_OK;
}

PENC_INLINE posenc_status choose_and_run_routes(posenc_rope_plan *plan, posenc_error *error) {
    const penc_step *step = &plan->step;
    const size_t count = step->parts.count;
    /* A call with more parts is checked to its end before the first of them run. */
    for (size_t first = PENC_ROUTES_ON_STACK; first < count; first += PENC_ROUTES_ON_STACK) {
        penc_choose_routes(plan, first, PENC_ROUTES_ON_STACK);
        PENC_TRY(check_slots(plan, &step->positions, false, error));
    }
    for (size_t first = 0; first < count; first += PENC_ROUTES_ON_STACK) {
        penc_choose_routes(plan, first, PENC_ROUTES_ON_STACK);
        PENC_TRY(run_routes(plan, &step->positions, &step->call, error));
    }
    return POSENC_OK;
}

PENC_HOT posenc_status penc_run_once(posenc_rope_plan *plan, posenc_error *error) {
    const int64_t room = penc_min((int64_t)plan->step.parts.count, PENC_ROUTES_ON_STACK);
    plan->routes = PENC_SCRATCH(penc_route, room);
    const posenc_status status = choose_and_run_routes(plan, error);
    plan->routes = plan->routes_end = NULL; /* they end with this frame */
    return status;
}

/* Applies the run's `offset` and `tokens` to the planned positions. */
PENC_INLINE posenc_status place_run(const posenc_rope *rope, const posenc_run *run,
                                    penc_positions *positions, posenc_error *error) {
    if (PENC_UNLIKELY((uint64_t)run->tokens > (uint64_t)positions->seq)) {
        return penc_check_count("run.tokens", run->tokens, 0, positions->seq, error);
    }
    positions->seq = run->tokens ? run->tokens : positions->seq;
    if (penc_add_overflows(positions->offset, run->offset, &positions->offset)) {
        return PENC_RANGE(error, "run.offset, %" PRId64 ", overflows with the planned offset",
                          run->offset);
    }
    return penc_check_own_positions(rope, positions, error);
}

static PENC_HOT PENC_NOINLINE posenc_status run_placed(const posenc_rope_plan *plan,
                                                       const posenc_run *run,
                                                       const posenc_call *threading,
                                                       posenc_error *error) {
    penc_positions positions = plan->step.positions;
    PENC_TRY(place_run(plan->rope, run, &positions, error));
    return run_routes(plan, &positions, threading, error);
}

/* For a run that sets more than `offset` and `tokens`, or whose struct is another release's. */
static PENC_NOINLINE posenc_status run_in_full(const posenc_rope_plan *plan,
                                               const posenc_run *given, posenc_error *error) {
    posenc_run run;
    PENC_TRY(penc_read_struct(given, &run, PENC_FIRST_SIZE(posenc_run, cu_seqlens), sizeof run,
                              "run", error));
    posenc_call threading = plan->step.call;
    if (run.worker != 0 || run.workers != 0) {
        threading.worker = run.worker;
        threading.workers = run.workers;
        threading.threads = 0;
    }
    threading.threads = run.threads ? run.threads : threading.threads;
    PENC_TRY(penc_check_threading(&threading, "run", error));
    if (!penc_moves_arrays(&plan->step, &run)) {
        return run_placed(plan, &run, &threading, error);
    }
    const size_t count = plan->step.parts.count;
    if (count > PENC_MAX_MOVED_PARTS) {
        return PENC_RANGE(error, "the plan has %zu parts; a run on other buffers has at most %d",
                          count, PENC_MAX_MOVED_PARTS);
    }
    penc_step_copy *copy = (penc_step_copy *)PENC_SCRATCH(char, penc_copy_bytes(count));
    penc_copy_step(&plan->step, &threading, copy);
    PENC_TRY(penc_move_arrays(copy, count, &run, error));
    posenc_rope_plan moved;
    PENC_TRY(penc_describe_parts(plan->step.rotation, copy->parts, count, &copy->call, &moved.step,
                                 error));
    penc_start_plan(plan->rope, &moved);
    PENC_TRY(place_run(plan->rope, &run, &moved.step.positions, error));
    return penc_run_once(&moved, error);
}

PENC_HOT posenc_status posenc_rope_plan_run(const posenc_rope_plan *plan, const posenc_run *run,
                                            posenc_error *error) {
    static const penc_positions one_token = {.batch = 1, .seq = 1};
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(plan, error);
    if (PENC_UNLIKELY(!run || run->size != sizeof *run ||
                      run->threads | run->worker | run->workers ||
                      (uintptr_t)run->parts | (uintptr_t)run->ids | (uintptr_t)run->offsets |
                          (uintptr_t)run->cu_seqlens)) {
        return run_in_full(plan, run, error);
    }
    const penc_positions *planned = &plan->step.positions;
    const uint64_t position = (uint64_t)planned->offset + (uint64_t)run->offset;
    if (PENC_UNLIKELY(position >= plan->quick_positions ||
                      (run->tokens ? run->tokens : planned->seq) != 1)) {
        return run_placed(plan, run, &plan->step.call, error);
    }
    PENC_TRY(check_slots(plan, &one_token, true, error));
    run_token(plan, penc_cached_angles(plan->rope, (int64_t)position));
    return POSENC_OK;
}
