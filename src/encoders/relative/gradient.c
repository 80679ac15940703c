/* The terms' gradients. The sums are plain C, and one thread makes each in a fixed order, so they
   are the same on every instruction set and on any number of threads. */
#include <string.h>

#include "base/stack.h"
#include "encoders/relative/rows.h"

enum {
    GRADIENT_KEYS = 2048,
    BY_KEY_KEYS = 128,  /* the gradients of so few keys stay in L1 from query to query */
    LINE_QUERIES = 256, /* so many consecutive queries read one line of rows */
    SHORTEST_STRETCH_SUMMED = 8,
    /* So many rows of a table are summed in double, since a bucket may take most of the scores. */
    DOUBLE_ROWS = PENC_MAX_BUCKETS
};

/* One query's gradients for some keys, in one head, and where they are added. */
typedef struct {
    const penc_relative_job *job;
    int64_t batch, query, head, key;
    const float *values;
    double factor; /* scale × gate */
    double *table_sums;
    int64_t summed_rows; /* the entries of `table_sums` */
    float *by_query, *by_key;
    double gate_sum;
    int32_t *rows;      /* has room for the keys and LINE_QUERIES more */
    int64_t line_first; /* if `rows` is a line, the relative position of its first entry */
} gradient_strip;

/* A term that is absent has the value 0. */
static inline float term_value(const penc_relative_job *job, const posenc_tensor *term,
                               int64_t batch, int64_t token, int64_t head, int64_t channel) {
    float value = 0;
    if (term && term->dtype == POSENC_F32) {
        value = *(const float *)penc_element(term, batch, token, head, channel);
    } else if (term) {
        penc_convert(job->scores.kernels, penc_element(term, batch, token, head, channel),
                     term->dtype, &value, POSENC_F32, 1);
    }
    return value;
}

static inline double sum_of(const float *values, int64_t count) {
    double sums[4] = {0, 0, 0, 0};
    int64_t n = 0;
    for (; n + 4 <= count; n += 4) {
        for (int lane = 0; lane < 4; lane++) {
            sums[lane] += values[n + lane];
        }
    }
    for (; n < count; n++) {
        sums[0] += values[n];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static PENC_NOINLINE double gate_gradient(const gradient_strip *strip, int64_t row, int64_t start,
                                          int64_t end, double sum) {
    const penc_relative_job *job = strip->job;
    const posenc_relative_terms *terms = &job->terms;
    double total =
        sum * ((double)term_value(job, terms->table, 0, row, 0, strip->head) +
               term_value(job, terms->by_query, strip->batch, strip->query, strip->head, row));
    for (int64_t n = start; terms->by_key && n < end; n++) {
        total += (double)strip->values[n] *
                 term_value(job, terms->by_key, strip->batch, strip->key + n, strip->head, row);
    }
    return total;
}

/* Adds the gradients of the keys from `start` up to `end`, which all have this row. */
PENC_INLINE void add_to_row(gradient_strip *strip, int64_t row, int64_t start, int64_t end) {
    const posenc_relative_gradients *gradients = &strip->job->gradients;
    if (row < 0) {
        return;
    }
    const double sum =
        end - start == 1 ? strip->values[start] : sum_of(strip->values + start, end - start);
    if (row < strip->summed_rows) {
        strip->table_sums[row] += strip->factor * sum;
    } else if (gradients->table) {
        *(float *)penc_element(gradients->table, 0, row, 0, strip->head) +=
            (float)(strip->factor * sum);
    }
    if (strip->by_query) {
        strip->by_query[row] += (float)(strip->factor * sum);
    }
    for (int64_t n = start; strip->by_key && n < end; n++) {
        strip->by_key[n * gradients->by_key->seq_stride + row] +=
            (float)strip->factor * strip->values[n];
    }
    if (gradients->gate) {
        strip->gate_sum += gate_gradient(strip, row, start, end, sum);
    }
}

/* Adds the gradients of the keys from `start` up to `end`, each to its own entry of `rows`. */
static inline void add_to_each_row(gradient_strip *strip, const int32_t *rows, int64_t start,
                                   int64_t end) {
    if (strip->job->gradients.table || strip->job->gradients.gate) {
        for (int64_t n = start; n < end; n++) {
            add_to_row(strip, rows[n], n, n + 1);
        }
        return;
    }
    const float factor = (float)strip->factor;
    for (int64_t n = start; strip->by_query && n < end; n++) {
        if (rows[n] >= 0) {
            strip->by_query[rows[n]] += factor * strip->values[n];
        }
    }
    for (int64_t n = start; strip->by_key && n < end; n++) {
        if (rows[n] >= 0) {
            strip->by_key[n * strip->job->gradients.by_key->seq_stride + rows[n]] +=
                factor * strip->values[n];
        }
    }
}

static PENC_NOINLINE void add_by_rows(gradient_strip *strip, const int32_t *rows, int64_t count) {
    for (int64_t start = 0, end = 0; start < count; start = end) {
        end = penc_min(start + SHORTEST_STRETCH_SUMMED, count);
        if (rows[end - 1] != rows[start]) {
            add_to_each_row(strip, rows, start, end);
            continue;
        }
        for (end = start + 1; end < count && rows[end] == rows[start];) {
            end++;
        }
        add_to_row(strip, rows[start], start, end);
    }
}

/* A table's rows mostly serve long stretches of keys, which need not be spelled out. */
static bool goes_by_runs(const penc_relative_job *job) {
    return penc_has_one_distance(job->map) && !job->gradients.by_query && !job->gradients.by_key;
}

static void add_by_runs(gradient_strip *strip, penc_stretches stretch) {
    const int64_t first_row = strip->job->terms.first_row;
    while (penc_next_stretch(&stretch)) {
        if (stretch.run->slope == 0) {
            add_to_row(strip, penc_row_at(stretch.run, 0) - first_row, stretch.start, stretch.end);
            continue;
        }
        for (int64_t n = stretch.start; n < stretch.end; n++) {
            const int64_t relative =
                stretch.shift + (stretch.given ? (int64_t)stretch.given[n] : n);
            add_to_row(strip, penc_row_at(stretch.run, relative) - first_row, n, n + 1);
        }
    }
}

static void add_query_gradients(gradient_strip *strip, const penc_keys *keys) {
    const penc_relative_job *job = strip->job;
    if (!goes_by_runs(job) && (!penc_has_one_distance(job->map) || keys->given[0])) {
        for (int pass = 0; pass < penc_passes(job->map); pass++) {
            penc_find_rows(job, keys, strip->query, pass, strip->rows);
            add_by_rows(strip, strip->rows, keys->count);
        }
        return;
    }
    double position;
    penc_get_positions(&job->scores.tokens, strip->batch, strip->query, 1, 0, &position);
    const penc_stretches stretch = penc_stretches_of(job->map, keys, 0, (int64_t)position);
    if (goes_by_runs(job)) {
        add_by_runs(strip, stretch);
        return;
    }
    if (strip->query == 0 || stretch.shift < strip->line_first ||
        stretch.shift > strip->line_first + LINE_QUERIES) {
        strip->line_first = stretch.shift - LINE_QUERIES;
        penc_find_line_rows(job, strip->line_first, keys->count + LINE_QUERIES, strip->rows);
    }
    add_by_rows(strip, strip->rows + (stretch.shift - strip->line_first), keys->count);
}

static float *gradient_at(const posenc_tensor *view, int64_t batch, int64_t token, int64_t head) {
    return view ? (float *)penc_element(view, batch, token, head, 0) : NULL;
}

/* Adds up one head of one batch entry. */
static void add_head_gradients(gradient_strip strip) {
    const penc_relative_job *job = strip.job;
    const posenc_tensor *scores = job->scores.in;
    const posenc_relative_gradients *gradients = &job->gradients;
    const int64_t most = goes_by_runs(job) && !penc_lists_keys(job)
                             ? GRADIENT_KEYS
                             : PENC_KEY_POSITIONS / job->map->encoder.axes;
    const int64_t at_once = gradients->by_key ? penc_min(most, BY_KEY_KEYS) : most;
    strip.rows = PENC_SCRATCH(int32_t, PENC_KEY_POSITIONS + LINE_QUERIES);
    double *room = PENC_SCRATCH(double, penc_lists_keys(job) ? PENC_KEY_POSITIONS : 1);
    float *widened = PENC_SCRATCH(float, scores->dtype == POSENC_F32 ? 1 : at_once);
    for (strip.key = 0; strip.key < scores->dim; strip.key += at_once) {
        penc_keys keys;
        penc_place_keys(job, strip.batch, strip.key, penc_min(at_once, scores->dim - strip.key),
                        room, &keys);
        strip.by_key = gradient_at(gradients->by_key, strip.batch, strip.key, strip.head);
        for (strip.query = 0; strip.query < scores->seq; strip.query++) {
            const void *given =
                penc_element(scores, strip.batch, strip.query, strip.head, strip.key);
            if (scores->dtype != POSENC_F32) {
                penc_convert(job->scores.kernels, given, scores->dtype, widened, POSENC_F32,
                             keys.count);
            }
            strip.values = scores->dtype == POSENC_F32 ? given : widened;
            strip.factor = job->terms.scale;
            if (job->terms.gate) {
                strip.factor *=
                    term_value(job, job->terms.gate, strip.batch, strip.query, strip.head, 0);
            }
            strip.by_query = gradient_at(gradients->by_query, strip.batch, strip.query, strip.head);
            strip.gate_sum = 0;
            add_query_gradients(&strip, &keys);
            if (gradients->gate) {
                *gradient_at(gradients->gate, strip.batch, strip.query, strip.head) +=
                    (float)(job->terms.scale * strip.gate_sum);
            }
        }
    }
}

/* A table's gradient sums over the batch, so threads then take whole heads. */
static void gradients_portion(const void *context, penc_portion portion) {
    const penc_relative_job *job = context;
    const posenc_tensor *scores = job->scores.in;
    const posenc_tensor *table = job->gradients.table;
    const int64_t summed = table ? penc_min(table->seq, DOUBLE_ROWS) : 0;
    const int64_t batches = table ? scores->batch : 1;
    const int64_t units = scores->heads * (scores->batch / batches);
    gradient_strip strip = {.job = job, .summed_rows = summed};
    strip.table_sums = PENC_SCRATCH(double, summed + 1);
    const int64_t end = penc_portion_end(units, portion);
    for (int64_t unit = penc_portion_start(units, portion); unit < end; unit++) {
        strip.head = unit % scores->heads;
        memset(strip.table_sums, 0, (size_t)summed * sizeof *strip.table_sums);
        for (int64_t n = 0; n < batches; n++) {
            strip.batch = unit / scores->heads + n;
            add_head_gradients(strip);
        }
        for (int64_t row = 0; row < summed; row++) {
            float *total = (float *)penc_element(table, 0, row, 0, strip.head);
            *total = (float)(*total + strip.table_sums[row]);
        }
    }
}

void penc_add_term_gradients(const penc_relative_job *job) {
    if (!penc_is_empty(job->scores.in)) {
        penc_run(&job->map->encoder.machine, &job->scores.call, penc_view_bytes(job->scores.in),
                 gradients_portion, job);
    }
}
