#include "difference.h"

#include "audit/recording/names.h"

#include <string.h>

static const char other_work[] = "the run with graphs also does work that the direct run does not";
static const char moved_value[] =
    "a node also reads from memory what the direct run passes by value";
static const char other_input[] = "the two runs also upload different data";
static const char other_data[] =
    "the runs' data also flows differently in another way, as after a warm-up";

struct difference *mark_act(struct differences *all, struct act *act, uint64_t key,
                            struct difference difference)
{
    key = audit_key_with((uintptr_t)act->site, key);
    struct difference *shared = table_get(&all->by_key, key);
    if (!shared) {
        difference.act = act;
        shared = memcpy(allocate(1, sizeof difference), &difference, sizeof difference);
        table_put(&all->by_key, key, shared);
        APPEND(all->list, shared);
    }
    shared->count++;
    struct difference_link *mark = allocate(1, sizeof *mark);
    *mark = (struct difference_link){shared, act->marks};
    act->marks = mark;
    return shared;
}

static void excuse(struct differences *all, struct act *act, enum weight weight, const char *reason)
{
    mark_act(all, act, audit_key_with((uintptr_t)reason, weight),
             (struct difference){.weight = weight, .excuse = reason});
}

static bool is_node(const struct act *act)
{
    return act && act->operation.node;
}

static bool are_unlike_uploads(const struct act *ours, const struct act *theirs)
{
    return ours && theirs && ours->partner == theirs && ours->kind == ACT_UPLOAD && ours->hashed &&
           theirs->hashed && ours->detail != theirs->detail;
}

/* A writer stands for its partner, and for any act that did the same to the same data. */
static bool is_same_data(struct origin ours, struct origin theirs)
{
    if (!ours.writer || !theirs.writer)
        return ours.writer == theirs.writer;
    if (ours.offset != theirs.offset || are_unlike_uploads(ours.writer, theirs.writer))
        return false;
    return ours.writer->version == theirs.writer->version ||
           (ours.writer->partner && ours.writer->partner->version == theirs.writer->version);
}

/*
 * Whether the partner is given this operand too. Any word with its address will do, since the
 * litter in a struct's padding is often a copy of a real pointer.
 */
static bool is_shared(const struct act *act, const struct operand *operand)
{
    for (size_t i = 0; i < act->operands.count; i++)
        if (act->operands.items[i].address == operand->address &&
            operand_at(act->partner, act->operands.items[i].position))
            return true;
    return false;
}

static uint64_t version_of(struct origin origin)
{
    return audit_key_with(origin.writer ? origin.writer->version : 0, origin.offset);
}

/* Whether the direct run's data changed since the site's last act, while the other run's did not.
 */
static bool follows_the_step(const struct act *last, uint32_t position, struct origin ours,
                             struct origin theirs)
{
    const struct operand *our_last = last ? operand_at(last, position) : NULL;
    const struct operand *their_last = last ? operand_at(last->partner, position) : NULL;
    if (!our_last || !their_last || !their_last->origin.writer ||
        our_last->origin.offset != ours.offset)
        return false;
    if (theirs.offset != their_last->origin.offset && theirs.writer->partner == ours.writer)
        return true;
    return version_of(ours) == version_of(our_last->origin) &&
           version_of(theirs) != version_of(their_last->origin);
}

/* A node that the direct run runs in some steps, and did not run in this one. */
static bool is_out_of_turn(const struct act *act)
{
    return is_node(act) && !act->partner && act->site->paired.count > 0;
}

/* Whether `wanted` did write where the operand reads, and a later node wrote over it. */
static bool was_overwritten(const struct operand *operand, const struct act *wanted,
                            uint64_t offset)
{
    const struct origin ours = operand->origin;
    if (!is_node(ours.writer) || ours.writer->index < wanted->index)
        return false;
    if (ours.writer->site == wanted->site)
        return ours.writer != wanted && ours.offset == offset;
    for (size_t i = 0; i < wanted->operands.count && !ours.mover; i++)
        if (wanted->operands.items[i].address + offset == operand->address)
            return true;
    return false;
}

/* Says why the act reads other data than its partner. Returns false if no graph is the reason. */
static bool find_cause(const struct act *act, const struct operand *operand, struct origin theirs,
                       struct difference *found)
{
    const struct act *writer = operand->origin.writer, *wanted = theirs.writer->partner;
    if (are_unlike_uploads(writer, theirs.writer)) {
        found->what = FROZEN_UPLOAD;
        found->excuse = other_input;
        return is_node(writer);
    }
    if (is_out_of_turn(writer))
        found->what = FROZEN_BRANCH;
    else if (is_node(writer) && !writer->partner)
        return false;
    else if (!wanted)
        found->what = FROZEN_OMISSION;
    else
        found->what =
            was_overwritten(operand, wanted, theirs.offset) ? FROZEN_OUTPUT : FROZEN_ADDRESS;
    return is_node(act) || is_node(writer) || is_node(wanted) || is_node(operand->origin.mover);
}

static void compare_operand(struct differences *all, struct act *act, const struct act *last,
                            const struct operand *operand)
{
    const struct operand *other = operand_at(act->partner, operand->position);
    if (!is_shared(act, operand))
        excuse(all, act, INNOCENT, moved_value);
    if (!other || !other->is_read || is_same_data(operand->origin, other->origin))
        return;
    const struct origin ours = operand->origin, theirs = other->origin;
    struct difference found = {
        .weight = SUSPECT, .excuse = other_data, .slot.position = operand->position};
    if (!theirs.writer || !find_cause(act, operand, theirs, &found)) {
        excuse(all, act, INNOCENT, found.excuse);
        return;
    }
    struct difference *difference =
        mark_act(all, act, audit_key_with(found.what, ~(uint64_t)operand->position), found);
    difference->follows |= follows_the_step(last, operand->position, ours, theirs);
    const bool by_itself =
        found.what == FROZEN_OUTPUT && ours.writer->site == theirs.writer->partner->site;
    if (by_itself ||
        (difference->follows && (found.what == FROZEN_ADDRESS || found.what == FROZEN_UPLOAD)))
        difference->weight = STALE;
}

static bool reads_an_operand(const struct act *act)
{
    for (size_t i = 0; i < act->operands.count; i++)
        if (act->operands.items[i].is_read)
            return true;
    return false;
}

/* Whether a kernel is always given memory to read that its partner is not, as a random seed's. */
static bool has_moved_values(const struct site *site)
{
    for (size_t i = 0; i < site->paired.count; i++) {
        const struct act *act = site->paired.items[i];
        bool moved = false;
        for (size_t j = 0; j < act->operands.count && !moved; j++)
            moved = act->operands.items[j].is_read && !is_shared(act, &act->operands.items[j]);
        if (!moved)
            return false;
    }
    return true;
}

static void compare_site(struct differences *all, const struct site *site,
                         struct hash_table *signatures)
{
    const struct act *first = site->paired.items[0];
    struct strings *types = table_get(signatures, first->key);
    if (!types) {
        types = allocate(1, sizeof *types);
        *types = parameter_types(first->symbol);
        table_put(signatures, first->key, types);
    }
    if (!has_moved_values(site))
        compare_values(all, site, *types);
    for (size_t i = 0; i < site->paired.count; i++) {
        struct act *act = site->paired.items[i];
        for (size_t j = 0; j < act->operands.count; j++)
            if (act->operands.items[j].is_read && act->kind != ACT_MOVE)
                compare_operand(all, act, i ? site->paired.items[i - 1] : NULL,
                                &act->operands.items[j]);
    }
}

static void find_sites(const struct traced_run *run)
{
    struct hash_table sites = {0};
    for (size_t i = 0; i < run->acts.count; i++) {
        struct act *act = run->acts.items[i];
        const struct graph *graph = run->process->submissions.items[act->operation.op]->graph;
        const uint64_t key = audit_key_with(audit_key_with(act->key, act->operation.node),
                                            graph ? graph->number : act->task->location);
        if (!table_get(&sites, key))
            table_put(&sites, key, allocate(1, sizeof(struct site)));
        act->site = table_get(&sites, key);
        if (act->partner)
            APPEND(act->site->paired, act);
    }
}

struct differences differences_between(const struct traced_run *replayed,
                                       const struct traced_run *direct)
{
    struct differences all = {0};
    struct hash_table signatures = {0}, direct_kernels = {0};
    for (size_t i = 0; i < direct->acts.count; i++)
        table_put(&direct_kernels, direct->acts.items[i]->key, direct->acts.items[i]);
    find_sites(replayed);
    for (size_t i = 0; i < replayed->acts.count; i++) {
        struct act *act = replayed->acts.items[i];
        if (act->partner && act == act->site->paired.items[0])
            compare_site(&all, act->site, &signatures);
        if (act->kind == ACT_UPLOAD && !(act->hashed && (!act->partner || act->partner->hashed)))
            excuse(&all, act, INNOCENT, "the data of an upload was not recorded");
        if (act->kind == ACT_KERNEL && !table_get(&direct_kernels, act->key))
            excuse(&all, act, reads_an_operand(act) ? RESHAPING : INNOCENT, other_work);
    }
    return all;
}
