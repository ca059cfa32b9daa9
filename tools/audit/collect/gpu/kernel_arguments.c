#include "kernel_arguments.h"

#include "audit/collect/work.h"
#include "modules.h"
#include "tensor_map.h"

#include <stdlib.h>

/*
 * NVIDIA calls a tensor map's layout opaque. So the driver is asked to encode one, once, and maps
 * are believed only if that one decodes to what it was made from.
 */
static bool maps_decode(void)
{
    static enum { UNKNOWN, YES, NO } answer;
    if (answer == UNKNOWN) {
        const cuuint64_t address = UINT64_C(0x7f1234567800), sizes[] = {1000, 300, 7},
                         strides[] = {4096, UINT64_C(0x3456789a00)};
        const cuuint32_t box[] = {16, 5, 2}, ones[] = {1, 1, 1};
        _Alignas(128) CUtensorMap encoded;
        struct tensor_map map;
        const bool same =
            TRY(cuTensorMapEncodeTiled(&encoded, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 3,
                                       (void *)address, /* NOLINT(performance-no-int-to-ptr) */
                                       sizes, strides, box, ones, 0, 0, 0, 0)) == 0 &&
            decode_tensor_map(&encoded, &map) && map.address == address && map.rank == 3 &&
            map.element_size == 2 && memcmp(map.sizes, sizes, sizeof sizes) == 0 &&
            memcmp(map.strides + 1, strides, sizeof strides) == 0 &&
            memcmp(map.box, box, sizeof box) == 0;
        answer = same ? YES : NO;
    }
    if (answer == NO)
        audit_once("unseen accesses through tensor maps, which this driver lays out in a new way");
    return answer == YES;
}

static void add_extent(void *context, struct extent extent)
{
    struct implied_accesses *implied = context;
    if (AUDIT_ROOM(implied->items, implied->count))
        implied->items[implied->count++].extent = extent;
}

/* `exact` says whether the kernel touches all of the map's bytes. */
static void add_map(struct implied_accesses *implied, const struct tensor_map *map,
                    enum access access, bool exact)
{
    const size_t first = implied->count;
    exact &= tensor_map_extents(map, add_extent, implied);
    const enum access near = access == ACCESS_READ ? ACCESS_NEAR_READ : ACCESS_NEAR_WRITE;
    for (size_t i = first; i < implied->count; i++)
        implied->items[i].access = exact ? access : near;
}

/* A map that the kernel's code names is taken to be used whole, unless it is blank. */
static void add_map_argument(struct implied_accesses *implied, const char *bytes,
                             enum access access)
{
    static const char blank[16];
    struct tensor_map map;
    if (maps_decode() && decode_tensor_map(bytes, &map))
        add_map(implied, &map, access, true);
    else
        implied->incomplete |= memcmp(bytes, blank, 8) != 0 && memcmp(bytes + 8, blank, 8) != 0;
}

/* A variable whose address the driver will not give is one that the host cannot write either. */
static void add_constants(struct implied_accesses *implied, CUmodule module,
                          const struct traits *traits)
{
    for (size_t i = 0; i < traits->constant_count; i++) {
        const struct constant_use *use = &traits->constants[i];
        CUdeviceptr address;
        if (TRY(cuModuleGetGlobal_v2(&address, NULL, module, use->variable)) == 0 &&
            AUDIT_ROOM(implied->items, implied->count))
            implied->items[implied->count++] = (struct implied_access){
                {address + use->offset, use->size, 1, use->size}, ACCESS_READ};
    }
}

/* Where the arguments are given as one buffer, and not one by one. */
static const char *argument_buffer(void **extra, size_t *size)
{
    const char *buffer = NULL;
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (KEY(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if (KEY(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            *size = *(const size_t *)extra[1];
    }
    return buffer;
}

void read_arguments(struct kernel_call kernel, struct task *task, struct implied_accesses *implied)
{
    const struct traits *traits = traits_of_kernel(kernel.module, kernel.name);
    size_t buffer_size = 0, offset, size, maps_found = 0;
    const char *buffer = kernel.pointers ? NULL : argument_buffer(kernel.extra, &buffer_size);
    audit_add_argument(task, NULL, 0);
    for (size_t i = 0; TRY(cuFuncGetParamInfo(kernel.function, i, &offset, &size)) == 0; i++) {
        if (!kernel.pointers && (!buffer || offset >= buffer_size))
            break;
        const char *bytes = kernel.pointers ? kernel.pointers[i] : buffer + offset;
        if (!kernel.pointers && size > buffer_size - offset)
            size = buffer_size - offset;
        audit_add_argument(task, bytes, size);
        for (size_t m = 0; implied && m < traits->map_count; m++) {
            const struct map_use use = traits->maps[m];
            if (use.offset < offset || use.offset + TENSOR_MAP_BYTES > offset + size)
                continue;
            maps_found++;
            if (use.access != ACCESS_READ || !TRACES_MAP_LOADS)
                add_map_argument(implied, bytes + (use.offset - offset), use.access);
        }
    }
    if (!implied)
        return;
    implied->incomplete |= maps_found < traits->map_count || traits->unresolved_map_stores ||
                           (traits->unresolved_map_loads && !TRACES_MAP_LOADS);
    add_constants(implied, kernel.module, traits);
}

/*
 * The loads lie within a box of coordinates. If they are too few to fill it, as when attention
 * picks a few pages of a cache, only the box is known and not the bytes.
 */
bool record_map_loads(const struct traced_kernel *kernel, const struct map_loads *loads, bool early)
{
    struct tensor_map map;
    if (!maps_decode() || !decode_tensor_map(loads->map, &map))
        return false;
    int32_t lowest[MAP_RANK], highest[MAP_RANK];
    for (size_t i = 0; i < MAP_RANK; i++) {
        lowest[i] = (int32_t)(~loads->lowest_inverted[i] - COORDINATE_BIAS);
        highest[i] = (int32_t)(loads->highest[i] - COORDINATE_BIAS);
    }
    if (!loads->scattered)
        crop_tensor_map(&map, lowest, highest);
    double boxes_to_fill = 1;
    for (size_t i = 0; i < map.rank; i++)
        boxes_to_fill *= map.strides[i] ? (double)map.sizes[i] / map.box[i] : 1;
    const bool exact = map.im2col || (!loads->scattered && loads->count >= boxes_to_fill);

    struct implied_accesses implied = {0};
    add_map(&implied, &map, ACCESS_READ, exact);
    for (const struct implied_access *at = implied.items; at < implied.items + implied.count;
         at++) {
        audit_touch(kernel, at->access, at->extent);
        if (early && at->access == ACCESS_READ)
            audit_touch(kernel, ACCESS_EARLY_READ, at->extent);
    }
    free(implied.items);
    return true;
}
