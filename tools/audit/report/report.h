/* An audit's result, for people and for programs. docs/audit-findings.md gives each format. */
#ifndef WRONGROWS_AUDIT_REPORT_H
#define WRONGROWS_AUDIT_REPORT_H

#include "audit/against/against.h"
#include "audit/checks/analysis.h"
#include "ignore.h"

struct reported {
    struct finding finding;
    const char *message; /* one line, with no capital or full stop */
    const char *effect;  /* of a frozen value on what the host read back, or NULL */
    const char *bug;     /* the catalogue's bug of this kind, or NULL */
    bool ignored;        /* by the user, or as a known issue */
};

struct report {
    const struct recording *recording;
    struct analysis analysis;
    const struct comparison *comparison; /* NULL unless it was compared with an eager run */
    LIST_OF(struct reported) findings;   /* errors first; finding N is item N - 1, ignored or not */
    long errors, possible, ignored;      /* the first two leave out the ignored */
    LIST_OF(struct known_issue)
    known_issues; /* that were met, once each; no count above has them */
};

/* `eager` is a recording of the same program with graphs off, or NULL. */
struct report report_of(const struct recording *recording, const struct recording *eager,
                        struct ignores ignores);

/* EXIT_WRONG with an error; EXIT_ERROR if nothing was audited or compared, or data was lost. */
int report_exit_code(const struct report *report);

/* The first findings, what was not traced, and the summary. */
void report_print(const struct report *report, FILE *out);

const char *report_json(const struct report *report);

/* A Graphviz picture of the first findings, or with none of the first graph. */
const char *report_dot(const struct report *report);

/* For the formats above. */

const char *kind_word(enum finding_kind kind);
const char *level_word(enum level level);
const char *role_word(enum role role);

/* Counting from 1. */
size_t process_number(const struct report *report, const struct process *process);

/* The ranks that have the finding, in order and once each. */
struct rank_list {
    uint32_t *items;
    size_t count;
};

struct rank_list ranks_of(const struct finding *finding);

/* Such as "rank 1 of 2", "all 8 ranks" or "process 2, python"; NULL for a lone process. */
const char *finding_owners(const struct report *report, const struct finding *finding);

/* "graph 1, node 2" or "stream 3", and "captured at serve.py:21". Either may be "". */
const char *participant_position(const struct process *process,
                                 const struct participant *participant);
const char *participant_origin(const struct participant *participant);

#endif
