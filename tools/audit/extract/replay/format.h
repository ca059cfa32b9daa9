/* What the tables below say, and what memory.bin holds. */
#ifndef WRONGROWS_REPLAY_FORMAT_H
#define WRONGROWS_REPLAY_FORMAT_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum goal {
    SHOW_RACE,  /* the right result is that of the nodes one after another, as they are listed */
    SHOW_NODE,  /* one node races with itself, so no result is known to be right */
    SAME_BYTES, /* the right result was saved */
};

/* memory.bin is a run of these. All but a RANGE are followed by `size` bytes. */
struct record {
    uint64_t kind, where, size;
};

enum record_kind {
    ARGUMENT, /* the next one of the node with that number */
    RANGE,    /* whole pages at that address, which hold zeros unless a later record says more */
    BEFORE,   /* what was at that address before the nodes ran; it lies in the last range */
    AFTER     /* what was there afterwards, where that differs */
};

static inline uint64_t checksum(const unsigned char *bytes, size_t size)
{
    uint64_t sum = size;
    for (size_t at = 0; at < size; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
        sum = ((sum << 31 | sum >> 33) ^ word) * 0x100000001b3;
    }
    return sum;
}

#endif
