/* The memory that both the host and the device can reach, and which of its pages a copy owns. */
#ifndef WRONGROWS_AUDIT_HOST_MEMORY_H
#define WRONGROWS_AUDIT_HOST_MEMORY_H

#include "audit/recording/recording.h"

enum host_memory {
    HOST_OWN_PAGES, /* pinned, and no other allocation is on its pages */
    HOST_REGISTERED,
    HOST_MANAGED
};

struct pages {
    uint64_t low, high;
};

/* `size` is what the program asked for. */
void audit_add_host_memory(uint64_t address, uint64_t size, enum host_memory kind);
void audit_remove_host_memory(uint64_t address);

bool audit_is_host_memory(uint64_t address);
bool audit_is_pinned_memory(uint64_t address); /* and not managed */

/* Whether one of the kernel's arguments points into such memory. */
bool audit_is_given_host_memory(const struct task *kernel);

/*
 * The pages that hold one end of a copy and nothing else. There may be none. Call it for every
 * copy, since a copy from the middle of an allocation shows that it holds several buffers.
 */
struct pages audit_pages_of_copy(struct extent bytes, bool is_target);

#endif
