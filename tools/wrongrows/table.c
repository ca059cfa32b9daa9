#include "wrongrows/cli/command.h"
#include "wrongrows/reports/grouping.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/results/results_reader.h"

static int table(const struct options *options)
{
    if (options->verdicts && options->by_tree)
        die("--verdicts has a column for each GPU, so it does not go with --by tree");
    struct grouping grouping = {.keep_apart = options->all || options->by_tree};
    for (size_t i = 0; i < options->arguments.count; i++) {
        const void *before = arena_mark();
        const struct runs runs = runs_of(results_load(options->arguments.items[i]));
        const void *loaded = arena_mark();
        if (!grouping_add(&grouping, runs, options->arguments.items[i]))
            arena_free_between(before, loaded);
    }
    const struct runs columns = grouping_columns(&grouping);
    struct page page = page_on(stdout, options->markdown);
    if (options->by_tree)
        table_by_tree(&page, columns);
    else if (options->verdicts)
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
    .options = "by verdicts all format",
    .help = "Prints runs that were saved with --csv side by side. With more than three, those\n"
            "that agree share a column.\n"
            "\n"
            "  wrongrows table h100.csv h200.csv --format markdown\n"
            "  wrongrows table --verdicts nodes/*.csv\n"
            "  wrongrows table --by tree before.csv after.csv\n",
    .main = table,
};
