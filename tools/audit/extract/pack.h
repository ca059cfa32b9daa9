/* Writing the files of a replayer: its source, its memory and its cubins. */
#ifndef WRONGROWS_PACK_H
#define WRONGROWS_PACK_H

#include "snapshot.h"

#define CUBIN_NAME "kernels-%zu.cubin"

struct packed_file {
    const char *name;
    uint64_t size, checksum;
};

struct pack {
    const struct snapshot *snapshot;
    enum part part; /* the nodes that it runs */
    const char *folder;
    LIST_OF(uint32_t) nodes;           /* that do work, in the order of a direct run */
    LIST_OF(struct packed_file) files; /* memory.bin, and then the cubins */
    struct strings cubins;             /* where those were saved */
    struct spans pages;
};

/* Into a new temporary folder, with the memory that the image has at `spans`. Dies on a failure. */
struct pack pack_write(const struct snapshot *snapshot, enum part part, const struct image *image,
                       struct spans spans);

/* The text of replay.c. */
const char *pack_source(const struct pack *pack);

/* Whether it builds with -DFIXED too. */
bool has_fix(const struct cut *cut);

/* The shell commands that build each variant of replay.c, and then run it. */
const char *build_command(bool fixed);
const char *run_command_line(bool fixed);
struct strings all_commands(const struct cut *cut);

/* file_write(), or death. */
void write_in(const char *folder, const char *name, const void *bytes, size_t size);

#endif
