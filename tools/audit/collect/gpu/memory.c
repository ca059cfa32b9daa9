/* Allocations, copies and memsets. The driver says what these touch, so they need no watching. */
#include "collector.h"

#include "audit/collect/transfers.h"

#include <inttypes.h>
#include <string.h>

static struct audit_table allocated;
static struct range {
    uint64_t address, size;
} * pinned;
static size_t pinned_count;

/* The copy or memset of this thread's call, until the call ends. */
static _Thread_local struct {
    struct task task;
    uint32_t op, stream;
    bool blocks;
} issued;

static enum space host_space(uint64_t address)
{
    for (size_t i = 0; i < pinned_count; i++)
        if (address - pinned[i].address < pinned[i].size)
            return SPACE_PINNED;
    return SPACE_PAGEABLE;
}

bool lost_pinned_memory(const struct task *task)
{
    return (task->from_space == SPACE_PINNED && host_space(task->from.address) != SPACE_PINNED) ||
           (task->to_space == SPACE_PINNED && host_space(task->to.address) != SPACE_PINNED);
}

static void forget_pinned(uint64_t address)
{
    for (size_t i = pinned_count; i-- > 0;) {
        if (pinned[i].address == address) {
            audit_forget_sources(address, pinned[i].size);
            pinned[i] = pinned[--pinned_count];
        }
    }
}

void on_memory(Sanitizer_CallbackId id, const Sanitizer_ResourceMemoryData *memory)
{
    const bool on_host = id == SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC;
    const bool made = on_host || id == SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC;
    const bool known = audit_get(&allocated, memory->address);
    if (made && !known && memory->size) {
        audit_line("memory %s %" PRIx64 " %" PRIu64 " %u", on_host ? "pinned" : "device",
                   memory->address, memory->size, call.location);
        audit_put(&allocated, memory->address, true);
        keep_allocation((struct saved_allocation){memory->address, memory->size, on_host,
                                                  memory->flags & SANITIZER_MEMORY_FLAG_MODULE});
        if (on_host && AUDIT_ROOM(pinned, pinned_count))
            pinned[pinned_count++] = (struct range){memory->address, memory->size};
    } else if (!made && known) {
        forget_pinned(memory->address);
        forget_allocation(memory->address);
        audit_line("freed %" PRIx64 " %u", memory->address, call.location);
        audit_put(&allocated, memory->address, 0);
    }
    if (made && memory->flags & SANITIZER_MEMORY_FLAG_MANAGED)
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
    issued.op = audit_op(stream, this_thread(), &task);
    audit_copy_issued(issued.op, 0, stream, &task);
    spare_sources(stream);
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
        after_unfollowed_wait();
    const bool staged = upload && task.from_space == SPACE_PAGEABLE;
    if (staged && !copy->isAsync) { /* it waits for the stream, but not for itself */
        audit_check_sources();
        host_waited_for(stream);
    }
    const bool plain = copy->depth <= 1 && copy->srcAddress && copy->dstAddress &&
                       copy->direction != SANITIZER_MEMCPY_DIRECTION_UNKNOWN;
    issue(plain ? task : opaque_task("a copy of an array or a volume"), stream,
          host_to_host || task.to_space == SPACE_PAGEABLE ||
              (!copy->isAsync && (download || (upload && !staged))));
}

void on_memset(const Sanitizer_MemsetData *memset)
{
    const struct task task = {
        .kind = TASK_MEMSET,
        .to = extent_of(memset->address, memset->width, memset->height, memset->pitch),
        .value = memset->value};
    issue(task, stream_number(memset->context, memset->hStream),
          !memset->isAsync && host_space(memset->address) == SPACE_PINNED);
}

void after_copy(void)
{
    if (issued.op && issued.blocks)
        host_waited_for(issued.stream);
    if (issued.op && audit_wants_result(&issued.task) && (issued.blocks || call_finishes()))
        audit_copy_finished(issued.op, 0, &issued.task);
    if (issued.op && issued.blocks)
        catch_up();
    issued.op = 0;
}

void after_allocate_async(void)
{
    const cuMemAllocAsync_params *block = call.parameters; /* from a pool, it starts alike */
    const struct task task = {
        .kind = TASK_ALLOC, .location = call.location, .to = {*block->dptr, block->bytesize, 1, 0}};
    keep_allocation((struct saved_allocation){.address = *block->dptr, .size = block->bytesize});
    if (block->bytesize)
        audit_op(stream_of_call(), this_thread(), &task);
}

void after_free_async(void)
{
    const cuMemFreeAsync_params *block = call.parameters;
    const struct task task = {
        .kind = TASK_FREE, .location = call.location, .to = {block->dptr, 0, 1, 0}};
    forget_allocation(block->dptr);
    if (block->dptr)
        audit_op(stream_of_call(), this_thread(), &task);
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
    audit_once("unseen what %s copies", call.name);
}

#if CUDA_VERSION >= 13000
void after_batch(void)
{
    const cuMemcpyBatchAsync_v2_params *batch = call.parameters;
    for (size_t i = 0; i < batch->numAttrs; i++) {
        if (batch->attrs[i].srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_STREAM) {
            after_unread_batch();
            return;
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        const struct task task = {.kind = TASK_COPY,
                                  .to = extent_of(batch->dsts[i], batch->sizes[i], 1, 0),
                                  .from = extent_of(batch->srcs[i], batch->sizes[i], 1, 0),
                                  .to_space = space_of(batch->dsts[i]),
                                  .from_space = space_of(batch->srcs[i])};
        issue(task, stream_of_call(), false);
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
