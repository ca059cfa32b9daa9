/* Puts a difference into words. */
#include "audit/recording/names.h"
#include "difference.h"

#include <inttypes.h>

static const char *ordinal(uint64_t number)
{
    static const char *const words[] = {"first", "second",  "third",  "fourth", "fifth",
                                        "sixth", "seventh", "eighth", "ninth"};
    static const char *const endings[] = {"th", "st", "nd", "rd"};
    if (number - 1 < LENGTH(words))
        return words[number - 1];
    const bool regular = number % 10 > 3 || number % 100 / 10 == 1;
    return text_of("%" PRIu64 "%s", number, endings[regular ? 0 : number % 10]);
}

static const char *name_of(const struct act *act)
{
    static const char *const nouns[] = {[ACT_MEMSET] = "a memset",
                                        [ACT_UPLOAD] = "an upload",
                                        [ACT_READ_BACK] = "a read-back",
                                        [ACT_MOVE] = "a copy"};
    return act->kind == ACT_KERNEL ? short_name(act->symbol) : nouns[act->kind];
}

static const char *argument_name(const struct act *act, uint32_t position)
{
    uint32_t number = 1;
    for (uint32_t i = 0; i < position; i++)
        number += act->task->arguments[i] == ',';
    return text_of("%s's %s argument", name_of(act), ordinal(number));
}

static const char *slot_name(const struct act *act, struct slot slot)
{
    static const char *const nouns[] = {
        [SLOT_GRID] = "grid", [SLOT_BLOCK] = "block", [SLOT_FILL] = "value", [SLOT_SIZE] = "size"};
    if (slot.kind != SLOT_ARGUMENT)
        return text_of("%s's %s", name_of(act), nouns[slot.kind]);
    const char *argument = argument_name(act, slot.position);
    return slot.bytes == slot.size ? argument
                                   : text_of("the word at byte %u of %s", slot.offset, argument);
}

static const char *dimensions(const uint32_t *sizes)
{
    if (sizes[2] > 1)
        return text_of("%u x %u x %u", sizes[0], sizes[1], sizes[2]);
    return sizes[1] > 1 ? text_of("%u x %u", sizes[0], sizes[1]) : text_of("%u", sizes[0]);
}

static const char *shown(const struct act *act, struct slot slot)
{
    const uint64_t value = slot_value(act, slot);
    if (slot.kind == SLOT_GRID || slot.kind == SLOT_BLOCK)
        return dimensions(slot.kind == SLOT_GRID ? act->task->grid : act->task->block);
    if (slot.type == TYPE_POINTER)
        return value ? "an address" : "null";
    if (slot.type == TYPE_UNSIGNED)
        return text_of("%" PRIu64, value);
    if (slot.type == TYPE_UNKNOWN && slot.bytes < 4)
        return text_of("0x%" PRIx64, value);
    if (slot.type == TYPE_SIGNED || (slot.type == TYPE_UNKNOWN && is_small(value, slot)))
        return text_of("%" PRId64, slot_integer(value, slot));
    return text_of("%.*g", slot.bytes == 8 ? 15 : 7, slot_real(value, slot));
}

/* An act of the direct run has no position in the run that is audited. */
static struct participant outsider(const struct traced_run *direct, const struct act *act)
{
    struct participant participant = participant_of(direct->process, act->operation, ROLE_RUNS);
    participant.graph = 0;
    participant.operation = (struct operation){0};
    return participant;
}

static void name_parties(struct frozen *frozen, struct participant first, struct participant second)
{
    frozen->finding.participants[0] = first;
    frozen->finding.participants[1] = second;
    frozen->finding.participant_count = 2;
}

static void describe_address(struct frozen *frozen, const struct difference *difference,
                             struct origin ours, const struct act *wanted)
{
    const struct process *process = frozen->finding.process;
    const struct act *act = difference->act;
    const struct participant reader = participant_of(process, act->operation, ROLE_READS),
                             writer = participant_of(process, wanted->operation, ROLE_WRITES);
    const bool shifted = wanted == ours.writer; /* the right data, at the wrong offset */
    const bool within =
        (int64_t)operand_at(act->partner, difference->slot.position)->origin.offset < 0;
    if (ours.mover && ours.mover->operation.node) {
        frozen->message =
            "a copy's addresses followed the step in the direct run, and not in the replays";
        name_parties(frozen, participant_of(process, ours.mover->operation, ROLE_RUNS), reader);
    } else if (wanted->operation.node && (!act->operation.node || (shifted && within))) {
        frozen->message = text_of("%s wrote its output for %s to one place in the direct run, and "
                                  "to another in the replays",
                                  name_of(wanted), name_of(act));
        name_parties(frozen, writer, reader);
    } else {
        const bool older = ours.writer && ours.writer->index < wanted->index;
        frozen->message = text_of(
            "%s led to what %s wrote in the direct run, and to %s in the replays",
            act->kind == ACT_KERNEL ? argument_name(act, difference->slot.position) : name_of(act),
            name_of(wanted),
            shifted ? "another part of it"
            : older ? "older data"
                    : "other data");
        name_parties(frozen, reader, writer);
    }
}

static void describe_data(struct frozen *frozen, const struct difference *difference,
                          const struct traced_run *direct)
{
    const struct process *process = frozen->finding.process;
    const struct act *act = difference->act;
    const struct origin ours = operand_at(act, difference->slot.position)->origin;
    const struct act *theirs = operand_at(act->partner, difference->slot.position)->origin.writer;
    const struct participant reader = participant_of(process, act->operation, ROLE_READS);
    if (difference->what == FROZEN_ADDRESS) {
        describe_address(frozen, difference, ours, theirs->partner);
        return;
    }
    if (difference->what == FROZEN_OMISSION) {
        frozen->message = text_of("%s ran ahead of %s in the direct run, and not in the replays",
                                  name_of(theirs), name_of(act));
        name_parties(frozen, outsider(direct, theirs), reader);
        return;
    }
    name_parties(frozen, participant_of(process, ours.writer->operation, ROLE_WRITES), reader);
    if (difference->what == FROZEN_OUTPUT) {
        frozen->message = text_of(
            "%s's output lasted until it was read in the direct run, and %s overwrote it%s",
            name_of(theirs),
            ours.writer->site == theirs->partner->site ? "a later replay" : name_of(ours.writer),
            ours.writer->site == theirs->partner->site ? "" : " in the replays");
    } else if (difference->what == FROZEN_UPLOAD) {
        frozen->message =
            "a graph's upload took other data from the host than the direct run's did";
    } else if (theirs->partner) {
        frozen->message =
            text_of("%s runs in every replay, and in only some steps of the direct run",
                    name_of(ours.writer));
    } else {
        frozen->message =
            text_of("the direct run chose %s in some steps, and the replays always run %s",
                    name_of(theirs), name_of(ours.writer));
        frozen->finding.participants[1] = outsider(direct, theirs);
    }
}

static const char *effect_of(const struct act *read_back, const struct traced_run *replayed)
{
    const char *location = replayed->process->texts.items[read_back->task->location];
    size_t turn = 0;
    while (read_back->site->paired.items[turn] != read_back)
        turn++;
    return text_of("What the host read back%s%s differs%s.", *location ? " at " : "",
                   short_location(location),
                   turn ? text_of(", the %s time", ordinal(turn + 1)) : "");
}

struct frozen describe(const struct difference *difference, const char *doubt,
                       const struct traced_run *replayed, const struct traced_run *direct)
{
    const struct act *act = difference->act;
    struct frozen frozen = {
        .finding = {.kind = FINDING_FROZEN,
                    .level = doubt ? LEVEL_POSSIBLE : LEVEL_ERROR,
                    .doubt = doubt,
                    .process = replayed->process,
                    .count = difference->count,
                    .participants = {participant_of(replayed->process, act->operation, ROLE_RUNS)},
                    .participant_count = 1},
        .what = difference->what,
        .effect = difference->read_back ? effect_of(difference->read_back, replayed) : NULL};
    if (difference->weight == SUSPECT || difference->weight == STALE)
        describe_data(&frozen, difference, direct);
    else
        frozen.message =
            text_of("%s was %s in the direct run and %s %s in the replays",
                    slot_name(act, difference->slot), shown(act->partner, difference->slot),
                    difference->follows ? "stayed" : "was", shown(act, difference->slot));
    return frozen;
}
