# shellcheck shell=sh
# Sourced by the scripts for a GPU's machine, which install nothing.
# shellcheck source=cmake/install-packages.sh
. cmake/install-packages.sh

# Builds these targets in build/cuda. It fails where there is no nvcc.
build_for_gpu() {
    command -v make >/dev/null || export CMAKE_GENERATOR=Ninja
    echo "Building in build/cuda"
    cmake --preset cuda -DPOSENC_CUDA=ON >/dev/null
    # Ninja reports a compiler's errors on its standard output.
    log=$(cmake --build --preset cuda --parallel "$(build_jobs)" --target "$@") || {
        echo "$log" >&2
        return 1
    }
}
