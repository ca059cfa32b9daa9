#include "elf_symbols.h"

#include "elf_file.h"

#include <fnmatch.h>
#include <string.h>

static bool read_table(const struct elf_file *file, uint32_t type, struct elf_symbols *symbols)
{
    for (size_t i = 0; i < file->section_count; i++) {
        const struct elf_section table = elf_section_at(file, i);
        const struct elf_section names = elf_section_at(file, table.header.sh_link);
        if (table.header.sh_type != type || !table.bytes)
            continue;
        const bool last_name_ends = names.size && !names.bytes[names.size - 1];
        if (!last_name_ends)
            continue;
        *symbols = (struct elf_symbols){.entries = table.bytes,
                                        .count = table.size / sizeof(Elf64_Sym),
                                        .names = names.bytes,
                                        .names_size = names.size,
                                        .stripped = type != SHT_SYMTAB};
        return true;
    }
    return false;
}

struct elf_symbols read_elf_symbols(const void *file, size_t size)
{
    struct elf_symbols symbols = {.stripped = true};
    struct elf_file elf;
    if (open_elf(&elf, file, size) && !read_table(&elf, SHT_SYMTAB, &symbols))
        read_table(&elf, SHT_DYNSYM, &symbols);
    return symbols;
}

/* False if the file only refers to this symbol. */
static bool read_entry(const struct elf_symbols *symbols, size_t index, Elf64_Sym *entry)
{
    memcpy(entry, symbols->entries + index * sizeof *entry, sizeof *entry);
    return entry->st_shndx != SHN_UNDEF && entry->st_name < symbols->names_size;
}

static struct elf_symbol symbol_of(const struct elf_symbols *symbols, const Elf64_Sym *entry)
{
    return (struct elf_symbol){symbols->names + entry->st_name, entry->st_value, entry->st_size};
}

struct elf_symbol elf_symbol_named(const struct elf_symbols *symbols, const char *pattern)
{
    Elf64_Sym entry;
    for (size_t i = 0; i < symbols->count; i++)
        if (read_entry(symbols, i, &entry) &&
            fnmatch(pattern, symbols->names + entry.st_name, 0) == 0)
            return symbol_of(symbols, &entry);
    return (struct elf_symbol){0};
}

struct elf_symbol elf_function_at(const struct elf_symbols *symbols, uint64_t address)
{
    Elf64_Sym entry;
    for (size_t i = 0; i < symbols->count; i++)
        if (read_entry(symbols, i, &entry) && ELF64_ST_TYPE(entry.st_info) == STT_FUNC &&
            address >= entry.st_value && address - entry.st_value < entry.st_size)
            return symbol_of(symbols, &entry);
    return (struct elf_symbol){0};
}
