#include "segments.h"

#include "draw.h"
#include "require.h"
#include "views.h"

#include <math.h>

enum { MOST_TOKENS = 256 };

static posenc_error error;

static int64_t draw_side(void) {
    static const int64_t sides[] = {1, 1, 2, 2, 2, 4, 4, 6, 12, 32, 0, 1 << 30, INT64_MAX - 1};
    return draw_usually(sides[draw_below(sizeof sides / sizeof *sides)]);
}

static posenc_segment draw_segment(void) {
    posenc_segment segment = {.size = draw_size(sizeof segment)};
    segment.kind = draw_int32(POSENC_SEGMENT_TEXT, POSENC_SEGMENT_VIDEO);
    segment.length = segment.kind == POSENC_SEGMENT_IMAGE ? draw_usually(1) : draw_side();
    if (segment.kind != POSENC_SEGMENT_TEXT || draw_rarely()) {
        segment.height = draw_side();
        segment.width = draw_side();
    }
    if (segment.kind == POSENC_SEGMENT_VIDEO || draw_rarely()) {
        segment.seconds_per_frame = draw_real(1.0 / 3);
    }
    return segment;
}

static void place_in_doubles(const posenc_config *config, const posenc_segment *segments,
                             size_t count, const posenc_positions_info *info) {
    const size_t values = (size_t)(info->tokens * info->axes);
    double *data = memset(scratch(values * sizeof *data), 0xff, values * sizeof *data);
    const posenc_tensor ids = posenc_tensor_bshd(data, POSENC_F64, 1, info->tokens, info->axes, 1);
    require(succeeded(posenc_config_positions(config, segments, count, &ids, NULL, &error), &error),
            "what was described can be placed");
    double largest = -1;
    bool fractional = false;
    for (size_t i = 0; i < values; i++) {
        require(fabs(data[i]) <= 0x1p32, "each id is written, and is a position");
        largest = fmax(largest, data[i]);
        fractional |= data[i] != floor(data[i]);
    }
    require(fractional == info->fractional && (info->next == 0 || info->next == largest + 1),
            "the ids are as they were described");
}

static void place_in_any_view(const posenc_config *config, const posenc_segment *segments,
                              size_t count, const posenc_positions_info *info) {
    const posenc_tensor ids = draw_view((shape){1, info->tokens, info->axes, 1}, draw_id_dtype());
    const uint64_t before = digest_views(false);
    int64_t next = -1;
    if (succeeded(posenc_config_positions(config, segments, count, &ids, &next, &error), &error)) {
        require((double)next == info->next, "the next position is as it was described");
    } else {
        require(next == -1 && digest_views(false) == before, "a failure writes nothing");
    }
    forget_views();
}

void place_drawn_segments(const posenc_config *config, size_t count) {
    posenc_segment *segments = scratch(count * sizeof *segments);
    for (size_t i = 0; i < count; i++) {
        segments[i] = draw_segment();
    }
    posenc_positions_info info = {.size = draw_size(sizeof info)};
    if (succeeded(posenc_config_describe_positions(config, segments, count, &info, &error),
                  &error) &&
        info.tokens > 0 && info.tokens <= MOST_TOKENS) {
        place_in_doubles(config, segments, count, &info);
        place_in_any_view(config, segments, count, &info);
    }
    finish_drawing();
}
