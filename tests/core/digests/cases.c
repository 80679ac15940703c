#include "cases.h"

#include <inttypes.h>
#include <stdio.h>

enum { POOL_SIZE = 1 << 18, POOL_STARTS = 1021 };

void add_output(struct digest *digest, const posenc_tensor *dense, const char *format, ...) {
    const size_t size = (size_t)(row_count(dense) * dense->dim) * dtype_size(dense->dtype);
    for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)dense->data + i,
               size - i < sizeof word ? size - i : sizeof word);
        digest->hash = (digest->hash ^ word) * 0x9e3779b97f4a7c15U;
        digest->hash ^= digest->hash >> 32;
    }
    digest->count++;
    if (digest->lists_each) {
        va_list arguments;
        va_start(arguments, format);
        print_message("%016" PRIx64 " after output %d: ", digest->hash, digest->count);
        vprint_message(format, arguments);
        print_message("\n");
        va_end(arguments);
    }
}

static double pool_value(struct random *random) {
    const double value = random_real(random, -1, 1);
    const int64_t kind = random_int(random, 0, 1023);
    if (kind < 42) {
        return ldexp(value, (int)kind - 26); /* All of float16's range. */
    }
    return kind < 58 ? 0 * value : kind == 58 ? ldexp(value, -127) : value;
}

static const char *pool_of(int32_t dtype) {
    static float pools[POSENC_BF16 + 1][POOL_SIZE];
    static bool filled[POSENC_BF16 + 1];
    char *pool = (char *)pools[dtype];
    struct random random = {1};
    for (size_t i = 0; !filled[dtype] && i < POOL_SIZE; i++) {
        store_element(pool + i * dtype_size(dtype), dtype, pool_value(&random));
    }
    filled[dtype] = true;
    return pool;
}

posenc_tensor fixed_input(const struct digest *digest, int32_t dtype, struct shape shape) {
    assert_true(shape.batch * shape.seq * shape.heads * shape.dim + POOL_STARTS <= POOL_SIZE);
    const size_t start = (size_t)(digest->count % POOL_STARTS);
    return posenc_tensor_bshd(pool_of(dtype) + start * dtype_size(dtype), dtype, shape.batch,
                              shape.seq, shape.heads, shape.dim);
}

static posenc_tensor head_major(posenc_tensor view) {
    return posenc_tensor_bhsd(view.data, view.dtype, view.batch, view.heads, view.seq, view.dim);
}

struct views views_in_form(const struct digest *digest, int form, int64_t dim) {
    static const struct {
        const char *name;
        struct shape narrow, wide;
    } arrangements[] = {[ONE_TOKEN] = {"one token", {1, 1, 5, 0}, {1, 1, 1, 0}},
                        [TOKEN_MAJOR] = {"token-major", {2, 2, 3, 0}, {1, 2, 2, 0}},
                        [HEAD_MAJOR] = {"head-major", {1, 19, 2, 0}, {1, 2, 2, 0}},
                        [TRANSPOSING] = {"transposing", {2, 3, 2, 0}, {1, 2, 2, 0}},
                        [ONE_HEAD] = {"one head", {1, 9, 1, 0}, {1, 3, 1, 0}}};
    const int arrangement = form % ARRANGEMENT_COUNT;
    const int pair = form / ARRANGEMENT_COUNT;
    struct shape shape =
        dim > 256 ? arrangements[arrangement].wide : arrangements[arrangement].narrow;
    shape.dim = dim;
    struct views views = {.in = fixed_input(digest, value_dtypes[pair / 3], shape),
                          .out = new_tensor(value_dtypes[pair % 3], shape)};
    if (arrangement == HEAD_MAJOR) {
        views.in = head_major(views.in);
    }
    if (arrangement == HEAD_MAJOR || arrangement == TRANSPOSING) {
        views.out = head_major(views.out);
    }
    const bool in_place = views.in.dtype == views.out.dtype && digest->count % 7 < 3;
    if (in_place) {
        copy_elements(&views.in, &views.out);
        views.in = views.out;
    }
    snprintf(views.name, sizeof views.name, "dim %d, %s to %s, %s%s", (int)dim,
             dtype_name(views.in.dtype), dtype_name(views.out.dtype),
             arrangements[arrangement].name, in_place ? ", in place" : "");
    return views;
}

/* As likely to be small as to be large. */
static int64_t position_between(struct random *random, int64_t low, int64_t high) {
    const int64_t divisor = (int64_t)1 << random_int(random, 0, ilogb((double)high + 1));
    return random_int(random, low, high) / divisor;
}

static const posenc_tensor *fixed_ids(struct random *random, int32_t dtype, struct shape shape,
                                      struct position_range range) {
    const int64_t divisor = dtype == POSENC_I32 && range.high > INT32_MAX ? 4 : 1;
    const bool fractional = range.fractional && (dtype == POSENC_F32 || dtype == POSENC_F64);
    const posenc_tensor ids = new_tensor(dtype, SHAPE(shape.batch, shape.seq, range.axes, 1));
    for (int64_t i = 0; i < row_count(&ids); i++) {
        const int64_t whole = position_between(random, range.low, range.high) / divisor;
        const double id = (double)whole / (fractional && i % 2 ? 8 : 1);
        write_row(&ids, row_at(&ids, i), &id);
    }
    return guarded_copy(&ids, sizeof ids);
}

posenc_call fixed_call(const struct digest *digest, struct shape shape,
                       struct position_range range) {
    static const int32_t id_dtypes[] = {POSENC_I32, POSENC_I64, POSENC_F32, POSENC_F64};
    struct random random = {(uint64_t)digest->count};
    posenc_call call = {.size = sizeof call};
    const int64_t way = random_int(&random, 0, 7);
    if (way < 4) {
        call.ids = fixed_ids(&random, id_dtypes[way], shape, range);
        return call;
    }
    enum { SPREAD = 5 };
    call.offset = position_between(&random, range.low, range.high - shape.seq - SPREAD);
    if (way >= 6) {
        const int64_t offsets[] = {SPREAD, 0, 2};
        call.offsets = guarded_copy(offsets, sizeof offsets);
    }
    if (way == 7 && shape.batch == 1) {
        const int32_t starts[] = {0, (int32_t)shape.seq / 3, (int32_t)shape.seq / 2,
                                  (int32_t)shape.seq};
        call.sequence_count = 3;
        call.cu_seqlens = guarded_copy(starts, sizeof starts);
    }
    return call;
}
