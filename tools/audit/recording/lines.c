#include "lines.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

char *next_line(struct lines *lines)
{
    size_t left = lines->end - lines->start;
    if (left < MAX_LINE_BYTES && !feof(lines->in) && !ferror(lines->in)) {
        memmove(lines->buffer, lines->buffer + lines->start, left);
        left += fread(lines->buffer + left, 1, sizeof lines->buffer - 1 - left, lines->in);
        lines->start = 0;
        lines->end = left;
    }
    if (!left)
        return NULL;
    char *line = lines->buffer + lines->start;
    const char *newline = memchr(line, '\n', left < MAX_LINE_BYTES ? left : MAX_LINE_BYTES);
    lines->ended = newline != NULL;
    lines->length = newline ? (size_t)(newline - line) : left;
    lines->start += lines->length + lines->ended;
    lines->bytes += lines->length + lines->ended;
    lines->number++;
    if (lines->length && line[lines->length - 1] == '\r')
        lines->length--;
    line[lines->length] = '\0';
    return line;
}

void refuse(struct fields *fields, const char *format, ...)
{
    if (fields->problem)
        return;
    va_list arguments;
    va_start(arguments, format);
    fields->problem = text_of_list(format, arguments);
    va_end(arguments);
}

const char *take_word(struct fields *fields, const char *what)
{
    char *word = fields->rest;
    if (!word || *word == ' ' || !*word)
        refuse(fields, "%s is missing", what);
    if (!word || fields->problem)
        return "";
    char *space = strchr(word, ' ');
    fields->rest = space ? space + 1 : NULL;
    if (space)
        *space = '\0';
    return word;
}

static bool read_digits(const char *word, int base, uint64_t *value)
{
    *value = 0;
    do {
        const int digit = digit_value(*word);
        if (digit < 0 || digit >= base || __builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit, value))
            return false;
    } while (*++word);
    return true;
}

uint64_t take_number(struct fields *fields, const char *what, uint64_t min, uint64_t max)
{
    const char *word = take_word(fields, what);
    uint64_t value;
    if (read_digits(word, 10, &value) && value >= min && value <= max)
        return value;
    if (min > max)
        refuse(fields, "%s is '%.40s', but none is defined yet", what, word);
    else if (min == max)
        refuse(fields, "%s is '%.40s', and should be %" PRIu64, what, word, min);
    else
        refuse(fields, "%s is '%.40s', and should be from %" PRIu64 " to %" PRIu64, what, word, min,
               max);
    return 0;
}

uint64_t take_hexadecimal(struct fields *fields, const char *what)
{
    const char *word = take_word(fields, what);
    uint64_t value;
    if (read_digits(word + (strncmp(word, "0x", 2) ? 0 : 2), 16, &value))
        return value;
    refuse(fields, "%s is '%.40s', and should be 64 bits in hexadecimal", what, word);
    return 0;
}

const char *take_text(struct fields *fields)
{
    const char *text = fields->rest ? fields->rest : "";
    fields->rest = NULL;
    if (strlen(text) > MAX_TEXT_BYTES)
        refuse(fields, "the text is longer than the limit of %d bytes", MAX_TEXT_BYTES);
    return fields->problem ? "" : text;
}

void take_end(struct fields *fields)
{
    if (fields->rest && *fields->rest)
        refuse(fields, "'%.40s' follows the last field", fields->rest);
}

int take_choice(struct fields *fields, const char *what, const char *const *words)
{
    const char *word = take_word(fields, what);
    size_t count = 0;
    for (; words[count]; count++)
        if (same(word, words[count]))
            return (int)count;
    refuse(fields, "%s is '%.40s', and should be one of: %s", what, word,
           join((struct strings){(const char **)words, count}, ", "));
    return 0;
}

const char *line_from_field(const char *line, int index)
{
    for (; index > 0 && *line; line++)
        index -= *line == ' ';
    return line;
}

const char *task_in_line(const char *line)
{
    if (line_starts(line, "op "))
        return line_from_field(line, 5);
    return line_starts(line, "node ") ? line_from_field(line, 4) : "";
}

bool line_starts(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0;
}
