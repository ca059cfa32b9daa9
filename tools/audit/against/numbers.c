/*
 * Compares the numbers that partners are given, over all the operations of a site.
 *
 *   eager run   28  29  30  31  32  33
 *   replays     64  64  64  64  64  64    padded: never smaller
 *   replays     32  32  32  32  32  32    frozen: it stays while the eager one changes
 *
 * A launcher also derives numbers from a size, such as a reciprocal or a count of splits, and
 * padding can make those smaller. So a change counts only in a step in which no padded size of the
 * same operation changes.
 */
#include "audit/recording/digits.h"
#include "audit/recording/names.h"
#include "difference.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { LARGEST_USUAL_INTEGER = 1 << 28, SMALL_STRUCT = 24 };

struct slots {
    struct slot *items;
    size_t count;
};

static uint64_t value_of(const struct op *op, struct slot slot)
{
    const struct task *task = op->task;
    if (slot.kind == SLOT_GRID || slot.kind == SLOT_BLOCK)
        return (slot.kind == SLOT_GRID ? task->grid : task->block)[slot.index];
    if (slot.kind != SLOT_ARGUMENT)
        return slot.kind == SLOT_FILL ? task->value : task->to.width * task->to.rows;
    const uint64_t value = little_endian(task->arguments + slot.position, slot.bytes);
    return slot.type == TYPE_POINTER ? value != 0 : value;
}

static int64_t as_integer(uint64_t value, struct slot slot)
{
    const uint64_t sign = UINT64_C(1) << (8 * slot.bytes - 1);
    return (int64_t)((value ^ sign) - sign);
}

static double as_real(uint64_t value, struct slot slot)
{
    const uint32_t low_half = (uint32_t)value;
    double wide;
    float narrow;
    memcpy(&wide, &value, sizeof wide);
    memcpy(&narrow, &low_half, sizeof narrow);
    return slot.bytes == 8 ? wide : narrow;
}

static bool is_usual_integer(uint64_t value, struct slot slot)
{
    const int64_t integer = as_integer(value, slot);
    return integer > -LARGEST_USUAL_INTEGER && integer < LARGEST_USUAL_INTEGER;
}

static bool looks_like_a_number(uint64_t value, struct slot slot)
{
    const double size = fabs(as_real(value, slot));
    return slot.type != TYPE_UNKNOWN || is_usual_integer(value, slot) ||
           (size > 1e-12 && size < 1e12);
}

/* Whether `larger` could be the size `value` with padding. */
static bool pads(uint64_t larger, uint64_t value, struct slot slot)
{
    if (slot.type == TYPE_REAL || slot.kind == SLOT_FILL || larger < value)
        return false;
    return slot.type == TYPE_UNKNOWN ? slot.bytes >= 4 && larger < LARGEST_USUAL_INTEGER
                                     : as_integer(larger, slot) >= 0;
}

const char *slot_text(const struct op *op, struct slot slot)
{
    const uint64_t value = value_of(op, slot);
    if (slot.kind == SLOT_GRID || slot.kind == SLOT_BLOCK) {
        const uint32_t *sizes = slot.kind == SLOT_GRID ? op->task->grid : op->task->block;
        if (sizes[2] > 1)
            return text_of("%u x %u x %u", sizes[0], sizes[1], sizes[2]);
        return sizes[1] > 1 ? text_of("%u x %u", sizes[0], sizes[1]) : text_of("%u", sizes[0]);
    }
    if (slot.type == TYPE_POINTER)
        return value ? "an address" : "null";
    if (slot.type == TYPE_UNSIGNED)
        return text_of("%" PRIu64, value);
    if (slot.type == TYPE_UNKNOWN && slot.bytes < 4)
        return text_of("0x%" PRIx64, value);
    if (slot.type == TYPE_SIGNED || (slot.type == TYPE_UNKNOWN && is_usual_integer(value, slot)))
        return text_of("%" PRId64, as_integer(value, slot));
    return text_of("%.*g", slot.bytes == 8 ? 15 : 7, as_real(value, slot));
}

/* What one slot did over a site's operations. */
struct history {
    bool unequal; /* in some step */
    size_t equal; /* steps before the first such one */
    bool padded;  /* in every step, or equal */
    bool numeric; /* every value looks like a number */
    size_t lags;  /* steps in which only the eager value changed, and no padded size did */
};

/* A pointer is compared by the data that it leads to, and not here. */
static bool is_in_pointer(const struct op *op, struct slot slot)
{
    const uint32_t word = slot.position - 2 * (slot.offset % 8);
    return slot.kind == SLOT_ARGUMENT && slot.type == TYPE_UNKNOWN &&
           (operand_at(op, word) || operand_at(op->partner, word));
}

static struct history history_of(const struct site *site, struct slot slot)
{
    struct history history = {.padded = true, .numeric = true};
    uint64_t our_last = 0, their_last = 0;
    for (size_t i = 0; i < site->paired.count; i++) {
        const struct op *op = site->paired.items[i];
        const uint64_t ours = value_of(op, slot), theirs = value_of(op->partner, slot);
        if (ours != theirs && is_in_pointer(op, slot))
            return (struct history){0};
        history.unequal |= ours != theirs;
        history.equal += !history.unequal;
        history.padded &= pads(ours, theirs, slot);
        history.numeric &= looks_like_a_number(ours, slot) && looks_like_a_number(theirs, slot);
        history.lags += i > 0 && theirs != their_last && ours == our_last && !op->resized;
        our_last = ours;
        their_last = theirs;
    }
    return history;
}

static void note_resizing(const struct site *site, struct slot slot)
{
    const struct history history = history_of(site, slot);
    for (size_t i = 1; history.unequal && history.padded && i < site->paired.count; i++)
        site->paired.items[i]->resized |= value_of(site->paired.items[i]->partner, slot) !=
                                          value_of(site->paired.items[i - 1]->partner, slot);
}

static bool is_small_argument(struct slot slot)
{
    return slot.kind == SLOT_ARGUMENT && slot.size <= SMALL_STRUCT;
}

static bool has_fewer_threads(const struct task *ours, const struct task *theirs)
{
    return memcmp(ours->block, theirs->block, sizeof ours->block) == 0 &&
           (double)ours->grid[0] * ours->grid[1] * ours->grid[2] <
               (double)theirs->grid[0] * theirs->grid[1] * theirs->grid[2];
}

/*
 * PyTorch passes a Python number in a small struct. But structs also have unused bytes, which hold
 * old pointers and counters. Those are seldom the same in two processes for more than one step.
 * Returns false for what is most likely such bytes.
 */
static bool classify(const struct site *site, struct history history, struct difference *difference)
{
    const struct slot slot = difference->slot;
    const bool is_plain = slot.type != TYPE_UNKNOWN || (slot.bytes > 1 && history.numeric);
    difference->follows = history.lags > 0 && is_node(site->paired.items[0]);
    if (slot.bytes < slot.size || !is_plain) {
        const bool is_small = is_small_argument(slot) && slot.bytes == 4;
        const bool always_changes = history.lags >= 2 && history.lags + 1 == site->paired.count;
        const bool is_scalar = is_small && history.equal >= (always_changes ? 1 : 2);
        difference->kind = is_scalar ? FROZEN_NUMBER : FROZEN_MEMBER;
        difference->may_be_unused = history.equal < 2;
        return difference->follows && history.numeric && !history.padded &&
               (is_scalar || history.lags >= 2);
    }
    if (history.padded) {
        difference->kind = PADDED_SIZE;
        difference->reason = "the replays use larger sizes, and padding can change the rounding";
        difference->rounds = true;
    } else if (difference->follows) {
        const bool is_shape = slot.kind == SLOT_GRID || slot.kind == SLOT_BLOCK;
        difference->kind = is_shape ? FROZEN_GRID : FROZEN_NUMBER;
    } else {
        difference->kind = HARMLESS;
        difference->reason = "the runs also differ in a number that is not frozen, such as a seed";
    }
    return true;
}

/*
 * A replay leaves work out if an argument that changes in most steps is too small, and so is its
 * grid. A kernel may ignore an argument, or loop over a small grid, but both together are a frozen
 * size.
 */
static void compare_slot(struct hash_table *known, const struct site *site, struct slot slot)
{
    const struct history history = history_of(site, slot);
    struct difference difference = {.slot = slot};
    if (!history.unequal || !classify(site, history, &difference))
        return;
    const bool is_running_size = difference.kind == FROZEN_NUMBER && slot.bytes == slot.size &&
                                 history.lags >= 2 && 2 * history.lags >= site->paired.count;
    const uint64_t key = audit_key_with(audit_key_with(slot.kind, slot.index), slot.offset);
    for (size_t i = 0; i < site->paired.count; i++) {
        struct op *op = site->paired.items[i];
        const uint64_t ours = value_of(op, slot), theirs = value_of(op->partner, slot);
        if (ours == theirs)
            continue;
        difference.cuts_work = is_running_size && pads(theirs, ours, slot) &&
                               has_fewer_threads(op->task, op->partner->task);
        /* That a size does no harm when it is too large says nothing of when it is too small. */
        const bool too_large = slot.bytes == slot.size && pads(ours, theirs, slot);
        add_difference(known, op, audit_key_with(key, 2U * too_large + difference.cuts_work),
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

static bool has_arguments_of_length(const struct op *op, size_t length)
{
    return op->task->arguments && !op->task->abridged && strlen(op->task->arguments) == length;
}

/* Most words never do, so this spares history_of() most of its work. */
static bool ever_differs(const struct site *site, struct slot slot)
{
    for (size_t i = 0; i < site->paired.count; i++) {
        const struct op *op = site->paired.items[i];
        if (memcmp(op->task->arguments + slot.position,
                   op->partner->task->arguments + slot.position, 2 * (size_t)slot.bytes) != 0)
            return true;
    }
    return false;
}

static void add_argument_slots(struct slots *slots, const struct site *site, struct strings types)
{
    const char *arguments = site->paired.items[0]->task->arguments;
    for (size_t i = 0; i < site->paired.count; i++)
        if (!arguments || !has_arguments_of_length(site->paired.items[i], strlen(arguments)) ||
            !has_arguments_of_length(site->paired.items[i]->partner, strlen(arguments)))
            return;
    for (uint32_t index = 0, at = 0, end; arguments[at];
         index++, at = end + (arguments[end] == ',')) {
        end = at + (uint32_t)strcspn(arguments + at, ",");
        const uint32_t size = (end - at) / 2;
        const int type =
            index < types.count && size <= 8 ? type_called(types.items[index]) : TYPE_UNKNOWN;
        struct slot slot = {SLOT_ARGUMENT, type, index, at, size, 0, size};
        /* With no signature, 8 bytes that do not read as one number may be a struct of two. */
        const bool is_wide = size == 8 && (type != TYPE_UNKNOWN ||
                                           (types.count == 0 && history_of(site, slot).numeric));
        for (const uint32_t word = is_wide ? 8 : 4; slot.offset < size; slot.offset += word) {
            slot.position = at + 2 * slot.offset;
            slot.bytes = size - slot.offset < word ? size - slot.offset : word;
            if (ever_differs(site, slot))
                APPEND(*slots, slot);
        }
    }
}

static void compare_site(struct hash_table *known, const struct site *site, struct strings types)
{
    const struct op *first = site->paired.items[0];
    struct slots slots = {0};
    struct slot slot = {.type = TYPE_UNSIGNED, .bytes = 8, .size = 8};
    if (first->kind == OP_KERNEL) {
        add_argument_slots(&slots, site, types);
        for (slot.kind = SLOT_GRID; slot.kind <= SLOT_BLOCK; slot.kind++)
            for (slot.index = 0; slot.index < 3; slot.index++)
                APPEND(slots, slot);
    } else if (is_node(first)) {
        for (slot.kind = SLOT_FILL; slot.kind <= SLOT_SIZE; slot.kind++)
            APPEND(slots, slot);
    }
    for (size_t i = 0; i < slots.count; i++)
        if (slots.items[i].bytes == slots.items[i].size)
            note_resizing(site, slots.items[i]);
    for (size_t i = 0; i < slots.count; i++)
        if (is_small_argument(slots.items[i]))
            compare_slot(known, site, slots.items[i]);

    /*
     * A library keeps its sizes in a large struct, and derives its grid from them. These come
     * second, since a counter in unused bytes can look padded too, and must not hide a small
     * argument.
     */
    for (size_t i = 0; i < slots.count; i++)
        if (slots.items[i].size > SMALL_STRUCT)
            note_resizing(site, slots.items[i]);
    for (size_t i = 0; i < slots.count; i++)
        if (!is_small_argument(slots.items[i]))
            compare_slot(known, site, slots.items[i]);
}

void compare_numbers(struct hash_table *known, const struct compared_run *ours)
{
    struct hash_table signatures = {0};
    for (size_t i = 0; i < ours->ops.count; i++) {
        const struct op *op = ours->ops.items[i];
        if (!op->partner || op != op->site->paired.items[0] || takes_values_from_memory(op->site))
            continue;
        struct strings *types = table_get(&signatures, op->key);
        if (!types) {
            types = allocate(1, sizeof *types);
            *types = parameter_types(op->symbol);
            table_put(&signatures, op->key, types);
        }
        compare_site(known, op->site, *types);
    }
}
