#include "graphviz.h"

#include "system/child.h"
#include "system/files.h"
#include "system/temporary.h"

#include <string.h>
#include <strings.h>

static const char *format_of(const char *path)
{
    static const char *const formats[] = {"dot", "svg", "png", "pdf"};
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < LENGTH(formats); i++)
        if (strcasecmp(ending + 1, formats[i]) == 0)
            return formats[i];
    die("--draw takes a file whose name ends in .svg, .png, .pdf or .dot, not \"%s\"", path);
}

void draw_require_format(const char *path)
{
    if (!same(format_of(path), "dot") && !find_program("dot"))
        die("cannot draw %s without Graphviz; install the package graphviz, or name a .dot file",
            path);
}

const char *draw_report(const struct report *report, const char *path)
{
    const char *text = report_dot(report);
    if (same(format_of(path), "dot"))
        return file_write(path, text, strlen(text));
    const char *source = joined(temporary_folder(), "/", "audit.dot");
    const char *fault = file_write(source, text, strlen(text));
    if (fault)
        return fault;
    const char *words[] = {"dot", "-T", format_of(path), source};
    struct child child = {.command = {words, LENGTH(words)}};
    children_run(&child, 1, 1);
    if (child.failure || child.exit_code != 0 || !child.out_size)
        return text_of("cannot draw %s: dot %s", path, child_ending(&child));
    return file_write(path, child.out, child.out_size);
}
