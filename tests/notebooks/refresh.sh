#!/bin/sh
# Usage: BUILD=/absolute/build sh tests/notebooks/refresh.sh [--check] FILE...
# Rewrites the generated blocks of Markdown files. With --check it changes nothing, and prints a
# diff of what is stale. Run it from the repository's root, after `make model`.
# Exit: 0 all is current, 1 stale or not recorded (--check only), 2 an error.
#
# A marker is a comment on a line of its own. The first three fill the fenced block that opens on
# the next line.
#
#   <!-- refresh console [from REGEX] -->   runs each "$ command" line of the block, and shows its
#                                           output and any exit status but 0
#   <!-- refresh gpu NAME [from REGEX] -->  the transcript docs/results/runs/NAME.txt
#   <!-- refresh output COMMAND -->         what COMMAND prints
#   <!-- refresh markdown COMMAND -->       the same, with no fence, up to <!-- refresh end -->
#
# "from" puts [...] for the output above the first line that matches. A hidden COMMAND must succeed
# and print something. It can use quote, twin, puzzle, attempt and fix, which are defined below.
#
# Each file's commands run in a fresh copy of the checkout, so they may write files for one
# another. Its build/, which is on PATH, is a copy of $BUILD without the GPU's programs. So they
# always run on the CPU model, and `make` leaves the real build alone.
# shellcheck disable=SC2317 # a hidden command's functions are called through eval
set -u

die() {
    echo "refresh.sh: $*" >&2
    exit 2
}

# quote FILE FIRST [LAST]: from the first line that matches FIRST to the next that matches LAST,
# which by default is the end of a function.
quote() {
    FIRST=$2 LAST=${3:-'^}'} awk '
        $0 ~ ENVIRON["FIRST"] { inside = 1 }
        inside { print; if ($0 ~ ENVIRON["LAST"]) { whole = 1; exit } }
        END { exit !whole }' "$1"
}

# twin BUG FIRST LAST: such a quotation from its PyTorch twin, moved to the left margin.
twin() {
    quote "repros/$1/pytorch.py" "$2" "$3" >"$temporary/twin" &&
        awk 'NR == 1 { margin = match($0, /[^ ]/) } { print substr($0, margin) }' "$temporary/twin"
}

# puzzle BUG FIRST [LAST]: its buggy step's functions, from the one named FIRST to the one named
# LAST, without the comment that gives the bug away.
puzzle() {
    awk -v first=" $2[(]" -v last=" ${3:-$2}[(]" '
        /^[a-z]/ && $0 ~ first { if (!inside && before ~ /^template/) print before; inside = 1 }
        { before = $0 }
        /^[a-z]/ && $0 ~ last { ending = inside }
        inside && !/BUG:/ { print }
        ending && /^}/ { whole = 1; exit }
        END { exit !whole }' "repros/$1/step.cu"
}

# changes OLD NEW: a unified diff, without the files' names.
changes() {
    diff -U2 "$1" "$2" | sed '1,2d; s/^ $//' | grep ''
}

# attempt BUG NAME: the diff from the step that `wrongrows learn` hands out to an exercise's file.
attempt() {
    (cd "$(mktemp -d -p "$temporary")" && wrongrows learn --start "$1" >/dev/null && sed '1,/^$/d' ./*) |
        changes - "notebooks-as-text/exercises/$1/$2.cu"
}

# fix BUG: the diff from its buggy step to its fixed one.
fix() {
    printf '%s\n' "--- repros/$1/step.cu" "+++ fixed/$1/step.cu"
    changes "repros/$1/step.cu" "fixed/$1/step.cu"
}

# Drops what differs between machines and commits: why the model was used, the list item that names
# the compiler, what make built, make's own error line, and where the checkout is, which also
# decides how a printed command is quoted and broken into lines, and what place a finding has.
portable() {
    TEMPORARY=$temporary/ awk '
        function put(line) {
            if (line == "") { gap = started; return }
            if (gap) print ""
            print line
            started = 1; gap = 0
        }
        function flush() {
            if (item != "" && item !~ /^- CPU model: .*commit/) put(item)
            item = ""
        }
        held != "" { sub(/^ +/, ""); $0 = held $0; held = "" }
        /^    .* \\$/ { held = substr($0, 1, length($0) - 1); next }
        (at = index($0, ENVIRON["TEMPORARY"])) {
            $0 = substr($0, 1, at - 1) substr($0, at + length(ENVIRON["TEMPORARY"]))
            if (sub(/\047build/, "build")) sub(/\047/, "")
        }
        { sub(/ at \/.*\/repros\//, " at repros/"); sub(/ at \/.*\/tmp\.[^\/]*\/work\//, " at ") }
        { sub(/ at \/.*\/common\//, " at common/") }
        { sub(/ from \/.*\/repros\//, " from repros/"); sub(/ from \/.*\/common\//, " from common/") }
        /^Using the CPU model/, /^$/ { next }
        /^  build\/[^ ]*$/ || /^Building[.]+$/ || /^g?make(\[[0-9]+\])?: / { next }
        item != "" && /^  [^ ]/ { item = item "\n" $0; next }
        { flush() }
        /^- / { item = $0; next }
        { put($0) }
        END { flush() }'
}

# Shortens its input as a marker's "from REGEX" asks. With no match, it keeps everything.
shorten() {
    FROM=${1#from } awk '
        { lines[NR] = $0 }
        !first && ENVIRON["FROM"] != "" && $0 ~ ENVIRON["FROM"] { first = NR }
        END {
            if (first > 1) print "[...]"
            for (i = first ? first : 1; i <= NR; i++) print lines[i]
        }'
}

run() {
    (cd "$temporary/work" && eval "$1") </dev/null
}

fill_console() {
    sed -n 's/^\$ //p' "$temporary/old" | grep . >"$temporary/commands" ||
        die "$where: the block has no \"\$ command\" line"
    while IFS= read -r command; do
        printf '$ %s\n' "$command"
        run "$command" >"$temporary/printed" 2>&1
        code=$?
        ! grep -q '^\$ ' "$temporary/printed" || die "$where: the output looks like a command"
        portable <"$temporary/printed" | shorten "$1"
        [ $code -eq 0 ] || echo "[exit status $code]"
    done <"$temporary/commands"
}

fill_gpu() {
    transcript=docs/results/runs/$1.txt
    if [ ! -f "$transcript" ]; then
        echo "This run has not been recorded on a GPU yet: $transcript is missing."
        echo "$where: $transcript has not been recorded" >&2
        [ -z "$check" ] || status=1
        return
    fi
    if grep -q 'CPU model' "$transcript" || ! grep -q 'driver [0-9]' "$transcript"; then
        die "$where: $transcript must come from a GPU, and name its driver"
    fi
    sed q "$transcript"
    sed 1d "$transcript" | shorten "$2"
}

fill_hidden() {
    run "$1" >"$temporary/printed" || die "$where: this failed: $1"
    grep '' "$temporary/printed" || die "$where: this printed nothing: $1"
}

# Copies the input up to the line $1, which it consumes, to the file old.
read_block() {
    while IFS= read -r line || [ -n "$line" ]; do
        number=$((number + 1))
        [ "$line" != "$1" ] || return 0
        printf '%s\n' "$line"
    done >"$temporary/old"
    die "$where: the block does not end with $1"
}

# Reads the block that follows the marker whose words are $1, and prints it afresh.
refresh_block() {
    kind=${1%% *}
    rest=${1#"$kind"} && rest=${rest# }
    if [ "$kind" = markdown ]; then
        end='<!-- refresh end -->'
    else
        IFS= read -r line
        number=$((number + 1))
        case $line in '```'*) ;; *) die "$where: a fenced block must open on the next line" ;; esac
        printf '%s\n' "$line"
        end=${line%%[!\`]*}
    fi
    read_block "$end"
    case $kind in
    console) fill_console "$rest" ;;
    gpu) fill_gpu "${rest%% *}" "$(printf '%s\n' "$rest" | sed 's/^[^ ]* *//')" ;;
    output) fill_hidden "$rest" ;;
    markdown) echo && fill_hidden "$rest" && echo ;;
    *) die "$where: '$kind' is not console, gpu, output or markdown" ;;
    esac >"$temporary/block"
    ! grep -qxF -e "$end" "$temporary/block" || die "$where: the output holds the line $end"
    cat "$temporary/block"
    printf '%s\n' "$end"
}

refresh_file() {
    number=0
    while IFS= read -r line || [ -n "$line" ]; do
        number=$((number + 1)) where=$1:$number
        printf '%s\n' "$line"
        case $line in
        '<!-- refresh '*' -->')
            words=${line#'<!-- refresh '}
            refresh_block "${words%' -->'}"
            ;;
        '<!-- refresh'*) die "$where: a marker is one line that ends with ' -->'" ;;
        '```'*) # An ordinary block, in which a marker is only text.
            end=${line%%[!\`]*}
            read_block "$end"
            cat "$temporary/old"
            printf '%s\n' "$end"
            ;;
        esac
    done
}

# Enough for pages that never run make, and much quicker than a copy.
link_build() {
    mkdir -p "$temporary/build/model/attempt" && cp -p "$original/wrongrows" "$temporary/build" &&
        ln -s "$original/src" "$original/toolkit" "$temporary/build" &&
        find "$original/model/" -mindepth 1 -maxdepth 1 ! -name attempt \
            -exec ln -s -t "$temporary/build/model" {} +
}

copy_build() {
    mkdir -p "$temporary/build/obj" && (
        cd "$original" && for part in wrongrows src model toolkit; do
            [ ! -e $part ] || cp -pR $part "$temporary/build" || exit
        done &&
            cp -pR obj/host obj/model obj/*.flags "$temporary/build/obj"
    ) && rm -rf "$temporary/build/model/attempt" && mkdir "$temporary/build/model/attempt"
}

new_work_folder() {
    rm -rf "$temporary/work" && mkdir "$temporary/work" &&
        ln -s "$temporary/build" "$temporary/work/build" || exit 2
    echo "$top_level" | xargs cp -pR -t "$temporary/work" || exit 2
}

check=
[ "${1:-}" != --check ] || { check=yes && shift; }
[ $# -gt 0 ] || die "usage: refresh.sh [--check] FILE..."
[ -f tests/notebooks/refresh.sh ] || die "run this from the repository's root"
[ -x "${BUILD:-}/wrongrows" ] || die "set BUILD to the folder that \`make model\` built"

temporary=$(mktemp -d) && temporary=$(cd "$temporary" && pwd -P) || exit 2
trap 'rm -rf "$temporary"' EXIT
trap 'exit 2' HUP INT TERM
original=$BUILD
unset MAKEFLAGS MFLAGS MAKELEVEL ARGS V CUDA_FORCE_PTX_JIT WRONGROWS_CANARY WRONGROWS_HOME
export BUILD=build NVCC='' LC_ALL=C PATH="$temporary/build:$PATH"
top_level=$(make top-level) || exit 2
if grep -qsw make -- "$@"; then
    copy_build
else
    link_build
fi || die "cannot copy the checkout, or the CPU model's build from $original; run \`make model\`"

status=0
for file; do
    [ -f "$file" ] || die "$file is not a file"
    grep -q '^<!-- refresh' "$file" || continue
    new_work_folder
    # shellcheck disable=SC2094 # the name is only for messages
    refresh_file "$file" <"$file" >"$temporary/new"
    if cmp -s "$file" "$temporary/new"; then
        continue
    elif [ -n "$check" ]; then
        echo "$file is stale; \`make notebooks\` refreshes it:"
        diff -u "$file" "$temporary/new" | sed 1,2d
        status=1
    else
        cat "$temporary/new" >"$file" || exit 2
        echo "refreshed $file"
    fi
done
exit $status
