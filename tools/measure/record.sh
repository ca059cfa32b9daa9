#!/bin/sh
# Usage: record.sh BUILD DIR
# Makes, on a GPU, the saved runs that the course and the pictures are drawn from, in DIR, which is
# docs/results to bring them up to date. docs/results/README.md lists them.
set -eu
build=$(cd "$1" && pwd)
PATH=$build:$PATH
mkdir -p "$2/runs" "$2/sweeps"
wrongrows run frozen-scalar --backend gpu >/dev/null # there is a GPU, so nothing below falls back
machine=$(nvidia-smi --query-gpu=name,driver_version --format=csv,noheader | sed 's/, /, driver /; q')
machine="$machine, $(wrongrows --version | sed 's/.*(//; s/)//')"

while IFS=': ' read -r name command; do
    {
        echo "\$ $command"
        sh -c "$command" </dev/null 2>&1 || echo "[exit status $?]"
    } >"$2/runs/$name.txt"
    grep -q 'driver [0-9]' "$2/runs/$name.txt" || echo "[on $machine]" >>"$2/runs/$name.txt"
done <notebooks-as-text/gpu-runs.txt

sweep() {
    wrongrows sweep "$1" "$2" --direct 100 --replays 100 --csv "$out/sweeps/$1.csv" >/dev/null
}
out=$2
sweep side-stream-pool-alias terms=1,2,4,8,16,32,64,96,128,256,512
sweep pdl-load-before-wait terms=1,2,4,6,8,12,16,24,32,64,128
sweep cache-onload-race kib=8,16,32,64,96,128,192,256,512,1024

"$build/gpu/repros/in-place-gather" --case 1 --trace "$2/gather-trace.csv" >"$2/gather-trace.txt" ||
    [ $? -eq 1 ]
