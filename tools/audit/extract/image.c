#include "image.h"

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

struct saved_span {
    struct span span;
    uint32_t index;
};

struct image image_open(const char *path, struct spans layout)
{
    size_t size;
    const unsigned char *bytes = mapped_file(path, &size);
    if (size != spans_size(layout))
        die("the saved memory in %s is cut short", path);
    struct image image = {.layout = layout.items,
                          .starts = allocate(layout.count, sizeof *image.starts)};
    for (uint32_t i = 0; i < layout.count; i++) {
        const struct span span = layout.items[i];
        map_put(&image.places, &(struct saved_span){span, i}, sizeof(struct saved_span));
        image.starts[i] = bytes;
        bytes += span.high - span.low;
    }
    return image;
}

void image_free(struct image *image)
{
    map_clear(&image->places);
}

const unsigned char *image_at(const struct image *image, struct span *span)
{
    const struct saved_span *mapping = map_first(&image->places, span->low, span->low + 1);
    if (!mapping)
        return NULL;
    if (span->high > mapping->span.high)
        span->high = mapping->span.high;
    return image->starts[mapping->index] + (span->low - image->layout[mapping->index].low);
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
