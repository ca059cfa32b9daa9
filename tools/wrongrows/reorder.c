#include "audit/reorder/chains.h"
#include "command.h"

#include <unistd.h>

static struct subject_options options = {.seed = NO_NUMBER};
static long only_order; /* 0 for all of them */

static const struct option_rule rules[] = {
    SCHEDULE_RULES(options),
    BACKEND_RULE(options),
    COMPILER_RULES(options.compiler),
    {"order", "N", "run only this order, counted from 1", .number = &only_order, .min = 1,
     .max = INT32_MAX},
};

static const char *repeat_command(long order)
{
    const char *line = text_of("wrongrows reorder --order %ld", order);
    if (options.schedule)
        line = text_of("%s --schedule %s", line, options.schedule);
    else if (options.backend != BACKEND_AUTO)
        line = text_of("%s --backend %s", line, backend_names[options.backend]);
    if (options.seed != NO_NUMBER)
        line = text_of("%s --seed %ld", line, options.seed);
    for (size_t i = 0; i < options.compiler.defines.count; i++)
        line = text_of("%s -D%s", line, shell_quoted(options.compiler.defines.items[i]));
    for (size_t i = 0; i < options.compiler.include_folders.count; i++)
        line = text_of("%s -I%s", line, shell_quoted(options.compiler.include_folders.items[i]));
    line = joined(line, " ", "--");
    for (size_t i = 0; i < options.command.count; i++)
        line = joined(line, " ", shell_quoted(options.command.items[i]));
    return line;
}

/* Says what has not been said under an earlier order. */
static void tell(struct strings *told, struct strings sentences)
{
    for (size_t i = 0; i < sentences.count; i++)
        if (!contains(*told, sentences.items[i])) {
            APPEND(*told, sentences.items[i]);
            complain(sentences.items[i]);
        }
}

/* Dies if the run says nothing about the order of any graph's nodes. */
static void require_evidence(const struct chains *chains, struct ending ending)
{
    if (!chains->branched && ending.status)
        die("the command %s, but not by reordering: no graph with branches was reordered",
            ending.how);
    if (!chains->branched && chains->left_alone.count)
        die("nothing was reordered: every graph with branches was left alone");
    if (!chains->chained)
        die("nothing was reordered: no graph was recorded. Does the command use CUDA graphs?");
    if (chains->losses.count && !ending.status)
        die("the collector lost data, so some graphs may have kept their order");
}

static int reorder(struct arguments arguments)
{
    options.command = arguments.passed;
    settle_subject_options(&options);
    if (!options.command.count)
        die("usage: wrongrows reorder [OPTION...] COMMAND [ARG...]");
    /* Under `late`, a failure could be that of direct work. */
    const struct subject subject = subject_prepare(&options, "replays");
    const off_t input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    struct strings told = {0};
    long order = only_order ? only_order : 1, orders = 1;
    for (;; order++) {
        const struct collector collector = collector_to_reorder(options.backend, order);
        const struct ending ending = subject_run(&subject, &collector);
        if (ending.interruption)
            raise(ending.interruption);
        const struct chains chains = chains_of(&collector);
        tell(&told, chains.left_alone);
        tell(&told, chains.losses);
        require_evidence(&chains, ending);
        if (chains.orders > orders)
            complain(text_of("%ld orders put every unordered pair of nodes both ways, in %s",
                             chains.orders, counted(chains.branched, "graph")));
        orders = chains.orders > orders ? chains.orders : orders;
        if (ending.status) {
            complain(text_of("the command %s under order %ld, which CUDA allows. To see it again:"
                             "\n  %s",
                             ending.how, order, repeat_command(order)));
            return EXIT_WRONG;
        }
        if (only_order || order >= orders)
            break;
        lseek(STDIN_FILENO, input_start, SEEK_SET); /* a file can be read again; a pipe cannot */
    }
    if (orders == 1)
        complain("the command passed. No graph has branches, so there is no other order to try");
    else
        complain(text_of("the command passed under %s%s",
                         only_order ? text_of("order %ld", order) : "every order",
                         told.count ? ", but for the graphs that were left alone" : ""));
    return EXIT_CLEAN;
}

const struct command reorder_command = {
    .name = "reorder",
    .arguments = "COMMAND [ARG...]",
    .summary = "make a race between a graph's branches happen",
    .passing = PASSES_AFTER_OPTIONS,
    .help = "Runs the command with each of its graphs as one chain, in an order that CUDA allows,\n"
            "and again in each further order until it fails. A .cu file is built first. The\n"
            "command has to check its own results. Exits with 1 if it failed, and with 2 if\n"
            "nothing was reordered.\n"
            "\n"
            "  wrongrows reorder -- pytest tests/test_decode.py\n"
            "  wrongrows reorder --order 2 fork.cu\n",
    .rules = RULES(rules),
    .run = reorder,
};
