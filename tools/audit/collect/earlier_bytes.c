#include "earlier_bytes.h"

#include <stdlib.h>
#include <string.h>

enum { END_BYTES = 128 << 10, MOST_WAITING = 16 };

/* The first `head` bytes of the target, and then its last `tail`. */
struct earlier_bytes {
    uint64_t address, size;
    size_t head, tail;
    unsigned char bytes[];
};

/* For the copies of the call at hand, which have no guard yet. */
static struct earlier_bytes *waiting[MOST_WAITING];

void audit_keep_earlier_bytes(uint64_t address, uint64_t size)
{
    static size_t next;
    free(audit_take_earlier_bytes(address, size));
    const size_t head = size <= (uint64_t)2 * END_BYTES ? size : END_BYTES;
    const size_t tail = size > head ? END_BYTES : 0;
    struct earlier_bytes *kept = malloc(sizeof *kept + head + tail);
    if (!kept)
        return;
    const char *target = (const char *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
    *kept = (struct earlier_bytes){address, size, head, tail};
    memcpy(kept->bytes, target, head);
    memcpy(kept->bytes + head, target + size - tail, tail);
    next = (next + 1) % MOST_WAITING;
    free(waiting[next]);
    waiting[next] = kept;
}

struct earlier_bytes *audit_take_earlier_bytes(uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < MOST_WAITING; i++) {
        struct earlier_bytes *kept = waiting[i];
        if (kept && kept->address == address && kept->size == size) {
            waiting[i] = NULL;
            return kept;
        }
    }
    return NULL;
}

const unsigned char *audit_earlier_bytes_at(const struct earlier_bytes *kept, uint64_t address,
                                            size_t size)
{
    if (!kept)
        return NULL;
    const uint64_t offset = address - kept->address, tail_start = kept->size - kept->tail;
    if (offset + size <= kept->head)
        return kept->bytes + offset;
    return offset >= tail_start ? kept->bytes + kept->head + (offset - tail_start) : NULL;
}
