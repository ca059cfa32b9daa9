/* Order that a recording cannot show, which makes a finding of several kinds only possible. */
#include "checks.h"

static const struct fact *fact_at(const struct process *process, uint32_t line)
{
    const size_t index = LOWER_BOUND(process->facts.items, process->facts.count, line, line);
    const bool exists = index < process->facts.count && process->facts.items[index].line == line;
    return exists ? &process->facts.items[index] : NULL;
}

static bool kernel_follows_in_launch(struct audit *audit, struct operation copy)
{
    const struct graph *graph = audit->process->submissions.items[copy.op]->graph;
    for (uint32_t i = graph ? graph->node_count : 0; i > 0; i--, audit->cost++) {
        const struct operation node = {copy.op, graph->sorted[i - 1]};
        if (node.node == copy.node)
            break;
        if (task_of(audit->process, node)->kind == TASK_KERNEL &&
            ordered_before(audit->process, copy, node))
            return true;
    }
    return false;
}

/*
 * Whether the program records an event straight after the copy, and later waits for that event.
 * Such a copy brings back a result: a host that polled it would have no use for the event.
 */
static bool has_own_event(struct audit *audit, struct operation copy)
{
    const struct process *process = audit->process;
    const struct submission *issued = process->submissions.items[copy.op];
    const struct fact *wait = fact_at(process, known_complete(process, copy));
    if (!wait || wait->kind != FACT_WAITED || wait->waited != WAITED_EVENT ||
        kernel_follows_in_launch(audit, copy))
        return false;
    for (const struct fact *fact = fact_at(process, issued->line) + 1;
         fact < wait && spend_budget(audit, 1); fact++) {
        if (fact->kind == FACT_RECORD && fact->stream == issued->stream &&
            fact->number == wait->number)
            return true;
        const struct submission *next =
            fact->kind == FACT_SUBMISSION ? process->submissions.items[fact->number] : NULL;
        if (next && next->stream == issued->stream &&
            (next->graph || next->task->kind != TASK_COPY))
            break;
    }
    return false;
}

/* Whether the collector would have seen a poll of this write's bytes, up to `line`. */
static bool was_watched(struct audit *audit, size_t index, uint32_t line)
{
    const struct host_write *write = &audit->host_writes.items[index];
    const uint32_t until = observed_of(audit->process, write->operation)->unpolled_until;
    if (!until || until > line)
        return until != 0;
    /* The watch passes to the next copy to the same address, which is judged by itself. */
    const size_t end = writes_before(audit, until);
    for (size_t i = index + 1; i < end && spend_budget(audit, 1); i++)
        if (audit->host_writes.items[i].low == write->low && audit->host_writes.items[i].flag &&
            ordered_before(audit->process, write->operation, audit->host_writes.items[i].operation))
            return true;
    return false;
}

const char *hidden_wait(struct audit *audit, struct operation operation, uint32_t line,
                        bool copies_were_watched)
{
    const struct process *process = audit->process;
    const size_t wait = LOWER_BOUND(process->foreign_waits.items, process->foreign_waits.count,
                                    line, process->submissions.items[operation.op]->line);
    if (wait < process->foreign_waits.count && process->foreign_waits.items[wait].line < line)
        return "between them, the program waits for an event of another process";
    if (process->unfollowed < line)
        return "the program orders work in a way that the audit does not follow";
    if (told_complete(process, operation, line))
        return TOLD_DOUBT;
    const size_t end = writes_before(audit, line);
    for (size_t i = writes_before(audit, process->submissions.items[operation.op]->line);
         i < end && spend_budget(audit, 1); i++) {
        const struct host_write *write = &audit->host_writes.items[i];
        if (!write->flag || !before_or_same(audit, operation, write->operation))
            continue;
        const bool is_result = task_of(process, write->operation)->kind == TASK_COPY &&
                               (copies_were_watched || was_watched(audit, i, line) ||
                                has_own_event(audit, write->operation));
        if (!is_result)
            return "the host may have polled a flag that the device then wrote to pinned memory";
    }
    return NULL;
}

/* Whether the kernel's atomic or volatile accesses fall on any of the other's bytes. */
static bool signals_to(struct audit *audit, struct operation kernel, struct operation other)
{
    struct footprint words = {0};
    add_matching(audit, &words, kernel, ROLE_BIT(ROLE_UPDATES));
    if (judged_as(audit, other)->fenced)
        add_touches(audit, kernel, judged_as(audit, kernel)->volatiles, &words);
    const bool shared =
        overlap_with_operation(audit, &words, other, READING | WRITING).shared.bytes;
    footprint_free(&words);
    return shared;
}

bool may_signal(struct audit *audit, struct operation a, struct operation b)
{
    const struct observed *of_a = judged_as(audit, a);
    const struct observed *of_b = judged_as(audit, b);
    if (of_a->fenced && of_b->fenced && !(of_a->volatiles_known && of_b->volatiles_known))
        return true;
    return (of_a->fenced || of_b->fenced) && (signals_to(audit, a, b) || signals_to(audit, b, a));
}
