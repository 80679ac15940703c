#include "cpu/scores.h"

const float penc_zero_strip[PENC_ZERO_STRIP_WIDTH] = {0};

int64_t penc_count_in_line(const penc_positions *positions, int64_t batch, int64_t token,
                           int64_t count, double *first) {
    const int64_t unknown = positions->ids || positions->cu_seqlens ? count : 1;
    /* The reads grow, so that tokens which soon leave the line cost little. */
    for (int64_t done = 0, some = 0; done < unknown; done += some) {
        double listed[PENC_MAX_SPAN];
        some = penc_min(penc_min(8 * done + 2, PENC_MAX_SPAN), unknown - done);
        penc_get_positions(positions, batch, token + done, some, 0, listed);
        *first = done == 0 ? listed[0] : *first;
        for (int64_t n = 0; n < some; n++) {
            if (listed[n] != (double)((int64_t)*first + done + n)) {
                return done + n;
            }
        }
    }
    return count;
}

bool penc_has_diagonals(const penc_score_box *box, int64_t *relative) {
    const penc_job *job = box->job;
    double query = 0;
    double key = 0;
    if (penc_count_in_line(&job->tokens, box->batch, box->query, box->queries, &query) <
            box->queries ||
        penc_count_in_line(&job->keys, box->batch, box->key, box->keys, &key) < box->keys) {
        return false;
    }
    *relative = (int64_t)(key - query);
    return true;
}
