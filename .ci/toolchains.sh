# shellcheck shell=bash
# The bindings' compilers, for the stages that test them. None of them may fetch a package.
# shellcheck source=.ci/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

use_rust() {
    cargo clippy --version >/dev/null 2>&1 || use_conda rust-1.95.0 rust=1.95.0
    export CARGO_NET_OFFLINE=true CARGO_TARGET_DIR=$root/build/rust
}

# This build of Go brings no C compiler, so cgo is turned on with the system's.
use_go() {
    use_conda go-1.26.3 go-nocgo=1.26.3
    export CC=gcc CGO_ENABLED=1 GOPROXY=off GOTOOLCHAIN=local GOCACHE=$root/build/go
    # Go's cache does not look at installed headers, so their checksum goes in a flag that it does.
    CGO_CPPFLAGS=-DHEADERS=$(cat "$root"/include/posenc/*.h | cksum | cut -d' ' -f1)
    export CGO_CPPFLAGS
}

use_julia() {
    use_conda julia-1.12.5 julia=1.12.5
    export JULIA_DEPOT_PATH=$root/build/julia:
}

# with_stand_in COMMAND...: runs it on the stand-in for the CUDA driver. Where libposenc-cuda is not
# installed it runs as it is, and its CUDA tests are skipped.
with_stand_in() (
    if pkg-config --exists posenc-cuda; then
        cmake --build "$root/build/release" --target posenc_stand_in >/dev/null
        export POSENC_STAND_IN_DRIVER=$root/build/release/tests/cuda/driver
        export LD_LIBRARY_PATH=$POSENC_STAND_IN_DRIVER:$LD_LIBRARY_PATH
    fi
    "$@"
)
