#include "named_files.h"

#include "files.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* What parts the words of a line for a shell, an option from its value, and the items of a list. */
#define SEPARATORS " \t\n;&|<>()`=,:@"

/* As a shell would part it, without the quotes. */
static struct strings pieces_of(const char *text)
{
    struct strings pieces = {0};
    char *piece = allocate(strlen(text) + 1, 1), *end = piece, quote = 0;
    for (;; text++) {
        if (!*text || (!quote && strchr(SEPARATORS, *text))) {
            if (end > piece)
                APPEND(pieces, piece);
            if (!*text)
                return pieces;
            piece = ++end;
        } else if (quote ? *text == quote : *text == '"' || *text == '\'') {
            quote = (char)(quote ? 0 : *text);
        } else {
            text += *text == '\\' && quote != '\'' && text[1];
            *end++ = *text;
        }
    }
}

/* With a leading ~ or $NAME replaced. */
static const char *expanded(const char *word)
{
    const size_t length = strcspn(word, "/"), braces = word[0] == '$' && word[1] == '{';
    const char *value = NULL;
    if (*word == '~' && length == 1)
        value = getenv("HOME");
    else if (*word == '$' && length > 1 + 2 * braces)
        value = getenv(text_copy(word + 1 + braces, length - 1 - 2 * braces));
    return value ? text_of("%s%s", value, word + length) : word;
}

static bool pattern_finds(const char *pattern, const char *path)
{
    glob_t found = {0};
    bool finds = false;
    if (strpbrk(pattern, "*?[") && glob(pattern, GLOB_NOSORT, NULL, &found) == 0)
        for (size_t i = 0; i < found.gl_pathc && !finds; i++)
            finds = same_file(found.gl_pathv[i], path);
    globfree(&found);
    return finds;
}

/* Such as a/b.py, for `python -m a.b`. */
static const char *module_file(const char *module)
{
    return text_of("%s.py", join(split(module, '.'), "/"));
}

static bool word_names(const char *word, const char *path)
{
    /* A bare word with no such file is more likely a mode, as in `--record eager ./serve eager`. */
    if (!strpbrk(word, "./") && !file_exists(word))
        return false;
    const bool is_short_option = word[0] == '-' && word[1] && word[1] != '-' && word[2];
    return same_file(expanded(word), path) || (is_short_option && same_file(word + 2, path));
}

bool command_names(struct strings command, const char *path)
{
    for (size_t i = 0; i < command.count; i++) {
        const char *word = command.items[i], *program = find_program(word);
        const bool is_module = i > 0 && same(command.items[i - 1], "-m");
        if (word_names(word, path) || (program && same_file(program, path)) ||
            (is_module && same_file(module_file(word), path)))
            return true;
        const struct strings pieces = pieces_of(word);
        if (pieces.count == 1 && same(pieces.items[0], word))
            continue;
        if (command_names(pieces, path))
            return true;
        for (size_t j = 0; j < pieces.count; j++)
            if (pattern_finds(expanded(pieces.items[j]), path))
                return true;
    }
    return false;
}
