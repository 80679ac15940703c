/* The list of tensors: checks that the file holds them all, and reads those of factors. */
#include "file.h"

#include <string.h>

enum { MAX_DIMENSIONS = 4, TYPE_FLOAT32 = 0 };

/* The last follows the number of a block, and so may stand in a file more than once. */
static const char *const tensor_names[TENSOR_ROLES] = {
    [TENSOR_FREQUENCY_FACTORS] = "rope_freqs.weight",
    [TENSOR_SHORT_FACTORS] = "rope_factors_short.weight",
    [TENSOR_LONG_FACTORS] = "rope_factors_long.weight",
    [TENSOR_POSITION_TABLE] = "position_embd.weight",
    [TENSOR_SECOND_T5_TABLE] = "enc.blk.1.attn_rel_b.weight",
    [TENSOR_PREDICTION_LAYER] = "nextn.eh_proj.weight"};

/* The values and bytes in a block of each of ggml's types, by its number. */
static const struct {
    uint16_t values, bytes;
} blocks[] = {
    [0] = {1, 4},      [1] = {1, 2},      [2] = {32, 18},    [3] = {32, 20},    [6] = {32, 22},
    [7] = {32, 24},    [8] = {32, 34},    [9] = {32, 36},    [10] = {256, 84},  [11] = {256, 110},
    [12] = {256, 144}, [13] = {256, 176}, [14] = {256, 210}, [15] = {256, 292}, [16] = {256, 66},
    [17] = {256, 74},  [18] = {256, 98},  [19] = {256, 50},  [20] = {32, 18},   [21] = {256, 110},
    [22] = {256, 82},  [23] = {256, 136}, [24] = {1, 1},     [25] = {1, 2},     [26] = {1, 4},
    [27] = {1, 8},     [28] = {1, 8},     [29] = {256, 56},  [30] = {1, 2},     [34] = {256, 54},
    [35] = {256, 66},  [39] = {32, 17},   [40] = {64, 36},   [41] = {128, 18},  [42] = {64, 18},
    [43] = {1, 1}};

/* Sizes saturate here, far beyond any file, so that their sums cannot overflow. */
static const uint64_t too_large = (uint64_t)1 << 62;

static uint64_t product(uint64_t a, uint64_t b) {
    return b != 0 && a > too_large / b ? too_large : a * b;
}

/* A type that is newer than this table takes at least a bit for each value. */
static uint64_t end_of(const pcfg_gguf_tensor *tensor) {
    const bool is_known = tensor->type < PCFG_COUNT(blocks) && blocks[tensor->type].values;
    const uint64_t row = is_known ? product(tensor->columns / blocks[tensor->type].values,
                                            blocks[tensor->type].bytes)
                                  : tensor->columns / 8;
    return product(tensor->offset, 1) + product(row, tensor->rows);
}

static pcfg_gguf_tensor take_tensor(pcfg_bytes *bytes, const char *name, uint64_t alignment) {
    pcfg_gguf_tensor tensor = {.columns = 1, .rows = 1};
    const uint64_t dimensions = pcfg_take_unsigned(bytes, 4);
    for (uint64_t i = 0; i < dimensions && i < MAX_DIMENSIONS; i++) {
        uint64_t *size = i == 0 ? &tensor.columns : &tensor.rows;
        *size = product(*size, pcfg_take_unsigned(bytes, 8));
    }
    tensor.type = (uint32_t)pcfg_take_unsigned(bytes, 4);
    tensor.offset = pcfg_take_unsigned(bytes, 8);
    const char *flaw = !name[0]                      ? "no name"
                       : dimensions > MAX_DIMENSIONS ? "more than 4 dimensions"
                       : tensor.offset % alignment   ? "an offset that is not aligned"
                                                     : NULL;
    if (flaw) {
        pcfg_fail(&bytes->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file is corrupt: the tensor \"%s\" has %s", pcfg_quote(name).text,
                  flaw);
    }
    return tensor;
}

pcfg_tensor_role pcfg_role_of(pcfg_text name) {
    pcfg_tensor_role role = 0;
    while (role < TENSOR_ROLES && !pcfg_same_text(name, pcfg_text_of(tensor_names[role]))) {
        role++;
    }
    return role;
}

static void note_role(pcfg_gguf *file, const char *name, pcfg_gguf_tensor tensor) {
    const char *in_block = strstr(name, ".nextn.");
    const pcfg_tensor_role role = pcfg_role_of(pcfg_text_of(in_block ? in_block + 1 : name));
    if (role == TENSOR_ROLES) {
        return;
    }
    if (file->tensors[role].name && !in_block) {
        pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file has two tensors named %s", name);
    }
    tensor.name = tensor_names[role];
    file->tensors[role] = tensor;
}

static void read_factors(pcfg_gguf *file, pcfg_gguf_tensor *tensor, uint64_t data_start) {
    if (!tensor->name || tensor->type != TYPE_FLOAT32 || tensor->rows != 1 ||
        tensor->columns == 0 || tensor->columns > MAX_HEAD_DIM / 2) {
        return;
    }
    tensor->values = pcfg_allocate(file->config, (size_t)tensor->columns, sizeof *tensor->values);
    file->bytes.position = data_start + tensor->offset;
    for (uint64_t i = 0; tensor->values && i < tensor->columns; i++) {
        tensor->values[i] = pcfg_take_float(&file->bytes, sizeof(float));
    }
}

void pcfg_gguf_read_tensors(pcfg_gguf *file, uint64_t count) {
    pcfg_bytes *bytes = &file->bytes;
    const uint64_t list_start = bytes->position;
    const uint64_t alignment =
        (uint64_t)pcfg_gguf_integer(file, "general.alignment", 32, 1, 1 << 30);
    if (alignment & (alignment - 1)) {
        const pcfg_value value = pcfg_gguf_get(file, "general.alignment");
        pcfg_refuse(&value, POSENC_ERROR_INVALID, "it must be a power of two");
    }
    bytes->position = list_start;
    bytes->subject = "the list of tensors";
    uint64_t data_bytes = 0;
    for (uint64_t i = 0; i < count && pcfg_gguf_ok(file); i++) {
        char name[GGUF_NAME_BYTES];
        pcfg_take_string(bytes, name, sizeof name);
        const pcfg_gguf_tensor tensor = take_tensor(bytes, name, alignment);
        const uint64_t end = end_of(&tensor);
        data_bytes = end > data_bytes ? end : data_bytes;
        note_role(file, name, tensor);
    }
    const uint64_t data_start = (bytes->position + alignment - 1) / alignment * alignment;
    const uint64_t data_end = data_start + data_bytes;
    if (count > 0 && data_end > bytes->size) {
        pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID,
                  "the GGUF file is cut short: it has %llu bytes, and its tensors end at %llu",
                  (unsigned long long)bytes->size, (unsigned long long)data_end);
    }
    for (int role = 0; role < FACTOR_TENSORS && pcfg_gguf_ok(file); role++) {
        read_factors(file, &file->tensors[role], data_start);
    }
}
