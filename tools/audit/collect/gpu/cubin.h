/* Reads a cubin, which is an ELF file, in memory. It trusts no offset, size or index in it. */
#ifndef WRONGROWS_AUDIT_CUBIN_H
#define WRONGROWS_AUDIT_CUBIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cubin_section {
    const char *name;
    const char *bytes; /* NULL if they are not in the file */
    size_t size;
    const char *function; /* whose code this is, or NULL */
    /* The sections that belong to a function's code, or NULL. */
    const struct cubin_section *literals, *relocations, *relocations_with_addends;
};

struct cubin {
    struct cubin_section *sections;
    size_t section_count;
    const struct cubin_section *symbols, *symbol_names;
    const struct cubin_section *constants; /* the __constant__ variables, or NULL */
    bool for_debugger;                     /* it was built with -G */
};

struct cubin_symbol {
    const char *name;
    const struct cubin_section *section; /* NULL if it is not defined here */
    uint64_t offset, size;
    bool is_kernel;
};

/* An instruction into which the driver puts a symbol's address, plus `addend`. */
struct cubin_relocation {
    uint64_t offset;
    struct cubin_symbol symbol;
    int64_t addend;
};

/* False if it is no whole ELF file, or memory ran out. Close it in either case. */
bool open_cubin(struct cubin *cubin, const char *bytes, size_t size);
void close_cubin(struct cubin *cubin);

/* Each of these is false when `index` is past the last one. */
bool cubin_symbol_at(const struct cubin *cubin, size_t index, struct cubin_symbol *symbol);
bool cubin_relocation_at(const struct cubin *cubin, const struct cubin_section *function,
                         size_t index, struct cubin_relocation *relocation);

#endif
