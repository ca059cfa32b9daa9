# shellcheck shell=sh
# For a script that takes BUILD [BUG...], and prints a table with a row for each case. It defines:
#   cells   prints the cells for $bug and $case
#   alone   whether $bug must have the GPU to itself; the others run JOBS at a time
build=$1
shift
# A disabled memset node can fault the GPU, so it is left out even with WRONGROWS_MAY_FAULT=1.
bugs=${*:-$("$build/wrongrows" list | awk '/^  [a-z0-9]/ && $1 != "disabled-memset-order" { print $1 }')}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

rows() {
    cases=$("$build/gpu/repros/$bug" --describe | tr -d '"\r' | sed -n 's/, aot_forward//; s/^case,//p')
    count=$(echo "$cases" | wc -l)
    for case in $(seq "$count"); do
        name=$bug
        [ "$count" -eq 1 ] || name="$bug, $(echo "$cases" | sed -n "${case}p")"
        echo "| $name | $(cells) |"
    done >"$scratch/$bug"
}

# table HEADINGS
table() {
    "$build/wrongrows" run frozen-scalar --backend gpu | grep ', commit ' | sed 's/^- //' | grep '' || exit 2
    started=0
    for bug in $bugs; do
        alone && continue
        rows &
        [ $((started += 1)) -lt "${JOBS:-8}" ] || { wait && started=0; }
    done
    wait
    for bug in $bugs; do
        ! alone || rows
    done

    printf '\n| Bug | %s |\n' "$1"
    echo "| Bug | $1 |" | sed 's/[^|][^|]*/---/g'
    for bug in $bugs; do cat "$scratch/$bug"; done
}
