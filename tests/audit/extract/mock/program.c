/*
 * A mock of a program under the GPU's collector. It runs on the host, and leaves the recording and
 * the saved calls that the collector would. Its arguments are its graph:
 *   NAME:TO:FROM[:TRAIT]   a kernel, a `copy`, a `memset`, or a `host` or `empty` node
 *   1-2, 1~2               an edge; a programmatic one
 * and what it does, in order. With none of these, it launches the graph twice, in stream 1:
 *   2=NAME:TO:FROM[:TRAIT] a direct operation in that stream; also an `upload` or a `download`
 *   2=launch, sync
 * TO and FROM are allocations, from A to H. Each run has other addresses. A trait is `part`,
 * `clash` or `early` for a kernel, and the value for a memset or for each word of an upload. With
 * MOCK_DRIFT, a run that saves has a wait after each step.
 */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE /* for anonymous mappings */
#endif

#include "audit/collect/recorder.h"
#include "audit/collect/work.h"
#include "audit/extract/saving.h"
#include "kernels.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MAX_NODES = 16, ALLOCATIONS = 8, SIZE = 3 * BYTES, SPACING = 3 << 20 };
/* G points to F. H is a module's, and its first word is the __constant__ `factor`. */
enum { POINTER = 'G' - 'A', VARIABLE = 'H' - 'A' };

static struct mock_node {
    struct task task;
    char name[64], trait[8], to, from;
    bool early;
} graph[MAX_NODES];
static uint32_t graph_size;
static uint64_t base;
static struct save_request request;
static uint32_t pageable[WORDS];

static uint64_t address_of(int allocation)
{
    return base + (uint64_t)allocation * SPACING;
}

static bool is_named(const struct mock_node *node, const char *name)
{
    return strcmp(node->name, name) == 0;
}

/* A copy or a memset has two rows of 256 bytes. One to the constant, or of the host's, is flat. */
static struct task transfer_of(const struct mock_node *node, uint64_t to, uint64_t from)
{
    struct task task = {is_named(node, "memset") ? TASK_MEMSET : TASK_COPY,
                        .to = {to, BYTES / 4, 2, BYTES / 2},
                        .value = *node->trait ? (uint32_t)strtoul(node->trait, NULL, 10) : 7};
    if (task.kind == TASK_COPY)
        task.from = (struct extent){from, BYTES / 4, 2, BYTES / 4};
    if (is_named(node, "upload") || is_named(node, "download")) {
        const uint64_t size = node->to - 'A' == VARIABLE ? 4 : BYTES;
        task.to = (struct extent){to, size, 1, size};
        task.from = (struct extent){from, size, 1, size};
        *(*node->name == 'u' ? &task.from_space : &task.to_space) = SPACE_PAGEABLE;
        (*node->name == 'u' ? &task.from : &task.to)->address = (uintptr_t)pageable;
    }
    return task;
}

static struct mock_node node_of(const char *text)
{
    struct mock_node node = {.to = 'A', .from = 'A'};
    sscanf(text, "%63[^:]:%c:%c:%7s", node.name, &node.to, &node.from, node.trait);
    const uint64_t to = address_of(node.to - 'A'), from = address_of(node.from - 'A');
    node.early = strcmp(node.trait, "early") == 0;
    if (is_named(&node, "host") || is_named(&node, "empty")) {
        node.task.kind = *node.name == 'h' ? TASK_HOST : TASK_EMPTY;
    } else if (strstr("copy memset upload download", node.name)) {
        node.task = transfer_of(&node, to, from);
    } else {
        node.task = (struct task){TASK_KERNEL, .name = audit_text(node.name), .grid = {2, 1, 1},
                                  .block = {WORDS / 2, 1, 1}, .programmatic = node.early};
        audit_add_argument(&node.task, &to, 8);
        audit_add_argument(&node.task, &from, 8);
    }
    node.task.location =
        audit_text(node.to == 'E' ? "other.py:1" : "/home/alice/secret/serve.py:7");
    return node;
}

static void run_transfer(const struct task *task)
{
    for (uint64_t row = 0; row < task->to.rows; row++)
        for (uint64_t i = 0; i < task->to.width / 4; i++)
            words_at(task->to.address + row * task->to.pitch)[i] =
                task->kind == TASK_COPY ? words_at(task->from.address + row * task->from.pitch)[i]
                                        : task->value;
}

static void run_node(const struct mock_node *node, uint32_t op, uint32_t number)
{
    const uint64_t to = address_of(node->to - 'A'), from = address_of(node->from - 'A');
    run_transfer(&node->task);
    if (node->task.kind != TASK_KERNEL)
        return;
    run_kernel(node->name, to, from, *words_at(address_of(VARIABLE)));
    const bool in_part = strcmp(node->trait, "part") == 0;
    const char *read = node->early ? "early-read" : "read";
    if (!in_part) {
        audit_line("touch %u %u %s %" PRIx64 " 8 1 8", op, number, read, from);
        audit_line("touch %u %u %s %" PRIx64 " %d 1 %d", op, number, read,
                   input_of(node->name, from), BYTES, BYTES);
        audit_line("touch %u %u write %" PRIx64 " %d 1 %d", op, number, to, BYTES, BYTES);
    }
    if (is_named(node, "scale"))
        audit_line("touch %u %u read %" PRIx64 " 4 1 4", op, number, address_of(VARIABLE));
    if (strcmp(node->trait, "clash") == 0)
        audit_line("clash %u %u read-write %" PRIx64, op, number, to);
    audit_line("seen %u %u %s plain", op, number, in_part ? "part" : "whole");
}

static FILE *open_in(const char *variable, const char *name, const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv(variable), name);
    FILE *file = fopen(path, mode);
    if (!file)
        abort();
    return file;
}

struct mock_call {
    const struct mock_node *nodes;
    uint32_t node_count;
    struct saved_memory memories[2 * ALLOCATIONS];
    uint32_t memory_count;
};

/* A kernel's name stands for its module. */
static uint32_t write_cubin(const struct mock_node *node)
{
    char name[32];
    snprintf(name, sizeof name, SAVE_CUBIN, node->task.name);
    FILE *cubin = open_in(SAVE_FOLDER, name, "w");
    fprintf(cubin, "%s%c", node->name, 0);
    fclose(cubin);
    return node->task.name;
}

static void add_memory(struct mock_call *call, uint64_t address, uint64_t size,
                       enum memory_kind kind)
{
    call->memories[call->memory_count++] = (struct saved_memory){address, size, .kind = kind};
}

static void choose_memory(struct mock_call *call)
{
    const struct task *first = &call->nodes->task;
    add_memory(call, address_of(0) + 8, 0, MEMORY_DEVICE); /* that could not be read */
    add_memory(call, address_of(VARIABLE), SIZE, MEMORY_OF_MODULE);
    for (int i = 0; i < VARIABLE; i++) {
        bool chosen = request.everything;
        for (uint32_t n = 0; n < call->node_count; n++)
            chosen |= call->nodes[n].to - 'A' == i || call->nodes[n].from - 'A' == i;
        if (chosen)
            add_memory(call, address_of(i), SIZE, MEMORY_DEVICE);
    }
    if (first->from_space == SPACE_PAGEABLE) {
        add_memory(call, first->from.address, first->from.width, MEMORY_PAGEABLE_SOURCE);
        add_memory(call, first->to.address, first->to.width, MEMORY_DEVICE);
    }
    if (first->to_space == SPACE_PAGEABLE)
        add_memory(call, first->to.address, first->to.width, MEMORY_PAGEABLE_TARGET);
    for (uint32_t n = 0; n < call->node_count; n++)
        if (is_named(&call->nodes[n], "scale"))
            call->memories[call->memory_count++] =
                (struct saved_memory){address_of(VARIABLE), 4, MEMORY_CONSTANT,
                                      call->nodes[n].task.name, audit_text("factor")};
}

static void save_memory(const struct mock_call *call, size_t index, bool before)
{
    char name[32];
    snprintf(name, sizeof name, before ? SAVE_BEFORE : SAVE_AFTER, index);
    FILE *file = open_in(SAVE_FOLDER, name, "w");
    for (uint32_t i = 0; i < call->memory_count; i++)
        if (call->memories[i].kind != MEMORY_OF_MODULE)
            fwrite(words_at(call->memories[i].address), 1, call->memories[i].size, file);
    fclose(file);
}

static void save_call(const struct mock_call *call, size_t index, uint32_t op)
{
    static uint32_t saved;
    char name[32];
    snprintf(name, sizeof name, SAVE_CALL, index);
    FILE *file = open_in(SAVE_FOLDER, name, "w");
    fwrite(&(struct saved_call){0, op, 90, call->node_count, call->memory_count},
           sizeof(struct saved_call), 1, file);
    for (uint32_t i = 0; i < call->node_count; i++)
        fwrite(&(struct saved_node){write_cubin(&call->nodes[i]), 64, {2, 1, 1}, 4, false},
               sizeof(struct saved_node), 1, file);
    fwrite(call->memories, sizeof *call->memories, call->memory_count, file);
    fclose(file);
    if (++saved == request.call_count)
        audit_text(SAVE_MARK);
}

static void list_call(struct call_id id, uint32_t op)
{
    FILE *file = open_in(LIST_FOLDER, LIST_PREFIX "1", "a");
    fwrite(&(struct listed_call){id, op}, sizeof(struct listed_call), 1, file);
    fclose(file);
    audit_text(LIST_PREFIX "1");
}

/* Of the graph, or with a node of that alone. */
static void make_call(uint32_t stream, const struct mock_node *direct)
{
    static uint64_t launches, directs;
    const struct call_id id =
        direct ? (struct call_id){UINT64_MAX, directs++} : (struct call_id){1, launches++};
    struct mock_call call = {direct ? direct : graph, .node_count = direct ? 1 : graph_size};
    size_t index = 0;
    while (index < request.call_count && memcmp(&request.calls[index].id, &id, sizeof id) != 0)
        index++;
    for (int i = 0; direct && is_named(direct, "upload") && i < WORDS; i++)
        pageable[i] = direct->task.value;
    if (index < request.call_count) {
        choose_memory(&call);
        save_memory(&call, index, true);
    }
    const uint32_t op =
        direct ? audit_op(stream, 1, &direct->task, true) : audit_launch(stream, 1, 0, 1, true);
    for (uint32_t i = 0; i < call.node_count; i++)
        run_node(&call.nodes[i], op, direct ? 0 : i + 1);
    if (getenv(LIST_FOLDER))
        list_call(id, op);
    if (index < request.call_count) {
        save_memory(&call, index, false);
        save_call(&call, index, op);
    }
}

/* Each allocation is filled with its letter, and then with a secret that no kernel touches. */
static void allocate_all(void)
{
    void *memory = mmap(words_at(0x510000000000 + ((uint64_t)getpid() % 256 << 30)),
                        (size_t)ALLOCATIONS * SPACING, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    base = (uintptr_t)memory;
    for (int i = 0; i < ALLOCATIONS; i++) {
        memset(words_at(address_of(i)), 'A' + i, BYTES);
        snprintf((char *)words_at(address_of(i) + BYTES), BYTES, "secret %c", 'A' + i);
        audit_line("memory device %" PRIx64 " %d 0", address_of(i), SIZE);
    }
    const uint64_t target = address_of(POINTER - 1);
    memcpy(words_at(address_of(POINTER)), &target, sizeof target);
}

static bool is_step(const char *word)
{
    return strcmp(word, "sync") == 0 || (isdigit((unsigned char)*word) && word[1] == '=');
}

static void make_graph(char **words)
{
    for (char **word = words; *word; word++)
        if (!isdigit((unsigned char)**word) && !is_step(*word))
            graph[graph_size++] = node_of(*word);
    if (graph_size)
        audit_line("graph 1 %u 0", graph_size);
    for (uint32_t i = 0; i < graph_size; i++)
        audit_node(1, i + 1, &graph[i].task);
    for (char **word = words; *word; word++) {
        if (!isdigit((unsigned char)**word) || is_step(*word))
            continue;
        const bool programmatic = (*word)[1] == '~';
        audit_line("edge 1 %c %c %s", (*word)[0], (*word)[2],
                   programmatic ? "programmatic" : "full");
        graph[(*word)[2] - '1'].early |= programmatic;
    }
}

static void take_step(const char *word)
{
    const uint32_t stream = (uint32_t)(*word - '0');
    if (strcmp(word + 2, "launch") == 0) {
        make_call(stream, NULL);
    } else if (word[1] == '=') {
        const struct mock_node node = node_of(word + 2);
        make_call(stream, &node);
    }
    if (word[1] != '=' || (request.call_count && getenv("MOCK_DRIFT")))
        audit_waited(WAITED_DEVICE, 1);
}

int main(int argc, char **argv)
{
    if (argc > MAX_NODES || !audit_start("gpu"))
        return 2;
    if (getenv(SAVE_FOLDER)) {
        FILE *file = open_in(SAVE_FOLDER, SAVE_REQUEST, "r");
        if (fread(&request, sizeof request, 1, file) != 1)
            abort();
        fclose(file);
    }
    audit_line("device 1 Mock GPU, driver none");
    for (int i = 0; i < 3; i++)
        audit_stream(1, STREAM_NON_BLOCKING);
    allocate_all();
    make_graph(argv + 1);
    bool has_steps = false;
    for (char **word = argv + 1; *word; word++) {
        has_steps |= is_step(*word);
        if (is_step(*word))
            take_step(*word);
    }
    for (int launch = 0; !has_steps && launch < 2; launch++) {
        for (int i = 0; i < WORDS; i++)
            words_at(address_of(0))[i] += 0x01010101;
        make_call(1, NULL);
    }
    audit_flush();
    puts("the program ran");
    return 0;
}
