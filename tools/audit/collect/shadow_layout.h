/* The parts of the shadow, and the hash table that leads to them. shadow.h has the overview. */
#ifndef WRONGROWS_AUDIT_SHADOW_LAYOUT_H
#define WRONGROWS_AUDIT_SHADOW_LAYOUT_H

#include "audit/recording/recording.h"

#ifdef __CUDA_ARCH__
#define SHADOW_FUNCTION static __device__ __forceinline__
#define SHADOW_ADD atomicAdd
#define SHADOW_OR atomicOr
#define SHADOW_SWAP atomicExch
#define SHADOW_SWAP_IF atomicCAS
#define SHADOW_RAISE atomicMax
#define SHADOW_FENCE __threadfence()
#define SHADOW_KEEP_LOOP _Pragma("unroll 1") /* a patch has few registers */
#else
#define SHADOW_FUNCTION static inline
#define SHADOW_ADD __sync_fetch_and_add
#define SHADOW_OR __sync_fetch_and_or
#define SHADOW_SWAP __sync_lock_test_and_set
#define SHADOW_SWAP_IF __sync_val_compare_and_swap
/* The CPU model runs one thread at a time. */
#define SHADOW_RAISE(at, value) (*(at) = (value))
#define SHADOW_FENCE __asm__("" ::: "memory")
#define SHADOW_KEEP_LOOP
#endif

/* CUDA's atomic functions take this type, which is not uint64_t. */
typedef unsigned long long shadow_cell;
#define ALL_SET (~(shadow_cell)0)

/* A granule is 64 bytes, a page 64 granules and a region 64 pages, so one cell has a bit for each.
 */
enum {
    GRANULE = 64,
    PAGE_GRANULES = 64,
    REGION_PAGES = 64,
    SHADOW_PAGE = GRANULE * PAGE_GRANULES,
    SHADOW_REGION = SHADOW_PAGE * REGION_PAGES,
    PAGE_WORDS = SHADOW_PAGE / 4
};

enum {
    SHADOW_LAUNCHES = 1 << 16, /* whose accesses can be in it at once */
    HISTORY_WORDS = 256,
    HISTORIES = 4096,    /* launches take turns with these */
    CODE_WORDS = 1 << 18 /* for the launches' `volatile_code` */
};

/* What a key is about: an `enum access`, or one of these. */
enum {
    VOLATILE_WORDS = ACCESSES, /* the words that had a volatile access */
    MAP_LOADS,
    EARLY_MAP_LOADS,
    BLOCK_WORDS /* which blocks touched each word */
};

/* A key is a launch, what it is about, and the number of a region or the hash of a tensor map. */
enum { KEY_KIND_SHIFT = 40, KEY_LAUNCH_SHIFT = 44, KEY_KINDS = 16 };
#define KEY_IN_USE ((shadow_cell)1 << 63)

/* What may stand in place of the number of a chunk, a bitmap or a row. Those count from 1. */
enum { SHADOW_CLAIMED = INT32_MAX - 2, SHADOW_ALL_TOUCHED, SHADOW_NO_ROOM };

struct shadow_slot {
    shadow_cell key;
    uint32_t number; /* of its chunk or its row; 0 until the thread that set the key has one */
    union {
        uint32_t region;  /* where its copy is in the list of regions */
        uint32_t written; /* for BLOCK_WORDS: whether the launch has changed any of the region */
    };
};

/* A copy of a slot that has a footprint. The harvest reads a list of these, and not the table. */
struct shadow_region {
    shadow_cell key;
    uint32_t number;
    uint32_t bytes_written; /* a byte counts each time, so the harvest can tell if any was twice */
};

/*
 * The loads of one launch through one tensor map. They are too many to note by the byte, so only
 * the range of their coordinates is kept, in a form that starts at 0 and only grows.
 */
enum { MAP_RANK = 5, MAP_WORDS = 8 };
#define COORDINATE_BIAS 0x80000000U
struct map_loads {
    uint64_t map[MAP_WORDS];
    uint32_t highest[MAP_RANK], lowest_inverted[MAP_RANK];
    uint32_t count;
    uint32_t scattered; /* some load's coordinates are not the corner of a box */
};

/* A region that one launch has touched in one way, and not yet all of. */
struct shadow_chunk {
    uint32_t whole_pages;
    union {
        struct {
            shadow_cell whole_granules[REGION_PAGES];
            uint32_t bitmaps[REGION_PAGES]; /* for the bytes of the page's other granules */
        } pages;
        struct map_loads loads;
    };
};

/* Hands out the numbers 1 to `size`. Then it hands out those that came back, oldest first. */
struct shadow_pool {
    uint32_t size;
    uint32_t *returned; /* a ring of `size` numbers */
};

struct shadow_launch {
    uint64_t early_begin, early_end; /* on a GPU, the instructions that come before its wait */
    struct {
        uint64_t begin, size;
        const uint32_t *bits; /* for each 16 bytes: whether that instruction is volatile */
    } volatile_code;
    /* Where its blocks clashed, or 0: by whether it was a hand-over, and whether both wrote. */
    uint64_t clashes[2][2][CLASH_KINDS];
    uint32_t footprint_only; /* its blocks are not compared. It has no early or volatile access */
    uint32_t overflowed;
    uint32_t forgot;    /* it came back to a word whose earlier accesses were no longer known */
    uint32_t signalled; /* blocks shared a word, and some access to it was strong */
    uint32_t saw_volatile;
    uint32_t not_a_flag; /* a CLASH_FLAG was on a word with some other value */
};

struct pool_use {
    uint32_t taken, returned;
};

/* How much has been used since the last harvest. */
struct shadow_use {
    uint32_t regions;
    struct pool_use chunks, bitmaps;
    uint32_t rows, word_pages;
};

struct shadow {
    uint32_t slot_count, ring_pages; /* powers of two */
    uint32_t first_lap; /* of the rings of rows and of words. Each harvest moves it on */
    struct shadow_pool chunk_pool, bitmap_pool;
    struct shadow_use *use;
    struct shadow_slot *slots;
    struct shadow_region *regions; /* one for every two slots, and a spare */
    struct shadow_chunk *chunks;
    shadow_cell *bitmaps; /* PAGE_GRANULES cells in each */
    shadow_cell *rows;    /* ring_pages rows, of REGION_PAGES cells */
    shadow_cell *words;   /* ring_pages pages, of PAGE_WORDS cells */
    struct shadow_launch *launches;
    uint32_t *histories;
    uint32_t *code;
};

SHADOW_FUNCTION uint32_t shadow_read(const uint32_t *at)
{
    return *(const volatile uint32_t *)at;
}

SHADOW_FUNCTION shadow_cell shadow_read_cell(const shadow_cell *at)
{
    return *(const volatile shadow_cell *)at;
}

SHADOW_FUNCTION void shadow_set(uint32_t *flag)
{
    if (!*flag)
        *flag = true;
}

SHADOW_FUNCTION shadow_cell shadow_key(uint32_t launch, uint32_t kind, uint64_t number)
{
    return KEY_IN_USE | (shadow_cell)launch << KEY_LAUNCH_SHIFT |
           (shadow_cell)kind << KEY_KIND_SHIFT | number % ((shadow_cell)1 << KEY_KIND_SHIFT);
}

SHADOW_FUNCTION uint32_t shadow_launch_of(shadow_cell key)
{
    return (uint32_t)(key >> KEY_LAUNCH_SHIFT) % SHADOW_LAUNCHES;
}

SHADOW_FUNCTION uint32_t shadow_kind_of(shadow_cell key)
{
    return (uint32_t)(key >> KEY_KIND_SHIFT) % KEY_KINDS;
}

/*
 * The key's slot, or NULL if the table is full. One thread alone finds that it `is_new`, and must
 * give it a number. The others wait for that in shadow_number().
 */
SHADOW_FUNCTION struct shadow_slot *shadow_find(const struct shadow *shadow, shadow_cell key,
                                                bool *is_new)
{
    const shadow_cell mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
    uint32_t at = (uint32_t)(mixed >> 40);
    SHADOW_KEEP_LOOP
    for (uint32_t misses = 0; misses < 128; misses++, at += misses) {
        struct shadow_slot *slot = &shadow->slots[at & (shadow->slot_count - 1)];
        shadow_cell found = shadow_read_cell(&slot->key);
        if (!found)
            found = SHADOW_SWAP_IF(&slot->key, 0, key);
        *is_new = !found;
        if (!found || found == key)
            return slot;
    }
    shadow_set(&shadow->launches[shadow_launch_of(key)].overflowed);
    return NULL;
}

SHADOW_FUNCTION uint32_t shadow_number(const struct shadow_slot *slot)
{
    uint32_t number;
    while (!(number = shadow_read(&slot->number)))
        continue;
    return number;
}

#endif
