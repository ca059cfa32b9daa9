/* The tables' types, and what the parts of this program share. */
#ifndef WRONGROWS_REPLAY_H
#define WRONGROWS_REPLAY_H

#include "format.h"

#include <cuda.h>
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CHECK(call) check(call, #call)

enum { EXIT_WRONG = 1, EXIT_ERROR = 2, EXIT_SKIPPED = 77 };

/* A kernel, a copy or a memset of the program. */
struct node {
    int number; /* in the program's graph, if it had all these nodes in one */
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

/* A __constant__ variable. The driver chooses its address, so the ranges only keep its bytes. */
struct constant {
    const char *name;
    unsigned cubin;
    CUdeviceptr saved_at, address;
    size_t size;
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
extern struct constant constants[];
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
size_t offset_of(CUdeviceptr address);
unsigned char *read_file(const struct file *file);
void read_memory(void);

/* Gets the addresses and loads the kernels. To try for the addresses again, it restarts `argv`. */
void open_gpu(char **argv);

void check(CUresult result, const char *call);
void issue(const struct node *node, CUstream stream);

/* A direct call issues the nodes one after another. A replay is the case under test. */
void issue_in_order(CUstream stream);
void issue_replay(CUstream stream);

/* Does one of those from the saved memory, and fetches the memory that it leaves. */
void run(void (*issue_all)(CUstream stream), unsigned char *result);

#endif
