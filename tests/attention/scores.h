/* What the tests of score matrices share: random shapes and calls, and a bias's sum. */
#ifndef TESTS_ATTENTION_SCORES_H
#define TESTS_ATTENTION_SCORES_H

#include "core/additive.h"
#include "reference/attention.h"

/* Mostly small, but at times with more queries, heads or keys than the library takes at once. */
struct shape random_score_shape(struct random *random);

/* As random_call(), with the keys placed too: most of them near the queries. */
posenc_call random_score_call(struct random *random, struct shape scores,
                              struct position_range range);

/* Near zero or far from it, with room for any shape from random_score_shape(). */
struct position_range random_score_range(struct random *random, bool fractional);

typedef double bias_function(const void *options, int64_t head, double query, double key);

/* The output is its input, plus the bias if going forward, and its gaps are untouched. */
void assert_biased(const struct addition *addition, bias_function *bias, const void *options);

/* Scores whose query and key ids count up in stretches, with few keys or with thousands. */
struct addition addition_with_broken_lines(struct random *random);

#endif
