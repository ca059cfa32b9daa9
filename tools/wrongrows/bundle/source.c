#include "source.h"

#include "system/files.h"

#include <string.h>

const char *source_path(const char *path)
{
    return home_path(joined("src", "/", path));
}

bool source_exists(const char *path)
{
    return file_exists(source_path(path));
}

const char *source_read(const char *path)
{
    const char *text = replaced(file_read(source_path(path), NULL), "\r\n", "\n");
    return starts_with(text, "\xef\xbb\xbf") ? text + 3 : text;
}

const char *bug_file(const char *folder, const char *bug, const char *name)
{
    return text_of("%s/%s/%s", folder, bug, name);
}

const char *twin_read(const char *bug)
{
    const char *twin = bug_file("repros", bug, "pytorch.py");
    if (!source_exists(twin))
        die("%s has no PyTorch twin: there is no %s. docs/pytorch.md says why some bugs have none",
            bug, twin);
    return source_read(twin);
}

struct strings step_comment(const char *bug)
{
    const char *text = source_read(bug_file("repros", bug, "step.cu"));
    const char *end = starts_with(text, "/*") ? strstr(text + 2, "*/") : NULL;
    struct strings comment = {0};
    if (!end)
        return comment;
    const struct strings lines = split(text_copy(text + 1, (size_t)(end - text - 1)), '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], " ");
        line += *line == '*';
        line += *line == ' ';
        if (*line || (i && i + 1 < lines.count))
            APPEND(comment, line);
    }
    return comment;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *replaced(const char *text, const char *old, const char *replacement)
{
    struct strings parts = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        APPEND(parts, text_copy(text, (size_t)(found - text)));
    APPEND(parts, text);
    return join(parts, replacement);
}
