#include "draw.h"

#include "require.h"

enum { MAX_BLOCKS = 256, FIRST_RARE_BYTE = 252 };

static const uint8_t *bytes;
static size_t bytes_left;
static void *blocks[MAX_BLOCKS];
static int block_count;

void start_drawing(const uint8_t *data, size_t size) {
    bytes = data;
    bytes_left = size;
}

/* A third of it is zero, and few bytes are wild, or nearly every call would be refused. */
void start_drawing_noise(uint64_t seed) {
    static uint8_t noise[1024];
    for (size_t i = 0; i < sizeof noise; i++) {
        seed = (seed ^ seed >> 29) * 6364136223846793005U + 1442695040888963407U;
        const uint8_t byte = (uint8_t)(seed >> 56);
        const bool is_tamed = byte >= FIRST_RARE_BYTE && (seed >> 40) % 4 != 0;
        noise[i] = is_tamed || (seed >> 24) % 3 == 0 ? 0 : byte;
    }
    start_drawing(noise, sizeof noise);
}

void finish_drawing(void) {
    while (block_count > 0) {
        free(blocks[--block_count]);
    }
}

void *scratch(size_t size) {
    require(block_count < MAX_BLOCKS, "the fuzzer has room for its blocks");
    return blocks[block_count++] = calloc(size ? size : 1, 1);
}

static uint8_t next_byte(void) {
    if (bytes_left == 0) {
        return 0;
    }
    bytes_left--;
    return *bytes++;
}

static uint64_t next_word(void) {
    uint64_t word = 0;
    for (int i = 0; i < 8; i++) {
        word = word << 8 | next_byte();
    }
    return word;
}

int draw_below(int count) {
    return next_byte() % count;
}

bool draw_rarely(void) {
    return next_byte() >= FIRST_RARE_BYTE;
}

/* Limits lie beside powers of two. */
static int64_t wild_int(void) {
    const int shift = draw_below(72);
    if (shift >= 64) {
        return (int64_t)next_word();
    }
    const uint64_t near = ((uint64_t)1 << shift) + (uint64_t)draw_below(5) - 2;
    return (int64_t)(draw_below(2) ? 0 - near : near);
}

int64_t draw_int(int64_t first, int64_t last) {
    const uint8_t byte = next_byte();
    return byte >= FIRST_RARE_BYTE ? wild_int() : first + byte % (last - first + 1);
}

int32_t draw_int32(int32_t first, int32_t last) {
    return (int32_t)draw_int(first, last);
}

int64_t draw_usually(int64_t usual) {
    return draw_int(usual, usual);
}

uint32_t draw_size(size_t size) {
    return (uint32_t)(draw_rarely() ? size - 4 * (size_t)draw_below((int)size / 4 + 1) : size);
}

double draw_real(double step) {
    const uint8_t byte = next_byte();
    if (byte < FIRST_RARE_BYTE) {
        return step * (byte % 32);
    }
    const uint64_t word = next_word();
    double value;
    memcpy(&value, &word, sizeof value);
    return byte % 2 ? value : (double)wild_int();
}
