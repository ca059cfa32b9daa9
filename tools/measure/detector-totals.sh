#!/bin/sh
# Usage: detector-totals.sh FILE...
# Counts the words in each column of the tables of detectors.sh and audits.sh, as a Markdown table.
awk -F ' *[|] *' '
    /^[|] Bug / {
        for (field = 3; field < NF; field++) name[column[field] = ++columns] = $field
        next
    }
    /^[|] / {
        for (field = 3; field < NF; field++) {
            cases[column[field]]++
            count[column[field], $field ~ /unordered|blocks|early-|escaped|host|dead|stale|overwritten|uninitialised|frozen/ ? "reported" : $field]++
        }
    }
    END {
        print "| Detector | Cases | Reported | Missed | Made to vanish | Other |\n|---|---|---|---|---|---|"
        for (i = 1; i <= columns; i++) {
            if (name[i] == "Eager A/B") print "| **The usual tools** | | | | | |"
            if (name[i] == "Canary") print "| **This kit** | | | | | |"
            reported = count[i, "reported"]; missed = count[i, "missed"]; vanished = count[i, "vanished"]
            printf "| %s | %d | %d | %d | %d | %d |\n", name[i], cases[i], reported, missed, vanished,
                cases[i] - reported - missed - vanished
        }
    }' "$@"
