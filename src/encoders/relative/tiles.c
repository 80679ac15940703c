/* Adding any terms, a tile at a time. A tile's rows are found once, for all its heads and for all
   batch entries that have the same positions. */
#include <string.h>

#include "base/stack.h"
#include "encoders/relative/rows.h"

/* A tile takes at most 26 KiB of stack. Wide tiles read memory in order, and so are the fastest. */
enum {
    DIAGONAL_KEYS = 1024,
    SCORE_WORDS = 4864,  /* for the arrays that have an entry for each score */
    COLUMN_WORDS = 4096, /* for the transposed values of `by_key` */
    COLUMN_QUERIES = 16  /* a cache line of each key's rows; more would crowd L1 */
};

typedef struct {
    const penc_relative_job *job;
    penc_score_box box;
    /* The rows and the table's values have an entry for each score. If `rows.advance` is -1 they
       have one for each diagonal instead, and if it is 0, one for each key. */
    penc_tile_rows rows;
    float *table;
    int64_t entries;
    const int32_t *shifts; /* NULL, or what each query adds to the rows */
    float *by_key;         /* room for that term's values, or NULL to keep them in the output */
    int64_t at_once;       /* the most queries for one call of the kernel */
} term_tile;

/* Adds the terms to `count` of the tile's queries, from its `first` on, in one head. */
static void add_to_queries(const term_tile *tile, int64_t batch, int64_t head, int64_t first,
                           int64_t count) {
    const penc_kernels *kernels = tile->job->scores.kernels;
    const posenc_relative_terms *terms = &tile->job->terms;
    const penc_score_box *box = &tile->box;
    const int64_t query = box->query + first;
    const int64_t entry =
        first * tile->rows.advance + (tile->rows.advance < 0 ? box->queries - 1 : 0);
    penc_strips strips = penc_score_strips(box, true, count);
    penc_aim_strips(&strips, box, batch, query, head);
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
        arguments.by_key_pitch = tile->by_key ? box->keys : strips.out_step / 4;
        kernels->look_up(&(penc_look_up_arguments){
            .tile = arguments.tile,
            .data = penc_element(terms->by_key, batch, box->key, head, 0),
            .dtype = terms->by_key->dtype,
            .key_step = penc_token_step(terms->by_key),
            .row_step = penc_bytes(terms->by_key->dtype, 1),
            .ahead = rows_rise ? 3 * PENC_LINE_BYTES / 2 : -PENC_LINE_BYTES,
            .count = count,
            .width = box->keys,
            .out = values,
            .out_pitch = arguments.by_key_pitch});
    }
    float gates[PENC_BOX_QUERIES];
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
    if (tile->rows.advance == box->keys && !terms->by_query && !terms->gate &&
        strips.in_step == penc_bytes(strips.in_dtype, box->keys) &&
        strips.out_step == penc_bytes(strips.out_dtype, box->keys)) {
        strips.width *= count;
        strips.count = 1;
    }
    const bool streams = box->streamer && penc_can_stream(&strips);
    penc_run_strips(streams ? box->streamer : NULL, &strips, kernels->terms, &arguments);
}

/* Adds the terms to every head and batch entry of a tile whose rows have been found. */
static void add_to_tile(term_tile *tile) {
    const posenc_relative_terms *terms = &tile->job->terms;
    const penc_score_box *box = &tile->box;
    memset(tile->rows.rows + tile->entries, 0, PENC_LINE_MARGIN * sizeof(int32_t));
    if (terms->by_query || terms->by_key) {
        box->job->kernels->plan_loads(&tile->rows, tile->entries, box->keys);
    }
    for (int64_t head = box->head; head < box->head + box->heads; head++) {
        if (terms->table) {
            penc_look_up_table(tile->job, tile->rows.rows, tile->entries, head, 1, tile->table, 0);
        }
        for (int64_t batch = box->batch; batch < box->batch + box->batches; batch++) {
            for (int64_t first = 0; first < box->queries; first += tile->at_once) {
                add_to_queries(tile, batch, head, first,
                               penc_min(tile->at_once, box->queries - first));
            }
        }
    }
}

/* A tile has an array of rows, two arrays that plan the products' loads, and the table's values. */
static int64_t count_arrays(const posenc_relative_terms *terms) {
    return 1 + (terms->by_query || terms->by_key ? 2 : 0) + (terms->table ? 1 : 0);
}

/* Puts the tile's arrays in `room`, `pitch` words apart. */
static void lay_out_tile(term_tile *tile, int32_t *room, int64_t pitch) {
    const posenc_relative_terms *terms = &tile->job->terms;
    const int64_t load_pitch = terms->by_query || terms->by_key ? pitch : 0;
    const int64_t held = penc_min(terms->by_query ? terms->by_query->dim : PENC_MAX_ROWS,
                                  terms->by_key ? terms->by_key->dim : PENC_MAX_ROWS);
    tile->rows = (penc_tile_rows){room, room + load_pitch, room + 2 * load_pitch,
                                  .held = (int32_t)penc_min(held, PENC_MAX_ROWS)};
    tile->table = (float *)tile->rows.picks + pitch;
}

/* For consecutive queries and keys, of which the first two are `relative` apart. */
static PENC_NOINLINE void add_by_diagonals(term_tile tile, int64_t relative) {
    const penc_relative_job *job = tile.job;
    const posenc_tensor *out = job->scores.out;
    penc_score_box *box = &tile.box;
    const bool needs_columns =
        job->terms.by_key && (out->dtype != POSENC_F32 || (box->in && box->in->data == out->data));
    /* On the stack, columns are as short as the vectors allow, so that more keys fit. A table needs
       some of that room. */
    const int64_t column = needs_columns && !job->terms.table
                               ? penc_max(job->scores.kernels->vector_floats, COLUMN_QUERIES / 2)
                               : COLUMN_QUERIES;
    const int64_t keys = penc_min(out->dim, needs_columns ? COLUMN_WORDS / column : DIAGONAL_KEYS);
    const int64_t pitch = penc_whole_lines(keys + box->queries + PENC_LINE_MARGIN);
    lay_out_tile(&tile, PENC_SCRATCH(int32_t, count_arrays(&job->terms) * pitch), pitch);
    tile.rows.advance = -1;
    if (job->terms.by_key) {
        tile.at_once = penc_max(COLUMN_WORDS / keys & -column, column);
        box->streamer = NULL;
    }
    tile.by_key = needs_columns ? PENC_SCRATCH(float, COLUMN_WORDS) : NULL;
    for (; box->key < out->dim; box->key += box->keys) {
        box->keys = penc_min(keys, out->dim - box->key);
        tile.entries = box->keys + box->queries - 1;
        penc_find_line_rows(job, relative + box->key - (box->queries - 1), tile.entries,
                            tile.rows.rows);
        add_to_tile(&tile);
    }
}

/* Adds one pass to the tile's queries, with room for the rows of `at_once` of them. */
static void add_pass(term_tile tile, const penc_keys *keys, int pass, int64_t at_once) {
    const penc_relative_job *job = tile.job;
    penc_score_box *box = &tile.box;
    box->in = pass == 0 ? box->in : job->scores.out;
    /* With shifts, the tile has the rows of only one query, and the shifts fit after them. */
    int32_t *shifts = tile.rows.rows + box->keys + PENC_LINE_MARGIN;
    if (!job->terms.table && !job->terms.by_key &&
        penc_find_shifted_rows(job, keys, box->query, box->queries, pass, &tile.rows, shifts)) {
        tile.shifts = shifts;
        tile.entries = box->keys;
        add_to_tile(&tile);
        return;
    }
    tile.rows.advance = box->keys;
    for (const int64_t end = box->query + box->queries; box->query < end; box->query += at_once) {
        box->queries = penc_min(at_once, end - box->query);
        tile.entries = box->queries * box->keys;
        for (int64_t n = 0; n < box->queries; n++) {
            penc_find_rows(job, keys, box->query + n, pass, tile.rows.rows + n * box->keys);
        }
        add_to_tile(&tile);
    }
}

/* Finds the row of each score, which serves any map and any positions. */
static PENC_NOINLINE void add_by_scores(term_tile tile) {
    const penc_relative_job *job = tile.job;
    penc_score_box *box = &tile.box;
    const int64_t arrays = count_arrays(&job->terms);
    const int64_t pitch = SCORE_WORDS / (arrays + (job->terms.by_key ? 1 : 0)) & -PENC_LINE_MARGIN;
    double *positions = PENC_SCRATCH(double, PENC_KEY_POSITIONS);
    int32_t *room = PENC_SCRATCH(int32_t, SCORE_WORDS);
    lay_out_tile(&tile, room, pitch);
    tile.by_key = (float *)room + arrays * pitch;
    box->streamer = NULL;
    for (const int64_t end = box->keys; box->key < end; box->key += box->keys) {
        penc_keys keys;
        box->keys = penc_min(PENC_KEY_POSITIONS / job->map->encoder.axes, end - box->key);
        penc_place_keys(job, box->batch, box->key, box->keys, positions, &keys);
        for (int pass = 0; pass < penc_passes(job->map); pass++) {
            add_pass(tile, &keys, pass, (pitch - PENC_LINE_MARGIN) / box->keys);
        }
    }
}

void penc_add_term_tiles(penc_visit *at) {
    const term_tile tile = {.job = (const penc_relative_job *)at->job,
                            .box = penc_box_of(at),
                            .at_once = PENC_BOX_QUERIES};
    int64_t relative;
    if (penc_has_one_distance(tile.job->map) && penc_has_diagonals(&tile.box, &relative)) {
        add_by_diagonals(tile, relative);
    } else {
        add_by_scores(tile);
    }
}
