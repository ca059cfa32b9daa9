/* An audit's result, for people and for programs. docs/audit-findings.md gives each format. */
#ifndef WRONGROWS_AUDIT_REPORT_H
#define WRONGROWS_AUDIT_REPORT_H

#include "audit/against/against.h"
#include "audit/checks/waits.h"
#include "ignore.h"

#include <time.h>

/* A mistake and its fix. The texts are clauses. */
struct lesson {
    const char *bug;       /* of the catalogue, or NULL */
    const char *condition; /* under which it applies, for when it is one of two */
    const char *fix;
};

struct advice {
    const struct lesson *lessons[2];
    size_t count;
    bool is_no_wait; /* a wait would hide the race, and leave the mistake */
};

struct reported {
    struct finding finding;
    size_t number;               /* from 1 */
    const char *message;         /* one line, with no capital or full stop */
    const char *effect;          /* of a frozen value on what the host read back, or NULL */
    const struct frozen *frozen; /* NULL for any other kind */
    bool ignored;                /* by the user, or as a known issue */
    bool was_printed;            /* while the program ran */
    struct waits waits;
    struct advice advice;

    /* A finding that another one's fix would cure is shown and counted as a part of that one. */
    const struct reported *cause;
    size_t also_needs; /* the number of a second finding whose wait it takes, or 0 */
    LIST_OF(const struct reported *) merged;
};

static inline bool is_shown(const struct reported *reported)
{
    return !reported->ignored && !reported->cause;
}

static inline bool is_shown_error(const struct reported *reported)
{
    return is_shown(reported) && reported->finding.level == LEVEL_ERROR;
}

struct report {
    const struct recording *recording;
    struct analysis analysis;
    const struct comparison *comparison; /* NULL unless it was compared with an eager run */
    time_t recorded;                     /* source that is newer may have changed; or 0 */
    LIST_OF(struct reported) findings;   /* errors first; finding N is item N - 1, shown or not */
    long errors, possible;               /* that are shown */
    long ignored;
    LIST_OF(struct known_issue) known_issues; /* that were met, once each; no count has them */
};

/* `eager` is a recording of the same program with graphs off, or NULL. */
struct report report_of(const struct recording *recording, const struct recording *eager,
                        struct ignores ignores);

/* Whether nothing was audited or compared, or data was lost. */
bool report_fell_short(const struct report *report);

/* EXIT_WRONG with an error; or else EXIT_ERROR if it fell short. */
int report_exit_code(const struct report *report);

/* The first findings, what was not traced, and the summary. */
void report_print(const struct report *report, FILE *out);

/* In colour if `out` is a terminal. It ends with an empty line. */
void report_print_finding(const struct report *report, const struct reported *reported, FILE *out);

const char *report_json(const struct report *report);

/* `faults` are what went wrong around the audit, such as a command that failed. */
const char *report_sarif(const struct report *report, struct strings faults);

/* Timelines, for Graphviz, of the first findings, or with none of the first graph. */
const char *report_dot(const struct report *report);

/* Counting from 1. */
size_t process_number(const struct report *report, const struct process *process);

/* Whether they have the same name and source location. */
bool same_site(const struct participant *a, const struct participant *b);

/* ---- merge.c */

/* Gives each finding its cause, if it has one. An ignored finding stays by itself. */
void merge_findings(struct report *report);

/* ---- advice.c */

struct advice advice_on(const struct report *report, const struct reported *reported);

/* One lesson's fix, after its condition if there are two. */
const char *help_text(struct advice advice, size_t index);

/* ---- words.c */

const char *kind_word(enum finding_kind kind);
const char *level_word(enum level level);
const char *role_word(enum role role);

/* "24 bytes", or "32 KiB" if that is exact. */
const char *size_text(uint64_t bytes);

const char *message_for(const struct finding *finding);

/* "not traced: a second GPU". */
const char *note_text(const struct note *note);

/* "the old tensor", for one of the finding's. */
const char *tensor_title(const struct finding *finding, size_t index);

/* Whether that tensor's release is a part of the mistake, and does not only come later. */
bool release_matters(const struct finding *finding, size_t index);

/* "the same wait cures 3 more races". */
const char *merged_text(const struct reported *reported);

/* Without any folder. */
const char *file_and_line(const char *location);

/* "read by attend". */
const char *participant_action(const struct participant *participant);

/* The ranks that have the finding, in order and once each. */
struct rank_list {
    uint32_t *items;
    size_t count;
};

struct rank_list ranks_of(const struct finding *finding);

/* Such as "rank 1 of 2", "all 8 ranks" or "process 2, python"; NULL for a lone process. */
const char *finding_owners(const struct report *report, const struct finding *finding);

/* "stream 3", or "the legacy stream". */
const char *stream_title(const struct process *process, uint32_t stream);

/* "graph 1, node 2" or "stream 3", and "captured at serve.py:21". Either may be "". */
const char *participant_position(const struct process *process,
                                 const struct participant *participant);
const char *participant_origin(const struct participant *participant);

/* The "captured at" of that. */
const char *origin_verb(const struct participant *participant);

/* What else the recording knows of an operation. The texts may be NULL, and the locations 0. */
struct surroundings {
    const char *test;
    const char *range, *launch_range; /* NVTX; a node has that of its capture, and its launch's */
    uint32_t definition;              /* of the kernel */
};

struct surroundings surroundings_of(const struct process *process,
                                    const struct participant *participant);

/* One for each line to add, in the finding's process. None if a wait is not the fix. */
struct waits waits_to_show(const struct reported *reported);

/* "before serve.py:21, stream 2 must wait for stream 3". */
const char *wait_text(const struct wait *wait);

#endif
