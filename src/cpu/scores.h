/* Adding to attention scores, a box of them at a time. */
#ifndef PENC_CPU_SCORES_H
#define PENC_CPU_SCORES_H

#include "cpu/job.h"

enum { PENC_MAX_HEADS = 65536, PENC_BOX_QUERIES = 256 };

/* Stands in for a missing input, in any dtype. */
enum { PENC_ZERO_STRIP_WIDTH = 2048 };
extern const float penc_zero_strip[PENC_ZERO_STRIP_WIDTH];

/* Each pair of fields is a first index and a count. The batch entries have the same positions. */
typedef struct {
    const penc_job *job;
    const posenc_tensor *in;       /* may be NULL */
    const penc_streamer *streamer; /* may be NULL */
    int64_t batch, batches;
    int64_t query, queries;
    int64_t head, heads;
    int64_t key, keys;
} penc_score_box;

/* Visits spans of at most PENC_BOX_QUERIES queries. Backward, it copies the scores instead. */
static inline void penc_walk_scores(const penc_job *job, void (*add)(penc_visit *at),
                                    bool whole_batch) {
    const bool forward = job->call.operation == POSENC_OP_FORWARD;
    penc_walk_job(job, &(penc_visitor){.visit = forward ? add : NULL,
                                       .span_limit = PENC_BOX_QUERIES,
                                       .whole_batch = forward && whole_batch});
}

/* The visit's queries and heads, with all keys. */
static inline penc_score_box penc_box_of(const penc_visit *at) {
    const posenc_tensor *out = at->job->out;
    const int64_t head = penc_portion_start(out->heads, at->span->heads);
    return (penc_score_box){.job = at->job,
                            .in = at->job->in,
                            .streamer = at->pass.streamer,
                            .batch = at->span->batch,
                            .batches = at->batches,
                            .query = at->span->first,
                            .queries = at->span->count,
                            .head = head,
                            .heads = penc_portion_end(out->heads, at->span->heads) - head,
                            .key = 0,
                            .keys = out->dim};
}

/* `count` strips of the box's keys, for consecutive queries or else consecutive heads. A kernel
   takes their token as the strip's number. */
static inline penc_strips penc_score_strips(const penc_score_box *box, bool along_queries,
                                            int64_t count) {
    const posenc_tensor *in = box->in;
    const posenc_tensor *out = box->job->out;
    const int64_t in_step = !in ? 0 : along_queries ? penc_token_step(in) : penc_head_step(in);
    return (penc_strips){.in = (const char *)penc_zero_strip,
                         .in_step = in_step,
                         .out_step = along_queries ? penc_token_step(out) : penc_head_step(out),
                         .count = count,
                         .width = box->keys,
                         .in_dtype = (in ? in : out)->dtype,
                         .out_dtype = out->dtype,
                         .token_step = 1};
}

/* Starts the strips at this query and head. */
static inline void penc_aim_strips(penc_strips *strips, const penc_score_box *box, int64_t batch,
                                   int64_t query, int64_t head) {
    strips->in = box->in ? penc_element(box->in, batch, query, head, box->key) : strips->in;
    strips->out = penc_element(box->job->out, batch, query, head, box->key);
}

/* How many of `count` tokens, from `token` on, lie in line, which is at consecutive whole numbers.
   `count` is at least 1. Stores the first token's position. */
int64_t penc_count_in_line(const penc_positions *positions, int64_t batch, int64_t token,
                           int64_t count, double *first);

/* Whether the box's queries and keys all lie in line, so that each diagonal has one relative
   position. If so, this stores the first key's position less the first query's. */
bool penc_has_diagonals(const penc_score_box *box, int64_t *relative);

#endif
