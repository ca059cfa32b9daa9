/* SipHash-2-4, the keyed hash of Aumasson and Bernstein, for messages of whole 8-byte words. */
#ifndef WRONGROWS_AUDIT_SIPHASH_H
#define WRONGROWS_AUDIT_SIPHASH_H

#include <stddef.h>
#include <stdint.h>

struct key {
    uint64_t low, high;
};

uint64_t siphash(struct key key, const uint64_t *words, size_t count);

#endif
