/* Running cases on whichever libcuda.so.1 the loader finds: NVIDIA's, or the stand-in. */
#ifndef TESTS_CUDA_DEVICE_H
#define TESTS_CUDA_DEVICE_H

#include <cuda.h>
#include <posenc/cuda.h>

#include "driver/stand_in.h"
#include "parts/case.h"

/* NULL if there is no driver, or it lacks the name. */
void *driver_symbol(const char *name);

/* NULL under a real driver. */
struct stand_in *the_stand_in(void);

#define SYMBOL(name) #name
#define DRIVER(name) (__extension__(__typeof__(name) *) driver_symbol(SYMBOL(name)))
#define DRIVE(name, ...) assert_int_equal(DRIVER(name)(__VA_ARGS__), CUDA_SUCCESS)

/* Finds up to two devices of sm_80 or later. Without any it says why, and gives 0. */
int find_devices(void);
/* The same for a test that runs on nothing but the stand-in. */
bool has_stand_in(void);

/* Makes one of those current until end_case(), taking them in turn as `number` rises. Gives its
 * ordinal. All that follows lives as long. */
int32_t use_device(int number);

const posenc_cuda_rope *new_cuda_rope(const posenc_rope_options *options, int32_t device);
CUstream new_stream(void);
void *device_memory(size_t size);
void *device_copy(const void *bytes, size_t size);
void upload(const void *device, const void *host, size_t size);
void download(void *host, const void *device, size_t size);

/* The same call on copies of its buffers in device memory, and the way back. */
struct parts_case *on_device(const struct parts_case *c);
void bring_back(const struct parts_case *c, const struct parts_case *from);

/* A copy, in which the CPU has made the call. */
struct parts_case *cpu_result(const struct parts_case *c);

/* Makes the call on a device, brings its memory back, and gives the record of faults. */
posenc_cuda_fault run_on_device(const struct parts_case *c, int32_t device);

/* A valid call leaves the memory that the CPU leaves, and no fault. */
void assert_as_on_cpu(const struct parts_case *c, int32_t device);

#define LAUNCH(...) (&(posenc_cuda_launch){.size = sizeof(posenc_cuda_launch), __VA_ARGS__})

/* A layer's step: Q in place and K with RMS norms, and K and V into pages of 4 rows. The input is
 * one bfloat16 projection with `tokens.heads` heads of Q, and a quarter as many of K and of V. */
struct parts_case *layer_case(const posenc_rope_options *options, struct shape tokens,
                              int32_t cache_dtype);

#endif
