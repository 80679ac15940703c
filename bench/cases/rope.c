/* The RoPE cases. A name's leading number counts its tokens. */
#include "rope_row.h"
#include "suites.h"

#include <stdio.h>

/* A position that the default cache holds. */
enum { CACHED = 1000 };

#define TARGETS(f32, sixteen) .target_f32 = (f32), .target_16 = (sixteen)
#define DECODE .seq = 1, .key_heads = 8, .in_place = true

static const rope_case TARGET[] = {
    {"1-in-place", .seq = 1, .offset = CACHED, .in_place = true, TARGETS(2, 4), .peer_aim = 0.1},
    {"512", .seq = 512, TARGETS(1.15, 1.3)},
    {"512-head-major", .seq = 512, .head_major = true, TARGETS(1.3, 1.5)},
    {"512-in-place", .seq = 512, .in_place = true, TARGETS(0.8, 1.2), .peer_aim = 0.5},
    {"8192-at-1M", .seq = 8192, .offset = ONE_MILLION, TARGETS(1.1, 1.1)},
};

static const rope_case DECODING[] = {
    {"1-sequence", DECODE, .offset = CACHED, .peer_aim = 0.1},
    {"1-sequence-at-1M", DECODE, .offset = ONE_MILLION, .peer_aim = 0.1},
    {"32-sequences", DECODE, .batch = 32, .offset = CACHED},
    {"32-sequences-at-1M", DECODE, .batch = 32, .offset = ONE_MILLION},
};

static const rope_case SHAPES[] = {
    {"32", .seq = 32},
    {"512-width-64", .seq = 512, .dim = 64},
    {"512-width-72", .seq = 512, .dim = 72},
    {"512-width-80", .seq = 512, .dim = 80},
    {"512-width-96", .seq = 512, .dim = 96},
    {"512-width-256", .seq = 512, .heads = 16, .dim = 256},
    {"512-partial-32-of-80", .seq = 512, .dim = 80, .rotary_dim = 32},
    {"512-partial-64-of-128", .seq = 512, .rotary_dim = 64},
    {"512-partial-head-major", .seq = 512, .rotary_dim = 64, .head_major = true},
    {"512-one-head-of-896", .seq = 512, .heads = 1, .dim = 896},
    {"512-fused-qkv", .seq = 512, .key_heads = 8, .fused = true, .in_place = true, .peer_aim = 0.5},
    {"512-scattered-ids", .seq = 512, .scattered = true},
    {"512-cache-slots", .seq = 512, .key_heads = 8, .scattered = true, .slots = true},
};

static const rope_case NARROWING[] = {
    {"512", .seq = 512},
    {"32-sequences-cache-slots", .batch = 32, .seq = 1, .key_heads = 8, .slots = true},
};

static const rope_case VARIANTS[] = {
    {"512-llama3", .seq = 512, .scaling = POSENC_SCALING_LLAMA3},
    {"512-yarn", .seq = 512, .scaling = POSENC_SCALING_YARN},
    {"512-axes-in-sections", .seq = 512, .axis_layout = POSENC_AXES_SECTIONS},
    {"512-axes-cycled", .seq = 512, .axis_layout = POSENC_AXES_CYCLED},
};

/* Out of place: most compat layouts change lengths, so repeated calls in place would overflow. */
static const rope_case COMPAT[] = {
    {"512-one-head-of-896", .seq = 512, .heads = 1, .dim = 896},
    {"512", .seq = 512},
};

/* Held to one thread's targets, against a memcpy on as many threads. */
static const rope_case THREADED[] = {
    {"512", .seq = 512, TARGETS(1.15, 1.3)},
    {"512-sequences", .batch = 512, .seq = 1, TARGETS(1.15, 1.3)},
    {"512-head-major", .seq = 512, .head_major = true, TARGETS(1.3, 1.5)},
    {"512-in-place", .seq = 512, .in_place = true, TARGETS(0.8, 1.2)},
    {"8192-at-1M", .seq = 8192, .offset = ONE_MILLION, TARGETS(1.1, 1.1)},
};

typedef struct {
    int32_t dtype, layout, out_dtype;
} kind;

/* Each leading run of these covers as much as its length can. */
static const kind KINDS[] = {
    {POSENC_F32, POSENC_LAYOUT_HALF, 0},        {POSENC_BF16, POSENC_LAYOUT_HALF, 0},
    {POSENC_F16, POSENC_LAYOUT_INTERLEAVED, 0}, {POSENC_F32, POSENC_LAYOUT_INTERLEAVED, 0},
    {POSENC_F16, POSENC_LAYOUT_HALF, 0},        {POSENC_BF16, POSENC_LAYOUT_INTERLEAVED, 0},
};

typedef struct {
    const char *name;
    const rope_case *cases;
    size_t case_count;
    const kind *kinds;
    size_t kind_count;
    int comparisons;
    bool from_malloc;
} group;

#define ALL(array) (array), BENCH_COUNT(array)

static void run_group(bench *b, group g) {
    for (size_t i = 0; i < g.case_count; i++) {
        for (size_t k = 0; k < g.kind_count; k++) {
            rope_case spec = g.cases[i];
            spec.dtype = g.kinds[k].dtype;
            spec.out_dtype = g.kinds[k].out_dtype;
            spec.layout = g.kinds[k].layout;
            spec.from_malloc = g.from_malloc;
            spec.threads = g.comparisons & WITH_ONE_THREAD ? b->threads : 1;
            rope_row(b, g.name, &spec, g.comparisons);
        }
    }
}

static void run_compat(bench *b) {
    for (int32_t layout = POSENC_LAYOUT_COMPAT_SWAPPED; layout <= POSENC_LAYOUT_COMPAT_TILED;
         layout++) {
        const kind kinds[] = {{POSENC_F32, layout, 0}, {POSENC_BF16, layout, 0}};
        run_group(b, (group){"compat", ALL(COMPAT), ALL(kinds), WITH_HALF | WITH_PEERS, false});
    }
}

/* Shows where going parallel starts to pay, and whether the library does so there. */
static void run_sweep(bench *b) {
    for (int64_t tokens = 1; tokens <= 256; tokens *= 2) {
        char name[24];
        snprintf(name, sizeof name, "%d", (int)tokens);
        rope_case spec = {name, .seq = tokens};
        run_group(b, (group){"sweep", &spec, 1, KINDS, 2, WITH_ONE_THREAD | WITH_SPLIT, false});
    }
}

/* Ten times the tokens are held to the ratio that the shorter sequence has just measured. */
static void run_lengths(bench *b) {
    rope_case spec = {"8192", .seq = 8192, .offset = ONE_MILLION, .dtype = POSENC_BF16,
                      .layout = POSENC_LAYOUT_HALF};
    spec.target_16 = ROPE_NOISE * rope_row(b, "length", &spec, WITH_MEMORY);
    spec.name = "81920";
    spec.seq = 81920;
    rope_row(b, "length", &spec, WITH_MEMORY);
}

void rope_suite(bench *b) {
    static const kind narrowing[] = {{POSENC_F32, POSENC_LAYOUT_HALF, POSENC_F16}};
    run_group(b, (group){"target", ALL(TARGET), ALL(KINDS), WITH_PEERS, false});
    run_group(b, (group){"malloc", ALL(TARGET), KINDS, 4, 0, true});
    run_group(b, (group){"decode", ALL(DECODING), KINDS, 3, WITH_PEERS, false});
    run_group(b, (group){"shape", ALL(SHAPES), KINDS, 3, WITH_PEERS, false});
    run_group(b, (group){"shape", ALL(NARROWING), ALL(narrowing), WITH_PEERS, false});
    run_group(b, (group){"variant", ALL(VARIANTS), KINDS, 1, WITH_PLAIN | WITH_PEERS, false});
    run_compat(b);
    run_group(b, (group){"isa", TARGET, 2, KINDS, 3, WITH_OTHER_ISAS, false});
    run_group(b, (group){"threads", ALL(THREADED), KINDS, 2, WITH_ONE_THREAD | WITH_PEERS, false});
    run_sweep(b);
    run_lengths(b);
}
