#include "save_call.h"

#include "audit/collect/gpu/captures.h"
#include "audit/collect/gpu/driver_memory.h"
#include "audit/collect/gpu/executables.h"
#include "audit/collect/gpu/modules.h"
#include "audit/collect/gpu/tracer.h"
#include "audit/collect/guards.h"
#include "audit/recording/digits.h"
#include "direct_call.h"
#include "module_constants.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_SIZE = 2 << 20 };

static const char *folder; /* NULL unless `bundle` started this run */
static FILE *list;         /* NULL unless it is the first */
static struct save_request request;
static bool *wanted[MAX_SAVED_CALLS];

struct memories {
    struct saved_memory *items;
    size_t count;
};

static _Thread_local struct {
    struct call_id id; /* its site is 0 unless the call launches a graph or is direct work */
    bool saving;
    size_t index; /* in the request */
    struct graph_node direct;
    const struct graph_node *nodes;
    size_t node_count;
    struct memories chosen;
    uint64_t bytes;
} current;

static FILE *open_file(const char *mode, const char *format, ...) AUDIT_PRINTF(2);

static FILE *open_file(const char *mode, const char *format, ...)
{
    char name[64], path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, mode);
}

static bool close_written(FILE *file)
{
    const bool written = file && !ferror(file);
    if (file && fclose(file) == 0 && written)
        return true;
    audit_once("lost a call could not be saved: %s; set TMPDIR to a folder with more room",
               strerror(errno));
    return false;
}

static void begin_list(void)
{
    char name[64];
    snprintf(name, sizeof name, LIST_PREFIX "%d", (int)getpid());
    list = open_file("we", "%s", name);
    if (!list)
        return;
    setbuf(list, NULL); /* the program may be killed */
    audit_text(name);
}

static bool read_request(FILE *file)
{
    bool read = fread(&request, sizeof request, 1, file) == 1;
    for (size_t i = 0; read && i < request.call_count; i++) {
        const size_t count = request.calls[i].node_count;
        wanted[i] = audit_resize(NULL, count + 1);
        read = wanted[i] && fread(wanted[i], 1, count, file) == count;
    }
    return read;
}

void read_save_request(void)
{
    const char *named = getenv(getenv(SAVE_FOLDER) ? SAVE_FOLDER : LIST_FOLDER);
    folder = named ? strdup(named) : NULL;
    if (!folder)
        return;
    FILE *file = open_file("re", SAVE_REQUEST);
    if (!file) {
        begin_list();
        return;
    }
    if (!read_request(file))
        request.call_count = 0;
    fclose(file);
}

/* ---- Which memory to save */

static bool is_wanted(size_t node)
{
    return !request.calls[current.index].node_count || wanted[current.index][node];
}

static void choose(struct saved_memory memory)
{
    if (AUDIT_ROOM(current.chosen.items, current.chosen.count))
        current.chosen.items[current.chosen.count++] = memory;
}

static void choose_allocation(struct driver_allocation live)
{
    choose((struct saved_memory){live.address, live.size,
                                 .kind = live.of_module ? MEMORY_OF_MODULE
                                         : live.on_host ? MEMORY_PINNED
                                                        : MEMORY_DEVICE});
}

static void mark_holders(uint64_t address, bool *marks)
{
    const struct memories live = current.chosen;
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

static void choose_allocations(size_t node_count)
{
    each_allocation(choose_allocation);
    const struct memories live = current.chosen;
    bool *marks = audit_resize(NULL, live.count + 1);
    if (!marks)
        return;
    memset(marks, request.everything, live.count);
    for (size_t i = 0; i < node_count; i++)
        if (is_wanted(i))
            mark_pointed(&current.nodes[i].task, marks);
    current.chosen.count = 0;
    for (size_t i = 0; i < live.count; i++)
        if (marks[i] || live.items[i].kind == MEMORY_OF_MODULE)
            live.items[current.chosen.count++] = live.items[i];
    free(marks);
}

static void choose_end_of_copy(struct extent extent, enum space space, enum memory_kind if_pageable)
{
    choose((struct saved_memory){extent.address, (extent.rows - 1) * extent.pitch + extent.width,
                                 .kind = space == SPACE_PAGEABLE ? if_pageable
                                         : space == SPACE_PINNED ? MEMORY_PINNED
                                                                 : MEMORY_DEVICE});
}

static void choose_constants(void)
{
    struct hash_table done = {0};
    for (size_t i = 0; i < current.node_count; i++) {
        CUmodule module = current.nodes[i].module;
        if (module && is_wanted(i) && !audit_table_get(&done, KEY(module))) {
            audit_put(&done, KEY(module), true);
            each_constant(module, choose);
        }
    }
    audit_table_free(&done);
}

/* A direct copy needs only its own bytes, and they may be in no allocation. */
static void choose_memory(void)
{
    const struct task *direct = &current.direct.task;
    const bool is_copy = current.nodes == &current.direct && direct->kind == TASK_COPY;
    choose_allocations(is_copy ? 0 : current.node_count);
    if (is_copy) {
        choose_end_of_copy(direct->from, direct->from_space, MEMORY_PAGEABLE_SOURCE);
        choose_end_of_copy(direct->to, direct->to_space, MEMORY_PAGEABLE_TARGET);
    }
    choose_constants();
    for (size_t i = 0; i < current.chosen.count; i++)
        if (current.chosen.items[i].kind != MEMORY_OF_MODULE)
            current.bytes += current.chosen.items[i].size;
}

/* ---- Saving it */

static bool fetch(enum memory_kind kind, uint64_t address, size_t size, char *block,
                  CUstream stream)
{
    if (kind == MEMORY_PAGEABLE_TARGET)
        return memset(block, 0, size);
    if (kind == MEMORY_PINNED || kind == MEMORY_PAGEABLE_SOURCE) {
        audit_before_reading(address, size);
        return memcpy(block, (const void *)(uintptr_t)address, size); /* NOLINT(performance-*) */
    }
    return MUST(cuMemcpyDtoHAsync_v2(block, address, size, stream)) &&
           MUST(cuStreamSynchronize(stream));
}

/* Zeros become holes, since much of a cache or a workspace is never used. */
static bool write_bytes(struct saved_memory memory, char *block, CUstream stream, FILE *file)
{
    for (uint64_t done = 0; done < memory.size; done += BLOCK_SIZE) {
        const size_t size = memory.size - done < BLOCK_SIZE ? memory.size - done : BLOCK_SIZE;
        if (!fetch(memory.kind, memory.address + done, size, block, stream))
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
        struct saved_memory *memory = &current.chosen.items[i];
        if (memory->kind != MEMORY_DEVICE || !memory->size)
            continue;
        const size_t size = memory->size < BLOCK_SIZE ? memory->size : BLOCK_SIZE;
        const uint64_t last = memory->address + memory->size - size;
        if (TRY(cuMemcpyDtoHAsync_v2(block, memory->address, size, stream)) != 0 ||
            TRY(cuMemcpyDtoHAsync_v2(block, last, size, stream)) != 0)
            memory->size = 0;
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
        if (current.chosen.items[i].kind != MEMORY_OF_MODULE)
            fetched = write_bytes(current.chosen.items[i], block, stream, file);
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

/* ---- The start of a call */

static struct call_id identify(const struct executable *graph)
{
    static struct hash_table counts; /* by site */
    const uint64_t site =
        graph ? graph->number
              : audit_key_with_text(audit_text_key(call.location), call.name) | UINT64_C(1) << 63;
    const uint64_t earlier = audit_table_get(&counts, site);
    audit_put(&counts, site, earlier + 1);
    return (struct call_id){site, earlier};
}

/* Sets `current.index`. */
static bool is_requested(const struct executable *graph)
{
    for (current.index = 0; current.index < request.call_count; current.index++) {
        const struct wanted_call *asked = &request.calls[current.index];
        if (asked->id.site == current.id.site && asked->id.earlier == current.id.earlier)
            return !graph || !asked->node_count || asked->node_count == graph->node_count;
    }
    return false;
}

/* Only one process can make the file. */
static bool claim(void)
{
    static bool claimed;
    FILE *file = claimed ? NULL : open_file("wxe", SAVE_CLAIM);
    if (file)
        claimed = fclose(file) == 0;
    return claimed;
}

void save_before(void)
{
    if (!folder)
        return;
    const bool launches_graph = strncmp(call.name, "cuGraphLaunch", strlen("cuGraphLaunch")) == 0;
    const struct executable *graph =
        launches_graph ? find_graph(((const cuGraphLaunch_params *)call.parameters)->hGraph) : NULL;
    if (!graph && !is_direct_work())
        return;
    current.id = identify(graph);
    if (list)
        return;
    call.tracing = TRACE_NEVER;
    if (!is_requested(graph) || !claim())
        return;
    call.tracing = TRACE_TO_SAVE;
    if (!graph)
        current.direct = read_direct_call();
    current.nodes = graph ? graph->nodes : &current.direct;
    current.node_count = graph ? graph->node_count : 1;
    choose_memory();
    current.saving = too_large() || write_memory(open_file("we", SAVE_BEFORE, current.index), true);
}

/* ---- Its end */

static bool write_cubin(const struct kept_cubin *cubin)
{
    static struct hash_table written;
    if (audit_table_get(&written, cubin->number))
        return true;
    FILE *file = open_file("we", SAVE_CUBIN, cubin->number);
    if (file)
        fwrite(cubin->bytes, 1, cubin->size, file);
    audit_put(&written, cubin->number, true);
    return close_written(file);
}

static void write_node(const struct graph_node *node, FILE *file)
{
    const struct kept_cubin *cubin = cubin_of(node->module);
    const struct saved_node saved = {cubin ? cubin->number : 0,
                                     node->shared_bytes,
                                     {node->cluster[0], node->cluster[1], node->cluster[2]},
                                     node->element_size,
                                     node->cooperative};
    fwrite(&saved, sizeof saved, 1, file);
}

static bool write_call(void)
{
    struct saved_call saved = {current.bytes, call.op, 0, (uint32_t)current.node_count,
                               (uint32_t)current.chosen.count};
    for (size_t i = 0; i < current.node_count; i++) {
        const struct kept_cubin *cubin = is_wanted(i) ? cubin_of(current.nodes[i].module) : NULL;
        if (cubin && !write_cubin(cubin))
            return false;
        if (cubin)
            saved.sm = (uint32_t)cubin->sm;
    }
    FILE *file = open_file("we", SAVE_CALL, current.index);
    if (file) {
        fwrite(&saved, sizeof saved, 1, file);
        for (size_t i = 0; i < current.node_count; i++)
            write_node(&current.nodes[i], file);
        for (size_t i = 0; i < current.chosen.count; i++)
            fwrite(&current.chosen.items[i], sizeof(struct saved_memory), 1, file);
    }
    return close_written(file);
}

static void finish_saving(void)
{
    static uint32_t saved;
    if (request.calls[current.index].results && !too_large() &&
        !write_memory(open_file("we", SAVE_AFTER, current.index), false))
        return;
    harvest_ended_launches();
    if (!write_call() || ++saved < request.call_count)
        return;
    audit_text(SAVE_MARK);
    audit_flush();
    dprintf(STDERR_FILENO, "wrongrows: all is saved; a program that does not end by itself can now "
                           "be stopped\n");
}

void save_after(void)
{
    if (!current.id.site)
        return;
    if (list && call.op)
        fwrite(&(struct listed_call){current.id, call.op}, sizeof(struct listed_call), 1, list);
    if (current.saving && call.op && call.succeeded)
        finish_saving();
    free_node(&current.direct);
    free(current.chosen.items);
    memset(&current, 0, sizeof current);
}
