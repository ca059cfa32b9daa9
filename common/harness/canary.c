#include "instruments.h"

#include <string.h>

#include "base/text.h"
#include "buffers.h"
#include "cache.h"
#include "checked.h"
#include "stop.h"

enum { MAX_WATCHED = 3, MAX_NAMED_PAGES = 12 };

static struct {
    struct rows buffer;
    int layers, pages, watched;
    struct rows *snapshots;
    int *flags; /* on the host, a page each: `allowed` on its way up, `changed` on its way down */
    int *allowed, *changed, *count;
    long trials, alarms;
    const char *first_alarm;
} canary;

void start_canary(void)
{
    memset(&canary, 0, sizeof canary);
}

/* The first, the middle and the last. */
static int watched_layer(int i)
{
    return i == MAX_WATCHED - 1 ? canary.layers - 1 : i * (canary.layers / 2);
}

static struct rows layer_rows(int i)
{
    const int count = canary.buffer.count / canary.layers;
    return slice(canary.buffer, watched_layer(i) * count, count);
}

static void allocate_snapshots(int layers, int pages)
{
    canary.layers = layers;
    canary.pages = pages;
    canary.watched = layers < MAX_WATCHED ? layers : MAX_WATCHED;
    canary.snapshots = allocate(canary.watched, sizeof *canary.snapshots);
    for (int i = 0; i < canary.watched; i++)
        canary.snapshots[i] = new_rows("snapshot", layer_rows(i).count, canary.buffer.columns,
                                       canary.buffer.element_size);
    canary.flags = allocate(pages, sizeof(int));
    canary.allowed = new_ints(pages);
    canary.changed = new_ints(canary.watched * pages + 1);
    canary.count = &canary.changed[(size_t)canary.watched * pages];
}

static void watch(struct rows buffer, int layers, int pages)
{
    if (canary.watched &&
        (total_size(buffer) != total_size(canary.buffer) || pages != canary.pages))
        stop(EXIT_ERROR, "the canary watches one buffer, of one shape, in each case");
    canary.buffer = buffer;
    if (!canary.watched)
        allocate_snapshots(layers, pages);
    memset(canary.flags, 0, pages * sizeof(int));
}

void canary_watch_input(struct rows input)
{
    watch(input, 1, input.count);
}

void canary_watch_cache(struct rows cache, const int *live_slots, int live)
{
    watch(cache, LAYERS, PAGES);
    canary.flags[0] = true; /* where padding is sent */
    for (int i = 0; i < live; i++) {
        if (live_slots[i] < 0 || live_slots[i] >= PAGES * SLOTS_PER_PAGE)
            stop(EXIT_ERROR, "live slot %d is outside the cache", live_slots[i]);
        canary.flags[live_slots[i] / SLOTS_PER_PAGE] = true;
    }
}

void canary_snapshot(cudaStream_t stream)
{
    if (!canary.watched)
        return;
    upload_ints(canary.allowed, canary.flags, canary.pages);
    CHECK(cudaMemset(canary.changed, 0, (canary.watched * canary.pages + 1) * sizeof(int)));
    for (int i = 0; i < canary.watched; i++)
        CHECK(cudaMemcpyAsync(canary.snapshots[i].data, layer_rows(i).data,
                              total_size(layer_rows(i)), cudaMemcpyDeviceToDevice, stream));
    CHECK(cudaDeviceSynchronize()); /* the step starts on an idle device, as it does unwatched */
}

void canary_compare(cudaStream_t stream)
{
    for (int i = 0; i < canary.watched; i++)
        compare_pages(layer_rows(i), canary.snapshots[i], canary.pages, canary.allowed,
                      &canary.changed[(size_t)i * canary.pages], canary.count, stream);
}

/* Such as " 3 24-31". */
static const char *changed_pages(int i)
{
    CHECK(cudaMemcpy(canary.flags, &canary.changed[(size_t)i * canary.pages],
                     canary.pages * sizeof(int), cudaMemcpyDeviceToHost));
    const char *list = "";
    for (int page = 0, named = 0; page < canary.pages; page++) {
        if (!canary.flags[page])
            continue;
        if (named++ == MAX_NAMED_PAGES)
            return text_of("%s ...", list);
        const int first = page;
        while (page + 1 < canary.pages && canary.flags[page + 1])
            page++;
        list = page > first ? text_of("%s %d-%d", list, first, page) : text_of("%s %d", list, page);
    }
    return list;
}

void canary_collect(const struct trial *trial)
{
    if (!canary.watched)
        return;
    int count;
    CHECK(cudaMemcpy(&count, canary.count, sizeof count, cudaMemcpyDeviceToHost));
    canary.trials++;
    if (count == 0 || canary.alarms++ > 0)
        return;
    canary.first_alarm = text_of("first in trial %d", trial->number);
    for (int i = 0; i < canary.watched; i++) {
        const char *pages = changed_pages(i);
        if (*pages)
            canary.first_alarm =
                text_of("%s, layer %d pages%s", canary.first_alarm, watched_layer(i), pages);
    }
}

void record_canary(struct result *result)
{
    if (!canary.watched) {
        result->canary = "cannot watch this bug: it names no cache or input to watch";
        return;
    }
    result->canary_alarms = canary.alarms;
    result->canary = canary.alarms ? text_of("stray writes in %ld/%ld trials; %s", canary.alarms,
                                             canary.trials, canary.first_alarm)
                                   : text_of("no stray write in %ld trials", canary.trials);
}
