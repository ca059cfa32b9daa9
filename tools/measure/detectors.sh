#!/bin/sh
# Usage: detectors.sh BUILD [BUG...] >FILE.md
# Runs every case of the buggy programs under each detector but the audit, on a GPU, and prints the
# outcomes as a Markdown table. docs/detectors.md says what each word means.
set -u
command -v compute-sanitizer >/dev/null || { echo "compute-sanitizer is not on PATH" >&2; exit 2; }
# shellcheck source=tools/measure/each-case.sh
. "$(dirname "$0")/each-case.sh"

# What became of the wrong rows, by a program's exit status, when the detector said nothing.
silent() {
    case $1 in
    0) echo vanished ;;
    1) echo missed ;;
    77) echo - ;;
    *) echo error ;;
    esac
}

# Each of these runs "$@" in front of the case in hand.
buggy() { timeout 60 "$@" "$build/gpu/repros/$bug" --case "$case" ${size:+--set "$size"} >/dev/null 2>&1; }
fixed() { timeout 60 "$@" "$build/gpu/fixed/$bug" --case "$case" ${size:+--set "$size"} >/dev/null 2>&1; }

eager() {
    "$build/gpu/repros/$bug" --case "$case" --direct 33 --replays 0 >/dev/null
    status=$?
    if [ $status -eq 0 ]; then echo reported; else silent $status; fi
}

# A report counts only if the fixed variant does not get it too.
sanitizer() {
    set -- compute-sanitizer --error-exitcode 9 "$@"
    buggy "$@"
    status=$?
    [ $status -eq 9 ] || { silent $status; return; }
    if fixed "$@"; then echo reported; else echo both; fi
}

# instrument OPTION ALARM: ALARM matches what the instrument says when it finds something.
instrument() {
    said=$("$build/gpu/repros/$bug" --case "$case" "$1")
    status=$?
    case $said in
    *"cannot watch"*) echo - ;;
    *"$2"*) if "$build/gpu/fixed/$bug" --case "$case" "$1" | grep -q "$2"; then echo both; else echo reported; fi ;;
    *) silent $status ;;
    esac
}

model() {
    "$build/model/repros/$bug" --case "$case" >/dev/null
    case $? in
    1) echo reported ;;
    0) echo missed ;;
    77) echo - ;;
    *) echo error ;;
    esac
}

racecheck() {
    [ "$bug" != in-place-gather ] || size=columns=16384
    sanitizer --tool racecheck
}

cells() {
    size=''
    buggy env
    if [ $? -ne 1 ]; then
        echo "did not reproduce | | | | | | | | | $(model)"
        return
    fi
    echo "$(eager) | $(buggy env CUDA_LAUNCH_BLOCKING=1; silent $?)" \
        "| $(sanitizer --tool memcheck) | $(racecheck) | $(sanitizer --tool initcheck)" \
        "| $(sanitizer --tool synccheck) | $(sanitizer --track-stream-ordered-races all)" \
        "| $(instrument --canary 'stray writes') | $(instrument --differential 'replays differ')" \
        "| $(model)"
}

# Each race has the GPU to itself. The other bugs do not depend on timing.
alone() { "$build/gpu/repros/$bug" --describe | grep -q '^race,'; }

table 'Eager A/B | Blocking | memcheck | racecheck | initcheck | synccheck | Stream-ordered | Canary | Differential | CPU model'
