/*
 * What a kernel's instructions say that the Sanitizer API does not. It has no callback for a fence,
 * a volatile access, a tensor map, a constant or a programmatic wait. cuobjdump shows them, but is
 * too slow to start for every kernel of a framework, so the few opcodes are looked for here.
 */
#ifndef WRONGROWS_AUDIT_MACHINE_CODE_H
#define WRONGROWS_AUDIT_MACHINE_CODE_H

#include "audit/recording/recording.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The GPUs whose encodings the tests check, against what nvcc makes of known kernels. */
enum { OLDEST_KNOWN_SM = 75, NEWEST_KNOWN_SM = 129 };

/* A tensor map among the kernel's arguments, and one thing that the kernel does through it. */
struct map_use {
    uint32_t offset;    /* in the kernel's argument block */
    enum access access; /* ACCESS_READ, ACCESS_WRITE or ACCESS_ATOMIC */
};

/* Bytes of a __constant__ variable that the kernel may load. */
struct constant_use {
    const char *variable;
    uint32_t offset, size; /* within that variable */
};

/* Ways to reach memory that the patches may not report. */
enum feature {
    USES_TEXTURES = 1, /* or surfaces */
    USES_BULK_COPIES = 2,
    USES_MULTICAST = 4,
    USES_CHILD_KERNELS = 8,
    USES_HIDDEN_CONSTANTS = 16 /* its module has __constant__ variables, and was built with -G */
};

/* They cover the functions that the kernel calls.
 * The arrays and the names last only during the call of `found`. */
struct traits {
    uint32_t early_bytes; /* of code that can run only before its programmatic wait */
    bool fenced;          /* it has a fence or an access that can order one block after another */
    bool polls;           /* a loop reads what another kernel may be changing */
    bool swaps;           /* it has a compare-and-swap */
    unsigned atomics;     /* ATOMICS_COMBINE and ATOMICS_REPLACE */
    bool hides_signals; /* it may order its blocks with something that is not in `volatile_code` */
    const uint32_t *volatile_code; /* a bit for each instruction that is a strong load or store */
    size_t volatile_words;
    unsigned uses;    /* of enum feature */
    bool tensor_maps; /* it has an instruction that takes a tensor map */
    /* It loads, or stores or reduces, through a map that may be missing from `maps`. */
    bool unresolved_map_loads, unresolved_map_stores;
    const struct map_use *maps;
    size_t map_count;
    const struct constant_use *constants;
    size_t constant_count;
};

typedef void traits_fn(void *context, const char *kernel, struct traits traits);

/*
 * Calls `found` for each function of a cubin for that GPU. False if it is no whole ELF file, or if
 * memory ran out.
 */
bool read_machine_code(const char *cubin, size_t size, int sm, traits_fn *found, void *context);

/* The same for one kernel, which takes a small part of the time. */
bool read_kernel_code(const char *cubin, size_t size, int sm, const char *kernel, traits_fn *found,
                      void *context);

#endif
