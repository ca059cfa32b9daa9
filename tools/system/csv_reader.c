#include "csv_reader.h"

#include "base/arena.h"
#include "base/csv.h"

#include <limits.h>
#include <string.h>

struct csv_reader csv_reader_on(const char *text)
{
    /* No field is longer than its text, and its NUL takes the place of a separator. */
    return (struct csv_reader){text, allocate(strlen(text) + 1, 1), ',', 1};
}

/* Unicode's spaces in UTF-8, apart from ASCII's. Text that was pasted into a cell often has one. */
static const char *const wide_spaces[] = {
    "\u00A0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005",
    "\u2006", "\u2007", "\u2008", "\u2009", "\u200A", "\u202F", "\u205F", "\u3000"};
static const char *const spaces_of_no_width[] = {"\u180E", "\u200B", "\u2060", "\uFEFF"};

static size_t length_of_match(const char *text, const char *const *spaces, size_t count)
{
    for (size_t i = 0; i < count && (unsigned char)*text > SCHAR_MAX; i++)
        if (strncmp(text, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    return 0;
}

/* The bytes of the space that `text` starts with, or 0. */
static size_t space_length(const char *text)
{
    return (*text == ' ') + length_of_match(text, wide_spaces, LENGTH(wide_spaces)) +
           length_of_match(text, spaces_of_no_width, LENGTH(spaces_of_no_width));
}

static size_t leading_spaces(const char *text)
{
    size_t length = 0;
    while (space_length(text + length))
        length += space_length(text + length);
    return length;
}

static void cut_trailing_spaces(char *text)
{
    char *end = text;
    for (char *at = text + leading_spaces(text); *at; at += leading_spaces(at))
        end = ++at;
    *end = '\0';
}

const char *with_plain_spaces(const char *text)
{
    const char *at = text;
    while (*at && (*at == ' ' || !space_length(at)))
        at++;
    if (!*at)
        return text;
    char *plain = allocate(strlen(text) + 1, 1), *end = plain;
    while (*text) {
        const size_t length = space_length(text);
        if (!length_of_match(text, spaces_of_no_width, LENGTH(spaces_of_no_width)))
            *end++ = (char)(length ? ' ' : *text);
        text += length ? length : 1;
    }
    return plain;
}

/* Takes one character, and any line ending as '\n'. */
static char take(struct csv_reader *reader)
{
    const char character = *reader->at++;
    if (character != '\r' && character != '\n')
        return character;
    reader->at += character == '\r' && *reader->at == '\n';
    reader->line++;
    return '\n';
}

static bool at_field_end(const struct csv_reader *reader)
{
    const char next = *reader->at;
    return next == reader->separator || next == '\r' || next == '\n' || next == '\0';
}

static const char *read_quoted(struct csv_reader *reader)
{
    for (reader->at++; reader->at[0] != '"' || reader->at[1] == '"';) {
        if (!*reader->at)
            return "a quoted field is never closed; the file may be cut short";
        reader->at += *reader->at == '"';
        *reader->store++ = take(reader);
    }
    reader->at += 1 + leading_spaces(reader->at + 1);
    return at_field_end(reader) ? NULL : "text follows a closing quote";
}

static const char *read_field(struct csv_reader *reader, struct csv_record *record)
{
    char *field = reader->store;
    reader->at += leading_spaces(reader->at);
    const char *fault = *reader->at == '"' ? read_quoted(reader) : NULL;
    if (fault)
        record->fault = fault;
    while (!at_field_end(reader))
        *reader->store++ = take(reader);
    *reader->store++ = '\0';
    cut_trailing_spaces(field);
    field += leading_spaces(field);
    return field + (field[0] == '\'' && field[1] && strchr(CSV_GUARDED_STARTS "\n", field[1]));
}

bool csv_read(struct csv_reader *reader, struct csv_record *record)
{
    if (!*reader->at)
        return false;
    record->count = 0;
    record->line = reader->line;
    record->fault = NULL;
    record->terminated = false;
    while (!record->terminated) {
        const char *field = read_field(reader, record);
        if (record->count < MAX_FIELDS)
            record->fields[record->count++] = field;
        else if (*field)
            record->fault = "there are more than 256 columns";
        if (!*reader->at)
            break;
        record->terminated = take(reader) == '\n';
    }
    return true;
}
