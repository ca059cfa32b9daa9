/* The sections of a 64-bit ELF file in memory. It trusts no offset, size or index in the file. */
#ifndef WRONGROWS_AUDIT_ELF_FILE_H
#define WRONGROWS_AUDIT_ELF_FILE_H

#include <elf.h>
#include <stdbool.h>
#include <string.h>

struct elf_file {
    const char *bytes, *section_headers;
    size_t size, section_count;
    size_t section_names; /* the index of their section */
};

struct elf_section {
    Elf64_Shdr header;
    const char *bytes; /* NULL if they are not all in the file */
    size_t size;       /* then 0 */
};

static inline bool is_in_file(uint64_t offset, uint64_t length, size_t file_size)
{
    return offset <= file_size && length <= file_size - offset;
}

/* False if it is no such file, or lacks some of its section headers. */
static inline bool open_elf(struct elf_file *file, const char *bytes, size_t size)
{
    Elf64_Ehdr header;
    Elf64_Shdr first;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0 ||
        bytes[EI_CLASS] != ELFCLASS64)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (!is_in_file(header.e_shoff, sizeof first, size))
        return false;
    /* A file with very many sections has these two numbers in its first. */
    memcpy(&first, bytes + header.e_shoff, sizeof first);
    const uint64_t count = header.e_shnum ? header.e_shnum : first.sh_size;
    const uint64_t names = header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx;
    *file = (struct elf_file){bytes, bytes + header.e_shoff, size, count, names};
    return count <= (size - header.e_shoff) / sizeof first;
}

/* It is blank if there is no such section. */
static inline struct elf_section elf_section_at(const struct elf_file *file, size_t index)
{
    Elf64_Shdr header = {0};
    if (index >= file->section_count)
        return (struct elf_section){header, NULL, 0};
    memcpy(&header, file->section_headers + index * sizeof header, sizeof header);
    if (header.sh_type == SHT_NOBITS || !is_in_file(header.sh_offset, header.sh_size, file->size))
        return (struct elf_section){header, NULL, 0};
    return (struct elf_section){header, file->bytes + header.sh_offset, header.sh_size};
}

#endif
