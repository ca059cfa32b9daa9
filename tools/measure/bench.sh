#!/bin/sh
# Usage: bench.sh BUILD [--test | --audit [GROUP...]]
# Prints a Markdown table of the kit's speed, each figure beside its floor: on the GPU if there is
# one, and otherwise on the CPU model. --test also times `make test`, and --audit only the audit.
# docs/speed.md has the method.
set -eu
# shellcheck source=tools/measure/timing.sh
. "$(dirname "$0")/timing.sh"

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

of_audit() {
    sh "$(dirname "$0")/bench-audit.sh" "$build" "$@"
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
    shift 2
    of_audit "$@"
    exit
fi
if [ $where = gpu ]; then on_gpu; else on_model; fi
[ "${2:-}" != --test ] || from_clean test 'under 360 s'
[ $where = model ] || { echo && of_audit; }
