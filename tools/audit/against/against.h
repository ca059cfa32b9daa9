/* Holds a run with graphs against a direct run of the same program, to find what the graphs froze.
 */
#ifndef WRONGROWS_AUDIT_AGAINST_H
#define WRONGROWS_AUDIT_AGAINST_H

#include "audit/checks/analysis.h"

enum frozen_what {
    FROZEN_ARGUMENT,
    FROZEN_GRID,
    FROZEN_PADDING,
    FROZEN_ADDRESS,
    FROZEN_OUTPUT,
    FROZEN_UPLOAD,
    FROZEN_BRANCH,
    FROZEN_OMISSION
};

struct frozen {
    struct finding finding;
    enum frozen_what what;
    const char *message, *effect; /* the second, on what the host read back, may be NULL */
};

struct comparison {
    LIST_OF(struct frozen) findings;
    const char *refusal;          /* why the runs could not be compared, or NULL */
    struct strings notes;         /* what was left out or is unexplained, as clauses */
    uint64_t nodes, nodes_paired; /* kernels, memsets and transfers that the replays ran */
    uint64_t read_backs, read_backs_differing; /* of those that both runs made */
};

struct comparison hold_against(const struct recording *replayed, const struct recording *direct);

#endif
