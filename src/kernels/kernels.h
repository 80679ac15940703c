/* The table of kernels that each instruction set fills. Kernels check nothing, allocate nothing and
   know no threads. */
#ifndef PENC_KERNELS_KERNELS_H
#define PENC_KERNELS_KERNELS_H

#include <stdbool.h>

#include <posenc/common.h>

/* A strip is consecutive channels, as of one head of one token. These are evenly spaced: the heads
   of one token, or one head of consecutive tokens. */
typedef struct {
    const char *in;
    char *out;
    int64_t in_step, out_step; /* bytes from one strip to the next */
    /* Bytes from each strip to a later one that is worth prefetching, or 0. */
    int64_t in_ahead, out_ahead;
    int64_t table_ahead; /* the same for the angles or terms of each token */
    int64_t count;
    int64_t width; /* elements of a strip */
    int32_t in_dtype, out_dtype;
    int64_t token;      /* the first strip's index into the kernel's per-token arguments */
    int64_t token_step; /* 0 if the strips share their token, or else 1 */
} penc_strips;

typedef void penc_kernel(const penc_strips *strips, const void *arguments);

/* A few consecutive tokens of several heads, where each head's tokens lie together. */
typedef struct {
    penc_strips first; /* the first head's tokens, of at most PENC_SHEET_ELEMENTS in all */
    int64_t heads;
    int64_t in_head_step, out_head_step;
} penc_sheet;

/* What is prefetched for the next head then stays in L1 until it is needed. */
enum { PENC_SHEET_ELEMENTS = 1024 };

/* Each head prefetches the next, and the last prefetches the first head's next tokens. */
static inline penc_strips penc_head_of_sheet(const penc_sheet *sheet, int64_t head) {
    penc_strips strips = sheet->first;
    strips.in = strips.in ? strips.in + head * sheet->in_head_step : NULL;
    strips.out += head * sheet->out_head_step;
    if (head + 1 == sheet->heads && strips.token_step) {
        strips.in_ahead =
            strips.in_ahead ? strips.count * strips.in_step - head * sheet->in_head_step : 0;
        strips.out_ahead =
            strips.out_ahead ? strips.count * strips.out_step - head * sheet->out_head_step : 0;
    }
    return strips;
}

/* Which channel is each channel's partner, and what a column of its angles stands for. */
typedef enum {
    PENC_HALVES,
    PENC_ADJACENT,
    PENC_HALVES_PER_CHANNEL,
    PENC_ADJACENT_PER_CHANNEL,
    PENC_ROLL,
    PENC_GATHER,
    PENC_PAIRING_COUNT
} penc_pairing;

/* Otherwise its angles have a column for each pair. */
static inline bool penc_is_per_channel(penc_pairing pairing) {
    return pairing >= PENC_HALVES_PER_CHANNEL;
}

/* One token's cosines and sines. The kernel supplies the signs. A caller's own have been through
   `import`. */
typedef struct {
    const float *cos, *sin;
} penc_angles;

enum { PENC_NORMED_WIDTH = 64 };

typedef struct {
    const penc_angles *angles; /* for each token */
    int64_t width;             /* the channels to rotate, from the start of each strip */
    bool transposed;
    /* The RMS norm that PENC_NORM_HALVES and _ADJACENT apply first: a factor for each strip, and
       imported weights for all. The width is then a multiple of PENC_NORMED_WIDTH. */
    const float *factors, *weights;
} penc_rotate_arguments;

/* out = (in - mean) × factor × (weight + offset) + bias, for the heads of one token. */
typedef struct {
    const float *means, *factors; /* for each strip; without `means`, each is 0 */
    const char *weights, *biases; /* either may be NULL */
    int64_t weight_step, bias_step;
    int32_t weight_dtype, bias_dtype;
    float weight_offset;
} penc_norm_arguments;

/* One head in a norm's backward pass. With u = (in - mean) × factor and h = gradient × weight, the
   gradient becomes (h - along_ones - u × along_unit) × factor. */
typedef struct {
    const char *in, *weights; /* the weights may be NULL */
    float *gradient;
    float *weight_gradient, *bias_gradient; /* each is NULL, or is added to */
    int64_t width;
    int32_t in_dtype, weight_dtype;
    float weight_offset, mean, factor, along_ones, along_unit;
} penc_norm_head;

/* From float32 to float32. */
typedef struct {
    int64_t width;
    float factor;
} penc_hadamard_arguments;

/* Between float32 and a quantised dtype. */
typedef struct {
    char *scales; /* NULL, or a float for each strip */
    int64_t scale_step;
    bool per_channel; /* each strip has a float for each of its channels instead */
    /* The rest are for `quantise`, to fp8 or int8. */
    bool
        fits; /* it first writes the scales: at least `least`, and with `rounds_up` powers of two */
    bool rounds_up;
    float least;
    float factor; /* multiplies the values before they are divided; 1 with `fits` */
} penc_quantise_arguments;

/* The most strips that `sum`, `quantise` and `invert_roots` take. Their results fill an array of
   this length. */
enum { PENC_MAX_GROUP = 32 };

/* out = in × scale + term; without `in`, the term alone. */
typedef struct {
    const void *const *terms; /* for each token */
    int32_t term_dtype;
    float scale;
} penc_add_arguments;

/* out = in × scale. */
typedef struct {
    const float *scales; /* for each token */
} penc_scale_arguments;

/* Entries of a line that the bias kernel reads at once. The line has this many from `last` on. */
enum { PENC_LINE_MARGIN = 32 };

/* out[i] = in[i] + line[index + i] × scale. Reads before entry 0 or after `last` start there
   instead, so a line that ends in a constant margin stands for an endless one. Each step is taken
   as many times as the strip's token. A caller's own weights have been through `import`. */
typedef struct {
    const float *line;
    const float *scales;
    int64_t index, last;
    int64_t line_step, scale_step, index_step;
} penc_bias_arguments;

/* Which row of a relative encoding's term each score of a tile reads. Each array has
 * PENC_LINE_MARGIN entries to spare. */
typedef struct {
    int32_t *rows; /* -1 where a score has no term */
    /* From `plan_loads`: where a vector of the term starts that holds the rows from each entry
       on, or a negative number if none does; and where in that vector each of them is. */
    int32_t *starts, *picks;
    int64_t advance; /* entries from one strip's first to the next one's */
    int32_t held;    /* the rows that the term has */
    bool fits;       /* no vector of the tile has a negative start */
} penc_tile_rows;

static inline penc_tile_rows penc_rows_from(penc_tile_rows tile, int64_t entry) {
    return (penc_tile_rows){tile.rows + entry, tile.starts + entry, tile.picks + entry,
                            tile.advance,      tile.held,           tile.fits};
}

/* out[strip][n] = the term's element that is `strip`, `n` and that score's row steps from `data`.
   The row is clamped to those that the term holds. */
typedef struct {
    penc_tile_rows tile; /* without `rows`, each is 0 */
    const char *data;
    int32_t dtype;
    int64_t strip_step, key_step, row_step; /* bytes */
    int64_t ahead; /* bytes from a key's last rows to later ones that are worth prefetching */
    int64_t count, width;
    float *out;
    int64_t out_pitch;
} penc_look_up_arguments;

/* out = in + scale × gate × (table + by_key + by_query). Each term may be NULL. */
typedef struct {
    penc_tile_rows tile;
    bool has_gaps;       /* some of the rows may be -1 */
    const float *table;  /* a value for each entry of the rows */
    const float *by_key; /* a value for each score, which may lie in the output */
    int64_t by_key_pitch;
    const char *by_query;
    int64_t by_query_step; /* bytes */
    const int32_t *shifts; /* NULL, or the row of `by_query` that each strip counts from */
    int32_t by_query_dtype;
    float scale;
    const float *gates; /* for each strip */
} penc_terms_arguments;

/* out[strip][i] = in[strip][i] + scale × ys[-strip] + scale × xs[-i], for strips that fill a
   vector. The kernel reads a whole vector from each of the `ys` on. */
typedef struct {
    const char *ys, *xs;
    int32_t dtype;
    float scale;
} penc_sides_arguments;

enum { PENC_KEYS_AT_ONCE = 4 };

/* The dot product of each query with each key. Pitches count floats, and `key_step` bytes. */
typedef struct {
    const float *queries;
    int64_t query_count, query_pitch;
    const char *keys;
    int64_t key_count, key_step;
    int64_t key_ahead; /* bytes from each key to one that is worth prefetching, or 0 */
    int32_t key_dtype;
    int64_t width;
    float *out; /* the products of each query, written up to a multiple of PENC_KEYS_AT_ONCE */
    int64_t out_pitch;
} penc_dots_arguments;

/* amplitude × the cosine and sine of position × frequency, for `count` frequencies. */
typedef struct {
    const double *frequencies;
    const double *positions; /* NULL, or one for each frequency in place of `position` */
    double position;
    double amplitude;
    int64_t count;
    bool float32_angles; /* rounds each product to float32 */
    float *cos, *sin;
} penc_sincos_arguments;

/* Stores that bypass the caches. */
typedef struct {
    /* Writes whole cache lines. `from` may have any alignment. */
    void (*copy_lines)(char *to, const char *from, int64_t bytes);
    /* Orders this thread's streamed stores before whatever it does next. */
    void (*finish)(void);
    /* The most bytes of a token's wide float32 heads that a kernel makes between two copies. */
    int64_t float_heads_at_once;
} penc_streamer;

/* What a kernel does to the heads of one token. */
typedef enum {
    PENC_COPY_HEADS,
    PENC_TURN_HALVES,
    PENC_TURN_ADJACENT,
    PENC_NORM_HALVES,
    PENC_NORM_ADJACENT,
    PENC_HEAD_WORK_COUNT
} penc_head_work;

/* A kernel for each dtype of the input, and then of the output, from POSENC_F32 on. */
typedef penc_kernel *penc_kernels_by_dtype[3][3];

typedef struct {
    int32_t isa;
    int32_t vector_floats;
    /* The loops that `copy` and `rotate` would go on to choose for the heads of one token. */
    penc_kernels_by_dtype heads[PENC_HEAD_WORK_COUNT];
    penc_kernel *rotate[PENC_PAIRING_COUNT];
    /* Does for each head what `rotate` would, or else returns false, having done nothing. */
    bool (*rotate_sheet)(const penc_sheet *sheet, penc_pairing pairing,
                         const penc_rotate_arguments *arguments);
    penc_kernel *add;
    penc_kernel *scale;
    penc_kernel *copy; /* takes no arguments, and converts between the dtypes of values */
    penc_kernel *bias;
    /* These two fill lines, and may write up to PENC_LINE_MARGIN entries more. The first writes
       whole numbers, each rounded once. The second repeats each value along a line of its own. */
    void (*ramp)(double first, double step, float *out, int64_t count);
    void (*repeat)(const float *values, int64_t lines, float *out, int64_t pitch, int64_t count);
    /* Adds base + slope × (keys[n], or n without them) to each row, modulo 2^31. A row of -1 stays.
     */
    void (*add_rows)(int32_t *rows, int64_t count, const double *keys, uint32_t base,
                     uint32_t slope);
    /* Sets `starts`, `picks` and `fits`, for `count` entries in strips of `width`. */
    void (*plan_loads)(penc_tile_rows *tile, int64_t count, int64_t width);
    void (*look_up)(const penc_look_up_arguments *arguments);
    penc_kernel *terms;
    penc_kernel *sides;
    void (*dots)(const penc_dots_arguments *arguments);
    void (*sincos)(const penc_sincos_arguments *arguments);
    /* Alternates `count` entries of each input. An input may be the upper half of `out`. */
    void (*zip)(const float *even, const float *odd, float *out, int64_t count);
    /* Readies a caller's angles or weights, as float32 plus `offset` unless that is zero. */
    void (*import)(const void *in, int32_t dtype, float offset, float *out, int64_t count);
    /* Sums each input strip in the order that posenc_norm gives: its values, or with `squares`
       their squares, after taking away its entry of `means` unless that is NULL. */
    void (*sum)(const penc_strips *strips, bool squares, const float *means, float *sums);
    /* Turns each sum of squares into 1 / √(sum / n + epsilon), or 0 where the root is 0. */
    void (*invert_roots)(float *sums, int64_t count, float n, float epsilon);
    penc_kernel *norm;
    /* Adds the sum of h to totals[0], and the sum of h × (in - mean) to totals[1]. */
    void (*project_norm)(const penc_norm_head *head, float *totals);
    void (*norm_backward)(const penc_norm_head *head);
    penc_kernel *hadamard;
    penc_kernel *quantise;
    penc_kernel *dequantise;
    const penc_streamer *streamer; /* may be NULL */
} penc_kernels;

extern const penc_kernels penc_kernels_portable;
extern const penc_kernels penc_kernels_avx2;
extern const penc_kernels penc_kernels_avx512;
extern const penc_kernels penc_kernels_neon;
extern const penc_kernels penc_kernels_simd128;

/* Resolves an `isa` option. */
posenc_status penc_select_kernels(int32_t isa, const penc_kernels **kernels, posenc_error *error);

static inline penc_kernel *penc_for_dtypes(const penc_kernels_by_dtype kernels, int32_t in,
                                           int32_t out) {
    return kernels[in - POSENC_F32][out - POSENC_F32];
}

/* Copies one strip, converting its dtype. */
static inline void penc_convert(const penc_kernels *kernels, const void *in, int32_t in_dtype,
                                void *out, int32_t out_dtype, int64_t width) {
    const penc_strips strip = {.in = in,
                               .out = out,
                               .count = 1,
                               .width = width,
                               .in_dtype = in_dtype,
                               .out_dtype = out_dtype};
    kernels->copy(&strip, NULL);
}

#endif
