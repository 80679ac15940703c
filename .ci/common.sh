# shellcheck shell=bash
# Sourced by each stage, so that any stage can also be run alone.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
# shellcheck source=cmake/install-packages.sh
. cmake/install-packages.sh

# Toolchains outlive a run; all that is built from the checkout goes under build/.
tools=${POSENC_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/libposenc-ci}
prefix=$root/build/prefix
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export POSENC_WERROR=ON

# Stages build the same sources many times over.
install_packages ccache
export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1

# Installs the release build into $prefix, where compilers, pkg-config and the loader then find it.
use_installed_library() {
    install_packages gcc g++ libc6-dev cmake make pkg-config libcmocka-dev libjson-c-dev
    cmake --preset release >/dev/null
    cmake --build --preset release --target posenc_libraries >/dev/null
    cmake --install build/release --prefix "$prefix" >/dev/null
    export CMAKE_PREFIX_PATH=$prefix PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    export LD_LIBRARY_PATH=$prefix/lib
}

# provide NAME RECIPE COMMAND...: has COMMAND build $tools/NAME, unless that was done from the same
# recipe. The lock makes a stage wait for a download that .ci/run began.
provide() (
    folder=$tools/$1 recipe=$2
    shift 2
    mkdir -p "$tools"
    exec 9>"$folder.lock"
    flock 9
    cmp -s <(echo "$recipe") "$folder/requirements.txt" && return
    "$@" && echo "$recipe" >"$folder/requirements.txt"
)

create_venv() {
    python3 -m venv "$tools/venv" &&
        "$tools/venv/bin/pip" install --quiet --no-compile -r "$root/.ci/requirements.txt"
}

# Puts a Python with the pinned packages on the path.
use_python() {
    install_packages python3 python3-venv python3-dev
    provide venv "$(<"$root/.ci/requirements.txt")" create_venv
    export PATH=$tools/venv/bin:$PATH
    # Packages come without bytecode, and compiling them anew nearly doubles each import's time.
    export PYTHONPYCACHEPREFIX=$tools/pycache
    unset PYTHONDONTWRITEBYTECODE
}

# Makes the Python package's source importable, on the installed libraries.
use_python_source() {
    use_python
    use_installed_library
    "$root/bindings/python/build-in-place" -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror
    export PYTHONPATH=$root/bindings/python
}

create_conda() {
    if ! command -v micromamba >/dev/null; then
        echo "$1 comes from conda-forge. Install micromamba, then try again." >&2
        return 1
    fi
    rm -rf "${tools:?}/$1"
    micromamba create --quiet -y -p "$tools/$1" -c conda-forge "${@:2}"
}

# use_conda NAME SPEC...: puts conda-forge's build of a toolchain on the path.
use_conda() {
    provide "$1" "${*:2}" create_conda "$@"
    export PATH=$tools/$1/bin:$PATH
}

# Puts nvcc on the path, from conda-forge if the machine has none, or else fails and says so. It goes
# last, so that the machine's own compilers stay first.
use_nvcc() {
    command -v nvcc >/dev/null && return
    if ! provide nvcc-13.0 nvcc create_conda nvcc-13.0 \
        cuda-version=13.0 cuda-nvcc-impl cuda-driver-dev; then
        echo "Skipped libposenc-cuda: this machine has no nvcc, and it could not be installed."
        return 1
    fi
    export PATH=$PATH:$tools/nvcc-13.0/bin
}

# Installs into $ggml the ggml of conda-forge's llama.cpp. Its CPU back end needs none of that
# package's dependencies, which are large.
ggml=$tools/ggml-9222
use_ggml() {
    provide ggml-9222 llama.cpp create_conda ggml-9222 --no-deps 'llama.cpp=9222=cpu*'
}

# Configures build/with-ggml: the release build, with that ggml.
configure_with_ggml() {
    use_ggml
    cmake --preset release -B build/with-ggml -DPOSENC_GGML_DIR="$ggml" >/dev/null
}
