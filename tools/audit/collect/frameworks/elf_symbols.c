#include "elf_symbols.h"

#include <elf.h>
#include <fnmatch.h>
#include <string.h>

static bool lies_within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

/* False if there is no such section, or if its contents are not all in the file. */
static bool read_section(const char *file, size_t size, const Elf64_Ehdr *header, size_t index,
                         Elf64_Shdr *section)
{
    if (index >= header->e_shnum)
        return false;
    memcpy(section, file + header->e_shoff + index * sizeof *section, sizeof *section);
    return lies_within(section->sh_offset, section->sh_size, size);
}

static bool read_table(const char *file, size_t size, const Elf64_Ehdr *header, uint32_t type,
                       struct elf_symbols *symbols)
{
    for (size_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr table, names;
        if (!read_section(file, size, header, i, &table) || table.sh_type != type ||
            !read_section(file, size, header, table.sh_link, &names))
            continue;
        const bool last_name_ends = names.sh_size && !file[names.sh_offset + names.sh_size - 1];
        if (!last_name_ends)
            continue;
        *symbols = (struct elf_symbols){.entries = file + table.sh_offset,
                                        .count = table.sh_size / sizeof(Elf64_Sym),
                                        .names = file + names.sh_offset,
                                        .names_size = names.sh_size,
                                        .stripped = type != SHT_SYMTAB};
        return true;
    }
    return false;
}

struct elf_symbols read_elf_symbols(const void *file, size_t size)
{
    struct elf_symbols symbols = {.stripped = true};
    Elf64_Ehdr header;
    if (size < sizeof header)
        return symbols;
    memcpy(&header, file, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        !lies_within(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), size))
        return symbols;
    if (!read_table(file, size, &header, SHT_SYMTAB, &symbols))
        read_table(file, size, &header, SHT_DYNSYM, &symbols);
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
