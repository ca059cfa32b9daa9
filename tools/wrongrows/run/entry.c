#include "entry.h"

#include "system/child.h"
#include "system/csv_reader.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>

static const enum backend backends[] = {BACKEND_MODEL, BACKEND_GPU};

bool keeps_attempts(void)
{
    return file_exists(home_path("model/attempt"));
}

static const char *cache_path(const char *relative)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return text_of("%s/wrongrows/%s", cache, relative);
    if (!home || !*home)
        die("there is no folder for your attempts: set HOME or XDG_CACHE_HOME");
    return text_of("%s/.cache/wrongrows/%s", home, relative);
}

const char *program_path(enum backend backend, enum variant variant, const char *bug)
{
    if (variant == VARIANT_ATTEMPT && !keeps_attempts())
        return cache_path(text_of("%s/attempt/%s", backend_names[backend], bug));
    if (same(bug, SURVEY) && variant == VARIANT_BUGGY)
        return home_path(joined(backend_names[backend], "/", "survey"));
    return home_path(text_of("%s/%s/%s", backend_names[backend],
                             variant == VARIANT_BUGGY ? "repros" : variant_names[variant], bug));
}

const char *why_left_out(const char *path)
{
    const char *note = text_of("%s.skipped", path);
    if (file_exists(path) || !file_exists(note))
        return NULL;
    return join(split(file_read(note, NULL), '\n'), " ");
}

void add_option(struct strings *command, const char *name, const char *value)
{
    /* As a word of its own, such a value would be taken for an option. */
    extend(command, *value == '-' ? STRINGS(joined(name, "=", value)) : STRINGS(name, value));
}

struct strings program_command(const char *path, const struct entry *bug,
                               const struct run_options *options)
{
    struct strings command = STRINGS(path);
    add_option(&command, "--direct", text_of("%ld", options->trials.direct));
    add_option(&command, "--replays", text_of("%ld", options->trials.replays));
    for (size_t i = 0; i < bug->assignments.count; i++)
        add_option(&command, "--set", bug->assignments.items[i]);
    if (options->trials.explain)
        APPEND(command, "--explain");
    if (options->trials.canary)
        APPEND(command, "--canary");
    if (options->trials.differential)
        APPEND(command, "--differential");
    if (options->trials.without_graph)
        APPEND(command, "--without-graph");
    if (options->trials.twice)
        APPEND(command, "--twice");
    if (options->trials.dot)
        add_option(&command, "--dot", options->trials.dot);
    return command;
}

/* Any of the bug's programs, which all have the same descriptor; or NULL. */
static const char *any_program(const char *bug)
{
    for (size_t i = 0; i < 2 * LENGTH(backends); i++) {
        const char *path =
            program_path(backends[i / 2], i % 2 ? VARIANT_FIXED : VARIANT_BUGGY, bug);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

/* Records that this version does not know are passed over. */
static void take_record(struct entry *bug, const struct csv_record *record)
{
    const char *const *field = record->fields;
    if (record->count < 2)
        return;
    if (same(field[0], "name"))
        bug->name = field[1];
    else if (same(field[0], "family"))
        bug->family = field[1];
    else if (same(field[0], "kind"))
        bug->kind = field[1];
    else if (same(field[0], "summary"))
        bug->summary = field[1];
    else if (same(field[0], "race"))
        bug->race = field[1];
    else if (same(field[0], "jit"))
        bug->jit = same(field[1], "yes");
    else if (same(field[0], "needs_gpu"))
        bug->needs_gpu = same(field[1], "yes");
    else if (same(field[0], "source"))
        APPEND(bug->sources, field[1]);
    else if (same(field[0], "recheck"))
        APPEND(bug->rechecks, field[1]);
    else if (same(field[0], "case"))
        APPEND(bug->cases, with_plain_spaces(field[1]));
    else if (same(field[0], "setting") && record->count >= 6)
        APPEND(bug->settings,
               ((struct entry_setting){field[1], field[2], field[3], field[4], field[5]}));
    else if (same(field[0], "signature") && record->count >= 3) {
        bug->direct_signature = field[1];
        bug->replay_signature = field[2];
    }
}

static struct entry blank_bug(const char *name)
{
    return (struct entry){.name = name,
                          .family = "unknown",
                          .kind = "bug",
                          .summary = "",
                          .direct_signature = "?",
                          .replay_signature = "?",
                          .race = ""};
}

static struct entry undescribed(const char *name, const char *fault)
{
    struct entry bug = blank_bug(name);
    APPEND(bug.cases, "all cases");
    bug.fault = fault;
    return bug;
}

/* What the program says of itself, given the options and the assignments of `known`. */
static struct entry ask(const struct entry *known, const struct run_options *options, bool jit)
{
    const char *path = any_program(known->name);
    if (!path) {
        const char *skip = why_left_out(program_path(BACKEND_MODEL, VARIANT_BUGGY, known->name));
        return undescribed(known->name, skip ? skip : PROGRAM_MISSING);
    }
    struct child child = {.command = program_command(path, known, options), .jit = jit};
    if (options->timeout > 0)
        child.total_seconds = options->timeout + 1;
    APPEND(child.command, "--describe");
    children_run(&child, 1, 1);
    if (!child.failure && child.exit_code == EXIT_ERROR && *child.err)
        die("%.*s", (int)strcspn(child.err, "\n"), child.err);

    struct entry bug = blank_bug("");
    struct csv_reader reader = csv_reader_on(child.out);
    for (struct csv_record record; csv_read(&reader, &record);)
        take_record(&bug, &record);
    const bool ended_well = !child.failure && child.exit_code == EXIT_CLEAN;
    if (ended_well && same(bug.name, known->name) && bug.cases.count)
        return bug;
    return undescribed(known->name,
                       text_of("asked to describe itself, the program %s",
                               ended_well ? "printed something else" : child_ending(&child)));
}

struct entry describe_entry(const struct entry *known, const struct run_options *options)
{
    struct entry bug = ask(known, options, false);
    if (bug.jit) {
        const struct entry with_jit = ask(known, options, true);
        bug.jit_cases = with_jit.cases;
        if (with_jit.fault)
            bug = with_jit;
    }
    bug.assignments = known->assignments;
    bug.has_fix = file_exists(home_path(text_of("src/fixed/%s/step.cu", bug.name)));
    for (size_t i = 0; i < LENGTH(backends); i++)
        bug.has_fix |= file_exists(program_path(backends[i], VARIANT_FIXED, bug.name));
    return bug;
}
