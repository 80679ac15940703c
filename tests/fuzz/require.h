/* What the fuzzers hold every call to. */
#ifndef TESTS_FUZZ_REQUIRE_H
#define TESTS_FUZZ_REQUIRE_H

#include <posenc/common.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(bool holds, const char *promise) {
    if (!holds) {
        fprintf(stderr, "Broken: %s\n", promise);
        abort();
    }
}

/* `error` was zero before the call, and is zero again after this. */
static inline bool succeeded(posenc_status status, posenc_error *error) {
    require(error->status == status, "the error has the status that was returned");
    require(memchr(error->message, 0, sizeof error->message), "a message ends");
    require((error->message[0] == 0) == (status == POSENC_OK), "just a failure has a message");
    *error = (posenc_error){0};
    return status == POSENC_OK;
}

#endif
