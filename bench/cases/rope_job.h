/* Turns the description of a RoPE case into buffers, views, positions and calls. */
#ifndef BENCH_ROPE_JOB_H
#define BENCH_ROPE_JOB_H

#include "../peers/peer.h"

enum { ONE_MILLION = 1000000 };

/* Zero is the usual: one sequence of 32 heads × 128, token-major, out of place, from position 0. */
typedef struct {
    const char *name;
    int64_t batch, seq, heads, key_heads, dim, rotary_dim;
    int64_t offset;
    bool head_major, in_place;
    bool fused;        /* Q, K and V interleave in one buffer */
    bool scattered;    /* each token has an explicit position */
    bool slots;        /* Q stays in place, and K goes to scattered rows of a cache */
    bool same_offsets; /* all sequences of a batch start together, as in training */
    bool from_malloc;
    int32_t scaling, axis_layout;
    int32_t layout, dtype, out_dtype; /* out_dtype 0: as dtype */
    int32_t threads;
    double target_f32, target_16; /* over memcpy; 0: none */
    double peer_aim;              /* over each peer; 0: none */
} rope_case;

typedef struct {
    rope_case spec; /* with its defaults filled in */
    peer_work work;
    posenc_rope_options options;
    posenc_rope *described; /* owns the frequencies that `work` points to */
    posenc_call call;
    posenc_tensor ids;
    const int64_t *view_slots[WORK_MAX_VIEWS];
    int64_t *positions, *id_values, *offsets, *slots;
    void *input, *output;
    size_t input_count, output_bytes, moved_bytes;
    bool changes_input;
} rope_job;

/* A handle that runs a job. */
typedef struct {
    const rope_job *job;
    posenc_rope *handle;
} rope_runner;

void rope_job_init(rope_job *job, const rope_case *spec, int32_t isa);
void rope_job_free(rope_job *job);
/* Moves all tokens, so that position 0 comes to `offset`. */
void rope_job_place(rope_job *job, int64_t offset);
/* Refills the input. Takes a rope_job. */
void rope_job_restore(void *job);

/* Adds libposenc, with these options, as a contender. */
bench_contender *rope_add_runner(bench_row *row, const char *name, const rope_job *job,
                                 const posenc_rope_options *options);
/* Makes a contender of rope_add_runner() split its tokens between the job's threads by itself. */
void rope_run_split(void *runner);

/* The largest error of the output of one call, over its pair's length. */
double rope_error(const rope_job *job);

#endif
