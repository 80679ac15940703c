#include "peers/peer.h"

int main(int argc, char **argv) {
    static const char why[] = "needs Python (bench/run)";
    static const bench_peer peers[] = {
        {"onnxruntime", why, NULL, 0}, {"torch", why, NULL, 0}, {"torch.compile", why, NULL, 0}};
    return bench_main(argc, argv, peers, BENCH_COUNT(peers));
}
