#include "peer.h"

bench_peer ggml_peer(void) {
    return (bench_peer){"ggml", "no folder given (bench/run --ggml)", NULL, 0};
}
