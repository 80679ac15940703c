/* The kernel for a few tokens of the usual layer. Its time is that of the longest series of
   instructions, so the usual choices are constants to the compiler, and a head has 16 lanes. The
   angles and the checks have warps of their own, which load the position and the slots at once,
   while the other warps find their heads and normalise them. */
#ifndef PENC_CUDA_DEVICE_DECODING_CUH
#define PENC_CUDA_DEVICE_DECODING_CUH

#include "cuda/device/registers.cuh"

#define PENC_FIX(field, value) field = value;

PENC_DEVICE void step_for_decoding(const penc_gpu_arguments &a) {
    constexpr int chunks = PENC_GPU_USUAL_DIM / PENC_GPU_CHUNK;
    penc_gpu_tokens tokens = a.tokens;
    penc_gpu_rotation rotation = a.rotation;
    PENC_GPU_USUAL_CALL(PENC_FIX, tokens, rotation)
    token t = token_of_block(tokens);
    const int workers = warps() - PENC_GPU_ANGLE_WARPS - 1;
    const int worker = warp() - PENC_GPU_ANGLE_WARPS;

    task mine = {};
    penc_gpu_part part = {};
    fetched<chunks, PENC_GPU_SHORT_RUN> got = {};
    register_head<chunks, PENC_GPU_SHORT_RUN> head = {};
    if (worker >= 0 && worker < workers) {
        mine = find_task(a, int(blockIdx.y) * workers + worker);
        part = a.parts[mine.part];
        PENC_GPU_USUAL_PART(PENC_FIX, part)
        got = fetch<chunks, PENC_GPU_SHORT_RUN>(part, t, mine);
        head = decoded(part, got);
        apply_stages(head, rotation, part, part.stages & PENC_NORM_BEFORE, got.index, totals{});
    }
    if (!start_token(a, tokens, rotation, t, PENC_GPU_WARP) || !mine.exists ||
        is_outdone(t, a.parts[mine.part])) {
        return;
    }
    part = a.parts[mine.part];
    PENC_GPU_USUAL_PART(PENC_FIX, part)
    if (part.copies) {
        copy_heads(part, t, got);
    } else {
        finish(head, rotation, part, part.stages & ~PENC_NORM_BEFORE, tokens, got.index);
    }
}

#endif
