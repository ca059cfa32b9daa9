/* Starts the collector, and records the host's calls. */
#include "observer.h"

#include "audit/collect/empty_function.h"
#include "audit/collect/guards.h"
#include "audit/collect/host_memory.h"
#include "audit/collect/locations.h"
#include "audit/collect/queries.h"
#include "audit/collect/tracing.h"
#include "audit/collect/transfers.h"
#include "audit/reorder/model/model_holds.h"
#include "model/block.h"
#include "model/observe.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of the <<<>>> whose launch is being made, or 0. */
static uint32_t launch_location;

static bool host_function_queued, in_batch;
static uint32_t batch_start; /* its first operation, or 0 */

static void chevrons(void)
{
    launch_location = audit_caller();
}

static uint32_t location_of(const struct work *work)
{
    return work->kind == WORK_KERNEL && launch_location ? launch_location : audit_caller();
}

static void allocated(const void *base, size_t size, enum memory_kind kind)
{
    audit_line("memory %s %" PRIxPTR " %zu %u",
               kind == MEMORY_PINNED    ? "pinned"
               : kind == MEMORY_MANAGED ? "managed"
                                        : "device",
               (uintptr_t)base, size, audit_caller());
    if (kind == MEMORY_MANAGED)
        audit_once("unseen the host's own accesses to managed memory");
    if (kind == MEMORY_MANAGED)
        audit_add_host_memory((uintptr_t)base, size, HOST_MANAGED);
    else if (kind == MEMORY_PINNED)
        audit_add_host_memory((uintptr_t)base, size,
                              model_block_at(base)->registered ? HOST_REGISTERED : HOST_OWN_PAGES);
}

static void freed(const void *base, size_t size)
{
    audit_forget_sources((uintptr_t)base, size);
    audit_lift_within((uintptr_t)base, size);
    audit_remove_host_memory((uintptr_t)base);
    audit_line("freed %" PRIxPTR " %u", (uintptr_t)base, audit_caller());
}

static void freed_at_once(const void *base)
{
    audit_free_at_once(DEVICE, THREAD, audit_caller(), (uintptr_t)base);
}

static void node_set(cudaGraphNode_t node)
{
    if (!node->work.notes.location)
        node->work.notes.location = location_of(&node->work);
}

/* The model's device runs only inside the program's calls. */
static bool holds_still(void)
{
    return true;
}

void collector_guard(uint32_t operation, uint32_t node, uint32_t stream, const struct task *task)
{
    audit_before_copy(task);
    audit_guard_copy(operation, node, stream, task, holds_still);
}

void collector_host_function(uint32_t stream)
{
    audit_host_function(stream);
    host_function_queued = true;
}

static void batch(bool begins)
{
    in_batch = begins;
    batch_start = 0;
}

static void issue(cudaStream_t stream, struct work *work)
{
    const uint32_t number = collector_stream(stream);

    audit_record_host_accesses();
    work->notes.location = location_of(work);

    const struct task task = collector_task(work);

    const bool traced = work->kind != WORK_KERNEL ||
                        audit_trace_kernel(task.name, task.location, number, collector_capturing());

    if (work->kind == WORK_KERNEL && traced)
        work->notes.flags = NOTE_TRACED | (work->programmatic ? NOTE_DEPENDENT : 0);
    work->notes.operation = audit_op(number, THREAD, &task, traced);
    if (in_batch) {
        batch_start = batch_start ? batch_start : work->notes.operation;
        audit_batched(work->notes.operation, batch_start);
    }
    if (task.kind == TASK_HOST)
        collector_host_function(number);
    audit_copy_issued(work->notes.operation, 0, number, &task);
    collector_guard(work->notes.operation, 0, number, &task);
    audit_lift_if_signal(work->notes.operation, 0, number, &task);
}

static void record(cudaStream_t stream, cudaEvent_t event)
{
    audit_record(collector_event(event), collector_stream(stream));
}

static void follow(cudaStream_t stream, cudaEvent_t event)
{
    audit_wait(collector_event(event), collector_stream(stream));
}

static enum waited_for kind_of(const struct object *object)
{
    return !object ? WAITED_DEVICE : object->kind == OBJECT_EVENT ? WAITED_EVENT : WAITED_STREAM;
}

static uint32_t number_of(const struct object *object)
{
    return !object                        ? DEVICE
           : object->kind == OBJECT_EVENT ? collector_event((cudaEvent_t)object)
                                          : collector_stream((cudaStream_t)object);
}

static void complete(const struct object *object)
{
    audit_waited(kind_of(object), number_of(object));
    audit_release_sources(0);
}

static bool may_answer(const struct object *object)
{
    audit_host_queries();
    return audit_may_answer(kind_of(object), number_of(object));
}

static void answered(const struct object *object)
{
    audit_answered(kind_of(object), number_of(object), audit_last_op());
    audit_release_sources(0);
}

static void happened_to_wait(cudaStream_t stream)
{
    audit_learnt(LEARNT_TOLD, WAITED_STREAM, collector_stream(stream), audit_last_op());
}

static void starts(const struct work *work)
{
    audit_open_guards();
    if (work->kind == WORK_KERNEL)
        collector_kernel_starts(work);
    if (work->kind != WORK_HOST || audit_does_nothing(work->function))
        return;
    audit_check_sources();
    /* The function does not wait for the copies that still have guards. Catch its use of them. */
    audit_arm_guards();
}

/* What a copy or a memset does to a copy's source is not the host's doing, so it ends the watch. */
static void ends(const struct work *work)
{
    if (work->kind == WORK_KERNEL)
        collector_kernel_ends();
    else if (work->kind == WORK_HOST)
        audit_open_guards(); /* a kernel that was spinning may go on */
    else
        audit_forget_sources((uintptr_t)work->to, model_span(work, work->to_pitch));

    if (work->kind == WORK_COPY && audit_settings.values && !model_trapped) {
        const struct task task = collector_task(work);

        audit_copy_finished(work->notes.operation, work->notes.node, &task);
    }
}

static void returning(void)
{
    launch_location = 0;
    /* A program that sleeps until its host function has run must wake under every schedule. */
    if (host_function_queued && !model_in_host_function) {
        host_function_queued = false;
        model_run_host_functions();
    }
    collector_harvest();
    audit_record_host_accesses();
    if (!model_in_host_function)
        audit_arm_guards();
    audit_flush();
}

static void finish(void)
{
    collector_last_harvest();
    audit_stop_guarding();
    audit_something_new();
    audit_flush();
}

/* It has a priority so as to come before a program's own constructors, which may call CUDA. */
__attribute__((constructor(101))) static void start(void)
{
    static const struct model_observer observer = {.allocated = allocated,
                                                   .freed = freed,
                                                   .freed_at_once = freed_at_once,
                                                   .chevrons = chevrons,
                                                   .capture = collector_capture,
                                                   .node_set = node_set,
                                                   .instantiated = collector_instantiated,
                                                   .issue = issue,
                                                   .launch = collector_launch,
                                                   .record = record,
                                                   .follow = follow,
                                                   .looking = audit_check_sources,
                                                   .may_answer = may_answer,
                                                   .answered = answered,
                                                   .happened_to_wait = happened_to_wait,
                                                   .batch = batch,
                                                   .complete = complete,
                                                   .starts = starts,
                                                   .ends = ends,
                                                   .profiler_starts = audit_trace_afresh,
                                                   .returning = returning};
    static const struct model_observer reorderer = {.instantiated = collector_instantiated,
                                                    .issue = hold_before_work,
                                                    .launch = hold_before_launch,
                                                    .starts = hold_work_starts,
                                                    .returning = hold_before_return};

    if (!audit_start("model"))
        return;
    audit_line("device %d CPU model", DEVICE);
    model_observer = audit_settings.order ? &reorderer : &observer;
    atexit(finish);
}
