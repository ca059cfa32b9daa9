/* Which launch a bundle is cut from, and which of its nodes. */
#ifndef WRONGROWS_CHOICE_H
#define WRONGROWS_CHOICE_H

#include "audit/report/report.h"
#include "saved_launch.h"

enum { MAX_BUNDLE_GIB = 2 };

/* As bits, so that several can be asked for. */
enum part {
    LEFT_OUT = 0,
    LEADS_UP = 1, /* it runs once, to bring the memory to where the kept nodes start */
    KEPT = 2
};

struct cut {
    struct launch launch;
    enum part *parts;                /* by node */
    const struct reported *reported; /* NULL for a whole launch */
    uint32_t earlier, later; /* the finding's nodes, in the order of capture; or one twice */
};

/* Dies with the reason, and offers the audit's recording instead. */
_Noreturn void cannot_bundle(const char *format, ...) PRINTF_LIKE(1);

/* Finding `number`, or with 0 the first error inside a graph. Both of these may refuse. */
struct cut cut_finding(const struct report *report, long number);
struct cut cut_whole(struct launch launch);

/* The memory that the nodes of those parts need. */
struct spans cut_memory(const struct cut *cut, unsigned parts);

/* Refuses if a bundle would hold that many bytes. */
void require_small(uint64_t bytes);

#endif
