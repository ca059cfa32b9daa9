/*
 * `host`: the host changed a copy's source or used its target, and did not wait for the copy.
 *
 * A change to a source is no finding if the host knew the copy to be complete, or if pending work
 * could have made it: an operation that writes there, or a host function. The summary names the
 * last. A skipped kernel with unknown arguments makes it only possible. A `host` line on a source
 * adds the host's location, and rules out a host function. On a target it is a finding, unless the
 * host or its allocator knew the copy to be complete.
 */
#include "checks.h"

#include <stdlib.h>

/*
 * For each write, the line at which the host knew it complete, and the last earlier write that was
 * known later. A search for writes that were still pending follows that link past complete ones.
 */
struct pending {
    uint32_t known;
    size_t outlasted_by; /* 1 more than its index, or 0 */
};

static struct pending *list_pending(const struct audit *audit)
{
    struct pending *pending = reallocate(NULL, (audit->host_writes.count + 1) * sizeof *pending);
    for (size_t i = 0; i < audit->host_writes.count; i++) {
        const uint32_t known =
            known_complete(audit->process, audit->host_writes.items[i].operation);
        size_t earlier = i;
        while (earlier && pending[earlier - 1].known <= known)
            earlier = pending[earlier - 1].outlasted_by;
        pending[i] = (struct pending){known, earlier};
    }
    return pending;
}

enum changer { THE_HOST, PERHAPS_OTHER_WORK, A_HOST_FUNCTION, OTHER_WORK };

/* A host function behind the copy may change its source, or wake the host, or do neither. */
static bool may_announce(const struct audit *audit, struct operation writer, struct operation copy)
{
    return audit->process->format > 1 && ordered_before(audit->process, copy, writer);
}

/* Any work counts that may have run between the copy's issue and the change. */
static enum changer who_changed(struct audit *audit, const struct pending *pending,
                                struct operation copy, struct extent source, bool host_was_caught)
{
    const uint32_t issued = audit->process->submissions.items[copy.op]->line;
    enum changer changer = THE_HOST;
    bool has_host_function = false;
    size_t count = writes_before(audit, observed_of(audit->process, copy)->changed);
    while (count && spend_budget(audit, 1)) {
        const struct host_write *write = &audit->host_writes.items[count - 1];
        if (pending[count - 1].known < issued) {
            count = pending[count - 1].outlasted_by;
            continue;
        }
        if (write->unknown_writes)
            changer = PERHAPS_OTHER_WORK;
        else if (task_of(audit->process, write->operation)->kind == TASK_HOST)
            has_host_function |= !host_was_caught && !may_announce(audit, write->operation, copy);
        else if (extent_bytes_in(source, write->low, write->high))
            return OTHER_WORK;
        count--;
    }
    return count ? OTHER_WORK : has_host_function ? A_HOST_FUNCTION : changer;
}

static void add_host(struct finding *finding, const struct host_access *access)
{
    finding->participants[finding->participant_count++] =
        (struct participant){.role = access->kind == HOST_WRITES ? ROLE_WRITES : ROLE_READS,
                             .kind = TASK_HOST,
                             .name = "host",
                             .location = finding->process->texts.items[access->location],
                             .callers = callers_of(finding->process, access->location)};
}

/* `write` is the host's first write to the source, if that was caught. It may change nothing. */
static void check_source(struct audit *audit, const struct pending *pending,
                         struct operation operation, const struct host_access *write)
{
    const uint32_t changed = observed_of(audit->process, operation)->changed;
    const struct task *task = task_of(audit->process, operation);
    const struct extent source = extent_normal(task->from);
    if (polled_complete(audit->process, operation, changed) || !source.width ||
        (!operation.node && task->from_space == SPACE_PAGEABLE))
        return;
    const enum changer changer = who_changed(audit, pending, operation, source, write != NULL);
    const struct occurrence occurrence = {FINDING_HOST, operation, 0, false, NULL};
    audit->source_unjudged |= changer == A_HOST_FUNCTION;
    if (changer == OTHER_WORK || changer == A_HOST_FUNCTION)
        return;
    if (write)
        note_race(audit, occurrence, (struct race){audit->process, operation, .host = write});
    if (finding_is_settled(audit, occurrence))
        return;
    const struct suspicion suspicion = {.kind = FINDING_HOST,
                                        .earlier.operation = operation,
                                        .line = write ? write->line : changed,
                                        .host_was_caught = write != NULL,
                                        .noted = NOTED(UNTRACED_WRITER, changer != THE_HOST)};
    struct finding *finding = record_finding(audit, occurrence, doubt_about(audit, &suspicion));
    if (!finding)
        return;
    finding->bytes = source.width * source.rows;
    finding->address = source.address;
    finding_add_participant(finding, operation, ROLE_READS);
    if (write)
        add_host(finding, write);
}

/* The reads of one target by one line. They count from 1, and 0 is none. */
struct reads {
    uint32_t count, first_poll, at_hand;
};

/*
 * A loop that polls reads only once if the earlier value satisfies it. So a read may be a poll if
 * its line has polled before, or does within this many reads.
 */
enum { READS_AHEAD = 32 };

static uint64_t doubts_about_read(const struct audit *audit, struct reads *reads)
{
    const uint32_t horizon = ++reads->at_hand + READS_AHEAD;
    return NOTED(MAY_BE_POLLING, reads->first_poll && reads->first_poll <= horizon) |
           NOTED(LOOKS_AHEAD, audit->unfinished && reads->count < horizon);
}

static void check_target(struct audit *audit, const struct host_access *access, uint64_t noted)
{
    const struct extent target = extent_normal(task_of(audit->process, access->copy)->to);
    const uint64_t site =
        audit_key_with(audit->text_keys[access->location], access->kind == HOST_WRITES);
    const struct occurrence occurrence = {FINDING_HOST, access->copy, site, false, NULL};
    if (polled_complete(audit->process, access->copy, access->line))
        return;
    note_race(audit, occurrence, (struct race){audit->process, access->copy, .host = access});
    if (finding_is_settled(audit, occurrence))
        return;
    const struct suspicion suspicion = {.kind = FINDING_HOST,
                                        .earlier.operation = access->copy,
                                        .line = access->line,
                                        .host_was_caught = true,
                                        .noted = noted};
    struct finding *finding = record_finding(audit, occurrence, doubt_about(audit, &suspicion));
    if (!finding)
        return;
    finding->bytes = target.width * target.rows;
    finding->address = target.address;
    finding_add_participant(finding, access->copy, ROLE_WRITES);
    add_host(finding, access);
}

static struct reads *reads_like(struct audit *audit, struct hash_table *table,
                                const struct host_access *access)
{
    const uint64_t key =
        audit_key_with(access->location, task_of(audit->process, access->copy)->to.address);
    if (!table_get(table, key))
        table_put(table, key, slab_take(&audit->slab, sizeof(struct reads)));
    return table_get(table, key);
}

void check_host(struct audit *audit)
{
    struct hash_table all_reads = {0};
    for (size_t i = 0; i < audit->process->host_accesses.count && spend_budget(audit, 1); i++) {
        const struct host_access *access = &audit->process->host_accesses.items[i];
        struct reads *reads = reads_like(audit, &all_reads, access);
        reads->count += access->kind != HOST_WRITES;
        if (access->kind == HOST_READS_OR_POLLS && !reads->first_poll)
            reads->first_poll = reads->count;
    }
    struct hash_table source_writes = {0}; /* by copy */
    for (size_t i = 0; i < audit->process->host_accesses.count && spend_budget(audit, 1); i++) {
        const struct host_access *access = &audit->process->host_accesses.items[i];
        const uint64_t key = operation_key(access->copy);
        if (task_of(audit->process, access->copy)->to_space == SPACE_PINNED)
            check_target(audit, access,
                         access->kind == HOST_WRITES
                             ? 0
                             : doubts_about_read(audit, reads_like(audit, &all_reads, access)));
        else if (access->kind == HOST_WRITES && !table_get(&source_writes, key))
            table_put(&source_writes, key, access);
    }
    struct pending *pending = list_pending(audit);
    for (uint32_t op = 1; op < audit->process->submissions.count && spend_budget(audit, 1); op++) {
        if (!audit->process->submissions.items[op]->observed)
            continue;
        const struct graph *graph = audit->process->submissions.items[op]->graph;
        const struct nodes nodes = graph ? audit->transfers[graph->index] : nodes_of(audit, op);
        for (size_t i = 0; i < nodes.count && spend_budget(audit, 1); i++) {
            const struct operation copy = {op, nodes.items[i]};
            if (observed_of(audit->process, copy)->changed)
                check_source(audit, pending, copy, table_get(&source_writes, operation_key(copy)));
        }
    }
    free(pending);
}
