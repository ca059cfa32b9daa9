#include "save_launch.h"

#include "audit/collect/gpu/captures.h"
#include "audit/collect/gpu/driver_memory.h"
#include "audit/collect/gpu/executables.h"
#include "audit/collect/gpu/modules.h"
#include "audit/collect/gpu/tracer.h"
#include "audit/extract/saving.h"
#include "audit/recording/digits.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 2 << 20 };

static const char *folder; /* NULL unless a launch is still to be saved */
static struct save_request request;
static bool *wanted;

struct allocations {
    struct saved_allocation *items;
    size_t count;
};

static struct cubin {
    char *bytes;
    size_t size;
    int sm;
    bool written;
} * cubins;
static size_t cubin_count;
static struct hash_table cubin_numbers; /* by module */

static _Thread_local struct {
    const char *folder; /* NULL unless this thread's launch is being saved */
    const struct executable *graph;
    struct allocations chosen;
    uint64_t bytes;
} current;

static FILE *open_in(const char *parent, const char *name, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", parent, name);
    return fopen(path, mode);
}

static bool close_written(FILE *file)
{
    const bool written = file && !ferror(file);
    if (file && fclose(file) == 0 && written)
        return true;
    audit_once("lost the launch could not be saved: %s; set TMPDIR to a folder with more room",
               strerror(errno));
    return false;
}

void read_save_request(void)
{
    const char *named = getenv(SAVE_FOLDER);
    FILE *file = named ? open_in(named, SAVE_REQUEST, "re") : NULL;
    if (!file)
        return;
    if (fread(&request, sizeof request, 1, file) == 1 &&
        (wanted = audit_resize(NULL, request.node_count + 1)) &&
        fread(wanted, 1, request.node_count, file) == request.node_count)
        folder = strdup(named);
    fclose(file);
}

void keep_cubin(const Sanitizer_ResourceModuleData *module)
{
    char *bytes = folder && module->pCubin ? audit_resize(NULL, module->cubinSize) : NULL;
    if (!bytes || !AUDIT_ROOM(cubins, cubin_count)) {
        free(bytes);
        audit_put(&cubin_numbers, KEY(module->module), 0);
        return;
    }
    memcpy(bytes, module->pCubin, module->cubinSize);
    cubins[cubin_count++] =
        (struct cubin){bytes, module->cubinSize, architecture_of(module->context), false};
    audit_put(&cubin_numbers, KEY(module->module), cubin_count);
}

static uint32_t cubin_of(CUmodule module)
{
    return (uint32_t)audit_table_get(&cubin_numbers, KEY(module));
}

static bool is_wanted(size_t index)
{
    return !request.node_count || wanted[index];
}

static void list_allocation(struct driver_allocation live)
{
    if (AUDIT_ROOM(current.chosen.items, current.chosen.count))
        current.chosen.items[current.chosen.count++] =
            (struct saved_allocation){live.address, live.size, live.on_host, live.of_module};
}

static void mark_holders(uint64_t address, bool *marks)
{
    const struct allocations live = current.chosen;
    for (size_t i = 0; address && i < live.count; i++)
        marks[i] |= address - live.items[i].address < live.items[i].size;
}

static void mark_pointed(const struct task *task, bool *marks)
{
    mark_holders(task->to.address, marks);
    mark_holders(task->from.address, marks);
    for (struct argument_words words = {.rest = task->arguments}; next_word(&words);)
        mark_holders(words.word, marks);
}

static void choose_allocations(const struct executable *graph)
{
    each_allocation(list_allocation);
    const struct allocations live = current.chosen;
    bool *marks = audit_resize(NULL, live.count + 1);
    if (!marks)
        return;
    memset(marks, request.everything, live.count);
    for (size_t i = 0; i < graph->node_count; i++)
        if (is_wanted(i))
            mark_pointed(&graph->nodes[i].task, marks);
    current.chosen.count = 0;
    for (size_t i = 0; i < live.count; i++) {
        if (marks[i] || live.items[i].of_module) {
            current.bytes += live.items[i].of_module ? 0 : live.items[i].size;
            live.items[current.chosen.count++] = live.items[i];
        }
    }
    free(marks);
}

/* Zeros become holes, since much of a cache or a workspace is never used. */
static bool write_allocation(struct saved_allocation allocation, char *block, CUstream stream,
                             FILE *file)
{
    for (uint64_t done = 0; done < allocation.size; done += BLOCK_SIZE) {
        const uint64_t address = allocation.address + done;
        const size_t size =
            allocation.size - done < BLOCK_SIZE ? allocation.size - done : BLOCK_SIZE;
        if (allocation.on_host)
            memcpy(block, (const void *)(uintptr_t)address, size); /* NOLINT(performance-*) */
        else if (!MUST(cuMemcpyDtoHAsync_v2(block, address, size, stream)) ||
                 !MUST(cuStreamSynchronize(stream)))
            return false;
        const bool zeros = !*block && memcmp(block, block + 1, size - 1) == 0;
        if (zeros && fseek(file, (long)size - 1, SEEK_CUR) != 0)
            return false;
        fwrite(block, 1, zeros ? 1 : size, file);
    }
    return true;
}

/* The driver lists memory of its own too. A node that needs what is left out is refused later. */
static void leave_out_unreadable(char *block, CUstream stream)
{
    for (size_t i = 0; i < current.chosen.count; i++) {
        struct saved_allocation *allocation = &current.chosen.items[i];
        if (allocation->on_host || allocation->of_module || !allocation->size)
            continue;
        const size_t size = allocation->size < BLOCK_SIZE ? allocation->size : BLOCK_SIZE;
        const uint64_t last = allocation->address + allocation->size - size;
        if (TRY(cuMemcpyDtoHAsync_v2(block, allocation->address, size, stream)) != 0 ||
            TRY(cuMemcpyDtoHAsync_v2(block, last, size, stream)) != 0)
            allocation->size = 0;
    }
}

static bool write_memory(FILE *file, bool before)
{
    CUstream stream = NULL;
    char *block = audit_resize(NULL, BLOCK_SIZE);
    swap_capture_mode();
    /* To wait for the whole context would spoil another thread's capture. */
    bool fetched =
        block && file &&
        (any_capture() ? MUST(cuStreamSynchronize(call.stream)) : MUST(cuCtxSynchronize())) &&
        MUST(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    if (fetched && before)
        leave_out_unreadable(block, stream);
    for (size_t i = 0; fetched && i < current.chosen.count; i++)
        if (!current.chosen.items[i].of_module)
            fetched = write_allocation(current.chosen.items[i], block, stream, file);
    if (stream)
        TRY(cuStreamDestroy_v2(stream));
    swap_capture_mode();
    free(block);
    return close_written(file) && fetched;
}

static bool too_large(void)
{
    return current.bytes > (uint64_t)MAX_SAVED_GIB << 30;
}

void save_before(void)
{
    const struct executable *graph =
        find_graph(((const cuGraphLaunch_params *)call.parameters)->hGraph);
    if (!folder || !graph || graph->number != request.graph || graph->launches != request.launch ||
        (request.node_count && graph->node_count != request.node_count))
        return;
    FILE *file = open_in(folder, SAVE_BEFORE, "wxe"); /* only one process can make it */
    current.folder = file ? folder : NULL;
    folder = NULL;
    if (!file)
        return;
    current.graph = graph;
    choose_allocations(graph);
    if (!(too_large() ? close_written(file) : write_memory(file, true)))
        current.folder = NULL;
}

static bool write_cubin(uint32_t number)
{
    struct cubin *cubin = &cubins[number - 1];
    char name[32];
    if (cubin->written)
        return true;
    snprintf(name, sizeof name, SAVE_CUBIN, number);
    FILE *file = open_in(current.folder, name, "we");
    if (file)
        fwrite(cubin->bytes, 1, cubin->size, file);
    return cubin->written = close_written(file);
}

static bool write_launch(const struct executable *graph, uint32_t op)
{
    struct saved_launch launch = {current.bytes, op, 0, (uint32_t)graph->node_count,
                                  (uint32_t)current.chosen.count};
    for (size_t i = 0; i < graph->node_count; i++) {
        const uint32_t cubin = is_wanted(i) ? cubin_of(graph->nodes[i].module) : 0;
        if (cubin && !write_cubin(cubin))
            return false;
        if (cubin)
            launch.sm = (uint32_t)cubins[cubin - 1].sm;
    }
    FILE *file = open_in(current.folder, SAVE_LAUNCH, "we");
    if (file) {
        fwrite(&launch, sizeof launch, 1, file);
        for (const struct graph_node *node = graph->nodes; node < graph->nodes + graph->node_count;
             node++) {
            const struct saved_node saved = {cubin_of(node->module),
                                             node->shared_bytes,
                                             {node->cluster[0], node->cluster[1], node->cluster[2]},
                                             node->element_size,
                                             node->cooperative};
            fwrite(&saved, sizeof saved, 1, file);
        }
        for (size_t i = 0; i < current.chosen.count; i++)
            fwrite(&current.chosen.items[i], sizeof(struct saved_allocation), 1, file);
    }
    return close_written(file);
}

void save_after(uint32_t op)
{
    if (current.folder && op &&
        (!request.results || too_large() ||
         write_memory(open_in(current.folder, SAVE_AFTER, "we"), false))) {
        harvest_ended_launches();
        audit_text(SAVE_MARK);
        audit_flush();
        if (write_launch(current.graph, op))
            dprintf(STDERR_FILENO, "wrongrows: that was the launch to save; a program that does "
                                   "not end by itself can now be stopped\n");
    }
    free(current.chosen.items);
    memset(&current, 0, sizeof current);
}
