/* Checks that a model can place a list of segments, and counts their tokens. */
#include "segments.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Keeps a time finite in float32. */
static const double most_seconds = 0x1p32;

typedef struct {
    const posenc_segment *segment;
    char name[40];
    posenc_error *fault;
} named_segment;

static int64_t at_least_one(int64_t size) {
    return size > 1 ? size : 1;
}

pcfg_grid pcfg_grid_of(const pcfg_placement *rule, const posenc_segment *segment) {
    const int64_t merge = at_least_one(rule->merge);
    return (pcfg_grid){at_least_one(segment->length / at_least_one(rule->merged_steps)),
                       segment->height / merge, segment->width / merge,
                       rule->text == TEXT_IN_SEQUENCE ? 1 : merge};
}

static bool require(const named_segment *at, bool holds, const char *field, int64_t value,
                    const char *rule, int64_t bound) {
    return holds || pcfg_fail(at->fault, POSENC_ERROR_INVALID, "%s.%s is %" PRId64 "; %s %" PRId64,
                              at->name, field, value, rule, bound);
}

static bool check_side(const named_segment *at, const pcfg_placement *rule, const char *field,
                       int64_t side) {
    if (at->segment->kind == POSENC_SEGMENT_TEXT) {
        return require(at, side == 0, field, side, "for text it must be", 0);
    }
    return require(at, side >= 1, field, side, "it must be at least", 1) &&
           require(at, side % at_least_one(rule->merge) == 0, field, side,
                   "it counts patches before merging, and must be a multiple of", rule->merge) &&
           require(at, !rule->canvas || side <= rule->canvas, field, side,
                   "this model's table has a side of", rule->canvas) &&
           require(at, !rule->side || side == rule->side, field, side,
                   "this tower takes tiles with a side of", rule->side);
}

static bool check_length(const named_segment *at, const pcfg_placement *rule) {
    const int64_t length = at->segment->length;
    switch (at->segment->kind) {
    case POSENC_SEGMENT_TEXT:
        return require(at, length >= 0, "length", length, "it must be at least", 0);
    case POSENC_SEGMENT_IMAGE:
        return require(at, length == 1, "length", length, "for an image it must be", 1);
    default:
        return require(at, length >= 1, "length", length, "it must be at least", 1) &&
               require(at, length == 1 || rule->time != ONE_STEP_AT_A_TIME, "length", length,
                       "this model has a timestamp's text before each step of a video, so give "
                       "each step a segment with a length of",
                       1) &&
               require(at, length % at_least_one(rule->merged_steps) == 0, "length", length,
                       "it counts steps before merging, and must be a multiple of",
                       rule->merged_steps);
    }
}

static bool check_seconds(const named_segment *at) {
    const bool is_video = at->segment->kind == POSENC_SEGMENT_VIDEO;
    const double seconds = at->segment->seconds_per_frame;
    return (seconds >= 0 && seconds <= (is_video ? most_seconds : 0)) ||
           pcfg_fail(at->fault, POSENC_ERROR_INVALID, "%s.seconds_per_frame is %g; it must be %s",
                     at->name, seconds, is_video ? "from 0 to 2^32" : "0, except in a video");
}

/* Returns why the model has no place for a grid that follows so many others, or NULL. */
static const char *objection_to_grid(const pcfg_segments *list, int32_t kind, size_t grids) {
    const pcfg_placement *rule = &list->config->placement;
    if (list->config->placement_fault.status != POSENC_OK) {
        return list->config->placement_fault.message;
    }
    if (!rule->axes[0]) {
        return list->axes == 1 ? "its positions have one axis, so give those tokens as text"
                               : "no rule for grids is known from this config. That of a whole "
                                 "model, with its vision_config, may have one";
    }
    if ((int64_t)strlen(rule->axes) != list->axes) {
        return "its rotation has another number of axes than its ids";
    }
    if (kind == POSENC_SEGMENT_VIDEO && rule->time == NO_VIDEO) {
        return "it takes images, and no video";
    }
    return rule->most_grids && grids >= (size_t)rule->most_grids
               ? "its code defines no place for a further image"
               : NULL;
}

static bool check_kind(const named_segment *at, const pcfg_segments *list, size_t grids) {
    static const char *const kinds[] = {"text", "an image", "a video"};
    const int32_t kind = at->segment->kind;
    if (kind < POSENC_SEGMENT_TEXT || kind > POSENC_SEGMENT_VIDEO) {
        return pcfg_fail(at->fault, POSENC_ERROR_INVALID,
                         "%s.kind is %d; it must be POSENC_SEGMENT_TEXT, _IMAGE or _VIDEO",
                         at->name, (int)kind);
    }
    const char *objection = NULL;
    if (kind != POSENC_SEGMENT_TEXT) {
        objection = objection_to_grid(list, kind, grids);
    } else if (list->config->placement.text == NO_TEXT) {
        objection = list->config->placement.axes[0] ? "only its patches have positions"
                                                    : "no rule for its ids is known";
    }
    return !objection || pcfg_fail(at->fault, POSENC_ERROR_UNSUPPORTED,
                                   "%s is %s, which this %s cannot place: %s", at->name,
                                   kinds[kind - 1], list->config->info.family, objection);
}

static bool check_size(const named_segment *at, const posenc_segment *first) {
    const uint32_t size = at->segment->size;
    return require(at, size == first->size, "size", size, "the first segment's is", first->size) &&
           pcfg_has_size(at->segment, SIZES(posenc_segment, seconds_per_frame), at->name,
                         at->fault) &&
           require(at, size % sizeof(double) == 0, "size", size, "it must be a multiple of",
                   sizeof(double));
}

static bool add_tokens(const named_segment *at, pcfg_segments *list) {
    /* A double cannot overflow here, and is exact up to the limit. */
    double tokens = (double)at->segment->length;
    if (at->segment->kind != POSENC_SEGMENT_TEXT) {
        const pcfg_grid grid = pcfg_grid_of(&list->config->placement, at->segment);
        const int64_t longer = grid.rows > grid.columns ? grid.rows : grid.columns;
        list->longest_side = longer > list->longest_side ? longer : list->longest_side;
        tokens = (double)grid.steps * (double)(grid.rows * grid.merge) *
                 (double)(grid.columns * grid.merge);
    }
    if (tokens > (double)(MAX_POSITIONS - list->tokens)) {
        return pcfg_fail(at->fault, POSENC_ERROR_RANGE,
                         "%s brings the tokens to %.0f; there may be at most 2^32", at->name,
                         tokens + (double)list->tokens);
    }
    list->tokens += (int64_t)tokens;
    return true;
}

static int64_t count_axes(const posenc_config *config) {
    int64_t axes = at_least_one(config->sinusoidal.axis_count);
    for (int32_t i = 0; i < config->group_count; i++) {
        const int64_t own = config->groups[i]->rope.axis_count;
        axes = own > axes ? own : axes;
    }
    return axes;
}

bool pcfg_check_segments(pcfg_segments *list, posenc_error *fault) {
    if (!pcfg_is_given(list->config, "config", fault) ||
        (list->count > 0 && !pcfg_is_given(list->first, "segments", fault))) {
        return false;
    }
    const pcfg_placement *rule = &list->config->placement;
    list->axes = count_axes(list->config);
    for (size_t i = 0, grids = 0; i < list->count; i++) {
        named_segment at = {.segment = pcfg_segment_at(list, i), .fault = fault};
        snprintf(at.name, sizeof at.name, "segments[%" PRIu64 "]", (uint64_t)i);
        if (!check_size(&at, list->first) || !check_kind(&at, list, grids) ||
            !check_length(&at, rule) || !check_side(&at, rule, "height", at.segment->height) ||
            !check_side(&at, rule, "width", at.segment->width) || !check_seconds(&at) ||
            !add_tokens(&at, list)) {
            return false;
        }
        grids += at.segment->kind != POSENC_SEGMENT_TEXT;
    }
    return true;
}
