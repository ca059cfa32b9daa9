/* Memory that was saved in a file, by its addresses. */
#ifndef WRONGROWS_IMAGE_H
#define WRONGROWS_IMAGE_H

#include "audit/memory/address_map.h"
#include "spans.h"

struct image {
    struct address_map places; /* of each span's index in `layout` and `starts` */
    struct span *layout;
    const unsigned char **starts;
};

/* The whole file, which stays mapped; or death. */
const unsigned char *mapped_file(const char *path, size_t *size);

/* The file holds those spans end to end. They may be in any order, and may overlap. */
struct image image_open(const char *path, struct spans layout);
void image_free(struct image *image);

/* The bytes at the span's start, or NULL. It shortens the span to as many as lie together. */
const unsigned char *image_at(const struct image *image, struct span *span);

/* The first address of the spans that the image lacks, or 0. */
uint64_t image_lacks(const struct image *image, struct spans spans);

#endif
