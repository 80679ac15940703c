#ifndef TESTS_FUZZ_SEGMENTS_H
#define TESTS_FUZZ_SEGMENTS_H

#include <posenc/config.h>

/* Any segments, into any view. They are placed as they are described, or nothing is written. */
void place_drawn_segments(const posenc_config *config, size_t count);

#endif
