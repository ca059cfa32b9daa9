/*
 * What the collectors, the analysis and the command agree on: the words of a recording, and the
 * environment in which a collector starts. docs/internals/recording-format.md describes every line.
 */
#ifndef WRONGROWS_AUDIT_RECORDING_H
#define WRONGROWS_AUDIT_RECORDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define RECORDING_MAGIC "wrongrows-recording"
enum { RECORDING_FORMAT = 2, MAX_RECORDING_MIB = 2048, MAX_PART_MIB = 1024 };

/* A collector is idle unless this names a folder. Each process adds its part there. */
#define AUDIT_FOLDER "WRONGROWS_AUDIT"
#define AUDIT_LAUNCHES "WRONGROWS_AUDIT_LAUNCHES" /* of each graph to trace */
#define AUDIT_SKIP "WRONGROWS_AUDIT_SKIP"         /* of each graph to skip first */
#define AUDIT_VALUES "WRONGROWS_AUDIT_VALUES"     /* if 1: all arguments, and hashes of transfers */
#define AUDIT_KEEP_ALL "WRONGROWS_AUDIT_KEEP_ALL" /* if 1: drop no line of a steady program */
#define AUDIT_ORDER "WRONGROWS_AUDIT_ORDER"       /* if set: record no work, and chain each graph */
#define AUDIT_HOLD "WRONGROWS_AUDIT_HOLD"   /* with it: chain none, and hold this stream back */
#define AUDIT_DELAY "WRONGROWS_AUDIT_DELAY" /* with it: the unit of all delays, in ms */
enum { DEFAULT_LAUNCHES = 3 };
/* Hold N is also for streams N + MAX_HOLDS, N + 2 * MAX_HOLDS and so on. */
enum { MAX_HOLDS = 16, DEFAULT_DELAY_MS = 20, MAX_DELAY_MS = 10000 };

/*
 * In a part, a C caller's source location is this and then "OFFSET@OBJECT|" for each frame,
 * innermost first, or "OFFSET|" if the object is the last frame's. The command puts a file and line
 * there while the objects still exist. In OBJECT, a "|", a "%" or a control character is written as
 * "%" and two hexadecimal digits.
 */
#define STACK_PREFIX "stack:"

/* Begins the text of an `unseen` line that concerns only the `host` check. */
#define UNWATCHED_PINNED "the host's own accesses to pinned memory "

/*
 * A part that merely ends would look whole. So each process also keeps this up to date, in a file
 * beside its part whose name starts with a dot.
 */
#define STATUS_ENDING ".status"
struct process_status {
    int32_t pid;
    uint8_t exited; /* by exit(), or by a return from main() */
    uint8_t could_not_write;
    char name[58];
};

/* A process is `number`, from 0, among the `count` ranks of its job. */
struct rank {
    uint32_t number, count;
};

/* Each list has the words of the enum after it, in order. */

#define STREAM_WORDS "legacy", "blocking", "non-blocking"
enum stream_kind { STREAM_LEGACY, STREAM_BLOCKING, STREAM_NON_BLOCKING };

#define SPACE_WORDS "device", "pinned", "pageable"
enum space { SPACE_DEVICE, SPACE_PINNED, SPACE_PAGEABLE };

#define WAIT_WORDS "stream", "event", "device", "op"
enum waited_for { WAITED_STREAM, WAITED_EVENT, WAITED_DEVICE, WAITED_OP };

/* How two blocks of one kernel touched a byte, with no hand-over between them. */
#define CLASH_WORDS "plain", "flag", "atomic", "volatile", "rewritten", "signal"
enum clash_kind {
    CLASH_PLAIN,     /* both accesses are plain */
    CLASH_FLAG,      /* so they are, but the writer tests the byte first, and it holds 0 or 1 */
    CLASH_ATOMIC,    /* one is plain, and the other atomic */
    CLASH_VOLATILE,  /* one is plain, and the other volatile */
    CLASH_REWRITTEN, /* both are plain, and the block that reads has written the byte too */
    CLASH_SIGNAL,    /* both are volatile, and each such word has one block that only writes it */
    CLASH_KINDS,
    CLASH_UNKNOWN = CLASH_KINDS /* a hand-over might not have been traced */
};

#define ACCESS_WORDS                                                                               \
    "read", "write", "atomic", "early-read", "near-read", "near-write", "early-write"
enum access {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC,
    ACCESS_EARLY_READ, /* before the kernel's programmatic wait */
    ACCESS_NEAR_READ,  /* some of these bytes: there was no room to note which */
    ACCESS_NEAR_WRITE,
    ACCESS_EARLY_WRITE,
    ACCESSES
};

static inline bool is_plain_write(enum access access)
{
    return access == ACCESS_WRITE || access == ACCESS_NEAR_WRITE || access == ACCESS_EARLY_WRITE;
}

/* What a kernel's atomics do with the old value. A compare-and-swap that may do either has both. */
enum { ATOMICS_COMBINE = 1 /* as in a sum or a maximum */, ATOMICS_REPLACE = 2 };

#define TASK_WORDS                                                                                 \
    "kernel", "copy", "memset", "host", "empty", "alloc", "free", "record", "wait", "opaque"
enum task_kind {
    TASK_KERNEL,
    TASK_COPY,
    TASK_MEMSET,
    TASK_HOST,
    TASK_EMPTY,
    TASK_ALLOC,
    TASK_FREE,
    TASK_RECORD,
    TASK_WAIT,
    TASK_OPAQUE
};

/* `rows` runs of `width` bytes, each `pitch` after the last. */
struct extent {
    uint64_t address, width, rows, pitch;
};

/* What a direct operation or a graph's node does. Texts and events are given by their numbers. */
struct task {
    enum task_kind kind;
    uint32_t location; /* where it was issued or captured, or 0 */
    uint32_t name;     /* a kernel's symbol, or what an opaque task is */
    uint32_t grid[3], block[3];
    bool programmatic;      /* a direct kernel may start before the one ahead of it has ended */
    const char *arguments;  /* each one's bytes in hexadecimal, between commas; NULL if unknown */
    bool abridged;          /* of a long argument, `arguments` has just the addresses and a hash */
    struct extent to, from; /* a copy has both; a memset, an allocation and a free have `to` */
    enum space to_space, from_space;
    uint32_t value;    /* of a memset */
    uint32_t event;    /* that a node records or waits for */
    const char *range; /* in a collector: the NVTX ranges in which a node was made, or NULL */
};

/* Whether a word of a kernel's arguments may be an address: CUDA's all lie in this range. */
static inline bool may_be_address(uint64_t word)
{
    return word >> 32 && !(word >> 48);
}

static inline bool is_collective(const char *kernel)
{
    return strstr(kernel, "ncclDevKernel") || strstr(kernel, "ncclKernel") ||
           strstr(kernel, "ncclSymkDevKernel") || strstr(kernel, "nvshmem");
}

#endif
