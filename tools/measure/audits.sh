#!/bin/sh
# Usage: audits.sh BUILD [BUG...] >FILE.md
# Audits every case of the buggy programs and of their fixes, on a GPU, and prints the outcomes as a
# Markdown table. docs/detectors.md says what each word means.
set -u
# shellcheck source=tools/measure/each-case.sh
. "$(dirname "$0")/each-case.sh"

# audited VARIANT: what the audit prints for it, compared with its eager run.
audited() {
    set -- "$build/gpu/$1/$bug" --case "$case"
    "$build/wrongrows" audit --record "$scratch/$bug.recording" -- "$@" --direct 33 --replays 0 >/dev/null 2>&1
    "$build/wrongrows" audit --against "$scratch/$bug.recording" -- "$@" 2>&1
}

# kinds LEVEL REPORT: those of its findings at that level, but for any that $without matches.
kinds() {
    printf '%s\n' "$2" | sed -n "s/^wrongrows: $1: \([a-z-]*\):.*/\1/p" | grep -vx "$without" |
        sort -u | paste -sd ' ' | grep .
}

# Only `frozen` needs the second run, so one audit gives both columns.
audit_cell() {
    if [ "$(printf '%s\n%s\n' "$report" "$fixed_report" | grep -Ec '^wrongrows: ([0-9]+|no) errors?[,. ]')" -ne 2 ]; then
        echo error
    elif kinds error "$fixed_report" >/dev/null; then
        echo both
    elif kinds error "$report"; then
        return
    elif kinds possible "$report" >/dev/null; then
        echo possible
    else
        case $report in *'first in trial'*) echo missed ;; *) echo vanished ;; esac
    fi
}

cells() {
    report=$(audited repros) fixed_report=$(audited fixed)
    echo "$(without=frozen && audit_cell) | $(without='' && audit_cell)"
}

# A finding does not depend on timing.
alone() { false; }

table 'Audit | Audit against'
