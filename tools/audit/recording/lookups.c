/*
 * An embedding's lookup reads the row of each token. So a read of a part of a table is worth
 * hiding. Whoever lacks the key learns only that some of the table was read. That costs them a
 * finding only if the table is in a race, so a table is a large tensor that is very unlikely to be
 * in one:
 *
 *   - nothing writes it after its first read, and
 *   - the host waits at some time between its last write and its last read.
 *
 * Weights are such tensors. A step's temporaries and a cache are not.
 */
#include "lookups.h"

#include "lines.h"

#include <search.h>
#include <stdlib.h>

enum { MIN_TABLE_BYTES = 64 << 10 };

struct block {
    uint64_t start, end;
    uint32_t last_write; /* a line */
    bool is_read, is_read_after_wait;
    bool changes;
};

struct partial_read {
    uint32_t line;
    const struct block *block;
    struct extent rows;
};

struct search {
    void *tensors, *allocations; /* trees of the live blocks that are large enough */
    uint32_t line, last_wait;
    struct {
        struct partial_read *items;
        size_t count;
    } reads;
};

/* Blocks that overlap are equal. */
static int by_address(const void *first, const void *second)
{
    const struct block *a = first, *b = second;
    return (a->start >= b->end) - (b->start >= a->end);
}

static struct block *block_in(void *const *tree, uint64_t address)
{
    struct block *const *found =
        tfind(&(struct block){.start = address, .end = address + 1}, tree, by_address);
    return found ? *found : NULL;
}

static struct block *block_at(const struct search *search, uint64_t address)
{
    struct block *tensor = block_in(&search->tensors, address);
    return tensor ? tensor : block_in(&search->allocations, address);
}

static void remove_blocks(void **tree, uint64_t start, uint64_t end)
{
    while (tdelete(&(struct block){.start = start, .end = end}, tree, by_address))
        continue;
}

static uint64_t number_in(const char *line, int index, int base)
{
    return strtoull(line_from_field(line, index), NULL, base);
}

/* From the ADDRESS and SIZE that start at that field. */
static void add_block(void **tree, const char *line, int index)
{
    const uint64_t start = number_in(line, index, 16), size = number_in(line, index + 1, 10);
    if (size < MIN_TABLE_BYTES)
        return;
    struct block *block = allocate(1, sizeof *block);
    *block = (struct block){.start = start, .end = start + size};
    remove_blocks(tree, block->start, block->end);
    if (!tsearch(block, tree, by_address))
        die("out of memory");
}

/* What a graph's node writes, it writes at each launch. */
static void note_write(struct search *search, uint64_t address, bool repeats)
{
    struct block *block = block_at(search, address);
    if (!block)
        return;
    block->changes |= repeats || block->is_read;
    block->last_write = search->line;
}

static void note_read(struct search *search, struct extent rows)
{
    struct block *block = block_at(search, rows.address);
    if (!block || block->changes || !rows.rows)
        return;
    block->is_read = true;
    block->is_read_after_wait |= search->last_wait > block->last_write;
    const uint64_t end = rows.address + (rows.rows - 1) * rows.pitch + rows.width;
    if (end <= block->end && rows.width * rows.rows < block->end - block->start)
        APPEND(search->reads, ((struct partial_read){search->line, block, rows}));
}

static void note_touch(struct search *search, const char *line)
{
    const char *access = line_from_field(line, 3);
    const struct extent rows = {number_in(line, 4, 16), number_in(line, 5, 10),
                                number_in(line, 6, 10), number_in(line, 7, 10)};
    if (line_starts(access, "read ") || line_starts(access, "near-read ") ||
        line_starts(access, "early-read "))
        note_read(search, rows);
    else
        note_write(search, rows.address, false);
}

static void note_line(struct search *search, const char *line)
{
    const char *task = task_in_line(line);
    const uint64_t address = number_in(line, 1, 16); /* if it has one there */
    if (line_starts(line, "touch ")) {
        note_touch(search, line);
    } else if (line_starts(task, "copy ") || line_starts(task, "memset ")) {
        note_write(search, number_in(task, line_starts(task, "copy ") ? 2 : 1, 16),
                   line_starts(line, "node "));
    } else if (line_starts(task, "alloc ")) {
        add_block(&search->allocations, task, 1);
    } else if (line_starts(line, "waited ") || line_starts(line, "heeded ")) {
        search->last_wait = search->line;
    } else if (line_starts(line, "memory ")) {
        add_block(&search->allocations, line, 2);
    } else if (line_starts(line, "tensor ")) {
        remove_blocks(&search->allocations, address, address + 1); /* it is a pool's segment */
        add_block(&search->tensors, line, 1);
    } else if (line_starts(line, "released ")) {
        remove_blocks(&search->tensors, address, address + 1);
    } else if (line_starts(line, "freed ")) {
        remove_blocks(&search->allocations, address, address + 1);
    }
}

static void end_process(struct search *search)
{
    remove_blocks(&search->tensors, 0, UINT64_MAX);
    remove_blocks(&search->allocations, 0, UINT64_MAX);
}

struct lookups lookups_in(FILE *in)
{
    struct search search = {0};
    struct lines *lines = allocate(1, sizeof *lines);
    lines->in = in;
    for (const char *line; (line = next_line(lines));) {
        search.line = lines->number;
        if (line_starts(line, "process "))
            end_process(&search);
        note_line(&search, line);
    }
    end_process(&search);
    struct lookups lookups = {0};
    for (size_t i = 0; i < search.reads.count; i++) {
        const struct partial_read *read = &search.reads.items[i];
        const uint64_t size = read->block->end - read->block->start;
        if (!read->block->changes && read->block->is_read_after_wait)
            APPEND(lookups,
                   ((struct lookup){read->line, {read->block->start, size, 1, size}, read->rows}));
    }
    return lookups;
}
