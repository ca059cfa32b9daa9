/*
 * A tensor map (CUtensorMap) tells the GPU's copy unit, TMA, where a tensor lies. A kernel then
 * names a box of it by the coordinates of one corner. This turns a map into the bytes it covers.
 */
#ifndef WRONGROWS_AUDIT_TENSOR_MAP_H
#define WRONGROWS_AUDIT_TENSOR_MAP_H

#include "audit/recording/recording.h"

#include <stdbool.h>
#include <stdint.h>

/* A CUtensorMap has 128 bytes, but only these count, and libraries pack their maps this closely. */
enum { TENSOR_MAP_BYTES = 64 };
enum { MAX_TENSOR_RANK = 5, MAX_TENSOR_EXTENTS = 256 };

/* Dimension 0 is the innermost. Entries from `rank` on are 0. */
struct tensor_map {
    uint64_t address;
    uint32_t rank, element_size;
    bool im2col;
    uint64_t sizes[MAX_TENSOR_RANK];   /* in elements; a map is empty if one of them is 0 */
    uint64_t strides[MAX_TENSOR_RANK]; /* in bytes; [0] is the element's size */
    uint32_t box[MAX_TENSOR_RANK];     /* in elements; all 0 in an im2col map */
};

/* False if the bytes are empty, or are no map of a known kind. */
bool decode_tensor_map(const void *bytes, struct tensor_map *map);

/*
 * Shrinks a map to the boxes whose first corners lie between these coordinates, both included.
 * That may leave it empty. An im2col map stays whole.
 */
void crop_tensor_map(struct tensor_map *map, const int32_t lowest[MAX_TENSOR_RANK],
                     const int32_t highest[MAX_TENSOR_RANK]);

/*
 * Calls `found` for extents that together hold the map's bytes, and returns whether they hold no
 * others. If that needs more than MAX_TENSOR_EXTENTS, it gives one that encloses them.
 */
bool tensor_map_extents(const struct tensor_map *map,
                        void (*found)(void *context, struct extent extent), void *context);

#endif
