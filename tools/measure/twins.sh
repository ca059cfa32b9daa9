#!/bin/bash
# Usage: twins.sh [--audit WRONGROWS] LOGS [BUG...] >FILE.md
# Runs each repros/BUG/pytorch.py, buggy and fixed, on a GPU, and prints a Markdown table. With
# --audit, the command WRONGROWS also audits each, alone and with --eager, and PyTorch's own
# stream sanitizer, CSAN, gets each with and without its graph. What every run printed is kept in the
# folder LOGS. JOBS runs share the GPU at a time, each for LIMIT seconds at most. Sharing changes a
# race's counts, so JOBS=1 gives the ones that a user would see.
set -euo pipefail
wrongrows=
if [ "${1:-}" = --audit ]; then
    wrongrows=$2
    shift 2
fi
logs=${1:?usage: twins.sh [--audit WRONGROWS] LOGS [BUG...]}
shift
mkdir -p "$logs"
# AOTInductor need not compile its tests for the CPU's vector instructions.
export OMP_NUM_THREADS=1 TORCHINDUCTOR_COMPILE_THREADS=1 TORCHINDUCTOR_VEC_ISA_OK=0

# A case is a bug's name and its twin's options. The gather's come first, as they compile for long.
cases=()
for twin in repros/*/pytorch.py; do
    bug=$(basename "$(dirname "$twin")")
    [[ $# -eq 0 || " $* " == *" $bug "* ]] || continue
    if [ "$bug" = in-place-gather ]; then
        cases=("$bug" "$bug --aot" "$bug --hidden" "$bug --hidden --aot" "${cases[@]}")
    else
        cases+=("$bug")
    fi
done

# logged FILE COMMAND...
logged() {
    local status=0
    timeout -k 5 "${LIMIT:-300}" "${@:2}" >"$1" 2>&1 || status=$?
    echo "exit $status" >>"$1"
}

# measure BUG [OPTION...]
measure() {
    local log twin=(python3 "repros/$1/pytorch.py" "${@:2}")
    log=$logs/$(IFS= && echo "$*")
    logged "$log.run" "${twin[@]}"
    [ -n "$wrongrows" ] || return 0
    logged "$log.sanitizer" env TORCH_CUDA_SANITIZER=1 "${twin[@]}"
    logged "$log.eager-sanitizer" env TORCH_CUDA_SANITIZER=1 "${twin[@]}" --eager
    # A race can give wrong rows with no graph too, and the twin then exits with 1.
    logged "$log.compared" "$wrongrows" audit --record "$log.recording" \
        --eager "${twin[*]} --eager || [ \$? -eq 1 ]" --  "${twin[@]}"
    logged "$log.audit" "$wrongrows" audit --from "$log.recording"
    rm -f "$log.recording"
}

# The counts come from what the twin printed, so a crash cannot pass for a result.
trials() {
    sed -nE 's|^wrong in ([0-9]+)/3 direct calls and ([0-9]+)/30 replays.*|\1+\2|p' "$1" | grep . ||
        echo "failed, $(tail -n 1 "$1")"
}

findings() {
    if ! grep -qE '^wrongrows: ([0-9]+|no) errors?[,. ]' "$1" || ! grep -q '^wrong in ' "${1%.*}.compared"; then
        echo "failed, $(tail -n 1 "$1")"
        return
    fi
    sed -nE 's/^wrongrows: error: ([a-z-]+):.*/\1/p; s/^wrongrows: possible: ([a-z-]+):.*/\1?/p' "$1" |
        sort -u | paste -sd ' ' | grep . || echo nothing
}

# sanitizer LOG ENDING: which variants got its alarm, in the words of docs/detectors.md.
sanitizer() {
    local alarm='CSAN detected a possible data race'
    if grep -q "$alarm" "$1--fixed.$2"; then
        echo both
    elif grep -q "$alarm" "$1.$2"; then
        echo reported
    else
        echo -
    fi
}

for case in "${cases[@]}"; do
    for variant in '' --fixed; do
        while [ "$(jobs -rp | wc -l)" -ge "${JOBS:-$(nproc)}" ]; do wait -n || true; done
        read -ra words <<<"$case $variant"
        measure "${words[@]}" &
    done
done
wait

echo "$(grep -h ', PyTorch ' "$logs"/*.run | sort -u), driver" \
    "$(nvidia-smi --query-gpu=driver_version --format=csv,noheader | sort -u), JOBS=${JOBS:-$(nproc)}."
echo
echo "| Twin | Buggy | Fixed |${wrongrows:+ CSAN | CSAN, eager | Audit | With --eager | The fix, with --eager |}"
echo "|---|---|---|${wrongrows:+---|---|---|---|---|}"
for case in "${cases[@]}"; do
    log=$logs/${case// /}
    row="| $case | $(trials "$log.run") | $(trials "$log--fixed.run") |"
    if [ -n "$wrongrows" ]; then
        row+=" $(sanitizer "$log" sanitizer) | $(sanitizer "$log" eager-sanitizer) |"
        row+=" $(findings "$log.audit") | $(findings "$log.compared") | $(findings "$log--fixed.compared") |"
    fi
    echo "$row"
done
