/* Loads two builds of the core into one process, and prints the second's CPU time over the first's.
   Usage: posenc-two-builds FIRST.so SECOND.so. POSENC_ISA chooses the instruction set. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <posenc/posenc.h>

enum { HEADS = 32, DIM = 128, MOST_TOKENS = 512, ROUNDS = 101 };

typedef struct {
    const char *name;
    int32_t layout, from, to;
    int32_t cached, norm, hadamard;
} step;

static const step steps[] = {
    {"halves f32", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_F32, 1, 0, 0},
    {"halves bf16", POSENC_LAYOUT_HALF, POSENC_BF16, POSENC_BF16, 1, 0, 0},
    {"interleaved f16, no table", POSENC_LAYOUT_INTERLEAVED, POSENC_F16, POSENC_F16, 0, 0, 0},
    {"norm, f32 to f16", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_F16, 1, 1, 0},
    {"norm, Hadamard, f32 to Q8_0", POSENC_LAYOUT_HALF, POSENC_F32, POSENC_Q8_0, 1, 1, DIM}};

typedef struct {
    __typeof__(posenc_rope_create) *create;
    __typeof__(posenc_rope_apply_parts) *apply;
    __typeof__(posenc_rope_destroy) *destroy;
    posenc_rope *rope;
} build;

static void require(int holds, const char *cause) {
    if (!holds) {
        fprintf(stderr, "%s\n", cause);
        exit(1);
    }
}

static build load(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    require(library != NULL, dlerror());
    build loaded = {0};
    *(void **)&loaded.create = dlsym(library, "posenc_rope_create");
    *(void **)&loaded.apply = dlsym(library, "posenc_rope_apply_parts");
    *(void **)&loaded.destroy = dlsym(library, "posenc_rope_destroy");
    require(loaded.create && loaded.apply && loaded.destroy, "that is no libposenc 1.1");
    return loaded;
}

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_calls(const build *subject, const posenc_rope_part *part) {
    const posenc_call call = {.size = sizeof call, .threads = 1};
    posenc_error error;
    const double start = cpu_seconds();
    for (int64_t done = 0; done < MOST_TOKENS; done += part->in.seq) {
        require(subject->apply(subject->rope, part, 1, &call, &error) == POSENC_OK, error.message);
    }
    return cpu_seconds() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static posenc_tensor heads_of(void *data, int32_t dtype, int64_t tokens) {
    const int64_t token = (int64_t)HEADS * DIM;
    return (posenc_tensor){data, dtype, 0, 1, tokens, HEADS, DIM, tokens * token, token, DIM};
}

static double median_ratio(const build *builds, const step *kind, int64_t tokens) {
    static _Alignas(64) float in[MOST_TOKENS * HEADS * DIM], out[MOST_TOKENS * HEADS * DIM];
    memset(in, 0x3c, sizeof in); /* an ordinary number in each dtype */
    const posenc_norm norm = {.size = sizeof norm, .kind = POSENC_NORM_RMS, .epsilon = 1e-6};
    const posenc_rope_part part = {.size = sizeof part,
                                   .in = heads_of(in, kind->from, tokens),
                                   .out = heads_of(out, kind->to, tokens),
                                   .norm = kind->norm ? &norm : NULL,
                                   .hadamard = kind->hadamard};
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double seconds[2];
        const int first = round % 2;
        seconds[first] = time_calls(&builds[first], &part);
        seconds[!first] = time_calls(&builds[!first], &part);
        ratios[round] = seconds[1] / seconds[0];
    }
    qsort(ratios, ROUNDS, sizeof *ratios, ascending);
    return ratios[ROUNDS / 2];
}

int main(int argc, char **argv) {
    require(argc == 3, "Usage: posenc-two-builds FIRST.so SECOND.so");
    build builds[2] = {load(argv[1]), load(argv[2])};
    printf("%-28s %8s %8s %8s\n", "tokens", "1", "16", "512");
    for (const step *kind = steps; kind < steps + sizeof steps / sizeof *steps; kind++) {
        const posenc_rope_options options = {.size = sizeof options,
                                             .layout = kind->layout,
                                             .dim = DIM,
                                             .cache_positions = kind->cached ? MOST_TOKENS : -1};
        for (int i = 0; i < 2; i++) {
            posenc_error error;
            require(builds[i].create(&options, &builds[i].rope, &error) == POSENC_OK,
                    error.message);
        }
        printf("%-28s %8.3f %8.3f %8.3f\n", kind->name, median_ratio(builds, kind, 1),
               median_ratio(builds, kind, 16), median_ratio(builds, kind, MOST_TOKENS));
        for (int i = 0; i < 2; i++) {
            builds[i].destroy(builds[i].rope);
        }
    }
    return 0;
}
