/* Assertions about statuses, numbers and views. Each names the first thing that is wrong. */
#ifndef TESTS_SUPPORT_CHECKS_H
#define TESTS_SUPPORT_CHECKS_H

#include "harness.h"
#include "tensor.h"

/* Pass &last_error to the call inside assert_ok() and assert_refused(). */
extern posenc_error last_error;

/* The call succeeds, and leaves last_error alone. */
#define assert_ok(call) (reset_last_error(), check_ok(HERE, call))

/* The call returns `status`, which last_error repeats with a message that contains `cause`.
 * Parts of `cause` that are separated by "|" must all be there. */
#define assert_refused(call, status, cause)                                                        \
    (reset_last_error(), check_refused(HERE, call, status, cause))

/* A NaN is near nothing, and an infinity is near itself. */
#define assert_near(actual, expected, tolerance) check_near(HERE, actual, expected, tolerance)
#define assert_relative(actual, expected, tolerance)                                               \
    check_relative(HERE, actual, expected, tolerance)

/* The view holds `expected`, in token-major order, within `tolerance` plus a 16-bit rounding. */
#define assert_values(view, expected, tolerance) check_values(HERE, view, expected, tolerance)

/* As that, for one row, with a tolerance for each channel. */
#define assert_row(view, row, expected, tolerances) check_row(HERE, view, row, expected, tolerances)

/* Views of one shape and type hold the same bits, except for the payloads and signs of NaNs. */
#define assert_same_bits(a, b) check_same_bits(HERE, a, b)

/* No element of a view of guarded memory has been written. */
#define assert_untouched(view) check_untouched(HERE, view)

/* Nothing has been written in the view's guarded buffer but the view's own elements. */
#define assert_gaps_untouched(view) check_gaps_untouched(HERE, view)

void reset_last_error(void);
void check_ok(struct site site, posenc_status status);
void check_refused(struct site site, posenc_status status, posenc_status expected,
                   const char *cause);
void check_near(struct site site, double actual, double expected, double tolerance);
void check_relative(struct site site, double actual, double expected, double tolerance);
void check_values(struct site site, const posenc_tensor *view, const double *expected,
                  double tolerance);
void check_row(struct site site, const posenc_tensor *view, struct row row, const double *expected,
               const double *tolerances);
void check_same_bits(struct site site, const posenc_tensor *a, const posenc_tensor *b);
void check_untouched(struct site site, const posenc_tensor *view);
void check_gaps_untouched(struct site site, const posenc_tensor *view);

#endif
