# shellcheck shell=sh
# Sourced by the scripts that must work on a fresh Debian or Ubuntu machine.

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
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    echo "Installing:$missing"
    $as_root apt-get update -qq
    # shellcheck disable=SC2086 # one word a package
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}
