/* The reasons for which a finding is only possible. doubts.c has a row for each. */
#ifndef WRONGROWS_AUDIT_DOUBTS_H
#define WRONGROWS_AUDIT_DOUBTS_H

#include "analysis.h"

/* Of several that hold, the first is given. */
enum doubt {
    RESTS_ON_GUESS,
    RESTS_ON_PAGES,
    RESTS_ON_EARLIER_LAUNCH,
    DATA_MAY_STEER,
    RESTS_ON_LIKE_KERNEL,
    WRITES_THE_SAME,
    MAY_BE_POLLING,
    UNTRACED_WRITER,
    HOST_WAS_TOLD,
    KERNELS_SIGNAL,
    FOREIGN_WAIT,
    UNFOLLOWED_ORDER,
    HOST_POLLS_FLAG,
    SIGNAL_BETWEEN,
    SKIPPED_SIGNAL,
    KERNEL_BETWEEN,
    FLAG_MAY_BE_STALE,
    HAND_OVER_UNKNOWN,
    MEETS_STRONG_ACCESS,
    HAS_PLAIN_SIGNAL,
    HOLDS_A_FLAG,
    EACH_BLOCK_WRITES,
    ONLY_WRITES,
    COPIES_IN_PLACE,
    GRAPH_IS_INDEPENDENT,
    DONE_AGAIN,
    MAY_BE_SET_UP,
    REGISTERED_AGAIN,
    ALLOCATED_AGAIN,
    READER_WRITES_TOO,
    ONLY_SIZES_MATCH,
    MAY_BE_A_WEIGHT,
    DATA_MAY_BE_THE_SAME,
    MAY_BE_PADDING,
    ATOMICS_MAY_SIGNAL,
    ATOMICS_MAY_REPLACE,
    UNRECORDED_WORK,
    STOPPED_SHORT,
    LOOKS_AHEAD,
    MAY_YET_CHANGE,
    DOUBTS
};

/* One time that a check is about to record a finding. A kind fills in what its rows ask about. */
struct suspicion {
    enum finding_kind kind;
    struct memory_access earlier, later; /* a finding about one operation has only the first */
    uint32_t line;                       /* by which the earlier one had to be complete */
    bool host_was_caught;                /* that is a `host` line */
    const struct clash *clash;
    uint64_t noted; /* the doubts that only the check has the facts for: see NOTED() */
};

#define NOTED(doubt, holds) ((uint64_t)((holds) != 0) << (doubt))

struct audit;

/* Why it is only possible, as a clause; or NULL if it is an error. */
const char *doubt_about(struct audit *audit, const struct suspicion *suspicion);

/* Whether work that the recording does not show may have used the process's memory by this line. */
bool has_unrecorded_work(const struct process *process, uint32_t line);

#endif
