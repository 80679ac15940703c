/* The positional side of a serving engine: a fused QKV projection, grouped keys, a paged float16 KV
   cache, sequences at different offsets, and a context shift when one of them is full. */
#include <math.h>
#include <string.h>

#include "example.h"

enum { HEADS = 8, KV_HEADS = 2, DIM = 64, FUSED = (HEADS + 2 * KV_HEADS) * DIM };
enum { SEQUENCES = 3, PAGE = 16, PAGES = 4, CONTEXT = PAGES * PAGE, ROWS = SEQUENCES * CONTEXT };
static const double BASE = 500000;

typedef struct {
    int64_t length;
    int64_t pages[PAGES];     /* where each page of its context is in the pool */
    uint64_t tokens[CONTEXT]; /* kept only to check the results */
} sequence;

static sequence sequences[SEQUENCES];
static float qkv[ROWS][FUSED];
static uint16_t key_pool[ROWS][KV_HEADS][DIM];
static uint16_t value_pool[ROWS][KV_HEADS][DIM];
static posenc_rope *rope;
static posenc_rope *copier; /* values are stored and converted, but not rotated */

static int64_t row_of(const sequence *s, int64_t position) {
    return s->pages[position / PAGE] * PAGE + position % PAGE;
}

/* Some heads of the fused projection. */
static posenc_tensor fused_view(int64_t tokens, int64_t first_head, int64_t heads) {
    posenc_tensor view =
        posenc_tensor_bshd(&qkv[0][first_head * DIM], POSENC_F32, 1, tokens, heads, DIM);
    view.seq_stride = FUSED;
    return view;
}

static posenc_tensor pool_view(void *first_row, int64_t rows) {
    return posenc_tensor_bshd(first_row, POSENC_F16, 1, rows, KV_HEADS, DIM);
}

/* Takes `counts[i]` new tokens of each sequence, packed one sequence after another. */
static void step(const int32_t counts[SEQUENCES]) {
    static uint64_t next_token;
    int32_t starts[SEQUENCES + 1] = {0};
    int64_t lengths[SEQUENCES];
    int64_t rows[ROWS];
    for (int i = 0; i < SEQUENCES; i++) {
        sequence *s = &sequences[i];
        lengths[i] = s->length;
        starts[i + 1] = starts[i] + counts[i];
        for (int32_t t = starts[i]; t < starts[i + 1]; t++) {
            fill(qkv[t], FUSED, next_token); /* the model's projection */
            rows[t] = row_of(s, s->length);
            s->tokens[s->length++] = next_token++;
        }
    }
    const int64_t tokens = starts[SEQUENCES];

    const posenc_tensor q = fused_view(tokens, 0, HEADS);
    const posenc_tensor in[] = {q, fused_view(tokens, HEADS, KV_HEADS)};
    const posenc_tensor out[] = {q, pool_view(key_pool, ROWS)};
    const int64_t *const slots[] = {NULL, rows};
    const posenc_call call = {.size = sizeof call,
                              .sequence_count = SEQUENCES,
                              .cu_seqlens = starts, /* where each sequence's new tokens start */
                              .offsets = lengths,   /* how many it has in the cache */
                              .slots = slots};
    check(posenc_rope_apply_ex(rope, in, out, 2, &call, &error));

    const posenc_tensor v = fused_view(tokens, HEADS + KV_HEADS, KV_HEADS);
    const posenc_tensor values = pool_view(value_pool, ROWS);
    const posenc_call store = {.size = sizeof store, .slots = &slots[1]};
    check(posenc_rope_apply_ex(copier, &v, &values, 1, &store, &error));
}

/* Keeps the first page, forgets the second, and moves the later ones up to close the gap. */
static void shift_context(sequence *s) {
    const int64_t freed = s->pages[1];
    posenc_tensor moved[PAGES - 2];
    for (int page = 2; page < PAGES; page++) {
        moved[page - 2] = pool_view(key_pool[s->pages[page] * PAGE], PAGE);
        s->pages[page - 1] = s->pages[page];
    }
    const posenc_call shift = {.size = sizeof shift, .operation = POSENC_OP_SHIFT, .offset = -PAGE};
    check(posenc_rope_apply_ex(rope, moved, moved, PAGES - 2, &shift, &error));

    s->pages[PAGES - 1] = freed;
    s->length -= PAGE;
    memmove(&s->tokens[PAGE], &s->tokens[2 * PAGE], (size_t)(s->length - PAGE) * sizeof *s->tokens);
}

static void read_row(uint16_t row[KV_HEADS][DIM], float widened[KV_HEADS][DIM]) {
    const posenc_tensor in = pool_view(row, 1);
    const posenc_tensor out = posenc_tensor_bshd(widened, POSENC_F32, 1, 1, KV_HEADS, DIM);
    check(posenc_rope_apply(copier, &in, &out, 0, &error));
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

/* Reads all that attention would read for a sequence's newest query. */
static void check_attention_inputs(const sequence *s, const float *q) {
    const double float16_rounding = 0x1p-11;
    float raw_query[FUSED];
    fill(raw_query, FUSED, s->tokens[s->length - 1]);
    for (int64_t position = 0; position < s->length; position++) {
        float raw[FUSED];
        float k[KV_HEADS][DIM] = {{0}};
        float v[KV_HEADS][DIM] = {{0}};
        fill(raw, FUSED, s->tokens[position]);
        read_row(key_pool[row_of(s, position)], k);
        read_row(value_pool[row_of(s, position)], v);
        for (int head = 0; head < HEADS; head++) {
            const int group = head / (HEADS / KV_HEADS);
            /* A key is rounded when it is stored, and in each of at most two shifts. */
            expect(score_error(&q[head * DIM], k[group], &raw_query[head * DIM],
                               &raw[(HEADS + group) * DIM],
                               s->length - 1 - position) <= 3 * float16_rounding,
                   "each score is that of the distance in the context");
        }
        for (int i = 0; i < KV_HEADS * DIM; i++) {
            expect(fabsf(v[i / DIM][i % DIM] - raw[(HEADS + KV_HEADS) * DIM + i]) <=
                       float16_rounding,
                   "each value is stored unrotated");
        }
    }
}

int main(void) {
    posenc_rope_options options = {.size = sizeof options,
                                   .layout = POSENC_LAYOUT_HALF,
                                   .dim = DIM,
                                   .base = BASE,
                                   .cache_positions = CONTEXT};
    check(posenc_rope_create(&options, &rope, &error));
    options.layout = POSENC_LAYOUT_NONE;
    check(posenc_rope_create(&options, &copier, &error));
    for (int page = 0; page < SEQUENCES * PAGES; page++) {
        sequences[page % SEQUENCES].pages[page / SEQUENCES] = page;
    }

    step((const int32_t[]){5, 23, 60}); /* the prompts */

    enum { STEPS = 48 };
    int shifts = 0;
    for (int n = 0; n < STEPS; n++) {
        for (int i = 0; i < SEQUENCES; i++) {
            if (sequences[i].length == CONTEXT) {
                shift_context(&sequences[i]);
                shifts++;
            }
        }
        step((const int32_t[]){1, 1, 1});
        for (int i = 0; i < SEQUENCES; i++) {
            check_attention_inputs(&sequences[i], qkv[i]);
        }
    }
    expect(shifts > 0, "a context was shifted");
    printf("%d steps of %d sequences, with %d context shifts: all scores are right\n", STEPS,
           SEQUENCES, shifts);

    posenc_rope_destroy(copier);
    posenc_rope_destroy(rope);
    return 0;
}
