/* The symbols of a 64-bit ELF file, including those that dlsym() cannot see. */
#ifndef WRONGROWS_ELF_SYMBOLS_H
#define WRONGROWS_ELF_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It points into the file's bytes. */
struct elf_symbols {
    const char *entries, *names;
    size_t count, names_size;
    bool stripped; /* the file has only the symbols that it exports */
};

struct elf_symbol {
    const char *name;       /* NULL if none was found */
    uint64_t address, size; /* the address counts from where the file is loaded */
};

/* The bytes may be anything. If they hold no symbols, it gives an empty table, marked stripped. */
struct elf_symbols read_elf_symbols(const void *file, size_t size);

/* The first symbol that the file defines whose name matches `pattern`, as in fnmatch(). */
struct elf_symbol elf_symbol_named(const struct elf_symbols *symbols, const char *pattern);

/* The function whose code holds `address`. */
struct elf_symbol elf_function_at(const struct elf_symbols *symbols, uint64_t address);

#endif
