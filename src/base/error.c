#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void penc_report(posenc_error *error, posenc_status status, const char *format, ...) {
    if (!error) {
        return;
    }
    error->status = status;
    va_list arguments;
    va_start(arguments, format);
    // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misreported when files are batched
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}
