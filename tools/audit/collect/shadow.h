/*
 * Where kernels' accesses are noted as they happen. The same code runs in every thread of a GPU,
 * and on the CPU model, where it is tested. It answers two questions about each launch:
 *
 * - Which bytes did it touch? shadow_footprints.h keeps that until the harvest.
 * - Did two of its blocks race? shadow_clashes.h decides that while the launch runs.
 *
 * Both use their room again within one launch of a graph, so its last kernel is traced as exactly
 * as its first.
 */
#ifndef WRONGROWS_AUDIT_SHADOW_H
#define WRONGROWS_AUDIT_SHADOW_H

#include "shadow_clashes.h"
#include "shadow_footprints.h"

/* One access, and the run of bytes to add to the footprint for it. Threads can share one run. */
struct shadow_span {
    uint64_t begin, end;
    uint64_t run_end; /* `begin`, if another thread notes these bytes */
};

/*
 * Notes that a block of a launch, which is below SHADOW_LAUNCHES, read, wrote or atomically updated
 * these bytes. Returns whether a clash may have been on a flag.
 */
SHADOW_FUNCTION bool shadow_touch_span(const struct shadow *shadow, struct shadow_access ours,
                                       bool early, struct shadow_span span)
{
    const uint32_t early_kind = ours.access == ACCESS_READ ? ACCESS_EARLY_READ : ACCESS_EARLY_WRITE;
    uint32_t kinds = span.run_end > span.begin ? 1U << ours.access : 0;
    if (kinds)
        kinds |= (uint32_t)early << early_kind | (uint32_t)ours.is_volatile << VOLATILE_WORDS;
    /* One loop for all the kinds, so that a GPU's patch holds the code only once. */
    for (uint32_t kind = ours.access; kinds >> kind; kind++) {
        const uint64_t rounding = kind == VOLATILE_WORDS ? 3 : 0;
        if (kinds >> kind & 1)
            shadow_note(shadow, ours.launch, kind, span.begin & ~rounding,
                        (span.run_end + rounding) & ~rounding);
    }
    return span.end > span.begin && !shadow->launches[ours.launch].footprint_only &&
           shadow_compare(shadow, ours, span.begin, span.end);
}

/* The same for one thread alone. An access before the programmatic wait is noted again as early. */
SHADOW_FUNCTION void shadow_touch(const struct shadow *shadow, uint32_t launch, uint64_t block,
                                  enum access access, bool is_volatile, uint64_t address,
                                  uint64_t size)
{
    const struct shadow_access ours = {launch, shadow_tag(block), access, is_volatile};
    const struct shadow_span span = {address, address + size, address + size};
    if (access <= ACCESS_ATOMIC)
        shadow_touch_span(shadow, ours, false, span);
    else
        shadow_note(shadow, launch, access, span.begin, span.end);
}

#endif
