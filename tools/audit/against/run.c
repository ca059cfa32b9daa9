#include "run.h"

#include <stdlib.h>
#include <string.h>

static int by_low(const void *a, const void *b)
{
    const struct interval *first = a, *second = b;
    return (first->low > second->low) - (first->low < second->low);
}

static void note_allocation(struct traced_run *run, uint64_t address, uint64_t size)
{
    if (address && size)
        APPEND(run->allocations, ((struct interval){address, address + size}));
}

static void merge_allocations(struct traced_run *run)
{
    struct interval *spans = run->allocations.items;
    if (!spans)
        return;
    qsort(spans, run->allocations.count, sizeof *spans, by_low);
    size_t last = 0;
    for (size_t i = 1; i < run->allocations.count; i++)
        if (spans[i].low >= spans[last].high)
            spans[++last] = spans[i];
        else if (spans[i].high > spans[last].high)
            spans[last].high = spans[i].high;
    run->allocations.count = last + 1;
}

static int holds(const void *address, const void *element)
{
    const struct interval *span = element;
    return (*(const uint64_t *)address >= span->high) - (*(const uint64_t *)address < span->low);
}

const struct interval *allocation_at(const struct traced_run *run, uint64_t address)
{
    if (run->allocations.count == 0)
        return NULL;
    return bsearch(&address, run->allocations.items, run->allocations.count,
                   sizeof(struct interval), holds);
}

uint64_t number_at(const char *digits, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < 2 * bytes; i++)
        number |= (uint64_t)((digits[i] & 15) + (digits[i] > '9' ? 9 : 0)) << 4 * (i ^ 1);
    return number;
}

const struct operand *operand_at(const struct act *act, uint32_t position)
{
    for (size_t i = 0; i < act->operands.count; i++)
        if (act->operands.items[i].position == position)
            return &act->operands.items[i];
    return NULL;
}

static void add_operand(struct act *act, uint64_t address, size_t position)
{
    APPEND(act->operands, ((struct operand){.address = address, .position = (uint32_t)position}));
}

/* Any aligned word that points into an allocation is an operand. The rest goes into the version. */
static void find_operands(const struct traced_run *run, struct act *act)
{
    const char *arguments = act->task->arguments;
    act->version = audit_key_with(act->key, arguments ? act->detail : act->index);
    for (size_t at = 0, end; arguments && arguments[at]; at = end + (arguments[end] == ',')) {
        end = at + strcspn(arguments + at, ",");
        for (; at + 2 <= end; at += 16) {
            const size_t bytes = end - at >= 16 ? 8 : (end - at) / 2;
            const uint64_t word = number_at(arguments + at, bytes);
            if (bytes == 8 && allocation_at(run, word))
                add_operand(act, word, at);
            else
                act->version = audit_key_with(act->version, word);
        }
    }
}

static void describe_kernel(const struct traced_run *run, struct act *act,
                            const uint64_t *text_keys)
{
    act->symbol = run->process->texts.items[act->task->name];
    act->key = text_keys[act->task->name];
    for (int axis = 0; axis < 3; axis++)
        act->detail = audit_key_with(audit_key_with(act->detail, act->task->grid[axis]),
                                     act->task->block[axis]);
    find_operands(run, act);
}

static void describe_transfer(const struct traced_run *run, struct act *act)
{
    const struct task *task = act->task;
    const struct observed *observed = observed_of(run->process, act->operation);
    const uint64_t size = task->to.width * task->to.rows;
    act->hashed = observed->hashed;
    act->key = audit_key_with(act->kind, act->kind == ACT_READ_BACK ? size : 0);
    act->detail = act->hashed ? observed->hash : audit_key_with(size, task->value);
    act->version =
        audit_key_with(act->key, act->kind == ACT_MEMSET ? task->value
                                 : act->hashed           ? act->detail
                                               : audit_key_with(act->index, task->to.address));
    const bool reads = act->kind == ACT_READ_BACK || act->kind == ACT_MOVE;
    add_operand(act, reads ? task->from.address : task->to.address, 0);
    if (act->kind == ACT_MOVE)
        add_operand(act, task->to.address, 1);
}

/* False for a task that moves no data that the device sees. */
static bool find_kind(const struct task *task, enum act_kind *kind)
{
    const bool to_device = task->to_space == SPACE_DEVICE,
               from_device = task->from_space == SPACE_DEVICE;
    if (task->kind == TASK_COPY)
        *kind = !to_device ? ACT_READ_BACK : from_device ? ACT_MOVE : ACT_UPLOAD;
    else
        *kind = task->kind == TASK_KERNEL ? ACT_KERNEL : ACT_MEMSET;
    return task->kind == TASK_KERNEL ||
           (task->to.width && task->to.rows &&
            (task->kind == TASK_MEMSET || (task->kind == TASK_COPY && (to_device || from_device))));
}

static void add_operation(struct traced_run *run, struct operation operation)
{
    struct act act = {.index = (uint32_t)run->acts.count, .operation = operation, .symbol = ""};
    act.task = task_of(run->process, operation);
    if (act.task->kind == TASK_ALLOC)
        note_allocation(run, act.task->to.address, act.task->to.width);
    if (find_kind(act.task, &act.kind))
        APPEND(run->acts, memcpy(allocate(1, sizeof act), &act, sizeof act));
}

static void lay_out(struct traced_run *run)
{
    uint64_t operations = 0;
    for (uint32_t op = 1; op < run->process->submissions.count; op++) {
        const struct graph *graph = run->process->submissions.items[op]->graph;
        operations += graph ? graph->node_count : 1;
        run->cut = operations > MAX_ACTS;
        if (run->cut)
            return;
        if (!graph)
            add_operation(run, (struct operation){op, 0});
        for (uint32_t i = 0; graph && i < graph->node_count; i++)
            add_operation(run, (struct operation){op, graph->sorted[i]});
    }
}

struct traced_run run_of(const struct process *process)
{
    struct traced_run run = {.process = process};
    for (size_t i = 0; i < process->memories.count; i++)
        note_allocation(&run, process->memories.items[i].address, process->memories.items[i].size);
    lay_out(&run);
    merge_allocations(&run);

    uint64_t *text_keys = allocate(process->texts.count, sizeof *text_keys), last_upload = 0;
    for (size_t i = 0; i < process->texts.count; i++)
        text_keys[i] = audit_key_with_text(0, process->texts.items[i]);
    bool launched = false;
    for (size_t i = 0; i < run.acts.count; i++) {
        struct act *act = run.acts.items[i];
        if (act->kind == ACT_KERNEL)
            describe_kernel(&run, act, text_keys);
        else
            describe_transfer(&run, act);
        launched |= act->operation.node != 0;
        last_upload = act->kind == ACT_UPLOAD ? act->detail : last_upload;
        act->after_launch = act->kind == ACT_READ_BACK && launched;
        act->context = act->kind == ACT_READ_BACK ? last_upload : text_keys[act->task->location];
    }
    return run;
}
