/*
 * A mock of a program under the GPU's collector. It launches one graph twice, on the host, and
 * leaves the recording and the saved launch that the collector would. Its arguments are the graph:
 *   NAME:TO:FROM[:part|clash]   a kernel, a `copy`, a `memset`, or a `host` or `empty` node
 *   1-2, 1~2                    an edge; a programmatic one
 *   constants                   its modules have __constant__ memory, which it sets
 * TO and FROM are allocations, from A to H. Each run has other addresses.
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
enum { POINTER = 'G' - 'A', VARIABLE = 'H' - 'A' }; /* G points to F, and H is a module's */

static struct mock_node {
    struct task task;
    char name[64], trait[8], to, from;
    bool early;
} nodes[MAX_NODES];
static uint32_t node_count;
static uint64_t base;
static bool constants;

static uint64_t address_of(int allocation)
{
    return base + (uint64_t)allocation * SPACING;
}

static void add_node(const char *text)
{
    struct mock_node *node = &nodes[node_count++];
    node->to = node->from = 'A';
    sscanf(text, "%63[^:]:%c:%c:%7s", node->name, &node->to, &node->from, node->trait);
    const uint64_t to = address_of(node->to - 'A'), from = address_of(node->from - 'A');
    node->task = (struct task){.location = audit_text("/home/alice/secret/serve.py:7")};
    if (strcmp(node->name, "host") == 0 || strcmp(node->name, "empty") == 0) {
        node->task.kind = *node->name == 'h' ? TASK_HOST : TASK_EMPTY;
    } else if (strcmp(node->name, "copy") == 0 || strcmp(node->name, "memset") == 0) {
        node->task.kind = *node->name == 'c' ? TASK_COPY : TASK_MEMSET;
        node->task.to = (struct extent){to, BYTES / 4, 2, BYTES / 2};
        node->task.from = (struct extent){from, BYTES / 4, 2, BYTES / 4};
        node->task.value = 7;
    } else {
        node->task = (struct task){TASK_KERNEL, node->task.location, audit_text(node->name),
                                   .grid = {2, 1, 1}, .block = {WORDS / 2, 1, 1}};
        audit_add_argument(&node->task, &to, 8);
        audit_add_argument(&node->task, &from, 8);
    }
}

static void run_transfer(const struct task *task)
{
    for (uint64_t row = 0; row < task->to.rows; row++)
        for (uint64_t i = 0; i < task->to.width / 4; i++)
            words_at(task->to.address + row * task->to.pitch)[i] =
                task->kind == TASK_COPY ? words_at(task->from.address + row * task->from.pitch)[i]
                                        : task->value;
}

static void run_node(uint32_t op, uint32_t number)
{
    const struct mock_node *node = &nodes[number - 1];
    const uint64_t to = address_of(node->to - 'A'), from = address_of(node->from - 'A');
    run_transfer(&node->task);
    if (node->task.kind != TASK_KERNEL)
        return;
    run_kernel(node->name, to, from);
    const bool in_part = strcmp(node->trait, "part") == 0;
    const char *read = node->early ? "early-read" : "read";
    if (!in_part) {
        audit_line("touch %u %u %s %" PRIx64 " 8 1 8", op, number, read, from);
        audit_line("touch %u %u %s %" PRIx64 " %d 1 %d", op, number, read,
                   input_of(node->name, from), BYTES, BYTES);
        audit_line("touch %u %u write %" PRIx64 " %d 1 %d", op, number, to, BYTES, BYTES);
    }
    if (strcmp(node->trait, "clash") == 0)
        audit_line("clash %u %u read-write %" PRIx64, op, number, to);
    audit_line("seen %u %u %s plain", op, number, in_part ? "part" : "whole");
}

static FILE *open_saved(const char *name, const char *mode)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv(SAVE_FOLDER), name);
    FILE *file = fopen(path, mode);
    if (!file)
        abort();
    return file;
}

static bool is_chosen(struct save_request request, int allocation)
{
    bool chosen = request.everything || allocation == VARIABLE;
    for (uint32_t i = 0; i < node_count; i++)
        chosen |= nodes[i].to - 'A' == allocation || nodes[i].from - 'A' == allocation;
    return chosen;
}

static void save_memory(struct save_request request, const char *name)
{
    FILE *file = open_saved(name, "w");
    for (int i = 0; i < VARIABLE; i++)
        if (is_chosen(request, i))
            fwrite(words_at(address_of(i)), 1, SIZE, file);
    fclose(file);
}

static void save_launch(struct save_request request, uint32_t op)
{
    struct saved_launch launch = {0, op, 90, node_count, 1};
    for (int i = 0; i < ALLOCATIONS; i++)
        launch.allocation_count += is_chosen(request, i);
    FILE *file = open_saved(SAVE_LAUNCH, "w");
    fwrite(&launch, sizeof launch, 1, file);
    for (uint32_t i = 0; i < node_count; i++) {
        char name[32];
        snprintf(name, sizeof name, SAVE_CUBIN, i + 1);
        FILE *cubin = open_saved(name, "w");
        fprintf(cubin, "%s%c%s%c", nodes[i].name, 0, constants ? ".nv.constant3" : "", 0);
        fclose(cubin);
        fwrite(&(struct saved_node){i + 1, 64, {2, 1, 1}, 4, false}, sizeof(struct saved_node), 1,
               file);
    }
    const struct saved_allocation unreadable = {.address = address_of(0) + 8};
    fwrite(&unreadable, sizeof unreadable, 1, file);
    for (int i = 0; i < ALLOCATIONS; i++)
        if (is_chosen(request, i))
            fwrite(&(struct saved_allocation){address_of(i), SIZE, false, i == VARIABLE},
                   sizeof(struct saved_allocation), 1, file);
    fclose(file);
    audit_text(SAVE_MARK);
}

static void launch(struct save_request request, uint64_t earlier)
{
    const bool saving = request.graph == 1 && request.launch == earlier;
    for (int i = 0; i < WORDS; i++)
        words_at(address_of(0))[i] += 0x01010101;
    if (saving)
        save_memory(request, SAVE_BEFORE);
    const uint32_t op = audit_launch(1, 1, 0, 1, true);
    for (uint32_t number = 1; number <= node_count; number++)
        run_node(op, number);
    if (saving) {
        save_memory(request, SAVE_AFTER);
        save_launch(request, op);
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

static void make_graph(char **words)
{
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "constants") == 0)
            constants = true;
        else if (!isdigit((unsigned char)**word))
            add_node(*word);
    }
    if (constants)
        audit_op(1, 1, &(struct task){TASK_MEMSET, .to = {address_of(VARIABLE), 4, 1, 4}}, true);
    audit_line("graph 1 %u 0", node_count);
    for (uint32_t i = 0; i < node_count; i++)
        audit_node(1, i + 1, &nodes[i].task);
    for (char **word = words; *word; word++) {
        if (!isdigit((unsigned char)**word))
            continue;
        const bool programmatic = (*word)[1] == '~';
        audit_line("edge 1 %c %c %s", (*word)[0], (*word)[2],
                   programmatic ? "programmatic" : "full");
        nodes[(*word)[2] - '1'].early |= programmatic;
    }
}

int main(int argc, char **argv)
{
    struct save_request request = {0};
    if (argc > MAX_NODES || !audit_start("gpu"))
        return 2;
    if (getenv(SAVE_FOLDER)) {
        FILE *file = open_saved(SAVE_REQUEST, "r");
        if (fread(&request, sizeof request, 1, file) != 1)
            abort();
        fclose(file);
    }
    audit_line("device 1 Mock GPU, driver none");
    audit_stream(1, STREAM_NON_BLOCKING);
    allocate_all();
    make_graph(argv + 1);
    launch(request, 0);
    launch(request, 1);
    audit_flush();
    puts("the program ran");
    return 0;
}
