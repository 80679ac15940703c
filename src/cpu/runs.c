/* Every CPU shuffles vectors of 16 bytes, and a page seldom has the rows to fill wider ones, so
   this needs no kernel for each instruction set. */
#include "cpu/runs.h"

#include <string.h>

#include "base/compiler.h"
#include "base/sizes.h"

enum { ROW_BYTES = 16 };

typedef uint8_t row_of_8 PENC_VECTOR(ROW_BYTES);
typedef uint16_t row_of_16 PENC_VECTOR(ROW_BYTES);
typedef uint32_t row_of_32 PENC_VECTOR(ROW_BYTES);

/* Alternates the entries of `a` and `b`, from the one numbered `n` on. */
#define ZIP_2(n, count) (n), (n) + (count)
#define ZIP_4(n, count) ZIP_2(n, count), ZIP_2((n) + 1, count)
#define ZIP_8(n, count) ZIP_4(n, count), ZIP_4((n) + 2, count)
#define ZIP_16(n, count) ZIP_8(n, count), ZIP_8((n) + 4, count)

PENC_INLINE void zip_rows(int64_t bytes, row_of_8 a, row_of_8 b, row_of_8 *out) {
    if (bytes == 1) {
        out[0] = PENC_SHUFFLE(row_of_8, a, b, ZIP_16(0, 16));
        out[1] = PENC_SHUFFLE(row_of_8, a, b, ZIP_16(8, 16));
    } else if (bytes == 2) {
        out[0] = (row_of_8)PENC_SHUFFLE(row_of_16, (row_of_16)a, (row_of_16)b, ZIP_8(0, 8));
        out[1] = (row_of_8)PENC_SHUFFLE(row_of_16, (row_of_16)a, (row_of_16)b, ZIP_8(4, 8));
    } else {
        out[0] = (row_of_8)PENC_SHUFFLE(row_of_32, (row_of_32)a, (row_of_32)b, ZIP_4(0, 4));
        out[1] = (row_of_8)PENC_SHUFFLE(row_of_32, (row_of_32)a, (row_of_32)b, ZIP_4(2, 4));
    }
}

/* Zipping the first half of a square's rows with the second, log2(side) times, transposes it. */
PENC_INLINE void transpose_square(char *to, int64_t to_step, const char *from, int64_t from_step,
                                  int64_t bytes) {
    const int64_t half = ROW_BYTES / bytes / 2;
    const int rounds = bytes == 1 ? 4 : bytes == 2 ? 3 : 2;
    row_of_8 rows[2][ROW_BYTES];
    PENC_UNROLL
    for (int64_t i = 0; i < half; i++) {
        memcpy(&rows[0][2 * i], from + 2 * i * from_step, ROW_BYTES);
        memcpy(&rows[0][2 * i + 1], from + (2 * i + 1) * from_step, ROW_BYTES);
    }
    PENC_UNROLL
    for (int round = 0; round < rounds; round++) {
        PENC_UNROLL
        for (int64_t i = 0; i < half; i++) {
            zip_rows(bytes, rows[round % 2][i], rows[round % 2][half + i],
                     &rows[1 - round % 2][2 * i]);
        }
    }
    PENC_UNROLL
    for (int64_t i = 0; i < half; i++) {
        memcpy(to + 2 * i * to_step, &rows[rounds % 2][2 * i], ROW_BYTES);
        memcpy(to + (2 * i + 1) * to_step, &rows[rounds % 2][2 * i + 1], ROW_BYTES);
    }
}

/* The runs of a long page lie so far apart that they would evict each other while squares were
   stored to them in turn. So whole lines are put together first, and stored one after another. */
PENC_INLINE void transpose_to_lines(char *to, int64_t run_step, const char *from,
                                    int64_t token_step, int64_t bytes) {
    const int64_t side = ROW_BYTES / bytes;
    _Alignas(PENC_LINE_BYTES) char lines[ROW_BYTES][PENC_LINE_BYTES];
    for (int64_t at = 0; at < PENC_LINE_BYTES; at += ROW_BYTES) {
        transpose_square(lines[0] + at, PENC_LINE_BYTES, from + at / bytes * token_step, token_step,
                         bytes);
    }
    for (int64_t r = 0; r < side; r++) {
        penc_prefetch((uintptr_t)to + (uintptr_t)((r + side) * run_step));
        memcpy(to + r * run_step, lines[r], PENC_LINE_BYTES);
    }
}

/* The last square of each axis steps back over the one before it, and stores it again. */
PENC_INLINE void transpose_runs(char *to, int64_t run_step, const char *from, int64_t token_step,
                                int64_t tokens, int64_t runs, int64_t bytes) {
    const int64_t side = ROW_BYTES / bytes;
    for (int64_t run = 0; run < runs; run += side) {
        char *first = to + penc_min(run, runs - side) * run_step;
        const char *source = from + penc_min(run, runs - side) * bytes;
        if (tokens * bytes == PENC_LINE_BYTES && run_step > PENC_LINE_BYTES) {
            transpose_to_lines(first, run_step, source, token_step, bytes);
            continue;
        }
        for (int64_t token = 0; token < tokens; token += side) {
            const int64_t t = penc_min(token, tokens - side);
            transpose_square(first + t * bytes, run_step, source + t * token_step, token_step,
                             bytes);
        }
    }
}

PENC_INLINE void copy_tokens(char *to, penc_run_steps to_steps, const char *from,
                             penc_run_steps from_steps, int tokens, int64_t runs, int64_t bytes) {
    for (int64_t r = 0; r < runs; r++) {
        char *run = to + r * to_steps.run;
        if (tokens > 1) {
            penc_prefetch((uintptr_t)run + (uintptr_t)to_steps.ahead);
        }
        PENC_UNROLL
        for (int t = 0; t < tokens; t++) {
            memcpy(run + t * to_steps.token, from + r * from_steps.run + t * from_steps.token,
                   (size_t)bytes);
        }
    }
}

PENC_INLINE void copy_runs_of(char *to, penc_run_steps to_steps, const char *from,
                              penc_run_steps from_steps, int64_t tokens, int64_t runs,
                              int64_t bytes, bool may_transpose) {
    const int64_t side = may_transpose ? ROW_BYTES / bytes : 0;
    if (may_transpose && to_steps.token == bytes && from_steps.run == bytes && tokens >= side &&
        runs >= side) {
        transpose_runs(to, to_steps.run, from, from_steps.token, tokens, runs, bytes);
        return;
    }
    /* Four tokens fill a line of packed keys. */
    int64_t t = 0;
    for (; t + 4 <= tokens; t += 4) {
        copy_tokens(to + t * to_steps.token, to_steps, from + t * from_steps.token, from_steps, 4,
                    runs, bytes);
    }
    for (; t < tokens; t++) {
        copy_tokens(to + t * to_steps.token, to_steps, from + t * from_steps.token, from_steps, 1,
                    runs, bytes);
    }
}

void penc_copy_runs(char *to, penc_run_steps to_steps, const char *from, penc_run_steps from_steps,
                    int64_t tokens, int64_t runs, int64_t bytes) {
    if (bytes == 1) {
        copy_runs_of(to, to_steps, from, from_steps, tokens, runs, 1, true);
    } else if (bytes == 2) {
        copy_runs_of(to, to_steps, from, from_steps, tokens, runs, 2, true);
    } else if (bytes == 4) {
        copy_runs_of(to, to_steps, from, from_steps, tokens, runs, 4, true);
    } else if (bytes == ROW_BYTES) {
        copy_runs_of(to, to_steps, from, from_steps, tokens, runs, ROW_BYTES, false);
    } else {
        copy_runs_of(to, to_steps, from, from_steps, tokens, runs, bytes, false);
    }
}
