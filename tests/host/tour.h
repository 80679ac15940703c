/* Every call that takes tensors, at a chosen width: in each layout, operation and type. */
#ifndef TESTS_HOST_TOUR_H
#define TESTS_HOST_TOUR_H

#include "support/support.h"

struct tour;

/* Creates the handles and views, which live until end_case(). The views' values do not depend on
 * the rounding mode. */
const struct tour *new_tour(int32_t isa, int64_t width);

/* Makes the calls on the calling thread, and returns how many failed. It asserts nothing and
 * allocates nothing itself. `error` describes the last failure. */
int run_tour(const struct tour *tour, posenc_error *error);

/* The same for one of the tour's calls, from 0 to below its length. */
int run_tour_call(const struct tour *tour, int call, posenc_error *error);
int tour_length(const struct tour *tour);

void assert_same_outputs(const struct tour *a, const struct tour *b);

#endif
