/* Chooses the instruction set. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/options.h"
#include "kernels/kernels.h"

enum { ISA_COUNT = POSENC_ISA_SIMD128 + 1 };

static const char *const isa_names[ISA_COUNT] = {"auto",   "portable", "avx2",
                                                 "avx512", "neon",     "simd128"};

static const penc_kernels *const built[ISA_COUNT] = {
    [POSENC_ISA_PORTABLE] = &penc_kernels_portable,
#if defined(PENC_X86_KERNELS)
    [POSENC_ISA_AVX2] = &penc_kernels_avx2,
    [POSENC_ISA_AVX512] = &penc_kernels_avx512,
#elif defined(PENC_ARM_KERNELS)
    [POSENC_ISA_NEON] = &penc_kernels_neon,
#elif defined(PENC_WASM_KERNELS)
    [POSENC_ISA_SIMD128] = &penc_kernels_simd128,
#endif
};

#ifdef PENC_X86_KERNELS
static bool has_all(uint32_t bits, uint32_t wanted) {
    return (bits & wanted) == wanted;
}

static int32_t detect_best(void) {
    enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xe6 };
    if (!has_all(penc_cpuid(1).ecx, bit_OSXSAVE | bit_AVX | bit_F16C | bit_FMA)) {
        return POSENC_ISA_PORTABLE;
    }
    const uint32_t saved = penc_saved_registers();
    const uint32_t features = penc_cpuid(7).ebx;
    if (!has_all(saved, SAVES_YMM) || !has_all(features, bit_AVX2)) {
        return POSENC_ISA_PORTABLE;
    }
    const uint32_t avx512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    return has_all(saved, SAVES_ZMM) && has_all(features, avx512) ? POSENC_ISA_AVX512
                                                                  : POSENC_ISA_AVX2;
}
#else
/* NEON is part of every 64-bit Arm ABI, and a runtime without SIMD128 would not have loaded us. */
static int32_t detect_best(void) {
    int32_t best = ISA_COUNT - 1;
    while (!built[best]) {
        best--;
    }
    return best;
}
#endif

/* Remembered, because CPUID takes microseconds in a virtual machine. */
static int32_t best_isa(void) {
    static atomic_int remembered;
    int32_t best = atomic_load_explicit(&remembered, memory_order_relaxed);
    if (best == POSENC_ISA_AUTO) {
        best = detect_best();
        atomic_store_explicit(&remembered, best, memory_order_relaxed);
    }
    return best;
}

/* A machine that has AVX-512 has AVX2, and no other two sets are built together. */
static bool is_present(int32_t isa) {
    return built[isa] && isa <= best_isa();
}

static posenc_status choose_automatically(int32_t *isa, posenc_error *error) {
    const char *cap = getenv("POSENC_ISA");
    if (!cap || !*cap || strcmp(cap, isa_names[POSENC_ISA_AUTO]) == 0) {
        *isa = best_isa();
        return POSENC_OK;
    }
    for (int32_t named = POSENC_ISA_PORTABLE; named < ISA_COUNT; named++) {
        if (strcmp(cap, isa_names[named]) == 0) {
            const bool falls_to_avx2 = named == POSENC_ISA_AVX512 && is_present(POSENC_ISA_AVX2);
            *isa = is_present(named) ? named
                   : falls_to_avx2   ? POSENC_ISA_AVX2
                                     : POSENC_ISA_PORTABLE;
            return POSENC_OK;
        }
    }
    return PENC_INVALID(
        error, "POSENC_ISA is \"%.40s\"; it must be auto, portable, avx2, avx512, neon or simd128",
        cap);
}

posenc_status posenc_isa_resolve(int32_t requested, int32_t *isa, posenc_error *error) {
    PENC_TRY_NOT_NULL(isa, error);
    PENC_TRY(penc_check_choice("isa", requested, POSENC_ISA_AUTO, ISA_COUNT - 1, error));
    if (requested == POSENC_ISA_AUTO) {
        return choose_automatically(isa, error);
    }
    if (!is_present(requested)) {
        return PENC_UNSUPPORTED(error, "isa is %s, which this machine lacks; its best is %s",
                                isa_names[requested], isa_names[best_isa()]);
    }
    *isa = requested;
    return POSENC_OK;
}

const char *posenc_isa_name(int32_t isa) {
    return isa >= 0 && isa < ISA_COUNT ? isa_names[isa] : "unknown";
}

posenc_status penc_select_kernels(int32_t isa, const penc_kernels **kernels, posenc_error *error) {
    PENC_TRY(posenc_isa_resolve(isa, &isa, error));
    *kernels = built[isa];
    return POSENC_OK;
}
