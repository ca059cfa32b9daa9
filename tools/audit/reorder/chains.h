/* What a collector did to a run's graphs, when it was to make each one a chain. */
#ifndef WRONGROWS_CHAINS_H
#define WRONGROWS_CHAINS_H

#include "audit/launch/collection.h"

struct chains {
    long chained, branched;    /* graphs; those of them that have nodes which nothing orders */
    long orders;               /* that together put each such pair both ways; at least 1 */
    struct strings left_alone; /* a sentence for each graph that was not chained */
    struct strings losses;     /* why there may have been other graphs */
};

/* Call once the command has ended. */
struct chains chains_of(const struct collector *collector);

#endif
