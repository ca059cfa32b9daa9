#!/bin/bash
# Usage: record.sh WRONGROWS FOLDER
# Records engine.py on a GPU, with each of its bugs and with none, for test_engine.c.
set -euo pipefail
wrongrows=$(realpath "$1") folder=$(realpath "$2")
cd "$(dirname "$0")"

# record NAME OPTION...: the engine's path becomes its name alone, and no other path is kept.
record() {
    "$wrongrows" audit --plain --record "$folder/$1.rec" -- python3 engine.py "${@:2}" || [ $? -eq 1 ]
    sed -i -E 's|^(text [0-9]+ )/.*/|\1|' "$folder/$1.rec"
    gzip -9nf "$folder/$1.rec"
}

record correct &
record correct-eager --eager &
record temperature-eager --eager --bug temperature &
while read -r bug; do
    record "$bug" --bug "$bug" &
done < <(sed -n 's/.*  # BUG: //p' engine.py)
wait
