/*
 * The first pass, which goes through the work beside a map of the allocations. It derives what the
 * checks need that map for: guesses from pointer arguments, the sizes of frees, and writes to the
 * host's memory.
 */
#include "checks.h"

enum { MOST_FLAG_BYTES = 64, LOOKUP_COST = 8 };

struct node_state {
    const struct task *task;       /* as it last was */
    const struct observed *traced; /* when it last had that task and was traced, or NULL */
    bool listed, unknown_writes;
};

/* A launch that is like the last needs only the `listed` nodes visited, however many there are. */
struct graph_state {
    struct node_state *nodes;
    struct nodes listed; /* that allocate, free or write to the host */
    uint32_t unknown_writes;
};

struct scan {
    struct audit *audit;
    struct address_map map;
    struct graph_state *graphs;
    struct footprint accesses;     /* of the operation at hand */
    struct hash_table first_polls; /* by a source location: its first copy that may be polled */
};

/* Each word of an argument that points into known memory, as one byte. */
static void add_guesses(struct scan *scan, struct operation operation, struct task_words words)
{
    scan->audit->cost += LOOKUP_COST * words.count;
    for (size_t i = 0; i < words.count; i++) {
        const uint64_t word = words.items[i].value;
        if (map_first(&scan->map, word, word + 1))
            footprint_add(&scan->accesses, (struct memory_access){.extent = {word, 1, 1, 0},
                                                                  .operation = operation,
                                                                  .role = ROLE_MAY_TOUCH});
    }
}

static void derive(struct audit *audit, struct operation operation, struct extent extent)
{
    struct touch *touch = slab_take(&audit->slab, sizeof *touch);
    *touch = (struct touch){.extent = extent,
                            .next = table_get(&audit->derived, operation_key(operation))};
    table_put(&audit->derived, operation_key(operation), touch);
    audit->cost += 32;
}

static void add_host_write(struct audit *audit, struct host_write write)
{
    struct host_write *last =
        audit->host_writes.count ? &audit->host_writes.items[audit->host_writes.count - 1] : NULL;
    if (last && same_operation(last->operation, write.operation) && last->low == write.low &&
        last->high == write.high && last->unknown_writes == write.unknown_writes) {
        last->flag |= write.flag;
        return;
    }
    write.line = audit->process->submissions.items[write.operation.op]->line;
    APPEND(audit->host_writes, write);
    audit->cost += 32;
}

/* A host function may write anywhere, and a kernel's pointer may lead anywhere in its mapping. */
static bool note_host_write(struct scan *scan, const struct memory_access *access,
                            const struct mapping *mapping, bool fenced)
{
    const struct task *task = task_of(scan->audit->process, access->operation);
    const enum space space = task->kind == TASK_COPY ? task->to_space
                             : mapping               ? mapping->space
                                                     : SPACE_DEVICE;
    if (space == SPACE_DEVICE || !(changes(access->role) || access->role == ROLE_MAY_TOUCH))
        return false;
    struct host_write write = {access->operation, access->extent.address,
                               .high = extent_end(access->extent)};
    const bool small = access->extent.width * access->extent.rows <= MOST_FLAG_BYTES;
    write.flag = space == SPACE_PINNED &&
                 (small || fenced || !access->exact || access->role == ROLE_UPDATES);
    const uint64_t first_poll = audit_table_get(&scan->first_polls, task->location);
    write.polled =
        !small && task->kind == TASK_COPY && first_poll && first_poll <= access->operation.op;
    write.flag |= write.polled;
    if (access->role == ROLE_MAY_TOUCH && mapping) {
        write.low = mapping->span.low;
        write.high = mapping->span.high;
    }
    add_host_write(scan->audit, write);
    return true;
}

static void visit_memory_task(struct scan *scan, struct operation operation,
                              const struct task *task)
{
    const struct mapping freed = map_apply_task(&scan->map, task, operation);
    if (task->kind == TASK_FREE && !task->to.width && freed.span.high)
        derive(scan->audit, operation,
               (struct extent){freed.span.low, freed.span.high - freed.span.low, 1, 0});
    scan->audit->cost += LOOKUP_COST;
}

/* A kernel that was skipped is assumed to do what it did when it was last traced. */
static void gather_accesses(struct scan *scan, struct operation operation, struct node_state *state)
{
    struct audit *audit = scan->audit;
    const struct observed *observed = observed_of(audit->process, operation);
    scan->accesses.count = 0;
    add_accesses(audit, operation, &scan->accesses);
    state->unknown_writes = state->task->kind == TASK_OPAQUE;
    if (state->task->kind != TASK_KERNEL)
        return;
    if (observed->tracing)
        state->traced = observed;
    else if (state->traced)
        add_touches(audit, operation, state->traced->touches, &scan->accesses);
    if (state->traced && state->traced->tracing == FULLY_TRACED)
        return;
    state->unknown_writes = !state->task->arguments;
    const size_t first = scan->accesses.count;
    add_guesses(scan, operation, words_of(state->task));
    for (size_t i = first; observed->tracing && i < scan->accesses.count; i++)
        derive(audit, operation, scan->accesses.items[i].extent);
}

/* Returns whether the operation needs a visit at each launch. */
static bool visit(struct scan *scan, struct operation operation, struct node_state *state)
{
    struct audit *audit = scan->audit;
    const struct task *task = state->task;
    if (task->kind == TASK_ALLOC || task->kind == TASK_FREE) {
        visit_memory_task(scan, operation, task);
        return true;
    }
    if (task->kind == TASK_HOST) {
        add_host_write(audit, (struct host_write){operation, .high = UINT64_MAX});
        return true;
    }
    gather_accesses(scan, operation, state);
    bool notable = false;
    for (size_t i = 0; i < scan->accesses.count && spend_budget(audit, LOOKUP_COST); i++) {
        const struct memory_access *access = &scan->accesses.items[i];
        if (access->role != ROLE_READS)
            notable |= note_host_write(
                scan, access,
                map_first(&scan->map, access->extent.address, extent_end(access->extent)),
                state->traced && state->traced->fenced);
    }
    return notable;
}

static void visit_node(struct scan *scan, struct graph_state *graph, struct operation operation,
                       bool revisit)
{
    struct node_state *state = &graph->nodes[operation.node];
    const struct task *task = task_of(scan->audit->process, operation);
    if (task != state->task)
        state->traced = NULL;
    else if (!revisit && !state->listed)
        return;
    state->task = task;
    graph->unknown_writes -= state->unknown_writes;
    state->listed = visit(scan, operation, state);
    graph->unknown_writes += state->unknown_writes;
}

static void start_graph(struct audit *audit, struct graph_state *state, const struct graph *graph)
{
    state->nodes = allocate(graph->nodes.count, sizeof *state->nodes);
    state->listed.items = allocate(graph->nodes.count, sizeof *state->listed.items);
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (node_kinds(&graph->nodes.items[graph->sorted[i]]) &
            (1U << TASK_COPY | 1U << TASK_MEMSET | 1U << TASK_ALLOC | 1U << TASK_FREE))
            APPEND(audit->transfers[graph->index], graph->sorted[i]);
}

static void visit_launch(struct scan *scan, uint32_t op)
{
    const struct submission *launch = scan->audit->process->submissions.items[op];
    const struct graph *graph = launch->graph;
    struct graph_state *state = &scan->graphs[graph->index];
    if (!state->nodes)
        start_graph(scan->audit, state, graph);
    const bool revisit = launch->traced && launch->observed;
    const bool all = revisit || !launch->unchanged;
    const uint32_t *nodes = all ? graph->sorted : state->listed.items;
    const size_t count = all ? graph->node_count : state->listed.count;
    state->listed.count = 0;
    for (size_t i = 0; i < count && spend_budget(scan->audit, 1); i++) {
        visit_node(scan, state, (struct operation){op, nodes[i]}, revisit);
        if (state->nodes[nodes[i]].listed)
            state->listed.items[state->listed.count++] = nodes[i];
    }
    if (state->unknown_writes)
        add_host_write(scan->audit,
                       (struct host_write){.operation = {op, 0}, .unknown_writes = true});
}

static void visit_direct(struct scan *scan, uint32_t op)
{
    struct node_state state = {.task = scan->audit->process->submissions.items[op]->task};
    visit(scan, (struct operation){op, 0}, &state);
    if (state.unknown_writes)
        add_host_write(scan->audit,
                       (struct host_write){.operation = {op, 0}, .unknown_writes = true});
}

void scan_memory(struct audit *audit)
{
    const struct process *process = audit->process;
    struct scan scan = {.audit = audit};
    scan.graphs = allocate(process->graphs.count, sizeof *scan.graphs);
    audit->transfers = allocate(process->graphs.count, sizeof *audit->transfers);
    for (size_t i = process->host_accesses.count; i-- > 0;) {
        const struct host_access *access = &process->host_accesses.items[i];
        if (access->kind == HOST_READS_OR_POLLS)
            table_put_number(&scan.first_polls, task_of(process, access->copy)->location,
                             access->copy.op);
    }
    for (size_t i = 0; i < process->facts.count && spend_budget(audit, 1); i++) {
        const struct fact *fact = &process->facts.items[i];
        if (fact->kind == FACT_MEMORY || fact->kind == FACT_FREED)
            map_apply_fact(&scan.map, process, fact);
        else if (fact->kind == FACT_SUBMISSION && process->submissions.items[fact->number]->graph)
            visit_launch(&scan, fact->number);
        else if (fact->kind == FACT_SUBMISSION)
            visit_direct(&scan, fact->number);
    }
    map_clear(&scan.map);
    footprint_free(&scan.accesses);
}
