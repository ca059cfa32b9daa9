/* `wrongrows bundle -- COMMAND`: extracting a reproducer from the user's own program. */
#ifndef WRONGROWS_EXTRACT_H
#define WRONGROWS_EXTRACT_H

#include "audit/launch/subject.h"

struct extract_options {
    struct subject_options subject;
    struct trace_options trace;
    long finding, graph; /* counted from 1; 0 if not given */
    double timeout;      /* for each run of the replayer; 0 if not given */
    const char *output;
    bool force;
};

/* Returns the exit code. */
int extract_bundle(const struct extract_options *options);

#endif
