#include "excerpt.h"

#include "system/files.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#define SOURCE_ENDINGS ".py .pyx .cu .cuh .c .cc .cpp .cxx .h .hh .hpp .hxx .inl .inc"
#define BOM "\xef\xbb\xbf"
enum { MOST_LINES = 3, MOST_BYTES = 120 };

struct source_line source_line_of(const char *location)
{
    const char *colon = strrchr(location, ':');
    long number;
    if (!colon || colon == location || !parse_number(colon + 1, 1, INT_MAX, &number))
        return (struct source_line){0};
    return (struct source_line){text_copy(location, (size_t)(colon - location)), number};
}

const char *clipped(const char *text, size_t most_bytes)
{
    if (strlen(text) <= most_bytes)
        return text;
    while (most_bytes && (text[most_bytes] & 0xc0) == 0x80)
        most_bytes--;
    return text_of("%s...", text_copy(text, most_bytes));
}

static const char *shown(const char *line, size_t length)
{
    while (length && strchr(" \t\r", line[length - 1]))
        length--;
    return printable(clipped(text_copy(line, length), MOST_BYTES));
}

static long brackets_opened(const char *line, size_t length)
{
    long count = 0;
    for (size_t i = 0; i < length; i++)
        count += (line[i] == '(' || line[i] == '[') - (line[i] == ')' || line[i] == ']');
    return count;
}

/* A call may go on in the next lines. They all lose the first one's indentation. */
static struct strings statement_at(const char *line)
{
    struct strings lines = {0};
    const size_t indentation = strspn(line, " \t");
    long open = 0;
    do {
        const size_t blanks = strspn(line, " \t");
        line += blanks < indentation ? blanks : indentation;
        const size_t length = strcspn(line, "\n");
        APPEND(lines, shown(line, length));
        open += brackets_opened(line, length);
        line += length + (line[length] == '\n');
    } while (open > 0 && *line && lines.count < MOST_LINES);
    return *lines.items[0] ? lines : (struct strings){0};
}

struct excerpt excerpt_at(const char *location)
{
    const struct source_line source = source_line_of(location);
    struct stat status;
    char *text;
    size_t size;
    if (!source.path || !has_ending(source.path, SOURCE_ENDINGS) ||
        stat(source.path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        file_try_read(source.path, &text, &size))
        return (struct excerpt){0};
    const char *line = strncmp(text, BOM, strlen(BOM)) == 0 ? text + strlen(BOM) : text;
    for (long number = 1; line && number < source.number; number++)
        if ((line = strchr(line, '\n')))
            line++;
    return line ? (struct excerpt){statement_at(line), status.st_mtime} : (struct excerpt){0};
}
