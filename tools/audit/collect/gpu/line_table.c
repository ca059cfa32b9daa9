/*
 * A cubin's .debug_line is a DWARF 2 line table. It has a sequence of rows for each function. A
 * relocation says which function that is, and its first row is the line with the function's name.
 */
#include "line_table.h"

#include "cubin.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LOCATION = 2000 };
enum line_opcode { EXTENDED, COPY, ADVANCE_LINE = 3, SET_FILE, FIXED_ADVANCE_PC = 9 };
enum { END_SEQUENCE = 1, SET_ADDRESS }; /* these follow EXTENDED */

/* Past its end, it gives zeros and empty texts. */
struct line_bytes {
    const char *next, *end;
};

static struct line_bytes take_bytes(struct line_bytes *bytes, uint64_t size)
{
    const char *start = bytes->next;
    bytes->next = size < (uint64_t)(bytes->end - start) ? start + size : bytes->end;
    return (struct line_bytes){start, bytes->next};
}

static uint32_t take_number(struct line_bytes *bytes, size_t size)
{
    uint32_t number = 0;
    const struct line_bytes taken = take_bytes(bytes, size);
    memcpy(&number, taken.next, (size_t)(taken.end - taken.next));
    return number;
}

/* A negative one wraps round. */
static uint64_t take_leb128(struct line_bytes *bytes, bool is_signed)
{
    uint64_t number = 0, weight = 1, byte;
    do {
        byte = take_number(bytes, 1);
        number += (byte & 0x7f) * weight;
        weight <<= 7;
    } while (byte & 0x80);
    return is_signed && byte & 0x40 ? number - weight : number;
}

static const char *take_text(struct line_bytes *bytes)
{
    const size_t left = (size_t)(bytes->end - bytes->next), length = strnlen(bytes->next, left);
    const char *text = take_bytes(bytes, length + 1).next;
    return length < left ? text : "";
}

/* The table of one source file, with its headers. */
struct line_unit {
    uint32_t line_base; /* a negative one wraps round */
    unsigned line_range, first_special;
    struct line_bytes operand_counts, folders, files, program;
};

static bool take_unit(struct line_bytes *table, struct line_unit *unit)
{
    unit->program = take_bytes(table, take_number(table, 4));
    const uint32_t version = take_number(&unit->program, 2);
    struct line_bytes header = take_bytes(&unit->program, take_number(&unit->program, 4));
    take_bytes(&header, version == 4 ? 3 : 2);
    unit->line_base = (take_number(&header, 1) ^ 0x80) - 0x80;
    unit->line_range = take_number(&header, 1);
    unit->first_special = take_number(&header, 1);
    unit->operand_counts = take_bytes(&header, unit->first_special - 1);
    unit->folders = header;
    while (*take_text(&header))
        continue;
    unit->files = header;
    return version >= 2 && version <= 4 && unit->line_range;
}

/* Files and folders count from 1. */
static bool describe(char location[static MAX_LOCATION], struct line_unit unit, uint64_t file,
                     uint32_t line)
{
    const char *name = "", *folder = "";
    uint64_t folder_number = 0;
    while (file-- > 0 && *(name = take_text(&unit.files))) {
        folder_number = take_leb128(&unit.files, false);
        take_leb128(&unit.files, false); /* its time */
        take_leb128(&unit.files, false); /* its size */
    }
    while (*name != '/' && folder_number-- > 0 && *(folder = take_text(&unit.folders)))
        continue;
    return *name && line &&
           snprintf(location, MAX_LOCATION, "%s%s%s:%" PRIu32, folder, *folder ? "/" : "", name,
                    line) < MAX_LOCATION;
}

struct line_reader {
    struct cubin cubin;
    const struct cubin_section *table;
    size_t relocation; /* the last one used. They are in order, or in the opposite order */
    definition_fn *found;
    void *context;
};

/* The kernel whose start the driver writes at that place in the table, or NULL. */
static const char *kernel_at(struct line_reader *reader, const char *place)
{
    for (size_t distance = 0;; distance++) {
        bool any = false;
        const size_t near[] = {reader->relocation + distance, reader->relocation - distance};
        for (size_t i = 0; i < 2; i++) {
            struct cubin_relocation relocation;
            if (!cubin_relocation_at(&reader->cubin, reader->table, near[i], &relocation))
                continue;
            any = true;
            if (relocation.offset != (uint64_t)(place - reader->table->bytes))
                continue;
            reader->relocation = near[i];
            return relocation.symbol.is_kernel && !relocation.addend ? relocation.symbol.name
                                                                     : NULL;
        }
        if (!any)
            return NULL;
    }
}

static void skip_operands(struct line_unit *unit, unsigned opcode)
{
    struct line_bytes counts = unit->operand_counts;
    take_bytes(&counts, opcode - 1);
    if (opcode == FIXED_ADVANCE_PC)
        take_bytes(&unit->program, 2);
    else
        for (uint32_t count = take_number(&counts, 1); count > 0; count--)
            take_leb128(&unit->program, false);
}

static void read_unit(struct line_reader *reader, struct line_unit unit)
{
    const char *kernel = NULL; /* whose first row is still to come */
    uint64_t file = 1;
    uint32_t line = 1;
    while (unit.program.next < unit.program.end) {
        const unsigned opcode = take_number(&unit.program, 1);
        const bool is_special = opcode >= unit.first_special;
        if (is_special) {
            line += unit.line_base + (opcode - unit.first_special) % unit.line_range;
        } else if (opcode == ADVANCE_LINE) {
            line += (uint32_t)take_leb128(&unit.program, true);
        } else if (opcode == SET_FILE) {
            file = take_leb128(&unit.program, false);
        } else if (opcode == EXTENDED) {
            struct line_bytes rest = take_bytes(&unit.program, take_leb128(&unit.program, false));
            const unsigned extended = take_number(&rest, 1);
            if (extended == SET_ADDRESS)
                kernel = kernel_at(reader, rest.next);
            if (extended == END_SEQUENCE)
                kernel = NULL, file = line = 1;
        } else {
            skip_operands(&unit, opcode);
        }
        char location[MAX_LOCATION];
        if (kernel && (is_special || opcode == COPY)) {
            if (describe(location, unit, file, line))
                reader->found(reader->context, kernel, location);
            kernel = NULL;
        }
    }
}

void read_definitions(const char *cubin, size_t size, definition_fn *found, void *context)
{
    struct line_reader reader = {.found = found, .context = context};
    const bool opened = open_cubin(&reader.cubin, cubin, size);
    for (size_t i = 0; opened && i < reader.cubin.section_count; i++) {
        reader.table = &reader.cubin.sections[i];
        if (!reader.table->bytes || strcmp(reader.table->name, ".debug_line") != 0)
            continue;
        struct line_bytes bytes = {reader.table->bytes, reader.table->bytes + reader.table->size};
        for (struct line_unit unit; take_unit(&bytes, &unit);)
            read_unit(&reader, unit);
    }
    close_cubin(&reader.cubin);
}
