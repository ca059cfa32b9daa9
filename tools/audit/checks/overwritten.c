/*
 * `overwritten`: a replay writes into a live tensor that is not its own, which is then read.
 *
 * Graphs that share a pool get each other's released bytes. Say graph 1 is captured with a
 * temporary, and graph 2 is captured later and puts its output there. Each replay of graph 1 now
 * writes into that output, which is a *foreign* write. It does no harm if graph 2 runs again
 * before anything reads the output. So any write of the tensor's own clears the foreign ones.
 */
#include "tensor_scan.h"

/* A node cannot have been given a tensor that was made after the node was set. */
static bool is_foreign(const struct tensor_scan *scan, const struct tensor_use *use)
{
    if (use->tensor->made.line < scan->walk.set_line)
        return false;
    if (use->given)
        return use->given->pool == use->tensor->pool;
    /* The capture may have put smaller tensors over the one that this node was given. */
    for (size_t i = 0; i < scan->walk.pointers.count; i++) {
        const struct pointer *pointer = &scan->walk.pointers.items[i];
        if (pointer->tensor && pointer->tensor->pool == use->tensor->pool &&
            use->access->extent.address <= pointer->address && pointer->address < use->span.high)
            return true;
    }
    return false;
}

static bool is_pool_tensor(const struct tensor_use *use)
{
    return use->tensor->pool && is_live(use->tensor);
}

static bool also_writes(const struct tensor_scan *scan, const struct tensor_use *read)
{
    scan->audit->cost += scan->uses.count / 4;
    for (size_t i = 0; i < scan->uses.count; i++)
        if (may_write(&scan->uses.items[i]) && spans_meet(scan->uses.items[i].span, read->span))
            return true;
    return false;
}

/* A foreign write that the read meets, and an exact one if there is any. Or NULL. */
static const struct last_write *foreign_write_under(struct tensor_scan *scan,
                                                    const struct tensor_use *read)
{
    const struct last_write *found = NULL;
    MAP_EACH (const struct last_write, write, &scan->walk.writers, read->span.low,
              read->span.high) {
        if (!spend_budget(scan->audit, 8))
            break;
        if (write->time <= state_of(scan, read->tensor)->own_write || !write->operation.node ||
            has_gap_since(scan, write->time) ||
            !extent_bytes_in(read->access->extent, write->span.low, write->span.high))
            continue;
        if (write->exact)
            return write;
        found = write;
    }
    return found;
}

/*
 * A program may keep only a weak reference to a graph's output, which then looks released. A read
 * of just what one node wrote may be through such a reference, if the tensor's own data is used up.
 */
static bool may_be_weak_reference(const struct tensor_scan *scan, const struct tensor_use *read,
                                  const struct last_write *write)
{
    const struct tensor_state *state = state_of(scan, read->tensor);
    const bool used_up = state->own_read > state->own_write || scan->last_gap > state->own_write;
    return used_up && read->access->extent.address == write->start &&
           extent_end(read->access->extent) <= write->span.high;
}

static void check_read(struct tensor_scan *scan, const struct tensor_use *read)
{
    const struct tensor_state *state = state_of(scan, read->tensor);
    const struct operation reader = scan->walk.operation;
    /* Within its own capture, these bytes may have been other tensors first. */
    const bool is_its_result = reader.node && read->tensor->made.line > capture_start(scan);
    if (!state->own_write || state->foreign_write <= state->own_write || read->guessed ||
        is_its_result || has_gap_since(scan, state->foreign_write))
        return;
    /* Blocks that pass data to each other in a workspace write it before they read it. */
    const bool in_place = also_writes(scan, read) && read->access->role != ROLE_UPDATES;
    if (in_place && (scan->walk.observed->fenced || scan->walk.observed->atomic))
        return;
    const struct last_write *write = foreign_write_under(scan, read);
    if (!write || may_be_weak_reference(scan, read, write) ||
        !ordered_before(scan->audit->process, write->operation, reader))
        return;

    const bool covered = write->span.low <= read->access->extent.address &&
                         extent_end(read->access->extent) <= write->span.high;
    const struct suspicion suspicion = {
        .kind = FINDING_OVERWRITTEN,
        .noted = NOTED(RESTS_ON_PAGES, !write->exact || !(read->access->exact || covered)) |
                 NOTED(READER_WRITES_TOO, in_place)};
    const char *doubt = doubt_about(scan->audit, &suspicion);
    /* One mistake makes many nodes write there, so the finding is the reader's. */
    const uint32_t launched_at =
        scan->audit->process->submissions.items[write->operation.op]->location;
    const struct occurrence occurrence = {.kind = FINDING_OVERWRITTEN,
                                          .operation = reader,
                                          .other = scan->audit->text_keys[launched_at]};
    struct finding *finding = record_finding(scan->audit, occurrence, doubt);
    if (!finding)
        return;
    const struct shared shared = bytes_used_in(scan, read, write->span);
    finding->bytes = doubt ? 0 : shared.bytes;
    finding->address = shared.address;
    finding_add_participant(finding, write->operation, ROLE_WRITES);
    finding_add_participant(finding, (struct operation){write->operation.op, 0}, ROLE_RUNS);
    finding_add_participant(finding, reader, read->access->role);
    finding->tensors[0] = read->tensor;
}

void visit_for_overwritten(struct tensor_scan *scan)
{
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        if (is_pool_tensor(use) && may_read(use) && use->tensor->made.line < scan->walk.set_line)
            check_read(scan, use);
    }
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        if (!is_pool_tensor(use))
            continue;
        struct tensor_state *state = state_of(scan, use->tensor);
        if (is_foreign(scan, use)) {
            if (may_write(use) && !use->guessed)
                state->foreign_write = scan->walk.time;
        } else if (may_write(use)) {
            state->own_write = scan->walk.time;
        } else if (state->foreign_write <= state->own_write) {
            state->own_read = scan->walk.time;
        }
    }
}
