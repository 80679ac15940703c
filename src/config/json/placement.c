/* Reads the sizes that a model's placement of grids depends on. */
#include "reader.h"

enum { MAX_SIZE = 1 << 16 };

/* A placement without a default has no use for the key. */
static int32_t read_size(const pcfg_scope *scope, const char *key, int32_t preset) {
    return preset ? (int32_t)pcfg_integer(pcfg_get(scope, key), preset, 1, MAX_SIZE) : 0;
}

/* Counts the whole units in a size in pixels. */
static int32_t read_pixels(const pcfg_scope *scope, const char *key, int32_t preset, int64_t unit) {
    const int32_t pixels = read_size(scope, key, preset);
    if (pixels && pixels < unit) {
        pcfg_refuse(pcfg_get(scope, key), POSENC_ERROR_INVALID, "it must span at least %.0f pixels",
                    (double)unit);
    }
    return unit ? (int32_t)(pixels / unit) : 0;
}

static pcfg_placement read_row(const pcfg_placement_row *row, const pcfg_scope *own) {
    pcfg_placement rule = row->rule;
    const pcfg_scope vision =
        rule.text == TEXT_IN_SEQUENCE ? pcfg_object(pcfg_get(own, "vision_config")) : *own;
    rule.merge = read_size(&vision, "spatial_merge_size", rule.merge);
    rule.merged_steps = read_size(&vision, "temporal_merge_size", rule.merged_steps);
    rule.ticks = rule.time == TIME_IN_WHOLE_STEP_TICKS
                     ? read_size(&vision, "tokens_per_second", rule.ticks)
                     : read_size(own, "position_id_per_seconds", rule.ticks);
    const int64_t patch = read_size(&vision, "patch_size", row->patch_size);
    rule.window = read_pixels(&vision, "window_size", row->window_size, patch * rule.merge);
    rule.side = read_pixels(&vision, "image_size", row->image_size, patch);
    const pcfg_value refused = pcfg_get(own, row->refused_switch);
    if (pcfg_flag(refused, false)) {
        pcfg_refuse(refused, POSENC_ERROR_UNSUPPORTED, "the ids under that key are not known");
    }
    return rule;
}

void pcfg_read_placement(posenc_config *config, const pcfg_scope *scope, const char *type) {
    for (const pcfg_placement_row *row = pcfg_placements; row->of && pcfg_ok(scope); row++) {
        if (pcfg_among(type, row->of)) {
            pcfg_scope own = *scope;
            own.fault = &config->placement_fault;
            config->placement = read_row(row, &own);
        }
    }
    if (config->placement_fault.status == POSENC_ERROR_MEMORY) {
        config->fault = config->placement_fault;
    }
}
