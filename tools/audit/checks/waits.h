/* The waits that a race lacks, and which other races those waits would cure. */
#ifndef WRONGROWS_AUDIT_WAITS_H
#define WRONGROWS_AUDIT_WAITS_H

#include "analysis.h"

#define WAITER_WORDS "stream", "branch", "host"
enum waiter {
    WAITER_STREAM, /* for another stream */
    WAITER_BRANCH, /* of a graph, for another branch */
    WAITER_HOST    /* for a stream */
};

/* One line that the user would add. It runs each time the program comes to that source location. */
struct wait {
    enum waiter waiter;
    const struct process *process;
    uint32_t stream, awaited_stream; /* 0 for a branch; the first also for the host */

    /* Source locations. An operation that has none goes by its name. */
    const char *before;
    const char *awaited; /* of the operation that it is for */
};

struct waits {
    struct wait *items;
    size_t count;
};

/* The line of the recording that has the later side. */
uint32_t race_line(const struct race *race);

/* Those that the finding's races need. The first is for the race that it shows. */
struct waits waits_for(const struct finding *finding);

/*
 * Whether the waits would order every one of the finding's races. They may do so with the help of
 * the `further` ones, which may be none. It takes its cost from `budget`, and says no once that is
 * spent.
 */
bool waits_cure(struct waits waits, struct waits further, const struct finding *finding,
                int64_t *budget);

/*
 * If each of the others is the same line of source as one of the waits, this adds them and returns
 * true. One line runs in a warm-up and in a capture, and with each size of a kernel.
 */
bool adopt_waits(struct waits *waits, struct waits others, int64_t *budget);

/* If the waits cure the finding's first race, this adds any that its others need, and says true. */
bool complete_waits(struct waits *waits, const struct finding *finding, int64_t *budget);

#endif
