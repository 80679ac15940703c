/* A driver from before most of the functions that the library needs. */
#include <cuda.h>

CUresult cuDriverGetVersion(int *driverVersion) {
    *driverVersion = 5050;
    return CUDA_SUCCESS;
}
