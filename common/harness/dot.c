#include "instruments.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "bug.h"
#include "checked.h"
#include "describe.h"
#include "program_options.h"
#include "stop.h"
#include "watch.h"

static int drawn_case, own_graphs;

static bool in_identifier(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static const char *file_name_part(const char *name)
{
    char *part = allocate(strlen(name) + 1, 1), *end = part;
    for (; *name; name++) {
        if (in_identifier(*name))
            *end++ = *name;
        else if (end > part && end[-1] != '-')
            *end++ = '-';
    }
    *end = '\0';
    return part;
}

/* Writes the function's name from a symbol such as _Z11gather_rows4rowsPKi, and returns the rest.
 */
static const char *write_unmangled(FILE *out, const char *symbol)
{
    const char *end = symbol, *name = symbol, *next = symbol + strlen("_Z");
    while (in_identifier(*end))
        end++;
    const bool nested = *next == 'N';
    long length = end - symbol;
    next += nested;
    do {
        char *start;
        const long part = strtol(next + (*next == 'L'), &start, 10);
        if (part <= 0 || part > end - start)
            break;
        name = start;
        length = part;
        next = start + part;
    } while (nested);
    fwrite(name, 1, (size_t)length, out);
    return end;
}

static void unmangle_file(const char *path)
{
    char *contents = NULL;
    size_t capacity = 0;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&contents, &capacity, '\0', file) < 0 ||
        !(file = freopen(path, "w", file)))
        stop(EXIT_ERROR, "cannot rewrite %s: %s", path, strerror(errno));
    for (const char *at = contents; *at;) {
        /* A label's line break is a backslash and an n, which is no part of the name after it. */
        const bool starts_word =
            at == contents || !in_identifier(at[-1]) || (at - contents > 1 && at[-2] == '\\');
        if (starts_word && strncmp(at, "_Z", 2) == 0)
            at = write_unmangled(file, at);
        else
            fputc(*at++, file);
    }
    free(contents);
    if (fclose(file) != 0)
        stop(EXIT_ERROR, "cannot write %s: %s", path, strerror(errno));
}

void start_dot(int case_index)
{
    drawn_case = case_index;
    own_graphs = 0;
}

void save_dot(cudaGraph_t graph, int key)
{
    if (key == OWN_GRAPH_KEY && own_graphs == MAX_GRAPHS)
        return; /* a step may make a graph in every trial of a soak */
    const char *name = key == OWN_GRAPH_KEY ? text_of("own-%d", own_graphs++) : text_of("%d", key);
    const char *path = text_of("%s/%s.%s.%s.%s.dot", options.trials.dot, bug.name,
                               file_name_part(case_name(drawn_case)), variant, name);
    if (cudaGraphDebugDotPrint(graph, path, 0) != cudaSuccess)
        stop(EXIT_ERROR, "cannot write %s", path);
    unmangle_file(path);
}
