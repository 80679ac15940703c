/* The seven PyTorch classes that the compat layouts and the embeddings replace. */
#include "../harness/buffers.h"
#include "additive.h"
#include "rope_row.h"
#include "suites.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The size that ITFormer's file runs its classes at, and one sequence at its model's width. */
static const additive_case SIZES[] = {{"32x128x64", 32, 128, 64, 0}, {"1x512x896", 1, 512, 896, 0}};

static const struct {
    const char *name;
    int32_t layout;
    int64_t key_heads;
} ROTARY[] = {
    {"itformer-rotary", POSENC_LAYOUT_COMPAT_SWAPPED, 0},
    {"itformer-rerope", POSENC_LAYOUT_COMPAT_ROLL, 1},
    {"cerebros-rope", POSENC_LAYOUT_COMPAT_GATHER, 0},
    {"tiled-rotary", POSENC_LAYOUT_COMPAT_TILED, 0},
};

typedef struct {
    rope_job rope;
    posenc_rope_tables tables;
} tables_job;

static void run_export(void *state) {
    const tables_job *job = state;
    posenc_error error;
    bench_require(
        posenc_rope_export_tables(job->rope.described, &job->tables, &job->rope.call, &error),
        &error);
}

static double error_of_one_call(void *state, const bench_contender *contender) {
    const tables_job *job = state;
    const float *cosines = job->tables.cos.data, *sines = job->tables.sin.data;
    int64_t seq = job->tables.cos.seq, dim = job->tables.cos.dim;
    memset(job->rope.output, 0, job->rope.output_bytes);
    contender->run(contender->state);
    double worst = 0;
    for (int64_t token = 0; token < seq; token = next_checked_token(token, seq)) {
        for (int64_t j = 0; j < dim; j++) {
            double angle = (double)token * job->rope.work.frequencies[j / 2];
            worst = worse_error(worst, hypot(cosines[token * dim + j] - cos(angle),
                                             sines[token * dim + j] - sin(angle)));
        }
    }
    return worst;
}

/* Cerebros's RotaryEmbedding returns a cosine and a sine for each channel, which a batch shares. */
static void tables_row(bench *b, const additive_case *size) {
    bench_row row;
    if (!bench_wanted(b, &row, "originals/cerebros-tables-%s/f32", size->name)) {
        return;
    }
    /* The two tables have the shapes of a Q and a K. */
    rope_case spec = {.seq = size->seq,
                      .heads = 1,
                      .key_heads = 1,
                      .dim = size->dim,
                      .layout = POSENC_LAYOUT_COMPAT_GATHER,
                      .dtype = POSENC_F32};
    tables_job job;
    rope_job_init(&job.rope, &spec, b->isa);
    job.rope.work.kind = WORK_TABLES;
    job.tables = (posenc_rope_tables){.size = sizeof job.tables,
                                      .columns = POSENC_TABLE_PER_CHANNEL,
                                      .rows = POSENC_TABLE_BY_TOKEN,
                                      .cos = job.rope.work.out[0],
                                      .sin = job.rope.work.out[1]};
    row.bytes = job.rope.output_bytes;
    row.state = &job;

    bench_contender *libposenc = bench_add(&row, "libposenc", run_export, &job);
    libposenc->error = error_of_one_call(&job, libposenc);
    libposenc->tolerance = 2.5e-7;
    bench_add_memcpy(&row, "memcpy", job.rope.output, job.rope.input, 1);
    peers_add_checked(b, &row, &job.rope.work, error_of_one_call, 1e-6 + 4e-7 * (double)size->seq);
    bench_measure(b, &row);
    rope_job_free(&job.rope);
}

void originals_suite(bench *b) {
    char name[BENCH_NAME_SIZE / 2];
    for (const additive_case *size = SIZES; size < SIZES + BENCH_COUNT(SIZES); size++) {
        for (size_t i = 0; i < BENCH_COUNT(ROTARY); i++) {
            snprintf(name, sizeof name, "%s-%s", ROTARY[i].name, size->name);
            rope_case spec = {name,
                              .batch = size->batch,
                              .seq = size->seq,
                              .heads = 1,
                              .key_heads = ROTARY[i].key_heads,
                              .dim = size->dim,
                              .same_offsets = true,
                              .layout = ROTARY[i].layout,
                              .dtype = POSENC_F32};
            rope_row(b, "originals", &spec, WITH_PEERS);
        }
        tables_row(b, size);
        for (int learned = 0; learned < 2; learned++) {
            additive_row(
                b, learned ? "originals/itformer-learnable-" : "originals/itformer-sinusoidal-",
                size, POSENC_F32, learned, true);
        }
    }
}
