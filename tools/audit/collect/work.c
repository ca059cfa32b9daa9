#include "work.h"

#include "containers.h"
#include "guards.h"
#include "labels.h"
#include "pending.h"
#include "recorder.h"
#include "tracing.h"

#include <inttypes.h>
#include <stdio.h>

enum { MAX_FIELDS = 256 }; /* the bytes of a task's fields, less a kernel's arguments */

#define LAST_OP (UINT32_MAX - 1)

static uint32_t op_count;
static uint64_t node_lines;

uint32_t audit_stream(uint32_t device, enum stream_kind kind)
{
    static const char *const kinds[] = {STREAM_WORDS};
    static uint32_t count;
    audit_line("stream %u %u %s", ++count, device, kinds[kind]);
    audit_pending_stream(count, kind);
    return count;
}

static void format_fields(char fields[static MAX_FIELDS], const struct task *task)
{
    static const char *const spaces[] = {SPACE_WORDS};
    const struct extent to = task->to, from = task->from;
    if (task->kind == TASK_KERNEL)
        snprintf(fields, MAX_FIELDS, " %u %u %u %u %u %u %u %s %s", task->name, task->grid[0],
                 task->grid[1], task->grid[2], task->block[0], task->block[1], task->block[2],
                 task->programmatic ? "programmatic" : "full",
                 !task->arguments   ? "?"
                 : task->abridged   ? "@"
                 : *task->arguments ? ""
                                    : "-");
    else if (task->kind == TASK_COPY)
        snprintf(fields, MAX_FIELDS,
                 " %s %" PRIx64 " %" PRIu64 " %s %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
                 spaces[task->to_space], to.address, to.pitch, spaces[task->from_space],
                 from.address, from.pitch, to.width, to.rows);
    else if (task->kind == TASK_MEMSET)
        snprintf(fields, MAX_FIELDS, " %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %u",
                 to.address, to.pitch, to.width, to.rows, task->value);
    else if (task->kind == TASK_ALLOC || task->kind == TASK_FREE)
        snprintf(fields, MAX_FIELDS, " %" PRIx64 " %" PRIu64, to.address, to.width);
    else if (task->kind == TASK_RECORD || task->kind == TASK_WAIT)
        snprintf(fields, MAX_FIELDS, " %u", task->event);
    else if (task->kind == TASK_OPAQUE)
        snprintf(fields, MAX_FIELDS, " %u", task->name);
}

static void write_task(const char *start, const struct task *task, bool routine)
{
    static const char *const kinds[] = {TASK_WORDS};
    char fields[MAX_FIELDS] = "", line[3 * MAX_FIELDS];
    format_fields(fields, task);
    snprintf(line, sizeof line, "%s %u %s%s", start, task->location, kinds[task->kind], fields);
    audit_long_line(routine, line, task->arguments ? task->arguments : "");
}

/* Later lines depend on an allocation or a free. A traced kernel is new by definition. */
static bool is_routine(const struct task *task, bool traced)
{
    return task->kind != TASK_ALLOC && task->kind != TASK_FREE &&
           (task->kind != TASK_KERNEL || !traced);
}

/* A steady server can get that far in a day. It goes on, and its later work shares one number. */
static bool has_run_out_of_numbers(void)
{
    if (op_count < LAST_OP)
        return false;
    audit_something_new();
    audit_stop("a process issued more operations than a recording can number; audit a shorter run");
    return true;
}

uint32_t audit_op(uint32_t stream, uint32_t thread, const struct task *task, bool traced)
{
    if (has_run_out_of_numbers())
        return op_count;
    char start[MAX_FIELDS];
    audit_label_work(task->location);
    snprintf(start, sizeof start, "op %u %u %u", ++op_count, stream, thread);
    write_task(start, task, is_routine(task, traced));
    if (task->kind == TASK_KERNEL)
        audit_tracing_name(task->name);
    audit_tracing_work(stream, op_count, 0, task->location, traced);
    return op_count;
}

uint32_t audit_launch(uint32_t stream, uint32_t thread, uint32_t location, uint32_t graph,
                      bool traced)
{
    if (has_run_out_of_numbers())
        return op_count;
    audit_label_work(location);
    if (traced)
        audit_something_new();
    audit_routine_line("launch %u %u %u %u %u %s", ++op_count, stream, thread, location, graph,
                       traced ? "looked" : "passed");
    audit_tracing_work(stream, op_count, graph, location, traced);
    return op_count;
}

uint32_t audit_last_op(void)
{
    return op_count;
}

uint64_t audit_nodes_set(void)
{
    return node_lines;
}

void audit_batched(uint32_t op, uint32_t first)
{
    if (op != first)
        audit_routine_line("batch %u %u", op, first);
}

/* It is a free in a stream that nothing else uses, which the host then waits for. */
void audit_free_at_once(uint32_t device, uint32_t thread, uint32_t location, uint64_t address)
{
    static struct hash_table streams; /* by device */
    if (!audit_table_get(&streams, device))
        audit_put(&streams, device, audit_stream(device, STREAM_NON_BLOCKING));
    const uint32_t stream = (uint32_t)audit_table_get(&streams, device);
    const struct task task = {.kind = TASK_FREE, .location = location, .to = {address, 0, 1, 0}};
    audit_op(stream, thread, &task, true);
    audit_waited(WAITED_STREAM, stream);
}

/* Makes `to` follow what must have ended before the node `started` can start. */
static void follow_start(uint32_t graph, const struct graph_edge *edges, size_t count,
                         uint32_t started, uint32_t to, struct hash_table *visited)
{
    if (audit_table_get(visited, started))
        return;
    audit_put(visited, started, true);
    for (const struct graph_edge *edge = edges; edge < edges + count; edge++) {
        if (edge->to == started && (edge->from_start || edge->programmatic))
            follow_start(graph, edges, count, edge->from, to, visited);
        else if (edge->to == started)
            audit_line("edge %u %u %u full", graph, edge->from + 1, to + 1);
    }
}

void audit_edges(uint32_t graph, const struct graph_edge *edges, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct hash_table visited = {0};
        if (edges[i].from_start)
            follow_start(graph, edges, count, edges[i].from, edges[i].to, &visited);
        else
            audit_line("edge %u %u %u %s", graph, edges[i].from + 1, edges[i].to + 1,
                       edges[i].programmatic ? "programmatic" : "full");
        audit_table_free(&visited);
    }
}

void audit_node(uint32_t graph, uint32_t node, const struct task *task)
{
    char start[MAX_FIELDS];
    audit_label_node(task->range);
    snprintf(start, sizeof start, "node %u %u", graph, node);
    write_task(start, task, false);
    node_lines++;
    audit_tracing_node(graph, node, task);
    if (task->kind == TASK_RECORD)
        audit_pending_graph_event(task->event);
}

void audit_record(uint32_t event, uint32_t stream)
{
    audit_routine_line("record %u %u", event, stream);
    audit_pending_record(event, stream);
}

void audit_wait(uint32_t event, uint32_t stream)
{
    audit_routine_line("wait %u %u", event, stream);
    audit_pending_wait(event, stream);
}

void audit_learnt(enum learnt how, enum waited_for what, uint32_t number, uint32_t last_op)
{
    static const char *const ways[] = {LEARNT_WORDS}, *const words[] = {WAIT_WORDS};
    (how == LEARNT_TOLD ? audit_pending_told : audit_pending_waited)(what, number);
    audit_lift_complete(); /* what it has caught came before the wait */
    if (last_op < op_count)
        audit_routine_line("%s %s %u %u", ways[how], words[what], number, last_op + 1);
    else
        audit_routine_line("%s %s %u", ways[how], words[what], number);
}

void audit_waited(enum waited_for what, uint32_t number)
{
    audit_learnt(LEARNT_WAITED, what, number, op_count);
}

void audit_host_function(uint32_t stream)
{
    audit_pending_told(WAITED_STREAM, stream);
    audit_lift_for_host_function();
}

void audit_polled(uint32_t event)
{
    audit_pending_polled(event);
    audit_lift_complete();
    audit_routine_line("polled %u", event);
}

static void append_bytes(struct task *task, const unsigned char *bytes, size_t size)
{
    const size_t length = task->arguments ? strlen(task->arguments) : 0;
    char *longer = audit_resize((char *)task->arguments, length + 2 * size + 2);
    if (!longer)
        return;
    char *end = longer + length;
    if (length)
        *end++ = ',';
    for (size_t i = 0; i < size; i++) {
        *end++ = "0123456789abcdef"[bytes[i] >> 4];
        *end++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *end = '\0';
    task->arguments = longer;
}

void audit_add_argument(struct task *task, const void *bytes, size_t size)
{
    if (!task->arguments)
        append_bytes(task, bytes, 0);
    if (!task->abridged || size <= sizeof(uint64_t)) {
        if (size)
            append_bytes(task, bytes, size);
        return;
    }
    uint64_t word;
    for (size_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, (const char *)bytes + at, sizeof word);
        if (may_be_address(word))
            append_bytes(task, (const unsigned char *)bytes + at, sizeof word);
    }
    /* It is shorter than a word, so that nothing takes it for an address. */
    const uint64_t hash = audit_hash_bytes(bytes, size, 0);
    append_bytes(task, (const unsigned char *)&hash, sizeof hash - 1);
}
