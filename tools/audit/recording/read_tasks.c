/* The tasks of a recording, and the lines that say what they touched. */
#include "reading.h"

#include <string.h>

uint32_t take_location(struct reading *reading)
{
    return take_number(&reading->fields, "the source location", 0,
                       reading->process->texts.count - 1);
}

/* Refuses an extent that leaves the address space. */
static struct extent checked_extent(struct reading *reading, struct extent extent)
{
    uint64_t end;
    if (__builtin_mul_overflow(extent.rows - (extent.rows > 0), extent.pitch, &end) ||
        __builtin_add_overflow(end, extent.width, &end) ||
        __builtin_add_overflow(end, extent.address, &end) || end > INT64_MAX)
        refuse(&reading->fields, "its bytes run past the end of the address space");
    return extent;
}

static uint64_t take_size(struct reading *reading, const char *what)
{
    return take_number(&reading->fields, what, 0, INT64_MAX);
}

struct extent take_range(struct reading *reading)
{
    const uint64_t address = take_hexadecimal(&reading->fields, "the address");
    const uint64_t size = take_size(reading, "the size");
    return checked_extent(reading, (struct extent){address, size, 1, size});
}

static const char *take_arguments(struct reading *reading, uint32_t name, bool *abridged)
{
    const char *word = take_word(&reading->fields, "the list of arguments");
    if (same(word, "?") || same(word, "-"))
        return *word == '?' ? NULL : "";
    *abridged = *word == '@';
    word += *abridged;
    const char *at = word;
    do {
        const size_t digits = strspn(at, "0123456789abcdefABCDEF");
        at += digits;
        if (digits % 2 || (*at && *at != ','))
            refuse(&reading->fields, "an argument is not whole bytes in hexadecimal");
    } while (*at++ == ',');
    char *arguments = memcpy(slab_take(&reading->slab, strlen(word) + 1), word, strlen(word) + 1);
    if (reading->cipher)
        cipher_arguments(reading->cipher, name, arguments);
    return arguments;
}

static void take_kernel(struct reading *reading, struct task *task)
{
    struct fields *fields = &reading->fields;
    task->name = take_number(fields, "the name", 0, reading->process->texts.count - 1);
    for (int axis = 0; axis < 3; axis++)
        task->grid[axis] = take_number(fields, "the grid", 0, UINT32_MAX);
    for (int axis = 0; axis < 3; axis++)
        task->block[axis] = take_number(fields, "the block", 0, UINT32_MAX);
    task->programmatic = TAKE_CHOICE(fields, "the dependency", "full", "programmatic");
    task->arguments = take_arguments(reading, task->name, &task->abridged);
}

static void take_start(struct reading *reading, struct extent *extent)
{
    extent->address = take_hexadecimal(&reading->fields, "the address");
    extent->pitch = take_size(reading, "the pitch");
}

static void take_shape(struct reading *reading, struct extent *extent)
{
    extent->width = take_size(reading, "the width");
    extent->rows = take_size(reading, "the number of rows");
    checked_extent(reading, *extent);
}

static void take_copy(struct reading *reading, struct task *task)
{
    task->to_space = TAKE_CHOICE(&reading->fields, "the target's space", SPACE_WORDS);
    take_start(reading, &task->to);
    task->from_space = TAKE_CHOICE(&reading->fields, "the source's space", SPACE_WORDS);
    take_start(reading, &task->from);
    take_shape(reading, &task->to);
    task->from.width = task->to.width;
    task->from.rows = task->to.rows;
    checked_extent(reading, task->from);
}

static void take_details(struct reading *reading, struct task *task)
{
    switch (task->kind) {
    case TASK_KERNEL:
        take_kernel(reading, task);
        break;
    case TASK_COPY:
        take_copy(reading, task);
        break;
    case TASK_MEMSET:
        take_start(reading, &task->to);
        take_shape(reading, &task->to);
        task->value = take_number(&reading->fields, "the value", 0, UINT32_MAX);
        if (reading->cipher)
            task->value = cipher_fill(reading->cipher, task->value);
        break;
    case TASK_ALLOC:
    case TASK_FREE:
        task->to = take_range(reading);
        break;
    case TASK_RECORD:
    case TASK_WAIT:
        task->event = take_event(reading);
        break;
    case TASK_OPAQUE:
        task->name =
            take_number(&reading->fields, "the name", 0, reading->process->texts.count - 1);
        break;
    case TASK_HOST:
    case TASK_EMPTY:
        break;
    }
}

static struct task_words list_words(struct reading *reading, const char *arguments)
{
    static struct task_word found[MAX_LINE_BYTES / WORD_DIGITS];
    size_t count = 0;
    for (struct argument_words words = {.rest = arguments}; next_word(&words);)
        if (words.word)
            found[count++] = (struct task_word){words.word, (uint32_t)(words.digits - arguments)};
    const size_t size = count * sizeof *found;
    return (struct task_words){count ? memcpy(slab_take(&reading->slab, size), found, size) : NULL,
                               count};
}

const struct task *take_task(struct reading *reading)
{
    const uint64_t key = audit_key_with_text(0, reading->fields.rest ? reading->fields.rest : "");
    struct task *task = table_get(&reading->tasks, key);
    if (task) {
        reading->fields.rest = NULL;
        return task;
    }
    struct stored_task *stored = slab_take(&reading->slab, sizeof *stored);
    task = &stored->task;
    task->location = take_location(reading);
    task->kind = TAKE_CHOICE(&reading->fields, "the task", TASK_WORDS);
    take_details(reading, task);
    if (!reading->fields.problem)
        stored->words = list_words(reading, task->arguments);
    table_put(&reading->tasks, key, task);
    return task;
}

/* OP NODE, which must be a task of that kind. What is said of a refused or dropped one goes to a
 * spare. */
static struct observed *take_observed(struct reading *reading, enum task_kind kind)
{
    static const char *const kinds[] = {TASK_WORDS};
    struct process *process = reading->process;
    bool dropped;
    struct operation operation = {.op = take_op(reading, "the operation", &dropped)};
    if (dropped) {
        take_number(&reading->fields, "the node", 0, UINT32_MAX);
        return slab_take(&reading->slab, sizeof(struct observed));
    }
    const struct graph *graph =
        operation.op ? process->submissions.items[operation.op]->graph : NULL;
    operation.node =
        take_number(&reading->fields, "the node", graph != NULL, graph ? graph->node_count : 0);
    if (!reading->fields.problem && task_of(process, operation)->kind != kind)
        refuse(&reading->fields, "only a %s has such a line, and this task is '%s'", kinds[kind],
               kinds[task_of(process, operation)->kind]);
    if (reading->fields.problem)
        return slab_take(&reading->slab, sizeof(struct observed));
    struct observed **group = table_get(&process->observations, group_key(operation));
    if (!group) {
        group = slab_take(&reading->slab, (graph ? GROUP_NODES : 1) * sizeof(struct observed *));
        table_put(&process->observations, group_key(operation), group);
        process->submissions.items[operation.op]->observed = true;
    }
    struct observed **observed = &group[operation.node % GROUP_NODES];
    if (!*observed) {
        *observed = slab_take(&reading->slab, sizeof **observed);
        (*observed)->operation = operation;
    }
    return *observed;
}

void read_touch(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_KERNEL);
    struct touch *touch = slab_take(&reading->slab, sizeof *touch);
    touch->access = TAKE_CHOICE(&reading->fields, "the access", ACCESS_WORDS, "volatile");
    touch->extent.address = take_hexadecimal(&reading->fields, "the address");
    touch->extent.width = take_size(reading, "the width");
    touch->extent.rows = take_size(reading, "the number of rows");
    touch->extent.pitch = take_size(reading, "the pitch");
    checked_extent(reading, touch->extent);
    const struct touch **list = &observed->touches;
    if (touch->access == ACCESSES) {
        touch->access = ACCESS_ATOMIC;
        list = &observed->volatiles;
    }
    touch->next = *list;
    *list = touch;
    observed->atomic |= observed->touches && observed->touches->access == ACCESS_ATOMIC;
}

void read_lookup(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_KERNEL);
    struct touch *touch = slab_take(&reading->slab, sizeof *touch);
    const enum access access = TAKE_CHOICE(&reading->fields, "the access", ACCESS_WORDS);
    *touch = (struct touch){take_range(reading), ACCESS_NEAR_READ, observed->touches};
    struct extent rows;
    rows.address = take_hexadecimal(&reading->fields, "the address");
    rows.width = take_hexadecimal(&reading->fields, "the width");
    rows.rows = take_hexadecimal(&reading->fields, "the number of rows");
    rows.pitch = take_hexadecimal(&reading->fields, "the pitch");
    if (reading->cipher) {
        touch->extent = checked_extent(reading, cipher_next_rows(reading->cipher, rows));
        touch->access = access;
    }
    observed->touches = touch;
}

void read_clash(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_KERNEL);
    struct clash *clash = slab_take(&reading->slab, sizeof *clash);
    clash->both_write = TAKE_CHOICE(&reading->fields, "the clash", "read-write", "write-write");
    clash->address = take_hexadecimal(&reading->fields, "the address");
    clash->kind = CLASH_UNKNOWN;
    if (reading->fields.rest)
        clash->kind = TAKE_CHOICE(&reading->fields, "the kind of clash", CLASH_WORDS);
    clash->next = observed->clashes;
    observed->clashes = clash;
}

void read_seen(struct reading *reading)
{
    struct process *process = reading->process;
    struct observed *observed = take_observed(reading, TASK_KERNEL);
    struct submission *submission = process->submissions.items[observed->operation.op];
    const bool part = TAKE_CHOICE(&reading->fields, "how much was traced", "whole", "part");
    submission->kernels_traced += observed->tracing == NOT_TRACED;
    observed->tracing = part || observed->tracing == PARTLY_TRACED ? PARTLY_TRACED : FULLY_TRACED;
    observed->fenced |= TAKE_CHOICE(&reading->fields, "the kind of kernel", "plain", "fenced");
    process->fenced |= observed->fenced;
    while (reading->fields.rest && !reading->fields.problem) {
        bool *const traits[] = {&observed->volatiles_known, &observed->swaps, &observed->combines,
                                &observed->replaces};
        *traits[TAKE_CHOICE(&reading->fields, "the kernel's trait", "volatiles", "swaps",
                            "combines", "replaces")] = true;
    }
    if (part && submission->graph)
        table_put(
            &process->partly_traced_nodes,
            operation_key((struct operation){submission->graph->number, observed->operation.node}),
            observed);
}

void read_changed(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_COPY);
    if (!observed->changed)
        observed->changed = reading->line;
}

void read_untouched(struct reading *reading)
{
    take_observed(reading, TASK_COPY)->unpolled_until = reading->line;
}

void read_data(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_COPY);
    observed->hash = take_hexadecimal(&reading->fields, "the hash");
    if (reading->cipher)
        observed->hash = cipher_hash(reading->cipher, observed->hash);
    observed->hashed = true;
}

void read_host(struct reading *reading)
{
    struct observed *observed = take_observed(reading, TASK_COPY);
    struct host_access access = {.copy = observed->operation, .line = reading->line};
    access.kind = TAKE_CHOICE(&reading->fields, "the access", "read", "write", "read-or-poll");
    access.location = take_location(reading);
    if (access.kind == HOST_READS)
        observed->unpolled_until = reading->line;
    if (access.copy.op) /* it was not dropped */
        APPEND(reading->process->host_accesses, access);
}
