/*
 * What the files of this folder share. extract.c takes a bundle through them, in this order: select
 * the nodes, save their memory, bring that to where they start, try the wrong order, pack a
 * replayer, verify it, report, and publish.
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

/* ---- spans.c */

/* The set's spans, in the arena. It leaves the set empty. */
struct spans take_spans(struct address_map *set);

void add_spans(struct address_map *set, struct spans spans);
bool spans_meet(struct spans spans, const struct address_map *set);
uint64_t spans_size(struct spans spans);

/* The bytes that are in either; and those that are in both. */
struct spans spans_union(struct spans a, struct spans b);
struct spans spans_shared(struct spans a, struct spans b);

/* The driver maps memory in granules. */
enum { SPAN_PAGE = 4096, SPAN_GRANULE = 2 << 20 };

/* The whole units that hold them. */
struct spans spans_rounded(struct spans spans, uint64_t unit);

/* ---- launch.c */

/* One launch of a graph. A direct operation counts as one too, of a graph 0 with a single node. */
struct launch {
    const struct process *process;
    const struct graph *graph;
    uint32_t op;
    uint64_t earlier;          /* launches of its graph */
    const struct task *direct; /* NULL for a real graph */
    struct address_map memory; /* as it was at the launch; release it with map_clear */
};

struct launch launch_at(const struct process *process, uint32_t op);

struct operation launch_operation(const struct launch *launch, uint32_t node);
const struct task *launch_task(const struct launch *launch, uint32_t node);

/* Whether it is a kernel, a copy or a memset. */
bool does_work(const struct task *task);

/* "node 3 of graph 1 (gather)", or "gather" for a direct operation. */
const char *node_title(const struct launch *launch, uint32_t node);

enum use { MAY_READ = 1, MAY_CHANGE = 2, ANY_USE = MAY_READ | MAY_CHANGE };

/*
 * The bytes that the node used in that way. For a kernel that was not fully traced, they include
 * each allocation that an argument points into.
 */
struct spans footprint(const struct launch *launch, uint32_t node, enum use use);

/* Each whole allocation that a kernel touched, or that an argument points into. */
struct spans allocations_of(const struct launch *launch, uint32_t node);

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

/* One call of the program that the bundle takes nodes from. */
struct side {
    struct launch launch;
    enum part *parts; /* by node */

    /* Once it is saved. The launch is then that of the saving run, which has its own addresses. */
    const struct saved_node *nodes; /* by node */
    LIST_OF(struct saved_memory) constants;
    struct address_map before, after; /* images; the second only where it is needed */
};

enum shape {
    WHOLE_LAUNCH,  /* with no finding */
    ONE_OPERATION, /* that races with itself */
    BRANCHES,      /* two unordered nodes of one launch */
    STREAMS,       /* two unordered operations of two calls */
    EARLY_START    /* a programmatic dependent, its producer, and any nodes between them */
};

struct extraction {
    enum shape shape;
    const struct reported *reported; /* NULL for a whole launch */
    struct side sides[MAX_SAVED_CALLS];
    size_t side_count;
    uint32_t earlier, later; /* the finding's nodes, in the first side and in the last */

    /* Once it is saved. */
    const char *folder;
    uint32_t sm;
};

/* Dies with the reason, and offers the audit's recording instead. */
_Noreturn void cannot_bundle(const char *format, ...) PRINTF_LIKE(1);

/* A finding can stand for many pairs of operations. These are worth trying, the best first. */
struct choices {
    struct extraction *items;
    size_t count;
};

/* Of finding `number`, or with 0 of the first error. These refuse unless they find a choice. */
struct choices select_finding(const struct report *report, long number);
struct extraction select_whole(struct launch launch);

/* The memory that the nodes of those parts need. */
struct spans side_memory(const struct side *side, unsigned parts);
struct spans kept_memory(const struct extraction *extraction);

/* Refuses if a bundle would hold that many bytes. */
void require_small(uint64_t bytes);

/* Whether there are two orders, a wrong one and a right one that -DFIXED gives. */
bool has_fix(const struct extraction *extraction);

static inline const struct side *last_side(const struct extraction *extraction)
{
    return &extraction->sides[extraction->side_count - 1];
}

void extraction_free(struct extraction *extraction);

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

/* All the addresses that it has. */
struct spans image_spans(const struct address_map *image);

/* Gives `image` what `other` has at those spans. */
void image_overlay(struct address_map *image, const struct address_map *other, struct spans spans);

/* How many bytes of the spans differ. Both images have them all. */
uint64_t image_differences(const struct address_map *a, const struct address_map *b,
                           struct spans spans);

/* ---- snapshot.c */

/* A bundle is shared, and a path can name its owner. */
const char *without_folder(const char *location);

/* The run that finds what to extract. The texts of its recording lose their folders. */
struct first_run {
    struct report report;
    const char *lists; /* the folder of the processes' listed_calls */
};

struct first_run audit_subject(const struct subject *subject,
                               const struct extract_options *options);

/* These run the command again, and save a choice of the first run, or the launch of --graph. */
struct extraction save_choice(const struct subject *subject, const struct extract_options *options,
                              const struct first_run *first, const struct extraction *choice);
struct extraction save_whole(const struct subject *subject, const struct extract_options *options);

/* The file of a saved cubin. */
const char *saved_cubin(const struct extraction *extraction, uint32_t cubin);

/* ---- pack.c */

#define CUBIN_NAME "kernels-%zu.cubin"

struct packed_file {
    const char *name;
    uint64_t size, checksum;
};

struct packed_node {
    const struct side *side;
    uint32_t node;
    uint32_t number; /* in the replayer: the node's own, or with two sides 1 and 2 */
};

/* Those that do work, in the order in which the program issued them. */
struct packed_nodes {
    struct packed_node *items;
    size_t count;
};

struct packed_nodes nodes_of_part(const struct side *side, enum part part);
struct packed_nodes kept_nodes(const struct extraction *extraction);

static inline const struct task *packed_task(struct packed_node packed)
{
    return launch_task(&packed.side->launch, packed.node);
}

struct pack {
    const struct extraction *extraction;
    struct packed_nodes nodes;
    struct spans pages; /* that its memory has */
    bool is_bundle;     /* and not a replayer that runs once, while the bundle is being made */
    const char *folder;
    LIST_OF(struct packed_file) files; /* memory.bin, and then the cubins */
    struct strings cubins;             /* where those were saved */
    LIST_OF(struct packed_constant {
        struct saved_memory memory;
        const char *name;
        size_t cubin; /* from 1, in the list above */
    })
    constants;
};

/*
 * These write a replayer into a new temporary folder, or die. Its memory has what the image has at
 * `spans`, and zeros around that. The second runs the nodes once, and has memory in whole units.
 */
struct pack pack_bundle(const struct extraction *extraction, const struct address_map *image,
                        struct spans spans);
struct pack pack_to_run_once(const struct extraction *extraction, struct packed_nodes nodes,
                             const struct address_map *image, struct spans spans, uint64_t unit);

/* The text of replay.c. */
const char *pack_source(const struct pack *pack);

/* The shell commands that build each variant of replay.c, and then run it. */
const char *build_command(bool fixed);
const char *run_command_line(bool fixed);
struct strings all_commands(const struct extraction *extraction);

/* file_write(), or death. */
void write_in(const char *folder, const char *name, const void *bytes, size_t size);

/* ---- start.c */

struct start {
    struct address_map image; /* just before the kept nodes; release it with map_clear */
    uint64_t changed_between; /* bytes that the later node reads, and that other work changed */
};

struct start find_start(const struct extraction *extraction, const struct extract_options *options);

/* ---- wrong_order.c */

/* The memory that the kept nodes touch in the wrong order. Refuses if that order would fault. */
struct spans try_wrong_order(const struct extraction *extraction, const struct address_map *image,
                             const struct extract_options *options);

/* ---- verify.c */

struct verification {
    struct strings transcript; /* the commands that were run, and what they printed */
    const char *verdict;       /* whether it reproduced, in sentences */
    bool clean;                /* the bundle as it is had no wrong byte */
    bool failed;               /* a run ended in an error */
};

/* Dies unless a replayer can be built here. It sets CUDA_HOME, if need be. */
void require_compiler(void);

/* Builds the folder's replay.c, or dies. */
void build_in(const char *folder, bool fixed);

/* Runs a shell command in the pack's folder, under the audit. NULL if it left no recording. */
const struct recording *audit_in(const struct pack *pack, const char *command,
                                 const struct extract_options *options);

struct verification verify(const struct pack *pack, const struct start *start,
                           const struct extract_options *options);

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
