/* Running a function on a thread whose stack can be inspected. */
#ifndef TESTS_HOST_OWN_STACK_H
#define TESTS_HOST_OWN_STACK_H

#include <stddef.h>

/* What common.h states: for heads or embeddings of up to 512 channels, and for any. */
enum { NARROW_STACK = 32 << 10, WIDE_STACK = 128 << 10 };

/* Starts a test of the stack, and skips it under a sanitizer. */
void require_plain_frames(void);

/* Runs `errand`, which must assert nothing, on a stack of 2 MiB that starts as UNTOUCHED_BYTE, and
 * returns the bytes that it used. */
size_t stack_used_by(void (*errand)(void *), void *argument);

#endif
