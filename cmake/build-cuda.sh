# shellcheck shell=sh
# Sourced by the scripts for a GPU's machine, which install nothing.
# shellcheck source=cmake/install-packages.sh
. cmake/install-packages.sh

# Builds these targets in build/cuda, or ends the script with the reason for skipping.
build_for_gpu() {
    cmake --preset cuda >/dev/null
    if ! cmake --build --preset cuda --target help | grep -w posenc_cuda >/dev/null; then
        echo "Skipped: CMake finds no nvcc that works here."
        exit 0
    fi
    echo "Building in build/cuda"
    cmake --build --preset cuda --parallel "$(build_jobs)" --target "$@" >/dev/null
}
