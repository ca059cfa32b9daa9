/* What `doctor` finds out about each part of the kit. */
#ifndef WRONGROWS_DIAGNOSIS_H
#define WRONGROWS_DIAGNOSIS_H

#include "base/result.h"
#include "base/text.h"

enum health {
    PART_WORKS,
    PART_ABSENT, /* the kit works without it, or this machine has no use for it */
    PART_BROKEN  /* an audit would fail here, or miss what it should find */
};

struct diagnosis {
    enum health health;
    const char *detail;
    const char *remedy;     /* a shell command, or NULL if no command would help */
    struct strings missing; /* programs for the system's package manager to install */
};

static inline struct diagnosis diagnosis(enum health health, const char *detail, const char *remedy)
{
    return (struct diagnosis){.health = health, .detail = detail, .remedy = remedy};
}

static inline struct diagnosis lacking(struct strings programs, const char *detail)
{
    return (struct diagnosis){.health = PART_ABSENT, .detail = detail, .missing = programs};
}

/* From needs.c. These look at the machine, and audit nothing. */

struct diagnosis diagnose_gpu(void);
struct diagnosis diagnose_driver(void);
struct diagnosis diagnose_collector(bool has_gpu);
struct diagnosis diagnose_compiler(void);
struct diagnosis diagnose_plots(void);

/* From proofs.c. These run a small program under the audit. */

/* Sets `location` to where the audit puts the race, if it finds that. */
struct diagnosis prove_audit(enum backend backend, const char **location);
struct diagnosis diagnose_source_lines(const char *location);

/* With a NULL `python`, it tries the one that installed the kit, and then python3. */
struct diagnosis prove_pytorch(const char *python);

#endif
