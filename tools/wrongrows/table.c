#include "command.h"
#include "wrongrows/reports/grouping.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/results/results_reader.h"

static enum { BY_GPU, BY_TREE } by;
static bool verdicts, all;
static enum format format;

static const struct option_rule rules[] = {
    {"by", "gpu|tree", "a column for each GPU, or a row for each label and variant (gpu)",
     .index = &by},
    {"verdicts", NULL, "show each case's verdict in place of its counts", .flag = &verdicts},
    ALL_RULE(all),
    FORMAT_RULE(format),
};

static int table(struct arguments arguments)
{
    if (verdicts && by == BY_TREE)
        die("--verdicts has a column for each GPU, so it does not go with --by tree");
    struct grouping grouping = {.keep_apart = all || by == BY_TREE};
    for (size_t i = 0; i < arguments.own.count; i++) {
        const void *before = arena_mark();
        const struct runs runs = runs_of(results_load(arguments.own.items[i]));
        const void *loaded = arena_mark();
        if (!grouping_add(&grouping, runs, arguments.own.items[i]))
            arena_free_between(before, loaded);
    }
    const struct runs columns = grouping_columns(&grouping);
    struct page page = page_for(format);
    if (by == BY_TREE)
        table_by_tree(&page, columns);
    else if (verdicts)
        table_of_verdicts(&page, columns);
    else
        table_by_gpu(&page, columns);
    return EXIT_CLEAN;
}

const struct command table_command = {
    .name = "table",
    .arguments = "FILE...",
    .summary = "saved runs side by side",
    .min_arguments = 1,
    .max_arguments = ANY_NUMBER,
    .help = "Prints runs that were saved with --csv side by side. With more than three, those\n"
            "that agree share a column.\n"
            "\n"
            "  wrongrows table h100.csv h200.csv --format markdown\n"
            "  wrongrows table --verdicts nodes/*.csv\n"
            "  wrongrows table --by tree before.csv after.csv\n",
    .rules = RULES(rules),
    .run = table,
};
