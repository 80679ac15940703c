/* How a model gives ids to grids. A fault here fails only the placing of a grid. */
#include "resolver.h"

#include <stdio.h>

static int32_t read_grid_size(pcfg_rules *rules, const char *fact) {
    return (int32_t)pcfg_size(rules, fact, 1 << 16);
}

void pcfg_resolve_placement(pcfg_rules *rules) {
    posenc_config *config = rules->source.config;
    if (!pcfg_ok(&rules->source)) {
        return;
    }
    rules->source.fault = &config->placement_fault;
    const pcfg_text axes = pcfg_string(pcfg_fact(rules, "GRID_IDS"));
    if (axes.length || pcfg_fact(rules, "TEXT_IDS")->type) {
        /* The words are in the order of their enums, whose first value is the default. */
        pcfg_placement *rule = &config->placement;
        snprintf(rule->axes, sizeof rule->axes, "%.*s", (int)axes.length, axes.start);
        rule->text = (pcfg_text_rule)pcfg_choice(pcfg_fact(rules, "TEXT_IDS"),
                                                 "refused zero last_axis beyond_grids");
        rule->time = (pcfg_time_rule)pcfg_choice(
            pcfg_fact(rules, "VIDEO_TIME"), "one_step steps whole_step_ticks whole_ticks ticks");
        rule->sides = (pcfg_side_rule)pcfg_choice(pcfg_fact(rules, "SIDE_IDS"),
                                                  "from_one from_middle unit_square stretched");
        rule->span = pcfg_positive(pcfg_fact(rules, "SIDE_SPAN"), 0);
        rule->canvas = read_grid_size(rules, "CANVAS_SIDE");
        rule->merge = read_grid_size(rules, "MERGE");
        rule->merged_steps = read_grid_size(rules, "MERGED_STEPS");
        rule->ticks = read_grid_size(rules, "TICKS");
        rule->window = read_grid_size(rules, "WINDOW");
        rule->side = read_grid_size(rules, "GRID_SIDE");
        rule->time_per_grid = read_grid_size(rules, "TIME_PER_GRID");
        rule->most_grids = read_grid_size(rules, "MOST_GRIDS");
        rule->first_index = (int32_t)pcfg_integer(pcfg_fact(rules, "CLASS_TOKENS"), 0, 0, 1 << 16);
    }
    rules->source.fault = &config->fault;
    if (config->placement_fault.status == POSENC_ERROR_MEMORY) {
        config->fault = config->placement_fault;
    }
}
