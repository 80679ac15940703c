#include "peer.h"

void replay_kernels(void *kernels) {
    for (const recorded_kernel *k = kernels; k->function; k++) {
        void *const *a = k->arguments;
        k->function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
    }
}
