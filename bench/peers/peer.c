/* Adds peers to a row, and runs the kernels that one has recorded. */
#include "peer.h"

/* A peer chains calls until a run moves this much, so that entering it costs next to nothing. */
enum { CHAIN_BYTES = 8 << 20, MIN_CHAIN = 8, MAX_CHAIN = 256 };

bench_contender *peer_add(bench_row *row, const bench_peer *peer, const peer_work *work) {
    if (!peer->prepare || !(peer->kinds & work->kind)) {
        return NULL;
    }
    bench_contender *contender = bench_add(row, peer->name, NULL, NULL);
    contender->peer = true;
    contender->target = 1;
    return contender;
}

void peer_prepare(const bench_peer *peer, peer_work *work, bench_contender *contender,
                  int64_t chain) {
    if (contender->release) {
        contender->release(contender->state);
    }
    contender->release = NULL;
    work->chain = chain;
    work->used_spare = 0;
    peer->prepare(work, contender);
}

void peer_chain(const bench_row *row, const bench_peer *peer, peer_work *work,
                bench_contender *contender) {
    int64_t chain = (int64_t)(CHAIN_BYTES / row->bytes);
    if (chain >= MIN_CHAIN) {
        peer_prepare(peer, work, contender, chain < MAX_CHAIN ? chain : MAX_CHAIN);
    }
    work->used_spare = 0;
}

void peers_add_checked(const bench *b, bench_row *row, peer_work *work,
                       double (*error_of_one_call)(void *job, const bench_contender *contender),
                       double tolerance) {
    for (const bench_peer *peer = b->peers; peer < b->peers + b->peer_count; peer++) {
        bench_contender *contender = peer_add(row, peer, work);
        if (!contender) {
            continue;
        }
        if (row->restore) { /* a peer may copy its inputs */
            row->restore(row->state);
        }
        peer_prepare(peer, work, contender, 1);
        if (contender->run) {
            contender->error = error_of_one_call(row->state, contender);
            contender->tolerance = tolerance;
            peer_chain(row, peer, work, contender);
        }
    }
}

void replay_kernels(void *kernels) {
    for (const recorded_kernel *k = kernels; k->function; k++) {
        void *const *a = k->arguments;
        k->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12],
                    a[13], a[14], a[15], a[16], a[17], a[18], a[19], a[20], a[21], a[22], a[23]);
    }
}
