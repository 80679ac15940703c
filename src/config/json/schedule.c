/* Which layer is of which kind. */
#include "reader.h"

#include <string.h>

static pcfg_kind kind_of_type(pcfg_value type) {
    static const char *const names[] = {
        [KIND_FULL] = ("full_attention attention hybrid qwen_sparse_attention minimax_m3_sparse "
                       "indexed_attention deepseek_sparse_attention "
                       "compressed_sparse_attention heavily_compressed_attention"),
        [KIND_SLIDING] = "sliding_attention hybrid_sliding",
        [KIND_NO_ATTENTION] = "linear_attention mamba conv recurrent mlp moe"};
    const char *name = pcfg_string(type, "");
    for (pcfg_kind kind = KIND_FULL; kind <= KIND_NO_ATTENTION; kind++) {
        if (pcfg_among(name, names[kind])) {
            return kind;
        }
    }
    pcfg_refuse(type, POSENC_ERROR_UNSUPPORTED, "that type of layer is unknown");
    return KIND_FULL;
}

/* Nemotron-H writes * for attention, and - and E for feed-forward layers. */
static const char pattern_letters[] = "GLM*-E";

static pcfg_kind kind_of_letter(char letter) {
    if (letter == 'G' || letter == '*') {
        return KIND_FULL;
    }
    return letter == 'L' ? KIND_SLIDING : KIND_NO_ATTENTION;
}

static void follow_pattern(pcfg_reader *reader, const char *prefix, const char *cycle) {
    const size_t once = prefix ? strlen(prefix) : 0;
    const size_t period = strlen(cycle);
    for (size_t i = 0; i < (size_t)reader->layers; i++) {
        reader->plans[i].kind =
            kind_of_letter(*(i < once ? &prefix[i] : &cycle[(i - once) % period]));
    }
}

static void follow_period(pcfg_reader *reader, const char *cycle, int64_t period) {
    const bool full_first = cycle[0] == 'G';
    const pcfg_kind other = kind_of_letter(cycle[full_first]);
    for (int64_t i = 0; i < reader->layers; i++) {
        reader->plans[i].kind = (i + !full_first) % period == 0 ? KIND_FULL : other;
    }
}

static void follow_list(pcfg_reader *reader, pcfg_value list) {
    const int64_t length = pcfg_length(list);
    if ((length > 0 && reader->family->schedule->list == LIST_CYCLES) ||
        pcfg_lists_layers(reader, list)) {
        for (int64_t i = 0; i < reader->layers; i++) {
            reader->plans[i].kind = kind_of_type(pcfg_entry(list, i % length));
        }
    }
}

bool pcfg_lists_layers(const pcfg_reader *reader, pcfg_value list) {
    const pcfg_schedule *schedule = reader->family->schedule;
    const int64_t length = pcfg_length(list);
    if (length == reader->layers ||
        (length > reader->layers && schedule && schedule->list == LIST_PADDED)) {
        return true;
    }
    return list.json && pcfg_refuse(list, POSENC_ERROR_INVALID, "it has %d entries, for %d layers",
                                    (int)length, (int)reader->layers);
}

void pcfg_mark_layers(pcfg_reader *reader, pcfg_value indices, int64_t first, pcfg_kind kind) {
    for (int64_t i = 0; i < pcfg_length(indices); i++) {
        /* A model that was cut short still lists the layers that it had. */
        const int64_t layer =
            pcfg_integer(pcfg_entry(indices, i), first, first, MAX_LAYERS) - first;
        if (layer < reader->layers) {
            reader->plans[layer].kind = kind;
        }
    }
}

static bool is_pattern(pcfg_value value) {
    return json_object_is_type(value.json, json_type_string);
}

static void count_layers(pcfg_reader *reader, pcfg_value list, pcfg_value pattern) {
    if (list.json || pattern.json) {
        reader->layers = list.json ? pcfg_length(list) : (int64_t)strlen(pcfg_string(pattern, ""));
    } else {
        reader->layers = reader->family->layers;
    }
    if (reader->layers < 1 || reader->layers > MAX_LAYERS) {
        pcfg_refuse(list.json ? list : pattern, POSENC_ERROR_INVALID, "it must give 1 to %d layers",
                    MAX_LAYERS);
    }
}

static void assign_kinds(pcfg_reader *reader, pcfg_value list, pcfg_value pattern) {
    const pcfg_schedule *schedule = reader->family->schedule;
    const pcfg_value indices = pcfg_get(&reader->scope, schedule->indices_key);
    if (list.json) {
        follow_list(reader, list);
    } else if (indices.json) {
        follow_pattern(reader, NULL, "M");
        pcfg_mark_layers(reader, indices, 0, KIND_FULL);
    } else if (is_pattern(pattern)) {
        const char *letters = pcfg_string(pattern, "");
        if (letters[0] && !letters[strspn(letters, pattern_letters)]) {
            follow_pattern(reader, NULL, letters);
        } else {
            pcfg_refuse(pattern, POSENC_ERROR_INVALID, "a pattern is made of the letters %s",
                        pattern_letters);
        }
    } else if (pattern.json) {
        follow_period(reader, schedule->cycle, pcfg_integer(pattern, 1, 1, MAX_LAYERS));
    } else {
        follow_pattern(reader, schedule->prefix, schedule->cycle);
    }

    bool any_full = false;
    for (int64_t i = 0; i < reader->layers; i++) {
        any_full |= reader->plans[i].kind == KIND_FULL;
    }
    if (schedule->last == LAST_ALWAYS_FULL ||
        (!list.json && schedule->last == LAST_FULL_BY_DEFAULT) ||
        (!list.json && schedule->last == LAST_FULL_IF_NONE_IS && !any_full)) {
        reader->plans[reader->layers - 1].kind = KIND_FULL;
    }
}

void pcfg_plan_layers(pcfg_reader *reader) {
    static const pcfg_schedule uniform = {0};
    const pcfg_schedule *schedule = reader->family->schedule ? reader->family->schedule : &uniform;
    const pcfg_value list =
        pcfg_get_either(&reader->scope, schedule->list_key, schedule->list_alias);
    const pcfg_value pattern = pcfg_get(&reader->scope, schedule->pattern_key);
    if (schedule->list == LIST_COUNTS) {
        count_layers(reader, list, pattern);
    }
    reader->plans = pcfg_allocate(reader->config, (size_t)reader->layers, sizeof *reader->plans);
    if (!reader->plans) {
        return;
    }
    for (int64_t i = 0; i < reader->layers; i++) {
        reader->plans[i] = reader->usual;
        reader->plans[i].in_encoder = i < reader->encoder_layers;
        if (i >= reader->encoder_layers && reader->decoder_heads) {
            reader->plans[i].heads = reader->plans[i].key_heads = reader->decoder_heads;
            reader->plans[i].dim = reader->hidden / reader->decoder_heads;
        }
    }
    if (reader->family->schedule) {
        assign_kinds(reader, list, pattern);
    }
    for (int64_t i = 0; pcfg_has(reader, ONLY_SLIDING_LAYERS_ROTATE) && i < reader->layers; i++) {
        if (reader->plans[i].kind == KIND_FULL) {
            reader->plans[i].encodings = 0;
        }
    }
}
