/* Failing with a status and a message. */
#ifndef PENC_BASE_ERROR_H
#define PENC_BASE_ERROR_H

#include <inttypes.h>

#include <posenc/common.h>

#include "base/compiler.h"

void penc_report(posenc_error *error, posenc_status status, const char *format, ...)
    PENC_REPORTER(3, 4);

/* Macros, so that compilers and analysers see that the result is never POSENC_OK. */
#define PENC_FAIL(error, status, ...) (penc_report(error, status, __VA_ARGS__), (status))
#define PENC_INVALID(error, ...) PENC_FAIL(error, POSENC_ERROR_INVALID, __VA_ARGS__)
#define PENC_RANGE(error, ...) PENC_FAIL(error, POSENC_ERROR_RANGE, __VA_ARGS__)
#define PENC_UNSUPPORTED(error, ...) PENC_FAIL(error, POSENC_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Returns from the calling function if the expression fails. */
#define PENC_TRY(expression)                                                                       \
    do {                                                                                           \
        const posenc_status tried = (expression);                                                  \
        if (PENC_UNLIKELY(tried != POSENC_OK)) {                                                   \
            return tried;                                                                          \
        }                                                                                          \
    } while (0)

#define PENC_TRY_NOT_NULL(pointer, error)                                                          \
    PENC_TRY((pointer) ? POSENC_OK : PENC_INVALID(error, "%s is NULL", #pointer))

#endif
