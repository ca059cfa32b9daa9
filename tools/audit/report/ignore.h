/* The findings that a user knows of. docs/audit-findings.md describes the file. */
#ifndef WRONGROWS_AUDIT_IGNORE_H
#define WRONGROWS_AUDIT_IGNORE_H

#include "audit/checks/analysis.h"

struct ignore {
    enum finding_kind kind;  /* FINDING_KINDS for any */
    struct strings patterns; /* at most two, for its operations in either order */
};

/* Zeroed, it ignores nothing. */
struct ignores {
    struct ignore *items;
    size_t count;
};

/* Dies, naming the line, if the file is not a list of findings. */
struct ignores ignores_read(const char *path);

/* Returns NULL, or what is wrong with which line. */
const char *ignores_parse(const char *text, size_t size, struct ignores *ignores);

bool is_ignored(struct ignores ignores, const struct finding *finding);

#endif
