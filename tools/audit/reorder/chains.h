/* What a collector did to a run's graphs and streams, when it was to reorder them. */
#ifndef WRONGROWS_CHAINS_H
#define WRONGROWS_CHAINS_H

#include "audit/launch/collection.h"

struct chains {
    long chained, branched;    /* graphs; those of them that have nodes which nothing orders */
    long orders;               /* that together put each such pair both ways; at least 1 */
    struct strings left_alone; /* a sentence for each graph that was not chained */
    struct strings losses;     /* why there may have been other graphs */
    bool overtaken;            /* a launch did not keep to its chain */

    long streams; /* the highest number of one that got work, up to MAX_HOLDS */
    const char *stream_names[MAX_HOLDS + 1]; /* by number, from the first process that has it */
    bool held;                               /* some stream was */
    bool stalled; /* the CPU model ended the run, as the host made no call while work was held */
};

/* Call once the command has ended. */
struct chains chains_of(const struct collector *collector);

#endif
