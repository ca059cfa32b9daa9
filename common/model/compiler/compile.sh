#!/bin/sh
# Compiles CUDA for the CPU model. It finds its other parts beside itself, and takes CXX and CC
# from the environment.
#
#   compile OBJECT FILE [FLAG...]
#   compile --link PROGRAM OBJECT... [FLAG...]
#
# Exits with 3, and prints one line, if FILE uses CUDA that the model lacks; with 1 on other errors.
# shellcheck disable=SC2086 # a compiler's command, and these lists of flags, are several words
set -u
here=$(dirname "$0")
CXX=${CXX:-c++}

if [ "${1:-}" = --link ]; then
    program=$2
    shift 2
    # A constructor may be all that an object of the library has.
    $CXX "$@" -Wl,--whole-archive "$here/libmodel.a" -Wl,--no-whole-archive @SANITIZERS@ \
        -lm -ldl -lpthread -o "$program" || exit 1
    exit 0
fi
[ $# -ge 2 ] || { echo "usage: compile OBJECT FILE [FLAG...]" >&2; exit 1; }
object=$1
file=$2
shift 2
case $file in -* | @*) file=./$file ;; esac

work=$(mktemp -d) || exit 1
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM

export LC_ALL=C
sed '/^#/d' "$here/lacking.txt" | tr -s ' ' '\n' | sed '/^$/d' >"$work/patterns"

lacks() {
    printf '%s: the CPU model has no %s\n' "$1" "$2" >&2
    exit 3
}

# Exits if an error is about a part of CUDA that the model lacks.
check_errors() {
    # In C, a call of an unknown function may be only a warning.
    sed 's/: warning: implicit declaration/: error: implicit declaration/' "$work/messages" |
        grep -E '^.+:[0-9]+:([0-9]+:)? (fatal )?error: ' | sed 20q >"$work/errors"
    while IFS= read -r error; do
        # An error in one of the model's templates is put at the line that asked for it.
        location=$({ printf '%s\n' "$error"; grep -E '(required from|requested) here$' "$work/messages"; } |
            grep -vF "$here/include/" | sed -E 's/(:[0-9]+)(:[0-9]+)?: .*/\1/; q')
        location=${location:-$file}
        message=${error#*error: }
        case $message in
        *'the CPU model has no '*)
            message=${message##*the CPU model has no }
            lacks "$location" "${message%\"}"
            ;;
        *'not declared'* | *undeclared* | *'not name a type'* | *'not been declared'* | \
            *'unknown type'* | *'o such file'* | *'file not found'* | *'no member'* | \
            *'not a member'* | *incomplete* | *'implicit declaration'* | *'no arguments to'* | \
            *'no template named'* | *'no type named'*) ;;
        *) continue ;;
        esac
        for name in $(printf '%s\n' "${message%%; did you mean*}" | tr -cs 'A-Za-z0-9_./' '\n' |
            grep -xEf "$work/patterns"); do
            grep -qwF -- "$name" "$here"/include/*.h || lacks "$location" "$name"
        done
    done <"$work/errors"
}

# Exits if a preprocessed file includes such a header from a real toolkit on the system's path.
check_headers() {
    awk '/^# [0-9]+ "/ {
             path = $0; sub(/^[^"]*"/, "", path); flags = path
             sub(/"[^"]*$/, "", path); sub(/.*"/, "", flags)
             name = path; sub(/.*\/(include|cccl)\//, "", name)
             if (flags ~ /1 3/ && !inside) print name, file ":" line
             file = path; line = $2; inside = flags ~ /3/; next
         }
         { line++ }' "$1" >"$work/headers"
    names=$(cut -d ' ' -f 1 "$work/headers" | grep -xEf "$work/patterns")
    for name in $names; do
        [ -f "$here/include/$name" ] ||
            lacks "$(grep -F "$name " "$work/headers" | cut -d ' ' -f 2- | sed q)" "$name"
    done
}

# finish STATUS, after a step that wrote its messages to the file.
finish() {
    check_errors
    cat "$work/messages" >&2
    [ "$1" -eq 0 ] || exit 1
}

# preprocess OUTPUT FLAG...
preprocess() {
    output=$work/$1
    shift
    $compiler -O2 -isystem "$here/include" "$@" -E "$file" >"$output" 2>"$work/messages"
    status=$?
    check_headers "$output"
    finish $status
}

# With -E, the compiler would name a dependency file and its target after the wrong output.
case " $* " in
*' -MF '*) ;;
*' -MD '* | *' -MMD '*) set -- "$@" -MF "${object%.*}.d" -MQ "$object" ;;
esac

case $file in
*.c) compiler=${CC:-$CXX -x c} ;;
*) compiler="$CXX -x c++ -std=c++17" ;;
esac

# As with nvcc, these hold only host code.
case $file in
*.c | *.cc | *.cpp | *.cxx)
    preprocess host.i "$@" -w
    $compiler -O2 -isystem "$here/include" "$@" -c "$file" -o "$object" 2>"$work/messages"
    finish $?
    exit 0
    ;;
esac

cuda='-DMODEL_REWRITTEN -D__CUDACC__ -D__NVCC__ -U_FORTIFY_SOURCE'
# The sanitizer's calls go to hooks.c. The warnings that are off would misread expanded macros.
case $($CXX -dM -E -x c++ /dev/null) in
*__clang__*)
    own='-mllvm -tsan-instrument-func-entry-exit=0 -mllvm -tsan-distinguish-volatile=1
        -mllvm -tsan-instrument-read-before-write=1 -Qunused-arguments -Wno-unknown-warning-option
        -Wno-gnu-line-marker -Wno-parentheses-equality -Wno-unused-value -Wno-self-assign
        -Wno-constant-logical-operand -Wno-tautological-compare -Wno-pass-failed'
    ;;
*) own='--param tsan-instrument-func-entry-exit=0 --param tsan-distinguish-volatile=1 -Wno-tsan' ;;
esac

compile_cuda() {
    preprocess device.ii -include "$here/include/cuda_runtime.h" "$@" $cuda -D__CUDA_ARCH__=900
    preprocess host.ii -include "$here/include/cuda_runtime.h" "$@" $cuda -w
    "$here/rewrite" "$work/device.ii" "$work/host.ii" >"$work/rewritten.ii" || exit $(($? == 3 ? 3 : 1))
    # Its count may be a macro, which is gone by now.
    sed 's/^ *#pragma unroll.*//' "$work/rewritten.ii" >"$work/model.ii"

    # The last compile must not replace the dependency file.
    after_option=
    for flag; do
        shift
        case $after_option$flag in
        -MF | -MT | -MQ | -include) after_option=yes ;;
        yes* | -MD | -MMD | -MP) after_option= ;;
        *) set -- "$@" "$flag" ;;
        esac
    done

    $CXX -std=c++17 -O2 "$@" -fno-sanitize=address -fsanitize=thread $own -fno-lto \
        -fno-strict-aliasing -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-memset \
        -fno-optimize-sibling-calls -Wno-unknown-pragmas -Wno-implicit-fallthrough \
        -c "$work/model.ii" -o "$object" 2>"$work/messages"
    finish $?
}

# C++17's special functions, which <math.h> brings, take a third of a small file's time. They and
# the headers that they include are read only for a file that does not compile without them.
if (compile_cuda "$@" -D_GLIBCXX_BITS_SPECFUN_H) 2>"$work/warnings"; then
    cat "$work/warnings" >&2
else
    compile_cuda "$@"
fi
