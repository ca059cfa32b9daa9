#include "harvest.h"

#include "containers.h"
#include "guards.h"
#include "host_memory.h"
#include "overlaps.h"
#include "recorder.h"
#include "tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Past this many lines, the rest of a kernel's scattered accesses are given as whole pages. */
enum { MAX_LINES = 20000 };

/* Bytes of one access join into runs, and runs of one width at one distance into a line. */
struct line_maker {
    enum access access;
    uint64_t begin, end;
    struct extent line;
};

/* One kernel's footprint on its way out, one kind of access after another. */
struct footprint {
    const struct traced_kernel *kernel;
    struct line_maker exact, near;
    uint32_t lines;
    uint64_t pages;
    bool partly_traced;
    bool overlaps; /* so its blocks may have raced */
};

/* The host's copies of what is in use. They are kept, since fresh memory is slow to touch. */
static struct shadow_region *regions;
static struct shadow_chunk *chunks;
static shadow_cell *bitmaps;
static struct shadow_launch *launches;
static size_t regions_size, chunks_size, bitmaps_size, launches_size;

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

static void end_line(struct footprint *footprint, struct line_maker *maker)
{
    if (!maker->line.rows)
        return;
    audit_touch(footprint->kernel, maker->access, maker->line);
    footprint->lines++;
    maker->line.rows = 0;
}

static void end_run(struct footprint *footprint, struct line_maker *maker)
{
    const uint64_t begin = maker->begin, width = maker->end - begin;
    struct extent *line = &maker->line;
    if (!width)
        return;
    /* Two buffers of one size are no pattern, and as one line they would span all between them. */
    if (line->rows == 1 && line->width == width && begin - line->address < 1 << 20)
        line->pitch = begin - line->address;
    if (line->rows && line->width == width && begin == line->address + line->rows * line->pitch) {
        line->rows++;
        return;
    }
    end_line(footprint, maker);
    *line = (struct extent){begin, width, 1, width};
}

static void add_bytes(struct footprint *footprint, struct line_maker *maker, uint64_t at,
                      uint64_t size)
{
    if (maker->end != at) {
        end_run(footprint, maker);
        maker->begin = at;
    }
    maker->end = at + size;
}

/* Each bit stands for `unit` bytes. */
static void add_bits(struct footprint *footprint, uint64_t address, shadow_cell bits, uint64_t unit)
{
    while (bits) {
        const uint32_t first = (uint32_t)__builtin_ctzll(bits);
        const shadow_cell after = ~bits >> first << first;
        const uint32_t end = after ? (uint32_t)__builtin_ctzll(after) : 64;
        add_bytes(footprint, &footprint->exact, address + first * unit, (end - first) * unit);
        bits &= ~shadow_bits(first, end);
    }
}

/* Some of these bytes were touched, and the recording will not say which. */
static void add_near(struct footprint *footprint, uint64_t address, uint64_t size)
{
    const enum access access = footprint->exact.access;
    if (access == (enum access)VOLATILE_WORDS)
        add_bytes(footprint, &footprint->exact, address, size);
    else if (access <= ACCESS_ATOMIC)
        add_bytes(footprint, &footprint->near, address, size);
    else
        footprint->partly_traced = true;
}

static void lacked_room(struct footprint *footprint, uint64_t address, uint64_t size)
{
    add_near(footprint, address, size);
    footprint->partly_traced = true;
    audit_once("unseen the exact bytes of some kernels, whose accesses were too scattered for the "
               "audit's memory");
}

static void add_page(struct footprint *footprint, uint64_t address, shadow_cell whole,
                     uint32_t bitmap)
{
    footprint->pages += whole || bitmap;
    if (whole == ALL_SET) {
        add_bytes(footprint, &footprint->exact, address, SHADOW_PAGE);
    } else if (bitmap == SHADOW_NO_ROOM) {
        lacked_room(footprint, address, SHADOW_PAGE);
    } else if ((whole || bitmap) && footprint->lines >= MAX_LINES) {
        add_near(footprint, address, SHADOW_PAGE);
    } else if (!bitmap || bitmap >= SHADOW_CLAIMED) { /* claimed, by a kernel that was cut short */
        add_bits(footprint, address, whole, GRANULE);
    } else {
        const shadow_cell *bytes = &bitmaps[(size_t)(bitmap - 1) * PAGE_GRANULES];
        for (uint64_t i = 0; i < PAGE_GRANULES; i++)
            add_bits(footprint, address + i * GRANULE, whole >> i & 1 ? ALL_SET : bytes[i], 1);
    }
}

/* Ends the lines of one kind of access, and starts those of the next. */
static void turn_to(struct footprint *footprint, enum access access)
{
    end_run(footprint, &footprint->exact);
    end_line(footprint, &footprint->exact);
    end_run(footprint, &footprint->near);
    end_line(footprint, &footprint->near);
    footprint->exact = (struct line_maker){.access = access};
    footprint->near =
        (struct line_maker){.access = access == ACCESS_READ ? ACCESS_NEAR_READ : ACCESS_NEAR_WRITE};
}

static void add_region(struct footprint *footprint, const struct shadow_home *home,
                       struct shadow_region region)
{
    const uint32_t kind = shadow_kind_of(region.key);
    const struct shadow_chunk *chunk =
        region.number < SHADOW_CLAIMED ? &chunks[region.number - 1] : NULL;
    if (kind == MAP_LOADS || kind == EARLY_MAP_LOADS) {
        footprint->partly_traced |=
            !chunk || !home->record_loads ||
            !home->record_loads(footprint->kernel, &chunk->loads, kind == EARLY_MAP_LOADS);
        return;
    }
    if (kind != footprint->exact.access)
        turn_to(footprint, (enum access)kind);
    const uint64_t address = region.key % (UINT64_C(1) << KEY_KIND_SHIFT) * SHADOW_REGION;
    for (uint64_t i = 0; chunk && i < REGION_PAGES; i++)
        add_page(footprint, address + i * SHADOW_PAGE, chunk->pages.whole_granules[i],
                 chunk->pages.bitmaps[i]);
    if (region.number == SHADOW_ALL_TOUCHED)
        add_bytes(footprint, &footprint->exact, address, SHADOW_REGION);
    else if (!chunk)
        lacked_room(footprint, address, SHADOW_REGION);
    footprint->pages += chunk ? 0 : REGION_PAGES;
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
        if (launch->clashes[false][true][CLASH_SIGNAL] || !signals_known)
            found[CLASH_SIGNAL] = 0;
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

static void finish(struct footprint *footprint, const struct shadow_home *home,
                   const struct shadow_launch *launch)
{
    const struct traced_kernel *kernel = footprint->kernel;
    turn_to(footprint, ACCESS_READ);
    /* If none of its volatile instructions was traced, they may not have been recognised. */
    const bool may_have_missed = kernel->hides_signals || footprint->partly_traced ||
                                 launch->overflowed || (launch->forgot && footprint->overlaps) ||
                                 (kernel->volatile_code && !launch->saw_volatile);
    const bool signals_known = !kernel->fenced || !may_have_missed;
    record_clashes(kernel, launch, signals_known);
    if (launch->overflowed)
        audit_once("unseen some of a launch that touched more memory than the audit has room for");
    if (launch->footprint_only && footprint->overlaps) {
        audit_once("unseen races between the blocks of one launch of a large kernel, which had "
                   "never worked in place before");
        audit_trace_again(kernel->op);
    }
    if (launch->forgot && footprint->overlaps)
        audit_once("unseen races between far-apart blocks of a kernel that works in place on more "
                   "than %u MiB",
                   home->layout.ring_pages / ((1 << 20) / SHADOW_PAGE));
    const bool partly_traced =
        kernel->partly_traced || footprint->partly_traced || launch->overflowed;
    audit_line("seen %u %u %s %s%s%s%s%s", kernel->op, kernel->node,
               partly_traced ? "part" : "whole", kernel->fenced ? "fenced" : "plain",
               kernel->fenced && signals_known ? " volatiles" : "", kernel->swaps ? " swaps" : "",
               kernel->atomics & ATOMICS_COMBINE ? " combines" : "",
               kernel->atomics & ATOMICS_REPLACE ? " replaces" : "");
    audit_spend(kernel->op, footprint->pages * SHADOW_PAGE);
    audit_learn_kernel(kernel->name, footprint->pages * SHADOW_PAGE, footprint->overlaps);
}

static int by_launch(const void *left, const void *right)
{
    const struct traced_kernel *a = left, *b = right;
    return (a->launch > b->launch) - (a->launch < b->launch);
}

/* Copies `size` bytes of the shadow into a buffer, which grows as needed. */
static bool fetch(const struct shadow_home *home, const void *from, size_t size, void **buffer,
                  size_t *capacity)
{
    if (size > *capacity) {
        free(*buffer);
        *buffer = audit_resize(NULL, size);
        *capacity = *buffer ? size : 0;
    }
    return !size || (size <= *capacity && home->fetch(*buffer, from, size));
}
#define FETCH(name, first, count)                                                                  \
    fetch(home, home->layout.name + (first), (count) * sizeof *(name), (void **)&(name),           \
          &name##_size)

static size_t at_most(size_t count, size_t limit)
{
    return count < limit ? count : limit;
}

bool audit_harvest(struct shadow_home *home, struct traced_kernel *kernels, size_t count)
{
    const struct shadow *layout = &home->layout;
    struct shadow_use use;
    if (!home->fetch(&use, layout->use, sizeof use))
        return false;
    if (count)
        qsort(kernels, count, sizeof *kernels, by_launch);
    const uint32_t first = count ? kernels[0].launch : 0;
    const size_t span = count ? kernels[count - 1].launch + 1 - first : 0;
    const size_t region_count = at_most(use.regions, layout->slot_count / 2);
    if (!FETCH(regions, 0, region_count) ||
        !FETCH(chunks, 0, at_most(use.chunks.taken, layout->chunk_pool.size)) ||
        !FETCH(bitmaps, 0, at_most(use.bitmaps.taken, layout->bitmap_pool.size) * PAGE_GRANULES) ||
        !FETCH(launches, first, span) || !audit_empty_shadow(home, use, first, span))
        return false;

    if (region_count)
        qsort(regions, region_count, sizeof *regions, audit_compare_regions);
    for (size_t k = 0, r = 0; k < count; k++) {
        struct footprint footprint = {.kernel = &kernels[k]};
        turn_to(&footprint, ACCESS_READ);
        while (r < region_count && shadow_launch_of(regions[r].key) < kernels[k].launch)
            r++;
        struct launch_regions own = {r < region_count ? &regions[r] : NULL, 0, chunks, bitmaps};
        for (; r < region_count && shadow_launch_of(regions[r].key) == kernels[k].launch; r++) {
            add_region(&footprint, home, regions[r]);
            own.count++;
        }
        footprint.overlaps = audit_may_overlap_itself(own);
        finish(&footprint, home, &launches[kernels[k].launch - first]);
    }
    return true;
}
