/* Embeds the kernels' fat binary, whose path the build gives. */
__asm__(".pushsection .rodata\n"
        ".balign 16\n"
        ".globl penc_gpu_image\n"
        ".hidden penc_gpu_image\n"
        "penc_gpu_image:\n"
        ".incbin \"" PENC_GPU_IMAGE "\"\n"
        ".popsection");
