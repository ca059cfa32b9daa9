#include "driver_memory.h"

#include "audit/collect/guards.h"
#include "audit/collect/host_memory.h"
#include "audit/collect/transfers.h"
#include "handlers.h"
#include "streams.h"
#include "tracer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct allocation_list {
    struct driver_allocation *items;
    size_t count;
    struct hash_table positions; /* from 1, by address */
} on_device, pinned;

/* The copy or memset of this thread's call, until the call ends. */
static _Thread_local struct {
    struct task task;
    uint32_t op, stream;
    bool blocks;
    bool by_chance; /* CUDA says only that it might block */
} issued;

static struct hash_table stream_ordered; /* the blocks, by address */

/* The size that this thread's call asked for, if it allocates pinned memory. */
static _Thread_local size_t pinned_request;

static enum space host_space(uint64_t address)
{
    for (size_t i = 0; i < pinned.count; i++)
        if (address - pinned.items[i].address < pinned.items[i].size)
            return SPACE_PINNED;
    return SPACE_PAGEABLE;
}

bool lost_pinned_memory(const struct task *task)
{
    return (task->from_space == SPACE_PINNED && host_space(task->from.address) != SPACE_PINNED) ||
           (task->to_space == SPACE_PINNED && host_space(task->to.address) != SPACE_PINNED);
}

void each_allocation(void (*found)(struct driver_allocation allocation))
{
    for (size_t i = 0; i < on_device.count + pinned.count; i++)
        found(i < on_device.count ? on_device.items[i] : pinned.items[i - on_device.count]);
}

static bool is_allocated(uint64_t address)
{
    return audit_table_get(&on_device.positions, address) ||
           audit_table_get(&pinned.positions, address);
}

static void keep_allocation(struct driver_allocation allocation)
{
    struct allocation_list *list = allocation.on_host ? &pinned : &on_device;
    if (is_allocated(allocation.address) || !AUDIT_ROOM(list->items, list->count))
        return;
    list->items[list->count++] = allocation;
    audit_put(&list->positions, allocation.address, list->count);
}

static void forget_allocation(uint64_t address)
{
    struct allocation_list *list =
        audit_table_get(&pinned.positions, address) ? &pinned : &on_device;
    const uint64_t position = audit_table_get(&list->positions, address);
    if (!position)
        return;
    struct driver_allocation *allocation = &list->items[position - 1];
    if (allocation->on_host)
        audit_forget_sources(address, allocation->size);
    audit_lift_within(address, allocation->size);
    audit_remove_host_memory(address);
    *allocation = list->items[--list->count];
    audit_put(&list->positions, allocation->address, position);
    audit_put(&list->positions, address, 0);
}

/*
 * The driver packs small pinned allocations into one page. The host's accesses are caught by the
 * page, so each gets pages of its own. Every such call takes the size second.
 */
void before_host_allocation(void)
{
    size_t *size = &((cuMemHostAlloc_params *)call.parameters)->bytesize;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    pinned_request = *size;
    if (*size < SIZE_MAX - page)
        *size = (*size + page - 1) / page * page;
}

void before_unregister(void)
{
    const uint64_t address = KEY(*(void *const *)call.parameters);
    const uint64_t position = audit_table_get(&pinned.positions, address);
    if (position)
        audit_lift_within(address, pinned.items[position - 1].size);
}

static void add_pinned(uint64_t address, uint64_t size)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    const bool was_requested = call.name && strstr(call.name, "Alloc") && strstr(call.name, "Host");
    if (was_requested && address % page == 0 && size - pinned_request < page)
        audit_add_host_memory(address, pinned_request, HOST_OWN_PAGES);
    else
        audit_add_host_memory(address, size, HOST_REGISTERED);
}

void on_memory(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *memory)
{
    const bool on_host = id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC;
    const bool made = on_host || id == SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC;
    const bool managed = memory->flags & SANITIZER_MEMORY_FLAG_MANAGED;
    const bool mapped = call.name && strncmp(call.name, "cuMemMap", strlen("cuMemMap")) == 0;
    if (made && !is_allocated(memory->address) && memory->size) {
        audit_put(&stream_ordered, memory->address, false);
        audit_line("memory %s %" PRIx64 " %" PRIu64 " %u",
                   on_host   ? "pinned"
                   : managed ? "managed"
                   : mapped  ? "mapped"
                             : "device",
                   memory->address, memory->size, call.location);
        keep_allocation((struct driver_allocation){memory->address, memory->size, on_host,
                                                   memory->flags & SANITIZER_MEMORY_FLAG_MODULE});
        if (managed)
            audit_add_host_memory(memory->address, memory->size, HOST_MANAGED);
        else if (on_host)
            add_pinned(memory->address, memory->size);
    } else if (!made && is_allocated(memory->address)) {
        forget_allocation(memory->address);
        audit_line("freed %" PRIx64 " %u", memory->address, call.location);
    }
    if (made && managed)
        audit_once("unseen the host's own accesses to managed memory");
}

static struct extent extent_of(uint64_t address, uint64_t width, uint64_t rows, uint64_t pitch)
{
    return rows > 1 ? (struct extent){address, width, rows, pitch}
                    : (struct extent){address, width, 1, width};
}

static void issue(struct task task, uint32_t stream, bool blocks)
{
    task.location = call.location;
    issued.task = task;
    issued.stream = stream;
    issued.blocks = blocks;
    issued.by_chance = false;
    call.last_op = call.op = issued.op = audit_op(stream, this_thread(), &task, true);
    audit_copy_issued(issued.op, 0, stream, &task);
    if (task.kind != TASK_COPY || task.from_space != SPACE_DEVICE) /* the CPU may do the work */
        audit_lift_if_signal(issued.op, 0, stream, &task);
    release_sources_behind_host(stream);
    if (blocks)
        audit_check_sources();
}

/* Which copies make the host wait follows "API synchronization behavior" in CUDA's reference. */
void on_copy(const Sanitizer_MemcpyData *copy)
{
    const uint32_t stream = stream_number(copy->apiContext, copy->hApiStream);
    const bool flat = copy->height <= 1 && copy->depth <= 1;
    const bool host_to_host = copy->direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_HOST;
    const bool upload = copy->direction == SANITIZER_MEMCPY_DIRECTION_HOST_TO_DEVICE;
    const bool download = copy->direction == SANITIZER_MEMCPY_DIRECTION_DEVICE_TO_HOST;
    const uint64_t width = flat ? copy->size : copy->width;
    const struct task task = {
        .kind = TASK_COPY,
        .to = extent_of(copy->dstAddress, width, copy->height, copy->dstPitch),
        .from = extent_of(copy->srcAddress, width, copy->height, copy->srcPitch),
        .to_space = download || host_to_host ? host_space(copy->dstAddress) : SPACE_DEVICE,
        .from_space = upload || host_to_host ? host_space(copy->srcAddress) : SPACE_DEVICE};
    if (!copy->isAsync && call.name && strstr(call.name, "Peer")) /* it waits for both GPUs */
        note_unfollowed_order();
    if (host_to_host)
        audit_lift_up_to(UINT32_MAX);
    const bool staged = upload && task.from_space == SPACE_PAGEABLE;
    if (staged && !copy->isAsync) { /* it waits for the stream, but not for itself */
        audit_check_sources();
        host_waited_for(stream);
    }
    const bool plain = copy->depth <= 1 && copy->srcAddress && copy->dstAddress &&
                       copy->direction != SANITIZER_MEMCPY_DIRECTION_UNKNOWN;
    const bool blocks = host_to_host || task.to_space == SPACE_PAGEABLE ||
                        (!copy->isAsync && (download || (upload && !staged)));
    issue(plain ? task : opaque_task("a copy of an array or a volume"), stream, blocks);
    issued.by_chance = copy->isAsync && download;
    if (plain && download && !blocks && call.name) {
        audit_before_copy(&task);
        audit_arm_guards();
    }
}

/*
 * The Sanitizer API does not say whether its width is in bytes or in elements. The call's own
 * parameters are in elements, of as many bits as its name says. All forms of a shape start alike.
 */
static struct extent memset_extent(const Sanitizer_MemsetData *memset)
{
    static const char flat_name[] = "cuMemsetD", rows_name[] = "cuMemsetD2D";
    if (!call.name || strncmp(call.name, flat_name, strlen(flat_name)) != 0)
        return extent_of(memset->address, memset->width, memset->height, memset->pitch);
    const bool has_rows = strncmp(call.name, rows_name, strlen(rows_name)) == 0;
    const uint64_t element =
        strtoul(call.name + strlen(has_rows ? rows_name : flat_name), NULL, 10) / 8;
    const cuMemsetD8_v2_params *flat = call.parameters;
    const cuMemsetD2D8_v2_params *rows = call.parameters;
    return has_rows
               ? extent_of(rows->dstDevice, rows->Width * element, rows->Height, rows->dstPitch)
               : extent_of(flat->dstDevice, flat->N * element, 1, 0);
}

void on_memset(const Sanitizer_MemsetData *memset)
{
    const struct task task = {
        .kind = TASK_MEMSET, .to = memset_extent(memset), .value = memset->value};
    issue(task, stream_number(memset->context, memset->hStream),
          !memset->isAsync && host_space(memset->address) == SPACE_PINNED);
}

void after_copy(void)
{
    if (issued.op && issued.blocks)
        (issued.by_chance ? host_happened_to_wait_for : host_waited_for)(issued.stream);
    if (issued.op && audit_wants_result(&issued.task) && (issued.blocks || call_finishes()))
        audit_copy_finished(issued.op, 0, &issued.task);
    if (issued.op && !issued.blocks) {
        guard_copy(issued.op, 0, issued.stream, &issued.task);
        audit_lift_if_signal(issued.op, 0, issued.stream, &issued.task);
    }
    if (issued.op && issued.blocks)
        harvest_ended_launches();
    issued.op = 0;
}

void note_stream_ordered(uint64_t address)
{
    audit_put(&stream_ordered, address, true);
}

void before_device_free(void)
{
    const uint64_t address = ((const cuMemFree_v2_params *)call.parameters)->dptr;
    if (!call.context || !audit_table_get(&stream_ordered, address)) {
        before_free();
        return;
    }
    forget_allocation(address);
    audit_free_at_once(device_number(call.context), this_thread(), call.location, address);
}

void after_allocate_async(void)
{
    const cuMemAllocAsync_params *block = call.parameters; /* from a pool, it starts alike */
    const struct task task = {
        .kind = TASK_ALLOC, .location = call.location, .to = {*block->dptr, block->bytesize, 1, 0}};
    if (!block->bytesize)
        return;
    note_stream_ordered(*block->dptr);
    keep_allocation((struct driver_allocation){.address = *block->dptr, .size = block->bytesize});
    audit_op(stream_of_call(), this_thread(), &task, true);
}

void after_free_async(void)
{
    const cuMemFreeAsync_params *block = call.parameters;
    const struct task task = {
        .kind = TASK_FREE, .location = call.location, .to = {block->dptr, 0, 1, 0}};
    forget_allocation(block->dptr);
    if (block->dptr)
        audit_op(stream_of_call(), this_thread(), &task, true);
}

static enum space space_of(uint64_t address)
{
    unsigned type = 0;
    TRY(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address));
    return type == CU_MEMORYTYPE_DEVICE ? SPACE_DEVICE : host_space(address);
}

/* The Sanitizer API reports none of a batch's copies. */
void after_unread_batch(void)
{
    note_unknown_work();
    audit_lift_up_to(UINT32_MAX);
}

#if CUDA_VERSION >= 13000
void after_batch(void)
{
    const struct batch_v2_parameters *batch = call.parameters;
    for (size_t i = 0; i < batch->numAttrs; i++) {
        if (batch->attrs[i].srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_STREAM) {
            after_unread_batch();
            return;
        }
    }
    uint32_t first = 0;
    for (size_t i = 0; i < batch->count; i++) {
        const struct task task = {.kind = TASK_COPY,
                                  .to = extent_of(batch->dsts[i], batch->sizes[i], 1, 0),
                                  .from = extent_of(batch->srcs[i], batch->sizes[i], 1, 0),
                                  .to_space = space_of(batch->dsts[i]),
                                  .from_space = space_of(batch->srcs[i])};
        issue(task, stream_of_call(), false);
        first = first ? first : issued.op;
        audit_batched(issued.op, first);
        after_copy();
    }
}
#endif

struct task copy_task(const CUDA_MEMCPY3D *copy)
{
    if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY || copy->dstMemoryType == CU_MEMORYTYPE_ARRAY ||
        copy->Depth > 1)
        return opaque_task("a copy of an array or a volume");
    const uint64_t to =
        (copy->dstMemoryType == CU_MEMORYTYPE_HOST ? KEY(copy->dstHost) : copy->dstDevice) +
        copy->dstXInBytes + (copy->dstY + copy->dstZ * copy->dstHeight) * copy->dstPitch;
    const uint64_t from =
        (copy->srcMemoryType == CU_MEMORYTYPE_HOST ? KEY(copy->srcHost) : copy->srcDevice) +
        copy->srcXInBytes + (copy->srcY + copy->srcZ * copy->srcHeight) * copy->srcPitch;
    return (struct task){
        .kind = TASK_COPY,
        .to = extent_of(to, copy->WidthInBytes, copy->Height, copy->dstPitch),
        .from = extent_of(from, copy->WidthInBytes, copy->Height, copy->srcPitch),
        .to_space = copy->dstMemoryType == CU_MEMORYTYPE_DEVICE ? SPACE_DEVICE : space_of(to),
        .from_space = copy->srcMemoryType == CU_MEMORYTYPE_DEVICE ? SPACE_DEVICE : space_of(from)};
}

struct task memset_task(const CUDA_MEMSET_NODE_PARAMS *memset)
{
    return (struct task){.kind = TASK_MEMSET,
                         .to = extent_of(memset->dst, memset->width * memset->elementSize,
                                         memset->height, memset->pitch),
                         .value = memset->value};
}
