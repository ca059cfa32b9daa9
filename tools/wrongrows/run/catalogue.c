#include "catalogue.h"

#include "base/spelling.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int compare_bugs(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return display_order(a->family, a->name, b->family, b->name);
}

/* Adds each NAME for which there is a file FOLDER/NAME, with the ending after it. */
static void add_names(struct strings *names, const char *folder, const char *ending)
{
    const struct strings all = folder_names(folder);
    for (size_t i = 0; i < all.count; i++)
        if (!strchr(all.items[i], '.') &&
            file_exists(text_of("%s/%s%s", folder, all.items[i], ending)))
            add_once(names, all.items[i]);
}

/* A bug whose sources are there counts even with no program, so that a missing one is an error. */
struct strings catalogue_names(void)
{
    struct strings names = {0};
    add_names(&names, home_path("src/repros"), "/main.c");
    add_names(&names, program_path(BACKEND_MODEL, VARIANT_BUGGY, ""), "");
    add_names(&names, program_path(BACKEND_GPU, VARIANT_BUGGY, ""), "");
    return names;
}

static struct bugs describe_all(struct strings names, const struct run_options *options)
{
    /* With default options, since another bug's objection to the real ones must not count. */
    const struct run_options plain = {DEFAULT_TRIALS, .timeout = options->timeout};
    struct bugs bugs = {0};
    for (size_t i = 0; i < names.count; i++) {
        const struct entry unknown = {.name = names.items[i]};
        APPEND(bugs, describe_entry(&unknown, &plain));
    }
    if (bugs.count)
        qsort(bugs.items, bugs.count, sizeof *bugs.items, compare_bugs);
    return bugs;
}

static const char *listed(struct strings words)
{
    return join(wrap(join(words, ", "), 96), "\n  ");
}

static struct bugs select_named(struct strings names, bool families_too,
                                const struct run_options *options)
{
    const struct strings known = catalogue_names();
    if (!known.count)
        die("no programs in %s; run `make` first", home_path(""));
    struct strings direct = {0};
    bool all_direct = names.count > 0;
    for (size_t i = 0; i < names.count; i++) {
        all_direct &= contains(known, names.items[i]);
        add_once(&direct, names.items[i]);
    }
    const struct bugs all = describe_all(all_direct ? direct : known, options);
    struct bugs chosen = {0};
    struct strings bugs = {0}, families = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct entry *bug = &all.items[i];
        APPEND(bugs, bug->name);
        if (families_too)
            add_once(&families, bug->family);
        if (!names.count || contains(names, bug->name) ||
            (contains(names, bug->family) && !contains(known, bug->family)))
            APPEND(chosen, *bug);
    }
    struct strings choices = {0};
    extend(&choices, bugs);
    extend(&choices, families);
    for (size_t i = 0; i < names.count; i++)
        if (!contains(choices, names.items[i]))
            die("no bug is named \"%s\".%s The bugs are:\n  %s%s%s", names.items[i],
                did_you_mean(names.items[i], choices), listed(bugs),
                families_too ? "\nThe families are:\n  " : "", listed(families));
    return chosen;
}

/* Gives KEY=VALUE to every bug that has the key. */
static void assign(struct bugs bugs, const char *assignment)
{
    const char *key = text_copy(assignment, strcspn(assignment, "="));
    if (!*key || same(key, assignment))
        die("a setting is given as KEY=VALUE, not \"%s\"", assignment);
    struct strings keys = {0};
    bool taken = false;
    for (size_t b = 0; b < bugs.count; b++) {
        struct entry *bug = &bugs.items[b];
        for (size_t i = 0; i < bug->settings.count; i++) {
            add_once(&keys, bug->settings.items[i].name);
            if (strcasecmp(bug->settings.items[i].name, key) == 0) {
                APPEND(bug->assignments, assignment);
                taken = true;
            }
        }
    }
    if (!taken)
        die("no chosen bug has the setting \"%s\".%s Their settings are:\n  %s", key,
            did_you_mean(key, keys), keys.count ? listed(keys) : "none");
}

static struct bugs with_options(struct bugs bugs, const struct run_options *options)
{
    /* A lone bug with no program has no settings to look among, and that is not the user's slip. */
    const bool none_known = bugs.count == 1 && bugs.items[0].fault;
    for (size_t i = 0; i < options->trials.settings.count && !none_known; i++)
        assign(bugs, options->trials.settings.items[i]);
    if (options->trials.dot)
        folder_require(options->trials.dot);
    for (size_t i = 0; i < bugs.count; i++)
        if (!bugs.items[i].fault)
            bugs.items[i] = describe_entry(&bugs.items[i], options);
    return bugs;
}

struct bugs catalogue_choose(struct strings names, const struct run_options *options)
{
    return with_options(select_named(names, true, options), options);
}

struct entry catalogue_find(const char *name, const struct run_options *options)
{
    const struct bugs bugs = with_options(select_named(STRINGS(name), false, options), options);
    if (!bugs.count || bugs.items[0].fault)
        die("%s: %s", name, bugs.count ? bugs.items[0].fault : "no such bug");
    return bugs.items[0];
}
