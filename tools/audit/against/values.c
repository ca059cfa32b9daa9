/* Compares the numbers that a site's acts were given with their partners'. */
#include "difference.h"

#include <math.h>
#include <string.h>

enum { SMALL = 1 << 28, SMALL_STRUCT = 16 };

uint64_t slot_value(const struct act *act, struct slot slot)
{
    const struct task *task = act->task;
    switch (slot.kind) {
    case SLOT_GRID:
        return task->grid[slot.index];
    case SLOT_BLOCK:
        return task->block[slot.index];
    case SLOT_FILL:
        return task->value;
    case SLOT_SIZE:
        return task->to.width * task->to.rows;
    default: {
        const uint64_t value = number_at(task->arguments + slot.position, slot.bytes);
        return slot.type == TYPE_POINTER ? value != 0 : value;
    }
    }
}

int64_t slot_integer(uint64_t value, struct slot slot)
{
    const uint64_t sign = UINT64_C(1) << (8 * slot.bytes - 1);
    return (int64_t)((value ^ sign) - sign);
}

double slot_real(uint64_t value, struct slot slot)
{
    const union {
        uint64_t bits;
        double real;
    } wide = {value};
    const union {
        uint32_t bits;
        float real;
    } narrow = {(uint32_t)value};
    return slot.bytes == 8 ? wide.real : narrow.real;
}

bool is_small(uint64_t value, struct slot slot)
{
    const int64_t integer = slot_integer(value, slot);
    return integer > -SMALL && integer < SMALL;
}

static bool looks_like_a_number(uint64_t value, struct slot slot)
{
    const double size = fabs(slot_real(value, slot));
    return slot.type != TYPE_UNKNOWN || is_small(value, slot) || (size > 1e-12 && size < 1e12);
}

/* Whether `larger` could be `value` with padding. */
static bool pads(uint64_t larger, uint64_t value, struct slot slot)
{
    if (slot.type == TYPE_REAL || slot.kind == SLOT_FILL || larger < value)
        return false;
    return slot.type == TYPE_UNKNOWN ? slot.bytes >= 4 && larger < SMALL
                                     : slot_integer(larger, slot) >= 0;
}

/* Addresses are compared by the data that they lead to, and not here. */
static bool is_comparable(const struct act *act, struct slot slot)
{
    const uint32_t word = slot.position - 2 * (slot.offset % 8);
    return slot.kind != SLOT_ARGUMENT || slot.type != TYPE_UNKNOWN ||
           (!operand_at(act, word) && !operand_at(act->partner, word));
}

/* How a slot behaved over a site's acts. */
struct behaviour {
    size_t unequal, changes; /* between the runs; from one direct act to the next */
    bool follows, padded, numeric;
    bool like_a_pointer; /* the low half of one to the host's memory */
};

static struct behaviour behaviour_of(const struct site *site, struct slot slot)
{
    struct behaviour behaviour = {
        .padded = true, .numeric = true, .like_a_pointer = slot.offset % 8 == 0};
    uint64_t our_last = 0, their_last = 0;
    for (size_t i = 0; i < site->paired.count; i++) {
        const struct act *act = site->paired.items[i];
        const uint64_t ours = slot_value(act, slot), theirs = slot_value(act->partner, slot);
        if (ours != theirs && !is_comparable(act, slot))
            return (struct behaviour){0};
        behaviour.unequal += ours != theirs;
        behaviour.changes += i > 0 && theirs != their_last;
        behaviour.follows |= i > 0 && theirs != their_last && ours == our_last;
        behaviour.padded &= pads(ours, theirs, slot);
        behaviour.numeric &= looks_like_a_number(ours, slot) && looks_like_a_number(theirs, slot);
        behaviour.like_a_pointer &= ours != theirs && theirs % 8 == 0 && theirs > UINT16_MAX;
        our_last = ours;
        their_last = theirs;
    }
    return behaviour;
}

/* Fills in the weight, or returns false for what is most likely litter in a struct's padding. */
static bool weigh(const struct site *site, struct behaviour behaviour,
                  struct difference *difference)
{
    const struct slot slot = difference->slot;
    const bool in_graph = site->paired.items[0]->operation.node != 0;
    const bool whole = slot.bytes == slot.size &&
                       (slot.type != TYPE_UNKNOWN || (slot.bytes > 1 && behaviour.numeric));
    const bool steady = slot.size <= SMALL_STRUCT && !behaviour.like_a_pointer && slot.bytes == 4 &&
                        behaviour.numeric && behaviour.changes >= 2 &&
                        behaviour.changes + 1 == site->paired.count;
    difference->follows = behaviour.follows && in_graph;
    if (behaviour.padded) {
        difference->weight = whole ? PADDING : RESHAPING;
        difference->what = FROZEN_PADDING;
        difference->excuse =
            "the replays use larger sizes, and padding can change a result innocently";
        return whole || behaviour.follows;
    }
    if (difference->follows && (whole || steady)) {
        difference->weight = PLAIN_VALUE;
        return true;
    }
    if (whole) {
        difference->excuse = "the runs also differ in a number that is not frozen, such as a seed";
        return true;
    }
    difference->weight = BURIED;
    return difference->follows && behaviour.changes >= 2 && behaviour.numeric;
}

static void compare_slot(struct differences *all, const struct site *site, struct slot slot)
{
    const struct behaviour behaviour = behaviour_of(site, slot);
    struct difference difference = {
        .slot = slot,
        .what = slot.kind == SLOT_GRID || slot.kind == SLOT_BLOCK ? FROZEN_GRID : FROZEN_ARGUMENT};
    if (!behaviour.unequal || !weigh(site, behaviour, &difference))
        return;
    const uint64_t key = audit_key_with(audit_key_with(slot.kind, slot.index), slot.offset);
    for (size_t i = 0; i < site->paired.count; i++) {
        struct act *act = site->paired.items[i];
        const uint64_t ours = slot_value(act, slot), theirs = slot_value(act->partner, slot);
        if (ours != theirs) /* that a size does no harm when too large says nothing of too small */
            mark_act(all, act,
                     audit_key_with(key, slot.bytes == slot.size && pads(ours, theirs, slot)),
                     difference);
    }
}

static int type_called(const char *name)
{
    const char *last_word = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    if (*name && name[strlen(name) - 1] == '*')
        return TYPE_POINTER;
    if (is_one_of(name, "float double"))
        return TYPE_REAL;
    if (!is_one_of(last_word, "bool char short int long"))
        return TYPE_UNKNOWN;
    return strncmp(name, "unsigned", 8) == 0 ? TYPE_UNSIGNED : TYPE_SIGNED;
}

/* Whether all the acts and their partners have arguments, and of the same sizes. */
static bool have_like_arguments(const struct site *site)
{
    const char *first = site->paired.items[0]->task->arguments;
    const size_t length = first ? strlen(first) : 0;
    for (size_t i = 0; i < site->paired.count; i++) {
        const char *ours = site->paired.items[i]->task->arguments,
                   *theirs = site->paired.items[i]->partner->task->arguments;
        if (!ours || !theirs || strlen(ours) != length || strlen(theirs) != length)
            return false;
    }
    return true;
}

static void compare_arguments(struct differences *all, const struct site *site,
                              struct strings types)
{
    const char *arguments = site->paired.items[0]->task->arguments;
    for (uint32_t index = 0, at = 0, end; arguments[at];
         index++, at = end + (arguments[end] == ',')) {
        end = at + (uint32_t)strcspn(arguments + at, ",");
        const uint32_t size = (end - at) / 2;
        const int type =
            index < types.count && size <= 8 ? type_called(types.items[index]) : TYPE_UNKNOWN;
        /* With no signature, 8 bytes that do not read as one number may be a struct of two. */
        const struct slot whole = {SLOT_ARGUMENT, type, index, at, size, 0, size};
        const bool is_wide = size == 8 && (type != TYPE_UNKNOWN ||
                                           (types.count == 0 && behaviour_of(site, whole).numeric));
        const uint32_t word = is_wide ? 8 : 4;
        for (uint32_t offset = 0; offset < size; offset += word)
            compare_slot(all, site,
                         (struct slot){SLOT_ARGUMENT, type, index, at + 2 * offset,
                                       size - offset < word ? size - offset : word, offset, size});
    }
}

void compare_values(struct differences *all, const struct site *site, struct strings types)
{
    const struct act *first = site->paired.items[0];
    struct slot slot = {.type = TYPE_UNSIGNED, .bytes = 8, .size = 8};
    if (first->kind == ACT_KERNEL) {
        if (have_like_arguments(site))
            compare_arguments(all, site, types);
        for (slot.kind = SLOT_GRID; slot.kind <= SLOT_BLOCK; slot.kind++)
            for (slot.index = 0; slot.index < 3; slot.index++)
                compare_slot(all, site, slot);
    } else if (first->operation.node) {
        for (slot.kind = SLOT_FILL; slot.kind <= SLOT_SIZE; slot.kind++)
            compare_slot(all, site, slot);
    }
}
