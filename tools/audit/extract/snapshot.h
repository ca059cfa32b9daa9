/* Running the user's command so that the collector saves one launch, and what that leaves. */
#ifndef WRONGROWS_SNAPSHOT_H
#define WRONGROWS_SNAPSHOT_H

#include "choice.h"
#include "cut.h"
#include "image.h"
#include "saving.h"

struct snapshot {
    struct cut cut; /* in the run that saved it, which has addresses of its own */
    const char *folder;
    uint32_t sm;
    const struct saved_node *nodes; /* by node */
    struct image before, after;     /* the second only for a whole launch */
};

/* Runs the command under the audit. Each place in the recording loses its folders. */
const struct recording *record_subject(const struct subject *subject, struct collector collector);

/* For the cut of an earlier run; or with NULL, for the launch that --graph and --skip name. */
struct snapshot take_snapshot(const struct subject *subject, const struct extract_options *options,
                              const struct cut *earlier);
void snapshot_free(struct snapshot *snapshot);

const char *snapshot_cubin(const struct snapshot *snapshot, uint32_t node);

#endif
