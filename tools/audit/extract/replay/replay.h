/* The tables' types, and what the parts of this program share. */
#ifndef WRONGROWS_REPLAY_H
#define WRONGROWS_REPLAY_H

#include "format.h"

#include <cuda.h>
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { EXIT_WRONG = 1, EXIT_ERROR = 2, EXIT_SKIPPED = 77 };

struct node {
    int number; /* in the program's graph */
    const char *name, *location;
    enum { KERNEL, COPY, MEMSET } kind;
    const char *symbol; /* a kernel's; its arguments are in memory.bin */
    unsigned cubin, grid[3], block[3], cluster[3], shared_bytes, cooperative;
    CUdeviceptr to, from; /* a copy's or a memset's, with the width in bytes */
    size_t width, rows, to_pitch, from_pitch;
    unsigned value, element_size;
};

struct edge {
    int from, to;
    bool programmatic;
};

struct file {
    const char *name;
    uint64_t size, checksum;
};

/* Each table ends with a row of zeros. File 0 is memory.bin, and the others are cubins. */
extern const struct bundle {
    enum goal goal;
    const char *title;
    int sm;             /* that the cubins are for, or 0 */
    size_t memory_size; /* of all the ranges */
} bundle;
extern const struct node nodes[];
extern const struct edge edges[];
extern const struct file files[];

/* The host keeps all the ranges end to end, in blocks of `memory_size` bytes. */
extern struct saved {
    struct range {
        CUdeviceptr address;
        size_t size, offset;
    } * ranges;
    size_t range_count, node_count;
    unsigned char *before, *after;
    struct arguments {
        void **pointers;
        size_t count;
    } * arguments; /* by a node's index in its table */
} saved;

_Noreturn void stop(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
void *allocate(size_t size);
size_t index_of(int number);
unsigned char *read_file(const struct file *file);
void read_memory(void);

/* Gets the addresses and loads the kernels. To try for the addresses again, it restarts `argv`. */
void open_gpu(char **argv);

/* Runs the nodes from the saved memory, as the graph or one after another, and fetches it. */
void run(bool replay, unsigned char *result);

#endif
