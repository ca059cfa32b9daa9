/*
 * Every reason for which a finding is only possible. Each is about the bytes and the operations of
 * one occurrence, and is decided before occurrences are merged: one without a doubt makes an error.
 */
#include "checks.h"

#include <assert.h>

/* ---- What is known of the accesses */

static bool rests_on_earlier_launch(struct audit *audit, const struct suspicion *suspicion)
{
    return is_unconfirmed(audit, suspicion->earlier.operation) ||
           is_unconfirmed(audit, suspicion->later.operation);
}

static bool data_may_steer(struct audit *audit, const struct suspicion *suspicion)
{
    return may_be_steered(audit, &suspicion->earlier, suspicion->later.extent) ||
           may_be_steered(audit, &suspicion->later, suspicion->earlier.extent);
}

static bool rests_on_like_kernel(struct audit *audit, const struct suspicion *suspicion)
{
    return has_other_arguments(audit, suspicion->earlier.operation) ||
           has_other_arguments(audit, suspicion->later.operation);
}

static bool write_the_same(const struct process *process, struct operation operation_a,
                           struct operation operation_b)
{
    const struct task *a = task_of(process, operation_a), *b = task_of(process, operation_b);
    if (a->kind != b->kind || a->kind != TASK_COPY)
        return a->kind == b->kind && a->kind == TASK_MEMSET && a->value == b->value;
    const struct observed *of_a = observed_of(process, operation_a),
                          *of_b = observed_of(process, operation_b);
    const bool same_layout = a->to.address == b->to.address && a->to.width == b->to.width &&
                             a->to.rows == b->to.rows && a->to.pitch == b->to.pitch;
    if (of_a->hashed && of_b->hashed && same_layout)
        return of_a->hash == of_b->hash;
    const bool same_stride = (a->to.rows == 1 || a->to.pitch == a->from.pitch) &&
                             (b->to.rows == 1 || b->to.pitch == b->from.pitch);
    return a->to.address - a->from.address == b->to.address - b->from.address &&
           (same_stride || (same_layout && a->from.pitch == b->from.pitch));
}

static bool writes_the_same(struct audit *audit, const struct suspicion *suspicion)
{
    return suspicion->earlier.role == ROLE_WRITES && suspicion->later.role == ROLE_WRITES &&
           write_the_same(audit->process, suspicion->earlier.operation, suspicion->later.operation);
}

/* ---- Order that the recording cannot show */

static bool host_was_told(struct audit *audit, const struct suspicion *suspicion)
{
    return told_complete(audit->process, suspicion->earlier.operation, suspicion->line);
}

static bool kernels_signal(struct audit *audit, const struct suspicion *suspicion)
{
    return may_signal(audit, suspicion->earlier.operation, suspicion->later.operation);
}

static bool has_foreign_wait(const struct process *process, uint32_t after, uint32_t before)
{
    const size_t count = process->foreign_waits.count;
    const size_t next = LOWER_BOUND(process->foreign_waits.items, count, line, after);
    return next < count && process->foreign_waits.items[next].line < before;
}

static bool foreign_wait(struct audit *audit, const struct suspicion *suspicion)
{
    const uint32_t op = suspicion->earlier.operation.op;
    return has_foreign_wait(audit->process, audit->process->submissions.items[op]->line,
                            suspicion->line);
}

/* No call of the host's can order two nodes of one launch. A node that waits for a value can. */
static bool unfollowed_order(struct audit *audit, const struct suspicion *suspicion)
{
    const struct process *process = audit->process;
    const struct operation a = suspicion->earlier.operation, b = suspicion->later.operation;
    if (process->unfollowed > suspicion->line)
        return false;
    if (a.op != b.op)
        return true;
    const struct graph *graph = process->submissions.items[a.op]->graph;
    for (uint32_t node = 1; graph && node <= graph->node_count && spend_budget(audit, 1); node++) {
        const struct operation wait = {a.op, node};
        if (task_of(process, wait)->kind == TASK_OPAQUE &&
            ordered_before(process, wait, a) != ordered_before(process, wait, b))
            return true;
    }
    return false;
}

static bool host_polls_flag(struct audit *audit, const struct suspicion *suspicion)
{
    return flag_follows(audit, suspicion->earlier.operation, suspicion->line,
                        suspicion->host_was_caught);
}

static bool signal_between(struct audit *audit, const struct suspicion *suspicion)
{
    if (suspicion->kind == FINDING_HOST)
        return signalled_to_host(audit, suspicion->earlier.operation, suspicion->line);
    return signalled_between(audit, suspicion->earlier.operation, suspicion->later.operation);
}

static bool skipped_signal(struct audit *audit, const struct suspicion *suspicion)
{
    return skipped_sender_between(audit, suspicion->earlier.operation, suspicion->later.operation,
                                  suspicion->line);
}

bool has_unrecorded_work(const struct process *process, uint32_t line)
{
    return process->unfollowed < line || has_foreign_wait(process, 0, line);
}

static bool unrecorded_work(struct audit *audit, const struct suspicion *suspicion)
{
    return has_unrecorded_work(audit->process, suspicion->line);
}

/* ---- Blocks of one kernel */

static bool is_clash(const struct suspicion *suspicion, enum clash_kind kind)
{
    return suspicion->clash && suspicion->clash->kind == kind;
}

static bool is_signal(struct audit *audit, const struct suspicion *suspicion)
{
    (void)audit;
    return is_clash(suspicion, CLASH_SIGNAL);
}

static bool hand_over_unknown(struct audit *audit, const struct suspicion *suspicion)
{
    const struct observed *kernel = observed_of(audit->process, suspicion->earlier.operation);
    return is_clash(suspicion, CLASH_UNKNOWN) && (kernel->fenced || kernel->atomic);
}

/* A plain read may only spare an atomic. A plain write may raise a flag, or open a lock. */
static bool meets_strong_access(struct audit *audit, const struct suspicion *suspicion)
{
    const struct observed *kernel = observed_of(audit->process, suspicion->earlier.operation);
    if (is_clash(suspicion, CLASH_ATOMIC))
        return !suspicion->clash->both_write || kernel->fenced || kernel->swaps;
    return is_clash(suspicion, CLASH_VOLATILE) && kernel->fenced;
}

static bool holds_a_flag(struct audit *audit, const struct suspicion *suspicion)
{
    (void)audit;
    return is_clash(suspicion, CLASH_FLAG);
}

/*
 * Blocks that share out one sum, under a lock, often each work out the same small input first.
 * So do blocks that set one flag. In any other kernel this is a scratch buffer shared by mistake.
 */
static bool each_block_writes(struct audit *audit, const struct suspicion *suspicion)
{
    if (!is_clash(suspicion, CLASH_REWRITTEN))
        return false;
    const struct observed *kernel = observed_of(audit->process, suspicion->earlier.operation);
    for (const struct clash *clash = kernel->clashes; clash; clash = clash->next, audit->cost++)
        if (clash->kind == CLASH_FLAG)
            return true;
    return kernel->fenced;
}

static bool only_writes(struct audit *audit, const struct suspicion *suspicion)
{
    (void)audit;
    return suspicion->clash && suspicion->clash->both_write && !is_clash(suspicion, CLASH_ATOMIC);
}

/* ---- The rest */

static bool atomics_may_signal(struct audit *audit, const struct suspicion *suspicion)
{
    return observed_of(audit->process, suspicion->earlier.operation)->fenced;
}

static bool atomics_may_replace(struct audit *audit, const struct suspicion *suspicion)
{
    return observed_of(audit->process, suspicion->earlier.operation)->replaces;
}

/* These two kinds depend on the scan for the flags that the host may poll. */
static bool stopped_short(struct audit *audit, const struct suspicion *suspicion)
{
    const bool needs_scan = suspicion->kind == FINDING_UNORDERED || suspicion->kind == FINDING_HOST;
    return !spend_budget(audit, 0) || (needs_scan && audit->scan_incomplete);
}

enum {
    UNORDERED = 1 << FINDING_UNORDERED,
    BLOCKS = 1 << FINDING_BLOCKS,
    EARLY = 1 << FINDING_EARLY_LOAD | 1 << FINDING_EARLY_STORE,
    ESCAPED = 1 << FINDING_ESCAPED,
    HOST = 1 << FINDING_HOST,
    DEAD = 1 << FINDING_DEAD,
    OVERWRITTEN = 1 << FINDING_OVERWRITTEN,
    STALE = 1 << FINDING_STALE,
    UNINITIALISED = 1 << FINDING_UNINITIALISED,
    EVERY_KIND = (1 << FINDING_KINDS) - 1
};

static const struct {
    unsigned scope; /* the kinds that it applies to */
    bool (*test)(struct audit *audit, const struct suspicion *suspicion); /* NULL: it is NOTED() */
    const char *sentence;
} TABLE[DOUBTS] = {
    [RESTS_ON_GUESS] =
        {UNORDERED | DEAD, NULL,
         "it rests on a kernel's arguments, because its accesses were not all traced"},
    [RESTS_ON_PAGES] = {UNORDERED | EARLY | DEAD | OVERWRITTEN, NULL,
                        "only the pages that a kernel touched are known, and not the bytes"},
    [RESTS_ON_EARLIER_LAUNCH] =
        {UNORDERED, rests_on_earlier_launch,
         "this launch was skipped, and only earlier ones show what it touches"},
    [DATA_MAY_STEER] = {UNORDERED, data_may_steer,
                        "this launch was skipped, and the kernel reads data that may have taken it "
                        "to other bytes"},
    [RESTS_ON_LIKE_KERNEL] = {UNORDERED, rests_on_like_kernel,
                              "this kernel was skipped, and the launches that show what it "
                              "touches have its pointers, but other arguments"},
    [WRITES_THE_SAME] = {UNORDERED, writes_the_same, "both write the same value"},
    [MAY_BE_POLLING] = {HOST, NULL,
                        "the host may be polling these bytes until the copy changes them"},
    [UNTRACED_WRITER] = {HOST, NULL, "work that was not traced may have made the change"},
    [HOST_WAS_TOLD] = {UNORDERED | HOST, host_was_told,
                       "the host may have learnt in time that the work was complete, from a query, "
                       "a host function or a copy to pageable memory"},
    [KERNELS_SIGNAL] = {UNORDERED | EARLY, kernels_signal,
                        "they may be signalling each other through memory"},
    [FOREIGN_WAIT] = {UNORDERED | HOST, foreign_wait,
                      "between them, the program waits for an event of another process"},
    [UNFOLLOWED_ORDER] = {UNORDERED | HOST, unfollowed_order,
                          "the program orders work in a way that the audit does not trace"},
    [HOST_POLLS_FLAG] =
        {UNORDERED | HOST, host_polls_flag,
         "the host may have polled a flag that the device then wrote to pinned memory"},
    [SIGNAL_BETWEEN] =
        {UNORDERED | HOST, signal_between,
         "a signal through memory may order them, as a kernel with a fence can wait for one"},
    [SKIPPED_SIGNAL] =
        {UNORDERED | HOST, skipped_signal,
         "a kernel between them was skipped, and it signals through memory at other times"},
    [KERNEL_BETWEEN] = {EARLY, NULL,
                        "the kernel between them may wait before it lets the next one start"},
    [FLAG_MAY_BE_STALE] = {BLOCKS, is_signal,
                           "a volatile flag may order them, but nothing clears it between "
                           "launches, so it may be set before the launch begins"},
    [HAND_OVER_UNKNOWN] = {BLOCKS, hand_over_unknown,
                           "the kernel has a fence or an atomic, so its blocks may take turns"},
    [MEETS_STRONG_ACCESS] =
        {BLOCKS, meets_strong_access,
         "one of the accesses is atomic or volatile, so the word may be a counter or a flag"},
    [HAS_PLAIN_SIGNAL] =
        {BLOCKS, NULL,
         "the blocks may take turns, by a flag that they do not always access as volatile"},
    [HOLDS_A_FLAG] = {BLOCKS, holds_a_flag,
                      "the bytes hold only 0 or 1, so they may be a flag that any block can set"},
    [EACH_BLOCK_WRITES] =
        {BLOCKS, each_block_writes,
         "each block writes these bytes before it reads them, perhaps with the same value"},
    [ONLY_WRITES] = {BLOCKS, only_writes, "the blocks only write there, perhaps the same value"},
    [COPIES_IN_PLACE] = {BLOCKS, NULL, "it copies each byte onto itself"},
    [GRAPH_IS_INDEPENDENT] = {ESCAPED, NULL, "no traced launch of the graph depends on it"},
    [DONE_AGAIN] = {ESCAPED, NULL, "the program does the same work again outside the graph"},
    [MAY_BE_SET_UP] =
        {ESCAPED, NULL,
         "no traced work changes its inputs, so it may be set-up that is needed only once"},
    [REGISTERED_AGAIN] = {DEAD, NULL, "the same host memory may have been registered again"},
    [ALLOCATED_AGAIN] =
        {DEAD, NULL,
         "the same line has allocated that address again, and the program may check for that"},
    [READER_WRITES_TOO] = {OVERWRITTEN, NULL,
                           "the kernel that reads these bytes may write them first"},
    [ONLY_SIZES_MATCH] = {STALE, NULL,
                          "only their size suggests that the new data was meant for that tensor"},
    [MAY_BE_A_WEIGHT] = {STALE, NULL,
                         "the program filled the old tensor once and keeps it, as it would a "
                         "weight, and the graph has other data that changes"},
    [DATA_MAY_BE_THE_SAME] = {STALE, NULL, "the new data may be the same as the old"},
    [MAY_BE_PADDING] = {UNINITIALISED, NULL,
                        "other bytes of the tensor were written, so these may be padding"},
    [ATOMICS_MAY_SIGNAL] = {UNINITIALISED, atomics_may_signal,
                            "the kernel has a fence, so its atomics may only store a signal"},
    [ATOMICS_MAY_REPLACE] =
        {UNINITIALISED, atomics_may_replace,
         "the kernel has an atomic exchange or a compare-and-swap, which may only store there"},
    [UNRECORDED_WORK] =
        {STALE | UNINITIALISED, unrecorded_work,
         "the program made a call that the audit cannot trace, which may share this memory"},
    [STOPPED_SHORT] = {EVERY_KIND, stopped_short,
                       "the analysis stopped before it could rule out a harmless cause"},
    [LOOKS_AHEAD] = {ESCAPED | HOST | DEAD, NULL, "the program's next steps may explain it"},
    [MAY_YET_CHANGE] = {EVERY_KIND, may_yet_change, "the rest of the run may explain it"},
};

const char *doubt_about(struct audit *audit, const struct suspicion *suspicion)
{
    for (enum doubt doubt = 0; doubt < DOUBTS; doubt++) {
        const bool in_scope = TABLE[doubt].scope >> suspicion->kind & 1;
        const bool noted = suspicion->noted >> doubt & 1;
        assert(!noted || (in_scope && !TABLE[doubt].test));
        if (noted || (in_scope && TABLE[doubt].test && TABLE[doubt].test(audit, suspicion)))
            return TABLE[doubt].sentence;
    }
    return NULL;
}
