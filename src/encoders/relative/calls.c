/* The relative encoder's calls, and all that they check. */
#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "describe/overlap.h"
#include "encoders/relative/rows.h"

enum { TABLE_TERM, BY_QUERY_TERM, BY_KEY_TERM, GATE_TERM, TERM_COUNT };

/* The views of the terms, and then those of their gradients. */
typedef struct {
    const posenc_tensor **views[2 * TERM_COUNT];
} term_views;

static penc_name term_name(int index) {
    static const char *const names[] = {"terms.table",      "terms.by_query",  "terms.by_key",
                                        "terms.gate",       "gradients.table", "gradients.by_query",
                                        "gradients.by_key", "gradients.gate"};
    return PENC_NAME(names[index]);
}

static posenc_status check_term(const posenc_tensor *view, int index, const posenc_tensor *scores,
                                posenc_error *error) {
    const penc_name name = term_name(index);
    const int term = index % TERM_COUNT;
    PENC_TRY(penc_check_view(view, index < TERM_COUNT ? PENC_INPUT : PENC_OUTPUT, name, error));
    if (index >= TERM_COUNT && view->dtype != POSENC_F32) {
        return PENC_INVALID(error, "%s.dtype is %" PRId32 "; it must be POSENC_F32", name.text,
                            view->dtype);
    }
    if (term == TABLE_TERM) {
        return penc_check_table_shape(view, name, view->seq, scores->heads, error);
    }
    PENC_TRY_SIZE(view, name, batch, scores->batch, "the scores' batch", error);
    PENC_TRY_SIZE(view, name, seq, term == BY_KEY_TERM ? scores->dim : scores->seq,
                  term == BY_KEY_TERM ? "the number of keys" : "the number of queries", error);
    PENC_TRY_SIZE(view, name, heads, scores->heads, "the scores' heads", error);
    if (term == GATE_TERM) {
        PENC_TRY_SIZE(view, name, dim, 1, "since a gate is one number", error);
    }
    return POSENC_OK;
}

static posenc_status check_cells(const posenc_relative *map, const penc_positions *positions,
                                 const penc_positions *others, posenc_error *error) {
    const char *tokens = positions->of_keys ? "keys" : "queries";
    if (map->width == 0 && !positions->ids && penc_given_axes(others) > 1) {
        return PENC_INVALID(error, "%s has %" PRId32 " axes, so the %s need %s too",
                            penc_ids_name(others), penc_given_axes(others), tokens,
                            penc_ids_name(positions));
    }
    const int64_t count = map->class_tokens + map->cells;
    if (map->width != 0 && penc_given_axes(positions) == 1 &&
        (positions->lowest < 0 || positions->highest >= (double)count)) {
        return PENC_RANGE(error,
                          "the %s are at positions %.0f to %.0f, but the window has %" PRId64
                          " tokens, counted from 0",
                          tokens, positions->lowest, positions->highest, count);
    }
    return POSENC_OK;
}

static posenc_status check_both_cells(const penc_relative_job *job, posenc_error *error) {
    const penc_score_positions *positions = &job->scores.positions;
    PENC_TRY(check_cells(job->map, &positions->queries, &positions->keys, error));
    return check_cells(job->map, &positions->keys, &positions->queries, error);
}

static posenc_status find_reach(const penc_relative_job *job, penc_row_range *reach,
                                posenc_error *error) {
    *reach = penc_reach(job);
    if (reach->end > PENC_MAX_ROWS) {
        return PENC_RANGE(error,
                          "a query's position less a key's is outside the map's lowest and "
                          "highest, %" PRId64 " and %" PRId64 ", and the map does not clip",
                          1 - job->map->bias.highest, -1 - job->map->bias.lowest);
    }
    return POSENC_OK;
}

/* Only a view that lacks some of the map's rows needs a look at which of them are reached. */
static posenc_status check_rows_held(const penc_relative_job *job, const term_views *all,
                                     posenc_error *error) {
    const int64_t first = job->terms.first_row;
    int64_t held = job->map->rows;
    int fewest = -1;
    for (int i = 0; i < 2 * TERM_COUNT; i++) {
        const posenc_tensor *view = *all->views[i];
        if (view && i % TERM_COUNT != GATE_TERM) {
            const int64_t rows = i % TERM_COUNT == TABLE_TERM ? view->seq : view->dim;
            fewest = fewest < 0 || rows < held ? i : fewest;
            held = fewest == i ? rows : held;
        }
    }
    if (fewest < 0 || (first == 0 && held >= job->map->rows && !job->map->refuses)) {
        return POSENC_OK;
    }
    penc_row_range reach;
    PENC_TRY(find_reach(job, &reach, error));
    if (reach.end > 0 && (reach.first < first || reach.end - first > held)) {
        return PENC_RANGE(error,
                          "the scores reach rows %" PRId64 " to %" PRId64 ", but %s holds %" PRId64
                          " rows from first_row, %" PRId64,
                          reach.first, reach.end - 1, term_name(fewest).text, held, first);
    }
    return POSENC_OK;
}

/* Reads the terms of a job whose scores are placed. A view that is empty
   is then left out, since no score reads it. */
static posenc_status check_terms(penc_relative_job *job, const posenc_relative_terms *given,
                                 const posenc_tensor *scores, posenc_relative_gradients *gradients,
                                 term_views *all, posenc_error *error) {
    posenc_relative_terms *terms = &job->terms;
    PENC_TRY(penc_read_struct(given, terms, PENC_FIRST_SIZE(posenc_relative_terms, gate),
                              sizeof *terms, "terms", error));
    PENC_TRY(penc_check_choice("terms.reserved", terms->reserved, 0, 0, error));
    PENC_TRY(penc_check_scale("terms.scale", terms->scale, error));
    PENC_TRY(penc_check_count("terms.first_row", terms->first_row, 0, PENC_MAX_ROWS, error));
    terms->scale = penc_default(terms->scale, 1);
    *all = (term_views){{&terms->table, &terms->by_query, &terms->by_key, &terms->gate,
                         &gradients->table, &gradients->by_query, &gradients->by_key,
                         &gradients->gate}};
    for (int i = 0; i < 2 * TERM_COUNT; i++) {
        PENC_TRY(*all->views[i] ? check_term(*all->views[i], i, scores, error) : POSENC_OK);
    }
    PENC_TRY(check_both_cells(job, error));
    PENC_TRY(penc_is_empty(scores) ? POSENC_OK : check_rows_held(job, all, error));
    for (int i = 0; i < 2 * TERM_COUNT; i++) {
        *all->views[i] = *all->views[i] && !penc_is_empty(*all->views[i]) ? *all->views[i] : NULL;
    }
    return POSENC_OK;
}

/* Refuses an output that overlaps any of the first `count` views. */
static posenc_status check_apart_from_terms(const posenc_tensor *out, penc_name name,
                                            const term_views *all, int count, posenc_error *error) {
    for (int i = 0; i < count; i++) {
        const posenc_tensor *view = *all->views[i];
        PENC_TRY(view ? penc_check_apart(out, name, view, term_name(i), error) : POSENC_OK);
    }
    return POSENC_OK;
}

posenc_status posenc_relative_apply_ex(const posenc_relative *handle,
                                       const posenc_relative_terms *terms, const posenc_tensor *in,
                                       const posenc_tensor *out, const posenc_call *call,
                                       posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_relative_job job;
    job.map = handle;
    PENC_TRY(penc_prepare_bias_job(&handle->bias, in, out, call, &job.scores, error));
    term_views all;
    posenc_relative_gradients none = {0};
    PENC_TRY(check_terms(&job, terms, out, &none, &all, error));
    PENC_TRY(check_apart_from_terms(out, PENC_NAME("out"), &all, TERM_COUNT, error));
    const bool has_products = job.terms.by_query || job.terms.by_key;
    if (!job.terms.table && !has_products) {
        job.terms = (posenc_relative_terms){.scale = 1}; /* no factor may change a sum of nothing */
    }
    if (job.scores.call.operation == POSENC_OP_BACKWARD ||
        (penc_is_one_line(handle) && job.terms.table && !has_products && !job.terms.gate)) {
        penc_add_table_lines(&job);
    } else if (penc_has_rows_of_cells(&job)) {
        penc_add_rows_of_cells(&job);
    } else {
        penc_add_term_tiles(&job);
    }
    return POSENC_OK;
}

posenc_status posenc_relative_apply(const posenc_relative *handle,
                                    const posenc_relative_terms *terms, const posenc_tensor *in,
                                    const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_relative_apply_ex(handle, terms, in, out, &call, error);
}

/* Starts a job that writes no scores. */
static posenc_status place_job(const posenc_relative *handle, const posenc_tensor *scores,
                               const posenc_call *call, penc_relative_job *job,
                               posenc_error *error) {
    static const posenc_tensor no_output = {.dtype = POSENC_F32};
    *job = (penc_relative_job){.scores = {.in = scores}, .map = handle};
    PENC_TRY(penc_read_call(call, PENC_TAKES_BACKWARD | PENC_TAKES_KEYS, handle->bias.subject,
                            &job->scores.call, error));
    return penc_place_scores(&job->scores.call, scores, handle->bias.axes, true, &no_output,
                             PENC_NAME(""), &job->scores.positions, error);
}

posenc_status posenc_relative_reach(const posenc_relative *handle, int64_t batch, int64_t queries,
                                    int64_t keys, const posenc_call *call, int64_t *first_row,
                                    int64_t *rows, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    PENC_TRY_NOT_NULL(first_row, error);
    PENC_TRY_NOT_NULL(rows, error);
    PENC_TRY(penc_check_count("batch", batch, 0, INT32_MAX, error));
    PENC_TRY(penc_check_count("queries", queries, 0, 2 * PENC_MAX_POSITION, error));
    PENC_TRY(penc_check_count("keys", keys, 0, 2 * PENC_MAX_POSITION, error));
    const posenc_tensor scores = {.batch = batch, .seq = queries, .dim = keys};
    penc_relative_job job;
    PENC_TRY(place_job(handle, &scores, call, &job, error));
    PENC_TRY(check_both_cells(&job, error));
    penc_row_range reach;
    PENC_TRY(find_reach(&job, &reach, error));
    *first_row = reach.first;
    *rows = reach.end - reach.first;
    return POSENC_OK;
}

posenc_status posenc_relative_accumulate_gradient(const posenc_relative *handle,
                                                  const posenc_relative_terms *terms,
                                                  const posenc_tensor *out_gradient,
                                                  const posenc_relative_gradients *gradients,
                                                  const posenc_call *call, posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    const penc_name source = PENC_NAME("out_gradient");
    posenc_relative_gradients wanted;
    PENC_TRY(penc_read_struct(gradients, &wanted, PENC_FIRST_SIZE(posenc_relative_gradients, gate),
                              sizeof wanted, "gradients", error));
    PENC_TRY(penc_check_choice("gradients.reserved", wanted.reserved, 0, 0, error));
    PENC_TRY(penc_check_view(out_gradient, PENC_INPUT, source, error));
    penc_relative_job job;
    term_views all;
    PENC_TRY(place_job(handle, out_gradient, call, &job, error));
    PENC_TRY(check_terms(&job, terms, out_gradient, &wanted, &all, error));
    for (int i = TERM_COUNT; i < 2 * TERM_COUNT; i++) {
        const posenc_tensor *view = *all.views[i];
        const penc_name name = term_name(i);
        if (view) {
            PENC_TRY(penc_check_apart(view, name, out_gradient, source, error));
            PENC_TRY(check_apart_from_terms(view, name, &all, i, error));
            PENC_TRY(penc_check_positions_apart(&job.scores.positions.queries, view, name, error));
            PENC_TRY(penc_check_positions_apart(&job.scores.positions.keys, view, name, error));
        }
    }
    penc_add_term_gradients(&job, &wanted);
    return POSENC_OK;
}
