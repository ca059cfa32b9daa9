#include "cubin.h"

#include "audit/collect/frameworks/elf_file.h"

#include <stdlib.h>
#include <string.h>

enum { KERNEL_SYMBOL = 0x10 }; /* in st_other */

/* NULL unless a whole string starts there. */
static const char *string_at(const char *strings, size_t size, uint64_t offset)
{
    return offset < size && memchr(strings + offset, '\0', size - offset) ? strings + offset : NULL;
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
    struct elf_file file;
    *cubin = (struct cubin){0};
    if (!open_elf(&file, bytes, size) || file.section_names >= file.section_count)
        return false;
    cubin->sections = calloc(file.section_count, sizeof *cubin->sections);
    if (!cubin->sections)
        return false;
    cubin->section_count = file.section_count;
    const struct elf_section names = elf_section_at(&file, file.section_names);
    for (size_t i = 0; i < file.section_count; i++) {
        const struct elf_section found = elf_section_at(&file, i);
        struct cubin_section *section = &cubin->sections[i];
        section->bytes = found.bytes;
        section->size = found.size;
        section->name = string_at(names.bytes, names.size, found.header.sh_name);
        if (!section->name || !classify(cubin, section, found.header))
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
    const struct cubin_section *names = cubin->symbol_names;
    const char *name = names ? string_at(names->bytes, names->size, entry.st_name) : NULL;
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
