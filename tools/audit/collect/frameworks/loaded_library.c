/* dlopen() and dladdr() would wait for another thread's constructors, which may wait for us. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dl_iterate_phdr */
#endif

#include "loaded_library.h"

#include "elf_file.h"

#include <fcntl.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct library_search {
    const char *name;
    struct dl_phdr_info found;
};

static int match(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct library_search *search = data;
    const char *slash = strrchr(info->dlpi_name, '/');
    if (strncmp(slash ? slash + 1 : info->dlpi_name, search->name, strlen(search->name)) != 0)
        return 0;
    search->found = (struct dl_phdr_info){.dlpi_addr = info->dlpi_addr,
                                          .dlpi_name = info->dlpi_name,
                                          .dlpi_phdr = info->dlpi_phdr,
                                          .dlpi_phnum = info->dlpi_phnum};
    return 1;
}

static bool file_has(const char *file, size_t size, uint64_t offset, const void *bytes,
                     size_t length)
{
    return is_in_file(offset, length, size) && memcmp(file + offset, bytes, length) == 0;
}

/* A package may be upgraded under a running program. The notes hold the build's ID. */
static bool is_same_build(const char *file, size_t size, const struct dl_phdr_info *info,
                          const char *base)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    if (size < sizeof *header || !file_has(file, size, header->e_phoff, info->dlpi_phdr,
                                           info->dlpi_phnum * sizeof *info->dlpi_phdr))
        return false;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &info->dlpi_phdr[i];
        if (part->p_type == PT_NOTE &&
            !file_has(file, size, part->p_offset, base + part->p_vaddr, part->p_filesz))
            return false;
    }
    return true;
}

/* The file stays mapped, for the symbols point into it. */
static void read_file(struct loaded_library *library, const struct dl_phdr_info *info)
{
    const int descriptor = open(info->dlpi_name, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    const size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    library->readable = is_same_build(file, size, info, library->base);
    if (library->readable)
        library->symbols = read_elf_symbols(file, size);
    else
        munmap(file, size);
}

const struct loaded_library *loaded_library(const char *name,
                                            const struct loaded_library *_Atomic *found)
{
    struct library_search search = {.name = name};
    if (*found || !dl_iterate_phdr(match, &search))
        return *found;
    struct loaded_library *library = calloc(1, sizeof *library);
    if (!library)
        return NULL;

    const struct dl_phdr_info *info = &search.found;
    library->path = info->dlpi_name;
    library->base = (char *)info->dlpi_addr; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *part = &info->dlpi_phdr[i];
        if (part->p_type != PT_LOAD) /* these are in the order of their addresses */
            continue;
        if (!library->end)
            library->start = info->dlpi_addr + part->p_vaddr;
        library->end = info->dlpi_addr + part->p_vaddr + part->p_memsz;
    }
    read_file(library, info);

    const struct loaded_library *none = NULL;
    if (!atomic_compare_exchange_strong(found, &none, library))
        free(library); /* another thread was quicker */
    return *found;
}

bool library_holds(const struct loaded_library *library, const void *address)
{
    return library && (uintptr_t)address >= library->start && (uintptr_t)address < library->end;
}

const char *library_caller(const struct loaded_library *library, const void *return_address)
{
    if (!library_holds(library, return_address))
        return "";
    /* A call may be the last instruction of its function, so look one byte back. */
    const uint64_t address = (uintptr_t)return_address - (uintptr_t)library->base - 1;
    const char *name = elf_function_at(&library->symbols, address).name;
    return name ? name : "";
}
