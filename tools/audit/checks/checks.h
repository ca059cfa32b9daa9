/* What the checks of one process share. Each check is a file, named after what it finds. */
#ifndef WRONGROWS_AUDIT_CHECKS_H
#define WRONGROWS_AUDIT_CHECKS_H

#include "analysis.h"
#include "audit/memory/allocations.h"
#include "audit/order/order.h"
#include "doubts.h"
#include "known_issues.h"

/* An operation that may write to the host's memory. */
struct host_write {
    struct operation operation;
    uint64_t low, high;
    bool flag;           /* the host may be polling it */
    bool polled;         /* it is a large copy, from a line whose copies the host seems to poll */
    bool unknown_writes; /* nothing says where this operation writes */
    uint32_t line;       /* at which it was issued */
};

struct nodes {
    uint32_t *items;
    size_t count;
};

/* Two unordered operations, one of which may wait in device code for the other. */
struct signal {
    struct operation earlier, later;
};

/* Kernels or launches that were skipped, and that signal at other times. */
struct skipped_senders {
    struct skipped_sender {
        uint32_t op;
        bool to_kernel; /* or else to the host */
    } * items;
    size_t count;
};

struct audit {
    const struct process *process;
    struct finding_table *findings;
    const uint64_t *text_keys; /* by a text's number, and the same in every process */
    uint64_t cost, limit;      /* of the budget */
    struct slab slab;
    struct known_issues known_issues;

    /* What scan_memory() leaves for the other checks. */
    bool scan_incomplete;      /* it did not get to the end */
    struct hash_table derived; /* by operation: touches for its guesses, or what it frees */
    LIST_OF(struct host_write) host_writes; /* in the order of their operations */
    struct nodes *transfers; /* by a graph's index: its copies, memsets, allocations, frees */

    /* What check_tensors() leaves. */
    uint32_t launches_left_out;
    LIST_OF(const struct tensor *) tensors; /* all that the process made, in order */

    bool source_unjudged; /* by check_host(): a host function may have changed it, or the host */

    /* skipped_launches.c's */
    bool judging; /* skipped kernels have footprints, which is only while check_unordered() runs */
    struct hash_table graph_histories, kernel_histories;

    /* What find_signals() leaves for the doubts. */
    LIST_OF(struct signal) signals; /* in the order of their later operations */
    struct skipped_senders skipped_senders, open_senders; /* the second may yet prove to be */

    uint64_t stale_flags_cost;

    /* steering.c's */
    struct address_map changes;
    bool changes_listed;
    struct hash_table steering;

    /* What note_unfinished() leaves, if the program is still running. */
    bool unfinished;
    uint32_t unsettled_line;           /* of the first such operation, or NEVER */
    LIST_OF(struct operation) waiters; /* kernels that may still be waiting for a signal */
};

/*
 * The budget keeps the analysis's time in proportion to the recording, whatever it holds. It counts
 * units of work, each a few nanoseconds, so that no result depends on a clock. Each check has its
 * own share: see analyse(). Once that is spent this returns false, and the check must stop. The
 * report then has a `lost` note, and what the check still finds is only possible.
 */
static inline bool spend_budget(struct audit *audit, uint64_t cost)
{
    audit->cost += cost;
    return audit->cost + order_cost(audit->process) <= audit->limit;
}

/* The submission's nodes that may have a footprint, in a legal order; node 0 if it is direct. */
struct nodes nodes_of(const struct audit *audit, uint32_t op);

/* A launch that can show nothing within itself that the graph's last launch did not. */
static inline bool is_repeat(const struct submission *submission)
{
    return submission->unchanged && !submission->observed;
}

static inline bool is_skipped(const struct submission *submission)
{
    return submission->graph && !submission->traced && !submission->kernels_traced;
}

static inline bool before_or_same(const struct audit *audit, struct operation a, struct operation b)
{
    return same_operation(a, b) || ordered_before(audit->process, a, b);
}

/* How many of the writes to the host's memory were issued before `line`. */
static inline size_t writes_before(const struct audit *audit, uint32_t line)
{
    return LOWER_BOUND(audit->host_writes.items, audit->host_writes.count, line, line);
}

/* These run in this order. */
void scan_memory(struct audit *audit);
void list_traced_kernels(struct audit *audit);
void check_tensors(struct audit *audit); /* four kinds: see tensor_scan.h */
void check_blocks(struct audit *audit);
void check_early_accesses(struct audit *audit);
void check_unordered(struct audit *audit);
void check_escaped(struct audit *audit);
void check_host(struct audit *audit);
void name_tensors_of_races(struct audit *audit);

/* ---- accesses.c */

#define ROLE_BIT(role) (1U << (role))
enum {
    READING = ROLE_BIT(ROLE_READS) | ROLE_BIT(ROLE_UPDATES),
    WRITING = ROLE_BIT(ROLE_WRITES) | ROLE_BIT(ROLE_UPDATES),
    ONLY_EXACT = 1U << 8,
    ONLY_EARLY = 1U << 9
};

static inline bool changes(enum role role)
{
    return role == ROLE_WRITES || role == ROLE_UPDATES;
}

/* These add all of the operation's accesses, or these touches as if it had made them. */
void add_accesses(struct audit *audit, struct operation operation, struct footprint *footprint);
void add_touches(struct audit *audit, struct operation operation, const struct touch *touches,
                 struct footprint *footprint);

/* Adds the operation's accesses that have one of these role bits and pass these tests. */
void add_matching(struct audit *audit, struct footprint *footprint, struct operation operation,
                  unsigned filter);
void add_submission_matching(struct audit *audit, struct footprint *footprint, uint32_t op,
                             unsigned filter);

struct overlap {
    struct shared shared;
    struct memory_access ours, theirs; /* that share the first byte, if there is one */
};

struct overlap overlap_with_access(struct audit *audit, struct footprint *footprint,
                                   const struct memory_access *theirs);
struct overlap overlap_with_operation(struct audit *audit, struct footprint *footprint,
                                      struct operation operation, unsigned filter);

/* `ours` is a's access, and `theirs` is b's. */
struct overlap operations_share(struct audit *audit, struct operation a, unsigned filter_a,
                                struct operation b, unsigned filter_b);

/* ---- findings.c */

enum { MAX_FINDINGS = 1000 }; /* of each level */

/* It starts zeroed. */
struct finding_table {
    struct hash_table by_key;
    LIST_OF(struct finding_entry *) entries;
    size_t counts[2]; /* by level */
    bool overflowed;
    struct hash_table races; /* by the same keys */
    size_t race_count;
};

/* The same for tasks of one kind, name and source location, in any process. */
uint64_t site_key(const struct audit *audit, struct operation operation);

/* One time that a check ran into something. */
struct occurrence {
    enum finding_kind kind;
    struct operation operation; /* which is counted once, if it comes several times in a row */
    uint64_t other;             /* the site_key() of the other participant, or 0 */
    bool in_launch;             /* all of its participants are nodes of one launch */
    const struct known_issue *known_issue; /* or NULL */
};

/* Keeps the race, so that a wait which is meant to cure its finding can be checked against it. */
void note_race(struct audit *audit, struct occurrence occurrence, struct race race);

/* If its finding's level is final already, counts it and returns true. */
bool finding_is_settled(struct audit *audit, struct occurrence occurrence);

/*
 * Counts it. If it is new, an error that was only possible before, or the first inside a launch,
 * returns the finding for the caller to give its participants and bytes. Otherwise returns NULL.
 */
struct finding *record_finding(struct audit *audit, struct occurrence occurrence,
                               const char *doubt);

void finding_add_participant(struct finding *finding, struct operation operation, enum role role);

struct finding *finding_at(const struct finding_table *findings, size_t index);

/* Appends the findings to the analysis, errors first. */
void list_findings(const struct finding_table *findings, struct analysis *analysis);

/* ---- skipped_launches.c */

/* After this, a kernel in a skipped launch has the footprint that it had in every traced one. */
void judge_skipped_launches(struct audit *audit);
const struct observed *judged_as(const struct audit *audit, struct operation operation);
struct nodes judged_nodes(const struct audit *audit, uint32_t op);

/* Whether it is a kernel that is judged by other launches; and whether all of those are earlier. */
bool is_judged(const struct audit *audit, struct operation operation);
bool is_unconfirmed(const struct audit *audit, struct operation operation);

/* The `op` of the latest of those launches; 0 if it is not judged. */
uint32_t last_traced_like(const struct audit *audit, struct operation operation);

/* For a skipped direct kernel: a traced launch with its pointers and a steady footprint; or NULL.
 */
const struct observed *stand_in_for(const struct audit *audit, struct operation operation);

/*
 * Whether it is a direct kernel that is judged by other launches, and too few of those had its
 * arguments.
 */
bool has_other_arguments(const struct audit *audit, struct operation operation);

/* ---- steering.c */

/* Whether the access is judged by other launches, and its data may have moved it off `other`. */
bool may_be_steered(struct audit *audit, const struct memory_access *access, struct extent other);

/* ---- stale_flags.c */

/* Whether the node's volatile words may still hold what it wrote there in its last launch. */
bool may_have_stale_flags(struct audit *audit, struct operation node);

/* ---- unfinished.c */

/* Call this before the checks, if the program is still running. */
void note_unfinished(struct audit *audit);

/* Whether lines that are yet to come could cast a doubt on it. */
bool may_yet_change(struct audit *audit, const struct suspicion *suspicion);

/* ---- reuse.c */

struct reuses {
    struct reusable_tensor *items;
    size_t count;
};

struct reuses find_reuses(const struct process *process);

/* Whether the bytes that these share were reused only once an allocator knew the first complete. */
bool ordered_by_allocator(struct audit *audit, const struct reuses *reuses,
                          const struct memory_access *earlier, const struct memory_access *later);

/* The same for the driver's own pools: the first came before a free, and the second after reuse. */
bool ordered_by_recycling(struct audit *audit, const struct memory_access *earlier,
                          const struct memory_access *later);

/* ---- selection.c and conflicts.c */

struct selection {
    bool *alone;                    /* by `op`: every other one is either before it or after it */
    struct hash_table shared_nodes; /* for a kind of repeat: those that another stream may meet */
};

struct selection select_operations(struct audit *audit);

/* Those of judged_nodes() that are selected. */
struct nodes selected_nodes(const struct audit *audit, const struct selection *selection,
                            uint32_t op);

struct conflict_rules {
    /* For each role, the bits of the roles that it conflicts with. */
    unsigned conflicts[ROLE_RUNS];

    /* Which accesses take part; NULL for all. */
    bool (*wanted)(struct audit *audit, const struct memory_access *access);

    /* Whether something orders just these two accesses; may be NULL. */
    bool (*ordered)(void *context, const struct memory_access *earlier,
                    const struct memory_access *later);

    /*
     * Takes a pair, and returns whether it was a new finding. Of accesses that differ only in being
     * earlier runs in one stream or of one node, just the latest is `earlier`.
     */
    bool (*found)(void *context, const struct memory_access *earlier,
                  const struct memory_access *later);
    void *context;
};

void find_conflicts(struct audit *audit, const struct selection *selection,
                    const struct conflict_rules *rules);

/* ---- hidden_order.c */

/*
 * Whether the operation, or work after it, writes a flag that the host may have polled by `line`.
 * Until a `host` line, the collector would have caught a poll of any flag that a copy writes:
 * `copies_were_watched`.
 */
bool flag_follows(struct audit *audit, struct operation operation, uint32_t line,
                  bool copies_were_watched);

/* Whether two kernels may be ordering their own accesses, with a fence and a word that they share.
 */
bool may_signal(struct audit *audit, struct operation a, struct operation b);

/* Call this before the two below. */
void find_signals(struct audit *audit, const struct selection *selection);

/* Whether one of the operations is before a signal that the other is after. */
bool signalled_between(struct audit *audit, struct operation a, struct operation b);

/* The same, from a copy to a kernel that the host may know to be complete by that line. */
bool signalled_to_host(struct audit *audit, struct operation copy, uint32_t line);

/* Whether skipped work may have signalled from `a` to `b`, or to the host by `line`. `b` may be 0.
 */
bool skipped_sender_between(struct audit *audit, struct operation a, struct operation b,
                            uint32_t line);

/* Whether lines that are yet to come could show that. */
bool may_prove_a_sender(struct audit *audit, struct operation a, struct operation b, uint32_t line);

#endif
