#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

FILE *capture_begin(struct capture *capture)
{
    capture->file = open_memstream(&capture->text, &capture->size);
    if (!capture->file)
        die("out of memory");
    return capture->file;
}

char *capture_end(struct capture *capture)
{
    if (ferror(capture->file) || fclose(capture->file))
        die("out of memory");
    char *text = text_copy(capture->text, capture->size);
    free(capture->text);
    return text;
}

char *text_of_list(const char *format, va_list arguments)
{
    struct capture capture;
    vfprintf(capture_begin(&capture), format, arguments);
    return capture_end(&capture);
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_of_list(format, arguments);
    va_end(arguments);
    return text;
}

char *text_copy(const char *text, size_t length)
{
    return memcpy(allocate(length + 1, 1), text, length);
}

bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool parse_number(const char *text, long min, long max, long *value)
{
    char *end;
    errno = 0;
    const long number = strtol(text, &end, 10);
    if (errno || end == text || *end || number < min || number > max)
        return false;
    *value = number;
    return true;
}

const char *counted(long count, const char *noun)
{
    return text_of("%ld %s%s", count, noun, count == 1 ? "" : "s");
}

const char *joined(const char *a, const char *separator, const char *b)
{
    return text_of("%s%s%s", a, *a && *b ? separator : "", b);
}

struct strings strings_of(const char *const items[])
{
    struct strings list = {0};
    for (; *items; items++)
        APPEND(list, *items);
    return list;
}

struct strings split(const char *text, char separator)
{
    struct strings pieces = {0};
    while (*text) {
        const size_t length = strcspn(text, (const char[]){separator, '\0'});
        APPEND(pieces, text_copy(text, length));
        text += length + (text[length] != '\0');
    }
    return pieces;
}

const char *join(struct strings list, const char *separator)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (size_t i = 0; i < list.count; i++)
        fprintf(out, "%s%s", i ? separator : "", list.items[i]);
    return capture_end(&capture);
}

size_t index_of(struct strings list, const char *text)
{
    size_t i = 0;
    while (i < list.count && !same(list.items[i], text))
        i++;
    return i;
}

bool contains(struct strings list, const char *text)
{
    return index_of(list, text) < list.count;
}

size_t add_once(struct strings *list, const char *text)
{
    const size_t index = index_of(*list, text);
    if (index == list->count)
        APPEND(*list, text);
    return index;
}

void extend(struct strings *list, struct strings more)
{
    for (size_t i = 0; i < more.count; i++)
        APPEND(*list, more.items[i]);
}

bool is_one_of(const char *word, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
        words += length + (words[length] != '\0');
    }
    return false;
}

const char *words_not_in(const char *words, const char *others)
{
    const struct strings ours = split(words, ' '), theirs = split(others, ' ');
    struct strings only_ours = {0};
    for (size_t i = 0; i < ours.count; i++)
        if (!contains(theirs, ours.items[i]))
            APPEND(only_ours, ours.items[i]);
    return join(only_ours, " ");
}

/* Unicode's separators and marks of direction, with which a text can rearrange what is shown. */
static bool rearranges_text(wchar_t character)
{
    return character == 0x61c || character == 0x200e || character == 0x200f ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* The bytes of the character at `text`. Its width is -1 if it is broken or not printable. */
static size_t next_character(const char *text, int *width)
{
    wchar_t character;
    mbstate_t state = {0};
    const size_t length = mbrtowc(&character, text, strnlen(text, 4), &state);
    const bool broken = length == 0 || length > 4;
    *width = broken || rearranges_text(character) ? -1 : wcwidth(character);
    return broken ? 1 : length;
}

const char *printable(const char *text)
{
    char *clean = allocate(strlen(text) + 1, 1), *end = clean;
    while (*text) {
        int width;
        const size_t length = next_character(text, &width);
        if (width >= 0)
            end = stpncpy(end, text, length);
        else if (strncmp(text, "\r\n", 2) != 0)
            *end++ = isspace((unsigned char)*text) ? ' ' : '?';
        text += length;
    }
    return clean;
}

const char *markdown_escaped(const char *text)
{
    text = printable(text);
    char *escaped = allocate(strlen(text) + 1, 2), *end = escaped;
    for (const char *at = text; *at; at++) {
        /* An underscore inside a word is never markup, and compile_forward reads better bare. */
        const bool inside_word =
            at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("\\`*[]<>|~&$#", *at) || (*at == '_' && !inside_word))
            *end++ = '\\';
        *end++ = *at;
    }
    return escaped;
}

const char *shell_quoted(const char *text)
{
    const char *at = text;
    while (*at && (isalnum((unsigned char)*at) || strchr("_-+=,./:", *at)))
        at++;
    if (*text && !*at)
        return text;
    return text_of("'%s'", join(split(text_of("%s'", text), '\''), "'\\''"));
}

size_t text_width(const char *text)
{
    size_t total = 0;
    while (*text) {
        int width;
        text += next_character(text, &width);
        total += (size_t)abs(width);
    }
    return total;
}

/* The bytes of `text` that go on a line: at least one character. */
static size_t first_line(const char *text, size_t limit)
{
    size_t length = 0, used = 0, last_space = 0;
    while (text[length]) {
        int width;
        const size_t bytes = next_character(text + length, &width);
        if (text[length] == ' ' && length && text[length - 1] != ' ')
            last_space = length;
        used += (size_t)abs(width);
        if (used > limit && length)
            return last_space ? last_space : length;
        length += bytes;
    }
    return length;
}

struct strings wrap(const char *text, size_t width)
{
    struct strings lines = {0};
    while (*text) {
        const size_t length = first_line(text, width);
        APPEND(lines, text_copy(text, length));
        text += length + strspn(text + length, " ");
    }
    return lines;
}
