#!/bin/bash
# Usage: twins.sh [--audit WRONGROWS] LOGS [BUG...] >FILE.md
# Runs each repros/BUG/pytorch.py, buggy and fixed, on a GPU, and prints a Markdown table. With
# --audit, the command WRONGROWS also audits each, alone and with --eager, and PyTorch's own
# stream sanitizer, CSAN, gets each with and without its graph. What every run printed is kept in the
# folder LOGS. JOBS runs share the GPU at a time (one for each core), each for LIMIT seconds at most.
# Sharing changes a race's counts, so JOBS=1 gives the ones that a user would see.
# Exits with 1 if a twin or an audit did not finish, or a fix had a wrong row.
set -euo pipefail
wrongrows=
if [ "${1:-}" = --audit ]; then
    wrongrows=$2
    shift 2
fi
logs=${1:?usage: twins.sh [--audit WRONGROWS] LOGS [BUG...]}
shift
for bug; do
    if [ ! -f "repros/$bug/pytorch.py" ]; then
        echo "twins.sh: there is no repros/$bug/pytorch.py" >&2
        exit 2
    fi
done
mkdir -p "$logs"
at_once=${JOBS:-$(nproc)}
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

# audited LOG TWIN...
audited() {
    rm -f "$1".*.json
    # A race can give wrong rows with no graph too, and the twin then exits with 1.
    logged "$1.compared" "$wrongrows" audit --record "$1.recording" --json "$1.compared.json" \
        --eager "${*:2} --eager || [ \$? -eq 1 ]" -- "${@:2}"
    logged "$1.audit" "$wrongrows" audit --from "$1.recording" --json "$1.audit.json"
    rm -f "$1.recording"
}

wait_for_room() {
    while [ "$(jobs -rp | wc -l)" -ge "$at_once" ]; do wait -n || true; done
}

for case in "${cases[@]}"; do
    for variant in '' --fixed; do
        read -ra words <<<"$case $variant"
        twin=(python3 "repros/${words[0]}/pytorch.py" "${words[@]:1}")
        log=$logs/${case// /}$variant
        wait_for_room
        logged "$log.run" "${twin[@]}" &
        [ -n "$wrongrows" ] || continue
        wait_for_room
        audited "$log" "${twin[@]}" &
        wait_for_room
        logged "$log.sanitizer" env TORCH_CUDA_SANITIZER=1 "${twin[@]}" &
        wait_for_room
        logged "$log.eager-sanitizer" env TORCH_CUDA_SANITIZER=1 "${twin[@]}" --eager &
    done
done
wait

# Python exits with 1 on a crash too, so a run counts only if the twin also printed its counts.
finished() {
    grep -q '^wrong in ' "$1" && [[ $(tail -n 1 "$1") == 'exit '[01] ]]
}

# Why a run did not finish.
ending() {
    case $(tail -n 1 "$1") in
    'exit 77') echo skipped ;;
    'exit 124') echo 'timed out' ;;
    *) echo crashed ;;
    esac
}

trials() {
    if finished "$1"; then
        sed -nE 's|^wrong in ([0-9]+)/3 direct calls and ([0-9]+)/30 replays.*|\1+\2|p' "$1"
    else
        ending "$1"
    fi
}

# findings LOG ENDING: their kinds. The audit exits with 2 if it found nothing in a twin that had
# wrong rows, so its report is the sign that it finished.
findings() {
    if [ "$(grep -c '^wrong in ' "$1.compared")" -ne 2 ] || [ ! -s "$1.$2.json" ]; then
        ending "$1.compared"
        return
    fi
    python3 - "$1.$2.json" <<'PYTHON'
import json, sys
marks = {"error": "", "possible": "?"}
findings = json.load(open(sys.argv[1]))["findings"]
kinds = {found["kind"] + marks[found["level"]] for found in findings if found["level"] in marks}
print(" ".join(sorted(kinds)) or "nothing")
PYTHON
}

# CSAN raises its alarm as an exception, so the twin does not finish then.
sanitized() {
    if grep -q 'CSAN detected a possible data race' "$1"; then
        echo alarm
    elif finished "$1"; then
        echo silent
    else
        ending "$1"
    fi
}

# sanitizer LOG ENDING: its verdict on the bug and the fix, in the words of docs/detectors.md.
sanitizer() {
    local buggy fixed
    buggy=$(sanitized "$1.$2")
    fixed=$(sanitized "$1--fixed.$2")
    case $buggy/$fixed in
    alarm/alarm) echo both ;;
    alarm/silent) echo reported ;;
    "$buggy/$buggy") echo "$buggy" ;;
    *) echo "$buggy; the fix: $fixed" ;;
    esac
}

echo "$(grep -h ', PyTorch ' "$logs"/*.run | sort -u), driver" \
    "$(nvidia-smi --query-gpu=driver_version --format=csv,noheader | sort -u), JOBS=$at_once, $SECONDS s."
echo
echo "| Twin | Buggy | Fixed |${wrongrows:+ CSAN | CSAN, eager | Audit | With --eager | The fix, with --eager |}"
echo "|---|---|---|${wrongrows:+---|---|---|---|---|}"
status=0
for case in "${cases[@]}"; do
    log=$logs/${case// /}
    buggy=$(trials "$log.run")
    fixed=$(trials "$log--fixed.run")
    sanitizers='' audits=''
    if [ -n "$wrongrows" ]; then
        sanitizers=" $(sanitizer "$log" sanitizer) | $(sanitizer "$log" eager-sanitizer) |"
        audits=" $(findings "$log" audit) | $(findings "$log" compared) | $(findings "$log--fixed" compared) |"
    fi
    echo "| $case | $buggy | $fixed |$sanitizers$audits"
    if [[ "$buggy $fixed $audits" =~ crashed|timed\ out || $fixed =~ [1-9] ]]; then
        status=1
    fi
done
exit $status
