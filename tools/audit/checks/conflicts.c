/*
 * Finds the accesses that share bytes and have no order, without comparing every pair. Each access
 * searches the history of earlier ones, and is then added to it.
 *
 * The history is a search tree by address for each role. A search skips a branch for two reasons.
 * The branch's hull may miss the access. Or the branch's bound may come before the access: a bound
 * is an operation that every access in the branch belongs to or comes before. Without a bound a
 * search is only slower, but a wrong bound hides races.
 *
 * For example, 1,000 parallel nodes write a slice each, a node J joins them, and 1,000 nodes after
 * J read the whole buffer. The first reader visits every write, and leaves J as the root's bound.
 * The other 999 come after J, so they stop at the root.
 *
 * The tree is a sorted array, so accesses come in batches. For each batch it is built anew, with an
 * empty leaf for every access to come, and without the leaves that can no longer race.
 */
#include "checks.h"

#include <assert.h>
#include <stdlib.h>

enum {
    LEAST_BATCH = 1 << 8,
    /* Among thousands of operations that all race, a search stops after so many known findings. */
    MOST_REPEATS = 16
};

struct finder {
    struct audit *audit;
    const struct conflict_rules *rules;
    struct footprint batch;
    uint32_t **anchors; /* by a graph's index, and then by node */

    /* The history. */
    HEAP_LIST_OF(struct leaf) leaves;
    struct hash_table by_key;     /* 1 more than the index of each leaf */
    size_t starts[ROLE_RUNS + 1]; /* of each role's leaves */

    /* The search at hand. */
    const struct memory_access *access;
    struct operation anchor, last_found;
    size_t repeats;
    bool stopped;
};

/* The middle leaf of a range is also the branch over that range. */
struct leaf {
    struct memory_access access; /* op 0 until it is added */
    uint64_t key;
    struct hull hull;
    struct operation bound; /* all added accesses of the branch are this operation's or before it */
};

static const struct operation NO_ACCESSES = {0, 0}, NO_BOUND = {0, 1};

/* Accesses with one key are of one stream or node, and alike in all that decides a finding. */
static uint64_t key_of(const struct audit *audit, const struct memory_access *access)
{
    const struct submission *submission = audit->process->submissions.items[access->operation.op];
    const struct operation source =
        access->operation.node
            ? (struct operation){submission->graph->index, access->operation.node}
            : (struct operation){submission->stream, 0};
    uint64_t key =
        audit_key_with(site_key(audit, access->operation) + access->role, operation_key(source));
    key = audit_key_with(key + access->extent.address, 2 * access->extent.width + access->exact);
    return audit_key_with(key + access->extent.rows, access->extent.pitch);
}

static void index_leaves(struct finder *finder)
{
    for (size_t i = 0; i < finder->leaves.count; i++)
        if (!audit_table_put(&finder->by_key, finder->leaves.items[i].key, i + 1))
            die("out of memory");
}

/* Keeps the leaves that may race with work from `line` on. None before submission `floor` can. */
static size_t history_retire(struct finder *finder, uint32_t line, uint32_t floor)
{
    size_t kept = 0;
    for (size_t i = 0; i < finder->leaves.count; i++) {
        const struct operation operation = finder->leaves.items[i].access.operation;
        if (operation.op && operation.op >= floor &&
            known_complete(finder->audit->process, operation) > line)
            finder->leaves.items[kept++] = finder->leaves.items[i];
    }
    finder->leaves.count = kept;
    audit_table_free(&finder->by_key);
    index_leaves(finder);
    return kept;
}

static void history_reserve(struct finder *finder, const struct memory_access *access)
{
    const uint64_t key = key_of(finder->audit, access);
    if (audit_table_get(&finder->by_key, key))
        return;
    struct leaf leaf = {.access = *access, .key = key};
    leaf.access.operation = NO_ACCESSES;
    HEAP_APPEND(finder->leaves, leaf);
    if (!audit_table_put(&finder->by_key, key, finder->leaves.count))
        die("out of memory");
}

/* Extents of one pitch stay together, so that a branch's hull can tell their columns apart. */
static int by_role_and_address(const void *left, const void *right)
{
    const struct leaf *a = left, *b = right;
    if (a->access.role != b->access.role)
        return a->access.role < b->access.role ? -1 : 1;
    if (a->access.extent.pitch != b->access.extent.pitch)
        return a->access.extent.pitch < b->access.extent.pitch ? -1 : 1;
    if (a->access.extent.address != b->access.extent.address)
        return a->access.extent.address < b->access.extent.address ? -1 : 1;
    if (a->access.extent.width != b->access.extent.width)
        return a->access.extent.width < b->access.extent.width ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static const struct leaf *build(struct leaf *leaves, size_t low, size_t high)
{
    if (low == high)
        return NULL;
    const size_t middle = (low + high) / 2;
    const struct leaf *sides[] = {build(leaves, low, middle), build(leaves, middle + 1, high)};
    struct leaf *branch = &leaves[middle];
    branch->hull = hull_of(branch->access.extent);
    branch->bound = branch->access.operation.op ? NO_BOUND : NO_ACCESSES;
    for (size_t i = 0; i < LENGTH(sides); i++) {
        if (sides[i])
            branch->hull = hull_around(branch->hull, sides[i]->hull);
        if (sides[i] && !same_operation(sides[i]->bound, NO_ACCESSES))
            branch->bound = NO_BOUND;
    }
    return branch;
}

static void history_build(struct finder *finder)
{
    if (finder->leaves.count)
        qsort(finder->leaves.items, finder->leaves.count, sizeof *finder->leaves.items,
              by_role_and_address);
    index_leaves(finder);
    size_t end = 0;
    for (enum role role = 0; role < ROLE_RUNS; role++) {
        while (end < finder->leaves.count && finder->leaves.items[end].access.role == role)
            end++;
        finder->starts[role + 1] = end;
        build(finder->leaves.items, finder->starts[role], end);
    }
}

/* Node 0 of a launch bounds all of its nodes. */
static bool is_bounded(const struct audit *audit, struct operation bound, struct operation by)
{
    if (!bound.op)
        return same_operation(bound, NO_ACCESSES);
    return (bound.op == by.op && !by.node) || before_or_same(audit, bound, by);
}

static void history_add(struct finder *finder, const struct memory_access *access)
{
    const size_t index = audit_table_get(&finder->by_key, key_of(finder->audit, access)) - 1;
    assert(finder->starts[access->role] <= index && index < finder->starts[access->role + 1]);
    finder->leaves.items[index].access = *access;
    bool bounded = false; /* what bounds a branch bounds the branches within it */
    for (size_t low = finder->starts[access->role], high = finder->starts[access->role + 1];;) {
        const size_t middle = (low + high) / 2;
        struct operation *bound = &finder->leaves.items[middle].bound;
        bounded = bounded || is_bounded(finder->audit, *bound, access->operation);
        *bound = bounded ? access->operation : NO_BOUND;
        if (index == middle)
            return;
        if (index < middle)
            high = middle;
        else
            low = middle + 1;
    }
}

/*
 * A bound for a branch, given its left side's bound, its own access and its right side's bound. The
 * candidates go from early to late, because more searches can skip a branch with an early bound:
 * the latest part, its whole launch, the searching operation's anchor, and that operation itself.
 */
static struct operation bound_of(struct audit *audit, const struct operation parts[3],
                                 const struct finder *finder)
{
    const struct operation operation = finder->access->operation;
    struct operation latest = parts[0];
    for (int i = 1; i < 3; i++)
        if (operation_key(parts[i]) > operation_key(latest))
            latest = parts[i];
    const struct operation launch = {latest.op, latest.op < operation.op ? 0 : finder->anchor.node};
    const struct operation candidates[] = {latest, launch, finder->anchor, operation};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        const struct operation by = candidates[i];
        audit->cost += 2;
        const bool tried = i > 0 && same_operation(by, candidates[i - 1]);
        /* This alone makes the bound correct. */
        const bool covers_branch = !tried && is_bounded(audit, parts[0], by) &&
                                   is_bounded(audit, parts[1], by) &&
                                   is_bounded(audit, parts[2], by);
        /* An earlier submission that may still be running would let no search like this skip. */
        const bool is_earlier_submission = !by.node && by.op != operation.op;
        if (covers_branch && (!is_earlier_submission || is_bounded(audit, by, operation)))
            return by;
    }
    return NO_BOUND;
}

static struct operation bound_in(const struct finder *finder, size_t low, size_t high)
{
    return low < high ? finder->leaves.items[(low + high) / 2].bound : NO_ACCESSES;
}

static void pass_on(struct finder *finder, const struct memory_access *earlier)
{
    const struct conflict_rules *rules = finder->rules;
    if (rules->ordered && rules->ordered(rules->context, earlier, finder->access))
        return;
    const bool is_new = rules->found(rules->context, earlier, finder->access);
    finder->repeats += !is_new && !same_operation(earlier->operation, finder->last_found);
    finder->last_found = earlier->operation;
    finder->stopped = finder->repeats >= MOST_REPEATS || !spend_budget(finder->audit, 2);
}

/* Returns whether it came upon an access that is before the search's, so that a bound may help. */
static bool search_range(struct finder *finder, size_t low, size_t high)
{
    struct audit *audit = finder->audit;
    const struct memory_access *access = finder->access;
    const size_t middle = (low + high) / 2;
    if (same_operation(bound_in(finder, low, high), NO_ACCESSES) || finder->stopped)
        return false;
    struct leaf *leaf = &finder->leaves.items[middle];
    if (!hull_may_meet(&leaf->hull, access->extent))
        return false;
    if (is_bounded(audit, leaf->bound, access->operation))
        return true;
    finder->stopped = !spend_budget(audit, 1);
    bool met = search_range(finder, low, middle);
    const struct hull own = hull_of(leaf->access.extent);
    if (leaf->access.operation.op && !finder->stopped && hull_may_meet(&own, access->extent)) {
        if (ordered_before(audit->process, leaf->access.operation, access->operation))
            met = true;
        else if (extents_share(leaf->access.extent, access->extent, &audit->cost).bytes)
            pass_on(finder, &leaf->access);
    }
    met |= search_range(finder, middle + 1, high);
    const struct operation parts[] = {bound_in(finder, low, middle), leaf->access.operation,
                                      bound_in(finder, middle + 1, high)};
    if (!met || same_operation(parts[0], NO_BOUND) || same_operation(parts[2], NO_BOUND))
        return false;
    const struct operation bound = bound_of(audit, parts, finder);
    if (bound.op)
        leaf->bound = bound;
    return bound.op;
}

/* The join or root that the node descends from by single edges. Its siblings follow that too. */
static struct operation anchor_of(struct finder *finder, struct operation operation)
{
    const struct graph *graph = finder->audit->process->submissions.items[operation.op]->graph;
    if (!graph)
        return operation;
    uint32_t **anchors = &finder->anchors[graph->index];
    if (!*anchors) {
        *anchors = allocate(graph->nodes.count, sizeof **anchors);
        for (uint32_t i = 0; i < graph->node_count; i++) {
            const struct node *node = &graph->nodes.items[graph->sorted[i]];
            (*anchors)[graph->sorted[i]] =
                node->edges.count == 1 ? (*anchors)[node->edges.items[0].from] : graph->sorted[i];
        }
    }
    return (struct operation){operation.op, (*anchors)[operation.node]};
}

static void search_for(struct finder *finder, const struct memory_access *access)
{
    finder->access = access;
    for (enum role role = 0; role < ROLE_RUNS; role++) {
        if (!(finder->rules->conflicts[access->role] & ROLE_BIT(role)))
            continue;
        finder->stopped = false;
        finder->repeats = 0;
        search_range(finder, finder->starts[role], finder->starts[role + 1]);
    }
}

static void run_batch(struct finder *finder)
{
    const struct footprint *batch = &finder->batch;
    for (size_t i = 0; i < batch->count; i++)
        history_reserve(finder, &batch->items[i]);
    history_build(finder);
    for (size_t first = 0, end = 0; first < batch->count && spend_budget(finder->audit, 1);) {
        const struct operation operation = batch->items[first].operation;
        finder->anchor = anchor_of(finder, operation);
        for (; end < batch->count && same_operation(batch->items[end].operation, operation); end++)
            search_for(finder, &batch->items[end]);
        for (; first < end; first++)
            history_add(finder, &batch->items[first]);
    }
    finder->batch.count = 0;
}

static void add_to_batch(struct finder *finder, uint32_t op, struct nodes nodes)
{
    struct footprint *batch = &finder->batch;
    size_t kept = batch->count;
    for (size_t i = 0; i < nodes.count; i++)
        add_accesses(finder->audit, (struct operation){op, nodes.items[i]}, batch);
    for (size_t i = kept; i < batch->count; i++)
        if (!finder->rules->wanted || finder->rules->wanted(finder->audit, &batch->items[i]))
            batch->items[kept++] = batch->items[i];
    batch->count = kept;
}

void find_conflicts(struct audit *audit, const struct selection *selection,
                    const struct conflict_rules *rules)
{
    const struct process *process = audit->process;
    struct finder finder = {.audit = audit, .rules = rules};
    finder.anchors = allocate(process->graphs.count, sizeof *finder.anchors);
    uint32_t floor = 0;
    size_t kept = history_retire(&finder, 0, floor);
    for (uint32_t op = 1; op < process->submissions.count && spend_budget(audit, 1); op++) {
        floor = selection->alone[op] ? op : floor;
        if (finder.batch.count >= LEAST_BATCH + kept) {
            run_batch(&finder);
            kept = history_retire(&finder, process->submissions.items[op]->line, floor);
        }
        add_to_batch(&finder, op, selected_nodes(audit, selection, op));
    }
    run_batch(&finder);
    free(finder.leaves.items);
    audit_table_free(&finder.by_key);
    footprint_free(&finder.batch);
}
