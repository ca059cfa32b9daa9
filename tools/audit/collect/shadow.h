/*
 * Where kernels' accesses are noted as they happen. The same code runs in every thread of a GPU,
 * and on the CPU model, where it is tested.
 *
 * A hash table leads from a launch and a megabyte of addresses to a chunk. A chunk leads to a
 * shadow page for each 4 KiB, which has a word for each 4 bytes. A word says which of its bytes
 * were read, written and updated by the first block to touch it, and which by all the others.
 * Once room runs short, a page that no kernel has written is only marked as read somewhere: so
 * gigabytes of weights cost little.
 *
 * Two blocks clash if they touch one byte and either changes it. It is no race if the first block
 * handed the byte over. A "strong" access is an atomic or a volatile one:
 *
 *     block A                                block B
 *     partial[a] = sum;       plain
 *     __threadfence();
 *     atomicAdd(done, 1);     releases       atomicAdd(done, 1);     acquires
 *                                            total += partial[a];    plain: it was handed over
 *
 * An access is noted just before it happens. So in correct code, A's release and B's acquire are
 * both in the shadow before B's plain access is, under any timing. If either is missing then,
 * nothing can have ordered the two accesses. Fences are not traced here: the harvest asks whether
 * the kernel has one. Two strong accesses never race with each other.
 */
#ifndef WRONGROWS_AUDIT_SHADOW_H
#define WRONGROWS_AUDIT_SHADOW_H

#include "audit/recording/recording.h"

#ifdef __CUDA_ARCH__
#define SHADOW_FUNCTION static __device__ __forceinline__
#define SHADOW_ADD atomicAdd
#define SHADOW_OR atomicOr
#define SHADOW_SWAP_IF atomicCAS
#define SHADOW_RAISE atomicMax
#else
#define SHADOW_FUNCTION static inline
#define SHADOW_ADD __sync_fetch_and_add
#define SHADOW_OR __sync_fetch_and_or
#define SHADOW_SWAP_IF __sync_val_compare_and_swap
#define SHADOW_RAISE(at, value) (*(at) = (value)) /* the CPU model runs one thread at a time */
#endif

/* atomicCAS takes this type, which is not uint64_t. */
typedef unsigned long long shadow_slot;

enum {
    SHADOW_LAUNCHES = 1 << 16, /* whose accesses can be in it at once */
    SHADOW_PAGE = 4096,
    PAGE_WORDS = SHADOW_PAGE / 4,
    CHUNK_PAGES = 256,
    WRITTEN_WORDS = 1 << 19,
    CODE_WORDS = 1 << 18 /* for the launches' `volatile_code` */
};

/* A chunk's key is its launch, whether it holds early accesses, and its megabyte's number. */
enum { KEY_EARLY_SHIFT = 28, KEY_LAUNCH_SHIFT = 29 };

/* A slot is a key and then its chunk's number, from 1; or one of these in place of the number. */
enum { SLOT_SHIFT = 19, SLOT_FULL = (1 << SLOT_SHIFT) - 1, SLOT_CLAIMED = SLOT_FULL - 1 };

/* A chunk's entry for a page is the shadow page's number, from 1, and these. */
enum {
    PAGE_NUMBER = (1 << 24) - 1,
    PAGE_CLAIMED = 1 << 24,
    PAGE_FULL = 1 << 25,
    PAGE_NEAR_READ = 1 << 26,
    PAGE_NEAR_WRITE = 1 << 27
};

/*
 * A word has the first block's marks, the other blocks' marks, and the first block's tag. Marks are
 * a bit for each byte read and each byte written, one for each half that is updated atomically, and
 * one that says that some of those reads or writes were volatile.
 */
enum { WRITE_SHIFT = 4, ATOMIC_SHIFT = 8, OTHERS_SHIFT = 11, TAG_SHIFT = 22, TAGS = 1021 };
enum { MARK_VOLATILE = 1 << 10 };

/*
 * What a block has done so far, in a byte for each tag. Bits are only ever set, so blocks or
 * launches that share a byte can hide a race, but cannot make one appear.
 */
enum {
    BLOCK_READ = 1,
    BLOCK_WROTE = 2,
    RELEASED_SHIFT = 2, /* the same two, for what it had done by its latest release */
    BLOCK_ACQUIRED = 16,
    ANY_BLOCK = 0, /* in place of a tag: the releases of all blocks */
    HISTORY_WORDS = 256,
    HISTORIES = 4096 /* launches take turns with these */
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

/* Such a chunk has one of these in place of a megabyte's number. Linux maps nothing there. */
enum { FIRST_MAP_NUMBER = 1 << 27, MAP_NUMBERS = 1 << 25 };

struct shadow_chunk {
    shadow_slot key;
    union {
        uint32_t pages[CHUNK_PAGES];
        struct map_loads loads;
    };
};

struct shadow_launch {
    uint64_t early_begin, early_end; /* on a GPU, the instructions that come before its wait */
    struct {
        uint64_t begin, size;
        const uint32_t *bits; /* for each 16 bytes: whether that instruction is volatile */
    } volatile_code;
    /* Where its blocks clashed, or 0: by whether it was a hand-over, and whether both wrote. */
    uint64_t clashes[2][2][CLASH_KINDS];
    uint32_t overflowed;
    uint32_t signalled; /* blocks shared a word, and some access to it was strong */
    uint32_t saw_volatile;
    uint32_t not_a_flag; /* a CLASH_FLAG was on a word with some other value */
};

struct shadow {
    struct shadow_counts {
        uint32_t chunks, pages;
    } used, room;
    shadow_slot *slots; /* four for each chunk */
    struct shadow_chunk *chunks;
    uint32_t *pages;
    struct shadow_launch *launches;
    uint32_t *written; /* a bit for each page that a kernel has written; it outlasts a harvest */
    uint32_t *histories;
    uint32_t *code;
};

SHADOW_FUNCTION struct shadow_chunk *shadow_chunk(struct shadow *shadow, shadow_slot key)
{
    const uint32_t last = 4 * shadow->room.chunks - 1;
    uint32_t at = (uint32_t)(key * 0x9e3779b97f4a7c15 >> 40);
    for (int misses = 0; misses < 256;) {
        volatile shadow_slot *slot = &shadow->slots[at & last];
        shadow_slot found = *slot;
        if (!found && !SHADOW_SWAP_IF((shadow_slot *)slot, 0, key << SLOT_SHIFT | SLOT_CLAIMED)) {
            const uint32_t index = SHADOW_ADD(&shadow->used.chunks, 1);
            if (index < shadow->room.chunks)
                shadow->chunks[index].key = key;
            *slot = key << SLOT_SHIFT | (index < shadow->room.chunks ? index + 1 : +SLOT_FULL);
        }
        const uint32_t number = found & SLOT_FULL;
        if (found && found >> SLOT_SHIFT != key)
            at++, misses++;
        else if (found && number != SLOT_CLAIMED)
            return number == SLOT_FULL ? NULL : &shadow->chunks[number - 1];
    }
    return NULL;
}

/* Notes a write, and says whether this access is worth one of the shadow pages that are left. */
SHADOW_FUNCTION bool shadow_deserves_page(struct shadow *shadow, uint64_t page, bool writes)
{
    uint32_t *written = &shadow->written[page / 32 % WRITTEN_WORDS];
    const uint32_t bit = 1U << page % 32, used = *(volatile uint32_t *)&shadow->used.pages;
    if (writes && !(*written & bit))
        SHADOW_OR(written, bit);
    return writes || used < shadow->room.pages / 4 * (*written & bit ? 3 : 1);
}

/* The page's words, or NULL if it is only marked as touched somewhere. */
SHADOW_FUNCTION uint32_t *shadow_page(struct shadow *shadow, uint32_t *entry, uint64_t page,
                                      bool writes)
{
    const uint32_t near = writes ? PAGE_NEAR_WRITE : PAGE_NEAR_READ;
    for (;;) {
        const uint32_t found = *(volatile uint32_t *)entry;
        if (found & PAGE_NUMBER)
            return &shadow->pages[(size_t)((found & PAGE_NUMBER) - 1) * PAGE_WORDS];
        if (found & near)
            return NULL;
        if (found & PAGE_FULL || !shadow_deserves_page(shadow, page, writes)) {
            SHADOW_OR(entry, near);
        } else if (!(found & PAGE_CLAIMED) && !(SHADOW_OR(entry, +PAGE_CLAIMED) & PAGE_CLAIMED)) {
            const uint32_t index = SHADOW_ADD(&shadow->used.pages, 1);
            SHADOW_OR(entry, index < shadow->room.pages ? index + 1 : +PAGE_FULL);
        }
    }
}

/* The bytes of a word, as 4 bits, that its marks show as accessed in that way. */
SHADOW_FUNCTION uint32_t shadow_bytes(uint32_t marks, enum access access)
{
    if (access == ACCESS_ATOMIC)
        return (marks >> ATOMIC_SHIFT & 1) * 3 | (marks >> ATOMIC_SHIFT & 2) * 6;
    return marks >> (access == ACCESS_WRITE ? WRITE_SHIFT : 0) & 15;
}

SHADOW_FUNCTION uint32_t shadow_marks(uint32_t bytes, enum access access)
{
    if (access == ACCESS_ATOMIC)
        return ((bytes & 3 ? 1U : 0) | (bytes & 12 ? 2U : 0)) << ATOMIC_SHIFT;
    return bytes << (access == ACCESS_WRITE ? WRITE_SHIFT : 0);
}

/* Adds the marks, and returns the word as it was just before. */
SHADOW_FUNCTION uint32_t shadow_mark(uint32_t *word, uint32_t marks, uint32_t tag)
{
    uint32_t old = *(volatile uint32_t *)word;
    if (!old)
        old = SHADOW_SWAP_IF(word, 0, tag << TAG_SHIFT | marks);
    marks <<= old >> TAG_SHIFT == tag ? 0 : OTHERS_SHIFT;
    /* If the marks are there already, whoever clashes with them later will see them. */
    return !old || (old & marks) == marks ? old : SHADOW_OR(word, marks);
}

/* ---- Hand-overs */

/* One access, as it is being noted. */
struct shadow_access {
    uint32_t launch, tag;
    enum access access; /* ACCESS_READ, ACCESS_WRITE or ACCESS_ATOMIC */
    bool is_volatile, early;
};

SHADOW_FUNCTION uint32_t shadow_tag(uint64_t block)
{
    return (uint32_t)block % TAGS + 1;
}

SHADOW_FUNCTION uint32_t *shadow_history(struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    return &shadow->histories[launch % HISTORIES * HISTORY_WORDS + tag / 4];
}

SHADOW_FUNCTION uint32_t shadow_recall(struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    return *(volatile uint32_t *)shadow_history(shadow, launch, tag) >> tag % 4 * 8 & 255;
}

/* Reading the bits back makes sure that they have arrived before the program's own access does. */
SHADOW_FUNCTION void shadow_remember(struct shadow *shadow, uint32_t launch, uint32_t tag,
                                     uint32_t bits)
{
    uint32_t *history = shadow_history(shadow, launch, tag);
    bits <<= tag % 4 * 8;
    if ((*history & bits) == bits)
        return;
    while ((*(volatile uint32_t *)history & bits) != bits)
        SHADOW_OR(history, bits);
}

SHADOW_FUNCTION void shadow_release(struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    const uint32_t done = shadow_recall(shadow, launch, tag) & (BLOCK_READ | BLOCK_WROTE);
    shadow_remember(shadow, launch, tag, done << RELEASED_SHIFT);
    shadow_remember(shadow, launch, ANY_BLOCK, done << RELEASED_SHIFT);
}

SHADOW_FUNCTION void shadow_set(uint32_t *flag)
{
    if (!*flag)
        *flag = true;
}

/* A grid's barrier, where it is not made of accesses that the shadow sees. */
SHADOW_FUNCTION void shadow_barrier(struct shadow *shadow, uint32_t launch, uint64_t block)
{
    shadow_release(shadow, launch, shadow_tag(block));
    shadow_remember(shadow, launch, shadow_tag(block), BLOCK_ACQUIRED);
    shadow_set(&shadow->launches[launch].signalled);
}

/*
 * Our access has met an earlier one, `theirs`, by another block. `word` is the shadow's word before
 * our marks. Returns whether the bytes may be a flag, as far as this clash shows.
 */
SHADOW_FUNCTION bool shadow_clash(struct shadow *shadow, struct shadow_access ours,
                                  enum access theirs, uint32_t word, uint64_t address)
{
    struct shadow_launch *record = &shadow->launches[ours.launch];
    const bool is_first = word >> TAG_SHIFT == ours.tag;
    const uint32_t our_marks = word >> (is_first ? 0 : OTHERS_SHIFT);
    const uint32_t their_marks = word >> (is_first ? OTHERS_SHIFT : 0);
    const bool ours_strong = ours.access == ACCESS_ATOMIC || ours.is_volatile;
    const bool theirs_strong = theirs == ACCESS_ATOMIC || their_marks & MARK_VOLATILE;
    if (ours_strong || theirs_strong)
        shadow_set(&record->signalled);
    if (ours_strong && theirs_strong)
        return false;
    /* Older code raises a flag, or opens a lock, with a plain store. */
    if (theirs_strong && ours.access == ACCESS_WRITE)
        shadow_release(shadow, ours.launch, ours.tag);

    const uint32_t needed = (theirs == ACCESS_READ ? BLOCK_READ : BLOCK_WROTE) << RELEASED_SHIFT;
    const uint32_t their_tag = is_first ? +ANY_BLOCK : word >> TAG_SHIFT;
    const bool handed_over =
        shadow_recall(shadow, ours.launch, ours.tag) & BLOCK_ACQUIRED &&
        (theirs_strong || shadow_recall(shadow, ours.launch, their_tag) & needed);
    /* The block that draws a counter's last ticket resets it. One word needs no fence. */
    const bool drew_ticket = handed_over && shadow_bytes(our_marks, ACCESS_ATOMIC);
    if (drew_ticket && theirs == ACCESS_ATOMIC && ours.access == ACCESS_WRITE)
        return false;

    const bool both_write = ours.access != ACCESS_READ && theirs != ACCESS_READ;
    const bool writer_tested =
        shadow_bytes(ours.access == ACCESS_WRITE ? our_marks : their_marks, ACCESS_READ);
    const bool reader_wrote =
        shadow_bytes(ours.access == ACCESS_READ ? our_marks : their_marks, ACCESS_WRITE);
    const enum clash_kind kind = ours.access == ACCESS_ATOMIC || theirs == ACCESS_ATOMIC
                                     ? CLASH_ATOMIC
                                 : ours_strong || theirs_strong ? CLASH_VOLATILE
                                 : both_write                   ? CLASH_PLAIN
                                 : reader_wrote                 ? CLASH_REWRITTEN
                                 : writer_tested                ? CLASH_FLAG
                                                                : CLASH_PLAIN;
    if (!record->clashes[handed_over][both_write][kind])
        record->clashes[handed_over][both_write][kind] = address;
    return kind == CLASH_FLAG || kind == CLASH_REWRITTEN;
}

/* After such a clash, the caller passes what those 4 bytes of the program's memory hold. */
SHADOW_FUNCTION void shadow_flag_holds(struct shadow *shadow, uint32_t launch, uint32_t value)
{
    if (value & ~UINT32_C(0x01010101))
        shadow_set(&shadow->launches[launch].not_a_flag);
}

/* ---- Accesses */

/* NULL, with the launch marked as overflowed, if there is no room. */
SHADOW_FUNCTION struct shadow_chunk *shadow_launch_chunk(struct shadow *shadow, uint32_t launch,
                                                         bool early, uint64_t number)
{
    struct shadow_chunk *chunk = shadow_chunk(shadow, (shadow_slot)launch << KEY_LAUNCH_SHIFT |
                                                          (shadow_slot)early << KEY_EARLY_SHIFT |
                                                          number % (1 << KEY_EARLY_SHIFT));
    if (!chunk)
        shadow->launches[launch].overflowed = true;
    return chunk;
}

SHADOW_FUNCTION bool shadow_touch_page(struct shadow *shadow, struct shadow_access ours,
                                       uint64_t begin, uint64_t end)
{
    const uint64_t page = begin / SHADOW_PAGE;
    const bool writes = ours.access != ACCESS_READ;
    struct shadow_chunk *chunk =
        shadow_launch_chunk(shadow, ours.launch, ours.early, page / CHUNK_PAGES);
    if (!chunk)
        return false;
    uint32_t *words = shadow_page(shadow, &chunk->pages[page % CHUNK_PAGES], page, writes);
    bool met_flag = false;
    for (uint64_t at = begin; words && at < end; at = (at | 3) + 1) {
        const uint32_t bytes = (end - at < 4 ? (1U << (end - at)) - 1 : 15) << at % 4 & 15;
        const uint32_t marks =
            shadow_marks(bytes, ours.access) | (ours.is_volatile ? +MARK_VOLATILE : 0);
        const uint32_t word = shadow_mark(&words[at / 4 % PAGE_WORDS], marks, ours.tag);
        const uint32_t their_marks = word >> (word >> TAG_SHIFT == ours.tag ? OTHERS_SHIFT : 0);
        unsigned met = 0; /* a bit for each kind of access of theirs that conflicts with ours */
        for (int theirs = ACCESS_READ; theirs <= ACCESS_ATOMIC; theirs++)
            if ((writes || theirs != ACCESS_READ) &&
                bytes & shadow_bytes(their_marks, (enum access)theirs))
                met |= 1U << theirs;
        for (int theirs = ACCESS_READ; met >> theirs; theirs++)
            if (met >> theirs & 1)
                met_flag |= shadow_clash(shadow, ours, (enum access)theirs, word, at);
    }
    return met_flag;
}

/*
 * Notes that a block of a launch, which is below SHADOW_LAUNCHES, read, wrote or atomically updated
 * these bytes. An access before the programmatic wait is noted twice: once as it is, and once as
 * early. Returns whether a clash may have been on a flag.
 */
SHADOW_FUNCTION bool shadow_touch(struct shadow *shadow, uint32_t launch, uint64_t block,
                                  enum access access, bool is_volatile, uint64_t address,
                                  uint64_t size)
{
    struct shadow_access ours = {launch, shadow_tag(block), access, is_volatile, false};
    if (access == ACCESS_EARLY_READ || access == ACCESS_EARLY_WRITE) {
        ours.tag = shadow_tag(0); /* the other note shows any clash, so all blocks count as one */
        ours.access = access == ACCESS_EARLY_READ ? ACCESS_READ : ACCESS_WRITE;
        ours.early = true;
    }
    bool met_flag = false;
    for (const uint64_t end = address + size; address < end;) {
        const uint64_t page_end = (address | (SHADOW_PAGE - 1)) + 1;
        met_flag |= shadow_touch_page(shadow, ours, address, end < page_end ? end : page_end);
        address = page_end;
    }
    if (ours.early || !size)
        return false;

    const bool strong = is_volatile || access == ACCESS_ATOMIC;
    const uint32_t plain = access == ACCESS_READ ? BLOCK_READ : BLOCK_WROTE;
    if (is_volatile)
        shadow_set(&shadow->launches[launch].saw_volatile);
    if (strong && access != ACCESS_READ)
        shadow_release(shadow, launch, ours.tag);
    if (!strong || access != ACCESS_WRITE)
        shadow_remember(shadow, launch, ours.tag, strong ? +BLOCK_ACQUIRED : plain);
    return met_flag;
}

SHADOW_FUNCTION void shadow_raise(uint32_t *highest, uint32_t value)
{
    if (*(volatile uint32_t *)highest < value)
        SHADOW_RAISE(highest, value);
}

/* Notes a load through a tensor map. Maps are told apart by content, as a kernel may change one. */
SHADOW_FUNCTION void shadow_load_through_map(struct shadow *shadow, uint32_t launch, bool early,
                                             const uint64_t map[MAP_WORDS],
                                             const int32_t coordinates[MAP_RANK], bool scattered)
{
    uint64_t hash = 0;
    for (int i = 0; i < MAP_WORDS; i++)
        hash = (hash ^ hash >> 32 ^ map[i]) * 0x9e3779b97f4a7c15;
    struct shadow_chunk *chunk =
        shadow_launch_chunk(shadow, launch, early, FIRST_MAP_NUMBER + (hash >> 32) % MAP_NUMBERS);
    if (!chunk)
        return;
    if (!SHADOW_ADD(&chunk->loads.count, 1))
        for (int i = 0; i < MAP_WORDS; i++)
            chunk->loads.map[i] = map[i];
    for (int i = 0; i < MAP_RANK; i++) {
        shadow_raise(&chunk->loads.highest[i], (uint32_t)coordinates[i] + COORDINATE_BIAS);
        shadow_raise(&chunk->loads.lowest_inverted[i],
                     ~((uint32_t)coordinates[i] + COORDINATE_BIAS));
    }
    shadow_raise(&chunk->loads.scattered, scattered);
}

#endif
