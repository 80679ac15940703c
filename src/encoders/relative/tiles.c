/* Adding any terms, a tile at a time. A tile's rows are found once, for all its heads and for all
   batch entries that have the same positions. */
#include <string.h>

#include "base/stack.h"
#include "cpu/walk.h"
#include "encoders/relative/rows.h"

/* A tile takes at most 26 KiB of stack. Wide ones are the fastest, since they read memory in order.
 */
enum {
    SPAN_QUERIES = 1024,
    TILE_QUERIES = 256,
    DIAGONAL_KEYS = 1024,
    SHIFTED_QUERIES = 64,
    SCORE_WORDS = 4864,  /* for the arrays that have an entry for each score */
    COLUMN_WORDS = 4096, /* for the transposed values of `by_key` */
    COLUMN_QUERIES = 16  /* a cache line of each key's rows; more would crowd L1 */
};

typedef struct {
    const penc_relative_job *job;
    const posenc_tensor *in;       /* may be NULL */
    const penc_streamer *streamer; /* may be NULL */
    int64_t batch, batches;
    int64_t query, queries;
    int64_t head, heads;
    int64_t key, keys;
    /* These have an entry for each score, or each diagonal if `advance` is -1, or each key if 0. */
    penc_tile_rows rows;
    float *table;
    int64_t entries;
    const int32_t *shifts; /* NULL, or what each query adds to the rows */
    float *by_key;         /* NULL if its values wait in the output */
    int64_t at_once;       /* the queries that it has room for */
} term_tile;

static int32_t rows_held(int64_t rows) {
    return (int32_t)penc_min(rows, PENC_MAX_ROWS);
}

/* The rows that both products hold. */
static int32_t product_rows(const posenc_relative_terms *terms) {
    return rows_held(penc_min(terms->by_query ? terms->by_query->dim : PENC_MAX_ROWS,
                              terms->by_key ? terms->by_key->dim : PENC_MAX_ROWS));
}

/* Adds the terms to `count` of the tile's queries, from its `first` on, in one head. */
static void add_to_queries(const term_tile *tile, int64_t batch, int64_t head, int64_t first,
                           int64_t count) {
    const penc_kernels *kernels = tile->job->map->bias.machine.kernels;
    const posenc_relative_terms *terms = &tile->job->terms;
    const posenc_tensor *in = tile->in;
    const posenc_tensor *out = tile->job->scores.out;
    const int64_t query = tile->query + first;
    const int64_t entry =
        first * tile->rows.advance + (tile->rows.advance < 0 ? tile->queries - 1 : 0);
    penc_strips strips = {.in = in ? penc_element(in, batch, query, head, tile->key)
                                   : (const char *)penc_zero_strip,
                          .out = penc_element(out, batch, query, head, tile->key),
                          .in_step = in ? penc_token_step(in) : 0,
                          .out_step = penc_token_step(out),
                          .count = count,
                          .width = tile->keys,
                          .in_dtype = (in ? in : out)->dtype,
                          .out_dtype = out->dtype,
                          .token_step = 1}; /* the kernel takes the token as the strip's number */
    penc_terms_arguments arguments = {.tile = penc_rows_from(tile->rows, entry),
                                      .has_gaps = tile->job->map->has_gaps,
                                      .table = terms->table ? tile->table + entry : NULL,
                                      .shifts = tile->shifts,
                                      .scale = (float)terms->scale};
    if (terms->by_query) {
        arguments.by_query = penc_element(terms->by_query, batch, query, head, 0);
        arguments.by_query_step = penc_token_step(terms->by_query);
        arguments.by_query_dtype = terms->by_query->dtype;
    }
    if (terms->by_key) {
        float *values = tile->by_key ? tile->by_key : (float *)strips.out;
        const bool rows_rise = tile->rows.rows[0] > tile->rows.rows[tile->entries - 1];
        arguments.by_key = values;
        arguments.by_key_pitch = tile->by_key ? tile->keys : strips.out_step / 4;
        kernels->look_up(&(penc_look_up_arguments){
            .tile = arguments.tile,
            .data = penc_element(terms->by_key, batch, tile->key, head, 0),
            .dtype = terms->by_key->dtype,
            .key_step = penc_token_step(terms->by_key),
            .row_step = penc_bytes(terms->by_key->dtype, 1),
            .ahead = rows_rise ? 3 * PENC_LINE_BYTES / 2 : -PENC_LINE_BYTES,
            .count = count,
            .width = tile->keys,
            .out = values,
            .out_pitch = arguments.by_key_pitch});
    }
    float gates[TILE_QUERIES];
    if (terms->gate) {
        arguments.gates = gates;
        kernels->look_up(
            &(penc_look_up_arguments){.data = penc_element(terms->gate, batch, query, head, 0),
                                      .dtype = terms->gate->dtype,
                                      .key_step = penc_token_step(terms->gate),
                                      .count = 1,
                                      .width = count,
                                      .out = gates});
    }
    /* Short rows of scores that follow each other, as Swin's do, are faster as one long strip. */
    if (tile->rows.advance == tile->keys && !terms->by_query && !terms->gate &&
        strips.in_step == penc_bytes(strips.in_dtype, tile->keys) &&
        strips.out_step == penc_bytes(strips.out_dtype, tile->keys)) {
        strips.width *= count;
        strips.count = 1;
    }
    const bool streams = tile->streamer && penc_can_stream(&strips);
    penc_run_strips(streams ? tile->streamer : NULL, &strips, kernels->terms, &arguments);
}

/* For a tile whose rows have been found. */
static void add_to_tile(term_tile *tile) {
    const penc_kernels *kernels = tile->job->map->bias.machine.kernels;
    const posenc_relative_terms *terms = &tile->job->terms;
    const posenc_tensor *table = terms->table;
    memset(tile->rows.rows + tile->entries, 0, PENC_LINE_MARGIN * sizeof(int32_t));
    if (terms->by_query || terms->by_key) {
        kernels->find_windows(&tile->rows, tile->entries, tile->keys);
    }
    for (int64_t head = tile->head; head < tile->head + tile->heads; head++) {
        if (table) {
            kernels->look_up(&(penc_look_up_arguments){
                .tile = {.rows = tile->rows.rows, .held = rows_held(table->seq)},
                .data = penc_element(table, 0, 0, 0, head),
                .dtype = table->dtype,
                .row_step = penc_token_step(table),
                .count = 1,
                .width = tile->entries,
                .out = tile->table});
        }
        for (int64_t batch = tile->batch; batch < tile->batch + tile->batches; batch++) {
            for (int64_t first = 0; first < tile->queries; first += tile->at_once) {
                add_to_queries(tile, batch, head, first,
                               penc_min(tile->at_once, tile->queries - first));
            }
        }
    }
}

/* The arrays that a tile has for its entries. */
static int64_t count_arrays(const posenc_relative_terms *terms) {
    return 1 + (terms->by_query || terms->by_key ? 2 : 0) + (terms->table ? 1 : 0);
}

/* Puts those arrays `pitch` words apart. */
static void lay_out_tile(term_tile *tile, int32_t *room, int64_t pitch) {
    const posenc_relative_terms *terms = &tile->job->terms;
    const int64_t window_pitch = terms->by_query || terms->by_key ? pitch : 0;
    tile->rows = (penc_tile_rows){room, room + window_pitch, room + 2 * window_pitch,
                                  .held = product_rows(terms)};
    tile->table = (float *)tile->rows.picks + pitch;
}

/* For consecutive queries and keys, of which the first two are `relative` apart. */
static PENC_NOINLINE void add_by_diagonals(term_tile tile, int64_t relative) {
    const penc_relative_job *job = tile.job;
    const penc_kernels *kernels = job->map->bias.machine.kernels;
    const posenc_tensor *out = job->scores.out;
    const bool needs_columns =
        job->terms.by_key && (out->dtype != POSENC_F32 || (tile.in && tile.in->data == out->data));
    /* On the stack, columns are as short as the vectors allow, so that more keys fit. A table needs
       some of that room. */
    const int64_t column = needs_columns && !job->terms.table
                               ? penc_max(kernels->vector_floats, COLUMN_QUERIES / 2)
                               : COLUMN_QUERIES;
    const int64_t keys = penc_min(out->dim, needs_columns ? COLUMN_WORDS / column : DIAGONAL_KEYS);
    const int64_t pitch = penc_whole_lines(keys + tile.queries + PENC_LINE_MARGIN);
    lay_out_tile(&tile, PENC_SCRATCH(int32_t, count_arrays(&job->terms) * pitch), pitch);
    tile.rows.advance = -1;
    if (job->terms.by_key) {
        tile.at_once = penc_max(COLUMN_WORDS / keys & -column, column);
        tile.streamer = NULL;
    }
    tile.by_key = needs_columns ? PENC_SCRATCH(float, COLUMN_WORDS) : NULL;
    for (; tile.key < out->dim; tile.key += tile.keys) {
        tile.keys = penc_min(keys, out->dim - tile.key);
        tile.entries = tile.keys + tile.queries - 1;
        penc_find_line_rows(job, relative + tile.key - (tile.queries - 1), tile.entries,
                            tile.rows.rows);
        add_to_tile(&tile);
    }
}

/* Adds one pass to the tile's queries, with room for the rows of `at_once` of them. */
static void add_pass(term_tile tile, const penc_keys *keys, int pass, int64_t at_once) {
    const penc_relative_job *job = tile.job;
    int32_t shifts[SHIFTED_QUERIES];
    if (!job->terms.table && !job->terms.by_key &&
        penc_find_shifted_rows(job, keys, tile.query, tile.queries, pass, &tile.rows, shifts)) {
        tile.shifts = shifts;
        tile.entries = tile.keys;
        add_to_tile(&tile);
        return;
    }
    tile.rows.advance = tile.keys;
    for (const int64_t end = tile.query + tile.queries; tile.query < end; tile.query += at_once) {
        tile.queries = penc_min(at_once, end - tile.query);
        tile.entries = tile.queries * tile.keys;
        for (int64_t n = 0; n < tile.queries; n++) {
            penc_find_rows(job, keys, tile.query + n, pass, tile.rows.rows + n * tile.keys);
        }
        add_to_tile(&tile);
    }
}

/* For any positions. */
static PENC_NOINLINE void add_by_scores(term_tile tile) {
    const penc_relative_job *job = tile.job;
    const posenc_tensor *out = job->scores.out;
    const int64_t arrays = count_arrays(&job->terms);
    const int64_t pitch = SCORE_WORDS / (arrays + (job->terms.by_key ? 1 : 0)) & -PENC_LINE_MARGIN;
    double *positions = PENC_SCRATCH(double, PENC_KEY_POSITIONS);
    int32_t *room = PENC_SCRATCH(int32_t, SCORE_WORDS);
    lay_out_tile(&tile, room, pitch);
    tile.by_key = (float *)room + arrays * pitch;
    tile.streamer = NULL;
    const int64_t first = tile.query;
    const int64_t end = first + tile.queries;
    const int64_t group = job->terms.table || job->terms.by_key ? TILE_QUERIES : SHIFTED_QUERIES;
    for (; tile.key < out->dim; tile.key += tile.keys) {
        penc_keys keys;
        tile.keys = penc_min(PENC_KEY_POSITIONS / job->map->bias.axes, out->dim - tile.key);
        penc_place_keys(job, tile.batch, tile.key, tile.keys, positions, &keys);
        for (tile.query = first; tile.query < end; tile.query += group) {
            tile.queries = penc_min(group, end - tile.query);
            for (int pass = 0; pass < penc_passes(job->map); pass++) {
                tile.in = pass == 0 ? job->scores.in : out;
                add_pass(tile, &keys, pass, (pitch - PENC_LINE_MARGIN) / tile.keys);
            }
        }
    }
}

static void tiles_portion(const void *context, penc_portion portion) {
    const penc_relative_job *job = context;
    const penc_score_positions *positions = &job->scores.positions;
    const posenc_tensor *out = job->scores.out;
    const bool agrees =
        penc_batch_agrees(&positions->queries) && penc_batch_agrees(&positions->keys);
    const penc_grid grid = {.batch = agrees ? 1 : out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = SPAN_QUERIES};
    term_tile tile = {.job = job,
                      .in = job->scores.in,
                      .streamer =
                          penc_choose_streamer(job->map->bias.machine.kernels, job->scores.in, out),
                      .batches = agrees ? out->batch : 1,
                      .at_once = TILE_QUERIES};
    for (penc_walk walk = penc_start_walk(&grid, portion); penc_next_span(&walk);) {
        tile.batch = walk.span.batch;
        tile.query = walk.span.first;
        tile.queries = walk.span.count;
        tile.head = penc_portion_start(out->heads, walk.span.heads);
        tile.heads = penc_portion_end(out->heads, walk.span.heads) - tile.head;
        int64_t query = 0;
        int64_t key = 0;
        if (!penc_is_one_line(job->map) ||
            !penc_are_in_line(&positions->queries, tile.batch, tile.query, tile.queries, &query) ||
            !penc_are_in_line(&positions->keys, tile.batch, 0, out->dim, &key)) {
            add_by_scores(tile);
            continue;
        }
        for (int64_t done = 0; done < walk.span.count; done += TILE_QUERIES) {
            tile.query = walk.span.first + done;
            tile.queries = penc_min(TILE_QUERIES, walk.span.count - done);
            add_by_diagonals(tile, key - (query + done));
        }
    }
    penc_finish_streaming(tile.streamer);
}

void penc_add_term_tiles(const penc_relative_job *job) {
    if (!penc_is_empty(job->scores.out)) {
        penc_run(&job->map->bias.machine, &job->scores.call, penc_view_bytes(job->scores.out),
                 tiles_portion, job);
    }
}
