#include "csv_reader.h"

#include "base/arena.h"
#include "base/csv.h"

#include <string.h>

struct csv_reader csv_reader_on(const char *text)
{
    /* No field is longer than its text, and its NUL takes the place of a separator. */
    return (struct csv_reader){text, allocate(strlen(text) + 1, 1), ',', 1};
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
    reader->at += 1 + strspn(reader->at + 1, " ");
    return at_field_end(reader) ? NULL : "text follows a closing quote";
}

static const char *read_field(struct csv_reader *reader, struct csv_record *record)
{
    char *field = reader->store;
    reader->at += strspn(reader->at, " ");
    const char *fault = *reader->at == '"' ? read_quoted(reader) : NULL;
    if (fault)
        record->fault = fault;
    while (!at_field_end(reader))
        *reader->store++ = take(reader);
    while (reader->store > field && reader->store[-1] == ' ')
        reader->store--;
    *reader->store++ = '\0';
    field += strspn(field, " ");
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
