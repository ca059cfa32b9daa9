#include "coverage.h"

struct tally {
    struct coverage coverage;
    uint64_t kernels, kernels_traced, transfers; /* in graphs too */
};

/* What a process's tally has counted once already. */
struct counted {
    const struct process *process;
    struct hash_table opaque; /* by a graph's number and a node */
    bool *indices, *launched, *seen;
};

static bool first_time(bool *flag)
{
    const bool first = !*flag;
    *flag = true;
    return first;
}

static void count_direct(struct tally *tally, const struct process *process, uint32_t op)
{
    const enum task_kind kind = process->submissions.items[op]->task->kind;
    const enum tracing tracing = observed_of(process, (struct operation){op, 0})->tracing;
    tally->coverage.direct_kernels += kind == TASK_KERNEL;
    tally->coverage.direct_kernels_traced += tracing != NOT_TRACED;
    tally->coverage.kernels_partly_traced += tracing == PARTLY_TRACED;
    tally->coverage.direct_transfers += kind == TASK_COPY || kind == TASK_MEMSET;
    tally->coverage.opaque += kind == TASK_OPAQUE;
}

static void count_nodes(struct tally *tally, struct counted *counted, const struct graph *graph)
{
    for (uint32_t node = 1; node <= graph->node_count; node++) {
        const unsigned kinds = node_kinds(&graph->nodes.items[node]);
        tally->transfers += (kinds & (1U << TASK_COPY | 1U << TASK_MEMSET)) != 0;
        if (kinds & 1U << TASK_OPAQUE)
            table_put(&counted->opaque, operation_key((struct operation){graph->number, node}),
                      counted);
    }
}

static void count_launch(struct tally *tally, struct counted *counted, uint32_t op)
{
    const struct submission *launch = counted->process->submissions.items[op];
    const struct graph *graph = launch->graph;
    if (first_time(&counted->indices[graph->index]))
        count_nodes(tally, counted, graph);
    const bool seen = launch->traced && launch->kernels_traced == launch->kernels;
    tally->coverage.launches++;
    tally->coverage.launches_traced += seen;
    tally->coverage.graphs += first_time(&counted->launched[graph->number]);
    tally->coverage.graphs_traced += seen && first_time(&counted->seen[graph->number]);
}

static void count_process(struct tally *tally, const struct process *process)
{
    struct counted counted = {
        .process = process,
        .indices = allocate(process->graphs.count, sizeof(bool)),
        .launched = allocate(process->graph_count + 1, sizeof(bool)),
        .seen = allocate(process->graph_count + 1, sizeof(bool)),
    };
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        const struct submission *submission = process->submissions.items[op];
        tally->kernels += submission->kernels;
        tally->kernels_traced += submission->kernels_traced;
        if (submission->graph)
            count_launch(tally, &counted, op);
        else
            count_direct(tally, process, op);
    }
    tally->coverage.kernels_partly_traced += process->partly_traced_nodes.count;
    tally->coverage.opaque += counted.opaque.count;
}

struct coverage coverage_of(const struct recording *recording, const struct analysis *analysis)
{
    struct tally tally = {0};
    struct coverage *coverage = &tally.coverage;
    for (size_t i = 0; i < recording->processes.count; i++)
        count_process(&tally, recording->processes.items[i]);
    for (size_t i = 0; i < analysis->notes.count; i++)
        coverage->lost |= analysis->notes.items[i].kind == NOTE_LOST;
    coverage->nothing_audited =
        tally.kernels ? !tally.kernels_traced : !tally.transfers && !coverage->direct_transfers;
    coverage->complete = !coverage->nothing_audited && !analysis->notes.count &&
                         coverage->launches_traced == coverage->launches &&
                         coverage->direct_kernels_traced == coverage->direct_kernels &&
                         !coverage->kernels_partly_traced && !coverage->opaque;
    return *coverage;
}
