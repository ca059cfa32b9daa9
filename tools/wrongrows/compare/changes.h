/* What changed between a baseline and one node's runs. */
#ifndef WRONGROWS_CHANGES_H
#define WRONGROWS_CHANGES_H

#include "wrongrows/reports/export.h"
#include "wrongrows/reports/places.h"

/* Worst first. */
enum change_kind {
    FIX_FAILS,
    FIX_FAILS_MORE,
    FAULT_APPEARED,
    WRONG_DRIVER,
    GPU_LOST,
    NOT_MEASURED,
    BUG_HIDDEN,
    FEWER_TRIALS,
    NOT_COMPARED,
    STILL_BAD,
    HARMLESS,
    DIFFERENCE, /* of the software or the settings */
    UNCHANGED,
    CHANGE_KINDS
};

struct change_meaning {
    const char *name, *heading; /* for machines, and for people */
    enum grade grade;
};

extern const struct change_meaning change_meanings[CHANGE_KINDS];

struct change {
    enum change_kind kind;
    const char *subject; /* a case, a bug or a column; or "" */
    const char *what;    /* worded alike for all GPUs on which the same thing happened */
    long wrong, trials;  /* of a fix that fails, or a fault; otherwise 0 */
};

struct changes {
    struct change *items;
    size_t count;
};

struct fleet_comparison {
    struct changes changes;
    struct judgements cases; /* only if they are to be exported */
};

/* The old run on the same device if there is one, or else the first of the same backend; or NULL.
 */
const struct run *baseline_for(struct runs baseline, const struct run *run);

struct fleet_comparison compare_runs(const struct run *old, const struct run *new, bool for_export);

/* Adds what tells one card from another. In a fleet, that is no news. */
void add_identity_changes(struct changes *changes, const struct run *old, const struct run *new);

/* What a node with these runs lacks, or NULL if it has as many GPUs as the baseline. */
const char *lost_gpus(struct runs baseline, struct runs node);

#endif
