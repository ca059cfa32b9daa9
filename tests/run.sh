#!/bin/sh
# Usage: run.sh BUILD TEST[:PARTS]...
# Runs the cmocka programs from the repository's root, one on each core. TEST:4 runs as four
# processes, each with a quarter of the tests. It prints the counts and times of each process, then
# the output of those that failed, and the totals.
#
# If GPU_HERE is set, the tests run in three lanes (support/lanes.h):
#   cpu    with the GPU hidden, side by side, for the whole run
#   gpu    a few at a time, sharing the GPU
#   idle   one at a time, once the gpu lane has ended
set -u

now() {
    date +%s.%N
}

seconds_since() {
    echo "$1 $(now)" | awk '{ printf "%.1f", $2 - $1 }'
}

# one TEST PART/PARTS: prints its line, and leaves its output and its counts in $logs.
one() {
    name=${1##*/tests/}
    [ "$2" = 1/1 ] || name="$name $2"
    name=$name${TEST_LANE:+ [$TEST_LANE]}
    log=$logs/$(echo "$name" | tr -d '[]' | tr '/ ' --)
    start=$(now)
    TEST_PART=$2 "$1" >"$log.log" 2>&1 </dev/null
    status=$?
    if [ $status -eq 0 ] && [ "$(cat "$log.log")" = '[ NO SHARE ]' ]; then
        rm "$log.log"
        return
    fi
    times >"$log.times"
    # A test that started and neither passed nor skipped has failed, and so has a bad exit.
    awk -v status=$status '
        /^\[ RUN +\]/                { ran++; open = 1 }
        /^\[ +OK \]/ && open         { ok++; open = 0 }
        /^\[ +SKIPPED \]/ && open    { skipped++; open = 0 }
        /^\[ +FAILED +\]/            { open = 0 }
        END { bad = ran - ok - skipped; print ok + 0, bad ? bad : status || !ran, skipped + 0 }' \
        "$log.log" >"$log.counts"
    read -r ok bad skipped <"$log.counts" || exit 2
    [ "$bad" -eq 0 ] || cp "$log.log" "$log.failed"
    printf '%-46s %3d ok, %d bad, %2d not run %6s s wall %6s s CPU\n' "$name" "$ok" "$bad" \
        "$skipped" "$(seconds_since "$start")" \
        "$(awk -F '[ms ]+' 'END { printf "%.1f", 60 * ($1 + $3) + $2 + $4 }' "$log.times")"
}

# lane NAME JOBS TEST...: runs that lane's tests, JOBS at a time. With no NAME it runs them all.
lane() (
    export TEST_LANE="$1"
    jobs=$2 start=$(now) priority=0
    shift 2
    # A race can depend on the host's timing too, so its test must not wait for a core.
    [ "$TEST_LANE" != cpu ] || priority=19
    printf '%s\n' "$@" |
        awk -F: '{ parts = $2 ? $2 : 1; for (i = 1; i <= parts; i++) print $1, i "/" parts }' |
        nice -n $priority xargs -n 2 -P "$jobs" sh "$0" --one || exit 2
    [ -z "$TEST_LANE" ] || echo "The $TEST_LANE lane took $(seconds_since "$start") s."
)

if [ "$1" = --one ]; then
    logs=$BUILD/test-logs
    one "$2" "$3"
    exit 0
fi

BUILD=$(cd "$1" && pwd) || exit 2
shift
[ $# -gt 0 ] || { echo "run.sh: no test was chosen; ONLY= takes a part of a test's path" >&2; exit 2; }
WRONGROWS=$BUILD/sanitized/wrongrows
LD_LIBRARY_PATH=$BUILD/cmocka/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
# A sanitizer's finding must not look like exit 1, which means wrong rows.
ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99
# No test may make or use the key in the real home.
WRONGROWS_KEY=$BUILD/test-key
export BUILD WRONGROWS WRONGROWS_KEY LD_LIBRARY_PATH ASAN_OPTIONS UBSAN_OPTIONS
unset MAKEFLAGS MFLAGS MAKELEVEL ARGS CUDA_FORCE_PTX_JIT WRONGROWS_CANARY WRONGROWS_HOME

logs=$BUILD/test-logs
rm -rf "$logs" && mkdir "$logs" || exit 2
cores=$(getconf _NPROCESSORS_ONLN)
tests_started=$(now)
if [ -n "${GPU_HERE:-}" ]; then
    (export CUDA_VISIBLE_DEVICES=-1 && lane cpu "$cores" "$@") &
    lane gpu $((cores < 6 ? cores : 6)) "$@" && lane idle 1 "$@"
    gpu_status=$?
    wait $! && [ $gpu_status -eq 0 ] || exit 2
else
    lane '' "$cores" "$@" || exit 2
fi

cat "$logs"/*.failed 2>/dev/null
echo "The tests took $(seconds_since "$tests_started") s${MAKE_STARTED:+, and $(seconds_since "$MAKE_STARTED") s with the build}."
cat "$logs"/*.counts | awk '
    { passed += $1; failed += $2; skipped += $3 }
    END {
        print passed + 0 " passed, " failed + 0 " failed, " skipped + 0 " skipped"
        exit failed || !(passed + skipped)
    }'
