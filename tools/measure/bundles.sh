#!/bin/sh
# Usage: bundles.sh BUILD >FILE.md
# Cuts a bundle out of each of four programs, on a GPU, and prints what its report says as a row of
# a Markdown table.
set -u
wrongrows=$1/wrongrows
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# row NUMBER ARGUMENT...
row() {
    out=$scratch/$1
    shift
    "$wrongrows" bundle -o "$out" "$@" >"$out.log" 2>&1 || { cat "$out.log" >&2; return; }
    echo "| \`$*\` | $(sed -n 's/.*a table of \([0-9]*\) operation.*/\1/p' "$out/report.md")" \
        "| $(sed -n 's|.* [0-3]/3  *\([0-9]*/30\) .*|\1|p' "$out/report.md" | paste -sd ' ' | sed 's/ /, then /')" \
        "| $(cat "$out"/* | wc -c | awk '{ printf "%.1f", $1 / 1e6 }') |" >"$out.row"
}

"$wrongrows" run frozen-scalar --backend gpu | grep ', commit ' | sed 's/^- //' | grep '' || exit 2
row 1 -- repros/early-fork/standalone.cu &
row 2 -- python3 repros/side-stream-pool-alias/pytorch.py &
row 3 -- python3 repros/in-place-gather/pytorch.py &
row 4 --graph 1 -- python3 tools/measure/decode.py 0 &
wait
printf '\n| Arguments | Operations | Wrong replays | MB |\n|---|---|---|---|\n'
cat "$scratch/1.row" "$scratch/2.row" "$scratch/3.row" "$scratch/4.row"
