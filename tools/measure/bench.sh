#!/bin/sh
# Usage: bench.sh BUILD [--test|--audit]
# Prints a Markdown table of the kit's speed, each figure beside its floor: on the GPU if there is
# one, and otherwise on the CPU model. --test also times `make test`, and --audit only the audit.
# docs/speed.md has the method.
set -eu
build=$(cd "$1" && pwd)
wrongrows=$build/wrongrows
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MFLAGS MAKELEVEL ARGS BUILD

# sample NAME COMMAND...: adds one timing to NAME's. median and peak read them back.
sample() {
    name=$1
    shift
    "$build/tests/timed" "$@" >>"$scratch/$name"
}
median() { sort -n "$scratch/$1" | awk '{ s[NR] = $1 } END { print s[int((NR + 1) / 2)] }'; }
peak() { sort -n -k 2 "$scratch/$1" | awk 'END { print $2 / 1024 }'; }

# row WHAT FORMAT FIGURE FLOOR TARGET: FIGURE and FLOOR are awk expressions, and FLOOR may be empty.
row() {
    awk -v what="$1" -v format="$2" -v target="$5" "BEGIN {
        figure = $3; floor = ${4:-0}
        printf \"| %s | %s | %s | %s | %s |\\n\", what, sprintf(format, figure),
            floor ? sprintf(format, floor) : \"\", floor ? sprintf(\"%.2f\", figure / floor) : \"\", target }"
}

heading() {
    "$wrongrows" run frozen-scalar --backend "$1" | grep ', commit ' | sed 's/^- //'
    echo "Host: $(getconf _NPROCESSORS_ONLN) cores,$(sed -n 's/^model name.*://p' /proc/cpuinfo | sed 1q)."
    printf '\n| What | Measured | Floor | Ratio | Target |\n|---|---|---|---|---|\n'
}

from_clean() {
    rm -rf "$scratch/tree"
    mkdir "$scratch/tree"
    make NVCC= top-level | xargs cp -R -t "$scratch/tree"
    sample "clean-$1" make -C "$scratch/tree" "$1" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 2; }
    row "clean tree, \`make $1\`" '%.0f s' "$(median "clean-$1")" '' "$2"
}

on_gpu() {
    heading gpu
    replays=100000
    for _ in 1 2 3 4 5; do
        sample empty "$build/tests/floor"
        sample table "$wrongrows" run in-place-gather --backend gpu
        sample empty "$build/tests/floor"
        sample bare "$build/tests/floor" $replays
        sample checked "$build/gpu/fixed/stale-address" --replays $replays
    done
    # The floor is the same number of empty processes, one after another like the programs.
    programs=$(($(find "$build/gpu/repros" "$build/gpu/fixed" -type f | wc -l) + 2))
    # shellcheck disable=SC2016 # the inner shell expands them
    sample empties sh -c 'for _ in $(seq "$1"); do "$0" || exit 2; done' "$build/tests/floor" "$programs"
    sample catalogue "$wrongrows" run --backend gpu
    empty=$(median empty)
    row "the gather's table, 4 programs" '%.2f s' "$(median table)" "4 * $empty" 'ratio at most 1.5, under 2 s'
    row "every bug, $programs programs" '%.1f s' "$(median catalogue)" "$(median empties)" 'ratio at most 1.15'
    row 'checked replays a second' '%.0f' "$replays / ($(median checked) - $empty)" \
        "$replays / ($(median bare) - $empty)" 'ratio at least 0.2'
    from_clean run 'under 60 s'
}

# printed NAME COMMAND...: keeps the numbers that it prints. field NAME N reads one back.
printed() {
    name=$1
    shift
    "$@" >"$scratch/printed" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 2; }
    grep '^[0-9]' "$scratch/printed" | sed q >"$scratch/$name"
}
field() { cut -d ' ' -f "$2" "$scratch/$1"; }

audit_of_pytorch() {
    decode=$(dirname "$0")/decode.py
    printed plain python3 "$decode" 300
    printed audited "$wrongrows" audit -- python3 "$decode" 300
    printed reordered "$wrongrows" reorder --order 1 -- python3 "$decode" 300
    printed memcheck compute-sanitizer python3 "$decode" 0
    row 'an audited replay, beside memcheck' '%.0f ms' "$(field audited 1)" "$(field memcheck 1)" 'ratio at most 1'
    row 'a replay that the audit skips' '%.2f ms' "$(field audited 2)" "$(field plain 2)" 'ratio at most 5'
    row 'a reordered replay' '%.2f ms' "$(field reordered 2)" "$(field plain 2)" 'ratio at most 1.5'
}

# large WHAT NODES MIB: the memory that an audit of that graph adds, on the GPU and on the host.
large() {
    printed plain "$build/tests/large" "$2" "$3"
    printed "audited-$2" "$wrongrows" audit -- "$build/tests/large" "$2" "$3"
    sample "whole-$2" "$wrongrows" audit -- "$build/tests/large" "$2" "$3" 2>/dev/null
    row "$1: more on the GPU" '%.0f MiB' "$(field "audited-$2" 2) - $(field plain 2)" '' 'at most 2048 MiB'
    row "$1: more on the host" '%.0f MiB' "$(peak "whole-$2") - $(field plain 3)" '' 'at most 2048 MiB'
}

audit_at_scale() {
    large 'auditing 16 GB of weights' 4 15259
    row 'a replay of that' '%.0f ms' "1000 * $(field audited-4 1)" "1000 * $(field plain 1)" ''
    large 'auditing 5,000 nodes' 5000 100
    printed audited-500 "$wrongrows" audit -- "$build/tests/large" 500 10
    sample whole-500 "$wrongrows" audit -- "$build/tests/large" 500 10 2>/dev/null
    row 'ten times the nodes, a replay' '%.1f ms' "1000 * $(field audited-5000 1)" \
        "1000 * $(field audited-500 1)" 'ratio at most 12'
    row 'ten times the nodes, the whole audit' '%.2f s' "$(median whole-5000)" "$(median whole-500)" 'ratio at most 12'
}

of_audit() {
    [ -e "$build/audit/libwrongrows-audit.so" ] || { echo 'The audit is not built.' >&2; return; }
    heading gpu
    audit_at_scale
    if python3 -c 'import torch' 2>/dev/null && command -v compute-sanitizer >/dev/null; then
        audit_of_pytorch
    else
        echo "The audit's other rows need PyTorch and compute-sanitizer." >&2
    fi
}

# Each file is a copy of one run of every bug.
of_fleet() (
    mkdir "$scratch/nodes"
    cd "$scratch/nodes"
    "$wrongrows" run --backend model --csv ../baseline.csv >/dev/null
    seq 10000 | xargs -n 500 sh -c 'tee "$@" <../baseline.csv >/dev/null' sh
    sample fleet "$wrongrows" compare ../baseline.csv ./*
    row 'comparing 10,000 files' '%.1f s' "$(median fleet)" '' 'under 20 s'
    row 'the same, memory' '%.0f MiB' "$(peak fleet)" '' 'under 300 MB'
)

on_model() {
    heading model
    gather=$build/model/repros/in-place-gather small=$build/model/fixed/stale-address
    for _ in 1 2 3 4 5; do
        sample table "$wrongrows" run in-place-gather --backend model
        sample catalogue "$wrongrows" run --backend model
        sample replays "$small" --replays 30000
        sample more-replays "$small" --replays 300000
        sample fewer-columns "$gather" --case 1 --set columns=12928
        sample columns "$gather" --case 1
        sample more-columns "$gather" --case 1 --set columns=1292800
    done
    row "the gather's table" '%.1f s' "$(median table)" '' 'at most 3 s'
    row 'every bug' '%.1f s' "$(median catalogue)" '' 'under 5 s'
    row 'ten times the replays' '%.2f s' "$(median more-replays)" "$(median replays)" 'ratio at most 12'
    row 'ten times the replays, memory' '%.1f MiB' "$(peak more-replays)" "$(peak replays)" 'flat'
    row 'ten times the columns' '%.2f s' "$(median more-columns)" "$(median columns)" 'ratio at most 12'
    row 'the same, from rows that fit the cache' '%.2f s' "$(median columns)" "$(median fewer-columns)" ''
    of_fleet
    from_clean run 'under 45 s'
}

if "$build/tests/floor" 2>/dev/null; then where=gpu; else where=model; fi
if [ "${2:-}" = --audit ]; then
    [ $where = gpu ] || { echo "The audit's speed is measured on a GPU." >&2; exit 2; }
    of_audit
    exit
fi
if [ $where = gpu ]; then on_gpu; else on_model; fi
[ "${2:-}" != --test ] || from_clean test 'under 360 s'
[ $where = model ] || { echo && of_audit; }
