/* The geometric series of frequencies that RoPE and sinusoids share. */
#ifndef PENC_SCHEDULE_GEOMETRIC_H
#define PENC_SCHEDULE_GEOMETRIC_H

#include <posenc/common.h>

#define PENC_DEFAULT_BASE 10000.0

/* base^(-i / span), for each i below `count`. */
void penc_geometric_frequencies(double base, double span, int64_t count, double *frequencies);

/* Refuses frequencies that the kernels cannot reduce. `cause` names the options behind them. */
posenc_status penc_check_frequencies(const double *frequencies, int64_t count, const char *cause,
                                     posenc_error *error);

#endif
