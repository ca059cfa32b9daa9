/* Puts a cause into words. */
#include "audit/recording/names.h"
#include "difference.h"

static const char *name_of(const struct op *op)
{
    static const char *const nouns[] = {[OP_MEMSET] = "a memset",
                                        [OP_UPLOAD] = "an upload",
                                        [OP_READ_BACK] = "a read-back",
                                        [OP_DEVICE_COPY] = "a copy"};
    return op->kind == OP_KERNEL ? short_name(op->symbol) : nouns[op->kind];
}

/* "scale's argument 3", or "a copy's size". */
static const char *slot_name(const struct op *op, struct slot slot)
{
    static const char *const nouns[] = {[SLOT_ARGUMENT] = "source",
                                        [SLOT_GRID] = "grid",
                                        [SLOT_BLOCK] = "block",
                                        [SLOT_FILL] = "value",
                                        [SLOT_SIZE] = "size"};
    if (slot.kind != SLOT_ARGUMENT || op->kind != OP_KERNEL)
        return text_of("%s's %s", name_of(op), nouns[slot.kind]);
    uint32_t number = 1;
    for (uint32_t i = 0; i < slot.position; i++)
        number += op->task->arguments[i] == ',';
    const char *argument = text_of("%s's argument %u", name_of(op), number);
    return slot.bytes == slot.size ? argument
                                   : text_of("the value at byte %u of %s", slot.offset, argument);
}

static void name_operation(struct frozen *frozen, const struct op *op, enum role role)
{
    struct finding *finding = &frozen->finding;
    finding->participants[finding->participant_count++] =
        participant_of(finding->process, op->operation, role);
}

/* An operation of the eager run has no position in the run that is audited. */
static void name_eager_operation(struct frozen *frozen, const struct compared_run *eager,
                                 const struct op *op)
{
    struct participant participant = participant_of(eager->process, op->operation, ROLE_RUNS);
    participant.graph = 0;
    participant.operation = (struct operation){0};
    frozen->finding.participants[frozen->finding.participant_count++] = participant;
}

static const char *describe_number(struct frozen *frozen, struct cause cause)
{
    const struct slot slot = cause.difference->slot;
    const char *name = slot_name(cause.op, slot);
    const char *ours = slot_text(cause.op, slot), *theirs = slot_text(cause.op->partner, slot);
    name_operation(frozen, cause.op, ROLE_RUNS);
    if (cause.difference->kind == PADDED_SIZE)
        return text_of("%s is %s in the eager run, and %s in the replays", name, theirs, ours);
    return text_of("%s is frozen: it changes to %s in the eager run, and replays still use %s",
                   name, theirs, ours);
}

static const char *describe_store(struct frozen *frozen, struct cause cause)
{
    const struct op *op = cause.op, *reader = cause.difference->reader;
    const struct slot slot = cause.difference->slot;
    const char *sizes =
        text_of("%s is %s with graphs, and %s in the eager run", slot_name(op, slot),
                slot_text(op, slot), slot_text(op->partner, slot));
    name_operation(frozen, op, ROLE_WRITES);
    if (reader && reader->partner)
        name_operation(frozen, reader->partner, ROLE_READS);
    if (reader)
        return text_of("a padding row is stored over a real row that is still in use: %s", sizes);
    return text_of("a padding row may be stored over a real row: %s", sizes);
}

/* `wanted` is our partner of the operation whose data the eager run reads. */
static const char *describe_address(struct frozen *frozen, struct cause cause, struct origin ours,
                                    struct origin theirs)
{
    const struct op *op = cause.op, *wanted = theirs.writer->partner;
    frozen->shifted = wanted == ours.writer;
    if (is_node(ours.copy)) {
        name_operation(frozen, ours.copy, ROLE_RUNS);
        name_operation(frozen, op, ROLE_READS);
        return "a copy's address is frozen: it changes in the eager run, and replays still use the "
               "old one";
    }
    if (is_node(wanted) && (!is_node(op) || (frozen->shifted && (int64_t)theirs.offset < 0))) {
        name_operation(frozen, wanted, ROLE_WRITES);
        name_operation(frozen, op, ROLE_READS);
        return text_of("%s's output is a stale pointer: it moves in the eager run, and replays "
                       "still write to the old address",
                       name_of(wanted));
    }
    const bool older = ours.writer && ours.writer->index < wanted->index;
    name_operation(frozen, op, ROLE_READS);
    name_operation(frozen, wanted, ROLE_WRITES);
    return text_of("%s is a stale pointer: the eager run reads what %s wrote, and replays read %s",
                   slot_name(op, cause.difference->slot), name_of(wanted),
                   frozen->shifted ? "another part of it"
                   : older         ? "older data"
                                   : "other data");
}

static const char *describe_data(struct frozen *frozen, struct cause cause,
                                 const struct compared_run *eager)
{
    const uint32_t position = cause.difference->slot.position;
    const struct origin ours = operand_at(cause.op, position)->origin;
    const struct origin theirs = operand_at(cause.op->partner, position)->origin;
    const enum difference_kind kind = cause.difference->kind;
    if (ours.writer)
        frozen->last_writer = ours.writer->operation;
    if (kind == FROZEN_ADDRESS)
        return describe_address(frozen, cause, ours, theirs);
    if (kind == MISSING_OPERATION) {
        name_eager_operation(frozen, eager, theirs.writer);
        name_operation(frozen, cause.op, ROLE_READS);
        return text_of("%s is missing from the replays: the eager run runs it before %s",
                       name_of(theirs.writer), name_of(cause.op));
    }
    name_operation(frozen, ours.writer, ROLE_WRITES);
    if (kind == EXTRA_OPERATION && !theirs.writer->partner) {
        name_eager_operation(frozen, eager, theirs.writer);
        return text_of("a branch is frozen: the eager run chooses %s in some steps, and replays "
                       "always run %s",
                       name_of(theirs.writer), name_of(ours.writer));
    }
    name_operation(frozen, cause.op, ROLE_READS);
    if (kind == EXTRA_OPERATION)
        return text_of("a branch is frozen: the eager run leaves out %s in some steps, and replays "
                       "always run it",
                       name_of(ours.writer));
    if (kind == FROZEN_UPLOAD)
        return "a graph's upload takes other data from the host than the eager run's does";
    frozen->by_itself = ours.writer->site == theirs.writer->partner->site;
    return text_of("%s overwrites %s's output before it is read",
                   frozen->by_itself ? "a later replay" : name_of(ours.writer),
                   name_of(theirs.writer));
}

static const char *effect_of(const struct op *read_back, const struct compared_run *run)
{
    const char *location = run->process->texts.items[read_back->task->location];
    size_t turn = 0;
    while (read_back->site->paired.items[turn] != read_back)
        turn++;
    return text_of("what the host reads back%s%s differs, in read-back %zu of %zu",
                   *location ? " at " : "", short_location(location), turn + 1,
                   read_back->site->paired.count);
}

struct frozen describe(struct cause cause, const struct compared_run *ours,
                       const struct compared_run *theirs)
{
    struct frozen frozen = {.finding = {.kind = FINDING_FROZEN,
                                        .level = cause.doubt ? LEVEL_POSSIBLE : LEVEL_ERROR,
                                        .doubt = cause.doubt,
                                        .process = ours->process,
                                        .count = cause.difference->count},
                            .kind = cause.difference->kind,
                            .effect = cause.read_back ? effect_of(cause.read_back, ours) : NULL};
    if (frozen.kind == PADDING_STORE)
        frozen.message = describe_store(&frozen, cause);
    else if (frozen.kind >= FROZEN_ADDRESS && frozen.kind <= MISSING_OPERATION)
        frozen.message = describe_data(&frozen, cause, theirs);
    else
        frozen.message = describe_number(&frozen, cause);
    return frozen;
}
