/* A GGUF file's keys, and the few tensors that bear on positions. Faults stick in the config. */
#ifndef POSENC_CONFIG_GGUF_FILE_H
#define POSENC_CONFIG_GGUF_FILE_H

#include "bytes.h"
#include "resolve/resolver.h"

enum { GGUF_MAX_KEYS = 65536, GGUF_MAX_TENSORS = 1 << 20, GGUF_NAME_BYTES = 96 };

/* The types of a value, as the format numbers them. */
typedef enum {
    GGUF_U8,
    GGUF_I8,
    GGUF_U16,
    GGUF_I16,
    GGUF_U32,
    GGUF_I32,
    GGUF_F32,
    GGUF_BOOL,
    GGUF_STRING,
    GGUF_ARRAY,
    GGUF_U64,
    GGUF_I64,
    GGUF_F64,
    GGUF_TYPES
} pcfg_gguf_type;

/* A value stays in the file until it is asked for. */
typedef struct {
    char name[GGUF_NAME_BYTES];
    pcfg_gguf_type type; /* Of the value, or of a list's entries. */
    bool is_list;
    uint64_t length, position;
    json_object *json; /* The value, once it has been asked for. */
} pcfg_gguf_key;

typedef enum {
    TENSOR_FREQUENCY_FACTORS,
    TENSOR_SHORT_FACTORS,
    TENSOR_LONG_FACTORS,
    TENSOR_POSITION_TABLE,
    TENSOR_SECOND_T5_TABLE,
    TENSOR_PREDICTION_LAYER,
    TENSOR_ROLES,
    FACTOR_TENSORS = TENSOR_POSITION_TABLE
} pcfg_tensor_role;

typedef struct {
    const char *name; /* NULL until it is found. */
    uint32_t type;
    uint64_t columns, rows, offset;
    double *values; /* Of a tensor of factors, if it is a short row of float32. */
    bool is_read;
} pcfg_gguf_tensor;

typedef struct {
    posenc_config *config;
    pcfg_source *source; /* Which reads the keys. */
    pcfg_bytes bytes;
    const char *path; /* NULL for bytes in memory. */
    pcfg_gguf_key *keys;
    size_t key_count;
    char prefix[GGUF_NAME_BYTES]; /* What each name that is asked for starts with: "llama." */
    pcfg_gguf_tensor tensors[TENSOR_ROLES];
    int64_t shards, shards_read;
} pcfg_gguf;

static inline bool pcfg_gguf_ok(const pcfg_gguf *file) {
    return file->config->fault.status == POSENC_OK;
}

/* front_end.c: fills a description as llama.cpp would run the file, and frees the buffer of
 * `bytes`. `path` leads to any further shards, and `architecture` replaces the file's own. Either
 * may be NULL. */
void pcfg_read_gguf(pcfg_bytes bytes, const char *path, const char *architecture);

/* header.c */

void pcfg_gguf_read_header(pcfg_gguf *file);
void pcfg_gguf_release(pcfg_gguf *file);
/* The bytes of a number, or the fewest of a string or a list. */
size_t pcfg_gguf_width(pcfg_gguf_type type);

/* tensors.c */

/* Returns TENSOR_ROLES for a name that has no bearing on positions. */
pcfg_tensor_role pcfg_role_of(pcfg_text name);
void pcfg_gguf_read_tensors(pcfg_gguf *file, uint64_t count);

/* shards.c */

/* Refuses any shard of a split model but the first, which alone has the keys. */
void pcfg_gguf_require_first_shard(pcfg_gguf *file);
/* Returns the tensor, or NULL if the model has none. Opens further shards until it knows. */
const pcfg_gguf_tensor *pcfg_gguf_tensor_for(pcfg_gguf *file, pcfg_tensor_role role);

/* keys.c */

/* Makes `source` read the file's keys. Only the file that it was last given can be read. */
void pcfg_gguf_attach(pcfg_gguf *file, pcfg_source *source);
/* The value of a key with a static name. */
pcfg_value pcfg_gguf_get(pcfg_gguf *file, const char *name);
int64_t pcfg_gguf_integer(pcfg_gguf *file, const char *name, int64_t fallback, int64_t least,
                          int64_t most);

/* factors.c: adds the file's tensors of factors to a rotation. */
void pcfg_gguf_add_factors(pcfg_rules *rules, posenc_rope_options *options);

#endif
