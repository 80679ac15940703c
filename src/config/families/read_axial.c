/* The pairs that a diffusion model gives to each axis. */
#include "hooks.h"
#include "json/reader.h"

void pcfg_read_axes_dims(pcfg_reader *reader) {
    const pcfg_value list = pcfg_get(&reader->scope, "axes_dims_rope");
    const int64_t count = pcfg_length(list);
    int64_t channels = 0;
    bool are_even = true;
    for (int64_t i = 0; i < count && i < MAX_AXES; i++) {
        const int64_t width = pcfg_integer(pcfg_entry(list, i), 0, 0, MAX_ROTARY_DIM);
        reader->axial_sections[reader->axial_count++] = (int32_t)(width / 2);
        are_even &= width % 2 == 0;
        channels += width;
    }
    if (count > MAX_AXES || !are_even || channels != reader->usual.dim) {
        pcfg_refuse(list, POSENC_ERROR_INVALID,
                    "it must hold at most %d even widths that add up to a head's %d channels",
                    MAX_AXES, (int)reader->usual.dim);
    }
}

/* The blocks with one stream follow those with two. */
void pcfg_read_axes_dims_and_single_layers(pcfg_reader *reader) {
    pcfg_read_axes_dims(reader);
    reader->layers += pcfg_integer(pcfg_get(&reader->scope, "num_single_layers"), 0, 0,
                                   MAX_LAYERS - reader->layers);
}

/* Time takes what rows and columns leave. */
void pcfg_share_pairs_in_thirds(pcfg_reader *reader) {
    const int32_t pairs = (int32_t)(reader->usual.dim / 2), third = pairs / 3;
    reader->axial_sections[0] = pairs - 2 * third;
    reader->axial_sections[1] = reader->axial_sections[2] = third;
    reader->axial_count = 3;
}
