/* The only OpenMP in the library. */
#include "cpu/threads.h"

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#endif

#include "base/rounding.h"
#include "base/sizes.h"

/* A forked child inherits OpenMP's record of its pool, and would wait for absent threads. */
static bool pool_is_unsafe;

#ifndef _WIN32
static void note_fork(void) {
    pool_is_unsafe = true;
}

/* At load time, since the pool may be the host's, started before our first call. */
static PENC_ON_LOAD void watch_for_forks(void) {
    pool_is_unsafe = pthread_atfork(NULL, NULL, note_fork) != 0;
}
#endif

static int team_size(int32_t threads) {
    if (pool_is_unsafe || omp_get_level() > 0) {
        return 1;
    }
    const int usual = omp_get_max_threads();
    if (threads <= usual) {
        return threads == 0 ? usual : threads;
    }
    /* libgomp exits if it cannot start a thread, so an absurd ceiling must not reach it. */
    return (int)penc_min(threads, penc_max(usual, omp_get_num_procs()));
}

/* Not inlined, since Clang starts its runtime on entry to any function with a parallel region. */
static PENC_NOINLINE void run_in_team(int team, int64_t bytes, penc_worker *worker,
                                      const void *job) {
    /* The team keeps its size when there are fewer portions, because libgomp ends the threads that
       a smaller team leaves out, and the host would then have to start them again. */
#pragma omp parallel num_threads(team)
    {
        PENC_ROUND_TO_NEAREST;
        const penc_portion portion = {
            omp_get_thread_num(), penc_min(omp_get_num_threads(), bytes / PENC_BYTES_PER_THREAD)};
        if (portion.index < portion.count) {
            worker(job, portion);
        }
    }
}
#endif

void penc_run(const penc_machine *machine, const posenc_call *call, int64_t bytes,
              penc_worker *worker, const void *job) {
    if (call->workers != 0) {
        worker(job, (penc_portion){call->worker, call->workers});
        return;
    }
#ifdef _OPENMP
    const int32_t threads = call->threads ? call->threads : machine->threads;
    const int team = penc_may_use_threads(machine, call, bytes) ? team_size(threads) : 1;
    if (team > 1) {
        run_in_team(team, bytes, worker, job);
        return;
    }
#else
    (void)machine;
    (void)bytes;
#endif
    worker(job, (penc_portion){0, 1});
}
