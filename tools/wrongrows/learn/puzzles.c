#include "puzzles.h"

#include "base/spelling.h"
#include "system/files.h"
#include "system/page.h"
#include "wrongrows/bundle/source.h"
#include "wrongrows/run/catalogue.h"

#include <string.h>

#define MYSTERIES "notebooks-as-text/mysteries"
/* The course starts with these. After them it follows the catalogue. */
#define FIRST_EXERCISES "frozen-scalar stale-address"

static const struct run_options plain = {.trials = DEFAULT_TRIALS};

const char *mystery_path(const char *name)
{
    return source_path(joined(MYSTERIES, "/", name));
}

struct strings mystery_names(void)
{
    const struct strings files = folder_names(mystery_path(""));
    struct strings names = {0};
    for (size_t i = 0; i < files.count; i++)
        if (has_ending(files.items[i], ".cu"))
            APPEND(names, text_copy(files.items[i], strlen(files.items[i]) - strlen(".cu")));
    return names;
}

/* Mysteries come last, since a place among the families would give each one away. */
struct puzzles course_puzzles(void)
{
    const struct bugs bugs = catalogue_choose((struct strings){0}, &plain);
    const struct strings mysteries = mystery_names();
    struct puzzles puzzles = {0};
    for (int first = 1; first >= 0; first--)
        for (const struct entry *bug = bugs.items; bug < bugs.items + bugs.count; bug++)
            if (bug->has_fix && !bug->needs_gpu && !bug->fault &&
                is_one_of(bug->name, FIRST_EXERCISES) == first)
                APPEND(puzzles, ((struct puzzle){bug->name, bug}));
    for (size_t i = 0; i < mysteries.count; i++)
        APPEND(puzzles, ((struct puzzle){mysteries.items[i], NULL}));
    return puzzles;
}

struct puzzle puzzle_named(const char *name)
{
    struct strings names = catalogue_names();
    if (contains(names, name)) {
        struct entry *bug = allocate(1, sizeof *bug);
        *bug = catalogue_find(name, &plain);
        return (struct puzzle){name, bug};
    }
    extend(&names, mystery_names());
    if (!contains(names, name))
        die("no exercise or mystery is named \"%s\".%s `wrongrows learn --list` has them all", name,
            did_you_mean(name, names));
    return (struct puzzle){name, NULL};
}

const char *puzzle_file(struct puzzle puzzle)
{
    return text_of("my_%s.cu", puzzle.name);
}

static const char *without_indent(const char *line)
{
    return line + strspn(line, " \t");
}

/* What follows a label such as "Rule:" in the comment that opens the step, on one line; or "". */
static const char *labelled(const char *bug, const char *label)
{
    const struct strings lines = step_comment(bug);
    size_t i = 0;
    while (i < lines.count && !starts_with(lines.items[i], label))
        i++;
    if (i == lines.count)
        return "";
    const char *text = without_indent(lines.items[i] + strlen(label));
    while (++i < lines.count && lines.items[i][0] == ' ')
        text = joined(text, " ", without_indent(lines.items[i]));
    return text;
}

const char *puzzle_symptom(struct puzzle puzzle)
{
    return puzzle.bug ? labelled(puzzle.name, "Symptom:")
                      : "this ordinary CUDA program has one bug, which not every run shows.";
}

const char *puzzle_task(struct puzzle puzzle)
{
    return puzzle.bug ? "change the step so that no row is wrong. A replay must still do its work "
                        "in a graph."
                      : "find the bug by experiment, and fix it. Each step must still replay a "
                        "graph, and there may be two graphs at most.";
}

/* A buggy step, taken apart. */
struct unmarked_step {
    const char *code;     /* with neither its opening comment nor those that mark the bug */
    struct strings marks; /* what each of those says, and of which line */
};

/* A mark is about the line that follows it, unless that only ends a block. */
static const char *place_of_mark(struct strings before, const char *line)
{
    if (line[strspn(line, " \t}")] || !before.count)
        return text_of("at `%s`", without_indent(line));
    size_t i = before.count - 1;
    while (i > 0 && !before.items[i][strspn(before.items[i], " \t}")])
        i--;
    return text_of("after `%s`", without_indent(before.items[i]));
}

/* The mark is a comment that starts with "BUG:", on lines of its own or after the code. */
static struct unmarked_step unmarked(const char *bug)
{
    const char *text = source_read(bug_file("repros", bug, "step.cu"));
    if (starts_with(text, "/*") && strstr(text, "*/\n"))
        text = strstr(text, "*/\n") + strlen("*/\n");
    const struct strings lines = split(text, '\n');
    struct strings kept = {0}, marks = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *block = strstr(line, "/* BUG:");
        const char *mark = block ? block : strstr(line, "// BUG:");
        if (!mark) {
            APPEND(kept, line);
            continue;
        }
        const char *said = without_indent(mark + strlen("// BUG:"));
        while (block && !strstr(said, "*/") && ++i < lines.count)
            said = joined(said, " ", lines.items[i] + strspn(lines.items[i], " *"));
        const char *code = text_copy(line, (size_t)(mark - line));
        if (*without_indent(code))
            APPEND(kept, code);
        else
            code = i + 1 < lines.count ? lines.items[i + 1] : "";
        APPEND(marks, text_of("Look %s: %s", place_of_mark(kept, code), replaced(said, " */", "")));
    }
    return (struct unmarked_step){join(kept, "\n"), marks};
}

static void print_labelled(FILE *out, const char *label, const char *text)
{
    enum { LABEL_WIDTH = 9 };
    const struct strings lines = wrap(printable(text), PAGE_WIDTH - strlen("// ") - LABEL_WIDTH);
    for (size_t i = 0; i < lines.count && *text; i++)
        fprintf(out, "// %-*s%s\n", LABEL_WIDTH, i ? "" : label, lines.items[i]);
}

/* The step includes step.h, which a learner has no copy of. */
static void print_state(FILE *out, const char *bug)
{
    fputs("//\n"
          "// graph_run(trial, key, work, s) calls `work` in a direct trial. In a replay trial it\n"
          "// launches graph `key`, which it captures from `work` on first use. A `struct rows` "
          "has its\n"
          "// device memory at .data, or .words, and total_size(rows) counts its bytes.\n"
          "//\n"
          "// This is the state, from step.h. You can use it, but not add to it:\n",
          out);
    const struct strings lines = split(source_read(bug_file("repros", bug, "step.h")), '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (!starts_with(line, "#pragma once") && !starts_with(line, "#include"))
            fprintf(out, "%s\n", joined("//", "   ", line));
    }
}

const char *puzzle_text(struct puzzle puzzle)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    print_labelled(out, "Symptom:", puzzle_symptom(puzzle));
    print_labelled(out, "Task:", puzzle_task(puzzle));
    print_labelled(out, "Check:", text_of("wrongrows learn %s", puzzle.name));
    if (puzzle.bug) {
        print_state(out, puzzle.name);
        fprintf(out, "\n%s\n", unmarked(puzzle.name).code);
    } else {
        fprintf(out, "\n%s", source_read(text_of(MYSTERIES "/%s.cu", puzzle.name)));
    }
    return capture_end(&capture);
}

static const char *where_to_look(const struct entry *bug)
{
    if (*bug->race)
        return "It is a race. Find two accesses to the same memory, and ask what puts them in "
               "order.";
    if (same(bug->direct_signature, "none"))
        return "Direct calls are right. What changes from one to the next, and does a replay see "
               "it?";
    return "Direct calls go wrong too, so the graph is not the cause. Follow one wrong row back.";
}

struct strings puzzle_hints(struct puzzle puzzle)
{
    struct strings hints = {0};
    if (puzzle.bug) {
        APPEND(hints, where_to_look(puzzle.bug));
        if (*labelled(puzzle.name, "Rule:"))
            APPEND(hints, text_of("The rule: %s", labelled(puzzle.name, "Rule:")));
        extend(&hints, unmarked(puzzle.name).marks);
        return hints;
    }
    const char *lead = text_of("%s: ", puzzle.name);
    const struct strings lines = split(source_read(MYSTERIES "/answers/hints.txt"), '\n');
    for (size_t i = 0; i < lines.count; i++)
        if (starts_with(lines.items[i], lead))
            APPEND(hints, lines.items[i] + strlen(lead));
    return hints;
}
