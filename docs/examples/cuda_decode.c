/* A decode step on a GPU, captured in a graph once and replayed for each token: Q and K are normed
 * and rotated, and K and V go to a paged cache. Only the offsets and the slots change between
 * replays. The runtime API serves as well: a cudaStream_t is a CUstream. */
#include <cuda.h>
#include <posenc/cuda.h>

#include "example.h"

enum { BATCH = 2, Q_HEADS = 8, KV_HEADS = 2, HEADS = Q_HEADS + 2 * KV_HEADS, DIM = 128 };
enum { PAGES = 4, PAGE_ROWS = 16, STEPS = 3 };

/* All that the step touches. An engine would have these in allocations of their own. */
struct memory {
    _Alignas(16) float qkv[BATCH][HEADS][DIM];
    float weight[DIM];
    int64_t offsets[BATCH], slots[BATCH];
    uint8_t cache[2][PAGES][PAGE_ROWS][KV_HEADS][DIM];
    posenc_cuda_fault fault;
};

struct step {
    posenc_tensor weight;
    posenc_norm norm;
    posenc_rope_part parts[3];
    posenc_call call;
};

#define DRIVE(call) expect((call) == CUDA_SUCCESS, #call)

/* It takes only addresses, so `in` may be on either side. */
static void describe(struct memory *in, struct step *step) {
    step->weight = posenc_tensor_bshd(in->weight, POSENC_F32, 1, 1, 1, DIM);
    step->norm = (posenc_norm){.size = sizeof step->norm,
                               .kind = POSENC_NORM_RMS,
                               .epsilon = 1e-6,
                               .weight = &step->weight};
    step->call = (posenc_call){.size = sizeof step->call, .offsets = in->offsets};
    posenc_tensor q = posenc_tensor_bshd(in->qkv, POSENC_F32, BATCH, 1, HEADS, DIM);
    q.heads = Q_HEADS;
    step->parts[0] =
        (posenc_rope_part){.size = sizeof *step->parts, .in = q, .out = q, .norm = &step->norm};
    for (int is_v = 0; is_v < 2; is_v++) {
        posenc_tensor heads = q;
        heads.data = in->qkv[0][Q_HEADS + is_v * KV_HEADS];
        heads.heads = KV_HEADS;
        step->parts[1 + is_v] =
            (posenc_rope_part){.size = sizeof *step->parts,
                               .in = heads,
                               .out = posenc_tensor_bshd(in->cache[is_v], POSENC_F8_E4M3, PAGES,
                                                         PAGE_ROWS, KV_HEADS, DIM),
                               .slots = in->slots,
                               .paged = 1,
                               .norm = is_v ? NULL : &step->norm,
                               .no_rotation = is_v};
    }
}

static CUgraphExec capture(const posenc_cuda_rope *rope, struct memory *on_device,
                           CUstream stream) {
    struct step step;
    describe(on_device, &step);
    const posenc_cuda_launch launch = {
        .size = sizeof launch, .stream = stream, .fault = &on_device->fault};
    CUgraph graph;
    CUgraphExec replay;
    DRIVE(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    check(posenc_cuda_rope_apply_parts(rope, step.parts, 3, &step.call, &launch, &error));
    DRIVE(cuStreamEndCapture(stream, &graph));
    DRIVE(cuGraphInstantiateWithFlags(&replay, graph, 0));
    DRIVE(cuGraphDestroy(graph));
    return replay;
}

int main(void) {
    const posenc_rope_options options = {
        .size = sizeof options, .layout = POSENC_LAYOUT_HALF, .dim = DIM, .base = 1e6};
    posenc_cuda_rope *gpu;
    posenc_rope *cpu;
    check(posenc_cuda_rope_create(&options, 0, &gpu, &error));
    check(posenc_rope_create(&options, &cpu, &error));

    static struct memory host;
    static struct memory result;
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUdeviceptr address;
    DRIVE(cuDeviceGet(&device, 0));
    DRIVE(cuDevicePrimaryCtxRetain(&context, device));
    DRIVE(cuCtxPushCurrent(context));
    DRIVE(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    DRIVE(cuMemAlloc(&address, sizeof host));
    DRIVE(cuMemcpyHtoD(address, &host, sizeof host));
    CUgraphExec replay =
        capture(gpu, (struct memory *)address, stream); // NOLINT(performance-no-int-to-ptr)

    struct step on_cpu;
    describe(&host, &on_cpu);
    fill(host.weight, DIM, 0);
    for (int token = 0; token < STEPS; token++) {
        fill(host.qkv[0][0], sizeof host.qkv / sizeof(float), 1 + (uint64_t)token);
        for (int sequence = 0; sequence < BATCH; sequence++) {
            host.offsets[sequence] = 1000000 * sequence + token;
            host.slots[sequence] = PAGE_ROWS * sequence + token;
        }
        DRIVE(cuMemcpyHtoD(address, &host, offsetof(struct memory, cache)));
        DRIVE(cuGraphLaunch(replay, stream));
        DRIVE(cuMemcpyDtoH(&result, address, sizeof result));
        check(posenc_rope_apply_parts(cpu, on_cpu.parts, 3, &on_cpu.call, &error));
        expect(same_bits(&result, &host, sizeof host), "the GPU gives the CPU's bits");
    }
    printf("%d replays of one graph gave the CPU's bits.\n", STEPS);

    /* A slot beyond the cache writes nothing, and is there to be read later. */
    host.slots[1] = PAGES * PAGE_ROWS;
    DRIVE(cuMemcpyHtoD(address, &host, offsetof(struct memory, cache)));
    DRIVE(cuGraphLaunch(replay, stream));
    DRIVE(cuMemcpyDtoH(&result, address, sizeof result));
    expect(result.fault.count == 1 && result.fault.cause == POSENC_CUDA_FAULT_SLOT, "one bad slot");
    printf("Token %d was skipped, since its slot is %g.\n", (int)result.fault.token,
           result.fault.value);

    DRIVE(cuGraphExecDestroy(replay));
    DRIVE(cuMemFree(address));
    DRIVE(cuStreamDestroy(stream));
    posenc_cuda_rope_destroy(gpu);
    posenc_rope_destroy(cpu);
    DRIVE(cuDevicePrimaryCtxRelease(device));
    return 0;
}
