/* Memory that was saved in a file, by its addresses. */
#include "extraction.h"

#include "system/files.h"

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
