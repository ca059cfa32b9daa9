/* Puts the model's work, streams and events in the recording's terms. */
#include "observer.h"

#include "audit/collect/containers.h"
#include "audit/collect/empty_function.h"
#include "model/regions.h"

#include <stdio.h>
#include <stdlib.h>

static struct hash_table numbers;

uint32_t collector_stream(cudaStream_t stream)
{
    const enum stream_kind kind = stream == &model_legacy ? STREAM_LEGACY
                                  : stream->blocking      ? STREAM_BLOCKING
                                                          : STREAM_NON_BLOCKING;

    if (!audit_table_get(&numbers, stream->object.serial))
        audit_put(&numbers, stream->object.serial, audit_stream(DEVICE, kind));
    return (uint32_t)audit_table_get(&numbers, stream->object.serial);
}

uint32_t collector_event(cudaEvent_t event)
{
    static uint32_t count;
    const uint64_t serial = ((const struct object *)event)->serial;

    if (!audit_table_get(&numbers, serial))
        audit_put(&numbers, serial, ++count);
    return (uint32_t)audit_table_get(&numbers, serial);
}

static enum space space_of(const void *pointer)
{
    /* A region outlasts its allocation, and a node may too. */
    const struct region *region = model_region((uintptr_t)pointer);

    if (!region)
        return SPACE_PAGEABLE;
    return region->device || model_memory_kind(pointer, 0) == MEMORY_MANAGED ? SPACE_DEVICE
                                                                             : SPACE_PINNED;
}

static struct extent extent_of(const struct work *work, const void *start, size_t pitch)
{
    const bool one_row = work->rows <= 1;

    return (struct extent){(uintptr_t)start, work->size, one_row ? 1 : work->rows,
                           one_row ? work->size : pitch};
}

/*
 * A kernel's plain name stands for it, unless other kernels may have that name too. Then it gets
 * its symbol, as on a GPU. A class in the kernel _Z5scaleILi2EEvPi has the name
 * Z5scaleILi2EEvPiE16model_own_kernel, where the I after the 5scale starts a template's arguments.
 */
static uint32_t kernel_name(const struct model_kernel *kernel)
{
    const char *local = kernel->local_class;
    const char *end = local ? strstr(local, "E16model_own_kernel") : NULL;
    char text[AUDIT_MAX_TEXT / 2];

    snprintf(text, sizeof text, "%zu%sI", strlen(kernel->name), kernel->name);
    if (!end || !(kernel->has_namesake || strstr(local, text)))
        return audit_text(kernel->name);
    snprintf(text, sizeof text, "_%.*s", (int)(end - local), local);
    return audit_text(text);
}

static struct task kernel_task(const struct work *work)
{
    static struct task task;
    const struct model_parameter *parameters = work->kernel->parameters;

    free((char *)task.arguments);
    task = (struct task){.kind = TASK_KERNEL,
                         .location = work->notes.location,
                         .name = kernel_name(work->kernel),
                         .grid = {work->grid.x, work->grid.y, work->grid.z},
                         .block = {work->block.x, work->block.y, work->block.z},
                         .programmatic = work->programmatic && !work->notes.node,
                         .abridged = !audit_settings.values && !work->notes.node};
    audit_add_argument(&task, NULL, 0);
    for (size_t i = 0; i < work->kernel->count; i++)
        audit_add_argument(&task, (const char *)work->from + parameters[i].offset,
                           parameters[i].size);
    return task;
}

struct task collector_task(const struct work *work)
{
    static const enum task_kind kinds[] = {
        [WORK_COPY] = TASK_COPY,     [WORK_SET] = TASK_MEMSET,  [WORK_HOST] = TASK_HOST,
        [WORK_JOIN] = TASK_EMPTY,    [WORK_ALLOC] = TASK_ALLOC, [WORK_FREE] = TASK_FREE,
        [WORK_RECORD] = TASK_RECORD, [WORK_WAIT] = TASK_WAIT,   [WORK_CHILD] = TASK_EMPTY};
    const bool lost_its_event = work->event && !model_exists(work->event, OBJECT_EVENT);

    if (work->notes.flags & NOTE_DISABLED || lost_its_event ||
        (work->kind == WORK_HOST && audit_does_nothing(work->function)))
        return (struct task){.kind = TASK_EMPTY, .location = work->notes.location};
    if (work->kind == WORK_KERNEL)
        return kernel_task(work);
    return (struct task){.kind = kinds[work->kind],
                         .location = work->notes.location,
                         .to = extent_of(work, work->to, work->to_pitch),
                         .from = extent_of(work, work->from, work->from_pitch),
                         .to_space = space_of(work->to),
                         .from_space = space_of(work->from),
                         .value = work->value,
                         .event = work->event ? collector_event(work->event) : 0};
}
