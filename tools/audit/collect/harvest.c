#include "harvest.h"

#include "containers.h"
#include "guards.h"
#include "host_memory.h"
#include "recorder.h"
#include "tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Past this many lines, the rest of a kernel's scattered accesses are given as whole pages. */
enum { MAX_LINES = 20000 };

enum { PIECE_PAGES = 512 };

/* The words that had a volatile access get `touch` lines too, as if that were one more access. */
#define VOLATILE_WORDS ACCESSES

/* One kernel's footprint on its way out. For each access, bytes join into runs, and runs of one
 * width at one distance into a line. */
struct footprint {
    const struct traced_kernel *kernel;
    struct {
        uint64_t begin, end;
        struct extent line;
    } accesses[ACCESSES + 1];
    uint32_t lines;
    bool partly_traced;
};

/* The marks that some of a page's words have, and that every one has. */
struct digest {
    uint32_t some, every;
    const uint32_t *words; /* kept only if the page was not touched evenly */
};

/* The host's copies of what is in use. They are kept, since fresh memory is slow to touch. */
static struct shadow_chunk *chunks;
static uint32_t *pages;
static struct digest *digests;
static struct shadow_launch *launches;
static size_t chunks_size, pages_size, digests_size, launches_size;

static size_t slots_size(struct shadow_counts room)
{
    return 4 * sizeof(shadow_slot) * room.chunks;
}

size_t audit_shadow_size(struct shadow_counts room)
{
    return SHADOW_PAGE + (size_t)room.pages * SHADOW_PAGE + slots_size(room) +
           room.chunks * sizeof(struct shadow_chunk) +
           SHADOW_LAUNCHES * sizeof(struct shadow_launch) +
           (WRITTEN_WORDS + HISTORIES * HISTORY_WORDS + CODE_WORDS) * sizeof(uint32_t);
}

struct shadow audit_shadow_layout(void *memory, struct shadow_counts room)
{
    struct shadow shadow = {.room = room, .pages = (uint32_t *)memory + PAGE_WORDS};
    shadow.slots = (shadow_slot *)(shadow.pages + (size_t)room.pages * PAGE_WORDS);
    shadow.chunks = (struct shadow_chunk *)((char *)shadow.slots + slots_size(room));
    shadow.launches = (struct shadow_launch *)(shadow.chunks + room.chunks);
    shadow.written = (uint32_t *)(shadow.launches + SHADOW_LAUNCHES);
    shadow.histories = shadow.written + WRITTEN_WORDS;
    shadow.code = shadow.histories + (size_t)HISTORIES * HISTORY_WORDS;
    return shadow;
}

static bool host_fetch(void *to, const void *from, size_t size)
{
    return memcpy(to, from, size) == to;
}

static bool host_clear(void *at, size_t size)
{
    return memset(at, 0, size) == at;
}

struct shadow_home audit_host_shadow(struct shadow_counts room)
{
    struct shadow_home home = {calloc(1, audit_shadow_size(room)), .fetch = host_fetch,
                               .clear = host_clear};
    if (home.shadow)
        *home.shadow = home.layout = audit_shadow_layout(home.shadow, room);
    return home;
}

void audit_touch(const struct traced_kernel *kernel, enum access access, struct extent extent)
{
    static const char *const words[] = {ACCESS_WORDS, "volatile"};
    audit_line("touch %u %u %s %" PRIx64 " %" PRIu64 " %" PRIu64 " %" PRIu64, kernel->op,
               kernel->node, words[access], extent.address, extent.width, extent.rows,
               extent.pitch);
    if (access == ACCESS_WRITE || access == ACCESS_ATOMIC || access == ACCESS_NEAR_WRITE)
        audit_lift_if_written(kernel->op, extent.address);
    if (audit_is_pinned_memory(extent.address))
        audit_once("unseen " UNWATCHED_PINNED "that a kernel uses");
}

static void end_line(struct footprint *footprint, enum access access)
{
    struct extent *line = &footprint->accesses[access].line;
    if (!line->rows)
        return;
    audit_touch(footprint->kernel, access, *line);
    footprint->lines++;
    line->rows = 0;
}

static void end_run(struct footprint *footprint, enum access access)
{
    const uint64_t begin = footprint->accesses[access].begin;
    const uint64_t width = footprint->accesses[access].end - begin;
    struct extent *line = &footprint->accesses[access].line;
    if (!width)
        return;
    /* Two buffers of one size are no pattern, and as one line they would span all between them. */
    if (line->rows == 1 && line->width == width && begin - line->address < 1 << 20)
        line->pitch = begin - line->address;
    if (line->rows && line->width == width && begin == line->address + line->rows * line->pitch) {
        line->rows++;
        return;
    }
    end_line(footprint, access);
    *line = (struct extent){begin, width, 1, width};
}

static void add_bytes(struct footprint *footprint, enum access access, uint64_t at, uint64_t size)
{
    if (footprint->accesses[access].end != at) {
        end_run(footprint, access);
        footprint->accesses[access].begin = at;
    }
    footprint->accesses[access].end = at + size;
}

static void add_near(struct footprint *footprint, uint64_t address, bool writes)
{
    if (footprint->accesses[writes ? ACCESS_NEAR_WRITE : ACCESS_NEAR_READ].end <= address)
        add_bytes(footprint, writes ? ACCESS_NEAR_WRITE : ACCESS_NEAR_READ, address, SHADOW_PAGE);
}

static uint32_t all_marks(uint32_t word)
{
    return word | word >> OTHERS_SHIFT;
}

static uint32_t marked_bytes(uint32_t marks, enum access access)
{
    if (access == VOLATILE_WORDS)
        return marks & MARK_VOLATILE ? 15 : 0;
    return shadow_bytes(marks, access);
}

static void add_words(struct footprint *footprint, enum access access, enum access as,
                      uint64_t address, const uint32_t *words)
{
    for (uint64_t i = 0; i < PAGE_WORDS; i++) {
        const uint32_t bytes = marked_bytes(all_marks(words[i]), access);
        for (uint32_t byte = 0; bytes >> byte; byte++)
            if (bytes >> byte & 1)
                add_bytes(footprint, as, address + 4 * i + byte, 1);
    }
}

/* Returns whether the kernel changed the page. */
static bool add_page(struct footprint *footprint, uint64_t address, struct digest page, bool early)
{
    for (enum access access = ACCESS_READ; access <= ACCESS_ATOMIC; access++) {
        const enum access as = !early                  ? access
                               : access == ACCESS_READ ? ACCESS_EARLY_READ
                                                       : ACCESS_EARLY_WRITE;
        if (!shadow_bytes(page.some, access))
            continue;
        if (shadow_bytes(page.every, access) == 15)
            add_bytes(footprint, as, address, SHADOW_PAGE);
        else if (footprint->lines < MAX_LINES)
            add_words(footprint, access, as, address, page.words);
        else if (early)
            footprint->partly_traced = true;
        else
            add_near(footprint, address, access != ACCESS_READ);
    }
    if (page.some & MARK_VOLATILE && (page.every & MARK_VOLATILE || footprint->lines >= MAX_LINES))
        add_bytes(footprint, VOLATILE_WORDS, address, SHADOW_PAGE);
    else if (page.some & MARK_VOLATILE)
        add_words(footprint, VOLATILE_WORDS, VOLATILE_WORDS, address, page.words);
    return shadow_bytes(page.some, ACCESS_WRITE) || shadow_bytes(page.some, ACCESS_ATOMIC);
}

static void add_chunk(struct footprint *footprint, const struct shadow_home *home,
                      const struct shadow_chunk *chunk)
{
    const bool early = chunk->key >> KEY_EARLY_SHIFT & 1;
    const uint64_t megabyte = chunk->key % (1 << KEY_EARLY_SHIFT);
    if (megabyte - FIRST_MAP_NUMBER < MAP_NUMBERS) {
        footprint->partly_traced |=
            !home->record_loads || !home->record_loads(footprint->kernel, &chunk->loads, early);
        return;
    }
    uint64_t address = megabyte * CHUNK_PAGES * SHADOW_PAGE;
    for (size_t i = 0; i < CHUNK_PAGES; i++, address += SHADOW_PAGE) {
        const uint32_t entry = chunk->pages[i], number = entry & PAGE_NUMBER;
        const bool changed = number && add_page(footprint, address, digests[number - 1], early);
        if (entry & PAGE_NEAR_READ && !early)
            add_near(footprint, address, false);
        if (entry & PAGE_NEAR_WRITE && !early)
            add_near(footprint, address, true);
        /* Reads that were not noted hide nothing, unless they are early or may have clashed. */
        footprint->partly_traced |=
            entry & PAGE_NEAR_WRITE || (entry & PAGE_NEAR_READ && (changed || early));
    }
}

/* A hand-over needs a fence, and a word that blocks share to signal with. */
static void record_clashes(const struct traced_kernel *kernel, const struct shadow_launch *launch,
                           bool signals_known)
{
    static const char *const kinds[] = {CLASH_WORDS};
    const bool can_hand_over = kernel->fenced && (launch->signalled || !signals_known);
    for (int both_write = 0; both_write < 2; both_write++) {
        uint64_t found[CLASH_KINDS];
        for (int kind = 0; kind < CLASH_KINDS; kind++) {
            found[kind] = launch->clashes[false][both_write][kind];
            if (!found[kind] && !can_hand_over)
                found[kind] = launch->clashes[true][both_write][kind];
        }
        if (launch->not_a_flag && found[CLASH_FLAG]) {
            found[CLASH_PLAIN] = found[CLASH_FLAG];
            found[CLASH_FLAG] = 0;
        }
        for (int kind = 0; kind < CLASH_KINDS; kind++)
            if (found[kind])
                audit_line("clash %u %u %s %" PRIx64 "%s%s", kernel->op, kernel->node,
                           both_write ? "write-write" : "read-write", found[kind],
                           signals_known ? " " : "", signals_known ? kinds[kind] : "");
    }
}

static void finish(struct footprint *footprint, const struct shadow_launch *launch)
{
    const struct traced_kernel *kernel = footprint->kernel;
    for (enum access access = ACCESS_READ; access <= VOLATILE_WORDS; access++) {
        end_run(footprint, access);
        end_line(footprint, access);
    }
    /* If none of its volatile instructions was traced, they may not have been recognised. */
    const bool may_have_missed = kernel->hides_signals || footprint->partly_traced ||
                                 launch->overflowed ||
                                 (kernel->volatile_code && !launch->saw_volatile);
    const bool signals_known = !kernel->fenced || !may_have_missed;
    record_clashes(kernel, launch, signals_known);
    if (launch->overflowed)
        audit_once("lost a launch touched more separate regions than the collector has room for");
    const bool partly_traced =
        kernel->partly_traced || footprint->partly_traced || launch->overflowed;
    audit_line("seen %u %u %s %s%s%s", kernel->op, kernel->node, partly_traced ? "part" : "whole",
               kernel->fenced ? "fenced" : "plain",
               kernel->fenced && signals_known ? " volatiles" : "", kernel->swaps ? " swaps" : "");
}

static int by_key(const void *left, const void *right)
{
    const struct shadow_chunk *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int by_launch(const void *left, const void *right)
{
    const struct traced_kernel *a = left, *b = right;
    return (a->launch > b->launch) - (a->launch < b->launch);
}

static bool enlarge(void **buffer, size_t *capacity, size_t size)
{
    if (size > *capacity) {
        free(*buffer);
        *buffer = audit_resize(NULL, size);
        *capacity = *buffer ? size : 0;
    }
    return size <= *capacity;
}

/* Moves `size` bytes of the shadow into a buffer. */
static bool take(const struct shadow_home *home, void *from, size_t size, void **buffer,
                 size_t *capacity)
{
    return !size || (enlarge(buffer, capacity, size) && home->fetch(*buffer, from, size) &&
                     home->clear(from, size));
}

static struct digest digest_of(const uint32_t *words)
{
    struct digest digest = {.every = UINT32_MAX};
    for (size_t i = 0; i < PAGE_WORDS; i++) {
        digest.some |= all_marks(words[i]);
        digest.every &= all_marks(words[i]);
    }
    return digest;
}

static bool is_even(struct digest page)
{
    for (enum access access = ACCESS_READ; access <= ACCESS_ATOMIC; access++)
        if (shadow_bytes(page.some, access) && shadow_bytes(page.every, access) != 15)
            return false;
    return !((page.some ^ page.every) & MARK_VOLATILE);
}

/* Most pages are even, so each piece lands on the one before it, in memory that is warm. */
static bool take_pages(const struct shadow_home *home, size_t count)
{
    if (!enlarge((void **)&pages, &pages_size, count * SHADOW_PAGE) ||
        !enlarge((void **)&digests, &digests_size, count * sizeof *digests))
        return false;
    uint32_t *spare = pages;
    for (size_t next = 0; next < count;) {
        const size_t end = next + PIECE_PAGES < count ? next + PIECE_PAGES : count;
        if (!home->fetch(spare, home->layout.pages + next * PAGE_WORDS, (end - next) * SHADOW_PAGE))
            return false;
        for (const uint32_t *words = spare; next < end; next++, words += PAGE_WORDS) {
            digests[next] = digest_of(words);
            if (is_even(digests[next]))
                continue;
            digests[next].words = memmove(spare, words, SHADOW_PAGE);
            spare += PAGE_WORDS;
        }
    }
    return !count || home->clear(home->layout.pages, count * SHADOW_PAGE);
}

static bool clear_histories(const struct shadow_home *home, uint32_t first, size_t count)
{
    const size_t size = HISTORY_WORDS * sizeof(uint32_t), start = first % HISTORIES;
    if (start + count > HISTORIES)
        return home->clear(home->layout.histories, HISTORIES * size);
    return !count || home->clear(home->layout.histories + start * HISTORY_WORDS, count * size);
}

bool audit_harvest(const struct shadow_home *home, struct traced_kernel *kernels, size_t count)
{
    const struct shadow *layout = &home->layout;
    struct shadow_counts used;
    if (!home->fetch(&used, &home->shadow->used, sizeof used))
        return false;
    used.chunks = used.chunks < layout->room.chunks ? used.chunks : layout->room.chunks;
    used.pages = used.pages < layout->room.pages ? used.pages : layout->room.pages;
    if (count)
        qsort(kernels, count, sizeof *kernels, by_launch);
    const uint32_t first = count ? kernels[0].launch : 0;
    const size_t span = count ? kernels[count - 1].launch + 1 - first : 0;
    if (!take(home, layout->chunks, used.chunks * sizeof *chunks, (void **)&chunks, &chunks_size) ||
        !take_pages(home, used.pages) ||
        !take(home, layout->launches + first, span * sizeof *launches, (void **)&launches,
              &launches_size) ||
        !clear_histories(home, first, span) ||
        !home->clear(layout->slots, slots_size(layout->room)) ||
        !home->clear(&home->shadow->used, sizeof used))
        return false;
    audit_spend((uint64_t)used.pages * SHADOW_PAGE);

    if (used.chunks)
        qsort(chunks, used.chunks, sizeof *chunks, by_key);
    for (size_t k = 0, c = 0; k < count; k++) {
        struct footprint footprint = {.kernel = &kernels[k]};
        for (; c < used.chunks && chunks[c].key >> KEY_LAUNCH_SHIFT <= kernels[k].launch; c++)
            if (chunks[c].key >> KEY_LAUNCH_SHIFT == kernels[k].launch)
                add_chunk(&footprint, home, &chunks[c]);
        finish(&footprint, &launches[kernels[k].launch - first]);
    }
    return true;
}
