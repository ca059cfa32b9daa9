#!/bin/sh
# Usage: wheel.sh WORK OUTPUT
# `make wheel`: builds the kit for every Linux with glibc 2.28 or later, and packs it. The compilers
# come from conda-forge and the rest from Python's packages, into the folder WORK.
set -eu

# The catalogue is built with CUDA 12, which drivers for CUDA 13 run as well. A collector is built
# with the toolkit of its own major version, for each row of sanitizer_release.c that it needs.
CUDA_12=12.9
CUDA_13=13.0
SANITIZER_RELEASES=${SANITIZER_RELEASES:-12.9 13.0 13.2 13.3 13.4 13.5}
GLIBC=2.28
PYPI_LIMIT=100000000

work=$1
output=$2
machine=$(uname -m)
platform=${machine#x86_} # as conda-forge names it
conda=${MAMBA_EXE:-${CONDA_EXE:-micromamba}}
command -v "$conda" >/dev/null || {
    echo "make wheel: it gets its compilers with $conda, which was not found; MAMBA_EXE= names it" >&2
    exit 2
}
mkdir -p "$work" "$output"
tools=$(cd "$work" && pwd)

python3 -m venv "$tools/python"
PATH=$tools/python/bin:$PATH
pip install -q auditwheel patchelf

# make_with CUDA ARGUMENT...
# Of the debugging information only the lines are kept, in a form that an old addr2line can read.
make_with() {
    toolkit=$tools/cuda-$1
    [ -x "$toolkit/bin/nvcc" ] || "$conda" create -q -y -p "$toolkit" --override-channels -c conda-forge \
        "cuda-version=$1" "cuda-nvcc=$1" cuda-cudart-dev cuda-cudart-static \
        "gxx_linux-$platform=12" "sysroot_linux-$platform=$GLIBC"
    shift
    compiler=$toolkit/bin/$machine-conda-linux-gnu
    # Every program for the GPU has a copy of libgomp, so that one keeps none.
    mkdir -p "$toolkit/stripped"
    "$compiler-strip" --strip-debug "$("$compiler-gcc" -print-file-name=libgomp.a)" -o "$toolkit/stripped/libgomp.a"
    lines="-gdwarf-4 -g1 -fdebug-prefix-map=$PWD=."
    "${MAKE:-make}" CC="$compiler-gcc" CXX="$compiler-g++" CFLAGS="-O2 $lines" CXXFLAGS="-O2 $lines" \
        CUDA_HOME="$toolkit" NVCC="$toolkit/bin/nvcc" SANITIZER_RUN_PATH= LDFLAGS="-L$toolkit/stripped" \
        NVCCFLAGS="-ccbin $compiler-g++ -Xcompiler $(echo "$lines" | tr ' ' ,) ${NVCCFLAGS:-}" "$@"
}

prefix=$tools/prefix
kit=$prefix/lib/wrongrows
rm -rf "$prefix" "$tools/unchecked" "$tools/checked"
make_with $CUDA_12 install BUILD="$work/kit" DESTDIR= PREFIX="$prefix" SANITIZER_HOME= >/dev/null

for release in $SANITIZER_RELEASES; do
    case $release in
    12.*) cuda=$CUDA_12 package=nvidia-cuda-sanitizer-api-cu12 ;;
    *) cuda=$CUDA_13 package=nvidia-cuda-sanitizer-api ;;
    esac
    build=$work/collector-$release
    api=$tools/sanitizer-$release
    [ -d "$api" ] || pip install -q --no-deps --target "$api" "$package==$release.*"
    header=$(find "$api" -path '*/include/sanitizer.h')
    make_with $cuda "$build/audit/libwrongrows-audit.so" BUILD="$build" SANITIZER_HOME="${header%/include/*}"
    mkdir -p "$kit/audit"
    cp -R "$build/audit" "$kit/audit/$release"
done

# conda-forge's linker adds its own folder to each run path. No user has that folder.
find "$kit" -type f -perm -u+x | while read -r file; do
    old=$(patchelf --print-rpath "$file" 2>/dev/null) || continue
    new=$(echo "$old" | tr : '\n' | grep -vF "$tools/" | paste -sd :)
    patchelf --remove-rpath "$file"
    [ -z "$new" ] || patchelf --set-rpath "$new" "$file"
done

WRONGROWS_PREFIX=$prefix pip wheel -q --no-deps --wheel-dir "$tools/unchecked" .
auditwheel repair --only-plat --plat "manylinux_$(echo $GLIBC | tr . _)_$machine" \
    --wheel-dir "$tools/checked" "$tools"/unchecked/*.whl 2>"$tools/auditwheel.log" ||
    { cat "$tools/auditwheel.log" >&2; exit 1; }

set -- "$tools"/checked/*.whl
[ "$(wc -c <"$1")" -le $PYPI_LIMIT ] || { echo "make wheel: $1 is over PyPI's 100 MB" >&2; exit 1; }
mv "$1" "$output"
echo "$output/${1##*/}"
