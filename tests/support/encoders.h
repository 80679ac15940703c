/* Every encoder behind one interface, for the promises that they all make. */
#ifndef TESTS_SUPPORT_ENCODERS_H
#define TESTS_SUPPORT_ENCODERS_H

#include <posenc/common.h>

#include <stdbool.h>

enum { MAX_ENCODER_HEADS = 64, T5_BUCKETS = 32 };

/* What a handle must accept. Each encoder takes the fields that it has a use for. */
struct encoder_setup {
    int32_t threads, isa;
    int64_t heads, dim;
    int64_t positions; /* Rows of a learned table. 0: its default. */
    /* The options' `size` is their sizeof plus this, and the 8 bytes after them hold `tail`. */
    int32_t extra_size;
    uint64_t tail;
};

struct encoder {
    const char *name;
    /* A NULL `setup` passes NULL options. */
    posenc_status (*create)(const struct encoder_setup *setup, void **handle, posenc_error *error);
    posenc_status (*apply)(const void *handle, const posenc_tensor *in, const posenc_tensor *out,
                           int64_t offset, posenc_error *error);
    posenc_status (*apply_ex)(const void *handle, const posenc_tensor *in, const posenc_tensor *out,
                              const posenc_call *call, posenc_error *error);
    void (*destroy)(void *handle);
    int32_t added_size; /* Bytes that its options have gained since release 1.0. */
    bool needs_input;   /* A NULL `in` is an error. */
    bool has_keys;      /* It reads `key_offset` and `key_ids`. */
    bool has_slots;     /* It reads `slots`. */
    bool has_width;     /* The views' `dim` must be the handle's. */
    bool makes_scores;  /* `in` is both Q and K, and only min(seq, dim) channels are written. */
};

/* Ends with an entry that has no name. */
extern const struct encoder encoders[];

/* A handle that lives until end_case(). */
const void *new_handle(const struct encoder *encoder, struct encoder_setup setup);

#endif
