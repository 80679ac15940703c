/* What release 1.0 computed keeps its bits. Each digest here was taken from commit b4f4fcb.
 *
 * With any argument, this prints the hash after each output. To find the call that differs, compare
 * that with a run in which LD_LIBRARY_PATH names a build of 1.0. */
#include "cases.h"

#include <inttypes.h>

struct group {
    const char *name;
    void (*run)(struct digest *digest, int32_t variant);
    int32_t variant;
};
#define GROUP(cases, variant)                                                                      \
    { #cases " " #variant, digest_##cases, variant }

static const struct {
    struct group group;
    uint64_t hash;
} on_any_isa[] = {
    {GROUP(whole_heads, POSENC_LAYOUT_HALF), 0x1f6126bd8ac9be1e},
    {GROUP(whole_heads, POSENC_LAYOUT_INTERLEAVED), 0x5cd9c603408e22ee},
    {GROUP(whole_heads, POSENC_LAYOUT_COMPAT_SWAPPED), 0x7b788cb54734681a},
    {GROUP(whole_heads, POSENC_LAYOUT_COMPAT_ROLL), 0x2ed5f11e3e986e06},
    {GROUP(whole_heads, POSENC_LAYOUT_COMPAT_GATHER), 0x3b1d947d7b1cfd1d},
    {GROUP(whole_heads, POSENC_LAYOUT_COMPAT_TILED), 0xbaedd02cd8989930},
    {GROUP(whole_heads, POSENC_LAYOUT_NONE), 0xef240c767d29a947},
    {GROUP(partial_heads, POSENC_LAYOUT_HALF), 0x422e2dc55bb5666a},
    {GROUP(partial_heads, POSENC_LAYOUT_INTERLEAVED), 0xdb412d9a0d2192d4},
    {GROUP(partial_heads, POSENC_LAYOUT_COMPAT_SWAPPED), 0x9ced646253dcc934},
    {GROUP(partial_heads, POSENC_LAYOUT_COMPAT_ROLL), 0xb185b6ae4cbdacd1},
    {GROUP(partial_heads, POSENC_LAYOUT_COMPAT_GATHER), 0x6dc599e111f88a23},
    {GROUP(partial_heads, POSENC_LAYOUT_COMPAT_TILED), 0xd616dca2ee27e1c1},
    {GROUP(wide_heads, POSENC_LAYOUT_HALF), 0xfd0d83728b4793ac},
    {GROUP(wide_heads, POSENC_LAYOUT_INTERLEAVED), 0xc415f344a8ba025e},
    {GROUP(wide_heads, POSENC_LAYOUT_COMPAT_SWAPPED), 0x3d3296830def43fb},
    {GROUP(wide_heads, POSENC_LAYOUT_COMPAT_ROLL), 0x985821b539035dfa},
    {GROUP(wide_heads, POSENC_LAYOUT_COMPAT_GATHER), 0x9cba991d7122d1f9},
    {GROUP(wide_heads, POSENC_LAYOUT_COMPAT_TILED), 0x142e27e20ebfa4f2},
    {GROUP(wide_heads, POSENC_LAYOUT_NONE), 0xe215433f3342a8f5},
    {GROUP(several_axes, POSENC_LAYOUT_HALF), 0xa10c927a5e92d1de},
    {GROUP(several_axes, POSENC_LAYOUT_INTERLEAVED), 0x577f1f190ee74b96},
    {GROUP(several_axes, POSENC_LAYOUT_COMPAT_SWAPPED), 0x3c29f957a6361e9e},
    {GROUP(several_axes, POSENC_LAYOUT_COMPAT_ROLL), 0xc5ecb6130eb4799e},
    {GROUP(several_axes, POSENC_LAYOUT_COMPAT_GATHER), 0x33e3255f292b2f71},
    {GROUP(several_axes, POSENC_LAYOUT_COMPAT_TILED), 0xbd61cbccdb1674f5},
    {GROUP(slots, POSENC_LAYOUT_HALF), 0x6cc4bc661dc1932e},
    {GROUP(slots, POSENC_LAYOUT_INTERLEAVED), 0x9ef52e58a339caa3},
    {GROUP(slots, POSENC_LAYOUT_COMPAT_SWAPPED), 0xd220b791859d773e},
    {GROUP(slots, POSENC_LAYOUT_COMPAT_ROLL), 0xcf484ab79ab2d241},
    {GROUP(slots, POSENC_LAYOUT_COMPAT_GATHER), 0xab281bc7cadc7301},
    {GROUP(slots, POSENC_LAYOUT_COMPAT_TILED), 0x31afa8c821b1f7ec},
    {GROUP(slots, POSENC_LAYOUT_NONE), 0xfcdfc82ef452c082},
    {GROUP(tables, POSENC_LAYOUT_HALF), 0xf598433bfec47229},
    {GROUP(tables, POSENC_LAYOUT_INTERLEAVED), 0x9b932375969d7220},
    {GROUP(tables, POSENC_LAYOUT_COMPAT_SWAPPED), 0x2dd3cbf298460fdf},
    {GROUP(tables, POSENC_LAYOUT_COMPAT_ROLL), 0xfa540e5d8e93af3e},
    {GROUP(tables, POSENC_LAYOUT_COMPAT_GATHER), 0xfd15c35b28dc5482},
    {GROUP(tables, POSENC_LAYOUT_COMPAT_TILED), 0x7263e7988ed1466a},
    {GROUP(scalings, POSENC_LAYOUT_HALF), 0x7c24c23009c7a5b4},
    {GROUP(scalings, POSENC_LAYOUT_INTERLEAVED), 0xc1cba00faad06da2},
    {GROUP(rerope_rotations, POSENC_LAYOUT_HALF), 0xaeef3073318e6597},
    {GROUP(rerope_rotations, POSENC_LAYOUT_INTERLEAVED), 0x430bfa69275935c5},
    {GROUP(rerope_rotations, POSENC_LAYOUT_COMPAT_SWAPPED), 0x904114f4dbb73acc},
    {GROUP(rerope_rotations, POSENC_LAYOUT_NONE), 0xd2e1f7c0df0ea962},
    {GROUP(sinusoidal, POSENC_ORDER_INTERLEAVED), 0x5a4a756ecc5a0f6f},
    {GROUP(sinusoidal, POSENC_ORDER_SIN_COS), 0x8ff4282246049631},
    {GROUP(sinusoidal, POSENC_ORDER_COS_SIN), 0x9e07a0683970c1e5},
    {GROUP(learned, 0), 0x120a2cfefe125b0b},
    {GROUP(learned, POSENC_F32), 0xd356d43afd39e6e4},
    {GROUP(learned, POSENC_F16), 0x03c1fce09e2b8947},
    {GROUP(learned, POSENC_BF16), 0xde108d2823e00122},
    {GROUP(temperature, POSENC_TEMPERATURE_LLAMA4), 0xe7a9ec34eaaad2d0},
    {GROUP(temperature, POSENC_TEMPERATURE_MINISTRAL3), 0xcf1eecbd2dcb7fa5},
    {GROUP(temperature, POSENC_TEMPERATURE_LOG_N), 0x731661031ce9272c},
    {GROUP(temperature, POSENC_TEMPERATURE_NONE), 0xb76cc21e3d49140f},
    {GROUP(alibi, false), 0x3287c9512dc27ebe},
    {GROUP(alibi, true), 0xbc1bdda1c5ac5b17},
    {GROUP(t5, false), 0x9758759a190fa382},
    {GROUP(t5, true), 0x60220cce244ac382},
};

/* ReRoPE sums in each instruction set's own order, and SIMD128 in the portable one. */
static const struct {
    struct group group;
    uint64_t hashes[POSENC_ISA_NEON]; /* Portable, AVX2, AVX-512 and NEON. */
} on_each_isa[] = {
    {GROUP(rerope_scores, POSENC_LAYOUT_HALF),
     {0xa1df067107782ff7, 0x198e25a2f3c54433, 0x0527c700b89b60c3, 0x30db708c679c9855}},
    {GROUP(rerope_scores, POSENC_LAYOUT_INTERLEAVED),
     {0x7bd4a377eec7f953, 0xfa2222de43806ff3, 0xb94fb3c1d45525a2, 0xf09563d9b8b1adc8}},
    {GROUP(rerope_scores, POSENC_LAYOUT_COMPAT_SWAPPED),
     {0xe95980b4cf991573, 0x15f1a0bbfa5879ea, 0x2daaeecfe4da9955, 0x14aebee1f85eadc5}},
    {GROUP(rerope_scores, POSENC_LAYOUT_NONE),
     {0x1453c1d09c59fb20, 0x071e86c25b93e84d, 0x2466fd8f5b80f4ff, 0x631572eeeb3e89e6}},
};

static bool lists_each;

static bool matches(const char *label, struct group group, int32_t isa, uint64_t pinned) {
    struct digest digest = {.hash = 1, .isa = isa, .lists_each = lists_each};
    group.run(&digest, group.variant);
    print_message("%s of %s: %016" PRIx64 "\n", label, group.name, digest.hash);
    if (digest.hash != pinned) {
        print_error("Release 1.0 gave %016" PRIx64 " for %s.\n", pinned, group.name);
    }
    return digest.hash == pinned;
}

/* Stage `emulated` compares the lines that start with "digest" between machines. */
static void outputs_have_the_bits_of_release_1_0(void **state) {
    const int32_t isa = require_isa(state);
    int changed = 0;
    for (size_t i = 0; i < COUNT_OF(on_any_isa); i++) {
        changed += !matches("digest", on_any_isa[i].group, isa, on_any_isa[i].hash);
    }
    const int32_t order = isa == POSENC_ISA_SIMD128 ? POSENC_ISA_PORTABLE : isa;
    for (size_t i = 0; i < COUNT_OF(on_each_isa); i++) {
        changed += !matches(posenc_isa_name(isa), on_each_isa[i].group, isa,
                            on_each_isa[i].hashes[order - POSENC_ISA_PORTABLE]);
    }
    assert_int_equal(changed, 0);
}

int main(int argc, char **argv) {
    (void)argv;
    lists_each = argc > 1;
    const struct CMUnitTest tests[] = {ISA_TESTS(outputs_have_the_bits_of_release_1_0)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
