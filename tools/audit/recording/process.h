/*
 * A recording once it is read: what each process did. It lives in the arena. Whatever the recording
 * numbers from 1 is at that index of its list, so item 0 of those lists is a blank.
 */
#ifndef WRONGROWS_AUDIT_PROCESS_H
#define WRONGROWS_AUDIT_PROCESS_H

#include "audit/containers/lower_bound.h"
#include "audit/containers/table.h"
#include "base/text.h"
#include "recording.h"

#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Lines of the recording serve as the host's clock. This one never comes. */
#define NEVER UINT32_MAX

/* One run of one task: a direct operation, with node 0, or one node in one launch. */
struct operation {
    uint32_t op, node;
};

struct touch {
    struct extent extent;
    enum access access;
    const struct touch *next;
};

/* A `clash` line. */
struct clash {
    enum clash_kind kind;
    bool both_write;
    uint64_t address;
    const struct clash *next;
};

enum tracing { NOT_TRACED, PARTLY_TRACED, FULLY_TRACED };

/* What the collector observed of one operation. */
struct observed {
    struct operation operation;
    const struct touch *touches;   /* in no order */
    const struct touch *volatiles; /* the words that it loaded or stored as volatile */
    const struct clash *clashes;
    enum tracing tracing;
    bool fenced, atomic;     /* it has a fence; it has an atomic touch */
    bool swaps;              /* it has a compare-and-swap */
    bool combines, replaces; /* its atomics, as in ATOMICS_COMBINE; both false if unknown */
    bool volatiles_known;    /* `volatiles` lacks none */
    bool hashed;             /* it has a `data` line */
    uint32_t changed;        /* the first `changed` line, or 0 */
    uint32_t unpolled_until; /* the line up to which the host did not poll its target, or 0 */
    uint64_t hash;
};

/*
 * What the program called the work that it was issuing. Each is the user's own text, not yet
 * escaped. It is NULL if there was none, or if it is encrypted with a key that this user lacks.
 */
struct labels {
    const char *range; /* the open NVTX ranges, outermost first, as in "step 7 > attention" */
    const char *test;  /* the running pytest test, as in "tests/test_a.py::test_b" */
};

/* An aligned 8-byte word of a kernel's arguments that is not 0. Any such word may be a pointer. */
struct task_word {
    uint64_t value;
    uint32_t position; /* of its digits in the arguments */
};

struct task_words {
    const struct task_word *items;
    size_t count;
};

/* Every task of a process is in one of these. */
struct stored_task {
    struct task task;
    struct task_words words;
};

static inline struct task_words words_of(const struct task *task)
{
    return ((const struct stored_task *)(const void *)task)->words;
}

/* A node's task, for the launches from submission `since` on. */
struct version {
    uint32_t since;
    const struct task *task;
};

struct edge {
    uint32_t from, to;
    bool programmatic;
};

struct node {
    LIST_OF(struct version) versions;
    LIST_OF(struct edge) edges; /* into this node */
    const char *range;          /* the NVTX ranges in which it was captured, or NULL */
};

/* An executable graph, from one `graph` line to the next that replaces it. */
struct graph {
    uint32_t number, capture, line;
    uint32_t index; /* in the process's `graphs` */
    uint32_t node_count;
    LIST_OF(struct node) nodes;
    const uint32_t *sorted; /* the nodes, each after all it depends on; NULL if never launched */
};

/* One `op` or `launch` line: what the host put into a stream. Its index is called `op`. */
struct submission {
    uint32_t line, stream, location;
    uint32_t kernels, kernels_traced; /* how many it runs; how many have a `seen` line */
    uint32_t batch;                   /* of a copy in a batch: the batch's first operation; or 0 */
    uint32_t revision; /* of a launch: differs from its graph's last launch if any node does */
    bool traced;       /* a launch that was not skipped */
    bool observed;     /* some line says what it, or a node of it, touched */
    bool unchanged;    /* a launch of a graph that is as it was at its last launch */
    uint64_t thread;
    struct labels labels;      /* when it was issued or launched */
    const struct task *task;   /* NULL for a launch */
    const struct graph *graph; /* NULL for a direct operation */
};

struct stream {
    uint32_t device;
    enum stream_kind kind;
};

struct capture_span {
    uint64_t thread;
    uint32_t begun, ended; /* lines; NEVER if it did not end */
};

/* A `memory` line, or a `freed` line, which has only an address and a source location. */
struct memory {
    uint64_t address, size;
    enum space space;
    bool managed; /* the host may use it too. Its space is the device's */
    bool mapped;  /* by cuMemMap, at an address that the program chose */
    uint32_t location;
};

/* A `tensor` line; or a `released` or `reusable` one, which has no size and no pool. */
struct tensor_fact {
    enum { FACT_TENSOR, FACT_RELEASED, FACT_REUSABLE } kind;
    uint32_t line, pool, location;
    uint64_t address, size;
};

/* A `node` line. Unlike a version, there is one even if the task is the same as before. */
struct node_setting {
    uint32_t line;
    uint32_t graph, node; /* the graph's index, and the node's number */
    const struct task *task;
};

/* A `polled` line. */
struct event_poll {
    uint32_t line, event;
};

/* A `host` line. */
struct host_access {
    struct operation copy;
    uint32_t line, location;
    enum { HOST_READS, HOST_WRITES, HOST_READS_OR_POLLS } kind;
};

/* A `library` line. */
struct library {
    const char *name, *version;
};

enum fact_kind { FACT_SUBMISSION, FACT_RECORD, FACT_WAIT, FACT_WAITED, FACT_MEMORY, FACT_FREED };

/* A call of the host's that matters to order or to memory. */
struct fact {
    enum fact_kind kind;
    uint32_t line;
    uint32_t number; /* the `op`, the event, what was waited for, or an index in `memories` */
    union {
        uint32_t stream;
        enum waited_for waited;
    };
    /* Of FACT_WAITED. */
    uint32_t first_left_out; /* other threads issued this `op` and later ones meanwhile; or 0 */
    bool only_told;          /* nothing shows that the program relies on it */
};

struct process {
    const char *name;
    struct rank rank; /* its `count` is 0 if it has none */
    uint32_t format;  /* of its recording */
    bool on_model;
    bool fenced;                   /* some kernel is */
    struct strings texts, devices; /* text 0 is "" */
    LIST_OF(struct stream) streams;
    LIST_OF(struct capture_span) captures;
    LIST_OF(struct submission *) submissions;
    uint32_t event_count, graph_count; /* the highest numbers */
    uint32_t unfollowed;               /* the first such line, or NEVER */
    struct {
        uint64_t gaps, launches, kernels;
    } dropped;                  /* the last are direct kernels */
    uint32_t first_line, lines; /* the second is how many it has */

    /* These count from 0, in the order of their lines. */
    LIST_OF(struct graph *) graphs;
    LIST_OF(struct memory) memories;
    LIST_OF(struct fact) facts;
    LIST_OF(struct tensor_fact) tensor_facts;
    LIST_OF(struct node_setting) node_settings;
    LIST_OF(struct event_poll) polls;
    LIST_OF(struct host_access) host_accesses;
    LIST_OF(struct foreign_wait { uint32_t line; }) foreign_waits;
    LIST_OF(struct library) libraries;

    struct hash_table
        partly_traced_nodes;        /* by a graph's number and a node, if ever partly traced */
    struct hash_table callers;      /* by a source location: the one that it was called from */
    struct hash_table caller_lists; /* by a C or C++ source location: its `struct strings` */
    struct hash_table definitions;  /* by a name */
    struct hash_table observations; /* by group_key(), for observed_of() */
    struct order *order;            /* NULL until order_build() */
};

#define NOTE_WORDS "unseen", "unfollowed", "lost"
enum note_kind { NOTE_UNSEEN, NOTE_UNFOLLOWED, NOTE_LOST };

struct note {
    enum note_kind kind;
    const char *text;
    uint64_t count; /* of lines that say just this */
};

/* A `chained` line, or with a reason an `unchained` one. */
struct chaining {
    size_t process; /* its index */
    uint32_t graph, nodes, orders;
    const char *reason;
};

/* A `working` line. */
struct working_stream {
    uint32_t number;
    bool is_default;
    const char *first_use; /* a source location, or "" */
};

struct recording {
    LIST_OF(struct process *) processes;
    LIST_OF(struct note *) notes;
    LIST_OF(struct chaining) chainings;
    LIST_OF(struct working_stream) working_streams;
    bool held, overtaken, stalled; /* it has such a line */
    const char *failure; /* how the command ended, as in "exited with 3"; NULL if it did well */
    bool unfinished;     /* the command is still running */
    bool hidden;         /* its values are, by a key that this user does not have */
};

/* What the operation does, with the node as it was at that launch. NULL for node 0 of a launch. */
const struct task *task_of(const struct process *process, struct operation operation);

/* The table has a group for each run of so many nodes, so that a pass over them stays in cache. */
enum { GROUP_NODES = 16 };

static inline uint64_t group_key(struct operation operation)
{
    return (uint64_t)operation.op << 32 | operation.node / GROUP_NODES;
}

/* Never NULL: an operation of which nothing was said has a blank. */
const struct observed *observed_of(const struct process *process, struct operation operation);

/* The source locations that this one was called from, innermost first. */
struct strings callers_of(const struct process *process, uint32_t location);

/* The source location at which a kernel is defined, given its task's `name`; or 0. */
uint32_t definition_of(const struct process *process, uint32_t name);

/* For a node, the range is the one of its capture. The launch's own is in its submission. */
struct labels labels_of(const struct process *process, struct operation operation);

/* The kinds that any version of the node has, as a bit for each. */
unsigned node_kinds(const struct node *node);

static inline uint64_t operation_key(struct operation operation)
{
    return (uint64_t)operation.op << 32 | operation.node;
}

static inline bool same_operation(struct operation a, struct operation b)
{
    return operation_key(a) == operation_key(b);
}

#endif
