/*
 * What the files of this folder share. extract.c takes a bundle through them, in this order: select
 * the nodes, take a snapshot of their memory, pack a replayer, verify it, report, and publish.
 */
#ifndef WRONGROWS_EXTRACTION_H
#define WRONGROWS_EXTRACTION_H

#include "audit/memory/allocations.h"
#include "audit/report/report.h"
#include "extract.h"
#include "saving.h"

/* Unless it is a file's layout, the spans ascend, and no two of them touch. */
struct spans {
    struct span *items;
    size_t count;
};

/* ---- saved_launch.c */

/* The set's spans, in the arena. It leaves the set empty. */
struct spans take_spans(struct address_map *set);

void add_spans(struct address_map *set, struct spans spans);
bool spans_meet(struct spans spans, const struct address_map *set);
uint64_t spans_size(struct spans spans);

enum { SPAN_PAGE = 4096 };

/* The whole pages that hold them. */
struct spans spans_pages(struct spans spans);

struct launch {
    const struct process *process;
    const struct graph *graph;
    uint32_t op;
    uint64_t earlier;          /* launches of its graph */
    struct address_map memory; /* as it was at the launch; release it with map_clear */
};

struct launch launch_at(const struct process *process, uint32_t op);

const struct task *launch_task(const struct launch *launch, uint32_t node);

/* Whether it is a kernel, a copy or a memset. */
bool does_work(const struct task *task);

/* "node 3 (gather)". */
const char *node_title(const struct launch *launch, uint32_t node);

/*
 * The bytes that the node touched, or only those that it may have changed. For a kernel that was
 * not fully traced, they include each allocation that an argument points into.
 */
struct spans footprint(const struct launch *launch, uint32_t node, bool only_changed);

/* Decodes the argument at *hexadecimal, and steps past it and its comma. */
unsigned char *next_argument(const char **hexadecimal, size_t *size);

/* ---- selection.c */

enum { MAX_BUNDLE_GIB = 2 };

/* As bits, so that several can be asked for. */
enum part {
    LEFT_OUT = 0,
    LEADS_UP = 1, /* it runs once, to bring the memory to where the kept nodes start */
    KEPT = 2
};

struct node_selection {
    struct launch launch;
    enum part *parts;                /* by node */
    const struct reported *reported; /* NULL for a whole launch */
    uint32_t earlier, later; /* the finding's nodes, in the order of capture; or one twice */
};

/* Dies with the reason, and offers the audit's recording instead. */
_Noreturn void cannot_bundle(const char *format, ...) PRINTF_LIKE(1);

/* Finding `number`, or with 0 the first error inside a graph. Both of these may refuse. */
struct node_selection select_finding(const struct report *report, long number);
struct node_selection select_whole(struct launch launch);

/* The memory that the nodes of those parts need. */
struct spans selection_memory(const struct node_selection *selection, unsigned parts);

/* Refuses if a bundle would hold that many bytes. */
void require_small(uint64_t bytes);

/* ---- image.c */

/*
 * An image is a map from addresses to saved bytes; release it with map_clear. The file holds the
 * layout's spans end to end. They may be in any order, and may overlap.
 */
struct address_map image_open(const char *path, struct spans layout);

/* The bytes at the span's start, or NULL. It shortens the span to as many as lie together. */
const unsigned char *image_at(const struct address_map *image, struct span *span);

/* The first address of the spans that the image lacks, or 0. */
uint64_t image_lacks(const struct address_map *image, struct spans spans);

/* ---- snapshot.c */

struct snapshot {
    struct node_selection selection; /* in the run that saved it, which has addresses of its own */
    const char *folder;
    uint32_t sm;
    const struct saved_node *nodes;   /* by node */
    struct address_map before, after; /* the second only for a whole launch */
};

/* Runs the command under the audit. Each source location in it loses its folders. */
const struct recording *record_subject(const struct subject *subject, struct collector collector);

/* Of what an earlier run selected; or with NULL, of the launch that --graph and --skip name. */
struct snapshot take_snapshot(const struct subject *subject, const struct extract_options *options,
                              const struct node_selection *earlier);
void snapshot_free(struct snapshot *snapshot);

const char *snapshot_cubin(const struct snapshot *snapshot, uint32_t node);

/* ---- pack.c */

#define CUBIN_NAME "kernels-%zu.cubin"

struct packed_file {
    const char *name;
    uint64_t size, checksum;
};

struct pack {
    const struct snapshot *snapshot;
    enum part part; /* the nodes that it runs */
    const char *folder;
    LIST_OF(uint32_t) nodes;           /* that do work, in the order of a run without the graph */
    LIST_OF(struct packed_file) files; /* memory.bin, and then the cubins */
    struct strings cubins;             /* where those were saved */
    struct spans pages;
};

/* Into a new temporary folder, with the memory that the image has at `spans`. Dies on a failure. */
struct pack pack_write(const struct snapshot *snapshot, enum part part,
                       const struct address_map *image, struct spans spans);

/* The text of replay.c. */
const char *pack_source(const struct pack *pack);

/* Whether it builds with -DFIXED too. */
bool has_fix(const struct node_selection *selection);

/* The shell commands that build each variant of replay.c, and then run it. */
const char *build_command(bool fixed);
const char *run_command_line(bool fixed);
struct strings all_commands(const struct node_selection *selection);

/* file_write(), or death. */
void write_in(const char *folder, const char *name, const void *bytes, size_t size);

/* ---- verify.c */

struct verification {
    struct strings transcript; /* the commands that were run, and what they printed */
    const char *verdict;       /* whether it reproduced, in sentences */
    bool failed;               /* a run ended in an error */
};

/* Dies unless a replayer can be built here. It sets CUDA_HOME, if need be. */
void require_compiler(void);

/* Runs the nodes that lead up to the kept ones, and returns the memory that they leave. */
struct address_map advance(const struct snapshot *snapshot, const struct extract_options *options);

struct verification verify(const struct pack *pack, const struct extract_options *options);

/* ---- report_file.c */

#define PICTURE_NAME "finding.svg"

/* `names` are the files of the pack's folder that go with it. */
const char *report_file_text(const struct pack *pack, const struct verification *verification,
                             struct strings names);

/* ---- publish.c */

/* Dies unless a bundle could go in --output. It leaves nothing there. */
void require_output(const struct extract_options *options);

/* Copies those files from `folder`, in place of any earlier bundle; or dies. */
void publish(const char *folder, struct strings names, const struct extract_options *options);

#endif
