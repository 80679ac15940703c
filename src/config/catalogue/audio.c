/* Speech and audio models. */
#include "catalogue.h"

// clang-format off
const pcfg_entry pcfg_audio_families[] = {
    {NAMES("voxtral_realtime_encoder"), ""},
    {0}};
