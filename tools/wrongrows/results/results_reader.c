#include "results_reader.h"

#include "system/csv_reader.h"
#include "system/files.h"

#include <ctype.h>
#include <iconv.h>
#include <limits.h>
#include <stdint.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SEPARATORS ",;\t|"
#define FREE_TEXT_COLUMNS "label note explanation canary differential"
#define REQUIRED_COLUMNS                                                                           \
    "format bug case variant status note direct_trials direct_wrong replay_trials replay_wrong "   \
    "wrong_rows wrong_padding_rows backend gpu"

/* No record names this many columns by chance, and no title has this many fields. */
enum { HEADER_NAMES = 5, RECORD_FIELDS = 6 };

struct header {
    const struct column *columns[MAX_FIELDS]; /* NULL for one that is not ours */
    size_t count;
    size_t needed; /* fields up to the last column that is ours */
};

struct parser {
    struct csv_reader reader;
    struct csv_record record;
    struct header header;
    size_t records_under_header;
    struct results results;
    struct {
        long *items;
        size_t count;
    } lines; /* of each result */
};

/* The bytes as UTF-8, or NULL if they are not text in that encoding. */
static const char *converted(const char *bytes, size_t size, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 3 * size;
    char *text = allocate(room + 1, 1), *end = text, *in = (char *)bytes;
    const bool whole = iconv(converter, &in, &size, &end, &room) != (size_t)-1;
    iconv_close(converter);
    return whole && text + strlen(text) == end ? text : NULL;
}

static const char *decoded(const char *bytes, size_t size)
{
    if (strncmp(bytes, "\xFF\xFE", 2) == 0 || strncmp(bytes, "\xFE\xFF", 2) == 0)
        return converted(bytes, size, "UTF-16");
    if (strlen(bytes) != size)
        return NULL;
    const char *text = converted(bytes, size, "UTF-8");
    if (!text)
        text = converted(bytes, size, "WINDOWS-1252");
    return text ? text : bytes;
}

/* "Direct Trials" names direct_trials too. */
static const struct column *column_named(const char *name)
{
    name = with_plain_spaces(name);
    for (const struct column *column = result_columns; column->name; column++) {
        const char *ours = column->name, *theirs = name;
        while (*ours && *ours == (*theirs == ' ' ? '_' : tolower((unsigned char)*theirs)))
            ours++, theirs++;
        if (!*ours && !*theirs)
            return column;
    }
    return NULL;
}

static size_t filled_fields(const struct csv_record *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->count; i++)
        count += *record->fields[i] != '\0';
    return count;
}

static size_t column_names(const struct csv_record *record)
{
    size_t count = 0;
    for (size_t i = 0; i < record->count; i++)
        count += *record->fields[i] && column_named(record->fields[i]);
    return count;
}

/* The separator under which the next line scores at least `enough`, or NUL. */
static char separator_giving(const struct csv_reader *reader,
                             size_t (*score)(const struct csv_record *), size_t enough)
{
    /* Only this line is tried: under a wrong separator, a quote could run to the file's end. */
    char line[8192], store[sizeof line];
    const size_t length = strcspn(reader->at, "\r\n");
    if (length < enough)
        return '\0';
    snprintf(line, sizeof line, "%.*s", (int)length, reader->at);
    for (const char *separator = SEPARATORS; *separator; separator++) {
        struct csv_reader ahead = {line, store, *separator, 1};
        struct csv_record record;
        if (csv_read(&ahead, &record) && score(&record) >= enough)
            return *separator;
    }
    return '\0';
}

/* Checks the records under the latest header, and moves the parser's line to one at fault. */
static const char *unfinished_run(struct parser *parser)
{
    const size_t count = parser->records_under_header, first = parser->results.count - count;
    if (!count)
        return NULL;
    const size_t last = unfinished_record((struct results){parser->results.items + first, count});
    if (last == count)
        return NULL;
    parser->record.line = parser->lines.items[first + last];
    return "the run's last record, with 0 in `remaining`, is missing; the file was cut short (if "
           "you removed records, remove that column too)";
}

static const char *take_header(struct parser *parser)
{
    const char *unfinished = unfinished_run(parser);
    if (unfinished)
        return unfinished;
    if (parser->header.count && !parser->records_under_header)
        return "the header before this one has no records; that file was cut short";
    struct header *header = &parser->header;
    struct strings names = {0};
    header->count = parser->record.count;
    for (size_t i = 0; i < header->count; i++) {
        header->columns[i] = column_named(parser->record.fields[i]);
        if (!header->columns[i])
            continue;
        if (contains(names, header->columns[i]->name))
            return text_of("two columns are named %s", header->columns[i]->name);
        APPEND(names, header->columns[i]->name);
        header->needed = i + 1;
    }
    parser->records_under_header = 0;
    const char *missing = words_not_in(REQUIRED_COLUMNS, join(names, " "));
    return *missing ? text_of("the header lacks these columns: %s", missing) : NULL;
}

/* A spreadsheet may write 30 as 30.0 or 30,00. But 30.000 may mean 30000, so it is refused. */
static bool parse_count(const char *field, long *count)
{
    const size_t digits = strspn(field, "0123456789");
    if (field[digits] && !is_one_of(field + digits, ".0 .00 ,0 ,00"))
        return false;
    return parse_number(text_copy(field, digits), 0, LONG_MAX, count);
}

static const char *lower_case(const char *text)
{
    char *lower = text_copy(text, strlen(text));
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

/* A spreadsheet takes the version 13.0 for a number, and writes 13 or 13,0. */
static const char *restored_version(const char *version)
{
    const int digits = (int)strspn(version, "0123456789");
    if (!digits || (version[digits] && version[digits] != ','))
        return version;
    return text_of("%.*s.%s", digits, version, version[digits] ? version + digits + 1 : "0");
}

/* Stores one of the column's words, in any letter case. Returns NULL, or why it is none of them. */
static const char *take_word(struct result *result, const struct column *column, const char *field)
{
    if (result_set_text(result, column, lower_case(field)))
        return NULL;
    const char *others = "";
    for (unsigned value = column->first; value < column->last; value++)
        others = joined(others, ", ", column->words[value]);
    return text_of("the %s is \"%.40s\", not %s or %s", column->name, lower_case(field), others,
                   column->words[column->last]);
}

static const char *take_fields(const struct parser *parser, struct result *result)
{
    const struct csv_record *record = &parser->record;
    const char *fault = NULL, *bad_word = NULL;
    for (size_t i = 0; i < record->count; i++) {
        const struct column *column = i < parser->header.count ? parser->header.columns[i] : NULL;
        const bool is_free_text = column && is_one_of(column->name, FREE_TEXT_COLUMNS);
        const char *field = is_free_text ? record->fields[i] : with_plain_spaces(record->fields[i]);
        if (i >= parser->header.count && *field)
            return text_of("%zu fields, but the header has %zu", record->count,
                           parser->header.count);
        if (column && strlen(field) > MAX_FIELD_BYTES &&
            !is_one_of(column->name, "rows explanation"))
            return text_of("%s is longer than the limit of %d bytes", column->name,
                           MAX_FIELD_BYTES);
        if (column && column->words)
            bad_word = bad_word ? bad_word : take_word(result, column, field);
        else if (column && !column->numeric)
            result_set_text(result, column, field);
        else if (column && *field && !parse_count(field, result_number(result, column)) && !fault)
            fault = text_of("%s is \"%.40s\"; it must be a whole number, in digits alone",
                            column->name, field);
    }
    const char **keywords[] = {&result->bug, &result->kind, &result->family, &result->jit};
    for (size_t i = 0; i < LENGTH(keywords); i++)
        *keywords[i] = lower_case(*keywords[i]);
    result->runtime = restored_version(result->runtime);
    /* Without a format or a bug it is no record at all, which result_fault says. */
    return fault || result->format != RESULT_FORMAT || !*result->bug ? fault : bad_word;
}

static const char *take_result(struct parser *parser)
{
    const struct csv_record *record = &parser->record;
    struct result result = result_blank();
    result.format = NO_NUMBER;
    const char *fault = take_fields(parser, &result);
    if (result.format > RESULT_FORMAT)
        return text_of("format %ld is newer than this wrongrows, which reads format %d; update it",
                       result.format, RESULT_FORMAT);
    if (record->count < parser->header.needed)
        return text_of("%zu fields, but the header has %zu; the file may be cut short",
                       record->count, parser->header.count);
    if (!record->terminated && !*record->fields[record->count - 1] &&
        record->count <= parser->header.count &&
        parser->header.columns[record->count - 1] == column_named("remaining"))
        return "the last field is missing; the file was cut short";
    if (fault || (fault = result_fault(&result)))
        return fault;
    if (parser->results.count == MAX_RECORDS)
        return text_of("there are more than the limit of %d records", MAX_RECORDS);
    APPEND(parser->lines, record->line);
    APPEND(parser->results, result);
    parser->records_under_header++;
    return NULL;
}

/* Blank rows, and titles or remarks: a single field that is not a record's first number. */
static bool is_filler(const struct csv_record *record)
{
    return filled_fields(record) <= 1 && !isdigit((unsigned char)*record->fields[0]);
}

static const char *take_line(struct parser *parser)
{
    struct csv_reader *reader = &parser->reader;
    if (strncmp(reader->at, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        reader->at += strlen(BYTE_ORDER_MARK);
    parser->record.line = reader->line;
    /* Nearly every line starts as the kit writes a record, and is spared the search for names. */
    const bool plain =
        parser->header.count && reader->at[0] == '1' && reader->at[1] == reader->separator;
    char separator = '\0';
    if (!plain)
        separator = separator_giving(reader, column_names, HEADER_NAMES);
    if (separator)
        reader->separator = separator;
    else if (!parser->header.count && separator_giving(reader, filled_fields, RECORD_FIELDS))
        return "expected the header of a results file (format,bug,case,variant,...)";
    if (!csv_read(reader, &parser->record) || (!separator && !parser->header.count))
        return NULL;
    if (parser->record.fault)
        return parser->record.fault;
    if (separator)
        return take_header(parser);
    return is_filler(&parser->record) ? NULL : take_result(parser);
}

static const char *parse_text(const char *text, struct results *results)
{
    struct parser parser = {.reader = csv_reader_on(text), .record.line = 1};
    const char *fault = NULL;
    while (*parser.reader.at && !fault)
        fault = take_line(&parser);
    if (!fault && !parser.records_under_header)
        fault = parser.header.count ? "no record follows the header; the file was cut short"
                                    : "no header of a results file (format,bug,case,variant,...)";
    if (fault || (fault = unfinished_run(&parser)))
        return text_of("line %ld: %s", parser.record.line, fault);
    *results = parser.results;
    return NULL;
}

const char *results_parse(const char *bytes, size_t size, struct results *results)
{
    const char *text = decoded(bytes, size);
    if (!text)
        return "line 1: this is not text; from a spreadsheet, save it as CSV";
    return size ? parse_text(text, results) : "line 1: the file is empty";
}

struct results results_load(const char *path)
{
    size_t size;
    const char *bytes = file_read(path, &size);
    struct results results = {0};
    const char *fault = results_parse(bytes, size, &results);
    if (fault)
        die("%s, %s", path, fault);
    return results;
}

/* Files that were joined with `cat` are read one by one, so that a damaged one hides no other. */
static void salvage(const char *text, struct salvaged *reading)
{
    while (*text && reading->results.count < MAX_RECORDS) {
        const char *next = strstr(text + 1, "format,bug,case,variant,");
        const char *part = next ? text_copy(text, (size_t)(next - text)) : text;
        struct results results = {0};
        if (!results_parse(part, strlen(part), &results))
            results_extend(&reading->results, results);
        text += strlen(part);
    }
}

struct salvaged results_read(const char *path)
{
    char *bytes;
    size_t size;
    struct salvaged reading = {.fault = file_try_read(path, &bytes, &size)};
    if (reading.fault)
        return reading;
    reading.fault = results_parse(bytes, size, &reading.results);
    if (reading.fault)
        salvage(bytes, &reading);
    return reading;
}
