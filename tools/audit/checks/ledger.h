/* The findings so far: one for each kind, names and places, with a count. */
#ifndef WRONGROWS_AUDIT_LEDGER_H
#define WRONGROWS_AUDIT_LEDGER_H

#include "audit.h"

enum { MAX_FINDINGS = 1000 }; /* of each level */

/* It starts zeroed. */
struct ledger {
    struct hash_table by_key;
    LIST_OF(struct ledger_entry *) entries;
    size_t counts[2]; /* by level */
    bool overflowed;
};

/* The same for tasks of one kind, name and place, in any process. */
uint64_t site_key(const struct audit *audit, struct operation operation);

/* One time that a check ran into something. */
struct occurrence {
    enum finding_kind kind;
    struct operation operation; /* which is counted once, if it comes several times in a row */
    uint64_t other;             /* the site_key() of the other party, or 0 */
    bool in_launch;             /* all of its parties are nodes of one launch */
};

/* Counts it and returns true if it is an error or excused already, so there is nothing to weigh. */
bool ledger_settled(struct audit *audit, struct occurrence occurrence);

/*
 * Counts it. If it is new, an error that was only possible before, or the first inside a launch,
 * returns the finding for the caller to give its parties and bytes. Otherwise returns NULL.
 */
struct finding *ledger_enter(struct audit *audit, struct occurrence occurrence, const char *doubt);

/*
 * Keeps a finding that is only possible so for good. This is for a doubt that rests on other
 * kernels, such as one that writes a flag: the next time they may have run unseen.
 */
void ledger_excuse(struct audit *audit, struct occurrence occurrence);

void finding_add_participant(struct finding *finding, struct operation operation, enum role role);

/* Appends the findings to the analysis, errors first. */
void ledger_close(const struct ledger *ledger, struct analysis *analysis);

#endif
