/* Adding any terms, a tile at a time. A tile's rows are found once, for all its heads and for all
   batch entries that have the same positions. */
#include <string.h>

#include "base/stack.h"
#include "cpu/walk.h"
#include "encoders/relative/rows.h"

enum {
    TILE_WORDS = 5120, /* four bytes each, for all that is kept of a tile */
    /* The values of `by_key` that are transposed at once, and the most keys among them. */
    COLUMN_WORDS = 4096,
    COLUMN_KEYS = 256,
    TERMS_AHEAD = 1024 /* bytes */
};

typedef struct {
    const penc_relative_job *job;
    const posenc_tensor *in;       /* may be NULL */
    const penc_streamer *streamer; /* may be NULL */
    int64_t batch, batches;
    int64_t query, queries;
    int64_t head, heads;
    int64_t key, keys;
    /* These have an entry for each score, or for each diagonal if `step` is -1. */
    int32_t *rows, *starts;
    float *table;
    int64_t entries, step;
    float *by_key;
    int64_t by_key_queries; /* how many it has room for */
} term_tile;

static int32_t rows_held(int64_t rows) {
    return (int32_t)penc_min(rows, PENC_MAX_ROWS);
}

/* The rows that both products hold. */
static int32_t product_rows(const posenc_relative_terms *terms) {
    return rows_held(penc_min(terms->by_query ? terms->by_query->dim : PENC_MAX_ROWS,
                              terms->by_key ? terms->by_key->dim : PENC_MAX_ROWS));
}

static int64_t token_bytes(const posenc_tensor *view) {
    return penc_stride(view, view->seq, view->seq_stride);
}

/* Adds the terms to `count` of the tile's queries, from its `first` on, in one head. */
static void add_to_queries(const term_tile *tile, int64_t batch, int64_t head, int64_t first,
                           int64_t count) {
    const penc_kernels *kernels = tile->job->map->bias.machine.kernels;
    const posenc_relative_terms *terms = &tile->job->terms;
    const posenc_tensor *in = tile->in;
    const posenc_tensor *out = tile->job->scores.out;
    const int64_t query = tile->query + first;
    const int64_t entry = first * tile->step + (tile->step < 0 ? tile->queries - 1 : 0);
    penc_terms_arguments arguments = {
        .tile = {tile->rows + entry, tile->starts + entry, tile->step, product_rows(terms)},
        .has_gaps = tile->job->map->has_gaps,
        .table = terms->table ? tile->table + entry : NULL,
        .scale = (float)terms->scale};
    if (terms->by_query) {
        arguments.by_query = penc_element(terms->by_query, batch, query, head, 0);
        arguments.by_query_step = token_bytes(terms->by_query);
        arguments.by_query_dtype = terms->by_query->dtype;
    }
    if (terms->by_key) {
        arguments.by_key = tile->by_key;
        kernels->look_up(&(penc_look_up_arguments){
            .tile = arguments.tile,
            .data = penc_element(terms->by_key, batch, tile->key, head, 0),
            .dtype = terms->by_key->dtype,
            .key_step = token_bytes(terms->by_key),
            .row_step = penc_bytes(terms->by_key->dtype, 1),
            .count = count,
            .width = tile->keys,
            .out = tile->by_key,
            .out_pitch = tile->keys});
    }
    float gates[PENC_MAX_SPAN];
    if (terms->gate) {
        arguments.gates = gates;
        kernels->look_up(
            &(penc_look_up_arguments){.data = penc_element(terms->gate, batch, query, head, 0),
                                      .dtype = terms->gate->dtype,
                                      .key_step = token_bytes(terms->gate),
                                      .count = 1,
                                      .width = count,
                                      .out = gates});
    }
    penc_strips strips = {.in = in ? penc_element(in, batch, query, head, tile->key)
                                   : (const char *)penc_zero_strip,
                          .out = penc_element(out, batch, query, head, tile->key),
                          .in_step = in ? token_bytes(in) : 0,
                          .out_step = token_bytes(out),
                          .count = count,
                          .width = tile->keys,
                          .in_dtype = (in ? in : out)->dtype,
                          .out_dtype = out->dtype,
                          .token_step = 1}; /* the kernel takes the token as the strip's number */
    const bool streams = tile->streamer && penc_can_stream(&strips);
    strips.in_ahead = strips.in_step;
    strips.out_ahead = streams || strips.in == strips.out ? 0 : strips.out_step;
    penc_run_strips(streams ? tile->streamer : NULL, &strips, kernels->terms, &arguments);
}

/* For a tile whose rows have been found. */
static void add_to_tile(const term_tile *tile) {
    const penc_kernels *kernels = tile->job->map->bias.machine.kernels;
    const posenc_relative_terms *terms = &tile->job->terms;
    const posenc_tensor *table = terms->table;
    if (terms->by_query || terms->by_key) {
        memset(tile->rows + tile->entries, 0, PENC_LINE_MARGIN * sizeof *tile->rows);
        kernels->find_windows(tile->rows, tile->entries, product_rows(terms), tile->starts);
    }
    const int64_t at_once = terms->by_key ? tile->by_key_queries : tile->queries;
    for (int64_t head = tile->head; head < tile->head + tile->heads; head++) {
        if (table) {
            kernels->look_up(&(penc_look_up_arguments){
                .tile = {.rows = tile->rows, .held = rows_held(table->seq)},
                .data = penc_element(table, 0, 0, 0, head),
                .dtype = table->dtype,
                .row_step = token_bytes(table),
                .count = 1,
                .width = tile->entries,
                .out = tile->table});
        }
        for (int64_t batch = tile->batch; batch < tile->batch + tile->batches; batch++) {
            for (int64_t first = 0; first < tile->queries; first += at_once) {
                add_to_queries(tile, batch, head, first, penc_min(at_once, tile->queries - first));
            }
        }
    }
}

/* Shares out `words` between the arrays that the terms need, and returns the entries of each. */
static int64_t lay_out_tile(term_tile *tile, int32_t *room, int64_t words, bool with_by_key) {
    const posenc_relative_terms *terms = &tile->job->terms;
    const bool has_starts = terms->by_query || terms->by_key;
    const bool has_table = terms->table != NULL;
    const int64_t pitch = words / (1 + has_starts + has_table + with_by_key) & -PENC_LINE_MARGIN;
    tile->rows = room;
    tile->starts = room + has_starts * pitch;
    tile->table = (float *)tile->starts + has_table * pitch;
    tile->by_key = tile->table + pitch;
    return pitch - PENC_LINE_MARGIN;
}

/* For consecutive queries and keys, of which the first two are `relative` apart. */
static PENC_NOINLINE void add_by_diagonals(term_tile tile, int64_t relative) {
    const penc_relative_job *job = tile.job;
    const bool has_by_key = job->terms.by_key != NULL;
    int32_t *room = PENC_SCRATCH(int32_t, TILE_WORDS + 128);
    const int64_t entries =
        lay_out_tile(&tile, room, TILE_WORDS + 128 - has_by_key * COLUMN_WORDS, false);
    const int64_t at_once =
        penc_min(has_by_key ? COLUMN_KEYS : PENC_ZERO_STRIP_WIDTH / 2, entries - PENC_MAX_SPAN);
    tile.by_key = (float *)room + TILE_WORDS + 128 - COLUMN_WORDS;
    tile.step = -1;
    for (; tile.key < job->scores.out->dim; tile.key += tile.keys) {
        tile.keys = penc_min(at_once, job->scores.out->dim - tile.key);
        tile.entries = tile.keys + tile.queries - 1;
        tile.by_key_queries = COLUMN_WORDS / tile.keys & -16;
        penc_stretches line = {.axis = job->map->axes,
                               .length = tile.entries,
                               .shift = relative + tile.key - (tile.queries - 1)};
        memset(tile.rows, 0, (size_t)tile.entries * sizeof *tile.rows);
        while (penc_next_stretch(&line)) {
            penc_add_stretch_rows(job->map->bias.machine.kernels, &line, job->terms.first_row,
                                  tile.rows + line.start);
        }
        add_to_tile(&tile);
    }
}

/* For any positions. */
static PENC_NOINLINE void add_by_scores(term_tile tile) {
    const penc_relative_job *job = tile.job;
    const posenc_tensor *out = job->scores.out;
    double *positions = PENC_SCRATCH(double, PENC_KEY_POSITIONS);
    const int64_t entries = lay_out_tile(&tile, PENC_SCRATCH(int32_t, TILE_WORDS), TILE_WORDS,
                                         job->terms.by_key != NULL);
    const int64_t first = tile.query;
    const int64_t end = first + tile.queries;
    tile.streamer = NULL;
    for (; tile.key < out->dim; tile.key += tile.keys) {
        penc_keys keys;
        tile.step = tile.keys =
            penc_min(PENC_KEY_POSITIONS / job->map->bias.axes, out->dim - tile.key);
        penc_place_keys(job, tile.batch, tile.key, tile.keys, positions, &keys);
        for (tile.query = first; tile.query < end; tile.query += tile.queries) {
            tile.by_key_queries = tile.queries = penc_min(entries / tile.keys, end - tile.query);
            tile.entries = tile.queries * tile.keys;
            for (int pass = 0; pass < penc_passes(job->map); pass++) {
                for (int64_t n = 0; n < tile.queries; n++) {
                    penc_find_rows(job, &keys, tile.query + n, pass, tile.rows + n * tile.keys);
                }
                tile.in = pass == 0 ? job->scores.in : out;
                add_to_tile(&tile);
            }
        }
    }
}

static void tiles_share(const void *context, penc_share share) {
    const penc_relative_job *job = context;
    const penc_score_positions *positions = &job->scores.positions;
    const posenc_tensor *out = job->scores.out;
    const bool agrees =
        penc_batch_agrees(&positions->queries) && penc_batch_agrees(&positions->keys);
    const penc_grid grid = {.batch = agrees ? 1 : out->batch,
                            .seq = out->seq,
                            .heads = out->heads,
                            .span_limit = PENC_MAX_SPAN};
    term_tile tile = {.job = job,
                      .in = job->scores.in,
                      .streamer =
                          penc_choose_streamer(job->map->bias.machine.kernels, job->scores.in, out),
                      .batches = agrees ? out->batch : 1};
    for (penc_walk walk = penc_start_walk(&grid, share); penc_next_span(&walk);) {
        tile.batch = walk.span.batch;
        tile.query = walk.span.first;
        tile.queries = walk.span.count;
        tile.head = penc_share_start(out->heads, walk.span.heads);
        tile.heads = penc_share_end(out->heads, walk.span.heads) - tile.head;
        int64_t query = 0;
        int64_t key = 0;
        if (penc_is_one_line(job->map) &&
            penc_are_in_line(&positions->queries, tile.batch, tile.query, tile.queries, &query) &&
            penc_are_in_line(&positions->keys, tile.batch, 0, out->dim, &key)) {
            add_by_diagonals(tile, key - query);
        } else {
            add_by_scores(tile);
        }
    }
    penc_finish_streaming(tile.streamer);
}

void penc_add_term_tiles(const penc_relative_job *job) {
    if (!penc_is_empty(job->scores.out)) {
        penc_run(&job->map->bias.machine, &job->scores.call, penc_view_bytes(job->scores.out),
                 tiles_share, job);
    }
}
