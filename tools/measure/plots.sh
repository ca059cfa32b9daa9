#!/bin/sh
# Usage: plots.sh BUILD
# Redraws docs/pictures/: the plots from the runs saved in docs/results/, and the timelines from audits
# on the CPU model, or from a saved recording. It runs nothing on a GPU.
set -eu
if ! command -v gnuplot >/dev/null || ! command -v dot >/dev/null; then
    echo "The pictures need gnuplot and dot: install the packages gnuplot-nox and graphviz." >&2
    exit 2
fi
results=docs/results pictures=${PICTURES:-docs/pictures}
mkdir -p "$pictures"

for saved in "$results"/sweeps/*.csv; do
    bug=$(basename "$saved" .csv)
    setting=$("$1/model/repros/$bug" --describe | tr -d '\r' | sed -n 's/^race,//p')
    "$1/wrongrows" sweep --from "$saved" "$setting" --plot "$pictures/sweep-$bug.svg" >/dev/null
done

# The trace's columns after the case: trial, replay, row, valid, wrong, should_hold, holds.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
TRACE=$work/trace
sed '1d; s/^"[^"]*",//' "$results/gather-trace.csv" | tr -d '\r' | tr , ' ' >"$TRACE"
MACHINE=$(sed 's/.* on //; q' "$results/gather-trace.txt")
export TRACE MACHINE
for picture in gather-map gather-origins; do
    drawn=$(gnuplot "tools/measure/$picture.gp") # first, so that a failure keeps the old picture
    printf '%s\n' "$drawn" >"$pictures/$picture.svg"
done

build=$1
# race BUG CHANGE PATTERN PROGRAM [ARGUMENT...]: the picture from the model's audit, whose report must
# match the pattern. CHANGE ends the caption.
race() {
    bug=$1 change=$2 pattern=$3
    shift 3
    "$build/wrongrows" audit --backend model --draw "$work/$bug.dot" "$@" >"$work/log" 2>&1 || :
    grep -Eq "^wrongrows: $pattern" "$work/log" || { cat "$work/log" >&2; exit 2; }
    dot -Tsvg -Glabel="$bug, audited on the CPU model$change" -o "$pictures/race-$bug.svg" "$work/$bug.dot"
}

# as_built BUG [OPTION...]
as_built() {
    bug=$1
    shift
    race "$bug" '' 'error: ' "$build/model/repros/$bug" --case 1 --direct 0 --replays 2 "$@"
}
as_built in-place-gather --set columns=64
as_built workspace-regrown --replays 8
for bug in cache-onload-race early-fork legacy-stream-race pdl-load-before-wait pinned-staging-reuse \
    shared-scratch side-stream-pool-alias uncaptured-stream; do
    as_built $bug
done

# on_copy BUG CHANGE PATTERN SCRIPT: a standalone that the model skips, once sed has edited it.
# CHANGE says how.
on_copy() {
    sed "s/ifdef CUDA_MODEL/if 0/; $4" "repros/$1/standalone.cu" >"$work/standalone.cu"
    race "$1" "$2" "$3" "$work/standalone.cu" 2
}
on_copy pdl-restrict-hoist ',\nwith the load written where nvcc moves it' 'error: early-load' \
    's/= bias\[threadIdx.x]/= early/; s/for (.*row < rows/float early = bias[threadIdx.x]; &/'
on_copy stale-ready-flag ',\nwith a constant for the grid id' 'possible: blocks' 's/asm volatile.*/id = 0;/'

# A driver's fault leaves the audit no finding, so this is the graph that the driver was given.
export WRONGROWS_MAY_FAULT=1
on_copy disabled-memset-order '' 'no errors.* of 1 graph' ''

# The recording is of `wrongrows audit --record FILE -- python3 repros/side-stream-pool-alias/pytorch.py`,
# with its paths made relative. The picture quotes that file, so the two must still fit.
recording=docs/pictures/race-pytorch.rec
"$build/wrongrows" audit --from $recording --draw "$work/twin.dot" >"$work/log" 2>&1 || :
grep -qF '\ldel keys' "$work/twin.dot" || { echo "The twin's lines have moved: record $recording again." >&2; exit 2; }
device=$(sed -n 's/^device 1 //p' $recording) torch=$(sed -n 's/^library torch //p' $recording)
dot -Tsvg -Glabel="side-stream-pool-alias in PyTorch $torch, audited on $device" \
    -o "$pictures/race-pytorch.svg" "$work/twin.dot"
