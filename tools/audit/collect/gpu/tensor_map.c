#include "tensor_map.h"

#include <string.h>

/* What cuTensorMapEncodeTiled() and cuTensorMapEncodeIm2col() write. NVIDIA does not publish it. */
struct encoded_map {
    uint64_t address;
    uint32_t header;       /* bit 0 im2col; 4-6 rank - 1; 7-10 element type; 11-12 interleave */
    uint32_t strides[4];   /* of dimensions 1 to 4, in units of 16 bytes: the low 32 bits */
    uint32_t high_strides; /* and 4 more bits of each */
    uint32_t last_index[MAX_TENSOR_RANK];
    uint8_t element_strides[3];
    uint8_t last_in_box[MAX_TENSOR_RANK];
    uint32_t unused;
};
_Static_assert(sizeof(struct encoded_map) == TENSOR_MAP_BYTES, "the struct must have no padding");

/* No memory lies this high. Below it, sums of sizes times strides cannot overflow. */
#define ADDRESS_LIMIT (UINT64_C(1) << 57)

static bool fits_in_memory(const struct tensor_map *map)
{
    uint64_t end = map->address;
    for (uint32_t i = 0; i < map->rank && end < ADDRESS_LIMIT; i++) {
        if (map->strides[i] && map->sizes[i] - 1 > ADDRESS_LIMIT / map->strides[i])
            return false;
        end += (map->sizes[i] - 1) * map->strides[i];
    }
    return end < ADDRESS_LIMIT;
}

bool decode_tensor_map(const void *bytes, struct tensor_map *map)
{
    static const uint8_t element_sizes[16] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2};
    struct encoded_map encoded;
    memcpy(&encoded, bytes, sizeof encoded);
    *map = (struct tensor_map){.address = encoded.address,
                               .rank = (encoded.header >> 4 & 7) + 1,
                               .element_size = element_sizes[encoded.header >> 7 & 15],
                               .im2col = encoded.header & 1};
    /* cuBLAS leaves an address and nothing else in a map that it does not use. */
    const bool empty = !encoded.address || (!encoded.header && !encoded.last_index[0]);
    const bool interleaved = encoded.header >> 11 & 3;
    if (empty || interleaved || encoded.address % 16 || map->rank > MAX_TENSOR_RANK ||
        !map->element_size)
        return false;
    map->strides[0] = map->element_size;
    for (uint32_t i = 0; i + 1 < map->rank; i++) {
        const uint64_t high = encoded.high_strides >> 4 * i & 15;
        map->strides[i + 1] = 16 * (high << 32 | encoded.strides[i]);
    }
    for (uint32_t i = 0; i < map->rank; i++) {
        map->sizes[i] = (uint64_t)encoded.last_index[i] + 1;
        map->box[i] = map->im2col ? 0 : encoded.last_in_box[i] + 1U;
    }
    return fits_in_memory(map);
}

void crop_tensor_map(struct tensor_map *map, const int32_t lowest[MAX_TENSOR_RANK],
                     const int32_t highest[MAX_TENSOR_RANK])
{
    if (map->im2col)
        return;
    /* A box may hang over an edge of the tensor. That part of it touches no memory. */
    for (uint32_t i = 0; i < map->rank; i++) {
        const int64_t size = (int64_t)map->sizes[i], box_end = (int64_t)highest[i] + map->box[i];
        const int64_t first = lowest[i] > 0 ? lowest[i] : 0, end = box_end < size ? box_end : size;
        if (lowest[i] > highest[i] || first >= end) {
            map->sizes[i] = 0;
            return;
        }
        map->address += (uint64_t)first * map->strides[i];
        map->sizes[i] = (uint64_t)(end - first);
    }
}

struct dimension {
    uint64_t size, stride;
};

/* The same bytes as a map's, in the fewest dimensions, by rising stride. The first has stride 1. */
struct shape {
    struct dimension dimensions[MAX_TENSOR_RANK];
    uint32_t rank;
};

/*
 * A dimension joins the one before it if its steps land on that one's steps and leave no gap. Take
 * 8 heads of 128 bytes, 128 apart, for 100 tokens 3072 apart, in 2 sequences 307200 apart. The
 * heads join the bytes, and the sequences join the tokens. That leaves 200 rows of 1024 bytes.
 */
static struct shape shape_of(const struct tensor_map *map)
{
    struct dimension sorted[MAX_TENSOR_RANK];
    uint32_t count = 0;
    for (uint32_t i = 1; i < map->rank; i++) {
        if (map->sizes[i] == 1 || map->strides[i] == 0)
            continue; /* it leads to no other bytes */
        uint32_t at = count++;
        for (; at > 0 && sorted[at - 1].stride > map->strides[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = (struct dimension){map->sizes[i], map->strides[i]};
    }
    struct shape shape = {.dimensions = {{map->sizes[0] * map->element_size, 1}}, .rank = 1};
    for (uint32_t i = 0; i < count; i++) {
        struct dimension *inner = &shape.dimensions[shape.rank - 1];
        const uint64_t steps = sorted[i].stride / inner->stride;
        if (sorted[i].stride % inner->stride == 0 && steps <= inner->size)
            inner->size += (sorted[i].size - 1) * steps;
        else
            shape.dimensions[shape.rank++] = sorted[i];
    }
    return shape;
}

/* Keeps the gaps of the outermost dimension, if it has any, and fills the others. */
static struct extent enclosing_extent(uint64_t address, const struct shape *shape)
{
    const struct dimension outer = shape->dimensions[shape->rank - 1];
    uint64_t width = 1;
    for (uint32_t i = 0; i + 1 < shape->rank; i++)
        width += (shape->dimensions[i].size - 1) * shape->dimensions[i].stride;
    if (width < outer.stride)
        return (struct extent){address, width, outer.size, outer.stride};
    width += (outer.size - 1) * outer.stride;
    return (struct extent){address, width, 1, width};
}

bool tensor_map_extents(const struct tensor_map *map,
                        void (*found)(void *context, struct extent extent), void *context)
{
    for (uint32_t i = 0; i < map->rank; i++)
        if (map->sizes[i] == 0)
            return true;
    const struct shape shape = shape_of(map);
    const struct dimension *dimensions = shape.dimensions;
    if (shape.rank <= 2) {
        found(context, enclosing_extent(map->address, &shape)); /* there is no gap to fill */
        return true;
    }
    /* The longest dimension gives the rows. Each index of the others needs its own extent. */
    uint32_t rows = 1;
    for (uint32_t i = 2; i < shape.rank; i++)
        if (dimensions[i].size > dimensions[rows].size)
            rows = i;
    uint64_t count = 1;
    for (uint32_t i = 1; i < shape.rank && count <= MAX_TENSOR_EXTENTS; i++)
        count *= i == rows ? 1 : dimensions[i].size;
    if (count > MAX_TENSOR_EXTENTS) {
        found(context, enclosing_extent(map->address, &shape));
        return false;
    }
    for (uint64_t number = 0; number < count; number++) {
        struct extent extent = {map->address, dimensions[0].size, dimensions[rows].size,
                                dimensions[rows].stride};
        uint64_t rest = number;
        for (uint32_t i = 1; i < shape.rank; i++) {
            if (i == rows)
                continue;
            extent.address += rest % dimensions[i].size * dimensions[i].stride;
            rest /= dimensions[i].size;
        }
        found(context, extent);
    }
    return true;
}
