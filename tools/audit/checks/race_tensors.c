/*
 * Which tensor a race is about. If the later operation was given another tensor than the earlier
 * one, an allocator has reused the bytes, and the fix is not a wait.
 *
 * A direct operation has the tensor that was live when it was issued, or else the last before that.
 * A node has the one that was live when it was captured, but a recording only says when the whole
 * capture began and ended. If several tensors had the bytes in that time, a node's own is the one
 * that its source location made.
 */
#include "checks.h"

struct tensors {
    const struct tensor **items;
    size_t count;
};

/* In the order in which they were made. */
static struct tensors tensors_ever_at(struct audit *audit, uint64_t address)
{
    struct tensors found = {0};
    for (size_t i = 0; i < audit->tensors.count; i++) {
        const struct tensor *tensor = audit->tensors.items[i];
        if (tensor->span.low <= address && address < tensor->span.high && !tensor->is_segment)
            APPEND(found, tensor);
    }
    return found;
}

static bool was_live_between(const struct tensor *tensor, uint32_t first_line, uint32_t last_line)
{
    return tensor->made.line <= last_line && tensor->released.line >= first_line;
}

/* Those that the operation may have been given. */
static struct tensors candidates_of(const struct process *process, struct tensors all,
                                    struct operation operation)
{
    const struct submission *submission = process->submissions.items[operation.op];
    uint32_t first_line = submission->line, last_line = submission->line;
    if (submission->graph && submission->graph->capture) {
        first_line = process->captures.items[submission->graph->capture].begun;
        last_line = process->captures.items[submission->graph->capture].ended;
    }
    struct tensors found = {0};
    for (size_t i = 0; i < all.count; i++)
        if (was_live_between(all.items[i], first_line, last_line))
            APPEND(found, all.items[i]);
    for (size_t i = all.count; !submission->graph && !found.count && i-- > 0;)
        if (all.items[i]->made.line <= last_line)
            APPEND(found, all.items[i]);
    return found;
}

/* The index of the first one that the participant's source location made, or else the count. */
static size_t own_output(const struct process *process, struct tensors candidates,
                         const struct participant *participant, size_t first)
{
    const uint32_t location = task_of(process, participant->operation)->location;
    const bool may_have_one = location && participant->role == ROLE_WRITES;
    for (size_t i = first; may_have_one && i < candidates.count; i++)
        if (candidates.items[i]->made.location == location)
            return i;
    return candidates.count;
}

static void name_tensors_in_launch(struct finding *finding, struct tensors candidates)
{
    const struct participant *earlier = &finding->participants[0],
                             *later = &finding->participants[1];
    const size_t first = own_output(finding->process, candidates, earlier, 0);
    const bool has_first = first < candidates.count;
    const size_t second =
        own_output(finding->process, candidates, later, has_first ? first + 1 : 1);
    if (second < candidates.count) {
        finding->tensors[0] = candidates.items[has_first ? first : second - 1];
        finding->tensors[1] = candidates.items[second];
    } else if (has_first) {
        finding->tensors[0] = candidates.items[first];
    }
}

static void name_tensors(struct finding *finding, struct tensors all)
{
    const struct operation a = finding->participants[0].operation,
                           b = finding->participants[1].operation;
    const struct tensors first = candidates_of(finding->process, all, a),
                         second = candidates_of(finding->process, all, b);
    if (first.count == 1 && second.count == 1) {
        finding->tensors[0] = first.items[0];
        finding->tensors[1] = second.items[0] == first.items[0] ? NULL : second.items[0];
    } else if (a.op == b.op) {
        name_tensors_in_launch(finding, first);
    }
}

void name_tensors_of_races(struct audit *audit)
{
    /* This only explains findings, so to stop early loses none. */
    int64_t budget = 100000000;
    for (size_t i = 0; i < audit->findings->entries.count && budget > 0; i++) {
        struct finding *finding = finding_at(audit->findings, i);
        if (finding->kind != FINDING_UNORDERED || finding->process != audit->process)
            continue;
        budget -= (int64_t)audit->tensors.count;
        const struct tensors all = tensors_ever_at(audit, finding->address);
        budget -= 64 * (int64_t)all.count;
        finding->is_in_no_allocation = all.count == 0;
        name_tensors(finding, all);
    }
}
