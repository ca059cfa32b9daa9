#include "command.h"
#include "system/page.h"
#include "wrongrows/run/catalogue.h"

static enum format format;

static const struct option_rule rules[] = {
    FORMAT_RULE(format),
};

static int list(struct arguments arguments)
{
    const struct run_options plain = {.trials = DEFAULT_TRIALS};
    const struct bugs bugs = catalogue_choose(arguments.own, &plain);
    struct grid grid = grid_with("Bug|Signature|Summary");
    int status = EXIT_CLEAN;
    for (size_t i = 0; i < bugs.count; i++) {
        const struct entry *bug = &bugs.items[i];
        if (i == 0 || !same(bug->family, bug[-1].family))
            grid_row(&grid, HEADING, bug->family);
        grid_row(&grid, PLAIN, bug->name);
        grid_cell(&grid, PLAIN,
                  text_of("%s/%s%s", bug->direct_signature, bug->replay_signature,
                          *bug->race ? "*" : ""));
        grid_cell(&grid, bug->fault ? BAD : PLAIN, bug->fault ? bug->fault : bug->summary);
        if (bug->fault && !why_left_out(program_path(BACKEND_MODEL, VARIANT_BUGGY, bug->name)))
            status = EXIT_ERROR;
    }
    struct page page = page_for(format);
    page_grid(&page, &grid);
    page_paragraph(&page, PLAIN,
                   "Signature: how many direct calls/replays go wrong. A * marks a race, where "
                   "that depends on timing.");
    return status;
}

const struct command list_command = {
    .name = "list",
    .arguments = "[FAMILY...]",
    .summary = "the bugs by family, one line each",
    .max_arguments = ANY_NUMBER,
    .help = "Lists the bugs by family, each with its signature and a summary.\n"
            "\n"
            "  wrongrows list\n"
            "  wrongrows list incident --format markdown\n",
    .rules = RULES(rules),
    .run = list,
};
