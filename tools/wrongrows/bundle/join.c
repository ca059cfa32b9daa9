#include "join.h"

#include "source.h"

#include <regex.h>
#include <string.h>

/* The step needs the helpers' declarations, and a reader wants the step before them. */
static const char opening[] =
    "#ifndef HELPERS_INCLUDED /* The helpers end this file, so it includes itself once. */\n"
    "#define HELPERS_INCLUDED\n"
    "#ifdef __FILE_NAME__\n"
    "#include __FILE_NAME__\n"
    "#elif __has_include(__FILE__)\n"
    "#include __FILE__\n"
    "#else\n"
    "#include \"repro.cu\"\n"
    "#endif\n";

/* Whole files hold helpers that this bug does not call, and settings that it never reads. */
static const char allow_unused[] = "#pragma nv_diag_suppress 177, 550\n"
                                   "#pragma GCC diagnostic ignored \"-Wunused-function\"\n"
                                   "#pragma GCC diagnostic ignored \"-Wunused-variable\"\n";

struct joiner {
    const char *bug;
    struct strings seen;                 /* the paths of the headers that are in already */
    struct strings own_headers, helpers; /* pieces of text, in the order that they compile in */
};

static const char *titled(const char *path, const char *text)
{
    return text_of("\n/* ======== %s ======== */\n%s", path, text);
}

/* Where the first match of an extended expression lies, with its first group; or false. */
static bool find(const char *expression, const char *text, regmatch_t match[2])
{
    regex_t compiled;
    if (regcomp(&compiled, expression, REG_EXTENDED) != 0)
        die("out of memory");
    const bool found = regexec(&compiled, text, 2, match, 0) == 0;
    regfree(&compiled);
    return found;
}

static const char *group_text(const char *text, const regmatch_t match[2])
{
    return text_copy(text + match[1].rm_so, (size_t)(match[1].rm_eo - match[1].rm_so));
}

static bool is_helper(const char *path)
{
    return starts_with(path, "common/");
}

/* The file that a line of `from` includes; or NULL, if none or one of the system's. */
static const char *included_file(const struct joiner *joiner, const char *from, const char *line)
{
    regmatch_t match[2];
    if (!strchr(line, '#') || !find("^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)", line, match))
        return NULL;
    const char *header = group_text(line, match);
    const char *beside = text_of("%.*s/%s", (int)(strrchr(from, '/') - from), from, header);
    const char *own = bug_file("repros", joiner->bug, header);
    const char *helper = joined("common", "/", header);
    if (source_exists(beside))
        return beside;
    if (!is_helper(from) && source_exists(own))
        return own;
    return source_exists(helper) ? helper : NULL;
}

static void add_header(struct joiner *joiner, const char *path);

/* The text of a bug's own file, whose headers go above the step or among the helpers. */
static const char *own_file(struct joiner *joiner, const char *path)
{
    const struct strings lines = split(source_read(path), '\n');
    struct strings kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *found = included_file(joiner, path, line);
        if (found)
            add_header(joiner, found);
        else if (!starts_with(line, "#pragma once"))
            APPEND(kept, line);
    }
    return titled(path, join(kept, "\n"));
}

/* A helper's headers stay in their places, since some are inside an extern "C". */
static void add_helper(struct joiner *joiner, const char *path)
{
    const struct strings lines = split(titled(path, source_read(path)), '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *found = included_file(joiner, path, line);
        if (found)
            add_header(joiner, found);
        else if (!starts_with(line, "#pragma omp")) /* the build line has no OpenMP */
            APPEND(joiner->helpers, line);
    }
}

static void add_header(struct joiner *joiner, const char *path)
{
    if (contains(joiner->seen, path))
        return;
    APPEND(joiner->seen, path);
    if (is_helper(path)) {
        add_helper(joiner, path);
        return;
    }
    const char *text = own_file(joiner, path);
    APPEND(joiner->own_headers, text);
}

/* A header's module is the .c file of its name, whose own headers may lengthen the list. */
static void add_modules(struct joiner *joiner)
{
    for (size_t i = 0; i < joiner->seen.count; i++) {
        const char *header = joiner->seen.items[i];
        const char *module = text_of("%.*sc", (int)strlen(header) - 1, header);
        if (is_helper(module) && source_exists(module))
            add_helper(joiner, module);
    }
}

static const char *without(const char *text, regmatch_t match, const char *stand_in)
{
    return text_of("%.*s%s%s", (int)match.rm_so, text, stand_in, text + match.rm_eo);
}

/* Leaves out the function that the descriptor gives for `member`, unless something calls it. */
static const char *without_callback(const char *text, const char *descriptor, const char *member)
{
    regmatch_t match[2];
    if (!find(text_of("\\.%s *= *([A-Za-z0-9_]+)", member), descriptor, match))
        return text;
    const char *name = group_text(descriptor, match);
    if (!find(
            text_of("\nstatic[^;{}=]*[ *]%s\\([^)]*\\)[ \n]*\\{\n(([ \t#][^\n]*)?\n)*\\}\n", name),
            text, match))
        return text;
    const char *rest = without(text, match[0], "");
    return strstr(rest, text_of("%s(", name)) ? text : rest;
}

/* The descriptor need not be C++, which takes only some of C's designated initialisers. */
static const char *without_descriptor(const char *text)
{
    static const char expression[] =
        "(const[[:space:]]+)?struct[[:space:]]+bug[[:space:]]+(const[[:space:]]+)?bug[[:space:]]*="
        /* strings, either kind of comment and other code, up to the semicolon */
        "(\"([^\"\\]|\\\\.)*\"|/\\*([^*]|\\*+[^*/])*\\*+/|//[^\n]*\n|/[^*/]|[^\";/])*;";
    regmatch_t match[2];
    if (!find(expression, text, match))
        return text;
    const char *descriptor = text + match[0].rm_so;
    text = without(text, match[0], "/* The descriptor is left out. */");
    return without_callback(without_callback(text, descriptor, "refuse"), descriptor, "request");
}

const char *join_sources(const struct entry *bug, const char *setup)
{
    struct joiner joiner = {.bug = bug->name};
    const char *steps = own_file(&joiner, bug_file("repros", bug->name, "step.cu"));
    if (bug->has_fix)
        steps = text_of("\n#ifndef FIXED%s\n\n#else%s\n#endif", steps,
                        own_file(&joiner, bug_file("fixed", bug->name, "step.cu")));
    const char *experiment = own_file(&joiner, bug_file("repros", bug->name, "main.c"));
    add_helper(&joiner, "tools/wrongrows/bundle/template/main.c");
    add_modules(&joiner);
    return text_of("%s%s\n%s\n%s\n%s\n\n#else /* The helpers. */\n%s%s\n#endif\n", opening,
                   join(joiner.own_headers, "\n"), steps, without_descriptor(experiment),
                   titled("The settings and the cases", setup), allow_unused,
                   join(joiner.helpers, "\n"));
}
