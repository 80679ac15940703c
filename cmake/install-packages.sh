# shellcheck shell=sh
# Sourced by the scripts that must work on a fresh Debian or Ubuntu machine.

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "There is no sudo here. Run this as root, then try again: $*" >&2
        return 1
    fi
}

# Lets apt install the libraries of other architectures.
add_architectures() {
    command -v dpkg >/dev/null || return 0
    for architecture in "$@"; do
        dpkg --print-foreign-architectures | grep -qx "$architecture" ||
            as_root dpkg --add-architecture "$architecture"
    done
}

# Installs those of the named packages that are missing. Other systems are only told what is needed.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "No apt-get here, so assuming the equivalents of: $*" >&2
        return 0
    fi
    missing=
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing"
    as_root sh -c "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq \
-o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 --no-install-recommends$missing" >/dev/null
}

build_jobs() {
    echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"
}
