#!/bin/sh
# Usage: bench-audit.sh BUILD [GROUP...]
# Prints a Markdown table of what the audit costs on a GPU, each figure beside the plain run. The
# groups are memory, graphs, replay, resnet, llama and eager. docs/speed.md has the method.
set -eu
here=$(dirname "$0")
# shellcheck source=tools/measure/timing.sh
. "$here/timing.sh"
shift

# run NAME COMMAND...: times it, and keeps the numbers that it prints. field NAME N reads one back.
run() {
    name=$1
    shift
    # shellcheck disable=SC2016 # the inner shell expands them
    sample "$name" sh -c 'exec "$@" >"$0"' "$scratch/$name.out" "$@" 2>"$scratch/$name.log" ||
        { cat "$scratch/$name.log" >&2; exit 2; }
}
field() { grep '^[0-9]' "$scratch/$1.out" | sed q | cut -d ' ' -f "$2"; }

# audit NAME [OPTION...] -- COMMAND...: the same under the audit. found NAME says what that found.
audit() {
    name=$1
    shift
    run "$name" "$wrongrows" audit "$@"
}
found() { tail -n 1 "$scratch/$1.log" | sed 's/^wrongrows: //; s/ in what was traced//; s/\. .*//'; }
words() { printf '| %s | %s |  |  | %s |\n' "$@"; }

of_memory() {
    run weights "$build/tests/large" 4 15259
    audit weights-audited -- "$build/tests/large" 4 15259
    row 'more GPU memory, for 16 GB of weights' '%.0f MiB' "$(field weights-audited 2) - $(field weights 2)" '' 'at most 512 MiB'
    row 'more host memory, for the same' '%.0f MiB' "$(peak weights-audited) - $(field weights 3)" '' 'at most 2048 MiB'
    audit small -- "$build/tests/large" 500 10
    audit tenfold -- "$build/tests/large" 5000 100
    row 'ten times the nodes, a traced replay' '%.0f ms' "1000 * $(field tenfold 1)" "1000 * $(field small 1)" 'ratio at most 12'
    row 'ten times the nodes, the whole audit' '%.2f s' "$(median tenfold)" "$(median small)" 'ratio at most 12'
}

of_graphs() {
    run graphs "$build/tests/large" 3000 1 256
    audit graphs-audited -- "$build/tests/large" 3000 1 256
    row "256 graphs of 3,000 nodes: $(found graphs-audited)" '%.0f s' "$(median graphs-audited)" "$(median graphs)" 'finishes'
}

of_replay() {
    run decode python3 "$here/decode.py" 3000 5000
    audit decode-audited -- python3 "$here/decode.py" 3000 100000
    run reordered "$wrongrows" reorder --order 1 -- python3 "$here/decode.py" 300
    run memcheck compute-sanitizer python3 "$here/decode.py" 0
    audit decode-idle --skip 1000 -- python3 "$here/decode.py" 0
    row 'a replay that is skipped' '%.2f ms' "$(field decode-audited 3)" "$(field decode 3)" 'ratio at most 1.1'
    row 'the same, while the patch is taken off once' '%.2f ms' "$(field decode-audited 2)" "$(field decode 2)" ''
    row 'a traced replay, beside memcheck' '%.0f ms' "$(field decode-audited 1)" "$(field memcheck 1)" 'ratio at most 0.25'
    row 'the same with the patch on, and nothing traced' '%.0f ms' "$(field decode-idle 1)" "$(field memcheck 1)" ''
    row 'a reordered replay' '%.2f ms' "$(field reordered 3)" "$(field decode 3)" 'ratio at most 1.5'
    row "a server's step, over 100,000" '%.2f ms' "$(field decode-audited 4)" "$(field decode 4)" 'ratio at most 1.1'
    row "its memory's growth in those" '%.0f MiB' "$(field decode-audited 5)" '' 'flat'
    row "its recording's growth in those" '%.1f MiB' "$(field decode-audited 6)" '' 'flat'
}

# full_size NAME WHAT: the plain run has the planted race too, so both do the same work.
# The first run only fills the file cache. Without it, the plain run alone would read the libraries
# from disk, and the ratio would be too low.
full_size() {
    run "$1-first" python3 "$here/$1.py" --race
    run "$1" python3 "$here/$1.py" --race
    audit "$1-audited" -- python3 "$here/$1.py" --race
    audit "$1-idle" --skip 1000 -- python3 "$here/$1.py" --race
    row "a whole audit of $2" '%.1f s' "$(median "$1-audited")" "$(median "$1")" 'ratio at most 1.3'
    row 'the same, with every replay skipped' '%.1f s' "$(median "$1-idle")" "$(median "$1")" ''
    if grep -q "too scattered\|has room for\|too little memory" "$scratch/$1-audited.log"; then
        lacking=some
    else
        lacking=none
    fi
    words 'its kernels that lacked room' $lacking none
    words 'with a race in its last layer' "$(found "$1-audited")" '1 error'
}

of_resnet() {
    full_size resnet 'ResNet-50 training'
    row 'a traced replay of it' '%.0f ms' "$(field resnet-audited 1)" "$(field resnet 2)" ''
    row 'a replay with the patch on, and nothing traced' '%.0f ms' "$(field resnet-idle 1)" "$(field resnet 2)" ''
}

of_llama() { full_size llama 'a Llama-8B engine'; }

# Both runs take minutes, and mostly wait for the host, so they run side by side.
of_eager() {
    run eager python3 "$here/llama.py" --eager 1000 &
    audit eager-audited -- python3 "$here/llama.py" --eager 1000
    wait $!
    row "1,000 eager steps of the 8B: $(found eager-audited)" '%.0f s' "$(median eager-audited)" "$(median eager)" 'finishes'
}

[ -e "$build/audit/libwrongrows-audit.so" ] || { echo 'The audit is not built.' >&2; exit; }
if [ $# -gt 0 ]; then
    groups=$*
elif python3 -c 'import torchvision, transformers' 2>/dev/null && command -v compute-sanitizer >/dev/null; then
    groups='memory graphs replay resnet llama eager'
else
    echo "The audit's other rows need PyTorch, torchvision, Transformers and compute-sanitizer." >&2
    groups='memory graphs'
fi
for group in $groups; do
    command -v "of_$group" >/dev/null || { echo "bench-audit.sh: there is no group '$group'" >&2; exit 2; }
done
heading gpu
for group in $groups; do "of_$group"; done
