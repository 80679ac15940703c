#include "rope_row.h"

#include "../harness/buffers.h"

#include <string.h>

static const char *layout_name(int32_t layout) {
    static const char *const names[] = {"",        "half", "interleaved", "none",
                                        "swapped", "roll", "gather",      "tiled"};
    return names[layout];
}

static double error_of_one_call(rope_job *job, const bench_contender *contender) {
    if (job->changes_input) {
        rope_job_restore(job);
    }
    memset(job->output, 0, job->output_bytes);
    contender->run(contender->state);
    return rope_error(job);
}

static void check_libposenc(rope_job *job, bench_contender *contender) {
    contender->tolerance = 2.5e-7 + dtype_rounding(job->spec.out_dtype);
    contender->error = contender->error_at_1m = error_of_one_call(job, contender);
    if (job->spec.offset != ONE_MILLION) {
        rope_job_place(job, ONE_MILLION);
        contender->error_at_1m = error_of_one_call(job, contender);
        contender->error = worse_error(contender->error, contender->error_at_1m);
        rope_job_place(job, job->spec.offset);
    }
}

/* Peers form angles in float32, and may round tables and products to the tensor's dtype. */
static double peer_tolerance(const rope_job *job) {
    int64_t farthest = 0;
    for (int64_t i = 0; i < job->spec.batch * job->spec.seq * job->work.axis_count; i++) {
        farthest = job->positions[i] > farthest ? job->positions[i] : farthest;
    }
    return 1e-6 + 4 * dtype_rounding(job->spec.out_dtype) + 4e-7 * (double)farthest;
}

static void add_peer(bench_row *row, rope_job *job, const bench_peer *peer) {
    bench_contender *contender = peer_add(row, peer, &job->work);
    if (!contender) {
        return;
    }
    rope_job_place(job, ONE_MILLION);
    peer_prepare(peer, &job->work, contender, 1);
    if (contender->run) {
        contender->error = contender->error_at_1m = error_of_one_call(job, contender);
    }
    rope_job_place(job, job->spec.offset);
    if (!contender->run) {
        return;
    }
    if (job->spec.offset != ONE_MILLION) {
        peer_prepare(peer, &job->work, contender, 1);
        contender->error = error_of_one_call(job, contender);
    }
    peer_chain(row, peer, &job->work, contender);
    contender->tolerance = peer_tolerance(job);
    contender->aim = job->spec.peer_aim;
}

static void add_other_isas(const bench *b, bench_row *row, rope_job *job) {
    posenc_rope_options options = job->options;
    for (options.isa = POSENC_ISA_NEON; options.isa >= POSENC_ISA_PORTABLE; options.isa--) {
        int32_t resolved;
        if (options.isa != b->isa &&
            posenc_isa_resolve(options.isa, &resolved, NULL) == POSENC_OK) {
            check_libposenc(job, rope_add_runner(row, posenc_isa_name(options.isa), job, &options));
        }
    }
}

static void add_comparisons(const bench *b, bench_row *row, rope_job *job, rope_job *plain,
                            int comparisons) {
    posenc_rope_options one_thread = job->options, half = job->options;
    one_thread.threads = 1;
    half.layout = POSENC_LAYOUT_HALF;
    if (comparisons & WITH_HALF) {
        rope_add_runner(row, "half", job, &half)->target = 1.5;
    }
    if (comparisons & WITH_PLAIN) {
        *plain = *job;
        plain->call.ids = NULL;
        posenc_rope_options options = {.size = sizeof options,
                                       .threads = job->options.threads,
                                       .isa = b->isa,
                                       .layout = job->options.layout,
                                       .dim = job->options.dim};
        rope_add_runner(row, "plain", plain, &options);
    }
    if (comparisons & WITH_ONE_THREAD) {
        rope_add_runner(row, "one thread", job, &one_thread)->target = ROPE_NOISE;
        bench_add_memcpy(row, "serial memcpy", job->output, job->input, 1);
    }
    if (comparisons & WITH_SPLIT) {
        bench_contender *split = rope_add_runner(row, "always split", job, &one_thread);
        split->run = rope_run_split;
        check_libposenc(job, split);
    }
    if (comparisons & WITH_OTHER_ISAS) {
        add_other_isas(b, row, job);
    }
    for (size_t i = 0; comparisons & WITH_PEERS && i < b->peer_count; i++) {
        add_peer(row, job, &b->peers[i]);
    }
}

double rope_row(bench *b, const char *group, const rope_case *spec, int comparisons) {
    bench_row row;
    if (!bench_wanted(b, &row, "%s/%s/%s%s%s/%s", group, spec->name, dtype_name(spec->dtype),
                      spec->out_dtype ? "-to-" : "",
                      spec->out_dtype ? dtype_name(spec->out_dtype) : "",
                      layout_name(spec->layout))) {
        return 0;
    }
    rope_job job, plain;
    rope_job_init(&job, spec, b->isa);
    row.threads = job.spec.threads;
    row.bytes = job.moved_bytes;
    row.restore = job.changes_input ? rope_job_restore : NULL;
    row.state = &job;

    bench_contender *libposenc = rope_add_runner(&row, "libposenc", &job, &job.options);
    if (comparisons & WITH_MEMORY) {
        bench_measure_memory(&row);
    }
    check_libposenc(&job, libposenc);
    bench_add_memcpy(&row, "memcpy", job.output, job.input, row.threads)->target =
        spec->dtype == POSENC_F32 ? spec->target_f32 : spec->target_16;
    add_comparisons(b, &row, &job, &plain, comparisons);

    double ratio = bench_measure(b, &row);
    rope_job_free(&job);
    return ratio;
}
