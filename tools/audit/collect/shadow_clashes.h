/*
 * Finds races between the blocks of one launch. For each 4 bytes, a word says which of them were
 * read, written and updated by the first block to touch it, and which by all the others.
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
#ifndef WRONGROWS_AUDIT_SHADOW_CLASHES_H
#define WRONGROWS_AUDIT_SHADOW_CLASHES_H

#include "shadow_layout.h"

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
    ANY_BLOCK = 0 /* in place of a tag: the releases of all blocks */
};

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

/*
 * ---- The rings
 *
 * Words are needed only while their launch runs, so their pages come from a ring, which later pages
 * take over. A region's row, which lists its pages, comes from another. Nothing is cleared: a cell
 * has the lap of its ring in its upper half. To a thread of lap 5, a cell of lap 4 is empty. A cell
 * of lap 6 has been taken over, because the GPU has touched a whole ring of other pages since. If
 * that could hide a clash, the launch is marked, and the summary says so.
 */

struct ring_place {
    shadow_cell *cells;
    uint32_t lap;
};

/* The row or the page with that number, where each has `size` cells. */
SHADOW_FUNCTION struct ring_place shadow_place(const struct shadow *shadow, shadow_cell *ring,
                                               uint32_t number, size_t size)
{
    const uint32_t turn = number - 1;
    const struct ring_place place = {ring + (turn & (shadow->ring_pages - 1)) * size,
                                     shadow->first_lap + turn / shadow->ring_pages};
    return place;
}

/* The number of the page's words, from 1; or 0 if its entry in the row has been taken over. */
SHADOW_FUNCTION uint32_t shadow_word_page(const struct shadow *shadow, struct ring_place row,
                                          uint32_t page)
{
    shadow_cell *entry = &row.cells[page];
    const shadow_cell lap = (shadow_cell)row.lap << 32, claimed = lap | SHADOW_CLAIMED;
    for (;;) {
        const shadow_cell found = shadow_read_cell(entry);
        if (found >> 32 > row.lap)
            return 0;
        if (found >= lap && found != claimed)
            return (uint32_t)found;
        if (found < lap && SHADOW_SWAP_IF(entry, found, claimed) == found)
            SHADOW_SWAP_IF(entry, claimed, lap | (SHADOW_ADD(&shadow->use->word_pages, 1) + 1));
    }
}

/* Adds the marks, and gives the word as it was just before. False if it has been taken over. */
SHADOW_FUNCTION bool shadow_mark(shadow_cell *cell, uint32_t lap, uint32_t marks, uint32_t tag,
                                 uint32_t *before)
{
    for (shadow_cell found = shadow_read_cell(cell); found >> 32 <= lap;) {
        const uint32_t word = *before = found >> 32 == lap ? (uint32_t)found : 0;
        const uint32_t marked = !word                      ? tag << TAG_SHIFT | marks
                                : word >> TAG_SHIFT == tag ? word | marks
                                                           : word | marks << OTHERS_SHIFT;
        /* If the marks are there already, whoever clashes with them later will see them. */
        if (marked == word)
            return true;
        const shadow_cell expected = found;
        found = SHADOW_SWAP_IF(cell, expected, (shadow_cell)lap << 32 | marked);
        if (found == expected)
            return true;
    }
    return false;
}

/* ---- Hand-overs */

/* One access, as it is being noted. */
struct shadow_access {
    uint32_t launch, tag;
    enum access access; /* ACCESS_READ, ACCESS_WRITE or ACCESS_ATOMIC */
    bool is_volatile;
};

SHADOW_FUNCTION uint32_t shadow_tag(uint64_t block)
{
    return (uint32_t)block % TAGS + 1;
}

SHADOW_FUNCTION uint32_t *shadow_history(const struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    return &shadow->histories[launch % HISTORIES * HISTORY_WORDS + tag / 4];
}

SHADOW_FUNCTION uint32_t shadow_recall(const struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    return shadow_read(shadow_history(shadow, launch, tag)) >> tag % 4 * 8 & 255;
}

/* Reading the bits back makes sure that they have arrived before the program's own access does. */
SHADOW_FUNCTION void shadow_remember(const struct shadow *shadow, uint32_t launch, uint32_t tag,
                                     uint32_t bits)
{
    uint32_t *history = shadow_history(shadow, launch, tag);
    bits <<= tag % 4 * 8;
    if ((*history & bits) == bits)
        return;
    while ((shadow_read(history) & bits) != bits)
        SHADOW_OR(history, bits);
}

SHADOW_FUNCTION void shadow_release(const struct shadow *shadow, uint32_t launch, uint32_t tag)
{
    const uint32_t done = shadow_recall(shadow, launch, tag) & (BLOCK_READ | BLOCK_WROTE);
    shadow_remember(shadow, launch, tag, done << RELEASED_SHIFT);
    shadow_remember(shadow, launch, ANY_BLOCK, done << RELEASED_SHIFT);
}

/* A grid's barrier, where it is not made of accesses that the shadow sees. */
SHADOW_FUNCTION void shadow_barrier(const struct shadow *shadow, uint32_t launch, uint64_t block)
{
    shadow_release(shadow, launch, shadow_tag(block));
    shadow_remember(shadow, launch, shadow_tag(block), BLOCK_ACQUIRED);
    shadow_set(&shadow->launches[launch].signalled);
}

/*
 * Our access has met an earlier one, `theirs`, by another block. `word` is the shadow's word before
 * our marks. Returns whether the bytes may be a flag, as far as this clash shows.
 */
SHADOW_FUNCTION bool shadow_clash(const struct shadow *shadow, struct shadow_access ours,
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
    if (ours_strong && theirs_strong) {
        /* A word that two blocks change, or that its writer reads, may be reset or may count. */
        const bool renewed =
            (ours.access != ACCESS_READ && theirs != ACCESS_READ) ||
            shadow_bytes(ours.access == ACCESS_READ ? their_marks : our_marks, ACCESS_READ);
        if (!record->clashes[false][renewed][CLASH_SIGNAL])
            record->clashes[false][renewed][CLASH_SIGNAL] = address;
        return false;
    }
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
SHADOW_FUNCTION void shadow_flag_holds(const struct shadow *shadow, uint32_t launch, uint32_t value)
{
    if (value & ~UINT32_C(0x01010101))
        shadow_set(&shadow->launches[launch].not_a_flag);
}

/* ---- Accesses */

/* Returns whether a clash may have been on a flag, and sets `forgot` if a word was taken over. */
SHADOW_FUNCTION bool shadow_compare_words(const struct shadow *shadow, struct shadow_access ours,
                                          struct ring_place words, uint64_t begin, uint64_t end,
                                          bool *forgot)
{
    const bool writes = ours.access != ACCESS_READ;
    bool met_flag = false;
    for (uint64_t at = begin; at < end; at = (at | 3) + 1) {
        const uint32_t bytes = (end - at < 4 ? (1U << (end - at)) - 1 : 15) << at % 4 & 15;
        const uint32_t marks =
            shadow_marks(bytes, ours.access) | (ours.is_volatile ? +MARK_VOLATILE : 0);
        uint32_t word;
        if (!shadow_mark(&words.cells[at / 4 % PAGE_WORDS], words.lap, marks, ours.tag, &word)) {
            *forgot = true;
            continue;
        }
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

SHADOW_FUNCTION bool shadow_compare_in_page(const struct shadow *shadow, struct shadow_access ours,
                                            uint64_t begin, uint64_t end)
{
    bool is_new;
    struct shadow_slot *slot =
        shadow_find(shadow, shadow_key(ours.launch, BLOCK_WORDS, begin / SHADOW_REGION), &is_new);
    if (!slot)
        return false;
    if (is_new)
        SHADOW_SWAP(&slot->number, SHADOW_ADD(&shadow->use->rows, 1) + 1);
    if (ours.access != ACCESS_READ)
        shadow_set(&slot->written);

    const struct ring_place row =
        shadow_place(shadow, shadow->rows, shadow_number(slot), REGION_PAGES);
    const uint32_t page =
        shadow_word_page(shadow, row, (uint32_t)(begin / SHADOW_PAGE % REGION_PAGES));
    bool forgot = !page;
    const bool met_flag =
        page &&
        shadow_compare_words(shadow, ours, shadow_place(shadow, shadow->words, page, PAGE_WORDS),
                             begin, end, &forgot);
    /* Reads alone never clash. A later write finds the same word taken over. */
    if (forgot && shadow_read(&slot->written))
        shadow_set(&shadow->launches[ours.launch].forgot);
    return met_flag;
}

/* Compares an access with those of the other blocks. Returns whether it may have met a flag. */
SHADOW_FUNCTION bool shadow_compare(const struct shadow *shadow, struct shadow_access ours,
                                    uint64_t begin, uint64_t end)
{
    bool met_flag = false;
    while (begin < end) {
        const uint64_t page_end = (begin | (SHADOW_PAGE - 1)) + 1;
        met_flag |= shadow_compare_in_page(shadow, ours, begin, end < page_end ? end : page_end);
        begin = page_end;
    }

    const bool strong = ours.is_volatile || ours.access == ACCESS_ATOMIC;
    const uint32_t plain = ours.access == ACCESS_READ ? BLOCK_READ : BLOCK_WROTE;
    if (ours.is_volatile)
        shadow_set(&shadow->launches[ours.launch].saw_volatile);
    if (strong && ours.access != ACCESS_READ)
        shadow_release(shadow, ours.launch, ours.tag);
    if (!strong || ours.access != ACCESS_WRITE)
        shadow_remember(shadow, ours.launch, ours.tag, strong ? +BLOCK_ACQUIRED : plain);
    return met_flag;
}

#endif
