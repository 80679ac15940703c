#!/bin/sh
# Lists all that the installed headers declare, as the C compiler lays it out. Each binding's tests
# compare their own declarations with this. Fields are separated by tabs:
#
#   constant  NAME    VALUE
#   struct    NAME    SIZE  ALIGNMENT
#   field     STRUCT  NAME  OFFSET  TYPE
#   function  NAME    RESULT  PARAMETER...
#
# A type is written without spaces, except after "const": "const int64_t*const*", "char[252]".
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
flags=$(pkg-config --cflags posenc-config)

# shellcheck disable=SC2086 # one word a flag
echo '#include <posenc/config.h>' | ${CC:-cc} $flags -DPOSENC_BUILDING_STATIC -E -P - >"$work/abi.i"
tr '\n' ' ' <"$work/abi.i" | awk -f "$(dirname "$0")/list-abi.awk" >"$work/abi.c"
# shellcheck disable=SC2086
${CC:-cc} $flags "$work/abi.c" -o "$work/abi"
"$work/abi"
