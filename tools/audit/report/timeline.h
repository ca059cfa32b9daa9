/*
 * What a picture shows of one finding. Each row is a call of the host's, in the order in which it
 * was made. Each lane is the host, a stream, or a branch of a graph.
 */
#ifndef WRONGROWS_AUDIT_TIMELINE_H
#define WRONGROWS_AUDIT_TIMELINE_H

#include "report.h"

enum { HOST_LANE = 0, MAX_TIMELINE_NODES = 24 };

enum moment_kind {
    MOMENT_WORK,     /* an operation, or a launch */
    MOMENT_CALL,     /* a wait, an event, a release, or an end of a capture */
    MOMENT_REMARK,   /* has no box: its text follows its source location */
    MOMENT_LEFT_OUT, /* stands for the calls that have no row */
};

/* A row. Its texts are not yet escaped. */
struct moment {
    enum moment_kind kind;
    size_t lane;
    uint32_t line;              /* of the recording */
    struct operation operation; /* of work */
    const char *location;       /* of the call, or "" */
    struct strings texts;
    bool is_named; /* by the finding */
    bool in_capture;
};

enum arrow_kind {
    ARROW_DIRECT,       /* an edge of a graph, or a wait */
    ARROW_PROGRAMMATIC, /* an edge that lets both kernels run at once */
    ARROW_INDIRECT,     /* order through something that is not shown */
    ARROW_CONFLICT
};

/* Between two rows, of which `from` is not the later one. */
struct arrow {
    size_t from, to;
    enum arrow_kind kind;
};

struct timeline {
    struct strings lanes; /* their titles */
    LIST_OF(struct moment) moments;
    LIST_OF(struct arrow) arrows;
};

/* ---- draw_streams.c: the host and the streams of a finding, around its operations. */

struct timeline timeline_of_streams(const struct finding *finding);

/* ---- draw_graph.c: nodes of one launch, in the order of their capture. */

/* For a finding whose operations are all nodes of one launch. */
struct timeline timeline_of_nodes(const struct finding *finding);

struct timeline timeline_of_first_nodes(const struct process *process, uint32_t launch);

#endif
