/* A shared library that this process has loaded, and the symbols in its file. */
#ifndef WRONGROWS_LOADED_LIBRARY_H
#define WRONGROWS_LOADED_LIBRARY_H

#include "elf_symbols.h"

struct loaded_library {
    const char *path;
    char *base;           /* where it is loaded */
    uintptr_t start, end; /* its addresses */
    bool readable;        /* false if its file is gone, or is no longer the one that was loaded */
    struct elf_symbols symbols;
};

/*
 * Finds the library whose file's name begins with `name`, or gives NULL. The result is kept in
 * `*found`, which starts as NULL. The library must never be unloaded. Threads may share `*found`.
 */
const struct loaded_library *loaded_library(const char *name,
                                            const struct loaded_library *_Atomic *found);

/* `library` may be NULL. */
bool library_holds(const struct loaded_library *library, const void *address);

/* The name of the function that `return_address` leads back to, or "". */
const char *library_caller(const struct loaded_library *library, const void *return_address);

#endif
