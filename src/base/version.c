#include <posenc/common.h>

uint32_t posenc_version(void) {
    return POSENC_VERSION;
}
