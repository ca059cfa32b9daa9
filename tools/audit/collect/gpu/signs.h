/* What the opcodes of a function say about how it can order blocks, wait, and reach memory. */
#ifndef WRONGROWS_AUDIT_SIGNS_H
#define WRONGROWS_AUDIT_SIGNS_H

#include "instructions.h"
#include "machine_code.h"

/* A "strong" access is one at the GPU's scope or wider, which other blocks can see at once. */
enum sign {
    SIGN_FENCE = 1 << 0, /* at the GPU's scope or wider; or a volatile or an acquiring access */
    SIGN_STRONG_LOAD = 1 << 1,
    SIGN_STRONG_CHANGE = 1 << 2, /* a strong store, or an atomic */
    SIGN_SPIN = 1 << 3,          /* a loop has a strong load, and no store */
    SIGN_SHARED_READ = 1 << 4,   /* a strong load, or an atomic with a result */
    SIGN_POLL = 1 << 5,          /* a loop has such a read */
    SIGN_CALLEE_READS = 1 << 6,  /* a function that it calls has one */
    SIGN_CALL_IN_LOOP = 1 << 7,
    SIGN_INDIRECT_CALL = 1 << 8,
    SIGN_TENSOR_MAP = 1 << 9,
    SIGN_TEXTURE = 1 << 10,
    SIGN_BULK_COPY = 1 << 11,
    SIGN_MULTICAST = 1 << 12,
    SIGN_SWAP = 1 << 13,
    SIGN_CLUSTER_BARRIER = 1 << 14,
    SIGN_CALLEE_SIGNALS = 1 << 15, /* a function that it calls has a strong access */
    SIGN_COMBINE = 1 << 16,        /* as in ATOMICS_COMBINE */
    SIGN_REPLACE = 1 << 17,
    SIGN_LAUNCH = 1 << 18 /* no opcode shows this one */
};

/* Each of these gives a set of signs. */
unsigned signs_of(const struct code *code);
unsigned with_callee(unsigned caller, unsigned callee);

/*
 * Sets a bit for each strong load or store, in zeroed words. Returns the number of words up to the
 * last such bit.
 */
size_t find_volatile_code(const struct code *code, uint32_t *bits);

/* Sets the traits that follow from the signs of a kernel and its callees. */
struct traits traits_from(unsigned signs);

#endif
