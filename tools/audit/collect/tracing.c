/*
 * A launch is traced if it may show something new:
 *
 * - It is among the first launches of its graph, or of its kernel from its source location.
 * - An update has given its graph tasks that the graph has not had before.
 * - It meets, with no order between them, a kind of work that its own kind has seldom met.
 * - Such work was issued after an earlier launch of its kind, which had been skipped by then.
 * - It is among the first since the program called cudaProfilerStart().
 *
 * Say a server replays one graph, and at step 500 moves a cache block on a second stream. If the
 * move is issued first, the replay is traced by the third rule. If the replay is issued first, the
 * next few replays are traced by the fourth. They show whether the graph still touches the bytes
 * that it did at the start, and the analysis then judges the skipped replay by those.
 *
 * To trace takes time in proportion to the bytes. So a heavy graph is traced only twice by each
 * rule, which is enough to judge its other launches.
 * For a heavy direct kernel, the first rule traces one launch and not three.
 *
 * A library may compile a kernel again for every shape, as cuDNN's attention does for each length.
 * A decode loop would then be new in every step, and would fill its recording. So once a line has
 * launched many versions of one kernel, the first rule skips most new versions. It traces such a
 * version later, if the program keeps using it.
 */
#include "tracing.h"

#include "audit/recording/digits.h"
#include "containers.h"
#include "recorder.h"

#include <stdlib.h>

enum {
    FREE_LAUNCHES = 2000, /* direct launches are all traced until either of these is spent */
    FREE_MIB = 256,
    NEW_MEETINGS = 3, /* of two kinds of work */
    FOLLOW_UPS = 8,   /* launches to trace after a skipped one has met new work */
    LARGE_KERNEL_MIB = 16,
    HEAVY_KERNEL_MIB = 32,
    FREE_KERNELS = 200000, /* once so many are traced, every graph counts as heavy */
    HEAVY_GRAPH_MIB = 4096,
    HEAVY_GRAPH_LAUNCHES = 2,
    FREE_VERSIONS = 64,  /* after these, only the 128th, the 256th and so on are traced */
    LASTING_KERNEL = 256 /* a skipped version of a kernel is traced after this many launches */
};

/* A graph's version is judged twice, so that a scalar which always changes hides no new address. */
enum detail { ONLY_ADDRESSES, EVERYTHING, DETAILS };

static uint64_t launches_spent, bytes_spent, graphs_traced, kernels_traced;
static struct hash_table meetings;   /* by two kinds: how many, and the latest one's operation */
static struct hash_table follow_ups; /* by kind: how many launches are still to be traced */

/* A subject is a graph's kind, or a kernel's site. Only traced operations are in these. */
static struct hash_table subjects, bytes_touched; /* by operation */
static struct hash_table heavy;                   /* by subject */
static struct hash_table owed_again;              /* by subject */
static _Thread_local uint64_t site_to_trace;      /* of the kernel that this thread is launching */

static bool restarted;
static struct hash_table launches_since_restart; /* by graph */

/* A version is the sum of its nodes' hashes. */
static struct hash_table node_hashes, versions, version_counts, version_launches;

/* A place is a source location and a stream. A site is one version of a kernel at a place. */
static struct hash_table names_at_places, recompilations; /* by place and name; by place */
static struct hash_table postponed;                       /* by site: for how many launches */
static _Thread_local struct first_launch {
    uint64_t place, site;
} first_launch; /* set only while this thread launches a site for the first time */

static bool is_chosen_version(uint64_t number)
{
    return number <= FREE_VERSIONS || !(number & (number - 1));
}

static uint64_t kind_of(uint32_t graph, uint32_t location)
{
    return graph ? (uint64_t)graph << 32 : location;
}

static bool is_graph(uint64_t kind)
{
    return kind && (uint32_t)kind == 0;
}

static uint64_t limited(uint64_t launches, uint64_t kind)
{
    const bool is_heavy =
        is_graph(kind) && (audit_table_get(&heavy, kind) || kernels_traced > FREE_KERNELS);
    return is_heavy && !audit_settings.launches_given ? HEAVY_GRAPH_LAUNCHES : launches;
}

/* Adds 1 to the key's value, and returns what it was. */
static uint64_t count(struct hash_table *table, uint64_t key)
{
    const uint64_t earlier = audit_table_get(table, key);
    audit_put(table, key, earlier + 1);
    return earlier;
}

static bool is_owed_again(uint64_t subject)
{
    const bool owed = audit_table_get(&owed_again, subject);
    audit_put(&owed_again, subject, false);
    return owed;
}

static uint64_t meeting_key(uint64_t a, uint64_t b)
{
    return audit_key_with(audit_key_with(0, a < b ? a : b), a < b ? b : a);
}

struct meeting_search {
    uint64_t kind;
    bool is_new;
};

static void find_new_meeting(void *context, const struct pending_work *other)
{
    struct meeting_search *search = context;
    search->is_new |= audit_table_get(&meetings, meeting_key(search->kind, other->kind)) >> 32 <
                      limited(NEW_MEETINGS, search->kind);
}

static bool meets_new_work(uint64_t kind, uint32_t stream)
{
    struct meeting_search search = {kind, false};
    const uint64_t owed = audit_table_get(&follow_ups, kind);
    if (owed)
        audit_put(&follow_ups, kind, owed - 1);
    else
        audit_each_unordered(stream, find_new_meeting, &search);
    return owed || search.is_new;
}

static void count_meeting(void *context, const struct pending_work *other)
{
    const struct pending_work *work = context;
    const uint64_t key = meeting_key(work->kind, other->kind);
    const uint64_t earlier = audit_table_get(&meetings, key);
    const bool counted_already = (uint32_t)earlier == work->op;
    if (earlier >> 32 >= NEW_MEETINGS && !counted_already)
        return;
    audit_something_new();
    if (!other->traced)
        audit_put(&follow_ups, other->kind, limited(FOLLOW_UPS, other->kind));
    audit_put(&meetings, key, ((earlier >> 32) + !counted_already) << 32 | work->op);
}

void audit_tracing_work(uint32_t stream, uint32_t op, uint32_t graph, uint32_t location,
                        bool traced)
{
    struct pending_work work = {kind_of(graph, location), op, traced};
    audit_each_unordered(stream, count_meeting, &work);
    audit_pending_work(stream, work);
    if (graph)
        audit_pending_launched(graph, stream);
    if (traced && (graph || site_to_trace))
        audit_put(&subjects, op, graph ? work.kind : site_to_trace);
    site_to_trace = 0;
}

static uint64_t hash_of_addresses(const struct task *task)
{
    const uint64_t fields[] = {task->kind, task->name, task->to.address, task->from.address};
    uint64_t hash = audit_hash_bytes(fields, sizeof fields, 0);
    for (struct argument_words words = {.rest = task->arguments}; next_word(&words);)
        if (may_be_address(words.word))
            hash = audit_key_with(hash, words.word);
    return hash;
}

static uint64_t hash_of(const struct task *task, enum detail detail)
{
    const uint64_t addresses = hash_of_addresses(task);
    if (detail == ONLY_ADDRESSES)
        return addresses;
    const uint64_t shape[] = {task->grid[0],  task->grid[1],  task->grid[2],  task->block[0],
                              task->block[1], task->block[2], task->to.width, task->to.rows};
    return audit_key_with_text(audit_hash_bytes(shape, sizeof shape, addresses),
                               task->arguments ? task->arguments : "");
}

void audit_tracing_node(uint32_t graph, uint32_t node, const struct task *task)
{
    for (enum detail detail = 0; detail < DETAILS; detail++) {
        const uint64_t of_graph = (uint64_t)graph * DETAILS + detail;
        const uint64_t of_node = of_graph << 32 | node;
        const uint64_t hash = audit_key_with(hash_of(task, detail), of_node);
        audit_put(&versions, of_graph,
                  audit_table_get(&versions, of_graph) - audit_table_get(&node_hashes, of_node) +
                      hash);
        audit_put(&node_hashes, of_node, hash);
    }
}

static bool is_new_version(uint32_t graph, enum detail detail)
{
    const uint64_t of_graph = (uint64_t)graph * DETAILS + detail;
    const uint64_t version = audit_table_get(&versions, of_graph);
    if (!audit_table_get(&version_launches, version) &&
        !is_chosen_version(count(&version_counts, of_graph) + 1))
        return false;
    return count(&version_launches, version) < limited(audit_settings.launches, kind_of(graph, 0));
}

bool audit_trace_graph(uint32_t graph, uint64_t earlier, uint32_t stream)
{
    audit_pending_follow_graph(graph, stream);
    if (earlier < audit_settings.skip && !restarted)
        return false;
    graphs_traced += earlier == audit_settings.skip;
    /* Each of these also counts, so none may be left out. */
    const bool new_addresses = is_new_version(graph, ONLY_ADDRESSES);
    const bool new_tasks = is_new_version(graph, EVERYTHING);
    const bool new_meeting = meets_new_work(kind_of(graph, 0), stream);
    const bool owed = is_owed_again(kind_of(graph, 0));
    const uint64_t since_start =
        restarted ? count(&launches_since_restart, graph) : earlier - audit_settings.skip;
    return since_start < limited(audit_settings.launches, kind_of(graph, 0)) || new_addresses ||
           new_tasks || new_meeting || owed;
}

/* The original is version 1, so the first recompilation is version 2. */
static uint64_t next_version_at(uint64_t place)
{
    return audit_table_get(&recompilations, place) + 2;
}

/* A site's count starts afresh with each new graph, since the work around it may be new too. */
bool audit_trace_kernel(uint64_t kernel, uint32_t location, uint32_t stream, bool capturing)
{
    static struct hash_table launches;
    const uint64_t where[] = {location, stream, graphs_traced};
    const uint64_t place = audit_hash_bytes(where, sizeof where, 0);
    const uint64_t key = audit_key_with(place, kernel);
    const uint64_t earlier = count(&launches, key);
    first_launch = earlier ? (struct first_launch){0} : (struct first_launch){place, key};
    if (!earlier && !audit_settings.launches_given && !is_chosen_version(next_version_at(place)))
        audit_put(&postponed, key, LASTING_KERNEL);
    const uint64_t start = audit_table_get(&postponed, key);
    const bool is_heavy = !audit_settings.launches_given && audit_table_get(&heavy, key);
    const bool among_first =
        earlier >= start && earlier - start < audit_settings.launches && !is_heavy;
    const bool allowed = launches_spent < FREE_LAUNCHES && bytes_spent < (uint64_t)FREE_MIB << 20;
    const bool owed = is_owed_again(key);
    const bool traced =
        meets_new_work(kind_of(0, location), stream) || among_first || owed || allowed || capturing;
    launches_spent += traced;
    site_to_trace = traced ? key : 0;
    return traced;
}

/*
 * A kernel's name is known only after its launch. A new name means that the kernel is not a
 * recompilation, so its tracing starts with its next launch.
 */
void audit_tracing_name(uint32_t name)
{
    if (!first_launch.site)
        return;
    if (count(&names_at_places, audit_key_with(first_launch.place, name)))
        count(&recompilations, first_launch.place);
    else if (audit_table_get(&postponed, first_launch.site))
        audit_put(&postponed, first_launch.site, 1);
    first_launch = (struct first_launch){0};
}

void audit_spend(uint32_t op, uint64_t bytes)
{
    const uint64_t subject = audit_table_get(&subjects, op);
    kernels_traced++;
    bytes_spent += bytes;
    bytes += audit_table_get(&bytes_touched, op);
    audit_put(&bytes_touched, op, bytes);
    if (subject && bytes >> 20 >= (is_graph(subject) ? HEAVY_GRAPH_MIB : HEAVY_KERNEL_MIB))
        audit_put(&heavy, subject, true);
}

void audit_trace_again(uint32_t op)
{
    audit_put(&owed_again, audit_table_get(&subjects, op), true);
}

/*
 * To compare a kernel's blocks costs several times as much as its footprint. Most large kernels
 * read one tensor and write another, and their footprint alone shows that no blocks can have raced.
 * So those are not compared, until a footprint of theirs shows otherwise.
 */
enum habit { ALWAYS_SMALL, LARGE_AND_APART, OVERLAPS_ITSELF };
static struct hash_table habits; /* by name */

void audit_learn_kernel(uint32_t name, uint64_t bytes, bool overlapped_itself)
{
    if (overlapped_itself)
        audit_put(&habits, name, OVERLAPS_ITSELF);
    else if (bytes >> 20 >= LARGE_KERNEL_MIB && audit_table_get(&habits, name) == ALWAYS_SMALL)
        audit_put(&habits, name, LARGE_AND_APART);
}

bool audit_compares_blocks(uint32_t name)
{
    return audit_settings.launches_given || audit_table_get(&habits, name) != LARGE_AND_APART;
}

void audit_trace_afresh(void)
{
    audit_something_new();
    restarted = true;
    launches_spent = bytes_spent = 0;
    graphs_traced++;
    audit_table_free(&launches_since_restart);
    audit_table_free(&meetings);
}
