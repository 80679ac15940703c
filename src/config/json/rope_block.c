/* Finds the rope parameters of a kind of layer, in the old spellings and in transformers 5's. */
#include "reader.h"

#include <string.h>

static const pcfg_rope_keys usual_rope_keys = {.theta_keys = {"rope_theta", "rope_theta"},
                                               .partial_key = "partial_rotary_factor"};

static bool is_filled(pcfg_value block) {
    return pcfg_object(block).objects[0] && json_object_object_length(block.json) > 0;
}

pcfg_value pcfg_rope_block(const pcfg_reader *reader) {
    const pcfg_value scaling = pcfg_get(&reader->scope, "rope_scaling");
    return is_filled(scaling) ? scaling : pcfg_get(&reader->scope, "rope_parameters");
}

static bool has_kinds(const pcfg_rope_keys *keys, pcfg_value block) {
    const pcfg_scope scope = pcfg_object(block);
    return pcfg_get(&scope, keys->block_names[KIND_FULL]).json ||
           pcfg_get(&scope, keys->block_names[KIND_SLIDING]).json;
}

/* transformers leaves a few keys beside the kinds' blocks, and never reads them. */
static void check_beside_kinds(pcfg_value value, const void *context) {
    const pcfg_rope_keys *keys = context;
    if (!pcfg_among(value.key, keys->block_names[KIND_FULL]) &&
        !pcfg_among(value.key, keys->block_names[KIND_SLIDING]) &&
        !pcfg_among(value.key,
                    "rope_theta partial_rotary_factor original_max_position_embeddings") &&
        !(pcfg_among(value.key, "rope_type") && pcfg_among(pcfg_string(value, ""), "default"))) {
        pcfg_refuse(value, POSENC_ERROR_UNSUPPORTED, "only %s and %s belong there",
                    keys->block_names[KIND_FULL], keys->block_names[KIND_SLIDING]);
    }
}

/* A single block in the old spelling is laid over the block of each kind that it scales. */
static pcfg_scope block_of_kind(const pcfg_reader *reader, const pcfg_rope_keys *keys,
                                pcfg_kind kind, bool *is_single) {
    pcfg_value single = pcfg_rope_block(reader);
    pcfg_value nested = pcfg_get(&reader->scope, "rope_parameters");
    if (has_kinds(keys, single)) {
        nested = single;
        single.json = NULL;
    } else if (is_filled(nested) && !has_kinds(keys, nested)) {
        if (keys->single_block != SCALES_COMPRESSED) {
            pcfg_refuse(nested, POSENC_ERROR_UNSUPPORTED, "%s needs a block for each of %s and %s",
                        reader->family->name, keys->block_names[KIND_FULL],
                        keys->block_names[KIND_SLIDING]);
        }
        nested.json = NULL;
    }
    if (is_filled(single) && keys->single_block == SCALES_NONE) {
        pcfg_refuse(single, POSENC_ERROR_UNSUPPORTED,
                    "%s takes its scaling from a block for each kind of layer, in rope_parameters",
                    reader->family->name);
    }
    const pcfg_scope kinds = pcfg_object(nested);
    pcfg_each(&kinds, check_beside_kinds, keys);
    const pcfg_scope own = pcfg_object(pcfg_get(&kinds, keys->block_names[kind]));
    *is_single = is_filled(single) && (kind == KIND_FULL || keys->single_block == SCALES_BOTH);
    if (!*is_single) {
        return own;
    }
    pcfg_scope merged = pcfg_object(single);
    merged.objects[1] = own.objects[0];
    return merged;
}

static double read_theta(const pcfg_reader *reader, const pcfg_rope_keys *keys, pcfg_kind kind,
                         const pcfg_scope *block) {
    double preset = reader->family->theta != 0 ? reader->family->theta : 1e4;
    if (kind == KIND_SLIDING && keys->sliding_theta != 0) {
        preset = keys->sliding_theta;
    }
    pcfg_value theta = pcfg_get(block, "rope_theta");
    if (!keys->theta_keys[kind] && !pcfg_has(reader, REFUSES_ROPE_BLOCK)) {
        pcfg_require(theta);
    }
    if (!theta.json) {
        theta = pcfg_get_either(&reader->scope, keys->theta_keys[kind], keys->theta_alias);
    }
    if (pcfg_has(reader, REQUIRES_THETA)) {
        pcfg_require(theta);
    }
    /* The plans hold a base for each layer. */
    if (keys->theta_lists && json_object_is_type(theta.json, json_type_array) &&
        theta.scope != block) {
        return preset;
    }
    const double other = pcfg_above_one(reader->other_theta, preset);
    const double base = pcfg_above_one(theta, other);
    if (reader->other_theta.json && base != other) {
        pcfg_refuse(theta, POSENC_ERROR_INVALID, "%s%s gives another base",
                    reader->other_theta.scope->path, reader->other_theta.key);
    }
    return base;
}

static void read_partial(const pcfg_reader *reader, const pcfg_rope_keys *keys, pcfg_kind kind,
                         pcfg_rope *rope) {
    const bool own = kind == KIND_SLIDING && keys->sliding_partial != 0;
    rope->partial_source = pcfg_get(&rope->block, "partial_rotary_factor");
    if (!rope->partial_source.json && keys->partial_key &&
        !pcfg_has(reader, IGNORES_TOP_LEVEL_SHARE)) {
        rope->partial_source = pcfg_get(&reader->scope, keys->partial_key);
    }
    rope->partial =
        pcfg_fraction(rope->partial_source, own ? keys->sliding_partial : reader->family->share);

    /* Here transformers' answer depends on the scaling, and on the order of the kinds. */
    if (!rope->partial_source.json && keys->block_names[kind] && !keys->partial_key) {
        const pcfg_value outer = pcfg_get(&reader->scope, "partial_rotary_factor");
        const double scaled = pcfg_fraction(outer, 1);
        if ((outer.json || (rope->options.scaling && keys->sliding_partial == 0)) &&
            scaled != (rope->partial != 0 ? rope->partial : 1)) {
            pcfg_refuse(rope->partial_source, POSENC_ERROR_UNSUPPORTED,
                        "each kind of %s layer must state its own", reader->family->name);
        }
    }
}

/* rope_scaling replaces rope_parameters whole. A base that is only there would become the default.
 */
static void check_hidden_base(const pcfg_reader *reader, const pcfg_rope_keys *keys, pcfg_kind kind,
                              const pcfg_rope *rope) {
    if (!is_filled(pcfg_get(&reader->scope, "rope_scaling")) ||
        pcfg_get(&rope->block, "rope_theta").json ||
        pcfg_get(&reader->scope, keys->theta_keys[kind]).json) {
        return;
    }
    /* Only the file's own block, not the one among the family's defaults. */
    pcfg_scope file = reader->scope;
    file.objects[1] = file.objects[2] = NULL;
    const pcfg_scope hidden = pcfg_object(pcfg_get(&file, "rope_parameters"));
    const pcfg_value theta = pcfg_get(&hidden, "rope_theta");
    if (pcfg_above_one(theta, rope->options.base) != rope->options.base) {
        pcfg_refuse(theta, POSENC_ERROR_INVALID,
                    "rope_scaling would hide it, so merge the two blocks into one");
    }
}

const pcfg_rope *pcfg_rope_of(pcfg_reader *reader, pcfg_kind kind) {
    pcfg_rope *rope = &reader->ropes[kind];
    if (rope->is_read) {
        return rope;
    }
    const pcfg_rope_keys *keys =
        reader->family->rope_keys ? reader->family->rope_keys : &usual_rope_keys;
    const bool per_kind = keys->block_names[kind] != NULL;
    bool is_single = false;
    rope->is_read = true;
    rope->block = per_kind ? block_of_kind(reader, keys, kind, &is_single)
                           : pcfg_object(pcfg_rope_block(reader));
    memcpy(rope->source, rope->block.path, strlen(rope->block.path) - 1);
    if (pcfg_has(reader, REFUSES_ROPE_BLOCK) && is_filled(pcfg_rope_block(reader))) {
        pcfg_refuse(pcfg_rope_block(reader), POSENC_ERROR_UNSUPPORTED,
                    "%s reads no rope parameters", reader->family->name);
    }
    pcfg_read_scaling(reader, rope, per_kind);
    const bool compressed = is_single && keys->single_block == SCALES_COMPRESSED;
    const pcfg_scope no_block = {.fault = reader->scope.fault};
    rope->options.base = read_theta(reader, keys, kind, compressed ? &no_block : &rope->block);
    read_partial(reader, keys, kind, rope);
    if (!per_kind) {
        check_hidden_base(reader, keys, kind, rope);
    }
    if (compressed && rope->options.scaling == POSENC_SCALING_YARN &&
        rope->options.amplitude == 0) {
        rope->options.amplitude = 1;
    }
    return rope;
}
