/* What is wrong in a recording, and how much of the program it shows. All of it is in the arena. */
#ifndef WRONGROWS_AUDIT_ANALYSIS_H
#define WRONGROWS_AUDIT_ANALYSIS_H

#include "audit/memory/footprint.h"
#include "audit/memory/tensors.h"

#define FINDING_WORDS                                                                              \
    "unordered", "blocks", "early-load", "early-store", "escaped", "host", "dead", "overwritten",  \
        "stale", "uninitialised", "frozen"
enum finding_kind {
    FINDING_UNORDERED,     /* two participants, in the order of their issue */
    FINDING_BLOCKS,        /* the kernel or the copy */
    FINDING_EARLY_LOAD,    /* the kernel that loads early, then its producer */
    FINDING_EARLY_STORE,   /* likewise */
    FINDING_ESCAPED,       /* the work that ran at once, then any node that shares bytes with it */
    FINDING_HOST,          /* the copy, then the host if its access was caught */
    FINDING_DEAD,          /* the operation, then the release */
    FINDING_OVERWRITTEN,   /* the node that writes, its launch, and the reader */
    FINDING_STALE,         /* the node that reads old data, then the write that nothing reads */
    FINDING_UNINITIALISED, /* the kernel that adds, then a reader of the sum */
    FINDING_FROZEN,        /* needs a second recording, so analyse() gives none */
    FINDING_KINDS
};

#define LEVEL_WORDS "error", "possible"
enum level { LEVEL_ERROR, LEVEL_POSSIBLE };

/* An operation that a finding names. */
struct participant {
    enum role role;
    enum task_kind kind;
    const char *name; /* a kernel's symbol as recorded, or else the task's word, such as "copy" */
    const char *location;       /* where it was issued or captured, or "" */
    uint32_t graph;             /* its number, or 0 for a direct operation */
    struct operation operation; /* op 0 for a `freed` line, which is no operation */
    struct strings callers;     /* of its location, innermost first */
};

/* A library's own mistake, as known-issues.txt describes it. */
struct known_issue {
    const char *name, *problem, *workaround;
};

/* One time that two operations were unordered, or an operation and the host. */
struct race {
    const struct process *process;
    struct operation earlier, later;
    const struct host_access *host; /* in place of `later`, or NULL */
};

struct races {
    struct race *items;
    size_t count;
    bool incomplete; /* there was no room for more */
};

/* One stands for all of the same kind, names and source locations. It shows the first of the worst
 * level. */
struct finding {
    enum finding_kind kind;
    enum level level;
    const char *doubt; /* why it is only possible, as a clause in lower case; NULL for an error */
    const struct known_issue *known_issue; /* of a library, which it is a case of; or NULL */
    uint64_t key; /* the same for this finding in any analysis of the run */
    const struct process *process;
    LIST_OF(const struct process *) processes; /* all that have it at this level */
    uint64_t bytes;   /* how many are concerned, or 0 if that is not known */
    uint64_t address; /* of the first of them, or 0 */
    uint64_t count;   /* of the operations that ran into it */
    struct participant participants[3];
    size_t participant_count;

    /*
     * The tensor that it is about, or NULL. Then any other: for `dead` the one that has those bytes
     * now, for `unordered` the one that reuses them, and for `stale` the one that got the fresh
     * data.
     */
    const struct tensor *tensors[2];

    bool is_in_no_allocation; /* a race's bytes are a module's variable, or are of unknown origin */
    struct races races;       /* of `unordered`; and of `host`, where the host was caught */
};

/* Summed over the processes. */
struct coverage {
    uint64_t graphs, graphs_traced;     /* that were launched; with a traced launch */
    uint64_t launches, launches_traced; /* traced, with a report for every kernel */
    uint64_t direct_kernels, direct_kernels_traced;
    uint64_t direct_transfers;      /* copies and memsets, which need no tracing */
    uint64_t kernels_partly_traced; /* direct kernels, and nodes once each however often launched */
    uint64_t opaque;                /* likewise */
    bool nothing_audited; /* no kernel was traced, and there were kernels or no transfers */
    bool lost;            /* some note is of that kind */
    bool complete;        /* something was audited, and nothing above or in a note was missed */
};

struct analysis {
    LIST_OF(struct finding) findings; /* errors first, and always in the same order */
    LIST_OF(struct note) notes;       /* the recording's, and what the analysis had to leave out */
    struct coverage coverage;
    uint64_t cost; /* in units of the budget; unlike a time, it is the same in every run */
};

/* If the recording is `unfinished`, an error is one that the whole recording will have too. */
struct analysis analyse(const struct recording *recording);

/* The operation, as a finding names it. */
struct participant participant_of(const struct process *process, struct operation operation,
                                  enum role role);

#endif
