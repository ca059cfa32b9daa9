#!/bin/sh
# Usage: tidy.sh 'INCLUDE FLAGS' FILE...
# Runs clang-tidy on C and CUDA files, one on each core. Kernels are read as the CPU model reads
# them. The GPU's collector, and a .cu file that does not compile that way, are read against the
# headers in CUDA_INCLUDE and SANITIZER_HOME instead.
set -eu
flags=$1
shift
if [ $# -gt 1 ]; then
    printf '%s\n' "$@" | xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" sh "$0" "$flags"
    exit
fi

if [ "$1" = tests/model/programs/launches.cu ]; then
    echo "$1: not read by clang-tidy: it has forms of CUDA that clang's parser lacks"
    exit
fi

bug=repros/$(basename "$(dirname "$1")")
case $1 in tests/*) flags="$flags ${TEST_FLAGS:-}" ;; esac
case $1 in
*.c) language='-std=c11 -D_XOPEN_SOURCE=700' ;;
*)
    language='-x cuda -std=c++17 --cuda-host-only -nocudainc -nocudalib -Wno-unknown-cuda-version
        -Xclang -fcuda-allow-variadic-functions -include tests/device_declarations.h'
    ;;
esac

tidy() {
    # shellcheck disable=SC2086 # the flags are lists of words
    report=$(clang-tidy --quiet "$1" -- $language $flags $2 -I"$bug" -DVARIANT='"v"' \
        -DCOMPILER='"c"' -DMACHINE_CODE='"m"' -DVERSION='"v"' -DCOMMIT='"c"' -DREASON='"r"' 2>&1)
}

case $1 in
tools/audit/extract/replay/* | tests/audit/extract/mock/libcuda.c) ;; # these call the driver
tools/audit/*/gpu/* | tools/audit/collect/inject/* | tools/audit/collect/probe/* | tests/audit/collect/mock/*)
    flags="$flags -DTRACES_MAP_LOADS=0 -DTRACES_BULK_COPIES=0 -DBUILT_SANITIZER_BYTES=0"
    [ -n "${SANITIZER_HOME:-}" ] || { echo "$1: not read by clang-tidy: no Sanitizer API"; exit; }
    ;;
*)
    tidy "$1" -Icommon/model && exit
    case $1:$report in *.cu:*clang-diagnostic-error*) ;; *) echo "$report"; exit 1 ;; esac
    ;;
esac
[ -n "${CUDA_INCLUDE:-}" ] || { echo "$1: not read by clang-tidy: no CUDA toolkit"; exit; }
tidy "$1" "-isystem $CUDA_INCLUDE ${SANITIZER_HOME:+-isystem $SANITIZER_HOME/include}" ||
    { echo "$report"; exit 1; }
