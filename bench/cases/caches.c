/* Stores into caches that keep a head in runs, beside a plain store; and moves of scattered rows.
 */
#include "../harness/buffers.h"
#include "suites.h"

#include <math.h>

enum { TOKENS = 512, HEADS = 8, DIM = 128, PAGE_ROWS = 16, PAGES = 256, SCATTER = 2654435 };
enum { MOVES = 64 };

typedef struct {
    const char *name;
    bool rotates;
    int64_t run_bytes, page_rows; /* 0 bytes: each channel is a run */
    double target;
} layout_case;

static const layout_case LAYOUTS[] = {{"packed-keys", true, 16, PAGE_ROWS, 1.5},
                                      {"transposed-values", false, 0, PAGE_ROWS, 2},
                                      {"transposed-one-page", false, 0, PAGES *PAGE_ROWS, 2}};

typedef struct {
    posenc_rope *handle;
    posenc_rope_part part;
    int64_t rows[TOKENS];
} cache_job;

static void init_job(cache_job *job, int32_t isa, int32_t dtype, int64_t pages, int64_t rows) {
    const posenc_rope_options options = {
        .size = sizeof options, .threads = 1, .isa = isa, .layout = POSENC_LAYOUT_HALF, .dim = DIM};
    posenc_error error;
    bench_require(posenc_rope_create(&options, &job->handle, &error), &error);
    void *cache =
        buffer_new(dtype_bytes(dtype, (size_t)(pages * rows * HEADS * DIM)), BUFFER_ALIGNED);
    job->part =
        (posenc_rope_part){.size = sizeof job->part,
                           .paged = 1,
                           .out = posenc_tensor_bshd(cache, dtype, pages, rows, HEADS, DIM)};
}

static void release_job(void *state) {
    const cache_job *job = state;
    buffer_free(job->part.out.data);
    posenc_rope_destroy(job->handle);
}

static void run_store(void *state) {
    const cache_job *job = state;
    posenc_error error;
    bench_require(posenc_rope_apply_parts(job->handle, &job->part, 1,
                                          &(posenc_call){.size = sizeof(posenc_call)}, &error),
                  &error);
}

static double stored(const cache_job *job, int64_t token, int64_t head, int64_t d) {
    const posenc_rope_part *part = &job->part;
    const int64_t slot = job->rows[token], run = part->out_run ? part->out_run : DIM;
    const int64_t index = slot / part->out.seq * part->out.batch_stride +
                          slot % part->out.seq * part->out.seq_stride +
                          head * part->out.head_stride + d / run * part->out_run_stride + d % run;
    return buffer_read(part->out.data, part->out.dtype, (size_t)index);
}

static void layout_row(bench *b, const layout_case *c, int32_t from, int32_t to) {
    bench_row row;
    if (!bench_wanted(b, &row, "cache/%s/%s-to-%s", c->name, dtype_name(from), dtype_name(to))) {
        return;
    }
    const posenc_tensor in = buffer_view(from, 1, TOKENS, HEADS, DIM);
    static cache_job jobs[2];
    for (cache_job *job = jobs; job < jobs + 2; job++) {
        init_job(job, b->isa, to, PAGES * PAGE_ROWS / c->page_rows, c->page_rows);
        job->part.in = in;
        job->part.slots = job->rows;
        job->part.no_rotation = !c->rotates;
        for (int64_t t = 0; t < TOKENS; t++) {
            job->rows[t] = c->page_rows > TOKENS
                               ? t
                               : t / PAGE_ROWS * SCATTER % PAGES * PAGE_ROWS + t % PAGE_ROWS;
        }
        bench_add(&row, job == jobs ? "libposenc" : "plain store", run_store, job)->release =
            release_job;
    }
    posenc_rope_part *part = &jobs->part;
    part->out_run = part->out.seq_stride =
        c->run_bytes ? c->run_bytes / (int64_t)dtype_size(to) : 1;
    part->out.head_stride = DIM * c->page_rows;
    part->out_run_stride = part->out_run * c->page_rows;
    run_store(&jobs[0]);
    run_store(&jobs[1]);
    for (int64_t i = 0; i < TOKENS * HEADS * DIM; i++) {
        const int64_t token = i / DIM / HEADS, head = i / DIM % HEADS;
        row.contenders->error = worse_error(
            fabs(stored(&jobs[0], token, head, i % DIM) - stored(&jobs[1], token, head, i % DIM)),
            row.contenders->error);
    }
    row.contenders->tolerance = 1e-30;
    row.contenders[1].target = c->target;
    bench_measure(b, &row);
    buffer_free(in.data);
}

static void run_moves(void *state) {
    const cache_job *job = state;
    const posenc_call call = {.size = sizeof call, .operation = POSENC_OP_SHIFT, .offset = -3};
    posenc_error error;
    bench_require(posenc_rope_move_rows(job->handle, &job->part, 1, job->rows, job->rows + MOVES,
                                        MOVES, &call, &error),
                  &error);
}

static void moves_row(bench *b) {
    bench_row row;
    if (!bench_wanted(b, &row, "cache/move-%d-rows/f16", MOVES)) {
        return;
    }
    static cache_job jobs[2];
    for (cache_job *job = jobs; job < jobs + 2; job++) {
        const int64_t pages = job == jobs ? 16 * PAGES : PAGES;
        init_job(job, b->isa, POSENC_F16, pages, PAGE_ROWS);
        job->part.in = job->part.out;
        for (int64_t i = 0; i < 2 * MOVES; i++) {
            job->rows[i] = i * SCATTER % (pages * PAGE_ROWS);
        }
        bench_add(&row, job == jobs ? "libposenc" : "1/16 of the pool", run_moves, job)->release =
            release_job;
    }
    bench_measure(b, &row);
}

void caches_suite(bench *b) {
    for (size_t i = 0; i < BENCH_COUNT(LAYOUTS); i++) {
        layout_row(b, &LAYOUTS[i], POSENC_F32, POSENC_F16);
        layout_row(b, &LAYOUTS[i], POSENC_BF16, POSENC_BF16);
        layout_row(b, &LAYOUTS[i], POSENC_BF16, POSENC_F8_E4M3);
    }
    moves_row(b);
}
