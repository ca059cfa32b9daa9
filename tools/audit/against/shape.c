#include "shape.h"

/* Widens `span` by the extent's bytes within `range`, counting from the range's start. */
static bool widen(struct interval *span, struct extent extent, struct interval range)
{
    const uint64_t pitch = extent.rows > 1 && extent.pitch ? extent.pitch : 1;
    if (extent.address >= range.high || !extent.rows || !extent.width)
        return false;
    const uint64_t end = extent.address + extent.width;
    const uint64_t first = end > range.low ? 0 : (range.low - end) / pitch + 1;
    uint64_t last = (range.high - 1 - extent.address) / pitch;
    last = last < extent.rows ? last : extent.rows - 1;
    if (first > last)
        return false;
    uint64_t low = extent.address + first * pitch, high = end + last * pitch;
    low = low > range.low ? low - range.low : 0;
    high = (high < range.high ? high : range.high) - range.low;
    span->low = span->high && span->low < low ? span->low : low;
    span->high = span->high > high ? span->high : high;
    return true;
}

/* An operand is taken to reach as far as the next one, or the end of its allocation. */
static struct interval range_of(const struct traced_run *run, const struct act *act,
                                uint64_t address)
{
    struct interval range = {address, allocation_at(run, address)->high};
    for (size_t i = 0; i < act->operands.count; i++) {
        const uint64_t other = act->operands.items[i].address;
        range.high = other > address && other < range.high ? other : range.high;
    }
    return range;
}

static struct shape *measure(const struct traced_run *run, const struct act *act,
                             const struct observed *observed)
{
    struct shape *shape = allocate(1, sizeof *shape);
    struct interval *ranges = allocate(act->operands.count + 1, sizeof *ranges);
    shape->whole = observed->tracing == FULLY_TRACED;
    shape->steady = !observed->atomic && !observed->fenced;
    shape->sized = true;
    for (size_t i = 0; i < act->operands.count; i++) {
        APPEND(shape->uses, (struct operand_use){.position = act->operands.items[i].position});
        ranges[i] = range_of(run, act, act->operands.items[i].address);
    }
    for (const struct touch *touch = observed->touches; touch; touch = touch->next) {
        const bool writes = touch->access == ACCESS_WRITE || touch->access == ACCESS_NEAR_WRITE;
        const bool updates = touch->access == ACCESS_ATOMIC;
        bool reached = false;
        for (size_t i = 0; i < shape->uses.count; i++) {
            if (!writes)
                widen(&shape->uses.items[i].read, touch->extent, ranges[i]);
            if (writes || updates)
                reached |= widen(&shape->uses.items[i].written, touch->extent, ranges[i]);
        }
        shape->indirect |= (writes || updates) && !reached;
    }
    return shape;
}

static uint64_t act_key(const struct shapes *shapes, const struct traced_run *run,
                        const struct act *act)
{
    return 2 * (uint64_t)act->index + (run == shapes->direct);
}

static uint64_t node_key(const struct act *act)
{
    return (uintptr_t)act->task;
}

/* Kernels of one name differ in which operands are the same, as when one works in place. */
static uint64_t launch_key(const struct act *act)
{
    uint64_t key = audit_key_with(act->key, act->detail);
    for (size_t i = 1; i < act->operands.count; i++)
        key = audit_key_with(key, act->operands.items[i].address == act->operands.items[0].address);
    return key;
}

static void learn(struct shapes *shapes, const struct traced_run *run)
{
    for (size_t i = 0; i < run->acts.count; i++) {
        const struct act *act = run->acts.items[i];
        const struct observed *observed = observed_of(run->process, act->operation);
        if (act->kind != ACT_KERNEL || observed->tracing == NOT_TRACED)
            continue;
        struct shape *shape = measure(run, act, observed);
        table_put(&shapes->of_acts, act_key(shapes, run, act), shape);
        table_put(&shapes->of_nodes, node_key(act), shape);
        table_put(&shapes->of_launches, launch_key(act), shape);
        table_put(&shapes->of_kernels, act->key, shape);
    }
}

struct shapes shapes_of(const struct traced_run *replayed, const struct traced_run *direct)
{
    struct shapes shapes = {.replayed = replayed, .direct = direct};
    learn(&shapes, direct);
    learn(&shapes, replayed);
    return shapes;
}

struct shape shape_for(const struct shapes *shapes, const struct traced_run *run,
                       const struct act *act)
{
    if (run == shapes->direct && act->partner)
        return shape_for(shapes, shapes->replayed, act->partner);
    const struct shape *shape = table_get(&shapes->of_acts, act_key(shapes, run, act));
    if (!shape && act->partner)
        shape = table_get(&shapes->of_acts, act_key(shapes, shapes->direct, act->partner));
    if (!shape)
        shape = table_get(&shapes->of_nodes, node_key(act));
    if (!shape)
        shape = table_get(&shapes->of_launches, launch_key(act));
    if (shape)
        return *shape;
    shape = table_get(&shapes->of_kernels, act->key);
    struct shape unsized = shape ? *shape : (struct shape){0};
    unsized.sized = false;
    return unsized;
}

bool is_seen_unread(const struct shapes *shapes, const struct traced_run *run,
                    const struct act *act, size_t operand)
{
    const struct shape *own = table_get(&shapes->of_acts, act_key(shapes, run, act));
    return own && own->whole && !own->uses.items[operand].read.high;
}
