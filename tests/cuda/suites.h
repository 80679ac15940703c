/* The tests that run on any driver. They are one program, so that a GPU is started once. */
#ifndef TESTS_CUDA_SUITES_H
#define TESTS_CUDA_SUITES_H

#include "device.h"

int run_bits_tests(void);
int run_fault_tests(void);
int run_launch_tests(void);

#endif
