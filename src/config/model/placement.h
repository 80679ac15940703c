/* How a model gives ids to text, images and videos. All zero is plain text, and nothing else. */
#ifndef POSENC_CONFIG_PLACEMENT_H
#define POSENC_CONFIG_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    /* A prompt: each segment starts where the last ended, and decoding goes on after them. Under
     * the others, each grid starts afresh. */
    TEXT_IN_SEQUENCE,
    NO_TEXT,
    TEXT_AT_ZERO,
    TEXT_ON_LAST_AXIS,
    TEXT_BEYOND_GRIDS /* On every axis, from past the last row and column of any grid. */
} pcfg_text_rule;

/* The time of a video's step. */
typedef enum {
    NO_VIDEO,
    ONE_STEP_AT_A_TIME, /* Timestamps stand between the steps, so each is a segment. */
    TIME_IN_STEPS,
    /* These count ticks in float32. The first multiplies a step by its ticks, and the others a
     * step's start in seconds by the ticks in a second. */
    TIME_IN_WHOLE_STEP_TICKS,
    TIME_IN_WHOLE_TICKS,
    TIME_IN_TICKS
} pcfg_time_rule;

/* The id of row, or column, i of n. */
typedef enum {
    COUNTED_FROM_ZERO,
    COUNTED_FROM_ONE,
    COUNTED_FROM_MIDDLE, /* i - ceil(n / 2) */
    SCALED_TO_UNIT,      /* The patch's centre, where the edges are -1 and 1. */
    STRETCHED            /* i × span / n. On a canvas, i and n are those of the canvas. */
} pcfg_side_rule;

typedef struct {
    /* A letter for each axis of a grid's ids: t (time), y (row), x (column), i (the patch's index,
     * row by row) or 0. Empty: the model takes no grids. */
    char axes[8];
    pcfg_text_rule text;
    pcfg_time_rule time;
    pcfg_side_rule sides;
    /* Each that is 0 does not apply. */
    int32_t merge;         /* The side of a cell of patches, which is one token of a prompt. */
    int32_t merged_steps;  /* Of a video, in one token of a prompt. */
    int32_t window;        /* Cells come window by window. Its side, in cells. */
    int32_t side;          /* Every grid has this many rows and columns. */
    int32_t ticks;         /* In a second. */
    int32_t time_per_grid; /* Each grid starts this much later than the one before. */
    int32_t most_grids;
    int32_t canvas; /* Each grid is cut from the middle of a square with this side. */
    double span;
    int32_t first_index; /* It follows those of the class tokens. */
} pcfg_placement;

#endif
