/* Memory that was saved in a file, by its addresses. */
#include "extraction.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

const unsigned char *mapped_file(const char *path, size_t *size)
{
    const int file = open(path, O_RDONLY);
    if (file < 0)
        die("cannot read %s: %s", path, strerror(errno));
    *size = (size_t)lseek(file, 0, SEEK_END);
    const void *bytes = *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (bytes == MAP_FAILED)
        die("cannot read %s: %s", path, strerror(errno));
    close(file);
    return bytes;
}

/* A later span may hide a part of this one, so `bytes` are those of `address`, not of `span.low`.
 */
struct saved_span {
    struct span span;
    uint64_t address;
    const unsigned char *bytes;
};

struct image image_open(const char *path, struct spans layout)
{
    size_t size;
    const unsigned char *bytes = mapped_file(path, &size);
    if (size != spans_size(layout))
        die("the saved memory in %s is cut short", path);
    struct image image = {0};
    for (size_t i = 0; i < layout.count; i++) {
        const struct span span = layout.items[i];
        map_put(&image.spans, &(struct saved_span){span, span.low, bytes},
                sizeof(struct saved_span));
        bytes += span.high - span.low;
    }
    return image;
}

void image_free(struct image *image)
{
    map_clear(&image->spans);
}

const unsigned char *image_at(const struct image *image, struct span *span)
{
    const struct saved_span *mapping = map_first(&image->spans, span->low, span->low + 1);
    if (!mapping)
        return NULL;
    if (span->high > mapping->span.high)
        span->high = mapping->span.high;
    return mapping->bytes + (span->low - mapping->address);
}

uint64_t image_lacks(const struct image *image, struct spans spans)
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
