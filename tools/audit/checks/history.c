#include "history.h"

#include "ledger.h"

#include <stdlib.h>

/* The middle leaf of a range is also the branch over that range. */
struct leaf {
    struct use use; /* op 0 until it is added */
    uint64_t key;
    struct hull hull;
    struct operation bound; /* all added uses of the branch are this step's or before it */
};

static const struct operation NO_USES = {0, 0}, NO_BOUND = {0, 1};

/* Uses with one key are in one lane, and alike in all that decides a finding. */
static uint64_t key_of(const struct audit *audit, const struct use *use)
{
    const struct submission *submission = audit->process->submissions.items[use->operation.op];
    const struct operation lane =
        use->operation.node ? (struct operation){submission->graph->index, use->operation.node}
                            : (struct operation){submission->stream, 0};
    uint64_t key = audit_key_with(site_key(audit, use->operation) + use->role, operation_key(lane));
    key = audit_key_with(key + use->extent.address, 2 * use->extent.width + use->exact);
    return audit_key_with(key + use->extent.rows, use->extent.pitch);
}

static void index_leaves(struct history *history)
{
    for (size_t i = 0; i < history->count; i++)
        if (!audit_table_put(&history->by_key, history->leaves[i].key, i + 1))
            die("out of memory");
}

size_t history_retire(struct history *history, uint32_t line, uint32_t floor)
{
    size_t kept = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct operation operation = history->leaves[i].use.operation;
        if (operation.op && operation.op >= floor &&
            known_complete(history->audit->process, operation) > line)
            history->leaves[kept++] = history->leaves[i];
    }
    history->count = kept;
    audit_table_free(&history->by_key);
    index_leaves(history);
    return kept;
}

void history_reserve(struct history *history, const struct use *use)
{
    const uint64_t key = key_of(history->audit, use);
    if (audit_table_get(&history->by_key, key))
        return;
    if (history->count == history->capacity) {
        history->capacity = 2 * history->capacity + 64;
        history->leaves = reallocate(history->leaves, history->capacity * sizeof(struct leaf));
    }
    history->leaves[history->count] = (struct leaf){.use = *use, .key = key};
    history->leaves[history->count].use.operation = NO_USES;
    if (!audit_table_put(&history->by_key, key, ++history->count))
        die("out of memory");
}

/* Extents of one pitch stay together, so that a branch's hull can tell their columns apart. */
static int by_role_and_address(const void *left, const void *right)
{
    const struct leaf *a = left, *b = right;
    if (a->use.role != b->use.role)
        return a->use.role < b->use.role ? -1 : 1;
    if (a->use.extent.pitch != b->use.extent.pitch)
        return a->use.extent.pitch < b->use.extent.pitch ? -1 : 1;
    if (a->use.extent.address != b->use.extent.address)
        return a->use.extent.address < b->use.extent.address ? -1 : 1;
    if (a->use.extent.width != b->use.extent.width)
        return a->use.extent.width < b->use.extent.width ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static const struct leaf *build(struct leaf *leaves, size_t low, size_t high)
{
    if (low == high)
        return NULL;
    const size_t middle = (low + high) / 2;
    const struct leaf *sides[] = {build(leaves, low, middle), build(leaves, middle + 1, high)};
    struct leaf *branch = &leaves[middle];
    branch->hull = hull_of(branch->use.extent);
    branch->bound = branch->use.operation.op ? NO_BOUND : NO_USES;
    for (size_t i = 0; i < LENGTH(sides); i++) {
        if (sides[i])
            branch->hull = hull_around(branch->hull, sides[i]->hull);
        if (sides[i] && !same_operation(sides[i]->bound, NO_USES))
            branch->bound = NO_BOUND;
    }
    return branch;
}

void history_build(struct history *history)
{
    if (history->count)
        qsort(history->leaves, history->count, sizeof *history->leaves, by_role_and_address);
    index_leaves(history);
    size_t end = 0;
    for (enum role role = 0; role < ROLE_RUNS; role++) {
        while (end < history->count && history->leaves[end].use.role == role)
            end++;
        history->starts[role + 1] = end;
        build(history->leaves, history->starts[role], end);
    }
}

/* Node 0 of a launch bounds all of its nodes. */
static bool is_bounded(const struct audit *audit, struct operation bound, struct operation by)
{
    if (!bound.op)
        return same_operation(bound, NO_USES);
    return (bound.op == by.op && !by.node) || before_or_same(audit, bound, by);
}

void history_add(struct history *history, const struct use *use)
{
    const size_t index = audit_table_get(&history->by_key, key_of(history->audit, use)) - 1;
    history->leaves[index].use = *use;
    bool bounded = false; /* what bounds a branch bounds the branches within it */
    for (size_t low = history->starts[use->role], high = history->starts[use->role + 1];;) {
        const size_t middle = (low + high) / 2;
        struct operation *bound = &history->leaves[middle].bound;
        bounded = bounded || is_bounded(history->audit, *bound, use->operation);
        *bound = bounded ? use->operation : NO_BOUND;
        if (index == middle)
            return;
        if (index < middle)
            high = middle;
        else
            low = middle + 1;
    }
}

/* The earlier the bound, the more of the later steps come after it. */
static struct operation bound_of(struct audit *audit, const struct operation parts[3],
                                 const struct search *search)
{
    const struct operation operation = search->use->operation;
    struct operation latest = parts[0];
    for (int i = 1; i < 3; i++)
        if (operation_key(parts[i]) > operation_key(latest))
            latest = parts[i];
    const struct operation launch = {latest.op, latest.op < operation.op ? 0 : search->anchor.node};
    const struct operation candidates[] = {latest, launch, search->anchor, operation};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        const struct operation by = candidates[i];
        audit->cost += 2;
        if ((i == 0 || !same_operation(by, candidates[i - 1])) && is_bounded(audit, parts[0], by) &&
            is_bounded(audit, parts[1], by) && is_bounded(audit, parts[2], by) &&
            (by.node || by.op == operation.op || is_bounded(audit, by, operation)))
            return by;
    }
    return NO_BOUND;
}

static struct operation bound_in(const struct history *history, size_t low, size_t high)
{
    return low < high ? history->leaves[(low + high) / 2].bound : NO_USES;
}

/* Returns whether it came upon a use that is before the search's, so that a bound may pay. */
static bool search_range(struct history *history, size_t low, size_t high, struct search *search)
{
    struct audit *audit = history->audit;
    const struct use *use = search->use;
    const size_t middle = (low + high) / 2;
    if (same_operation(bound_in(history, low, high), NO_USES) || search->stopped)
        return false;
    struct leaf *leaf = &history->leaves[middle];
    if (!hull_may_meet(&leaf->hull, use->extent))
        return false;
    if (is_bounded(audit, leaf->bound, use->operation))
        return true;
    search->stopped = !spend_budget(audit, 1);
    bool met = search_range(history, low, middle, search);
    const struct hull own = hull_of(leaf->use.extent);
    if (leaf->use.operation.op && !search->stopped && hull_may_meet(&own, use->extent)) {
        if (ordered_before(audit->process, leaf->use.operation, use->operation))
            met = true;
        else if (extents_share(leaf->use.extent, use->extent, &audit->cost).bytes)
            search->stopped = !search->found(search, &leaf->use);
    }
    met |= search_range(history, middle + 1, high, search);
    const struct operation parts[] = {bound_in(history, low, middle), leaf->use.operation,
                                      bound_in(history, middle + 1, high)};
    if (!met || same_operation(parts[0], NO_BOUND) || same_operation(parts[2], NO_BOUND))
        return false;
    const struct operation bound = bound_of(audit, parts, search);
    if (bound.op)
        leaf->bound = bound;
    return bound.op;
}

void history_search(struct history *history, enum role role, struct search *search)
{
    search_range(history, history->starts[role], history->starts[role + 1], search);
}

void history_free(struct history *history)
{
    free(history->leaves);
    audit_table_free(&history->by_key);
}
