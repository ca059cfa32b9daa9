/* Memory that was saved in a file, by its addresses. */
#include "extraction.h"

#include "system/files.h"

#include <assert.h>

/* A later span may hide the start of this one, so `bytes` are those of `address`. */
struct saved_span {
    struct span span;
    uint64_t address;
    const unsigned char *bytes;
};

struct address_map image_open(const char *path, struct spans layout)
{
    size_t size;
    const unsigned char *bytes = file_map(path, &size);
    if (size != spans_size(layout))
        die("the saved memory in %s is cut short", path);
    struct address_map image = {0};
    for (size_t i = 0; i < layout.count; i++) {
        const struct span span = layout.items[i];
        map_put(&image, &(struct saved_span){span, span.low, bytes}, sizeof(struct saved_span));
        bytes += span.high - span.low;
    }
    return image;
}

const unsigned char *image_at(const struct address_map *image, struct span *span)
{
    const struct saved_span *mapping = map_first(image, span->low, span->low + 1);
    if (!mapping)
        return NULL;
    if (span->high > mapping->span.high)
        span->high = mapping->span.high;
    return mapping->bytes + (span->low - mapping->address);
}

uint64_t image_lacks(const struct address_map *image, struct spans spans)
{
    for (size_t i = 0; i < spans.count; i++) {
        const uint64_t end = spans.items[i].high;
        for (struct span rest = spans.items[i]; rest.low < end;
             rest = (struct span){rest.high, end})
            if (!image_at(image, &rest))
                return rest.low;
    }
    return 0;
}

struct spans image_spans(const struct address_map *image)
{
    struct address_map set = {0};
    MAP_EACH (const struct saved_span, saved, image, 0, UINT64_MAX)
        map_add_span(&set, saved->span);
    return take_spans(&set);
}

void image_overlay(struct address_map *image, const struct address_map *other, struct spans spans)
{
    for (const struct span *span = spans.items; span < spans.items + spans.count; span++)
        MAP_EACH (const struct saved_span, saved, other, span->low, span->high) {
            struct saved_span piece = *saved;
            piece.span = span_within(saved->span, *span);
            map_put(image, &piece, sizeof piece);
        }
}

uint64_t image_differences(const struct address_map *a, const struct address_map *b,
                           struct spans spans)
{
    uint64_t count = 0;
    for (size_t i = 0; i < spans.count; i++) {
        const uint64_t end = spans.items[i].high;
        for (struct span rest = spans.items[i]; rest.low < end;
             rest = (struct span){rest.high, end}) {
            const unsigned char *of_a = image_at(a, &rest), *of_b = image_at(b, &rest);
            assert(of_a && of_b);
            for (uint64_t at = 0; at < rest.high - rest.low; at++)
                count += of_a[at] != of_b[at];
        }
    }
    return count;
}
