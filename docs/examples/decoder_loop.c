/* What a serving engine does between its QKV projection and attention: norms, grouped keys, an int8
   KV cache in pages, sequences at different positions, and a sliding context with sink tokens. */
#include <math.h>
#include <string.h>

#include "example.h"

enum { HEADS = 8, KV_HEADS = 2, DIM = 64, FUSED = (HEADS + 2 * KV_HEADS) * DIM };
enum { SEQUENCES = 3, PAGE = 16, PAGES = 4, CONTEXT = PAGES * PAGE };
enum { POOL_PAGES = SEQUENCES * PAGES, MAX_TOKENS = SEQUENCES * CONTEXT };
static const double BASE = 500000, EPSILON = 1e-6;

typedef struct {
    int64_t length;                   /* of its context */
    int64_t forgotten;                /* tokens that have slid out of it */
    int64_t pages[PAGES];             /* where each page of its context is in the pool */
    float sinks[PAGE][KV_HEADS][DIM]; /* the keys of its first page, as they were projected */
    uint64_t tokens[CONTEXT];         /* kept only to check the results */
} sequence;

typedef struct {
    int8_t values[POOL_PAGES][KV_HEADS][PAGE][DIM];
    float scales[POOL_PAGES][KV_HEADS][PAGE];
} pool;

static sequence sequences[SEQUENCES];
static float qkv[MAX_TOKENS][FUSED];
static float q_weight[DIM], k_weight[DIM];
static pool keys, values;
static posenc_rope *rope;

/* The plan reads these arrays on each run. */
static int32_t starts[SEQUENCES + 1]; /* where each sequence's new tokens start in the batch */
static int64_t positions[SEQUENCES];  /* the position of each sequence's first new token */
static int64_t slots[MAX_TOKENS];     /* each token's row in the pool */

static int64_t slot_of(const sequence *s, int64_t position) {
    return s->pages[position / PAGE] * PAGE + position % PAGE;
}

static posenc_tensor some_heads(int64_t first, int64_t count) {
    posenc_tensor view = posenc_tensor_bshd(qkv, POSENC_F32, 1, MAX_TOKENS, FUSED / DIM, DIM);
    check(posenc_tensor_narrow(&view, POSENC_ALONG_HEADS, first, count, &view, &error));
    return view;
}

/* Head-major pages, from `first` on. */
static posenc_tensor pages_of(pool *p, int64_t first, int64_t pages) {
    return posenc_tensor_bhsd(p->values[first], POSENC_I8, pages, KV_HEADS, PAGE, DIM);
}

static posenc_tensor scales_of(pool *p, int64_t first, int64_t pages) {
    return posenc_tensor_bhsd(p->scales[first], POSENC_F32, pages, KV_HEADS, PAGE, 1);
}

static posenc_norm rms_norm(const posenc_tensor *weight) {
    return (posenc_norm){
        .size = sizeof(posenc_norm), .kind = POSENC_NORM_RMS, .epsilon = EPSILON, .weight = weight};
}

static posenc_rope_plan *plan_step(void) {
    const posenc_tensor weights[] = {posenc_tensor_bshd(q_weight, POSENC_F32, 1, 1, 1, DIM),
                                     posenc_tensor_bshd(k_weight, POSENC_F32, 1, 1, 1, DIM)};
    const posenc_norm q_norm = rms_norm(&weights[0]), k_norm = rms_norm(&weights[1]);
    const posenc_tensor k_scales = scales_of(&keys, 0, POOL_PAGES);
    const posenc_tensor v_scales = scales_of(&values, 0, POOL_PAGES);
    const posenc_tensor q = some_heads(0, HEADS);

    const posenc_rope_part parts[] = {
        {.size = sizeof *parts, .in = q, .out = q, .norm = &q_norm, .hadamard = DIM},
        {.size = sizeof *parts,
         .in = some_heads(HEADS, KV_HEADS),
         .norm = &k_norm,
         .hadamard = DIM,
         .out = pages_of(&keys, 0, POOL_PAGES),
         .out_scales = &k_scales,
         .paged = 1,
         .slots = slots},
        {.size = sizeof *parts,
         .in = some_heads(HEADS + KV_HEADS, KV_HEADS),
         .no_rotation = 1,
         .out = pages_of(&values, 0, POOL_PAGES),
         .out_scales = &v_scales,
         .paged = 1,
         .slots = slots}};
    const posenc_call call = {.size = sizeof call,
                              .sequence_count = SEQUENCES,
                              .cu_seqlens = starts,
                              .offsets = positions};
    posenc_rope_plan *plan = NULL;
    check(posenc_rope_plan_create(rope, parts, 3, &call, &plan, &error));
    return plan;
}

/* Takes `counts[i]` new tokens of each sequence, packed one sequence after another. */
static void step(const posenc_rope_plan *plan, const int32_t counts[SEQUENCES]) {
    static uint64_t next_token;
    for (int i = 0; i < SEQUENCES; i++) {
        sequence *s = &sequences[i];
        positions[i] = s->forgotten + s->length;
        starts[i + 1] = starts[i] + counts[i];
        for (int32_t t = starts[i]; t < starts[i + 1]; t++) {
            fill(qkv[t], FUSED, next_token); /* the model's projection */
            if (s->length < PAGE) {
                memcpy(s->sinks[s->length], &qkv[t][HEADS * DIM], sizeof *s->sinks);
            }
            slots[t] = slot_of(s, s->length);
            s->tokens[s->length++] = next_token++;
        }
    }
    const posenc_run run = {.size = sizeof run, .tokens = starts[SEQUENCES]};
    check(posenc_rope_plan_run(plan, &run, &error));
}

/* Keeps the first page and forgets the second. The later keys stay as they are, at their positions,
   and the sinks are stored afresh just before them. */
static void slide_context(sequence *s) {
    const int64_t freed = s->pages[1];
    memmove(&s->pages[1], &s->pages[2], (PAGES - 2) * sizeof *s->pages);
    s->pages[PAGES - 1] = freed;
    s->length -= PAGE;
    s->forgotten += PAGE;
    memmove(&s->tokens[PAGE], &s->tokens[2 * PAGE], (size_t)(s->length - PAGE) * sizeof *s->tokens);

    const posenc_tensor weight = posenc_tensor_bshd(k_weight, POSENC_F32, 1, 1, 1, DIM);
    const posenc_norm k_norm = rms_norm(&weight);
    const posenc_tensor scales = scales_of(&keys, s->pages[0], 1);
    const posenc_rope_part sinks = {
        .size = sizeof sinks,
        .in = posenc_tensor_bshd(s->sinks, POSENC_F32, 1, PAGE, KV_HEADS, DIM),
        .norm = &k_norm,
        .hadamard = DIM,
        .out = pages_of(&keys, s->pages[0], 1),
        .out_scales = &scales};
    const posenc_call call = {.size = sizeof call, .offset = s->forgotten};
    check(posenc_rope_apply_parts(rope, &sinks, 1, &call, &error));
}

/* The rest stands for attention, and checks what it would read. */
static void read_head(const pool *p, int64_t slot, int head, float widened[DIM]) {
    const int64_t page = slot / PAGE, row = slot % PAGE;
    for (int i = 0; i < DIM; i++) {
        widened[i] = (float)p->values[page][head][row][i] * p->scales[page][head][row];
    }
}

/* A token's projection, with its Q and K normed but not rotated. */
static void project_and_norm(uint64_t token, float heads[][DIM]) {
    fill((float *)heads, FUSED, token);
    for (int head = 0; head < HEADS + KV_HEADS; head++) {
        float squares = 0;
        for (int i = 0; i < DIM; i++) {
            squares += heads[head][i] * heads[head][i];
        }
        for (int i = 0; i < DIM; i++) {
            heads[head][i] *=
                (head < HEADS ? q_weight : k_weight)[i] / sqrtf(squares / DIM + (float)EPSILON);
        }
    }
}

/* How far a rotated q·k is from the definition, which needs only the distance, over |q| |k|. */
static double score_error(const float *q, const float *k, const float *raw_q, const float *raw_k,
                          int64_t distance) {
    double difference = 0;
    double q_squares = 0;
    double k_squares = 0;
    for (int u = 0, v = DIM / 2; v < DIM; u++, v++) {
        const double angle = (double)distance * pow(BASE, -2.0 * u / DIM);
        difference += q[u] * k[u] + q[v] * k[v];
        difference -= (raw_q[u] * raw_k[u] + raw_q[v] * raw_k[v]) * cos(angle) +
                      (raw_q[u] * raw_k[v] - raw_q[v] * raw_k[u]) * sin(angle);
        q_squares += q[u] * q[u] + q[v] * q[v];
        k_squares += k[u] * k[u] + k[v] * k[v];
    }
    return fabs(difference) / sqrt(q_squares * k_squares);
}

static void check_attention_inputs(const sequence *s, const float *q) {
    /* A store moves a key by about this much of its length, and no key is rounded twice. */
    const double int8_rounding = 0.006;
    float raw_query[FUSED / DIM][DIM];
    project_and_norm(s->tokens[s->length - 1], raw_query);
    for (int64_t position = 0; position < s->length; position++) {
        float raw[FUSED / DIM][DIM];
        project_and_norm(s->tokens[position], raw);
        for (int head = 0; head < HEADS; head++) {
            const int group = head / (HEADS / KV_HEADS);
            float k[DIM];
            float v[DIM];
            read_head(&keys, slot_of(s, position), group, k);
            read_head(&values, slot_of(s, position), group, v);
            expect(score_error(&q[head * DIM], k, raw_query[head], raw[HEADS + group],
                               s->length - 1 - position) <= int8_rounding,
                   "each score is that of the distance in the context");
            for (int i = 0; i < DIM; i++) {
                expect(fabsf(v[i] - raw[HEADS + KV_HEADS + group][i]) <= 0.5F / 127,
                       "each value is stored unrotated");
            }
        }
    }
}

int main(void) {
    posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM, .base = BASE};
    check(posenc_rope_create(&options, &rope, &error));
    fill(q_weight, DIM, UINT32_MAX);
    fill(k_weight, DIM, UINT32_MAX - 1);
    for (int page = 0; page < POOL_PAGES; page++) {
        sequences[page % SEQUENCES].pages[page / SEQUENCES] = page;
    }

    posenc_rope_plan *plan = plan_step();
    step(plan, (const int32_t[]){5, 23, 60}); /* the prompts */

    enum { STEPS = 100 };
    int slides = 0;
    for (int n = 0; n < STEPS; n++) {
        for (int i = 0; i < SEQUENCES; i++) {
            if (sequences[i].length == CONTEXT) {
                slide_context(&sequences[i]);
                slides++;
            }
        }
        step(plan, (const int32_t[]){1, 1, 1});
        for (int i = 0; i < SEQUENCES; i++) {
            check_attention_inputs(&sequences[i], qkv[i]);
        }
    }
    expect(slides > 0, "a context slid");
    printf("%d steps of %d sequences, with %d context slides: all scores are right\n", STEPS,
           SEQUENCES, slides);

    posenc_rope_plan_destroy(plan);
    posenc_rope_destroy(rope);
    return 0;
}
