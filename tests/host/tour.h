/* Every call that takes tensors, at a chosen width: in each layout, operation and type. */
#ifndef TESTS_HOST_TOUR_H
#define TESTS_HOST_TOUR_H

#include "support/support.h"

struct tour;

/* Creates the handles and views, which live until end_case(). */
const struct tour *new_tour(int32_t isa, int64_t width);

/* Makes the calls on the calling thread, and returns how many failed. It asserts nothing and
 * allocates nothing itself. `error` describes the last failure. */
int run_tour(const struct tour *tour, posenc_error *error);

#endif
