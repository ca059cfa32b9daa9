#include "conflicts.h"

#include "history.h"

#include <stdlib.h>

enum {
    LEAST_BATCH = 1 << 8,
    /* Among thousands of steps that all race, each meets only this many that are no news. */
    MOST_REPEATS = 16
};

struct finder {
    struct search search; /* first, so that its callback can get at the rest */
    struct audit *audit;
    const struct conflict_rules *rules;
    struct history history;
    struct uses batch;
    uint32_t **anchors; /* by a graph's index, and then by node */
    struct operation last_found;
    size_t repeats;
};

/* The join or the root from which the step's node descends by single edges. */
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

static bool pass_on(struct search *search, const struct use *earlier)
{
    struct finder *finder = (struct finder *)search;
    const bool news = finder->rules->found(finder->rules->context, earlier, search->use);
    finder->repeats += !news && !same_operation(earlier->operation, finder->last_found);
    finder->last_found = earlier->operation;
    return finder->repeats < MOST_REPEATS && spend_budget(finder->audit, 2);
}

static void search_for(struct finder *finder, const struct use *use, struct operation anchor)
{
    for (enum role role = 0; role < ROLE_RUNS; role++) {
        if (!(finder->rules->conflicts[use->role] & ROLE_BIT(role)))
            continue;
        finder->search = (struct search){use, anchor, pass_on, false};
        finder->repeats = 0;
        history_search(&finder->history, role, &finder->search);
    }
}

static void run_batch(struct finder *finder)
{
    const struct uses *batch = &finder->batch;
    for (size_t i = 0; i < batch->count; i++)
        history_reserve(&finder->history, &batch->items[i]);
    history_build(&finder->history);
    for (size_t first = 0, end = 0; first < batch->count && spend_budget(finder->audit, 1);) {
        const struct operation operation = batch->items[first].operation,
                               anchor = anchor_of(finder, operation);
        for (; end < batch->count && same_operation(batch->items[end].operation, operation); end++)
            search_for(finder, &batch->items[end], anchor);
        for (; first < end; first++)
            history_add(&finder->history, &batch->items[first]);
    }
    finder->batch.count = 0;
}

static void add_to_batch(struct finder *finder, uint32_t op, struct nodes nodes)
{
    struct uses *batch = &finder->batch;
    size_t kept = batch->count;
    for (size_t i = 0; i < nodes.count; i++)
        uses_of(finder->audit, (struct operation){op, nodes.items[i]}, batch);
    for (size_t i = kept; i < batch->count; i++)
        if (!finder->rules->wanted || finder->rules->wanted(finder->audit, &batch->items[i]))
            batch->items[kept++] = batch->items[i];
    batch->count = kept;
}

void find_conflicts(struct audit *audit, const struct selection *selection,
                    const struct conflict_rules *rules)
{
    const struct process *process = audit->process;
    struct finder finder = {.audit = audit, .rules = rules, .history = {.audit = audit}};
    finder.anchors = allocate(process->graphs.count, sizeof *finder.anchors);
    uint32_t floor = 0;
    size_t kept = history_retire(&finder.history, 0, floor);
    for (uint32_t op = 1; op < process->submissions.count && spend_budget(audit, 1); op++) {
        floor = selection->alone[op] ? op : floor;
        if (finder.batch.count >= LEAST_BATCH + kept) {
            run_batch(&finder);
            kept = history_retire(&finder.history, process->submissions.items[op]->line, floor);
        }
        add_to_batch(&finder, op, selected_nodes(audit, selection, op));
    }
    run_batch(&finder);
    history_free(&finder.history);
    free(finder.batch.items);
}
