#include "writers.h"

uint64_t writers_add(struct address_map *writers, const struct memory_access *access, uint64_t time)
{
    struct extent extent = access->extent;
    struct last_write write = {.operation = access->operation,
                               .time = time,
                               .start = extent.address,
                               .exact = access->exact};
    if (extent.rows > MOST_ROWS_ENTERED) {
        extent = (struct extent){extent.address, extent_end(extent) - extent.address, 1, 0};
        write.exact = false;
    }
    for (uint64_t row = 0; row < extent.rows; row++) {
        write.span.low = extent.address + row * extent.pitch;
        write.span.high = write.span.low + extent.width;
        map_put(writers, &write, sizeof write);
    }
    return extent.rows;
}

const struct last_write *last_write_at(const struct address_map *writers, uint64_t address)
{
    return map_first(writers, address, address + 1);
}
