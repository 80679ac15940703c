/* Any text, as a config.json. */
#include "config.h"
#include "draw.h"

#include <posenc/config.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static size_t families = 1;
    while (posenc_config_family(families)) {
        families++;
    }
    /* The length, which any mutation may change, picks the segments. It picks a family too, which
       is far likelier than spelling its name. */
    start_drawing_noise(size);
    read_as((const char *)data, size, NULL);
    read_as((const char *)data, size, posenc_config_family(size % families));
    return 0;
}
