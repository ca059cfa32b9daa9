/*
 * Goes through the work beside a map of the memory. It finds `dead`, where a launch touches what
 * was freed, and works out what the other checks need the map for: guesses and writes to the host.
 */
#include "audit/memory/allocations.h"
#include "audit/recording/lines.h"
#include "ledger.h"
#include "uses.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FLAG_BYTES = 64, POINTER_DIGITS = 16, LOOKUP_COST = 8 };

/* A mapping's `user` is 1 more than the index of the graph that touches it, or this. */
#define SEVERAL_GRAPHS UINT32_MAX

struct node_state {
    const struct task *task;     /* as it last was */
    const struct observed *seen; /* when it last had that task and was seen, or NULL */
    bool listed, blind;
};

/* A launch that is like the last needs only the `listed` nodes visited, however many there are. */
struct graph_state {
    struct node_state *nodes;
    struct nodes listed; /* that allocate or free, write to the host, or touch what was freed */
    uint32_t releases, blind;
};

struct survey {
    struct audit *audit;
    struct address_map map;
    struct graph_state *graphs;
    uint32_t releases; /* of memory that a graph touches, other than by that graph */
    struct uses uses;  /* of the step at hand */
};

/* Each word of an argument that points into known memory, as one byte. */
static void add_guesses(struct survey *survey, struct operation operation, const char *arguments)
{
    while (*arguments) {
        const size_t digits = strcspn(arguments, ",");
        for (size_t at = 0; at + POINTER_DIGITS <= digits; at += POINTER_DIGITS) {
            uint64_t word = 0;
            for (size_t i = POINTER_DIGITS; i > 0; i -= 2)
                word = word << 8 | (uint64_t)digit_value(arguments[at + i - 2]) << 4 |
                       (uint64_t)digit_value(arguments[at + i - 1]);
            survey->audit->cost += word ? LOOKUP_COST : 1;
            if (word && map_first(&survey->map, word, word + 1))
                uses_add(&survey->uses,
                         (struct use){{word, 1, 1, 0}, operation, ROLE_MAY_TOUCH, 0, 0});
        }
        survey->audit->cost++;
        arguments += digits + (arguments[digits] == ',');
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
        last->high == write.high && last->blind == write.blind) {
        last->flag |= write.flag;
        return;
    }
    write.line = audit->process->submissions.items[write.operation.op]->line;
    APPEND(audit->host_writes, write);
    audit->cost += 32;
}

/* A host function may write anywhere, and a kernel's pointer may lead anywhere in its mapping. */
static bool note_host_write(struct survey *survey, const struct use *use,
                            const struct mapping *mapping, bool fenced)
{
    const struct task *task = task_of(survey->audit->process, use->operation);
    const enum space space = task->kind == TASK_COPY ? task->to_space
                             : mapping               ? mapping->space
                                                     : SPACE_DEVICE;
    if (space == SPACE_DEVICE || !(changes(use->role) || use->role == ROLE_MAY_TOUCH))
        return false;
    struct host_write write = {use->operation, use->extent.address,
                               .high = extent_end(use->extent)};
    write.flag = space == SPACE_PINNED && (fenced || !use->exact || use->role == ROLE_UPDATES ||
                                           use->extent.width * use->extent.rows <= MOST_FLAG_BYTES);
    if (use->role == ROLE_MAY_TOUCH && mapping) {
        write.low = mapping->span.low;
        write.high = mapping->span.high;
    }
    add_host_write(survey->audit, write);
    return true;
}

static void report_dead(struct audit *audit, const struct use *use, const struct mapping *mapping,
                        const char *doubt)
{
    const struct occurrence occurrence = {FINDING_DEAD, use->operation,
                                          audit->text_keys[mapping->freed_at], false};
    struct finding *finding = ledger_enter(audit, occurrence, doubt);
    if (!finding)
        return;
    const struct extent freed = {mapping->span.low, mapping->span.high - mapping->span.low, 1, 0};
    struct area area = {0};
    area_add(audit, &area, use->operation, ROLE_BIT(use->role) | ONLY_EXACT);
    const struct shared shared =
        doubt ? extents_share(use->extent, freed, &audit->cost)
              : area_meets_use(audit, &area, &(struct use){.extent = freed}).shared;
    area_free(&area);
    finding->bytes = doubt ? 0 : shared.bytes;
    finding->address = shared.address;
    finding_add_participant(finding, use->operation, use->role);
    if (mapping->freed_by.op)
        finding_add_participant(finding, mapping->freed_by, ROLE_FREES);
    else
        finding->participants[finding->participant_count++] =
            (struct participant){.role = ROLE_FREES,
                                 .kind = TASK_FREE,
                                 .name = "free",
                                 .location = audit->process->texts.items[mapping->freed_at]};
}

/* Returns whether the node's use falls in freed memory. */
static bool check_use(struct survey *survey, const struct use *use, bool recalled)
{
    struct audit *audit = survey->audit;
    const struct task *task = task_of(audit->process, use->operation);
    const uint32_t user = audit->process->submissions.items[use->operation.op]->graph->index + 1;
    /* The host's allocator may have taken over an address that CUDA gave up. */
    if (task->kind == TASK_COPY &&
        (use->role == ROLE_READS ? task->from_space : task->to_space) == SPACE_PAGEABLE)
        return false;
    const char *doubt = use->role == ROLE_MAY_TOUCH ? GUESS_DOUBT
                        : recalled ? "this launch was not looked at, and an earlier one touched it"
                        : !use->exact ? NEAR_DOUBT
                                      : NULL;
    bool dead = false;
    const uint64_t end = extent_end(use->extent);
    for (struct mapping *mapping = map_first(&survey->map, use->extent.address, end);
         mapping && spend_budget(audit, LOOKUP_COST);
         mapping = map_first(&survey->map, mapping->span.high, end)) {
        mapping->user = !mapping->user || mapping->user == user ? user : SEVERAL_GRAPHS;
        if (!mapping->freed || !extent_bytes_in(use->extent, mapping->span.low, mapping->span.high))
            continue;
        dead = true;
        /* A free in a stream that may come later is `unordered`. */
        if (!mapping->freed_by.op ||
            ordered_before(audit->process, mapping->freed_by, use->operation))
            report_dead(audit, use, mapping, doubt);
    }
    return dead;
}

static void note_release(struct survey *survey, struct mapping mapping, uint32_t by)
{
    survey->releases += mapping.user && mapping.user != by;
}

static void visit_memory_task(struct survey *survey, struct operation operation,
                              const struct task *task)
{
    const struct graph *graph = survey->audit->process->submissions.items[operation.op]->graph;
    const struct mapping freed = map_apply_task(&survey->map, task, operation);
    if (task->kind == TASK_FREE && !task->to.width && freed.span.high)
        derive(survey->audit, operation,
               (struct extent){freed.span.low, freed.span.high - freed.span.low, 1, 0});
    note_release(survey, freed, graph ? graph->index + 1 : 0);
    survey->audit->cost += LOOKUP_COST;
}

/* A kernel that was not seen is taken to do as it did when it last was. */
static void gather_uses(struct survey *survey, struct operation operation, struct node_state *state)
{
    struct audit *audit = survey->audit;
    const struct observed *observed = observed_of(audit->process, operation);
    survey->uses.count = 0;
    uses_of(audit, operation, &survey->uses);
    state->blind = state->task->kind == TASK_OPAQUE;
    if (state->task->kind != TASK_KERNEL)
        return;
    if (observed->tracing)
        state->seen = observed;
    else if (state->seen)
        uses_of_touches(audit, operation, state->seen->touches, &survey->uses);
    if (state->seen && state->seen->tracing == FULLY_TRACED)
        return;
    state->blind = !state->task->arguments;
    const size_t first = survey->uses.count;
    add_guesses(survey, operation, state->blind ? "" : state->task->arguments);
    for (size_t i = first; observed->tracing && i < survey->uses.count; i++)
        derive(audit, operation, survey->uses.items[i].extent);
}

/* Returns whether the step needs a visit at each launch. */
static bool visit(struct survey *survey, struct operation operation, struct node_state *state)
{
    struct audit *audit = survey->audit;
    const struct task *task = state->task;
    if (task->kind == TASK_ALLOC || task->kind == TASK_FREE) {
        visit_memory_task(survey, operation, task);
        return true;
    }
    if (task->kind == TASK_HOST) {
        add_host_write(audit, (struct host_write){operation, .high = UINT64_MAX});
        return true;
    }
    gather_uses(survey, operation, state);
    const bool recalled =
        task->kind == TASK_KERNEL && !observed_of(audit->process, operation)->tracing;
    bool notable = false;
    for (size_t i = 0; i < survey->uses.count && spend_budget(audit, LOOKUP_COST); i++) {
        const struct use *use = &survey->uses.items[i];
        if (use->role != ROLE_READS)
            notable |= note_host_write(
                survey, use, map_first(&survey->map, use->extent.address, extent_end(use->extent)),
                state->seen && state->seen->fenced);
        if (operation.node)
            notable |= check_use(survey, use, recalled);
    }
    return notable;
}

static void visit_node(struct survey *survey, struct graph_state *graph, struct operation operation,
                       bool anew)
{
    struct node_state *state = &graph->nodes[operation.node];
    const struct task *task = task_of(survey->audit->process, operation);
    if (task != state->task)
        state->seen = NULL;
    else if (!anew && !state->listed)
        return;
    state->task = task;
    graph->blind -= state->blind;
    state->listed = visit(survey, operation, state);
    graph->blind += state->blind;
}

static void start_graph(struct audit *audit, struct graph_state *state, const struct graph *graph)
{
    state->nodes = allocate(graph->nodes.count, sizeof *state->nodes);
    state->listed.items = allocate(graph->nodes.count, sizeof *state->listed.items);
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (node_kinds(&graph->nodes.items[graph->sorted[i]]) &
            (1U << TASK_COPY | 1U << TASK_MEMSET | 1U << TASK_FREE))
            APPEND(audit->transfers[graph->index], graph->sorted[i]);
}

static void visit_launch(struct survey *survey, uint32_t op)
{
    const struct submission *launch = survey->audit->process->submissions.items[op];
    const struct graph *graph = launch->graph;
    struct graph_state *state = &survey->graphs[graph->index];
    if (!state->nodes)
        start_graph(survey->audit, state, graph);
    const bool anew = (launch->traced && launch->observed) || state->releases != survey->releases;
    const bool all = anew || !launch->unchanged;
    const uint32_t *nodes = all ? graph->sorted : state->listed.items;
    const size_t count = all ? graph->node_count : state->listed.count;
    state->releases = survey->releases;
    state->listed.count = 0;
    for (size_t i = 0; i < count && spend_budget(survey->audit, 1); i++) {
        visit_node(survey, state, (struct operation){op, nodes[i]}, anew);
        if (state->nodes[nodes[i]].listed)
            state->listed.items[state->listed.count++] = nodes[i];
    }
    if (state->blind)
        add_host_write(survey->audit, (struct host_write){.operation = {op, 0}, .blind = true});
}

static void visit_direct(struct survey *survey, uint32_t op)
{
    struct node_state state = {.task = survey->audit->process->submissions.items[op]->task};
    visit(survey, (struct operation){op, 0}, &state);
    if (state.blind)
        add_host_write(survey->audit, (struct host_write){.operation = {op, 0}, .blind = true});
}

void check_memory(struct audit *audit)
{
    const struct process *process = audit->process;
    struct survey survey = {.audit = audit};
    survey.graphs = allocate(process->graphs.count, sizeof *survey.graphs);
    audit->transfers = allocate(process->graphs.count, sizeof *audit->transfers);
    for (size_t i = 0; i < process->facts.count && spend_budget(audit, 1); i++) {
        const struct fact *fact = &process->facts.items[i];
        if (fact->kind == FACT_MEMORY || fact->kind == FACT_FREED)
            note_release(&survey, map_apply_fact(&survey.map, process, fact), 0);
        else if (fact->kind == FACT_SUBMISSION && process->submissions.items[fact->number]->graph)
            visit_launch(&survey, fact->number);
        else if (fact->kind == FACT_SUBMISSION)
            visit_direct(&survey, fact->number);
    }
    map_clear(&survey.map);
    free(survey.uses.items);
}
