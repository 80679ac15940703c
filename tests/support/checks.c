#include "checks.h"

#include "dtype.h"
#include "guarded.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ELEMENT_FORMAT "[%" PRId64 "][%" PRId64 "][%" PRId64 "][%" PRId64 "]"

posenc_error last_error;

/* The index of the first byte that was written, or `size`. */
static size_t first_touched(const void *bytes, size_t size) {
    size_t i = 0;
    while (i < size && ((const unsigned char *)bytes)[i] == UNTOUCHED_BYTE) {
        i++;
    }
    return i;
}

static size_t row_size(const posenc_tensor *view) {
    return (size_t)bytes_of(view->dtype, view->dim);
}

void reset_last_error(void) {
    memset(&last_error, UNTOUCHED_BYTE, sizeof last_error);
}

void check_ok(struct site site, posenc_status status) {
    if (status != POSENC_OK) {
        fail_at(site, "Refused with status %d: %.252s", status, last_error.message);
    }
    if (first_touched(&last_error, sizeof last_error) < sizeof last_error) {
        fail_at(site, "A call that succeeded wrote to its error.");
    }
}

void check_refused(struct site site, posenc_status status, posenc_status expected,
                   const char *cause) {
    const char *message = last_error.message;
    if (status == POSENC_OK) {
        fail_at(site, "Accepted, but should fail with status %d for \"%s\".", expected, cause);
    }
    if (last_error.status != status || !memchr(message, '\0', sizeof last_error.message)) {
        fail_at(site, "Status %d was returned, but the error was not filled in.", status);
    }
    if (status != expected) {
        fail_at(site, "Status %d, not %d: %s", status, expected, message);
    }
    for (const char *part = cause; *part;) {
        size_t length = strcspn(part, "|");
        char wanted[sizeof last_error.message];
        snprintf(wanted, sizeof wanted, "%.*s", (int)length, part);
        if (!strstr(message, wanted)) {
            fail_at(site, "The message does not name \"%.*s\": %s", (int)length, part, message);
        }
        part += length + (part[length] == '|');
    }
}

static bool is_near(double actual, double expected, double tolerance) {
    return actual == expected || (isfinite(expected) && fabs(actual - expected) <= tolerance);
}

void check_near(struct site site, double actual, double expected, double tolerance) {
    if (!is_near(actual, expected, tolerance)) {
        fail_at(site, "%.17g is not within %.3g of %.17g.", actual, tolerance, expected);
    }
}

void check_relative(struct site site, double actual, double expected, double tolerance) {
    check_near(site, actual, expected, tolerance * fabs(expected));
}

static void check_element(struct site site, const posenc_tensor *view, struct row row, int64_t d,
                          double expected, double tolerance) {
    double actual = get_element(view, row.batch, row.seq, row.head, d);
    tolerance += narrowing_error(view->dtype, fabs(expected) + tolerance);
    if (!is_near(actual, expected, tolerance)) {
        fail_at(site, "%s element " ELEMENT_FORMAT " is %.9g, not %.9g: off by %.3g, above %.3g.",
                dtype_name(view->dtype), row.batch, row.seq, row.head, d, actual, expected,
                fabs(actual - expected), tolerance);
    }
}

void check_values(struct site site, const posenc_tensor *view, const double *expected,
                  double tolerance) {
    for (int64_t i = 0; i < row_count(view); i++) {
        struct row row = row_at(view, i);
        for (int64_t d = 0; d < view->dim; d++) {
            check_element(site, view, row, d, expected[i * view->dim + d], tolerance);
        }
    }
}

void check_row(struct site site, const posenc_tensor *view, struct row row, const double *expected,
               const double *tolerances) {
    for (int64_t d = 0; d < view->dim; d++) {
        check_element(site, view, row, d, expected[d], tolerances[d]);
    }
}

void check_same_bits(struct site site, const posenc_tensor *a, const posenc_tensor *b) {
    if (a->dtype != b->dtype || a->batch != b->batch || a->seq != b->seq || a->heads != b->heads ||
        a->dim != b->dim) {
        fail_at(site, "The views differ in shape or type.");
    }
    for (int64_t i = 0; i < row_count(a); i++) {
        struct row row = row_at(a, i);
        if (memcmp(row_address(a, row), row_address(b, row), row_size(a)) == 0) {
            continue;
        }
        for (int64_t d = 0; d < a->dim; d++) {
            double x = get_element(a, row.batch, row.seq, row.head, d);
            double y = get_element(b, row.batch, row.seq, row.head, d);
            if (!(isnan(x) && isnan(y)) && (x != y || !signbit(x) != !signbit(y))) {
                fail_at(site, "%s element " ELEMENT_FORMAT " is %a in one view, %a in the other.",
                        dtype_name(a->dtype), row.batch, row.seq, row.head, d, x, y);
            }
        }
    }
}

void check_untouched(struct site site, const posenc_tensor *view) {
    for (int64_t i = 0; i < row_count(view); i++) {
        struct row row = row_at(view, i);
        size_t byte = first_touched(row_address(view, row), row_size(view));
        if (byte < row_size(view)) {
            fail_at(site, "Element " ELEMENT_FORMAT " was written.", row.batch, row.seq, row.head,
                    (int64_t)(byte / dtype_size(view->dtype)));
        }
    }
}

void check_gaps_untouched(struct site site, const posenc_tensor *view) {
    struct span buffer = guarded_span_of(view->data);
    ptrdiff_t origin = (unsigned char *)view->data - buffer.bytes;
    unsigned char *gaps = malloc(buffer.size);
    if (!gaps) {
        fail_at(site, "Cannot allocate %zu bytes.", buffer.size);
    }
    posenc_tensor shadow = *view;
    shadow.data = (unsigned char *)memcpy(gaps, buffer.bytes, buffer.size) + origin;
    for (int64_t i = 0; i < row_count(view); i++) {
        memset(row_address(&shadow, row_at(view, i)), UNTOUCHED_BYTE, row_size(view));
    }
    size_t byte = first_touched(gaps, buffer.size);
    free(gaps);
    if (byte < buffer.size) {
        fail_at(site, "A byte outside the view was written, %td from its data.",
                (ptrdiff_t)byte - origin);
    }
}
