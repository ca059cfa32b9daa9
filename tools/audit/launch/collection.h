/* The command's side of a collector: the environment that wakes it, and the recording it leaves. */
#ifndef WRONGROWS_COLLECTION_H
#define WRONGROWS_COLLECTION_H

#include "audit/recording/process.h"
#include "wrongrows/cli/options.h"

/* The audit needs no race to be lost, and under this schedule none derails the program. */
#define AUDIT_SCHEDULE "in-order"

/* For one run of one command, with all that it starts. */
struct collector {
    struct strings environment; /* the changes to run it with */
    const char *folder;         /* temporary, for the processes' parts */
    const char *recording;      /* temporary too; collector_finish writes it */
};

/* It records, by --launches and --skip. With `values`, also what is needed to find frozen ones. */
struct collector collector_to_audit(const struct options *options, bool values);

/* It runs each graph as one chain, in the order of that number. */
struct collector collector_to_reorder(const struct options *options, long order);

/* Call once the command has ended. These return NULL, or what went wrong. */
const char *collector_finish(const struct collector *collector, struct recording *recording);
const char *collector_save(const struct collector *collector, const char *path);

/* Why no program on a GPU can be watched, with what to do about it; or NULL if one can. */
const char *why_no_gpu_collector(void);

#endif
