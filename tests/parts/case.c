#include "case.h"

#include "reference/parts.h"

#include <stdio.h>

/* Gives the new address of an array. */
typedef void *mover(const void *address, struct parts_case *c, unsigned char *const *starts);

struct move {
    mover *move;
    struct parts_case *c;
    unsigned char *const *starts;
};

static void *moved(struct move how, const void *address) {
    return address ? how.move(address, how.c, how.starts) : NULL;
}

static const posenc_tensor *moved_view(struct move how, const posenc_tensor *view) {
    return view ? CHANGED(*view, it.data = moved(how, it.data)) : NULL;
}

static void move_arrays(struct move how) {
    posenc_call *call = &how.c->call;
    call->offsets = moved(how, call->offsets);
    call->cu_seqlens = moved(how, call->cu_seqlens);
    call->ids = moved_view(how, call->ids);
    for (posenc_rope_part *part = how.c->parts; part < how.c->parts + how.c->count; part++) {
        part->in.data = moved(how, part->in.data);
        part->out.data = moved(how, part->out.data);
        part->slots = moved(how, part->slots);
        part->fixed_scales = moved_view(how, part->fixed_scales);
        part->in_scales = moved_view(how, part->in_scales);
        part->out_scales = moved_view(how, part->out_scales);
        if (part->norm) {
            posenc_norm norm = *part->norm;
            norm.weight = moved_view(how, norm.weight);
            norm.bias = moved_view(how, norm.bias);
            part->norm = guarded_copy(&norm, sizeof norm);
        }
    }
}

/* `buffer_count` if no buffer holds the address. */
static size_t buffer_of(const struct parts_case *c, const void *address) {
    size_t i = 0;
    while (i < c->buffer_count &&
           (uintptr_t)address - (uintptr_t)c->buffers[i].bytes >= c->buffers[i].size) {
        i++;
    }
    return i;
}

static void *note_buffer(const void *address, struct parts_case *c, unsigned char *const *starts) {
    (void)starts;
    if (buffer_of(c, address) == c->buffer_count) {
        assert_true(c->buffer_count < MAX_BUFFERS);
        c->buffers[c->buffer_count++] = guarded_span_of(address);
    }
    return (void *)address;
}

static void *into_copy(const void *address, struct parts_case *c, unsigned char *const *starts) {
    const size_t i = buffer_of(c, address);
    return starts[i] + ((const unsigned char *)address - c->buffers[i].bytes);
}

void find_buffers(struct parts_case *c) {
    c->buffer_count = 0;
    move_arrays((struct move){note_buffer, c, NULL});
}

struct parts_case *relocated_case(const struct parts_case *c, unsigned char *const *starts) {
    struct parts_case *copy = guarded_copy(c, sizeof *c);
    move_arrays((struct move){into_copy, copy, starts});
    for (size_t i = 0; i < c->buffer_count; i++) {
        copy->buffers[i].bytes = starts[i];
    }
    return copy;
}

struct parts_case *copy_of_case(const struct parts_case *c) {
    unsigned char *starts[MAX_BUFFERS] = {0};
    for (size_t i = 0; i < c->buffer_count; i++) {
        const struct span buffer = c->buffers[i];
        starts[i] = guarded_memory(buffer.size + 8, GUARD_BEFORE);
        starts[i] += (uintptr_t)buffer.bytes % 8;
        memcpy(starts[i], buffer.bytes, buffer.size);
    }
    return relocated_case(c, starts);
}

void restore_memory(const struct parts_case *c, const struct parts_case *copy) {
    for (size_t i = 0; i < c->buffer_count; i++) {
        memcpy(c->buffers[i].bytes, copy->buffers[i].bytes, c->buffers[i].size);
    }
}

static void rotate_in_plain_c(const void *context, const posenc_tensor *values) {
    const struct parts_case *c = context;
    posenc_rope_options options = c->options;
    options.isa = POSENC_ISA_PORTABLE;
    options.threads = 1;
    options.cache_positions = -1;
    assert_ok(posenc_rope_apply_ex(new_rope(&options), values, values, 1, &c->call, &last_error));
}

struct parts_case *expected_result(const struct parts_case *c) {
    struct parts_case *result = copy_of_case(c);
    const struct reference_rotation rotation = {rotate_in_plain_c, c};
    for (size_t i = 0; i < c->count; i++) {
        const bool rotates = !c->parts[i].no_rotation && c->options.layout != POSENC_LAYOUT_NONE;
        reference_part_bits(&result->parts[i], c->call.operation, rotates ? &rotation : NULL);
    }
    return result;
}

static const char *part_in_words(const posenc_rope_part *part) {
    static char words[400];
    const posenc_norm *norm = part->norm ? part->norm : &(posenc_norm){0};
    snprintf(words, sizeof words,
             "%d heads of %d, %s to %s, in place %d, slots %d, paged %d, no_rotation %d, norm %d "
             "(weight %d, bias %d, across %d, after %d), hadamard %d, scale %g, in_scales %d, "
             "out_scales %d, fixed_scales %d, runs %d to %d",
             (int)part->in.heads, (int)part->in.dim, dtype_name(part->in.dtype),
             dtype_name(part->out.dtype), part->in.data == part->out.data, !!part->slots,
             part->paged, part->no_rotation, norm->kind, !!norm->weight, !!norm->bias,
             norm->across_heads, norm->after_rotation, part->hadamard, part->scale,
             !!part->in_scales, !!part->out_scales, !!part->fixed_scales, (int)part->in_run,
             (int)part->out_run);
    return words;
}

/* Gives `actual` the NaNs of `expected` where it has NaNs too, and fails on any other difference.
 */
static void check_output(struct site site, const char *whose, const posenc_rope_part *part,
                         const char *name, const posenc_tensor *actual,
                         const posenc_tensor *expected) {
    const int32_t dtype = actual->dtype;
    const size_t size = dtype_size(dtype);
    const size_t head_size = (size_t)bytes_of(dtype, actual->dim);
    for (int64_t i = 0; i < row_count(actual); i++) {
        const struct row row = row_at(actual, i);
        unsigned char *ours = row_address(actual, row);
        const unsigned char *theirs = row_address(expected, row);
        for (size_t at = 0; at < head_size && memcmp(ours + at, theirs + at, head_size - at) != 0;
             at++) {
            const size_t start = at / size * size;
            if (ours[at] == theirs[at]) {
                continue;
            }
            if (dtype > POSENC_BF16 || !isnan(load_element(ours + start, dtype)) ||
                !isnan(load_element(theirs + start, dtype))) {
                fail_at(
                    site,
                    "In %s[%d][%d][%d] of %s, byte %zu of element or block %zu is %#x, not %#x.\n"
                    "The part: %s",
                    name, (int)row.batch, (int)row.seq, (int)row.head, whose, at - start, at / size,
                    ours[at], theirs[at], part_in_words(part));
            }
            memcpy(ours + start, theirs + start, size);
        }
    }
}

void check_same_memory(struct site site, const char *whose, const struct parts_case *actual,
                       const struct parts_case *expected) {
    for (size_t i = 0; i < actual->count; i++) {
        const posenc_rope_part *part = &actual->parts[i];
        if (part->out_scales) {
            check_output(site, whose, part, "out_scales", part->out_scales,
                         expected->parts[i].out_scales);
        }
        posenc_tensor ours = part->out;
        posenc_tensor theirs = expected->parts[i].out;
        ours.dim = theirs.dim = part->out_run ? part->out_run : ours.dim;
        for (int64_t d = 0; d < part->out.dim; d += ours.dim) {
            const int64_t bytes = bytes_of(ours.dtype, d / ours.dim * part->out_run_stride);
            ours.data = (char *)part->out.data + bytes;
            theirs.data = (char *)expected->parts[i].out.data + bytes;
            check_output(site, whose, part, "out", &ours, &theirs);
        }
    }
    for (size_t i = 0; i < actual->buffer_count; i++) {
        const struct span buffer = actual->buffers[i];
        if (memcmp(buffer.bytes, expected->buffers[i].bytes, buffer.size) != 0) {
            fail_at(site, "Buffer %zu of %s has changed outside the outputs.", i, whose);
        }
    }
}
