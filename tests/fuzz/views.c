#include "views.h"

#include "draw.h"
#include "require.h"

#include <math.h>

enum { MAX_ELEMENTS = 1 << 14, MAX_VIEWS = 64 };

typedef struct {
    unsigned char *bytes;
    int64_t elements;
    int32_t dtype;
} memory;

static memory memories[MAX_VIEWS];
static int memory_count;
static bool row_named_twice;

static int64_t block_of(int32_t dtype) {
    return dtype == POSENC_Q8_0 || dtype == POSENC_Q4_0 ? 32 : 1;
}

/* Of an element, or of a block. */
static size_t size_of(int32_t dtype) {
    static const size_t sizes[] = {4, 4, 2, 2, 4, 8, 8, 1, 1, 1, 34, 18};
    return sizes[dtype >= 0 && dtype <= POSENC_Q4_0 ? dtype : 0];
}

shape draw_shape(int64_t heads, int64_t dim) {
    const int64_t batch = 1 + draw_below(3);
    return (shape){batch, 1 + draw_below(draw_rarely() ? 80 : 6), heads, dim};
}

static void draw_strides(posenc_tensor *view) {
    int64_t *strides[] = {&view->head_stride, &view->seq_stride, &view->batch_stride};
    const int64_t sizes[] = {view->heads, view->seq, view->batch};
    const int first = draw_below(3);
    const int turn = 1 + draw_below(2);
    uint64_t inside = (uint64_t)view->dim;
    for (int i = 0; i < 3; i++) {
        const int axis = (first + i * turn) % 3;
        const int style = draw_below(16);
        inside += style % 4 == 3 ? (uint64_t)block_of(view->dtype) : 0;
        *strides[axis] =
            style == 14 ? draw_int(0, 8) : (int64_t)(style >= 12 ? 0 - inside : inside);
        inside *= (uint64_t)sizes[axis];
    }
}

static void give_memory(posenc_tensor *view) {
    const int64_t sizes[] = {view->heads, view->seq, view->batch};
    const int64_t strides[] = {view->head_stride, view->seq_stride, view->batch_stride};
    double count = (double)view->dim;
    double before = 0;
    double after = count;
    bool has_elements = view->dim > 0;
    for (int i = 0; i < 3; i++) {
        const double reach = ((double)sizes[i] - 1) * (double)strides[i];
        *(reach < 0 ? &before : &after) += fabs(reach);
        count *= (double)sizes[i];
        has_elements = has_elements && sizes[i] > 0;
    }
    const double most = fmax(count, before + after);
    if (!has_elements || most > MAX_ELEMENTS) {
        /* Only a view that is empty, negative or past the limit may have a pointer to nothing. */
        view->data = !has_elements || most > 0x1p50 ? scratch(1) : NULL;
        return;
    }
    require(memory_count < MAX_VIEWS, "the fuzzer has room for its views");
    memory *own = &memories[memory_count++];
    const int64_t block = block_of(view->dtype);
    const size_t size = size_of(view->dtype);
    *own = (memory){.elements = ((int64_t)(before + after) - 1) / block + 1, .dtype = view->dtype};
    own->bytes = scratch((size_t)own->elements * size);
    view->data = own->bytes + (size_t)((int64_t)before / block) * size;
    if (block > 1) {
        *own = (memory){own->bytes, own->elements * (int64_t)size, POSENC_I8};
    }
}

posenc_tensor draw_view(shape wanted, int32_t dtype) {
    posenc_tensor view = {NULL, dtype, 0, wanted.batch, wanted.seq, wanted.heads, wanted.dim,
                          0,    0,     0};
    const int flaw = draw_rarely() ? draw_below(8) : -1;
    int64_t *sizes[] = {&view.batch, &view.seq, &view.heads, &view.dim};
    if (flaw >= 0 && flaw < 4) {
        *sizes[flaw] = draw_int(0, 5);
    }
    view.dtype = flaw == 4 ? draw_int32(0, POSENC_Q4_0 + 1) : dtype;
    view.device = flaw == 5;
    draw_strides(&view);
    give_memory(&view);
    const bool misaligned = flaw == 7 && size_of(view.dtype) > 1;
    view.data = flaw == 6 || !view.data ? NULL : (char *)view.data + misaligned;
    return view;
}

posenc_tensor draw_values_of(shape wanted, int32_t dtype) {
    const int index = memory_count;
    const posenc_tensor view = draw_view(wanted, dtype);
    uint32_t state = (uint32_t)draw_below(256);
    const memory own = index < memory_count ? memories[index] : (memory){0};
    /* Random bits, so infinities, NaNs and subnormals come too. */
    for (size_t i = 0; i < (size_t)own.elements * size_of(own.dtype); i++) {
        state = state * 1664525 + 1013904223;
        own.bytes[i] = (unsigned char)(state >> 24);
    }
    return view;
}

posenc_tensor draw_values(shape wanted) {
    return draw_values_of(wanted, POSENC_F32 + draw_below(3));
}

int32_t draw_id_dtype(void) {
    static const int32_t dtypes[] = {POSENC_I32, POSENC_I64, POSENC_F32, POSENC_F64};
    return dtypes[draw_below(4)];
}

/* Moves ids that fill `own` into the memory of an earlier view, which may be an output. */
static void lodge_in_a_view(posenc_tensor *ids, const memory *own) {
    const memory *host = &memories[draw_below(memory_count)];
    const int64_t size = (int64_t)size_of(own->dtype);
    const int64_t room = host->elements * (int64_t)size_of(host->dtype) / size - own->elements;
    if (host != own && room >= 0) {
        unsigned char *start = host->bytes + draw_below(256) % (room + 1) * size;
        memcpy(start, own->bytes, (size_t)(own->elements * size));
        ids->data = start + ((unsigned char *)ids->data - own->bytes);
    }
}

static const posenc_tensor *draw_ids(shape wanted) {
    const int index = memory_count;
    posenc_tensor *ids = scratch(sizeof *ids);
    *ids = draw_view(wanted, draw_id_dtype());
    const memory own = index < memory_count ? memories[index] : (memory){0};
    const double step = draw_below(4) == 3 ? -0.375 : 1;
    for (int64_t i = 0; i < own.elements && i < 64; i++) {
        if (own.dtype == POSENC_I32) {
            ((int32_t *)own.bytes)[i] = draw_int32(0, 31);
        } else if (own.dtype == POSENC_I64) {
            ((int64_t *)own.bytes)[i] = draw_int(0, 31);
        } else if (own.dtype == POSENC_F32) {
            ((float *)own.bytes)[i] = (float)draw_real(step);
        } else if (own.dtype == POSENC_F64) {
            ((double *)own.bytes)[i] = draw_real(step);
        }
    }
    if (own.bytes && ids->data && draw_below(8) == 7) {
        lodge_in_a_view(ids, &own);
    }
    return ids;
}

static bool is_modest(const posenc_tensor *tokens) {
    return tokens->batch >= 0 && tokens->batch <= 64 && tokens->seq >= 0 && tokens->seq <= 128;
}

static int64_t *draw_array(int64_t count, int64_t first, int64_t last) {
    int64_t *entries = scratch((size_t)count * sizeof *entries);
    for (int64_t i = 0; i < count; i++) {
        entries[i] = draw_int(first, last);
    }
    return entries;
}

const int64_t *draw_slots(const posenc_tensor *tokens, int64_t rows) {
    if (!is_modest(tokens)) {
        return NULL;
    }
    const int64_t count = tokens->batch * tokens->seq;
    const bool may_repeat = draw_below(4) == 3;
    int64_t *slots = draw_array(count, -1, rows - 1);
    uint64_t named = 0;
    for (int64_t i = 0; i < count; i++) {
        const uint64_t row = slots[i] >= 0 && slots[i] < rows ? (uint64_t)1 << slots[i] : 0;
        slots[i] = named & row && !may_repeat ? -1 : slots[i];
        row_named_twice |= named & row && may_repeat;
        named |= row;
    }
    return slots;
}

bool is_any_row_named_twice(void) {
    return row_named_twice;
}

static void draw_packing(posenc_call *call, int64_t seq) {
    call->sequence_count = draw_below(5);
    int32_t *starts = scratch((size_t)(call->sequence_count + 1) * sizeof *starts);
    int32_t start = 0;
    for (int32_t i = 0; i <= call->sequence_count; i++) {
        starts[i] = (int32_t)draw_usually(i == call->sequence_count ? seq : start);
        start += draw_below((int)seq - start + 1);
    }
    call->cu_seqlens = starts;
}

posenc_call *draw_call(const posenc_tensor *tokens, int32_t axes, int64_t keys) {
    posenc_call *call = scratch(sizeof *call);
    call->size = draw_size(sizeof *call);
    call->threads = draw_int32(0, 2);
    call->operation = draw_below(2) ? draw_int32(0, POSENC_OP_SHIFT) : 0;
    call->offset = draw_int(0, 40);
    if (draw_rarely()) {
        call->workers = draw_int32(0, 3);
        call->worker = draw_int32(0, 2);
    }
    const int uses = is_modest(tokens) ? draw_below(256) : 0;
    if (uses % 4 == 1) {
        draw_packing(call, tokens->seq);
    } else if (draw_rarely()) {
        call->sequence_count = draw_int32(0, 3);
    }
    if (uses & 4) {
        call->offsets = draw_array(call->cu_seqlens ? call->sequence_count : tokens->batch, 0, 20);
    }
    const int64_t batch = uses & 8 ? 1 : tokens->batch;
    if (uses & 16) {
        call->ids = draw_ids((shape){batch, tokens->seq, uses & 32 ? 1 : axes, 1});
    }
    if (keys != 0 || draw_rarely()) {
        call->key_offset = draw_int(0, 20);
        call->key_ids = uses & 64 ? draw_ids((shape){batch, keys, 1, 1}) : NULL;
    }
    return call;
}

static bool is_nan(uint64_t bits, int32_t dtype) {
    return dtype == POSENC_F16    ? (bits & 0x7fff) > 0x7c00
           : dtype == POSENC_BF16 ? (bits & 0x7fff) > 0x7f80
                                  : dtype == POSENC_F32 && (bits & 0x7fffffff) > 0x7f800000;
}

uint64_t digest_views(bool any_nan) {
    uint64_t hash = 0;
    for (const memory *own = memories; own < memories + memory_count; own++) {
        const size_t size = size_of(own->dtype);
        for (int64_t i = 0; i < own->elements; i++) {
            uint64_t bits = 0;
            memcpy(&bits, own->bytes + (size_t)i * size, size);
            hash = (hash ^ (any_nan && is_nan(bits, own->dtype) ? 1 : bits)) * 0x100000001b3U;
        }
    }
    return hash;
}

void forget_views(void) {
    memory_count = 0;
    row_named_twice = false;
}
