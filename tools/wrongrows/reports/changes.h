/* What changed between a baseline and one node's runs. */
#ifndef WRONGROWS_CHANGES_H
#define WRONGROWS_CHANGES_H

#include "export.h"
#include "fleet.h"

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

/* The old run on the same device, or else the first of the same backend; or NULL. */
const struct run *baseline_for(struct runs baseline, const struct run *run);

struct fleet_comparison compare_runs(const struct run *old, const struct run *new, bool for_export);

/* Adds what tells one card from another. In a fleet, that is no news. */
void add_identity_changes(struct changes *changes, const struct run *old, const struct run *new);

/* What a node with these runs lacks, or NULL if it has as many GPUs as the baseline. */
const char *lost_gpus(struct runs baseline, struct runs node);

struct shared_change {
    struct change change; /* with the highest rate of wrong trials */
    struct gpu_ids ids;
};

/* It starts zeroed, and lasts until the process ends. */
struct digest {
    struct shared_change **items;
    size_t count;
    void *index; /* tsearch()'s tree of those */
    size_t gpus, nodes;
    struct strings worse; /* the names of those nodes */
    struct problems problems;
};

/* Copies what it keeps of the change. Those of one GPU, and of one node, are added together. */
void digest_add(struct digest *digest, struct change change, const struct gpu_id *id);

/* Prints it worst first, within a screen or two unless `all`. */
void digest_print(struct page *page, const struct digest *digest, const char *baseline, bool all);

#endif
