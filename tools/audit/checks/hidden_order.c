/*
 * Signals through memory, which can order two operations without any call that says so. The host
 * may poll a flag that the device writes to pinned memory, and a kernel may wait for another.
 *
 * A *flag* is a write of at most 64 bytes to pinned memory, or of any size by a kernel with a fence
 * or an atomic. So is a larger copy, once a copy from its line has had a `read-or-poll`. A small
 * copy is no flag if the host left its target `untouched`. The collector watches the flags that
 * copies write, so those cast no doubt on a `host` line.
 *
 * Two kernels may signal each other if one has a fence, and an atomic of either falls on bytes of
 * the other. If both have a fence, a volatile access counts too.
 */
#include "checks.h"

enum { MOST_SIGNAL_BYTES = 8, MOST_SIGNALS_TRIED = 256 };

/* ---- From the device to the host */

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

/* Whether the collector would have caught a poll of this write's bytes, up to `line`. */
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

bool flag_follows(struct audit *audit, struct operation operation, uint32_t line,
                  bool copies_were_watched)
{
    const struct process *process = audit->process;
    const size_t end = writes_before(audit, line);
    for (size_t i = writes_before(audit, process->submissions.items[operation.op]->line);
         i < end && spend_budget(audit, 1); i++) {
        const struct host_write *write = &audit->host_writes.items[i];
        if (!write->flag || !before_or_same(audit, operation, write->operation))
            continue;
        const bool is_result = task_of(process, write->operation)->kind == TASK_COPY &&
                               !write->polled &&
                               (copies_were_watched || was_watched(audit, i, line) ||
                                has_own_event(audit, write->operation));
        if (!is_result)
            return true;
    }
    return false;
}

/* ---- From one kernel to another */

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

static bool is_fenced(const struct audit *audit, const struct memory_access *access)
{
    return judged_as(audit, access->operation)->fenced;
}

static bool is_word_transfer(const struct audit *audit, const struct memory_access *access)
{
    return access->role == ROLE_WRITES && access->extent.rows == 1 &&
           access->extent.width <= MOST_SIGNAL_BYTES &&
           task_of(audit->process, access->operation)->kind != TASK_KERNEL;
}

static bool may_be_volatile(struct audit *audit, const struct memory_access *access)
{
    const struct observed *kernel = judged_as(audit, access->operation);
    for (const struct touch *touch = kernel->volatiles; touch; touch = touch->next, audit->cost++)
        if (extent_bytes_in(access->extent, touch->extent.address, extent_end(touch->extent)))
            return true;
    /* A fence before a plain store of one word is how older code raises a flag. */
    const bool may_raise_flag = access->role == ROLE_WRITES && access->extent.rows == 1 &&
                                access->extent.width <= MOST_SIGNAL_BYTES;
    return !kernel->volatiles_known || may_raise_flag;
}

static bool may_carry_signal(struct audit *audit, const struct memory_access *access)
{
    return access->role == ROLE_UPDATES ||
           (is_fenced(audit, access) && may_be_volatile(audit, access)) ||
           is_word_transfer(audit, access);
}

static bool note_signal(void *context, const struct memory_access *earlier,
                        const struct memory_access *later)
{
    struct audit *audit = context;
    const struct signal signal = {earlier->operation, later->operation};
    const struct signal *last =
        audit->signals.count ? &audit->signals.items[audit->signals.count - 1] : NULL;
    if ((is_fenced(audit, earlier) || is_fenced(audit, later)) &&
        !(last && same_operation(last->earlier, signal.earlier) &&
          same_operation(last->later, signal.later))) {
        APPEND(audit->signals, signal);
        audit->cost += 16;
    }
    return false;
}

static bool passes_signal(const struct audit *audit, struct operation from, struct signal signal,
                          struct operation to)
{
    return (before_or_same(audit, from, signal.earlier) &&
            before_or_same(audit, signal.later, to)) ||
           (before_or_same(audit, from, signal.later) && before_or_same(audit, signal.earlier, to));
}

bool signalled_between(struct audit *audit, struct operation a, struct operation b)
{
    const size_t low = LOWER_BOUND(audit->signals.items, audit->signals.count, later.op, a.op);
    for (size_t i = low; i < audit->signals.count && spend_budget(audit, 4); i++) {
        const struct signal signal = audit->signals.items[i];
        if (signal.later.op > b.op && i >= low + MOST_SIGNALS_TRIED)
            break;
        if (passes_signal(audit, a, signal, b) || passes_signal(audit, b, signal, a))
            return true;
    }
    return false;
}

static bool passes_signal_to_host(const struct audit *audit, struct operation from,
                                  struct operation sender, struct operation receiver, uint32_t line)
{
    return before_or_same(audit, from, sender) &&
           (known_complete(audit->process, receiver) <= line ||
            told_complete(audit->process, receiver, line));
}

bool signalled_to_host(struct audit *audit, struct operation copy, uint32_t line)
{
    const size_t low = LOWER_BOUND(audit->signals.items, audit->signals.count, later.op, copy.op);
    for (size_t i = low; i < audit->signals.count && spend_budget(audit, 4); i++) {
        const struct signal signal = audit->signals.items[i];
        if (audit->process->submissions.items[signal.later.op]->line > line)
            break;
        if (passes_signal_to_host(audit, copy, signal.earlier, signal.later, line) ||
            passes_signal_to_host(audit, copy, signal.later, signal.earlier, line))
            return true;
    }
    return false;
}

/* ---- Work that was skipped, and that signalled when it was traced */

/*
 * Work that begins to signal meets new work, so its next runs are traced. A signal therefore casts
 * doubt on the skipped runs after it, and on this many before it. If all earlier runs were skipped,
 * it casts doubt on them all.
 */
enum { RUNS_AHEAD = 16 };

enum { TO_HOST, TO_KERNEL, RECEIVERS };

/* A kernel or a graph. Its runs count from 1, and 0 is none. */
struct sender {
    uint32_t first_op[RECEIVERS], first_run[RECEIVERS]; /* with a signal */
    uint32_t runs, first_traced_run, run_at_hand;
};

/* The same for each launch of one kernel, or of one graph. 0 for any other work. */
static uint64_t sender_key(const struct submission *submission)
{
    if (submission->graph)
        return (uint64_t)submission->graph->number << 32;
    return submission->task->kind == TASK_KERNEL ? submission->task->name : 0;
}

static struct sender *sender_of(struct audit *audit, struct hash_table *senders, uint32_t op)
{
    const uint64_t key = sender_key(audit->process->submissions.items[op]);
    if (key && !table_get(senders, key))
        table_put(senders, key, slab_take(&audit->slab, sizeof(struct sender)));
    return table_get(senders, key);
}

static void note_sender(struct audit *audit, struct hash_table *senders, uint32_t op, int to)
{
    struct sender *sender = sender_of(audit, senders, op);
    if (sender && (!sender->first_op[to] || op < sender->first_op[to]))
        sender->first_op[to] = op;
}

static bool is_skipped_work(const struct submission *submission)
{
    return submission->graph ? is_skipped(submission) : !submission->observed;
}

static void count_runs(struct audit *audit, struct hash_table *senders)
{
    for (uint32_t op = 1; op < audit->process->submissions.count; op++) {
        struct sender *sender = sender_of(audit, senders, op);
        if (!sender)
            continue;
        sender->runs++;
        if (!sender->first_traced_run && !is_skipped_work(audit->process->submissions.items[op]))
            sender->first_traced_run = sender->runs;
        for (int to = 0; to < RECEIVERS; to++)
            if (sender->first_op[to] == op)
                sender->first_run[to] = sender->runs;
    }
}

/* Whether a signal in that run casts doubt on the run at hand. */
static bool casts_doubt(const struct sender *sender, uint32_t run)
{
    const bool is_among_first_traced =
        !sender->first_traced_run || run <= sender->first_traced_run + RUNS_AHEAD;
    return run && (run <= sender->run_at_hand + RUNS_AHEAD || is_among_first_traced);
}

static void find_skipped_senders(struct audit *audit)
{
    const struct process *process = audit->process;
    struct hash_table senders = {0};
    /* The scan has already given each skipped node the flags that it wrote before. */
    for (size_t i = 0; i < audit->host_writes.count; i++) {
        const struct host_write *write = &audit->host_writes.items[i];
        if (write->flag && !write->operation.node &&
            observed_of(process, write->operation)->touches)
            note_sender(audit, &senders, write->operation.op, TO_HOST);
    }
    for (size_t i = 0; i < audit->signals.count; i++) {
        note_sender(audit, &senders, audit->signals.items[i].earlier.op, TO_KERNEL);
        note_sender(audit, &senders, audit->signals.items[i].later.op, TO_KERNEL);
    }
    if (!senders.count && !audit->unfinished)
        return;
    count_runs(audit, &senders);
    for (uint32_t op = 1; op < process->submissions.count; op++) {
        struct sender *sender = sender_of(audit, &senders, op);
        if (!sender)
            continue;
        sender->run_at_hand++;
        if (!is_skipped_work(process->submissions.items[op]))
            continue;
        const bool to_kernel = casts_doubt(sender, sender->first_run[TO_KERNEL]);
        if (to_kernel || casts_doubt(sender, sender->first_run[TO_HOST]))
            APPEND(audit->skipped_senders, ((struct skipped_sender){op, to_kernel}));
        /* The latest run may be unsettled, so the next signal can be as early as that. */
        if (audit->unfinished && casts_doubt(sender, sender->runs)) {
            APPEND(audit->open_senders, ((struct skipped_sender){op, true}));
            if (!process->submissions.items[op]->graph)
                APPEND(audit->open_senders, ((struct skipped_sender){op, false}));
        }
    }
}

void find_signals(struct audit *audit, const struct selection *selection)
{
    const struct conflict_rules rules = {
        .conflicts =
            {[ROLE_READS] = WRITING, [ROLE_WRITES] = READING, [ROLE_UPDATES] = READING | WRITING},
        .wanted = may_carry_signal,
        .found = note_signal,
        .context = audit,
    };
    if (audit->process->fenced)
        find_conflicts(audit, selection, &rules);
    find_skipped_senders(audit);
}

static bool has_sender_between(struct audit *audit, struct skipped_senders senders,
                               struct operation a, struct operation b, uint32_t line)
{
    const size_t count = senders.count;
    const size_t middle = LOWER_BOUND(senders.items, count, op, a.op);
    /* A kernel that waits may have been issued before either, and one that signals after both. */
    for (size_t i = middle > MOST_SIGNALS_TRIED ? middle - MOST_SIGNALS_TRIED : 0;
         i < count && i < middle + MOST_SIGNALS_TRIED && spend_budget(audit, 1); i++) {
        const struct skipped_sender sender = senders.items[i];
        const struct operation work = {sender.op, 0};
        const bool follows_a = sender.op == a.op || ordered_before(audit->process, a, work);
        if (!sender.to_kernel) {
            if (follows_a && audit->process->submissions.items[sender.op]->line < line)
                return true;
        } else if (b.op) {
            const bool follows_b = sender.op == b.op || ordered_before(audit->process, b, work);
            const bool leads_to_a = ordered_before(audit->process, work, a);
            const bool leads_to_b = ordered_before(audit->process, work, b);
            if (follows_a != follows_b || leads_to_a != leads_to_b || sender.op == a.op)
                return true;
        }
    }
    return false;
}

bool skipped_sender_between(struct audit *audit, struct operation a, struct operation b,
                            uint32_t line)
{
    return has_sender_between(audit, audit->skipped_senders, a, b, line);
}

bool may_prove_a_sender(struct audit *audit, struct operation a, struct operation b, uint32_t line)
{
    return has_sender_between(audit, audit->open_senders, a, b, line);
}
