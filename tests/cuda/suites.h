/* The tests that run on any driver. They are one program, so that a GPU is started once. */
#ifndef TESTS_CUDA_SUITES_H
#define TESTS_CUDA_SUITES_H

#include "device.h"

/* They run as one group, since the offline cmocka ends the program after its first. Each list ends
 * in an entry with no name. */
extern const struct CMUnitTest launch_tests[], fault_tests[], bits_tests[];

#endif
