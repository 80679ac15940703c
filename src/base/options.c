#include "base/options.h"

#include <float.h>
#include <math.h>

#include "base/error.h"
#include "base/sizes.h"

/* Small, since filling a cache is mostly page faults, and many heads share the cost of a miss. A
   wide position has few heads to share it, so it may take more memory to reach the usual length. */
static int64_t default_cache_positions(int64_t position_bytes) {
    const int64_t narrow = penc_min((1 << 20) / position_bytes, 8192);
    const int64_t wide =
        penc_min((7 << 19) / position_bytes, 1024); /* the handle stays below 4 MiB */
    return penc_max(narrow, wide);
}

posenc_status penc_check_count(const char *name, int64_t value, int64_t least, int64_t most,
                               posenc_error *error) {
    if (value < least) {
        return PENC_INVALID(error, "%s is %" PRId64 "; it must be at least %" PRId64, name, value,
                            least);
    }
    if (value > most) {
        return PENC_RANGE(error, "%s is %" PRId64 "; the limit is %" PRId64, name, value, most);
    }
    return POSENC_OK;
}

posenc_status penc_check_choice(const char *name, int32_t value, int32_t first, int32_t last,
                                posenc_error *error) {
    if (value >= first && value <= last) {
        return POSENC_OK;
    }
    if (first == last) {
        return PENC_INVALID(error, "%s is %" PRId32 "; it must be %" PRId32, name, value, first);
    }
    return PENC_INVALID(error, "%s is %" PRId32 "; it must be from %" PRId32 " to %" PRId32, name,
                        value, first, last);
}

posenc_status penc_check_positive(const char *name, double value, posenc_error *error) {
    if (!isfinite(value) || value < 0) {
        return PENC_INVALID(error, "%s is %g; it must be finite and positive", name, value);
    }
    return POSENC_OK;
}

posenc_status penc_check_scale(const char *name, double value, posenc_error *error) {
    if (!isfinite(value) || fabs(value) > FLT_MAX) {
        return PENC_INVALID(error, "%s is %g; it must be finite in float32", name, value);
    }
    return POSENC_OK;
}

posenc_status penc_resolve_cache(int64_t requested, int64_t position_bytes, int64_t *positions,
                                 posenc_error *error) {
    const int64_t most = PENC_MAX_TABLE_BYTES / position_bytes;
    if (requested > most) {
        return PENC_RANGE(error,
                          "cache_positions is %" PRId64 "; the limit of 4 GiB holds %" PRId64
                          " at this width, and later positions need no cache",
                          requested, most);
    }
    *positions = requested == 0 ? default_cache_positions(position_bytes) : penc_max(requested, 0);
    return POSENC_OK;
}
