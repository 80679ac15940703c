/* A model that is split into files named NAME-00001-of-00003.gguf and so on. */
#include "file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SHARDS = 65535, SHOWN_NAME_BYTES = 64 };

typedef struct {
    char text[32];
} shard_ending;

static shard_ending ending_of(const pcfg_gguf *file, int64_t index) {
    shard_ending ending;
    snprintf(ending.text, sizeof ending.text, "-%05d-of-%05d.gguf", (int)index + 1,
             (int)file->shards);
    return ending;
}

/* Returns the path of shard `wanted`, which the caller frees, if the file has the name of `own`. */
static char *path_of(pcfg_gguf *file, int64_t own, int64_t wanted) {
    const size_t length = file->path ? strlen(file->path) : 0;
    const size_t ending = strlen(ending_of(file, own).text);
    if (!file->path || length < ending ||
        strcmp(file->path + length - ending, ending_of(file, own).text) != 0) {
        return NULL;
    }
    char *path = pcfg_allocate(file->config, length + 1, 1);
    if (path) {
        memcpy(path, file->path, length + 1);
        memcpy(path + length - ending, ending_of(file, wanted).text, ending + 1);
    }
    return path;
}

/* The end of a name is what tells the shards apart. */
static pcfg_excerpt name_in(const char *path) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const size_t length = strlen(name);
    return pcfg_quote(length > SHOWN_NAME_BYTES ? name + length - SHOWN_NAME_BYTES : name);
}

void pcfg_gguf_require_first_shard(pcfg_gguf *file) {
    file->shards = pcfg_gguf_integer(file, "split.count", 1, 0, MAX_SHARDS);
    file->shards_read = 1;
    const int64_t own =
        file->shards > 1 ? pcfg_gguf_integer(file, "split.no", 0, 0, file->shards - 1) : 0;
    if (own > 0) {
        char *path = path_of(file, own, 0);
        pcfg_fail(&file->config->fault, POSENC_ERROR_INVALID,
                  "this is shard %d of %d of a GGUF model; give the first, %s%s", (int)own + 1,
                  (int)file->shards, path ? "" : "whose name ends in ",
                  name_in(path ? path : ending_of(file, 0).text).text);
        free(path);
    }
}

static void take_tensors_from(pcfg_gguf *file, FILE *stream, int64_t index) {
    pcfg_gguf shard = {.config = file->config, .bytes = pcfg_bytes_in_file(file->config, stream)};
    pcfg_gguf_attach(&shard, file->source);
    pcfg_gguf_read_header(&shard);
    const pcfg_value number = pcfg_gguf_get(&shard, "split.no");
    pcfg_integer(pcfg_require(&number), index, index, index);
    pcfg_gguf_attach(file, file->source);
    for (int role = 0; role < TENSOR_ROLES; role++) {
        if (!file->tensors[role].name) {
            file->tensors[role] = shard.tensors[role];
            shard.tensors[role].values = NULL;
        }
    }
    pcfg_gguf_release(&shard);
}

static void read_shard(pcfg_gguf *file, int64_t index) {
    posenc_error *fault = &file->config->fault;
    char *path = path_of(file, 0, index);
    if (!path) {
        pcfg_fail(fault, POSENC_ERROR_INVALID,
                  "the GGUF model has %d shards, and a later one may hold a tensor of its "
                  "positions; load the first from a path that ends in %s, beside the others",
                  (int)file->shards, ending_of(file, 0).text);
        return;
    }
    FILE *stream = fopen(path, "rb");
    if (stream) {
        take_tensors_from(file, stream, index);
        fclose(stream);
    } else {
        pcfg_fail(fault, errno == ENOMEM ? POSENC_ERROR_MEMORY : POSENC_ERROR_IO,
                  "cannot read it (%s), and it may hold a tensor of the model's positions",
                  strerror(errno));
    }
    if (!pcfg_gguf_ok(file)) {
        const posenc_error cause = *fault;
        fault->status = POSENC_OK;
        pcfg_fail(fault, cause.status, "the shard %s: %s", name_in(path).text, cause.message);
    }
    free(path);
}

const pcfg_gguf_tensor *pcfg_gguf_tensor_for(pcfg_gguf *file, pcfg_tensor_role role) {
    pcfg_gguf_tensor *tensor = &file->tensors[role];
    while (!tensor->name && file->shards_read < file->shards && pcfg_gguf_ok(file)) {
        read_shard(file, file->shards_read++);
    }
    tensor->is_read = true;
    return tensor->name && pcfg_gguf_ok(file) ? tensor : NULL;
}
