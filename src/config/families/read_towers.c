/* Turns the plan of a whole model into that of one of its towers. */
#include "hooks.h"
#include "json/reader.h"

#include <string.h>

void pcfg_keep_encoder_layers(pcfg_reader *reader) {
    reader->layers = reader->encoder_layers;
}

void pcfg_keep_decoder_layers(pcfg_reader *reader) {
    reader->layers -= reader->encoder_layers;
    memmove(reader->plans, reader->plans + reader->encoder_layers,
            (size_t)reader->layers * sizeof *reader->plans);
    if (reader->layers == 0) {
        pcfg_fail(reader->scope.fault, POSENC_ERROR_UNSUPPORTED, "it has no layers");
    }
}
