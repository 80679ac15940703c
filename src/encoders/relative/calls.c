/* The relative encoder's calls, and all that they check. */
#include "base/growing.h"
#include "base/options.h"
#include "base/rounding.h"
#include "encoders/relative/rows.h"

/* Sizes need no memory behind them, so only this limits the time of posenc_relative_reach(). */
#define MOST_PAIRS_VISITED 0x1p30

/* A call's views are its terms, and then their gradients in the same order. */
enum { TABLE_TERM, BY_QUERY_TERM, BY_KEY_TERM, GATE_TERM, TERM_COUNT };

static penc_name term_name(int index) {
    static const char *const names[] = {"terms.table",      "terms.by_query",  "terms.by_key",
                                        "terms.gate",       "gradients.table", "gradients.by_query",
                                        "gradients.by_key", "gradients.gate"};
    return PENC_NAME(names[index]);
}

/* `positions` are those of the queries or of the keys, and `others` those of the other side. */
static posenc_status check_axes(const posenc_relative *map, const penc_positions *positions,
                                const penc_positions *others, posenc_error *error) {
    const char *tokens = positions->of_keys ? "keys" : "queries";
    if (map->width == 0 && !positions->ids && penc_given_axes(others) > 1) {
        return PENC_INVALID(error, "%s has %" PRId32 " axes, so the %s need %s too",
                            penc_ids_name(others), penc_given_axes(others), tokens,
                            penc_ids_name(positions));
    }
    const int64_t count = map->class_tokens + map->height * map->width;
    if (map->width != 0 && penc_given_axes(positions) == 1 &&
        (positions->lowest < 0 || positions->highest >= (double)count)) {
        return PENC_RANGE(error,
                          "the %s are at positions %.0f to %.0f, but the window has %" PRId64
                          " tokens, counted from 0",
                          tokens, positions->lowest, positions->highest, count);
    }
    return POSENC_OK;
}

static posenc_status check_map_places(const penc_relative_job *job, posenc_error *error) {
    PENC_TRY(check_axes(job->map, &job->scores.tokens, &job->scores.keys, error));
    return check_axes(job->map, &job->scores.keys, &job->scores.tokens, error);
}

static posenc_status find_reach(const penc_relative_job *job, penc_row_range *reach,
                                posenc_error *error) {
    *reach = penc_reach(job);
    if (reach->end > PENC_MAX_ROWS) {
        return PENC_RANGE(error,
                          "a query's position less a key's is outside the map's lowest and "
                          "highest, %" PRId64 " and %" PRId64 ", and the map does not clip",
                          1 - penc_last_run_start(job->map->axes), -job->map->axes->runs->end);
    }
    return POSENC_OK;
}

/* Checks a view that has `held` rows. Only one that lacks some of the map's rows needs the scores'
   reach, which is found once: until then, its `end` is negative. */
static posenc_status check_rows_held(const penc_relative_job *job, penc_name name, int64_t held,
                                     penc_row_range *reach, posenc_error *error) {
    const int64_t first = job->terms.first_row;
    if (first == 0 && held >= job->map->rows && !job->map->refuses) {
        return POSENC_OK;
    }
    PENC_TRY(reach->end < 0 ? find_reach(job, reach, error) : POSENC_OK);
    if (reach->end > 0 && (reach->first < first || reach->end - first > held)) {
        return PENC_RANGE(error,
                          "the scores reach rows %" PRId64 " to %" PRId64 ", but %s holds %" PRId64
                          " rows from first_row, %" PRId64,
                          reach->first, reach->end - 1, name.text, held, first);
    }
    return POSENC_OK;
}

static posenc_status check_term(const penc_relative_job *job, const posenc_tensor *view, int index,
                                penc_row_range *reach, posenc_error *error) {
    const posenc_tensor *scores = job->scores.out ? job->scores.out : job->scores.in;
    const penc_name name = term_name(index);
    const int term = index % TERM_COUNT;
    PENC_TRY(index < TERM_COUNT ? penc_check_view(view, PENC_INPUT, name, error)
                                : penc_check_gradient_view(&job->scores, view, name, error));
    if (term == TABLE_TERM) {
        PENC_TRY(penc_check_table_shape(view, name, view->seq, scores->heads, error));
    } else {
        PENC_TRY_SIZE(view, name, batch, scores->batch, "the scores' batch", error);
        PENC_TRY_SIZE(view, name, seq, term == BY_KEY_TERM ? scores->dim : scores->seq,
                      term == BY_KEY_TERM ? "the number of keys" : "the number of queries", error);
        PENC_TRY_SIZE(view, name, heads, scores->heads, "the scores' heads", error);
    }
    if (term == GATE_TERM) {
        PENC_TRY_SIZE(view, name, dim, 1, "since a gate is one number", error);
    } else if (!penc_is_empty(scores)) {
        PENC_TRY(
            check_rows_held(job, name, term == TABLE_TERM ? view->seq : view->dim, reach, error));
    }
    return job->scores.out ? penc_check_apart(scores, PENC_NAME("out"), view, name, error)
                           : POSENC_OK;
}

/* Reads the terms of a job whose scores are placed, and checks them and its gradients. A view that
   is empty is then left out, since no score reads it. */
static posenc_status check_terms(penc_relative_job *job, const posenc_relative_terms *given,
                                 posenc_error *error) {
    posenc_relative_terms *terms = &job->terms;
    posenc_relative_gradients *gradients = &job->gradients;
    PENC_TRY(penc_read_struct(given, terms, PENC_FIRST_SIZE(posenc_relative_terms, gate),
                              sizeof *terms, "terms", error));
    PENC_TRY(penc_check_choice("terms.reserved", terms->reserved, 0, 0, error));
    PENC_TRY(penc_check_scale("terms.scale", terms->scale, error));
    PENC_TRY(penc_check_count("terms.first_row", terms->first_row, 0, PENC_MAX_ROWS, error));
    terms->scale = penc_default(terms->scale, 1);
    PENC_TRY(check_map_places(job, error));
    const posenc_tensor **views[] = {&terms->table,      &terms->by_query,  &terms->by_key,
                                     &terms->gate,       &gradients->table, &gradients->by_query,
                                     &gradients->by_key, &gradients->gate};
    penc_row_range reach = {0, -1};
    for (int i = 0; i < 2 * TERM_COUNT; i++) {
        const posenc_tensor *view = *views[i];
        if (!view) {
            continue;
        }
        PENC_TRY(check_term(job, view, i, &reach, error));
        for (int other = 0; i >= TERM_COUNT && other < i; other++) {
            if (*views[other]) {
                PENC_TRY(
                    penc_check_apart(view, term_name(i), *views[other], term_name(other), error));
            }
        }
        *views[i] = penc_is_empty(view) ? NULL : view;
    }
    return POSENC_OK;
}

posenc_status posenc_relative_apply_ex(const posenc_relative *handle,
                                       const posenc_relative_terms *terms, const posenc_tensor *in,
                                       const posenc_tensor *out, const posenc_call *call,
                                       posenc_error *error) {
    PENC_ROUND_TO_NEAREST;
    PENC_TRY_NOT_NULL(handle, error);
    penc_relative_job job = {.map = handle};
    PENC_TRY(penc_prepare_job(&handle->encoder, in, out, call, &job.scores, error));
    PENC_TRY(check_terms(&job, terms, error));
    const bool has_products = job.terms.by_query || job.terms.by_key;
    if (!job.terms.table && !has_products) {
        job.terms = (posenc_relative_terms){.scale = 1}; /* no factor may change a sum of nothing */
    }
    if (penc_has_one_distance(handle) && job.terms.table && !has_products && !job.terms.gate) {
        penc_walk_scores(&job.scores, penc_add_table_lines, false);
    } else if (penc_has_rows_of_cells(&job)) {
        penc_walk_scores(&job.scores, penc_add_rows_of_cells, false);
    } else {
        penc_walk_scores(&job.scores, penc_add_term_tiles, true);
    }
    return POSENC_OK;
}

posenc_status posenc_relative_apply(const posenc_relative *handle,
                                    const posenc_relative_terms *terms, const posenc_tensor *in,
                                    const posenc_tensor *out, int64_t offset, posenc_error *error) {
    const posenc_call call = penc_call_at(offset);
    return posenc_relative_apply_ex(handle, terms, in, out, &call, error);
}

/* This comes before any id is read, since ids too may repeat with no memory behind them. */
static posenc_status check_pairs_visited(const posenc_relative *map, const posenc_tensor *scores,
                                         const posenc_call *given, posenc_error *error) {
    posenc_call call;
    PENC_TRY(penc_read_call(given, map->encoder.takes, map->encoder.subject, &call, error));
    const bool has_arrays = call.ids || call.key_ids || call.offsets || call.cu_seqlens;
    const int64_t batch = has_arrays ? scores->batch : penc_min(scores->batch, 1);
    if ((has_arrays || !penc_has_one_distance(map)) &&
        (double)batch * (double)scores->seq * (double)scores->dim > MOST_PAIRS_VISITED) {
        return PENC_RANGE(error,
                          "the tile has %" PRId64 " x %" PRId64 " x %" PRId64
                          " pairs of a query and a key; the limit is 2^30 with arrays of "
                          "positions, class tokens or several axes, so ask for smaller tiles",
                          batch, scores->seq, scores->dim);
    }
    return POSENC_OK;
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
    const posenc_tensor scores = {.batch = batch, .seq = queries, .heads = 1, .dim = keys};
    PENC_TRY(check_pairs_visited(handle, &scores, call, error));
    penc_relative_job job = {.map = handle};
    PENC_TRY(penc_place_job(&handle->encoder, &scores, call, &job.scores, error));
    PENC_TRY(check_map_places(&job, error));
    penc_row_range reach = {0, 0};
    PENC_TRY(penc_is_empty(&scores) ? POSENC_OK : find_reach(&job, &reach, error));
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
    penc_relative_job job = {.map = handle};
    PENC_TRY(penc_read_struct(gradients, &job.gradients,
                              PENC_FIRST_SIZE(posenc_relative_gradients, gate),
                              sizeof job.gradients, "gradients", error));
    PENC_TRY(penc_check_choice("gradients.reserved", job.gradients.reserved, 0, 0, error));
    PENC_TRY(penc_prepare_gradient_job(&handle->encoder, out_gradient, call, &job.scores, error));
    PENC_TRY(check_terms(&job, terms, error));
    penc_add_term_gradients(&job);
    return POSENC_OK;
}
