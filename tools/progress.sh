#!/bin/sh
# Usage: progress.sh BUILD PROGRAMS COMMAND...
# Runs a build of at most that many bugs' programs into the folder BUILD, and exits as it does. The
# names that make announces become one line of progress. All else, such as a compiler's error, stays.
set -u
build=${1#./} total=$2
shift 2

# On a terminal, replaces the line of progress.
show() {
    [ -z "$terminal" ] || printf '\r\033[K%s' "$1"
}

{ "$@" 2>&1; printf '\nprogress: exit %s\n' $?; } | {
    terminal='' built=0 said=''
    if [ -t 1 ] && [ "${TERM:-}" != dumb ]; then terminal=yes; fi
    show 'Building...'
    while IFS= read -r line; do
        case $line in
        '') ;;
        'progress: exit '*) show '' && exit "${line##* }" ;;
        "  $build/"*)
            case $line in */repros/* | */fixed/*) built=$((built + 1)) ;; esac
            show "Building... $built of $total programs"
            [ -n "$terminal$said" ] || echo 'Building...'
            said=yes
            ;;
        *) show '' && printf '%s\n' "$line" ;;
        esac
    done
    exit 2
} >&2
