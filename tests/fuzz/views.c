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

/* A run that does not divide the head is refused, so such a view may lie as any other does. */
static int64_t run_length(const posenc_tensor *view, const runs *layout) {
    return layout->length > 0 && view->dim % layout->length == 0 ? layout->length : view->dim;
}

static int64_t run_count(const posenc_tensor *view, const runs *layout) {
    return view->dim > 0 ? view->dim / run_length(view, layout) : 1;
}

static void draw_strides(posenc_tensor *view, runs *layout) {
    int64_t *strides[] = {&view->head_stride, &view->seq_stride, &view->batch_stride,
                          &layout->stride};
    const int64_t sizes[] = {view->heads, view->seq, view->batch, run_count(view, layout)};
    const int axes = layout->length ? 4 : 3;
    int order[] = {0, 1, 2, 3};
    uint64_t inside = (uint64_t)run_length(view, layout);
    for (int i = 0; i < axes; i++) {
        const int chosen = i + draw_below(axes - i);
        const int axis = order[chosen];
        order[chosen] = order[i];
        const int style = draw_below(16);
        inside += style % 4 == 3 ? (uint64_t)block_of(view->dtype) : 0;
        *strides[axis] =
            style == 14 ? draw_int(0, 8) : (int64_t)(style >= 12 ? 0 - inside : inside);
        inside *= (uint64_t)sizes[axis];
    }
}

static memory *new_memory(int64_t elements, int32_t dtype) {
    require(memory_count < MAX_VIEWS, "the fuzzer has room for its views");
    memories[memory_count] = (memory){scratch((size_t)elements * size_of(dtype)), elements, dtype};
    return &memories[memory_count++];
}

static void give_memory(posenc_tensor *view, const runs *layout) {
    const int64_t sizes[] = {view->heads, view->seq, view->batch, run_count(view, layout)};
    const int64_t strides[] = {view->head_stride, view->seq_stride, view->batch_stride,
                               layout->stride};
    double count = (double)run_length(view, layout);
    double before = 0;
    double after = count;
    bool has_elements = view->dim > 0;
    for (int i = 0; i < 4; i++) {
        const double reach = ((double)sizes[i] - 1) * (double)strides[i];
        *(reach < 0 ? &before : &after) += fabs(reach);
        count *= (double)sizes[i];
        has_elements = has_elements && sizes[i] > 0;
    }
    const double most = fmax(count, before + after);
    if (!has_elements || most > MAX_ELEMENTS) {
        /* Only a view that is empty, negative or past the limit may have a pointer to nothing. */
        view->data = !has_elements || most > 0x1p51 ? scratch(1) : NULL;
        return;
    }
    const int64_t block = block_of(view->dtype);
    const int64_t size = (int64_t)size_of(view->dtype);
    const int64_t blocks = ((int64_t)(before + after) - 1) / block + 1;
    const memory *own =
        block > 1 ? new_memory(blocks * size, POSENC_I8) : new_memory(blocks, view->dtype);
    view->data = own->bytes + (int64_t)before / block * size;
}

static posenc_tensor draw_view_in_runs(shape wanted, int32_t dtype, runs *layout) {
    posenc_tensor view = {NULL, dtype, 0, wanted.batch, wanted.seq, wanted.heads, wanted.dim,
                          0,    0,     0};
    const int flaw = draw_rarely() ? draw_below(9) : -1;
    int64_t *sizes[] = {&view.batch, &view.seq, &view.heads, &view.dim};
    if (flaw >= 0 && flaw < 4) {
        *sizes[flaw] = draw_int(0, 5);
    } else if (flaw == 8) { /* An empty view's other sizes have no limit. */
        view.batch = draw_below(2) ? INT64_MAX : view.batch;
        *sizes[1 + draw_below(3)] = 0;
    }
    view.dtype = flaw == 4 ? draw_int32(0, POSENC_Q4_0 + 1) : dtype;
    view.device = flaw == 5;
    draw_strides(&view, layout);
    give_memory(&view, layout);
    const bool misaligned = flaw == 7 && size_of(view.dtype) > 1;
    view.data = flaw == 6 || !view.data ? NULL : (char *)view.data + misaligned;
    return view;
}

posenc_tensor draw_view(shape wanted, int32_t dtype) {
    return draw_view_in_runs(wanted, dtype, &(runs){0});
}

posenc_tensor draw_values_in_runs(shape wanted, int32_t dtype, runs *layout) {
    const int index = memory_count;
    const posenc_tensor view = draw_view_in_runs(wanted, dtype, layout);
    uint32_t state = (uint32_t)draw_below(256);
    const memory own = index < memory_count ? memories[index] : (memory){0};
    /* Random bits, so infinities, NaNs and subnormals come too. */
    for (size_t i = 0; i < (size_t)own.elements * size_of(own.dtype); i++) {
        state = state * 1664525 + 1013904223;
        own.bytes[i] = (unsigned char)(state >> 24);
    }
    return view;
}

posenc_tensor draw_values_of(shape wanted, int32_t dtype) {
    return draw_values_in_runs(wanted, dtype, &(runs){0});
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

int64_t *draw_array(int64_t count, int64_t first, int64_t last) {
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
    rows = rows < 0 ? 0 : rows;
    int64_t *slots = draw_array(count, -1, rows - 1);
    /* Only neighbouring rows are stored in runs together. */
    const bool in_order = rows != 0 && draw_below(2);
    for (int64_t i = 1; in_order && i < count; i++) {
        slots[i] = slots[i - 1] >= 0 && slots[i - 1] < rows - 1 ? slots[i - 1] + 1 : slots[i];
    }
    return slots;
}

void *copy_of_memory(const void *data) {
    for (const memory *own = memories; own < memories + memory_count; own++) {
        const size_t size = (size_t)own->elements * size_of(own->dtype);
        const uintptr_t place = (uintptr_t)data - (uintptr_t)own->bytes;
        if (place < size) {
            memory *copy = new_memory(own->elements, own->dtype);
            memcpy(copy->bytes, own->bytes, size);
            return copy->bytes + place;
        }
    }
    return NULL;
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
}
