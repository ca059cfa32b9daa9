#include "cubin.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

enum { KERNEL_SYMBOL = 0x10 }; /* in st_other */

static bool within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

/* NULL unless a whole string starts there. */
static const char *string_at(const struct cubin_section *strings, uint64_t offset)
{
    if (!strings || offset >= strings->size)
        return NULL;
    const char *string = strings->bytes + offset;
    return memchr(string, '\0', strings->size - offset) ? string : NULL;
}

/* The rest of the name, or NULL if it starts in another way. */
static const char *after_prefix(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static struct cubin_section *section_at(const struct cubin *cubin, uint64_t index)
{
    return index != SHN_UNDEF && index < cubin->section_count ? &cubin->sections[index] : NULL;
}

static Elf64_Shdr header_at(const char *headers, size_t index)
{
    Elf64_Shdr header;
    memcpy(&header, headers + index * sizeof header, sizeof header);
    return header;
}

/* Notes what a section is for. False if it is code that is not in the file. */
static bool classify(struct cubin *cubin, struct cubin_section *section, Elf64_Shdr header)
{
    struct cubin_section *owner = section_at(cubin, header.sh_info);
    if (header.sh_type == SHT_PROGBITS)
        section->function = after_prefix(section->name, ".text.");
    if (header.sh_type == SHT_SYMTAB) {
        cubin->symbols = section;
        cubin->symbol_names = section_at(cubin, header.sh_link);
    }
    if (owner && header.sh_type == SHT_REL)
        owner->relocations = section;
    if (owner && header.sh_type == SHT_RELA)
        owner->relocations_with_addends = section;
    if (owner && after_prefix(section->name, ".nv.constant2."))
        owner->literals = section;
    if (strcmp(section->name, ".nv.constant3") == 0)
        cubin->constants = section;
    cubin->for_debugger |= strcmp(section->name, ".debug_info") == 0;
    return !section->function || section->bytes;
}

bool open_cubin(struct cubin *cubin, const char *bytes, size_t size)
{
    Elf64_Ehdr file;
    *cubin = (struct cubin){0};
    if (size < sizeof file || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&file, bytes, sizeof file);
    if (!within(file.e_shoff, sizeof(Elf64_Shdr), size))
        return false;
    /* A file with very many sections has these two numbers in its first. */
    const char *headers = bytes + file.e_shoff;
    const Elf64_Shdr first = header_at(headers, 0);
    const uint64_t count = file.e_shnum ? file.e_shnum : first.sh_size;
    const uint64_t names = file.e_shstrndx == SHN_XINDEX ? first.sh_link : file.e_shstrndx;
    if (names >= count || count > (size - file.e_shoff) / sizeof first)
        return false;
    cubin->sections = calloc(count, sizeof *cubin->sections);
    if (!cubin->sections)
        return false;
    cubin->section_count = count;
    for (size_t i = 0; i < count; i++) {
        const Elf64_Shdr header = header_at(headers, i);
        if (header.sh_type != SHT_NOBITS && within(header.sh_offset, header.sh_size, size)) {
            cubin->sections[i].bytes = bytes + header.sh_offset;
            cubin->sections[i].size = header.sh_size;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const Elf64_Shdr header = header_at(headers, i);
        cubin->sections[i].name = string_at(&cubin->sections[names], header.sh_name);
        if (!cubin->sections[i].name || !classify(cubin, &cubin->sections[i], header))
            return false;
    }
    return true;
}

void close_cubin(struct cubin *cubin)
{
    free(cubin->sections);
}

static size_t entry_count(const struct cubin_section *table, size_t entry_size)
{
    return table ? table->size / entry_size : 0;
}

static bool read_entry(const struct cubin_section *table, size_t index, void *entry, size_t size)
{
    if (index >= entry_count(table, size))
        return false;
    memcpy(entry, table->bytes + index * size, size);
    return true;
}

bool cubin_symbol_at(const struct cubin *cubin, size_t index, struct cubin_symbol *symbol)
{
    Elf64_Sym entry;
    *symbol = (struct cubin_symbol){.name = ""};
    if (!read_entry(cubin->symbols, index, &entry, sizeof entry))
        return false;
    const char *name = string_at(cubin->symbol_names, entry.st_name);
    if (name && entry.st_shndx < SHN_LORESERVE)
        *symbol = (struct cubin_symbol){name, section_at(cubin, entry.st_shndx), entry.st_value,
                                        entry.st_size, entry.st_other & KERNEL_SYMBOL};
    return true;
}

bool cubin_relocation_at(const struct cubin *cubin, const struct cubin_section *function,
                         size_t index, struct cubin_relocation *relocation)
{
    Elf64_Rela entry = {0}; /* an Elf64_Rel is the start of one */
    const size_t plain = entry_count(function->relocations, sizeof(Elf64_Rel));
    if (!read_entry(function->relocations, index, &entry, sizeof(Elf64_Rel)) &&
        !read_entry(function->relocations_with_addends, index - plain, &entry, sizeof entry))
        return false;
    relocation->offset = entry.r_offset;
    relocation->addend = entry.r_addend;
    cubin_symbol_at(cubin, ELF64_R_SYM(entry.r_info), &relocation->symbol);
    return true;
}
