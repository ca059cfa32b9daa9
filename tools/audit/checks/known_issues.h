/* Races in libraries that the kit knows of. They are shown once, and are no error of the user's. */
#ifndef WRONGROWS_AUDIT_KNOWN_ISSUES_H
#define WRONGROWS_AUDIT_KNOWN_ISSUES_H

#include "analysis.h"

struct known_issues {
    struct issue_rule *items;
    size_t count;
};

/* Those of known-issues.txt that hold for the versions of this process's libraries. */
struct known_issues known_issues_for(const struct process *process);

struct audit;

/* The issue that a race between these accesses is a case of, or NULL. */
const struct known_issue *known_issue_of(struct audit *audit, const struct memory_access *a,
                                         const struct memory_access *b);

#endif
