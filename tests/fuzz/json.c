/* Any text, as a config.json. */
#include "config.h"

#include <posenc/config.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_as((const char *)data, size, NULL);
    /* The length picks a family too, which is far likelier than spelling its name. */
    read_as((const char *)data, size, posenc_config_family(size % 384));
    return 0;
}
