# shellcheck shell=sh
# For a script that takes BUILD, and prints a Markdown table of timings.
build=$(cd "$1" && pwd)
wrongrows=$build/wrongrows
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MFLAGS MAKELEVEL ARGS BUILD

# sample NAME COMMAND...: adds one timing to NAME's. median and peak read them back.
sample() {
    name=$1
    shift
    "$build/tests/timed" "$@" >>"$scratch/$name"
}
median() { sort -n "$scratch/$1" | awk '{ s[NR] = $1 } END { print s[int((NR + 1) / 2)] }'; }
peak() { sort -n -k 2 "$scratch/$1" | awk 'END { print $2 / 1024 }'; }

# row WHAT FORMAT FIGURE FLOOR TARGET: FIGURE and FLOOR are awk expressions, and FLOOR may be empty.
row() {
    awk -v what="$1" -v format="$2" -v target="$5" "BEGIN {
        figure = $3; floor = ${4:-0}
        printf \"| %s | %s | %s | %s | %s |\\n\", what, sprintf(format, figure),
            floor ? sprintf(format, floor) : \"\", floor ? sprintf(\"%.2f\", figure / floor) : \"\", target }"
}

heading() {
    "$wrongrows" run frozen-scalar --backend "$1" | grep ', commit ' | sed 's/^- //'
    echo "Host: $(getconf _NPROCESSORS_ONLN) cores,$(sed -n 's/^model name.*://p' /proc/cpuinfo | sed 1q)."
    printf '\n| What | Measured | Floor | Ratio | Target |\n|---|---|---|---|---|\n'
}

