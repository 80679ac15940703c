#include "tensor.h"

#include "dtype.h"
#include "guarded.h"

#include <string.h>

struct shape shape_of(const posenc_tensor *view) {
    return SHAPE(view->batch, view->seq, view->heads, view->dim);
}

static posenc_tensor dense_view(int32_t dtype, struct shape shape) {
    return (posenc_tensor){.dtype = dtype,
                           .batch = shape.batch,
                           .seq = shape.seq,
                           .heads = shape.heads,
                           .dim = shape.dim,
                           .batch_stride = shape.seq * shape.heads * shape.dim,
                           .seq_stride = shape.heads * shape.dim,
                           .head_stride = shape.dim};
}

posenc_tensor new_tensor(int32_t dtype, struct shape shape) {
    posenc_tensor view = dense_view(dtype, shape);
    view.data =
        guarded_memory((size_t)bytes_of(dtype, view.batch * view.batch_stride), GUARD_AFTER);
    return view;
}

posenc_tensor new_strided_tensor(struct random *random, int32_t dtype, struct shape shape) {
    posenc_tensor view = dense_view(dtype, shape);
    const int64_t sizes[] = {shape.heads, shape.seq, shape.batch};
    int64_t *const strides[] = {&view.head_stride, &view.seq_stride, &view.batch_stride};
    int64_t innermost = random_int(random, 0, 2);
    int64_t direction = random_int(random, 1, 2);
    int64_t extent = shape.dim;
    int64_t origin = 0;
    for (int64_t level = 0; level < 3; level++) {
        int64_t axis = (innermost + direction * level) % 3;
        int64_t stride =
            extent + (one_in(random, 2) ? random_int(random, 1, 9) * dtype_block(dtype) : 0);
        int64_t reach = sizes[axis] > 0 ? stride * (sizes[axis] - 1) : 0;
        bool reversed = one_in(random, 4);
        *strides[axis] = reversed ? -stride : stride;
        origin += reversed ? reach : 0;
        extent += reach;
    }
    char *bytes = guarded_memory((size_t)bytes_of(dtype, extent),
                                 one_in(random, 2) ? GUARD_AFTER : GUARD_BEFORE);
    view.data = bytes + bytes_of(dtype, origin);
    return view;
}

posenc_tensor tensor_of(int32_t dtype, struct shape shape, const double *values) {
    posenc_tensor view = new_tensor(dtype, shape);
    for (int64_t i = 0; i < row_count(&view); i++) {
        write_row(&view, row_at(&view, i), values + i * view.dim);
    }
    return view;
}

posenc_tensor random_tensor(struct random *random, int32_t dtype, struct shape shape) {
    posenc_tensor view = new_tensor(dtype, shape);
    fill_random(random, &view, -1, 1);
    return view;
}

posenc_tensor clone_tensor(const posenc_tensor *source) {
    posenc_tensor view = new_tensor(source->dtype, shape_of(source));
    copy_elements(source, &view);
    return view;
}

static void *channel(const posenc_tensor *view, void *row, int64_t d) {
    return (char *)row + bytes_of(view->dtype, d);
}

void fill_random(struct random *random, const posenc_tensor *view, double low, double high) {
    for (int64_t i = 0; i < row_count(view); i++) {
        void *row = row_address(view, row_at(view, i));
        for (int64_t d = 0; d < view->dim; d++) {
            store_element(channel(view, row, d), view->dtype, random_real(random, low, high));
        }
    }
}

void copy_elements(const posenc_tensor *from, const posenc_tensor *to) {
    for (int64_t i = 0; i < row_count(from); i++) {
        void *source = row_address(from, row_at(from, i));
        void *target = row_address(to, row_at(from, i));
        if (from->dtype == to->dtype) {
            memcpy(target, source, (size_t)bytes_of(from->dtype, from->dim));
            continue;
        }
        for (int64_t d = 0; d < from->dim; d++) {
            store_element(channel(to, target, d), to->dtype,
                          load_element(channel(from, source, d), from->dtype));
        }
    }
}

int64_t row_count(const posenc_tensor *view) {
    return view->batch * view->seq * view->heads;
}

struct row row_at(const posenc_tensor *view, int64_t index) {
    int64_t token = index / view->heads;
    return (struct row){token / view->seq, token % view->seq, index % view->heads};
}

void *row_address(const posenc_tensor *view, struct row row) {
    return channel(view, view->data,
                   row.batch * view->batch_stride + row.seq * view->seq_stride +
                       row.head * view->head_stride);
}

void read_row(const posenc_tensor *view, struct row row, double *values) {
    void *start = row_address(view, row);
    for (int64_t d = 0; d < view->dim; d++) {
        values[d] = load_element(channel(view, start, d), view->dtype);
    }
}

void write_row(const posenc_tensor *view, struct row row, const double *values) {
    void *start = row_address(view, row);
    for (int64_t d = 0; d < view->dim; d++) {
        store_element(channel(view, start, d), view->dtype, values[d]);
    }
}

double get_element(const posenc_tensor *view, int64_t b, int64_t s, int64_t h, int64_t d) {
    return load_element(channel(view, row_address(view, (struct row){b, s, h}), d), view->dtype);
}

void set_element(const posenc_tensor *view, int64_t b, int64_t s, int64_t h, int64_t d,
                 double value) {
    store_element(channel(view, row_address(view, (struct row){b, s, h}), d), view->dtype, value);
}

static posenc_tensor starting_at(const posenc_tensor *view, int64_t element) {
    posenc_tensor part = *view;
    part.data = channel(view, view->data, element);
    return part;
}

posenc_tensor slice_batch(const posenc_tensor *view, int64_t first, int64_t count) {
    posenc_tensor part = starting_at(view, first * view->batch_stride);
    part.batch = count;
    return part;
}

posenc_tensor slice_seq(const posenc_tensor *view, int64_t first, int64_t count) {
    posenc_tensor part = starting_at(view, first * view->seq_stride);
    part.seq = count;
    return part;
}

posenc_tensor slice_heads(const posenc_tensor *view, int64_t first, int64_t count) {
    posenc_tensor part = starting_at(view, first * view->head_stride);
    part.heads = count;
    return part;
}

posenc_tensor slice_dim(const posenc_tensor *view, int64_t first, int64_t count) {
    posenc_tensor part = starting_at(view, first);
    part.dim = count;
    return part;
}
