#include "walk.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { LOOKUP_COST = 8, ENTRY_COST = 24 };

struct node_state {
    const struct task *task;
    const struct observed *traced; /* when it last had this task and was traced, or NULL */
    struct pointers pointers;
    uint32_t set_line;
};

struct graph_state {
    LIST_OF(struct node_state) nodes;
    LIST_OF(uint32_t) memory_nodes; /* that may allocate or free, in order */
    bool listed;                    /* that list has been made */
};

struct walk_state {
    size_t fact, tensor_fact, setting; /* the next of each to apply */
    struct graph_state *graphs;
    uint32_t next_node;                 /* its index in the sorted nodes of the launch at hand */
    bool pending;                       /* the operation at hand has not had its effect yet */
    HEAP_LIST_OF(struct pointer) found; /* by find_pointers() */
    struct hash_table roles;            /* by pointer_key(): ROLES_KNOWN, and a bit for each role */
    struct slab slab;
};

#define ROLES_KNOWN (1U << ROLE_RUNS)

static void announce(struct walk *walk, const struct tensor *tensor)
{
    walk->cost += ENTRY_COST;
    if (tensor && walk->on_tensor)
        walk->on_tensor(walk->context, tensor);
}

/* ---- Pointers */

static void add_pointer(struct walk *walk, uint64_t address, size_t position, bool is_certain)
{
    const struct tensor *tensor = address ? tensor_at(&walk->tensors, address) : NULL;
    walk->cost += address ? LOOKUP_COST : 1;
    if (tensor || is_certain || may_be_address(address))
        HEAP_APPEND(walk->state->found, ((struct pointer){address, (uint32_t)position, tensor}));
}

/* The list is good until the next call. */
static struct pointers find_pointers(struct walk *walk, const struct task *task)
{
    walk->state->found.count = 0;
    if (task->kind == TASK_COPY)
        add_pointer(walk, task->from.address, 0, true);
    if (task->kind == TASK_COPY || task->kind == TASK_MEMSET)
        add_pointer(walk, task->to.address, 1, true);
    const struct task_words words = words_of(task);
    for (size_t i = 0; i < words.count; i++)
        add_pointer(walk, words.items[i].value, words.items[i].position, false);
    return (struct pointers){walk->state->found.items, walk->state->found.count};
}

static void set_node(struct walk *walk, const struct node_setting *setting)
{
    struct graph_state *graph = &walk->state->graphs[setting->graph];
    while (graph->nodes.count <= setting->node)
        APPEND(graph->nodes, (struct node_state){0});
    struct node_state *node = &graph->nodes.items[setting->node];
    const struct pointers found = find_pointers(walk, setting->task);
    const size_t size = found.count * sizeof *found.items;
    if (found.count > node->pointers.count)
        node->pointers.items = slab_take(&walk->state->slab, size);
    if (size)
        memcpy(node->pointers.items, found.items, size);
    node->pointers.count = found.count;
    node->traced = node->task == setting->task ? node->traced : NULL;
    node->task = setting->task;
    node->set_line = setting->line;
}

/* ---- Accesses */

static uint64_t pointer_key(const struct walk *walk, size_t index)
{
    const uint64_t kernel = (uint64_t)walk->task->name << 32 | walk->task->location;
    return audit_key_with(audit_key_with(audit_key_with(0, kernel), walk->pointers.count), index);
}

/* Notes what the traced kernel did to the tensor of each of its pointers. */
static void learn_roles(struct walk *walk)
{
    struct footprint *accesses = &walk->accesses;
    for (size_t i = 0; i < walk->pointers.count; i++) {
        const struct tensor *tensor = walk->pointers.items[i].tensor;
        if (!tensor)
            continue;
        const uint64_t key = pointer_key(walk, i);
        uint64_t roles = audit_table_get(&walk->state->roles, key) | ROLES_KNOWN;
        for (size_t at = 0; at < accesses->count; at++)
            if (extent_bytes_in(accesses->items[at].extent, tensor->span.low, tensor->span.high))
                roles |= 1U << accesses->items[at].role;
        walk->cost += 2 + accesses->count / 4;
        table_put_number(&walk->state->roles, key, roles);
    }
}

static void add_pointer_accesses(struct walk *walk)
{
    for (size_t i = 0; i < walk->pointers.count; i++) {
        const struct pointer *pointer = &walk->pointers.items[i];
        const struct tensor *tensor =
            pointer->tensor ? pointer->tensor : tensor_at(&walk->tensors, pointer->address);
        walk->cost += LOOKUP_COST;
        if (!tensor || tensor->is_segment)
            continue;
        const uint64_t known = audit_table_get(&walk->state->roles, pointer_key(walk, i));
        const uint64_t roles = known ? known : 1U << ROLE_MAY_TOUCH;
        for (enum role role = ROLE_READS; role <= ROLE_MAY_TOUCH; role++)
            if (roles & 1U << role)
                footprint_add(&walk->accesses,
                              (struct memory_access){
                                  .extent = {tensor->span.low, size_of(tensor), 1, 0},
                                  .operation = walk->operation,
                                  .role = role,
                              });
    }
}

static void gather_kernel(struct walk *walk, struct node_state *node)
{
    if (walk->observed->tracing) {
        node->traced = walk->observed;
    } else if (node->traced) {
        walk->observed = node->traced;
        walk->evidence = EVIDENCE_BORROWED;
    } else {
        walk->evidence = walk->task->arguments ? EVIDENCE_POINTERS : EVIDENCE_NONE;
    }
    walk->cost += footprint_add_touches(&walk->accesses, walk->operation, walk->observed->touches);
    walk->first_guess = walk->accesses.count;
    if (walk->observed->tracing != FULLY_TRACED)
        add_pointer_accesses(walk);
    else if (walk->evidence == EVIDENCE_TRACED)
        learn_roles(walk);
}

static void arrive(struct walk *walk, struct operation operation, struct node_state *node)
{
    walk->operation = operation;
    walk->task = node->task;
    walk->time++;
    walk->set_line = node->set_line;
    walk->pointers = node->pointers;
    walk->observed = observed_of(walk->process, operation);
    walk->evidence = node->task->kind == TASK_HOST || node->task->kind == TASK_OPAQUE
                         ? EVIDENCE_NONE
                         : EVIDENCE_TRACED;
    footprint_empty(&walk->accesses);
    walk->first_guess = SIZE_MAX;
    if (node->task->kind == TASK_KERNEL)
        gather_kernel(walk, node);
    else
        footprint_add_transfer(&walk->accesses, operation, node->task);
    walk->cost += 2;
    walk->state->pending = true;
}

static void take_effect(struct walk *walk)
{
    walk->state->pending = false;
    if (walk->task->kind == TASK_ALLOC || walk->task->kind == TASK_FREE)
        announce(walk, tensors_apply_task(&walk->tensors, walk->process, walk->operation));
    /* The exact ones come second, so that a guess at the same bytes does not hide them. */
    for (int exact = 0; exact <= 1; exact++)
        for (size_t i = 0; i < walk->accesses.count; i++) {
            const struct memory_access *access = &walk->accesses.items[i];
            if (access->role != ROLE_READS && access->exact == exact)
                walk->cost += ENTRY_COST * writers_add(&walk->writers, access, walk->time);
        }
}

/* ---- The order of the lines */

static void apply_lines_before(struct walk *walk, uint32_t line)
{
    const struct process *process = walk->process;
    struct walk_state *state = walk->state;
    for (;;) {
        const uint32_t tensor_line = state->tensor_fact < process->tensor_facts.count
                                         ? process->tensor_facts.items[state->tensor_fact].line
                                         : NEVER;
        const uint32_t setting_line = state->setting < process->node_settings.count
                                          ? process->node_settings.items[state->setting].line
                                          : NEVER;
        if (tensor_line < line && tensor_line < setting_line)
            announce(walk, tensors_apply_fact(&walk->tensors,
                                              &process->tensor_facts.items[state->tensor_fact++]));
        else if (setting_line < line)
            set_node(walk, &process->node_settings.items[state->setting++]);
        else
            return;
    }
}

/* Applies the lines up to the next submission, and returns its `op`, or 0 at the end. */
static uint32_t next_submission(struct walk *walk)
{
    const struct process *process = walk->process;
    while (walk->state->fact < process->facts.count) {
        const struct fact *fact = &process->facts.items[walk->state->fact++];
        apply_lines_before(walk, fact->line);
        if (fact->kind == FACT_SUBMISSION)
            return fact->number;
        if (fact->kind == FACT_MEMORY || fact->kind == FACT_FREED)
            announce(walk, tensors_apply_memory(&walk->tensors, process, fact));
    }
    return 0;
}

static bool arrive_at_node(struct walk *walk, uint32_t op)
{
    const struct graph *graph = walk->process->submissions.items[op]->graph;
    if (!graph || walk->state->next_node == graph->node_count)
        return false;
    walk->starts_launch = walk->state->next_node == 0;
    const uint32_t node = graph->sorted[walk->state->next_node++];
    arrive(walk, (struct operation){op, node},
           &walk->state->graphs[graph->index].nodes.items[node]);
    return true;
}

bool walk_next(struct walk *walk)
{
    if (!walk->state) {
        walk->state = allocate(1, sizeof *walk->state);
        walk->state->graphs = allocate(walk->process->graphs.count, sizeof *walk->state->graphs);
    }
    if (walk->state->pending)
        take_effect(walk);
    for (uint32_t op = walk->operation.op; !arrive_at_node(walk, op);) {
        op = next_submission(walk);
        walk->state->next_node = 0;
        walk->operation = (struct operation){0};
        if (!op)
            return false;
        const struct submission *submission = walk->process->submissions.items[op];
        if (submission->graph)
            continue;
        struct node_state direct = {.task = submission->task,
                                    .pointers = find_pointers(walk, submission->task),
                                    .set_line = submission->line};
        walk->starts_launch = false;
        arrive(walk, (struct operation){op, 0}, &direct);
        break;
    }
    return true;
}

void walk_skip_launch(struct walk *walk)
{
    assert(walk->starts_launch);
    const struct graph *graph = walk->process->submissions.items[walk->operation.op]->graph;
    struct graph_state *state = &walk->state->graphs[graph->index];
    for (uint32_t i = 0; !state->listed && i < graph->node_count; i++)
        if (node_kinds(&graph->nodes.items[graph->sorted[i]]) &
            (1U << TASK_ALLOC | 1U << TASK_FREE))
            APPEND(state->memory_nodes, graph->sorted[i]);
    state->listed = true;
    for (size_t i = 0; i < state->memory_nodes.count; i++) {
        const struct operation operation = {walk->operation.op, state->memory_nodes.items[i]};
        announce(walk, tensors_apply_task(&walk->tensors, walk->process, operation));
    }
    walk->state->pending = false;
    walk->state->next_node = graph->node_count;
}

void walk_end(struct walk *walk)
{
    tensors_clear(&walk->tensors);
    map_clear(&walk->writers);
    footprint_free(&walk->accesses);
    if (walk->state)
        free(walk->state->found.items);
}
