/*
 * `uninitialised`: an atomic operation adds to bytes that nothing has written since they were
 * allocated, and a later operation reads the sum.
 *
 * A plain read of such bytes is no finding, because correct programs read padding and throw it
 * away. Nor is a plain read and then a write by one kernel. That may be `+=`, but may as well be a
 * masked store, which writes back the old bytes of its padding. Only the data could tell.
 *
 * Managed, mapped and pinned memory are left out. Before SM90, atomicAdd on BF16 is a
 * compare-and-swap, which may only store, so a finding about it is only possible.
 */
#include "tensor_scan.h"

/* It waits for something to read its result. */
struct blind_update {
    struct operation operation;
    uint64_t time;
    struct extent extent;
    struct span unwritten; /* the first such run of bytes in the extent's range */
    bool partly_written;
};

/* The time since which the tensor must have been written, or 0 if it cannot be judged. */
static uint64_t time_of_allocation(const struct tensor_scan *scan, const struct tensor_use *use)
{
    const struct tensor *tensor = use->tensor;
    /* Format 1 does not say which blocks are managed or mapped. */
    if (!is_plain_device_tensor(tensor) ||
        (tensor->source == TENSOR_OF_DRIVER && scan->audit->process->format == 1))
        return 0;
    /* A pool's bytes are many tensors in turn, and a replay does not show when each one begins. */
    if (tensor->pool) {
        const struct tensor *segment = block_at(&scan->walk.tensors, use->span.low);
        return segment ? state_of(scan, segment)->made : 0;
    }
    const bool is_another = use->given && use->given != tensor && tensor->source != TENSOR_OF_GRAPH;
    return is_live(tensor) && !is_another ? state_of(scan, tensor)->made : 0;
}

/* Looks for bytes of the use that have not been written since that time. */
static struct blind_update find_unwritten(struct tensor_scan *scan, const struct tensor_use *use,
                                          uint64_t since)
{
    struct blind_update update = {scan->walk.operation, scan->walk.time,
                                  .extent = use->access->extent};
    struct span gap = use->span;
    MAP_EACH (const struct last_write, write, &scan->walk.writers, use->span.low, use->span.high) {
        if (!spend_budget(scan->audit, 8))
            return (struct blind_update){0};
        if (write->time < since)
            continue;
        update.partly_written = true;
        if (gap.low < write->span.low && extent_bytes_in(update.extent, gap.low, write->span.low)) {
            gap.high = write->span.low;
            break;
        }
        gap.low = write->span.high;
    }
    if (gap.low < gap.high && extent_bytes_in(update.extent, gap.low, gap.high))
        update.unwritten = gap;
    return update;
}

/* Such as a kernel whose first block clears the sums. */
static bool writes_plainly(const struct tensor_scan *scan, const struct tensor *tensor)
{
    scan->audit->cost += scan->uses.count / 4;
    for (size_t i = 0; i < scan->uses.count; i++)
        if (scan->uses.items[i].tensor == tensor && scan->uses.items[i].access->role == ROLE_WRITES)
            return true;
    return false;
}

static void check_update(struct tensor_scan *scan, const struct tensor_use *use)
{
    struct tensor_state *state = state_of(scan, use->tensor);
    const uint64_t since = time_of_allocation(scan, use);
    if (!since || state->update || state->maybe_written || has_gap_since(scan, since))
        return;
    struct blind_update update = find_unwritten(scan, use, since);
    if (!update.unwritten.high || writes_plainly(scan, use->tensor))
        return;
    /* Any write to the rest of the tensor also shows that the program meant to clear some of it. */
    const struct tensor_use whole = {use->access, .span = use->tensor->span};
    update.partly_written |=
        !use->tensor->pool && find_unwritten(scan, &whole, since).partly_written;
    state->update = slab_take(&scan->audit->slab, sizeof update);
    *state->update = update;
}

static void check_read(struct tensor_scan *scan, const struct tensor_use *read)
{
    struct tensor_state *state = state_of(scan, read->tensor);
    const struct blind_update *update = state->update;
    const struct span unwritten = update->unwritten;
    const struct shared sums = extents_share(
        update->extent, (struct extent){unwritten.low, unwritten.high - unwritten.low, 1, 0},
        &scan->audit->cost);
    const bool meets =
        extent_bytes_in(read->access->extent, unwritten.low, unwritten.high) &&
        extents_share(update->extent, read->access->extent, &scan->audit->cost).bytes;
    if (!meets || has_gap_since(scan, update->time))
        return;
    state->update = NULL;
    const struct suspicion suspicion = {.kind = FINDING_UNINITIALISED,
                                        .earlier.operation = update->operation,
                                        .line = scan->line,
                                        .noted = NOTED(MAY_BE_PADDING, update->partly_written)};
    const char *doubt = doubt_about(scan->audit, &suspicion);
    struct finding *finding = record_finding(
        scan->audit,
        (struct occurrence){.kind = FINDING_UNINITIALISED, .operation = update->operation}, doubt);
    if (!finding)
        return;
    finding->bytes = sums.bytes;
    finding->address = sums.address;
    finding_add_participant(finding, update->operation, ROLE_UPDATES);
    finding_add_participant(finding, scan->walk.operation, ROLE_READS);
    finding->tensors[0] = read->tensor;
}

/* The atomics of a kernel that only exchanges are just stores. */
static enum role role_of(const struct tensor_scan *scan, const struct tensor_use *use)
{
    if (use->access->role != ROLE_UPDATES)
        return use->access->role;
    const struct observed *kernel = observed_of(scan->audit->process, scan->walk.operation);
    return kernel->replaces && !kernel->combines ? ROLE_WRITES : ROLE_UPDATES;
}

void visit_for_uninitialised(struct tensor_scan *scan)
{
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        struct tensor_state *state = state_of(scan, use->tensor);
        const enum role role = role_of(scan, use);
        if (state->update && role != ROLE_READS && role != ROLE_UPDATES &&
            spans_meet(use->span, state->update->unwritten))
            state->update = NULL;
    }
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        const struct blind_update *update = state_of(scan, use->tensor)->update;
        if (use->guessed)
            continue;
        if (use->access->role == ROLE_READS && update && update->time < scan->walk.time)
            check_read(scan, use);
        else if (role_of(scan, use) == ROLE_UPDATES && scan->walk.evidence == EVIDENCE_TRACED)
            check_update(scan, use);
    }
}
