#include "grouping.h"

enum { SIDE_BY_SIDE = 3, NAMED_NODES = 6 };

static bool same_machine(const struct result *a, const struct result *b)
{
    return a->sm == b->sm && a->backend == b->backend && same(a->gpu, b->gpu) &&
           same(a->driver, b->driver) && same(a->libcuda, b->libcuda) &&
           same(a->runtime, b->runtime) && same(a->compiler, b->compiler) &&
           same(a->machine_code, b->machine_code) && same(a->schedule, b->schedule) &&
           same(a->environment, b->environment) && same(a->commit, b->commit);
}

/* A race corrupts a different number of trials in every run, so the counts need not be equal. */
static bool records_agree(const struct result *a, const struct result *b)
{
    if (!a || !b)
        return a == b;
    return went_wrong(a) == went_wrong(b) && (a->wrong_rows > 0) == (b->wrong_rows > 0) &&
           a->direct_trials == b->direct_trials && a->replay_trials == b->replay_trials &&
           a->status == b->status && same(a->note, b->note) && same(a->kind, b->kind) &&
           same(a->settings, b->settings) && same(a->check, b->check);
}

static bool runs_agree(const struct run *a, const struct run *b)
{
    if (a->outcomes.count != b->outcomes.count || !same_machine(a->first, b->first))
        return false;
    for (size_t i = 0; i < a->outcomes.count; i++) {
        const struct outcome ours = a->outcomes.items[i], theirs = outcome_in(b, ours.first);
        for (int variant = 0; variant < VARIANTS; variant++)
            if (!records_agree(ours.variants[variant], theirs.variants[variant]))
                return false;
    }
    return true;
}

static struct result *copy_of(const struct result *result)
{
    struct result *copy = allocate(1, sizeof *copy);
    *copy = *result;
    return copy;
}

static struct group new_group(const struct run *run)
{
    struct group group = {.run.first = run->first};
    for (size_t i = 0; i < run->outcomes.count; i++) {
        struct outcome outcome = run->outcomes.items[i];
        for (int variant = 0; variant < VARIANTS; variant++)
            if (outcome.variants[variant])
                outcome.variants[variant] = copy_of(outcome.variants[variant]);
        APPEND(group.run.outcomes, outcome);
    }
    return group;
}

static void keep_highest(struct group *group, const struct run *run)
{
    for (size_t i = 0; i < run->outcomes.count; i++) {
        const struct outcome theirs = run->outcomes.items[i];
        const struct outcome ours = outcome_in(&group->run, theirs.first);
        for (int variant = 0; variant < VARIANTS; variant++) {
            struct result *kept = (struct result *)ours.variants[variant]; /* new_group's copy */
            const struct result *result = theirs.variants[variant];
            if (kept && wrong_trials_of(result) > wrong_trials_of(kept)) {
                kept->direct_wrong = result->direct_wrong;
                kept->replay_wrong = result->replay_wrong;
            }
        }
    }
}

bool grouping_add(struct grouping *grouping, struct runs runs, const char *path)
{
    const size_t kept_before = grouping->first.count + grouping->count;
    const struct gpu_id *ids = gpu_ids_of(runs, path);
    for (size_t r = 0; r < runs.count; r++) {
        if (grouping->keep_apart || grouping->total++ < SIDE_BY_SIDE)
            APPEND(grouping->first, runs.items[r]);
        if (grouping->keep_apart)
            continue;
        size_t g = 0;
        while (g < grouping->count && !runs_agree(&grouping->items[g].run, &runs.items[r]))
            g++;
        if (g == grouping->count)
            APPEND(*grouping, new_group(&runs.items[r]));
        keep_highest(&grouping->items[g], &runs.items[r]);
        APPEND(grouping->items[g].ids, &ids[r]);
    }
    return grouping->first.count + grouping->count > kept_before;
}

static struct run column_for(const struct group *group)
{
    struct run column = group->run;
    struct result *machine = copy_of(column.first);
    column.first = machine;
    column.alike = (long)group->ids.count;
    column.members = gpu_ids_text(group->ids, NAMED_NODES);
    if (column.alike > 1) {
        machine->label = "";
        machine->device = NO_NUMBER;
    }
    return column;
}

struct runs grouping_columns(const struct grouping *grouping)
{
    if (grouping->total <= SIDE_BY_SIDE)
        return grouping->first;
    struct runs columns = {0};
    for (size_t g = 0; g < grouping->count; g++) {
        const struct group *group = &grouping->items[g];
        APPEND(columns, grouping->count < grouping->total ? column_for(group) : group->run);
    }
    return columns;
}
