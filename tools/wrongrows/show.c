#include "command.h"
#include "system/child.h"
#include "system/page.h"
#include "wrongrows/bundle/source.h"
#include "wrongrows/run/catalogue.h"

static bool with_fix, twin_only;

static const struct option_rule rules[] = {
    {"fix", NULL, "add the fix, as a diff", .flag = &with_fix},
    {"pytorch", NULL, "print the bug's PyTorch twin, and nothing else", .flag = &twin_only},
};

static void print_comment(struct strings lines)
{
    if (lines.count)
        putchar('\n');
    for (size_t i = 0; i < lines.count; i++)
        puts(printable(lines.items[i]));
}

static void print_files(struct page *page, const struct entry *bug)
{
    const char *standalone = bug_file("repros", bug->name, "standalone.cu");
    const char *twin = bug_file("repros", bug->name, "pytorch.py");
    page_item(page,
              text_of("Code: %s, %s", bug_file("repros", bug->name, "step.cu"),
                      bug->has_fix ? bug_file("fixed", bug->name, "step.cu") : "with no fix yet"));
    if (source_exists(standalone))
        page_item(page, text_of("In one file: %s, which `bundle` hands out", standalone));
    if (source_exists(twin))
        page_item(page, text_of("In PyTorch: %s, which --pytorch prints", twin));
}

static void print_facts(struct page *page, const struct entry *bug)
{
    page_item(page,
              text_of("Family: %s%s", bug->family,
                      same(bug->kind, "platform") ? " (a fault of the driver or compiler)" : ""));
    page_item(page, text_of("Goes wrong in: %s of the direct calls, %s of the replays%s",
                            bug->direct_signature, bug->replay_signature,
                            *bug->race ? text_of("; a race, sized by --set %s", bug->race) : ""));
    page_item(page, text_of("Cases: %s",
                            joined(join(bug->jit_cases, "; "), "; ", join(bug->cases, "; "))));
    print_files(page, bug);
    for (size_t i = 0; i < bug->sources.count; i++)
        page_item(page, text_of("Source: %s", bug->sources.items[i]));
}

static void print_settings(struct page *page, const struct entry *bug)
{
    struct grid grid = grid_with("Setting|Allowed|Meaning");
    for (size_t i = 0; i < bug->settings.count; i++) {
        const struct entry_setting *setting = &bug->settings.items[i];
        grid_row(&grid, PLAIN, joined(setting->name, "=", setting->value));
        grid_cell(&grid, PLAIN, setting->allowed);
        grid_cell(&grid, PLAIN, setting->help);
    }
    if (bug->settings.count)
        page_grid(page, &grid);
}

static const char *fix_as_diff(const struct entry *bug)
{
    const char *buggy = bug_file("repros", bug->name, "step.cu");
    const char *fixed = bug_file("fixed", bug->name, "step.cu");
    struct child diff = {.command = STRINGS("diff", "-u", "--text", "--strip-trailing-cr",
                                            "--label", buggy, "--label", fixed, source_path(buggy),
                                            source_path(fixed))};
    children_run(&diff, 1, 1);
    if (diff.failure || diff.exit_code > 1)
        die("cannot show the fix: diff %s", child_ending(&diff));
    return diff.out;
}

static int show(struct arguments arguments)
{
    if (twin_only && with_fix)
        die("--pytorch prints a file that holds its own fix, so it does not go with --fix");
    const struct run_options plain = {.trials = DEFAULT_TRIALS};
    const struct entry bug = catalogue_find(arguments.own.items[0], &plain);
    if (twin_only) {
        fputs(twin_read(bug.name), stdout);
        return EXIT_CLEAN;
    }
    const struct strings comment = step_comment(bug.name);
    const char *fix = with_fix && bug.has_fix ? fix_as_diff(&bug) : "";
    struct page page = page_on(stdout, false);
    page_paragraph(&page, HEADING, joined(bug.name, ": ", bug.summary));
    print_comment(comment);
    print_facts(&page, &bug);
    print_settings(&page, &bug);
    if (*fix)
        printf("\n%s", fix);
    return EXIT_CLEAN;
}

const struct command show_command = {
    .name = "show",
    .arguments = "BUG",
    .summary = "a bug's symptom, the rule it breaks, its settings and its fix",
    .min_arguments = 1,
    .max_arguments = 1,
    .help = "Shows a bug's symptom, the rule that it breaks, its cases, sources and settings.\n"
            "\n"
            "  wrongrows show in-place-gather --fix\n"
            "  wrongrows show frozen-scalar --pytorch >twin.py\n",
    .rules = RULES(rules),
    .run = show,
};
