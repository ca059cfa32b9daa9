/*
 * A `gap` line stands for operations that the collector dropped, since they only repeated earlier
 * work. It becomes one opaque operation, between two waits for every device. So no check concludes
 * anything across it. Operations and events after it are numbered again, with no holes.
 */
#include "reading.h"

#include "audit/containers/lower_bound.h"

uint64_t next_op_number(const struct reading *reading)
{
    const size_t next = reading->process->submissions.count;
    if (!reading->gaps.count)
        return next;
    const struct gap last = reading->gaps.items[reading->gaps.count - 1];
    return (uint64_t)last.last_number + (next - last.op);
}

uint32_t take_op(struct reading *reading, const char *what, bool *dropped)
{
    const uint32_t number = take_defined(reading, what, next_op_number(reading));
    const size_t low = LOWER_BOUND(reading->gaps.items, reading->gaps.count, last_number, number);
    const struct gap before = low ? reading->gaps.items[low - 1] : (struct gap){0};
    const uint32_t op = before.op + (number - before.last_number);
    *dropped = low < reading->gaps.count && op >= reading->gaps.items[low].op;
    return *dropped ? reading->gaps.items[low].op : op;
}

uint32_t take_event(struct reading *reading)
{
    uint32_t *count = &reading->process->event_count;
    const bool has_holes = reading->gaps.count > 0;
    const uint32_t number =
        take_number(&reading->fields, "the event", 1, has_holes ? UINT32_MAX : *count + 1);
    if (!has_holes || number <= reading->events_before_gaps) {
        *count += number > *count;
        return number;
    }
    if (!audit_table_get(&reading->later_events, number))
        table_put_number(&reading->later_events, number, ++*count);
    return (uint32_t)audit_table_get(&reading->later_events, number);
}

static void wait_for_devices(struct reading *reading)
{
    for (uint32_t device = 1; device < reading->process->devices.count; device++)
        add_fact(reading,
                 (struct fact){.kind = FACT_WAITED, .waited = WAITED_DEVICE, .number = device});
}

void read_gap(struct reading *reading)
{
    enum { MAX_DEVICES = 64 };
    static const struct stored_task anything = {.task.kind = TASK_OPAQUE};
    struct process *process = reading->process;
    const uint64_t first = next_op_number(reading);
    const uint64_t last =
        take_number(&reading->fields, "the last operation", first, UINT32_MAX - 1);
    const uint64_t launches = take_number(&reading->fields, "the launches", 0, last - first + 1);
    const uint64_t kernels =
        take_number(&reading->fields, "the kernels", 0, last - first + 1 - launches);
    if (process->streams.count < 2 || process->devices.count > MAX_DEVICES + 1)
        refuse(&reading->fields, "a gap needs a stream, and at most %d devices", MAX_DEVICES);
    if (reading->fields.problem)
        return;

    if (!reading->gaps.count)
        reading->events_before_gaps = process->event_count;
    audit_table_free(&reading->heeded);
    const uint32_t op = (uint32_t)process->submissions.count;
    APPEND(reading->gaps, ((struct gap){op, (uint32_t)last}));
    struct submission *stand_in = slab_take(&reading->slab, sizeof *stand_in);
    *stand_in = (struct submission){.line = reading->line, .stream = 1, .task = &anything.task};
    APPEND(process->submissions, stand_in);
    wait_for_devices(reading);
    add_fact(reading, (struct fact){.kind = FACT_SUBMISSION, .number = op});
    wait_for_devices(reading);

    process->dropped.gaps++;
    process->dropped.launches += launches;
    process->dropped.kernels += kernels;
    add_note(reading, NOTE_UNSEEN, "the middle of a long run of work that only repeated itself");
}
