/* ReRoPE's scores, a tile of queries and heads at a time. A tile is rotated onto the stack once for
   its far keys and once for its near ones, and each block of keys is rotated once for the tile. */
#include <math.h>

#include "base/stack.h"
#include "encoders/rerope/handle.h"
#include "encoders/rope/heads.h"

enum {
    TILE_STRIPS = 64,
    BLOCK_KEYS = 32,
    /* Threads that divide one tile take turns of this many keys, since near keys cost more. */
    KEYS_IN_TURN = 256,
    TILES_FOR_BALANCE = 8,
    /* Floats for a tile's queries, and for a block's keys with their angles and products. These fit
       a small stack; heads that need not get more. */
    USUAL_QUERY_FLOATS = 3072,
    USUAL_KEY_FLOATS = 2304,
    WIDE_QUERY_FLOATS = PENC_MAX_REROPE_DIM,
    WIDE_KEY_FLOATS = 2 * PENC_MAX_REROPE_DIM
};

/* In the order of a rising distance. */
typedef enum { MASKED, NEAR, FAR } zone;

typedef struct {
    int64_t first, count;
    double at[TILE_STRIPS];
    double lowest, highest;
} tile_tokens;

typedef struct {
    const penc_rerope_job *job;
    const posenc_rerope *handle;
    const posenc_rope *rope;
    int64_t pitch;          /* floats from one rotated head to the next */
    int64_t group;          /* query heads of each key head */
    int64_t keys_to_rotate; /* the keys of a block, where keys are rotated */
    int64_t batch, head, heads;
    zone zone;
    tile_tokens queries, keys;
    penc_angles angles[BLOCK_KEYS];
    float *rotated_queries; /* by head, then by query */
    float *key_room;        /* holds the next two, and before them the angles */
    float *rotated_keys, *dots;
    int64_t block_keys, dot_pitch;
} score_tile;

static void locate(const penc_positions *positions, int64_t batch, int64_t first, int64_t count,
                   tile_tokens *found) {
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

static inline zone zone_of(const score_tile *box, double query, double key) {
    if (query < key) {
        return MASKED;
    }
    return query - key < box->handle->window ? NEAR : FAR;
}

/* Whether a key between these positions can be in the zone of one of the tile's queries. */
static bool may_meet(const score_tile *box, double lowest, double highest) {
    return zone_of(box, box->queries.lowest, highest) <= box->zone &&
           zone_of(box, box->queries.highest, lowest) >= box->zone;
}

static double moved(const score_tile *box, int32_t far_part, double position) {
    return penc_rerope_position(box->handle, box->zone == NEAR ? POSENC_REROPE_NEAR : far_part,
                                position);
}

/* Position 0 is the identity, so such keys are read where they lie. */
static bool keys_stay(const score_tile *box) {
    return box->rope->rotation.width == 0 || (box->zone == FAR && box->handle->leak == 0);
}

/* The swapped layout's quarter turn cancels in a dot product, and leaves a backward rotation. */
static void rotate(const posenc_rope *rope, const penc_strips *strips, const penc_angles *angles) {
    const bool transposed = rope->rotation.layout == POSENC_LAYOUT_COMPAT_SWAPPED;
    const penc_head_arguments arguments = {
        {.angles = angles, .width = rope->rotation.block, .transposed = transposed},
        rope,
        rope->pairing};
    penc_head_kernel(rope, rope->pairing)(strips, &arguments);
}

static void rotate_queries(score_tile *box) {
    const posenc_tensor *q = box->job->q;
    const int64_t pitch = box->pitch;
    const double amplitude = box->rope->rotation.scaling.amplitude;
    for (int64_t t = 0; t < box->queries.count; t++) {
        const penc_strips heads = {
            .in = penc_element(q, box->batch, box->queries.first + t, box->head, 0),
            .out = (char *)(box->rotated_queries + t * pitch),
            .in_step = penc_head_step(q),
            .out_step = box->queries.count * pitch * (int64_t)sizeof(float),
            .count = box->heads,
            .width = q->dim,
            .in_dtype = q->dtype,
            .out_dtype = POSENC_F32};
        if (box->rope->rotation.width == 0) {
            box->rope->machine.kernels->copy(&heads, NULL);
            continue;
        }
        /* Queries carry the amplitude of keys that are not rotated. */
        const penc_angles angles =
            penc_angles_at(box->rope, moved(box, POSENC_REROPE_FAR_QUERY, box->queries.at[t]),
                           keys_stay(box) ? amplitude * amplitude : amplitude, box->key_room);
        rotate(box->rope, &heads, &angles);
    }
}

static void find_key_angles(score_tile *box) {
    const posenc_rope *rope = box->rope;
    for (int64_t t = 0; t < box->keys.count; t++) {
        box->angles[t] =
            penc_angles_at(rope, moved(box, POSENC_REROPE_FAR_KEY, box->keys.at[t]),
                           rope->rotation.scaling.amplitude, box->key_room + t * 2 * rope->pitch);
    }
}

/* Bytes from the keys of one call of the kernel to those of the next, which is for `head`. */
static int64_t next_keys(const score_tile *box, int64_t head) {
    const posenc_tensor *k = box->job->k;
    const int64_t group = box->group;
    const int64_t head_step = penc_head_step(k);
    return head < box->head + box->heads ? head_step
                                         : box->keys.count * penc_token_step(k) -
                                               ((head - 1) / group - box->head / group) * head_step;
}

/* Multiplies the block's keys by `heads` query heads, which all use one key head. */
static void find_dots(score_tile *box, int64_t head, int64_t heads) {
    const posenc_tensor *k = box->job->k;
    penc_dots_arguments dots = {
        .queries = box->rotated_queries + (head - box->head) * box->queries.count * box->pitch,
        .query_count = heads * box->queries.count,
        .query_pitch = box->pitch,
        .keys = penc_element(k, box->batch, box->keys.first, head / box->group, 0),
        .key_count = box->keys.count,
        .key_step = penc_token_step(k),
        .key_ahead = next_keys(box, head + heads),
        .key_dtype = k->dtype,
        .width = k->dim,
        .out = box->dots,
        .out_pitch = box->dot_pitch};
    if (!keys_stay(box)) {
        penc_strips keys = {.in = dots.keys,
                            .out = (char *)box->rotated_keys,
                            .in_step = dots.key_step,
                            .out_step = box->pitch * (int64_t)sizeof(float),
                            .in_ahead = dots.key_ahead,
                            .count = dots.key_count,
                            .width = k->dim,
                            .in_dtype = k->dtype,
                            .out_dtype = POSENC_F32,
                            .token_step = 1};
        rotate(box->rope, &keys, box->angles);
        dots.keys = keys.out;
        dots.key_ahead = 0;
        dots.key_step = keys.out_step;
        dots.key_dtype = POSENC_F32;
    }
    box->rope->machine.kernels->dots(&dots);
}

/* Writes those of the block's scores that lie in the zone. */
static void store_dots(const score_tile *box, int64_t head, int64_t heads) {
    const posenc_tensor *scores = box->job->scores.out;
    const tile_tokens *keys = &box->keys;
    const float scale = box->zone == MASKED ? 1 : box->handle->scale;
    penc_strips strips = {.in_step = box->queries.count * box->dot_pitch * (int64_t)sizeof(float),
                          .out_step = penc_head_step(scores),
                          .count = heads,
                          .in_dtype = POSENC_F32,
                          .out_dtype = scores->dtype};
    for (int64_t t = 0; t < box->queries.count; t++) {
        const double query = box->queries.at[t];
        const bool all_inside = zone_of(box, query, keys->lowest) == box->zone &&
                                zone_of(box, query, keys->highest) == box->zone;
        for (int64_t start = 0; start < keys->count; start += strips.width + 1) {
            int64_t end = all_inside ? keys->count : start;
            while (end < keys->count && zone_of(box, query, keys->at[end]) == box->zone) {
                end++;
            }
            strips.width = end - start;
            if (strips.width == 0) {
                continue;
            }
            strips.in = (const char *)(box->dots + t * box->dot_pitch + start);
            strips.out =
                penc_element(scores, box->batch, box->queries.first + t, head, keys->first + start);
            box->rope->machine.kernels->scale(&strips, &(penc_scale_arguments){&scale});
        }
    }
}

static void score_block(score_tile *box) {
    if (box->zone == MASKED) {
        store_dots(box, box->head, box->heads);
        return;
    }
    if (!keys_stay(box)) {
        find_key_angles(box);
    }
    const int64_t group = box->group;
    const int64_t end = box->head + box->heads;
    for (int64_t head = box->head, heads; head < end; head += heads) {
        heads = penc_min(group - head % group, end - head);
        find_dots(box, head, heads);
        store_dots(box, head, heads);
    }
}

static int64_t dot_pitch_for(int64_t keys) {
    return (keys + PENC_KEYS_AT_ONCE - 1) & -PENC_KEYS_AT_ONCE;
}

/* Keys that are not rotated leave all the room to their products, and so come in longer blocks. */
static void lay_out_block(score_tile *box) {
    const int64_t rotated = box->zone == MASKED || keys_stay(box) ? 0 : box->keys_to_rotate;
    box->block_keys = rotated ? rotated : BLOCK_KEYS;
    box->dot_pitch = dot_pitch_for(box->block_keys);
    box->rotated_keys = box->key_room + rotated * 2 * box->rope->pitch;
    box->dots = box->rotated_keys + rotated * box->pitch;
}

static void score_zone(score_tile *box, penc_portion portion) {
    const penc_positions *keys = &box->job->scores.keys;
    if (!may_meet(box, keys->lowest, keys->highest)) {
        return;
    }
    lay_out_block(box);
    if (box->zone == MASKED) {
        for (int64_t n = 0; n < box->heads * box->queries.count * box->dot_pitch; n++) {
            box->dots[n] = -INFINITY;
        }
    } else {
        rotate_queries(box);
    }
    const int64_t count = box->job->k->seq;
    for (int64_t start = portion.index * KEYS_IN_TURN; start < count;
         start += portion.count * KEYS_IN_TURN) {
        const int64_t end = penc_min(start + KEYS_IN_TURN, count);
        for (int64_t key = start; key < end; key += box->block_keys) {
            locate(keys, box->batch, key, penc_min(box->block_keys, end - key), &box->keys);
            if (may_meet(box, box->keys.lowest, box->keys.highest)) {
                score_block(box);
            }
        }
    }
}

/* Chooses how many queries and heads a tile has, and how many keys are rotated at a time. */
static void size_tiles(score_tile *box, int64_t *queries, int64_t *heads) {
    const posenc_tensor *q = box->job->q;
    const bool wide = q->dim > PENC_USUAL_DIM;
    box->pitch = penc_whole_lines(q->dim);
    box->group = q->heads / box->job->k->heads;
    /* Queries come before further key heads, as they use the same rotated keys. */
    const int64_t strips =
        penc_min((wide ? WIDE_QUERY_FLOATS : USUAL_QUERY_FLOATS) / box->pitch, TILE_STRIPS);
    *queries = penc_clamp(strips / box->group, 1, q->seq);
    *heads = strips / *queries;
    *heads -= *heads > box->group ? *heads % box->group : 0;
    const int64_t fitting =
        (wide ? WIDE_KEY_FLOATS : USUAL_KEY_FLOATS) / (box->pitch + 2 * box->rope->pitch + strips);
    box->keys_to_rotate = fitting < PENC_KEYS_AT_ONCE
                              ? penc_max(fitting, 1)
                              : penc_min(fitting & -PENC_KEYS_AT_ONCE, BLOCK_KEYS);
}

/* Threads take tiles in turn, since later queries see more keys. If there are few tiles, every
   thread takes some keys of each. */
void penc_write_rerope_scores(const void *job, penc_portion own) {
    score_tile box;
    box.job = job;
    box.handle = (const posenc_rerope *)box.job->scores.encoder;
    box.rope = box.handle->rope;
    int64_t queries;
    int64_t heads;
    size_tiles(&box, &queries, &heads);
    const posenc_tensor *q = box.job->q;
    const int64_t across_queries = (q->seq - 1) / queries + 1;
    const int64_t across_heads = (q->heads - 1) / heads + 1;
    const int64_t count = q->batch * across_heads * across_queries;
    const bool few =
        count < TILES_FOR_BALANCE * own.count && box.job->k->seq >= KEYS_IN_TURN * own.count;
    const penc_portion all = {0, 1};
    const penc_portion portion = few ? all : own;
    const int64_t strips = queries * heads;
    const int64_t rotating = box.keys_to_rotate * (box.pitch + 2 * box.rope->pitch) +
                             strips * dot_pitch_for(box.keys_to_rotate);
    box.rotated_queries =
        PENC_SCRATCH(float, strips *box.pitch + penc_max(rotating, strips * BLOCK_KEYS));
    box.key_room = box.rotated_queries + strips * box.pitch;
    for (int64_t n = portion.index; n < count; n += portion.count) {
        const int64_t query = n % across_queries * queries;
        box.batch = n / across_queries / across_heads;
        box.head = n / across_queries % across_heads * heads;
        box.heads = penc_min(heads, q->heads - box.head);
        locate(&box.job->scores.tokens, box.batch, query, penc_min(queries, q->seq - query),
               &box.queries);
        for (int which = FAR; which >= MASKED; which--) {
            box.zone = (zone)which;
            score_zone(&box, few ? own : all);
        }
    }
}
