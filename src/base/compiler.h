/* All that is particular to a compiler. GCC and Clang are supported, MinGW included. */
#ifndef PENC_BASE_COMPILER_H
#define PENC_BASE_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "The x87 unit's excess precision would change results: compile with -msse2 -mfpmath=sse."
#endif

/* Kernels rely on this to fold their constant arguments. */
#ifdef __OPTIMIZE__
#define PENC_INLINE static inline __attribute__((always_inline))
#else
#define PENC_INLINE static inline
#endif

#define PENC_NOINLINE __attribute__((noinline))
/* Links the functions of a decoding step side by side. An engine calls it with cold caches, where
   each page of code costs more than its instructions. */
#define PENC_HOT __attribute__((hot))
#define PENC_UNROLL _Pragma("GCC unroll 8")
#define PENC_ON_LOAD __attribute__((constructor))
#define PENC_ON_EXIT(function) __attribute__((cleanup(function), unused))
#define PENC_ALLOCA(bytes, alignment)                                                              \
    __builtin_alloca_with_align(penc_unknown_size(bytes), 8 * (alignment))
/* Keeps loads and stores, and so the arithmetic between them, on their own side. */
#define PENC_BARRIER() __asm__ volatile("" ::: "memory")
#define PENC_VECTOR(bytes) __attribute__((vector_size(bytes)))
/* For a type that may be read and written at any address, whatever else lies there. */
#define PENC_ANYWHERE __attribute__((aligned(1), may_alias))
/* Converts each lane's value, where a cast would keep its bits. */
#define PENC_CONVERT(vector, type) __builtin_convertvector(vector, type)
/* The lanes of two vectors that these constants number. `type` is an integer vector of their shape.
 */
#ifdef __clang__
#define PENC_SHUFFLE(type, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define PENC_SHUFFLE(type, a, b, ...) __builtin_shuffle(a, b, (type){__VA_ARGS__})
#endif
#define PENC_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#if defined(__MINGW32__) && !defined(__clang__)
#define PENC_REPORTER(text, first) __attribute__((cold, format(gnu_printf, text, first)))
#else
#define PENC_REPORTER(text, first) __attribute__((cold, format(printf, text, first)))
#endif

/* Clang would make an alloca of a constant size part of the frame, before its pages are touched. */
PENC_INLINE size_t penc_unknown_size(size_t bytes) {
#ifdef __clang__
    __asm__("" : "+r"(bytes));
#endif
    return bytes;
}

static inline bool penc_add_overflows(int64_t a, int64_t b, int64_t *sum) {
    return __builtin_add_overflow(a, b, sum);
}

static inline bool penc_multiply_overflows(int64_t a, int64_t b, int64_t *product) {
    return __builtin_mul_overflow(a, b, product);
}

/* Takes an integer, since the address may lie outside every object. It never faults. */
PENC_INLINE void penc_prefetch(uintptr_t address) {
    __builtin_prefetch((const void *)address); // NOLINT(performance-no-int-to-ptr)
}

/* Hides where a pointer came from, so that the compiler keeps stepping it in a register, and does
   not work out and spill each of its values ahead of a loop. */
#define PENC_FORGET(pointer) __asm__ volatile("" : "+r"(pointer))

/* There, the C library's logarithms and powers run on the x87 unit. */
#if defined(__i386__) || (defined(__MINGW32__) && defined(__x86_64__))
#define PENC_X87_LIBM 1

static inline uint16_t penc_x87_control(void) {
    uint16_t word;
    __asm__ volatile("fnstcw %0" : "=m"(word));
    return word;
}

static inline void penc_set_x87_control(uint16_t word) {
    __asm__ volatile("fldcw %0" : : "m"(word));
}
#endif

#ifdef __x86_64__
#include <cpuid.h>

/* Keeps the instruction that made a vector from being merged with the one that uses it. */
#define PENC_KEEP_IN_REGISTER(vector) __asm__("" : "+v"(vector))

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} penc_cpuid_leaf;

/* All zero for a leaf that the CPU does not have. */
static inline penc_cpuid_leaf penc_cpuid(uint32_t leaf) {
    penc_cpuid_leaf result = {0, 0, 0, 0};
    __get_cpuid_count(leaf, 0, &result.eax, &result.ebx, &result.ecx, &result.edx);
    return result;
}

/* The register sets that the OS saves. Faults unless CPUID reports OSXSAVE. */
static inline uint32_t penc_saved_registers(void) {
    uint32_t low;
    uint32_t high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#else
#define PENC_KEEP_IN_REGISTER(vector) (void)(vector)
#endif

#endif
