/* Compares the data that partners read, by where it came from. */
#include "difference.h"

#include <string.h>

static const char OTHER_KERNELS[] = "the run with graphs also has kernels that the eager run lacks";
static const char OTHER_UPLOADS[] = "the two runs also upload different data";
static const char UNKNOWN_UPLOAD[] = "the data of an upload was not recorded";
static const char VALUE_IN_MEMORY[] =
    "a node also reads from memory what the eager run passes by value";
static const char OTHER_DATA[] =
    "the runs also read different data elsewhere, as they do after a warm-up";

struct difference *add_difference(struct hash_table *known, struct op *op, uint64_t key,
                                  struct difference difference)
{
    key = audit_key_with(audit_key_with((uintptr_t)op->site, difference.kind), key);
    struct difference *shared = table_get(known, key);
    if (!shared) {
        shared = memcpy(allocate(1, sizeof difference), &difference, sizeof difference);
        table_put(known, key, shared);
    }
    shared->count++;
    APPEND(op->differences, shared);
    return shared;
}

static struct difference *add_harmless(struct hash_table *known, struct op *op, const char *reason)
{
    return add_difference(known, op, (uintptr_t)reason,
                          (struct difference){.kind = HARMLESS, .reason = reason});
}

/* Any word with this address will do, since a struct's unused bytes often repeat a real pointer. */
static bool partner_has(const struct op *op, const struct operand *operand)
{
    if (operand_at(op->partner, operand->position))
        return true;
    for (size_t i = 0; i < op->operands.count; i++)
        if (op->operands.items[i].address == operand->address &&
            operand_at(op->partner, op->operands.items[i].position))
            return true;
    return false;
}

bool takes_values_from_memory(const struct site *site)
{
    for (size_t i = 0; i < site->paired.count; i++) {
        const struct op *op = site->paired.items[i];
        bool does = false;
        for (size_t j = 0; j < op->operands.count && !does; j++)
            does = op->operands.items[j].is_read && !partner_has(op, &op->operands.items[j]);
        if (!does)
            return false;
    }
    return true;
}

static bool are_unlike_uploads(const struct op *ours, const struct op *theirs)
{
    return ours && theirs && ours->partner == theirs && ours->kind == OP_UPLOAD &&
           ours->observed->hashed && theirs->observed->hashed && ours->detail != theirs->detail;
}

/* A writer stands for its partner, and for any operation that did the same to the same data. */
static bool is_same_data(struct origin ours, struct origin theirs)
{
    if (!ours.writer || !theirs.writer)
        return ours.writer == theirs.writer;
    if (ours.offset != theirs.offset || are_unlike_uploads(ours.writer, theirs.writer))
        return false;
    return ours.writer->version == theirs.writer->version ||
           (ours.writer->partner && ours.writer->partner->version == theirs.writer->version);
}

static uint64_t version_of(struct origin origin)
{
    return audit_key_with(origin.writer ? origin.writer->version : 0, origin.offset);
}

/* Whether the eager run's data has changed since the site's last operation, and ours has not. */
static bool follows_the_step(const struct op *last, const struct operand *operand,
                             struct origin theirs)
{
    const struct origin ours = operand->origin;
    const struct operand *our_last = last ? operand_at(last, operand->position) : NULL;
    const struct operand *their_last = last ? operand_at(last->partner, operand->position) : NULL;
    if (!our_last || !their_last || !their_last->origin.writer ||
        our_last->origin.offset != ours.offset)
        return false;
    const bool moves_along =
        theirs.offset != their_last->origin.offset && theirs.writer->partner == ours.writer;
    return moves_along || (version_of(ours) == version_of(our_last->origin) &&
                           version_of(theirs) != version_of(their_last->origin));
}

/* Whether `wanted` did write where the operand reads, and a later node wrote over it. */
static bool was_overwritten(const struct operand *operand, const struct op *wanted, uint64_t offset)
{
    const struct origin ours = operand->origin;
    if (!is_node(ours.writer) || ours.writer->index < wanted->index)
        return false;
    if (ours.writer->site == wanted->site)
        return ours.writer != wanted && ours.offset == offset;
    for (size_t i = 0; i < wanted->operands.count && !ours.copy; i++)
        if (wanted->operands.items[i].address + offset == operand->address)
            return true;
    return false;
}

/* Why the operation reads other data than its partner. It is HARMLESS if no graph is the reason. */
static enum difference_kind kind_of(const struct op *op, const struct operand *operand,
                                    struct origin theirs)
{
    if (!theirs.writer)
        return HARMLESS;
    const struct op *writer = operand->origin.writer, *wanted = theirs.writer->partner;
    if (are_unlike_uploads(writer, theirs.writer))
        return is_node(writer) ? FROZEN_UPLOAD : HARMLESS;
    if (is_node(writer) && !writer->partner)
        return writer->site->paired.count > 0 ? EXTRA_OPERATION : HARMLESS;
    if (!is_node(op) && !is_node(writer) && !is_node(wanted) && !is_node(operand->origin.copy))
        return HARMLESS;
    if (!wanted)
        return MISSING_OPERATION;
    return was_overwritten(operand, wanted, theirs.offset) ? OVERWRITTEN_OUTPUT : FROZEN_ADDRESS;
}

static void compare_operand(struct hash_table *known, struct op *op, const struct op *last,
                            const struct operand *operand)
{
    const struct operand *other = operand_at(op->partner, operand->position);
    if (!partner_has(op, operand))
        add_harmless(known, op, VALUE_IN_MEMORY);
    if (!other || !other->is_read || is_same_data(operand->origin, other->origin))
        return;
    const struct origin ours = operand->origin, theirs = other->origin;
    const bool uploads = are_unlike_uploads(ours.writer, theirs.writer);
    const struct difference found = {.kind = kind_of(op, operand, theirs),
                                     .slot.position = operand->position,
                                     .reason = uploads ? OTHER_UPLOADS : OTHER_DATA};
    if (found.kind == HARMLESS) {
        add_harmless(known, op, found.reason);
        return;
    }
    struct difference *difference = add_difference(known, op, operand->position, found);
    if (found.kind == OVERWRITTEN_OUTPUT) /* by the next replay: only the eager output moved on */
        difference->follows |= ours.writer->site == theirs.writer->partner->site;
    else
        difference->follows |= follows_the_step(last, operand, theirs);
}

static bool reads_anything(const struct op *op)
{
    for (size_t i = 0; i < op->operands.count; i++)
        if (op->operands.items[i].is_read)
            return true;
    return false;
}

static void compare_site(struct hash_table *known, const struct site *site)
{
    for (size_t i = 0; i < site->paired.count; i++) {
        struct op *op = site->paired.items[i];
        for (size_t j = 0; j < op->operands.count; j++)
            if (op->operands.items[j].is_read)
                compare_operand(known, op, i ? site->paired.items[i - 1] : NULL,
                                &op->operands.items[j]);
    }
}

void compare_data(struct hash_table *known, const struct compared_run *ours,
                  const struct compared_run *theirs)
{
    struct hash_table eager_kernels = {0};
    for (size_t i = 0; i < theirs->ops.count; i++)
        table_put(&eager_kernels, theirs->ops.items[i]->key, theirs->ops.items[i]);
    for (size_t i = 0; i < ours->ops.count; i++) {
        struct op *op = ours->ops.items[i];
        /* What a device copy moves is compared where it is used. */
        if (op->partner && op == op->site->paired.items[0] && op->kind != OP_DEVICE_COPY)
            compare_site(known, op->site);
        const bool hashed = op->observed->hashed && (!op->partner || op->partner->observed->hashed);
        if (op->kind == OP_UPLOAD && !hashed)
            add_harmless(known, op, UNKNOWN_UPLOAD);
        if (op->kind == OP_KERNEL && !table_get(&eager_kernels, op->key))
            add_harmless(known, op, OTHER_KERNELS)->rounds |= reads_anything(op);
    }
}
