/* The ids of checked segments. One walk measures them, by each segment's corners, and the same
 * walk then writes them, token by token. */
#include "segments.h"

#include <math.h>

typedef struct {
    pcfg_segments *list;
    const pcfg_placement *rule;
    const posenc_tensor *ids; /* NULL while measuring. */
    int64_t token;
    double text_position; /* Of the next token of text, and in a prompt of the next grid. */
    double grid_time;     /* Of the next grid, outside a prompt. */
} walker;

static void put(walker *walk, int64_t axis, double id) {
    const posenc_tensor *ids = walk->ids;
    if (!ids) {
        walk->list->largest_magnitude = fmax(walk->list->largest_magnitude, fabs(id));
        walk->list->next =
            walk->rule->text == TEXT_IN_SEQUENCE ? fmax(walk->list->next, id + 1) : 0;
        walk->list->fractional |= id != floor(id);
        return;
    }
    const int64_t at = walk->token * ids->seq_stride + axis * ids->head_stride;
    switch (ids->dtype) {
    case POSENC_I32:
        ((int32_t *)ids->data)[at] = (int32_t)id;
        break;
    case POSENC_I64:
        ((int64_t *)ids->data)[at] = (int64_t)id;
        break;
    case POSENC_F32:
        ((float *)ids->data)[at] = (float)id;
        break;
    default:
        ((double *)ids->data)[at] = id;
    }
}

static void walk_text(walker *walk, int64_t length) {
    const pcfg_text_rule rule = walk->rule->text;
    const int64_t axes = walk->list->axes;
    for (int64_t i = walk->ids || length == 0 ? 0 : length - 1; i < length; i++, walk->token++) {
        for (int64_t axis = 0; axis < axes; axis++) {
            const bool is_still =
                rule == TEXT_AT_ZERO || (rule == TEXT_ON_LAST_AXIS && axis < axes - 1);
            put(walk, axis, is_still ? 0 : walk->text_position + (double)i);
        }
    }
    walk->text_position += (double)length;
}

static double time_of(const pcfg_placement *rule, const posenc_segment *segment, int64_t step) {
    if (rule->time <= TIME_IN_STEPS) {
        return (double)step;
    }
    /* The models reckon in float32, which decides on which side of a tick a step falls. */
    const float seconds = segment->seconds_per_frame != 0 ? (float)segment->seconds_per_frame : 1;
    if (rule->time == TIME_IN_WHOLE_STEP_TICKS) {
        const float interval = seconds * (float)rule->ticks;
        return (double)floorf((float)step * interval);
    }
    const float elapsed = (float)step * seconds;
    const float ticks = elapsed * (float)rule->ticks;
    return (double)(rule->time == TIME_IN_WHOLE_TICKS ? floorf(ticks) : ticks);
}

static double side_id(const pcfg_placement *rule, int64_t index, int64_t count) {
    const int64_t whole = rule->canvas ? rule->canvas : count, margin = (whole - count) / 2;
    const int64_t middle = count - count / 2;
    switch (rule->sides) {
    case STRETCHED:
        return (double)(margin + index) * rule->span / (double)whole;
    case COUNTED_FROM_ONE:
        return (double)(index + 1);
    case COUNTED_FROM_MIDDLE:
        return (double)(index - middle);
    case SCALED_TO_UNIT:
        return (double)(2 * index + 1 - count) / (double)count;
    default:
        return (double)index;
    }
}

static double patch_id(const walker *walk, const pcfg_grid *grid, char axis, double time,
                       int64_t row, int64_t column) {
    const pcfg_placement *rule = walk->rule;
    switch (axis) {
    case 't':
        return walk->grid_time + time;
    case 'y':
        return side_id(rule, row, grid->rows * grid->merge);
    case 'x':
        return side_id(rule, column, grid->columns * grid->merge);
    case 'i':
        return (double)(rule->first_index + row * grid->columns * grid->merge + column);
    default:
        return 0;
    }
}

static void put_patch(walker *walk, const pcfg_grid *grid, double time, int64_t row,
                      int64_t column) {
    const char *axes = walk->rule->axes;
    const double start = walk->rule->text == TEXT_IN_SEQUENCE ? walk->text_position : 0;
    for (int64_t axis = 0; axes[axis]; axis++) {
        put(walk, axis, start + patch_id(walk, grid, axes[axis], time, row, column));
    }
    walk->token++;
}

/* Cells come row by row, as do the tokens in each. A window at an edge is cut short. */
static void write_window(walker *walk, const pcfg_grid *grid, double time, int64_t top,
                         int64_t left, int64_t side) {
    const int64_t merge = grid->merge;
    for (int64_t row = top; row < top + side && row < grid->rows; row++) {
        for (int64_t column = left; column < left + side && column < grid->columns; column++) {
            for (int64_t i = 0; i < merge * merge; i++) {
                put_patch(walk, grid, time, row * merge + i / merge, column * merge + i % merge);
            }
        }
    }
}

static void write_grid(walker *walk, const posenc_segment *segment, const pcfg_grid *grid) {
    const int64_t side = walk->rule->window ? walk->rule->window : MAX_POSITIONS;
    for (int64_t step = 0; step < grid->steps; step++) {
        const double time = time_of(walk->rule, segment, step);
        for (int64_t top = 0; top < grid->rows; top += side) {
            for (int64_t left = 0; left < grid->columns; left += side) {
                write_window(walk, grid, time, top, left, side);
            }
        }
    }
}

static void measure_grid(walker *walk, const posenc_segment *segment, const pcfg_grid *grid) {
    const pcfg_placement *rule = walk->rule;
    put_patch(walk, grid, 0, 0, 0);
    put_patch(walk, grid, 0, grid->rows > 1, grid->columns > 1); /* It may lie between whole ids. */
    put_patch(walk, grid, time_of(rule, segment, grid->steps - 1), grid->rows * grid->merge - 1,
              grid->columns * grid->merge - 1);
    /* Any step between may fall between ticks, until float32 has no fractions left. */
    for (int64_t step = 1; rule->time == TIME_IN_TICKS && step < grid->steps; step++) {
        const double time = time_of(rule, segment, step);
        walk->list->fractional |= time != floor(time);
        if (walk->list->fractional || time == 0 || time >= 0x1p23) {
            break;
        }
    }
}

static void walk_grid(walker *walk, const posenc_segment *segment) {
    const pcfg_placement *rule = walk->rule;
    const pcfg_grid grid = pcfg_grid_of(rule, segment);
    (walk->ids ? write_grid : measure_grid)(walk, segment, &grid);
    walk->grid_time += rule->time_per_grid;
    if (rule->text == TEXT_IN_SEQUENCE) {
        double last = 0; /* What follows starts past the grid's largest id. */
        for (const char *axis = rule->axes; *axis; axis++) {
            last = fmax(last, patch_id(walk, &grid, *axis, time_of(rule, segment, grid.steps - 1),
                                       grid.rows - 1, grid.columns - 1));
        }
        walk->text_position += last + 1;
    }
}

void pcfg_walk_ids(pcfg_segments *list, const posenc_tensor *ids) {
    walker walk = {.list = list, .rule = &list->config->placement, .ids = ids};
    if (walk.rule->text == TEXT_BEYOND_GRIDS && list->longest_side) {
        walk.text_position = side_id(walk.rule, list->longest_side - 1, list->longest_side) + 1;
    }
    for (size_t i = 0; i < list->count; i++) {
        const posenc_segment *segment = pcfg_segment_at(list, i);
        if (segment->kind == POSENC_SEGMENT_TEXT) {
            walk_text(&walk, segment->length);
        } else {
            walk_grid(&walk, segment);
        }
    }
}
