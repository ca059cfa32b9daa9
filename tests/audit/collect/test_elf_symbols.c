/* The reader of ELF symbols, on a small file that is made by hand, whole and damaged. */
#include "cmocka_prelude.h"

#include "audit/collect/frameworks/elf_symbols.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define NAMES "\0hidden\0table\0imported\0exported"

struct small_elf {
    Elf64_Ehdr header;
    Elf64_Shdr sections[4];
    Elf64_Sym symbols[4];
    char names[sizeof NAMES];
};

#define SECTION(type, member, size)                                                                \
    {                                                                                              \
        .sh_type = (type), .sh_offset = offsetof(struct small_elf, member), .sh_size = (size),     \
        .sh_link = 3                                                                               \
    }

static const struct small_elf whole = {
    .header = {.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
               .e_shoff = offsetof(struct small_elf, sections),
               .e_shnum = 4},
    .sections = {{0},
                 SECTION(SHT_DYNSYM, symbols[3], sizeof(Elf64_Sym)),
                 SECTION(SHT_SYMTAB, symbols, 4 * sizeof(Elf64_Sym)),
                 SECTION(SHT_STRTAB, names, sizeof NAMES)},
    .symbols = {{1, STT_FUNC, 0, 1, 100, 10},
                {8, STT_OBJECT, 0, 1, 200, 10},
                {14, STT_FUNC, 0, SHN_UNDEF, 0, 0},
                {23, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, 1, 110, 10}},
    .names = NAMES};

static void a_symbol_is_found_by_its_name(void **state)
{
    (void)state;
    const struct elf_symbols symbols = read_elf_symbols(&whole, sizeof whole);
    assert_false(symbols.stripped);
    assert_int_equal(elf_symbol_named(&symbols, "hidden").address, 100);
    assert_int_equal(elf_symbol_named(&symbols, "t*e").size, 10);
    assert_null(elf_symbol_named(&symbols, "hid").name);
    assert_null(elf_symbol_named(&symbols, "imported").name);
}

static void a_function_is_found_by_its_address(void **state)
{
    (void)state;
    const struct elf_symbols symbols = read_elf_symbols(&whole, sizeof whole);
    assert_null(elf_function_at(&symbols, 99).name);
    assert_string_equal(elf_function_at(&symbols, 100).name, "hidden");
    assert_string_equal(elf_function_at(&symbols, 109).name, "hidden");
    assert_string_equal(elf_function_at(&symbols, 110).name, "exported");
    assert_null(elf_function_at(&symbols, 200).name);
}

static void a_stripped_file_has_only_what_it_exports(void **state)
{
    (void)state;
    struct small_elf file = whole;
    file.sections[2].sh_type = SHT_NULL;
    const struct elf_symbols symbols = read_elf_symbols(&file, sizeof file);
    assert_true(symbols.stripped);
    assert_null(elf_symbol_named(&symbols, "hidden").name);
    assert_int_equal(elf_symbol_named(&symbols, "exported").address, 110);
}

static bool is_found_within(struct elf_symbol symbol, const char *file, size_t size)
{
    if (symbol.name)
        assert_true(symbol.name >= file && symbol.name + strlen(symbol.name) < file + size);
    return symbol.name != NULL;
}

/* Each file is a block of its exact size, so that AddressSanitizer sees any read beyond it. */
static void a_damaged_file_is_never_read_beyond_its_end(void **state)
{
    (void)state;
    enum { FILES = 100000 };
    unsigned seed = 1;
    int found = 0;
    for (int i = 0; i < FILES; i++) {
        const size_t size = i % 4 ? sizeof whole : 1 + rand_r(&seed) % sizeof whole;
        char *file = malloc(size);
        assert_non_null(file);
        memcpy(file, &whole, size);
        for (int changes = rand_r(&seed) % 6; changes > 0; changes--) {
            const size_t at = rand_r(&seed) % size;
            if (rand_r(&seed) % 4 == 0 && at + 8 <= size)
                memset(file + at, 0xff, 8); /* to make a sum wrap round */
            else
                file[at] = (char)rand_r(&seed);
        }
        const struct elf_symbols symbols = read_elf_symbols(file, size);
        found += is_found_within(elf_symbol_named(&symbols, "*ported*"), file, size);
        is_found_within(elf_function_at(&symbols, 105), file, size);
        free(file);
    }
    assert_in_range(found, FILES / 4, FILES * 3 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_symbol_is_found_by_its_name),
        cmocka_unit_test(a_function_is_found_by_its_address),
        cmocka_unit_test(a_stripped_file_has_only_what_it_exports),
        cmocka_unit_test(a_damaged_file_is_never_read_beyond_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
