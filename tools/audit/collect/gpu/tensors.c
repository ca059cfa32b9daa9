/* Records the tensors that PyTorch's allocator hands out and takes back. */
#include "handlers.h"

#include "audit/collect/frameworks/loaded_library.h"
#include "audit/collect/frameworks/torch_allocator.h"
#include "audit/collect/frameworks/torch_version.h"
#include "audit/collect/work.h"
#include "python_location.h"

#include <inttypes.h>

static uint32_t pool_number(const uint64_t pool[2])
{
    static struct hash_table numbers;
    const uint64_t key = audit_key_with(audit_key_with(0, pool[0]), pool[1]);
    if ((pool[0] || pool[1]) && !audit_table_get(&numbers, key))
        audit_put(&numbers, key, numbers.count + 1);
    return (uint32_t)audit_table_get(&numbers, key);
}

static struct hash_table nodes_before; /* by a tensor's address: 1 more than were set before it */

static void record_made(const struct tensor_event *event)
{
    audit_put(&nodes_before, event->address, audit_nodes_set() + 1);
    audit_routine_line("tensor %" PRIx64 " %" PRIu64 " %u %u", event->address, event->size,
                       pool_number(event->pool), python_location());
}

static void record_released(uint64_t address)
{
    const bool graph_may_use_it = audit_table_get(&nodes_before, address) != audit_nodes_set() + 1;
    audit_put(&nodes_before, address, 0);
    if (graph_may_use_it)
        audit_something_new();
    audit_routine_line("released %" PRIx64 " %u", address, python_location());
}

/* To hold a tensor back, the allocator records an event, so some call comes between the two. */
static _Thread_local struct {
    uint64_t address, calls_begun;
} last_released;

/* This runs under the allocator's lock. A native stack would show only PyTorch, so none is read. */
static void on_tensor(const struct tensor_event *event)
{
    const bool reusable_at_once = event->change == TENSOR_REUSABLE &&
                                  event->address == last_released.address &&
                                  calls_begun == last_released.calls_begun;
    /* To rewind a pool, the allocator hands out all of its blocks, but no new tensor comes of it.
     */
    const bool pretended = event->rewinding && event->change != TENSOR_RELEASED;
    if (reusable_at_once || pretended || !audit_recording()) /* a forked child takes no lock */
        return;
    lock();
    if (event->change == TENSOR_MADE)
        record_made(event);
    else if (event->change == TENSOR_RELEASED)
        record_released(event->address);
    else
        audit_routine_line("reusable %" PRIx64, event->address);
    unlock();
    last_released.address = event->change == TENSOR_RELEASED ? event->address : 0;
    last_released.calls_begun = calls_begun;
}

static void record_version(void)
{
    static const struct loaded_library *_Atomic c10_cuda;
    char version[TORCH_VERSION_SIZE];
    if (c10_cuda)
        return;
    unlock();
    const bool found =
        loaded_library("libc10_cuda.so", &c10_cuda) && read_torch_version(c10_cuda->path, version);
    lock();
    if (found)
        audit_once("library torch %s", version);
}

void before_device_allocation(void)
{
    record_version();
    unlock();
    const char *refusal = follow_torch_allocator(on_tensor);
    lock();
    if (refusal)
        audit_once("unseen PyTorch's tensors, because %s", refusal);
}
