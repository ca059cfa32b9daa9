/*
 * Intersects two strided extents without visiting all of their rows. The bytes of `b` within one
 * row of `a` follow from a division. Only the first and last rows of `a` can stick out of b's
 * range. For the rows between, the answer depends only on the row's start modulo b's pitch, so it
 * repeats every b.pitch / gcd(a.pitch, b.pitch) rows. One period is counted, and then multiplied.
 *
 *     a, pitch 3:  x..x..x..x..x..x..     The period is 2 rows of `a`, of which one meets `b`.
 *     b, pitch 2:  x.x.x.x.x.x.x.x.x.     So a million rows of `a` share half a million bytes.
 */
#include "extent.h"

#include <assert.h>

/* Two extents of real memory, which is under 2^44 bytes, repeat their pattern within this. */
enum { MOST_ROWS_COMPARED = 1 << 22 };

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t most(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

struct extent extent_normal(struct extent extent)
{
    if (!extent.width || !extent.rows)
        return (struct extent){extent.address, 0, 1, 0};
    if (extent.rows > 1 && extent.pitch > extent.width)
        return extent;
    return (struct extent){extent.address, extent_end(extent) - extent.address, 1, 0};
}

static uint64_t bytes_below(struct extent extent, uint64_t address)
{
    if (address <= extent.address)
        return 0;
    const uint64_t offset = least(address, extent_end(extent)) - extent.address;
    if (extent.rows == 1)
        return offset;
    return offset / extent.pitch * extent.width + least(offset % extent.pitch, extent.width);
}

uint64_t extent_bytes_in(struct extent extent, uint64_t low, uint64_t high)
{
    return bytes_below(extent, high) - bytes_below(extent, low);
}

/* The extent's first byte at or after `address`, given that there is one. */
static uint64_t first_from(struct extent extent, uint64_t address)
{
    if (address <= extent.address || extent.rows == 1)
        return most(address, extent.address);
    const uint64_t column = (address - extent.address) % extent.pitch;
    return column < extent.width ? address : address - column + extent.pitch;
}

/* Adds what `count` rows of `a` share with `b`, and returns that many bytes. */
static uint64_t add_rows(struct shared *shared, struct extent a, uint64_t first, uint64_t count,
                         struct extent b)
{
    const uint64_t before = shared->bytes;
    for (uint64_t row = first; row < first + count; row++) {
        const uint64_t low = a.address + row * a.pitch;
        const uint64_t bytes = extent_bytes_in(b, low, low + a.width);
        if (bytes && !shared->bytes)
            shared->address = first_from(b, low);
        shared->bytes += bytes;
    }
    return shared->bytes - before;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* For rows of `a` that lie wholly within b's range, where what they share repeats. */
static void add_inner_rows(struct shared *shared, struct extent a, uint64_t first, uint64_t count,
                           struct extent b, uint64_t *cost)
{
    const uint64_t period = most(least(b.pitch / common_divisor(a.pitch, b.pitch), count), 1);
    const uint64_t repeats = count / period, rest = count % period;
    const uint64_t rows = least(period, MOST_ROWS_COMPARED), head_rows = least(rest, rows);
    const uint64_t head = add_rows(shared, a, first, head_rows, b);
    const uint64_t tail = add_rows(shared, a, first + head_rows, rows - head_rows, b);
    shared->bytes += head * repeats + tail * (repeats - 1);
    *cost += rows;
}

struct shared extents_share(struct extent a, struct extent b, uint64_t *cost)
{
    assert(a.width && (a.rows == 1 || a.pitch > a.width));
    assert(b.width && (b.rows == 1 || b.pitch > b.width));
    struct shared shared = {0};
    ++*cost;
    if (extent_end(a) <= b.address || extent_end(b) <= a.address)
        return shared;
    if (a.rows > 1 && (b.rows == 1 || b.pitch > a.pitch))
        return extents_share(b, a, cost);
    if (a.rows == 1) {
        add_rows(&shared, a, 0, 1, b);
        return shared;
    }
    const uint64_t first = (most(a.address, b.address) - a.address) / a.pitch;
    const uint64_t last = (least(extent_end(a), extent_end(b)) - 1 - a.address) / a.pitch;
    add_rows(&shared, a, first, 1, b);
    if (last > first + 1)
        add_inner_rows(&shared, a, first + 1, last - first - 1, b, cost);
    if (last > first)
        add_rows(&shared, a, last, 1, b);
    return shared;
}

struct hull hull_of(struct extent extent)
{
    struct hull hull = {.low = extent.address, .high = extent_end(extent)};
    if (extent.rows > 1 && extent.pitch <= UINT32_MAX) {
        hull.pitch = extent.pitch;
        hull.column = extent.address % extent.pitch;
        hull.width = extent.width;
    }
    return hull;
}

/* How far it is from one column on to another, round the end of the row if need be. */
static uint64_t columns_between(uint64_t from, uint64_t to, uint64_t pitch)
{
    return to >= from ? to - from : to + pitch - from;
}

struct hull hull_around(struct hull a, struct hull b)
{
    struct hull hull = {.low = least(a.low, b.low), .high = most(a.high, b.high)};
    if (!a.pitch || a.pitch != b.pitch)
        return hull;
    const uint64_t from_a = most(a.width, columns_between(a.column, b.column, a.pitch) + b.width);
    const uint64_t from_b = most(b.width, columns_between(b.column, a.column, a.pitch) + a.width);
    if (least(from_a, from_b) < a.pitch) {
        hull.pitch = a.pitch;
        hull.column = from_a <= from_b ? a.column : b.column;
        hull.width = least(from_a, from_b);
    }
    return hull;
}

bool hull_may_meet(const struct hull *hull, struct extent extent)
{
    if (hull->high <= extent.address || extent_end(extent) <= hull->low)
        return false;
    if (!hull->pitch || extent.pitch % hull->pitch)
        return extent.rows == 1 || extent_bytes_in(extent, hull->low, hull->high) > 0;
    const uint64_t column = extent.address % hull->pitch;
    return columns_between(hull->column, column, hull->pitch) < hull->width ||
           columns_between(column, hull->column, hull->pitch) < extent.width;
}
