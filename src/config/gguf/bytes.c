#include "bytes.h"

#include <errno.h>
#include <string.h>

pcfg_bytes pcfg_bytes_in_memory(posenc_config *config, const void *data, size_t size) {
    return (pcfg_bytes){.config = config, .size = size, .window = data, .window_end = size};
}

pcfg_bytes pcfg_bytes_in_file(posenc_config *config, FILE *file) {
    const int64_t size = fseeko(file, 0, SEEK_END) == 0 ? ftello(file) : -1;
    if (size < 0) {
        pcfg_fail(&config->fault, POSENC_ERROR_IO,
                  "cannot seek in the GGUF file (%s): give a regular file, not a pipe",
                  strerror(errno));
    }
    uint8_t *buffer = pcfg_allocate(config, GGUF_WINDOW_BYTES, 1);
    return (pcfg_bytes){
        .config = config, .size = (uint64_t)size, .window = buffer, .file = file, .buffer = buffer};
}

static bool move_window(pcfg_bytes *bytes, size_t count) {
    const uint64_t left = bytes->size - bytes->position;
    if (count > left) {
        return pcfg_fail(&bytes->config->fault, POSENC_ERROR_INVALID,
                         "the GGUF file is cut short: it ends at byte %llu, within %s",
                         (unsigned long long)bytes->size, pcfg_quote(bytes->subject).text);
    }
    const size_t length = left < GGUF_WINDOW_BYTES ? (size_t)left : GGUF_WINDOW_BYTES;
    if (fseeko(bytes->file, (off_t)bytes->position, SEEK_SET) != 0 ||
        fread(bytes->buffer, 1, length, bytes->file) != length) {
        return pcfg_fail(&bytes->config->fault, POSENC_ERROR_IO, "cannot read the GGUF file (%s)",
                         feof(bytes->file) ? "it has shrunk" : strerror(errno));
    }
    bytes->window_start = bytes->position;
    bytes->window_end = bytes->position + length;
    return true;
}

const uint8_t *pcfg_take(pcfg_bytes *bytes, size_t count) {
    const uint64_t start = bytes->position;
    const bool is_at_hand = start >= bytes->window_start && start + count <= bytes->window_end;
    if (!pcfg_bytes_ok(bytes) || !(is_at_hand || move_window(bytes, count))) {
        return NULL;
    }
    bytes->position += count;
    return bytes->window + (start - bytes->window_start);
}

/* Written out, so that for a string's length it compiles to one load. */
static inline uint64_t take_unsigned(pcfg_bytes *bytes, size_t width) {
    const uint8_t *start = pcfg_take(bytes, width);
    uint8_t b[8] = {0};
    if (start) {
        memcpy(b, start, width);
    }
    return b[0] | (uint64_t)b[1] << 8 | (uint64_t)b[2] << 16 | (uint64_t)b[3] << 24 |
           (uint64_t)b[4] << 32 | (uint64_t)b[5] << 40 | (uint64_t)b[6] << 48 |
           (uint64_t)b[7] << 56;
}

uint64_t pcfg_take_unsigned(pcfg_bytes *bytes, size_t width) {
    return take_unsigned(bytes, width);
}

double pcfg_take_float(pcfg_bytes *bytes, size_t width) {
    const union {
        uint64_t bits;
        double value;
    } wide = {pcfg_take_unsigned(bytes, width)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return width == sizeof(double) ? wide.value : narrow.value;
}

uint64_t pcfg_take_count(pcfg_bytes *bytes, uint64_t each, const char *things) {
    const uint64_t count = take_unsigned(bytes, 8);
    const uint64_t limit = (uint64_t)GGUF_MAX_HEADER_MIB << 20;
    const uint64_t end = count > UINT32_MAX ? UINT64_MAX : bytes->position + count * each;
    if (end > bytes->size) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file is cut short or corrupt: %s claims %llu %s, and %llu bytes follow",
                  pcfg_quote(bytes->subject).text, (unsigned long long)count, things,
                  (unsigned long long)(bytes->size - bytes->position));
    } else if (end > limit) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_RANGE,
                  "the GGUF file's header would pass %d MiB: %s claims %llu %s",
                  GGUF_MAX_HEADER_MIB, pcfg_quote(bytes->subject).text, (unsigned long long)count,
                  things);
    }
    return pcfg_bytes_ok(bytes) ? count : 0;
}

void pcfg_take_string(pcfg_bytes *bytes, char *text, size_t capacity) {
    const uint64_t length = pcfg_take_count(bytes, 1, "bytes of text");
    const size_t room = capacity - sizeof "...", kept = length < room ? (size_t)length : room;
    const uint8_t *start = pcfg_take(bytes, kept);
    text[0] = '\0';
    if (start) {
        memcpy(text, start, kept);
        text[kept] = '\0';
        if (strlen(text) != length) {
            memcpy(text + strlen(text), "...", sizeof "...");
        }
        bytes->position += length - kept;
    }
}
