/* The parts that a model has beside its text model, or within it. */
#include "family.h"
#include "hooks.h"

const pcfg_tower pcfg_towers[] = {
    {"encoder", .of = "mt5 t5 umt5", .layer_hook = pcfg_keep_encoder_layers},
    {"decoder", .of = "mt5 t5 umt5", .layer_hook = pcfg_keep_decoder_layers},
    {0}};
