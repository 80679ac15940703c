/* Uses both back ends, with no CUDA header, on a machine that may have no driver. */
#include <stdio.h>

#include <posenc/cuda.h>

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = 64};
    posenc_error error = {POSENC_OK, "it has a handle on a CUDA device"};
    posenc_rope *cpu = NULL;
    posenc_cuda_rope *gpu = NULL;
    const posenc_status status = posenc_cuda_rope_create(&options, 0, &gpu, &error);
    printf("libposenc-cuda is linked, and %s\n", error.message);
    const int sound = (status == POSENC_OK || status == POSENC_ERROR_UNSUPPORTED) &&
                      posenc_rope_create(&options, &cpu, &error) == POSENC_OK;
    posenc_cuda_rope_destroy(gpu);
    posenc_rope_destroy(cpu);
    return !sound;
}
