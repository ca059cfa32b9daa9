/* The command's side of a collector: the environment that wakes it, and the recording it leaves. */
#ifndef WRONGROWS_COLLECTION_H
#define WRONGROWS_COLLECTION_H

#include "audit/recording/parts.h"
#include "audit/recording/siphash.h"
#include "base/result.h"
#include "gpu_collector.h"

/* The audit finds a race even if it corrupts nothing. Under this schedule, no race does. */
#define AUDIT_SCHEDULE "in-order"

/* Which launches of each graph to trace. */
struct trace_options {
    long launches; /* how many; 0 leaves that to the collector */
    long skip;     /* how many to skip first, or NO_NUMBER */
    bool keep_all; /* drop no line of a steady program, so that operations keep their numbers */
};

#define DEFAULT_TRACE ((struct trace_options){.skip = NO_NUMBER})

/* For one run of one command, with all that it starts. */
struct collector {
    struct strings environment; /* the changes to run it with */
    const char *folder;         /* temporary, for the processes' parts */
    struct parts *parts;        /* what has been read of them */
};

/* It makes a recording. With `values`, also what is needed to find frozen ones. */
struct collector collector_to_audit(enum backend backend, struct trace_options trace, bool values);

/* One run of `reorder`. */
struct reordering {
    long order;    /* run each graph as one chain, in the order of this number; or 0 */
    long hold;     /* or else hold back the stream of this number */
    long delay_ms; /* 0 for the default */
};

struct collector collector_to_reorder(enum backend backend, struct reordering reordering);

/* Call once the command has ended. These return NULL, or what went wrong. */
const char *collector_finish(const struct collector *collector, struct recording *recording);

/* With the values hidden by that key, or as they are if it is NULL. It needs parts_keep_text(). */
const char *collector_save(const struct collector *collector, const char *path,
                           const struct key *key);

#endif
