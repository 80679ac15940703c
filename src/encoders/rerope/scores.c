/* ReRoPE's scores, a tile of queries and heads at a time. A tile is rotated onto the stack once for
   its far keys and once for its near ones, and each block of keys is rotated once for the tile. */
#include <math.h>

#include "encoders/rerope/handle.h"
#include "encoders/rope/heads.h"

enum {
    TILE_ROWS = 64,
    BLOCK_KEYS = 32,
    /* Parts that share a tile take turns of this many blocks, since near keys cost more. */
    BLOCKS_IN_TURN = 8,
    TILES_FOR_BALANCE = 8,
    AREA_FLOATS = PENC_MAX_REROPE_DIM
};

/* In the order of a rising distance. */
typedef enum { MASKED, NEAR, FAR } zone;

typedef struct {
    const penc_rerope_job *job;
    int64_t pitch; /* floats from one rotated head to the next */
    int64_t group; /* query heads of each key head */
    int64_t tile_queries, tile_heads, block_keys;
} plan;

typedef struct {
    int64_t first, count;
    double at[TILE_ROWS];
    double lowest, highest;
} tokens;

typedef struct {
    const plan *work;
    const posenc_rope *rope;
    int64_t batch, head, heads;
    zone zone;
    tokens queries, keys;
    penc_angles angles[BLOCK_KEYS];
    _Alignas(PENC_LINE_BYTES) float table[AREA_FLOATS];
    float rotated_queries[AREA_FLOATS]; /* by head, then by query */
    float rotated_keys[AREA_FLOATS];
    float dots[TILE_ROWS * BLOCK_KEYS];
} tile;

static void locate(const penc_positions *positions, int64_t batch, int64_t first, int64_t count,
                   tokens *found) {
    found->first = first;
    found->count = count;
    penc_get_positions(positions, batch, first, count, 0, found->at);
    double lowest = found->at[0];
    double highest = found->at[count - 1];
    for (int64_t t = 0; (positions->ids || positions->cu_seqlens) && t < count; t++) {
        lowest = found->at[t] < lowest ? found->at[t] : lowest;
        highest = found->at[t] > highest ? found->at[t] : highest;
    }
    found->lowest = lowest;
    found->highest = highest;
}

static inline zone zone_of(const tile *box, double query, double key) {
    if (query < key) {
        return MASKED;
    }
    return query - key < box->work->job->handle->window.width ? NEAR : FAR;
}

/* Whether a key between these positions can be in the zone of one of the tile's queries. */
static bool may_meet(const tile *box, double lowest, double highest) {
    return zone_of(box, box->queries.lowest, highest) <= box->zone &&
           zone_of(box, box->queries.highest, lowest) >= box->zone;
}

static double moved(const tile *box, int32_t far_part, double position) {
    return penc_window_position(box->work->job->handle->window,
                                box->zone == NEAR ? POSENC_REROPE_NEAR : far_part, position);
}

/* Position 0 is the identity, so such keys are read where they lie. */
static bool keys_stay(const tile *box) {
    return box->rope->width == 0 || (box->zone == FAR && box->work->job->handle->window.leak == 0);
}

/* The swapped layout's quarter turn cancels in a dot product, and leaves a backward rotation. */
static void rotate(const posenc_rope *rope, const penc_rows *rows, const penc_angles *angles) {
    const bool transposed = rope->layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    const penc_head_arguments arguments = {
        {angles, NULL, rope->block, transposed}, rope, rope->pairing};
    penc_head_kernel(rope, rope->pairing)(rows, &arguments);
}

static bool table_fits(const posenc_rope *rope) {
    return 2 * rope->pitch <= AREA_FLOATS;
}

/* Rotates rows that share a position. */
static void rotate_to(tile *box, penc_rows rows, double position, double amplitude) {
    const posenc_rope *rope = box->rope;
    if (rope->width != 0 && table_fits(rope)) {
        const penc_angles angles = penc_rope_row(rope, position, amplitude, box->table);
        rotate(rope, &rows, &angles);
        return;
    }
    /* Only the interleaved layout's rows can be too long, and it splits at any even channel. */
    rope->machine.kernels->copy(&rows, NULL);
    rows.in = rows.out;
    rows.in_step = rows.out_step;
    rows.in_dtype = POSENC_F32;
    posenc_rope piece = *rope;
    piece.cache_positions = 0;
    piece.pitch = AREA_FLOATS / 2;
    for (int64_t done = 0; done < rope->width; done += piece.pitch) {
        piece.start = rope->start + done;
        piece.width = piece.block = penc_min(piece.pitch, rope->width - done);
        piece.frequencies = rope->frequencies + done / 2;
        const penc_angles angles = penc_rope_row(&piece, position, amplitude, box->table);
        rotate(&piece, &rows, &angles);
    }
}

static void rotate_queries(tile *box) {
    const posenc_tensor *q = box->work->job->q;
    const int64_t pitch = box->work->pitch;
    const double amplitude = box->rope->scaling.amplitude;
    for (int64_t t = 0; t < box->queries.count; t++) {
        const penc_rows heads = {
            .in = penc_element(q, box->batch, box->queries.first + t, box->head, 0),
            .out = (char *)(box->rotated_queries + t * pitch),
            .in_step = penc_step(q, q->heads, q->head_stride),
            .out_step = box->queries.count * pitch * (int64_t)sizeof(float),
            .count = box->heads,
            .width = q->dim,
            .in_dtype = q->dtype,
            .out_dtype = POSENC_F32};
        /* Queries carry the amplitude of keys that are not rotated. */
        rotate_to(box, heads, moved(box, POSENC_REROPE_FAR_QUERY, box->queries.at[t]),
                  keys_stay(box) ? amplitude * amplitude : amplitude);
    }
}

static void find_key_angles(tile *box) {
    const posenc_rope *rope = box->rope;
    for (int64_t t = 0; t < box->keys.count; t++) {
        box->angles[t] = penc_rope_row(rope, moved(box, POSENC_REROPE_FAR_KEY, box->keys.at[t]),
                                       rope->scaling.amplitude, box->table + t * 2 * rope->pitch);
    }
}

/* Multiplies the block's keys into query heads that share a key head. */
static void find_dots(tile *box, int64_t head, int64_t heads) {
    const plan *work = box->work;
    const posenc_tensor *k = work->job->k;
    penc_dots_arguments dots = {
        .queries = box->rotated_queries + (head - box->head) * box->queries.count * work->pitch,
        .query_count = heads * box->queries.count,
        .query_pitch = work->pitch,
        .keys = penc_element(k, box->batch, box->keys.first, head / work->group, 0),
        .key_count = box->keys.count,
        .key_step = penc_step(k, k->seq, k->seq_stride),
        .key_dtype = k->dtype,
        .width = k->dim,
        .out = box->dots,
        .out_pitch = BLOCK_KEYS};
    if (!keys_stay(box)) {
        penc_rows keys = {.in = dots.keys,
                          .out = (char *)box->rotated_keys,
                          .in_step = dots.key_step,
                          .out_step = work->pitch * (int64_t)sizeof(float),
                          .count = dots.key_count,
                          .width = k->dim,
                          .in_dtype = k->dtype,
                          .out_dtype = POSENC_F32,
                          .token_step = 1};
        if (table_fits(box->rope)) {
            rotate(box->rope, &keys, box->angles);
        } else {
            rotate_to(box, keys, moved(box, POSENC_REROPE_FAR_KEY, box->keys.at[0]),
                      box->rope->scaling.amplitude);
        }
        dots.keys = keys.out;
        dots.key_step = keys.out_step;
        dots.key_dtype = POSENC_F32;
    }
    box->rope->machine.kernels->dots(&dots);
}

/* Writes those of the block's scores that lie in the zone. */
static void store_dots(const tile *box, int64_t head, int64_t heads) {
    const penc_rerope_job *job = box->work->job;
    const posenc_tensor *scores = job->scores;
    const tokens *keys = &box->keys;
    const float scale = box->zone == MASKED ? 1 : job->handle->scale;
    penc_rows rows = {.in_step = box->queries.count * BLOCK_KEYS * (int64_t)sizeof(float),
                      .out_step = penc_step(scores, scores->heads, scores->head_stride),
                      .count = heads,
                      .in_dtype = POSENC_F32,
                      .out_dtype = scores->dtype};
    for (int64_t t = 0; t < box->queries.count; t++) {
        const double query = box->queries.at[t];
        const bool all_inside = zone_of(box, query, keys->lowest) == box->zone &&
                                zone_of(box, query, keys->highest) == box->zone;
        for (int64_t start = 0; start < keys->count; start += rows.width + 1) {
            int64_t end = all_inside ? keys->count : start;
            while (end < keys->count && zone_of(box, query, keys->at[end]) == box->zone) {
                end++;
            }
            rows.width = end - start;
            if (rows.width > 0) {
                rows.in = (const char *)(box->dots + t * BLOCK_KEYS + start);
                rows.out = penc_element(scores, box->batch, box->queries.first + t, head,
                                        keys->first + start);
                box->rope->machine.kernels->scale(&rows, &(penc_scale_arguments){&scale});
            }
        }
    }
}

static void score_block(tile *box) {
    if (box->zone == MASKED) {
        store_dots(box, box->head, box->heads);
        return;
    }
    if (!keys_stay(box) && table_fits(box->rope)) {
        find_key_angles(box);
    }
    const int64_t group = box->work->group;
    const int64_t end = box->head + box->heads;
    for (int64_t head = box->head, heads; head < end; head += heads) {
        heads = penc_min(group - head % group, end - head);
        find_dots(box, head, heads);
        store_dots(box, head, heads);
    }
}

static void score_zone(tile *box, penc_part share) {
    const plan *work = box->work;
    const penc_positions *keys = &work->job->positions.keys;
    if (!may_meet(box, keys->lowest, keys->highest)) {
        return;
    }
    if (box->zone == MASKED) {
        for (int64_t n = 0; n < box->heads * box->queries.count * BLOCK_KEYS; n++) {
            box->dots[n] = -INFINITY;
        }
    } else {
        rotate_queries(box);
    }
    const int64_t count = work->job->k->seq;
    const int64_t turn = BLOCKS_IN_TURN * work->block_keys;
    for (int64_t start = share.index * turn; start < count; start += share.count * turn) {
        for (int64_t key = start; key < penc_min(start + turn, count); key += work->block_keys) {
            locate(keys, box->batch, key, penc_min(work->block_keys, count - key), &box->keys);
            if (may_meet(box, box->keys.lowest, box->keys.highest)) {
                score_block(box);
            }
        }
    }
}

/* Parts take tiles in turn, since later queries see more keys. Few tiles are each shared by all. */
static void score_part(const void *context, penc_part part) {
    const plan *work = context;
    const posenc_tensor *q = work->job->q;
    const int64_t across_queries = (q->seq - 1) / work->tile_queries + 1;
    const int64_t across_heads = (q->heads - 1) / work->tile_heads + 1;
    const int64_t count = q->batch * across_heads * across_queries;
    const bool few = count < TILES_FOR_BALANCE * part.count &&
                     work->job->k->seq >= BLOCKS_IN_TURN * work->block_keys * part.count;
    const penc_part all = {0, 1};
    const penc_part share = few ? all : part;
    tile box;
    box.work = work;
    box.rope = work->job->handle->rope;
    for (int64_t n = share.index; n < count; n += share.count) {
        const int64_t query = n % across_queries * work->tile_queries;
        box.batch = n / across_queries / across_heads;
        box.head = n / across_queries % across_heads * work->tile_heads;
        box.heads = penc_min(work->tile_heads, q->heads - box.head);
        locate(&work->job->positions.queries, box.batch, query,
               penc_min(work->tile_queries, q->seq - query), &box.queries);
        for (int which = FAR; which >= MASKED; which--) {
            box.zone = (zone)which;
            score_zone(&box, few ? part : all);
        }
    }
}

void penc_run_rerope_job(const penc_rerope_job *job) {
    const posenc_tensor *q = job->q;
    const posenc_rope *rope = job->handle->rope;
    plan work = {.job = job, .pitch = penc_whole_lines(q->dim), .group = q->heads / job->k->heads};
    /* Queries come before further key heads, as they share the rotation of a key. */
    const int64_t rows = penc_min(AREA_FLOATS / work.pitch, TILE_ROWS);
    work.tile_queries = penc_min(penc_max(rows / work.group, 1), q->seq);
    work.tile_heads = rows / work.tile_queries;
    if (work.tile_heads > work.group) {
        work.tile_heads -= work.tile_heads % work.group;
    }
    work.block_keys =
        penc_max(penc_min(AREA_FLOATS / penc_max(work.pitch, 2 * rope->pitch), BLOCK_KEYS), 1);
    /* A score takes about as long as copying a byte for each of its channels. */
    const int64_t scores = penc_view_bytes(job->scores) / penc_dtype_size(job->scores->dtype);
    penc_run(job->call.threads, scores * q->dim, score_part, &work);
}
