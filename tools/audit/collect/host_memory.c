#include "host_memory.h"

#include "audit/recording/digits.h"
#include "containers.h"
#include "locations.h"

#include <unistd.h>

static struct allocation {
    uint64_t address, size;
    enum host_memory kind;
    bool by_python; /* whose frameworks round a pinned size up to a power of two */
    bool divided;   /* a copy has started in its middle */
} * allocations;
static size_t count;

static struct allocation *allocation_at(uint64_t address)
{
    for (size_t i = count; i-- > 0;)
        if (address - allocations[i].address < allocations[i].size)
            return &allocations[i];
    return NULL;
}

void audit_add_host_memory(uint64_t address, uint64_t size, enum host_memory kind)
{
    struct python_frame frame;
    const bool by_python = audit_location_hooks.python_frames(&frame, 1) > 0;
    if (AUDIT_ROOM(allocations, count))
        allocations[count++] = (struct allocation){address, size, kind, by_python, false};
}

void audit_remove_host_memory(uint64_t address)
{
    struct allocation *allocation = allocation_at(address);
    if (allocation)
        *allocation = allocations[--count];
}

bool audit_is_host_memory(uint64_t address)
{
    return allocation_at(address) != NULL;
}

bool audit_is_pinned_memory(uint64_t address)
{
    const struct allocation *allocation = allocation_at(address);
    return allocation && allocation->kind != HOST_MANAGED;
}

bool audit_is_given_host_memory(const struct task *kernel)
{
    for (struct argument_words words = {.rest = kernel->arguments}; next_word(&words);)
        if (allocation_at(words.word))
            return true;
    return false;
}

/*
 * Whether the rest of the allocation seems to be unused. An engine downloads each batch to the
 * start of one pinned tensor, so a target of any size counts. A small source does not: the program
 * may call read() on the bytes after it, and that fails on a protected page.
 */
static bool fills(const struct allocation *allocation, uint64_t size, bool is_target)
{
    const bool is_power_of_two = !(allocation->size & (allocation->size - 1));
    const bool was_rounded_up = is_power_of_two && size > allocation->size / 2;
    const bool is_one_tensor = allocation->by_python && !allocation->divided;
    return size == allocation->size || (is_one_tensor && (is_target || was_rounded_up));
}

struct pages audit_pages_of_copy(struct extent bytes, bool is_target)
{
    const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), size = bytes.width * bytes.rows;
    const uint64_t start = bytes.address, end = start + size;
    struct allocation *allocation = allocation_at(start);
    if (!allocation)
        return (struct pages){0};
    allocation->divided |= start != allocation->address;
    const bool has_gaps = bytes.rows > 1 && bytes.pitch != bytes.width;
    /* A registered source may be read-only, and must stay so. */
    const bool is_writable =
        allocation->kind == HOST_OWN_PAGES || (allocation->kind == HOST_REGISTERED && is_target);
    if (has_gaps || !is_writable || end > allocation->address + allocation->size)
        return (struct pages){0};
    if (allocation->kind == HOST_OWN_PAGES && start == allocation->address &&
        fills(allocation, size, is_target))
        return (struct pages){start / page * page, (end + page - 1) / page * page};
    const struct pages inside = {(start + page - 1) / page * page, end / page * page};
    return inside.low < inside.high ? inside : (struct pages){0};
}
