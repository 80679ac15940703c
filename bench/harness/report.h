/* The table on standard output, and the JSON. */
#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "timing.h"

#include <stdio.h>

typedef struct {
    FILE *json; /* may be NULL */
    int rows, met, missed, disagreements;
} report;

void report_begin(report *r, const bench *b);
/* A NULL `times` reports the checks alone. */
void report_row(report *r, const bench_row *row, const timing *times);
void report_end(report *r);

#endif
