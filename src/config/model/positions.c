/* The calls that place segments. Nothing is written until all is known to fit. */
#include "segments.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    const char *name;
    int64_t bytes;
    double largest; /* Up to this, it holds every whole number. */
    int32_t dtype;
    bool holds_fractions;
} id_type;

static const id_type id_types[] = {{"I32", 4, INT32_MAX, POSENC_I32, false},
                                   {"I64", 8, 0x1p53, POSENC_I64, false},
                                   {"F32", 4, 0x1p24, POSENC_F32, true},
                                   {"F64", 8, 0x1p53, POSENC_F64, true}};

static bool measure(pcfg_segments *list, posenc_error *fault) {
    if (!pcfg_check_segments(list, fault)) {
        return false;
    }
    pcfg_walk_ids(list, NULL);
    const double farthest = fmax(list->largest_magnitude, list->next);
    return farthest <= (double)MAX_POSITIONS ||
           pcfg_fail(fault, POSENC_ERROR_RANGE,
                     "segments reach position %.0f; a position must be within 2^32", farthest);
}

static bool check_type(const pcfg_segments *list, const id_type *type, posenc_error *fault) {
    if (list->fractional && !type->holds_fractions) {
        return pcfg_fail(fault, POSENC_ERROR_RANGE,
                         "ids.dtype is %s, but these ids have fractions; use POSENC_F32 or _F64",
                         type->name);
    }
    return list->largest_magnitude <= type->largest ||
           pcfg_fail(fault, POSENC_ERROR_RANGE,
                     "ids.dtype is %s, which holds ids up to %.0f, but these reach %.0f",
                     type->name, type->largest, list->largest_magnitude);
}

/* The strides are within the limit on a view's extent. */
static bool overlaps_itself(const posenc_tensor *ids) {
    const int64_t step = ids->seq > 1 ? imaxabs(ids->seq_stride) : 1;
    bool overlaps = step == 0;
    for (int64_t axis = 1; axis < ids->heads && !overlaps; axis++) {
        const int64_t distance = axis * imaxabs(ids->head_stride);
        overlaps = distance % step == 0 && distance / step < ids->seq;
    }
    return overlaps;
}

static bool check_memory(const pcfg_segments *list, const posenc_tensor *ids, int64_t bytes,
                         posenc_error *fault) {
    /* The core checks a view's device, extent and data before it narrows the view. */
    posenc_tensor narrowed;
    posenc_error error;
    if (posenc_tensor_narrow(ids, POSENC_ALONG_SEQ, 0, 0, &narrowed, &error) != POSENC_OK) {
        return pcfg_fail(fault, error.status, "ids is a bad view: %s", error.message);
    }
    if (list->tokens == 0) {
        return true;
    }
    if (overlaps_itself(ids)) {
        return pcfg_fail(fault, POSENC_ERROR_INVALID,
                         "ids overlaps itself: seq_stride %" PRId64 ", head_stride %" PRId64,
                         ids->seq_stride, ids->head_stride);
    }
    const double tokens = (double)(ids->seq - 1) * (double)ids->seq_stride;
    const double axes = (double)(ids->heads - 1) * (double)ids->head_stride;
    const uint64_t data = (uintptr_t)ids->data, segments = (uintptr_t)list->first;
    const uint64_t below = (uint64_t)(-fmin(tokens, 0) - fmin(axes, 0)) * (uint64_t)bytes;
    const uint64_t above = (uint64_t)(fmax(tokens, 0) + fmax(axes, 0) + 1) * (uint64_t)bytes;
    return data + above <= segments || segments + list->count * list->first->size + below <= data ||
           pcfg_fail(fault, POSENC_ERROR_INVALID, "segments lies within the extent of ids");
}

static bool check_ids(const pcfg_segments *list, const posenc_tensor *ids, posenc_error *fault) {
    const id_type *type = id_types, *end = id_types + PCFG_COUNT(id_types);
    while (type < end && type->dtype != ids->dtype) {
        type++;
    }
    if (type == end) {
        return pcfg_fail(fault, POSENC_ERROR_INVALID,
                         "ids.dtype is %d; it must be POSENC_I32, _I64, _F32 or _F64",
                         (int)ids->dtype);
    }
    if (ids->batch != 1 || ids->seq != list->tokens || ids->heads != list->axes || ids->dim != 1) {
        return pcfg_fail(fault, POSENC_ERROR_INVALID,
                         "ids has batch %" PRId64 ", seq %" PRId64 ", heads %" PRId64
                         ", dim %" PRId64 "; it must be 1 x %" PRId64 " tokens x %d axes x 1",
                         ids->batch, ids->seq, ids->heads, ids->dim, list->tokens, (int)list->axes);
    }
    return check_type(list, type, fault) && check_memory(list, ids, type->bytes, fault);
}

static bool check_next(const pcfg_segments *list, posenc_error *fault) {
    return list->next == floor(list->next) ||
           pcfg_fail(fault, POSENC_ERROR_RANGE,
                     "next cannot hold %.9g; pass NULL, and take it from "
                     "posenc_config_describe_positions",
                     list->next);
}

posenc_status posenc_config_describe_positions(const posenc_config *config,
                                               const posenc_segment *segments, size_t count,
                                               posenc_positions_info *info, posenc_error *error) {
    posenc_error fault = {0};
    pcfg_segments list = {.config = config, .first = segments, .count = count};
    const fenv_t hosts = pcfg_round_to_nearest();
    if (pcfg_has_size(info, SIZES(posenc_positions_info, next), "info", &fault) &&
        measure(&list, &fault)) {
        *info =
            (posenc_positions_info){info->size, list.fractional, list.tokens, list.axes, list.next};
    }
    fesetenv(&hosts);
    return pcfg_report(&fault, error);
}

posenc_status posenc_config_positions(const posenc_config *config, const posenc_segment *segments,
                                      size_t count, const posenc_tensor *ids, int64_t *next,
                                      posenc_error *error) {
    posenc_error fault = {0};
    pcfg_segments list = {.config = config, .first = segments, .count = count};
    const fenv_t hosts = pcfg_round_to_nearest();
    if (measure(&list, &fault) && (!ids || check_ids(&list, ids, &fault)) &&
        (!next || check_next(&list, &fault))) {
        if (ids) {
            const posenc_tensor view = *ids;
            pcfg_walk_ids(&list, &view);
        }
        if (next) {
            *next = (int64_t)list.next;
        }
    }
    fesetenv(&hosts);
    return pcfg_report(&fault, error);
}
