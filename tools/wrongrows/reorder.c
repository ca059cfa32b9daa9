#include "audit/reorder/chains.h"
#include "command.h"

#include <stdlib.h>
#include <unistd.h>

#define MODULE_LOADING "CUDA_MODULE_LOADING"

static struct subject_options options = {.seed = NO_NUMBER};
static struct reordering asked; /* with no order and no hold, all of them */

static const struct option_rule rules[] = {
    SCHEDULE_RULES(options),
    BACKEND_RULE(options),
    COMPILER_RULES(options.compiler),
    {"order", "N", "run only this order, counted from 1", .number = &asked.order, .min = 1,
     .max = INT32_MAX},
    {"hold", "N", "only hold back this stream, counted from 1", .number = &asked.hold, .min = 1,
     .max = MAX_HOLDS},
    {"delay", "MS", "how long other work gets to overtake (default 20)", .number = &asked.delay_ms,
     .min = 1, .max = MAX_DELAY_MS},
};

static const char *repeat_command(const char *option, long number)
{
    const char *line = text_of("wrongrows reorder --%s %ld", option, number);
    if (asked.delay_ms)
        line = text_of("%s --delay %ld", line, asked.delay_ms);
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

/* The command, and what all of its runs so far have shown. */
struct search {
    struct subject subject;
    off_t input_start;
    struct strings told;
    struct chains first; /* of the first run in an order */
    long orders, streams_held;
    bool has_gaps; /* something could not be tried */
};

/* Says what has not been said in an earlier run. */
static void tell_gap(struct search *search, const char *sentence)
{
    if (!contains(search->told, sentence))
        complain(sentence);
    add_once(&search->told, sentence);
    search->has_gaps = true;
}

static struct chains run_once(struct search *search, long order, long hold, struct ending *ending)
{
    const struct collector collector =
        collector_to_reorder(options.backend, (struct reordering){order, hold, asked.delay_ms});
    /* A file can be read again; a pipe cannot. */
    lseek(STDIN_FILENO, search->input_start, SEEK_SET);
    *ending = subject_run(&search->subject, &collector);
    if (ending->interruption)
        raise(ending->interruption);
    const struct chains chains = chains_of(&collector);
    for (size_t i = 0; i < chains.left_alone.count; i++)
        tell_gap(search, chains.left_alone.items[i]);
    for (size_t i = 0; i < chains.losses.count; i++)
        tell_gap(search, chains.losses.items[i]);
    if (chains.overtaken)
        tell_gap(search, "a launch did not keep to its order, because a branch waits for another "
                         "or is slow. For a slow one, raise --delay");
    if (chains.losses.count && !ending->status)
        die("the collector lost data, so some work may have kept its order");
    return chains;
}

static bool fails_in_an_order(struct search *search)
{
    search->orders = 1;
    for (long order = asked.order ? asked.order : 1;; order++) {
        struct ending ending;
        const struct chains chains = run_once(search, order, 0, &ending);
        if (!chains.branched && ending.status)
            die("the command %s, but not by reordering: no graph with branches was reordered",
                ending.how);
        if (asked.order || order == 1)
            search->first = chains;
        if (chains.orders > search->orders) {
            search->orders = chains.orders;
            complain(text_of("%ld orders put every unordered pair of nodes both ways, in %s",
                             chains.orders, counted(chains.branched, "graph")));
        }
        if (ending.status)
            complain(text_of("the command %s under order %ld, which CUDA allows. To see it again:"
                             "\n  %s",
                             ending.how, order, repeat_command("order", order)));
        if (ending.status || asked.order || order >= search->orders)
            return ending.status != 0;
    }
}

static bool fails_with_hold(struct search *search, long hold)
{
    struct ending ending;
    const struct chains chains = run_once(search, 0, hold, &ending);
    if (!chains.held && ending.status)
        die("the command %s, but not by reordering: no stream was held back", ending.how);
    if (!chains.held || chains.stalled) {
        tell_gap(search, text_of("stream %ld could not be held back: %s", hold,
                                 chains.stalled ? "the host made no CUDA call for too long, and "
                                                  "the CPU model runs work only inside one"
                                                : "it got no work"));
        return false;
    }
    search->streams_held++;
    if (ending.status)
        complain(text_of("the command %s when stream %ld (%s) ran late, which CUDA allows. So "
                         "something does not wait for that stream. To see it again:\n  %s",
                         ending.how, hold, chains.stream_names[hold],
                         repeat_command("hold", hold)));
    return ending.status != 0;
}

static bool fails_with_a_hold(struct search *search)
{
    if (asked.hold)
        return fails_with_hold(search, asked.hold);
    for (long hold = 1; hold <= search->first.streams; hold++) {
        complain(text_of("holding back stream %ld of %ld (%s)", hold, search->first.streams,
                         search->first.stream_names[hold]));
        if (fails_with_hold(search, hold))
            return true;
    }
    return false;
}

/* Dies if the runs say nothing about the program. */
static void require_evidence(const struct search *search)
{
    const struct chains *first = &search->first;
    if (!first->branched && first->left_alone.count)
        die("no graph was reordered: every graph with branches was left alone");
    if (first->chained || search->streams_held)
        return;
    if (asked.hold || (first->streams && !asked.order))
        die("nothing was reordered: no stream was held back");
    die("nothing was reordered: no graph was recorded%s",
        asked.order ? ". Does the command use CUDA graphs?"
                    : ", and no work in a stream. Does the command use CUDA?");
}

static void tell_pass(const struct search *search)
{
    const char *passed = "the command passed";
    if (search->orders > 1)
        passed = text_of("%s under %s%s", passed,
                         asked.order ? text_of("order %ld", asked.order) : "every order",
                         search->streams_held ? ", and" : "");
    if (search->streams_held)
        passed = text_of("%s with %s held back", passed,
                         asked.hold ? text_of("stream %ld", asked.hold) : "each stream");
    complain(
        text_of("%s%s%s", passed, search->has_gaps ? ", but for what is named above" : "",
                search->orders == 1 && search->first.chained ? ". No graph has branches" : ""));
}

static int reorder(struct arguments arguments)
{
    options.command = arguments.passed;
    settle_subject_options(&options);
    if (!options.command.count)
        die("usage: wrongrows reorder [OPTION...] COMMAND [ARG...]");
    if (asked.order && asked.hold)
        die("--order and --hold each pick one run, so give only one of them");
    /* Under `late`, all of the CPU model's streams would be held back in every run. */
    struct search search = {.subject = subject_prepare(&options, "replays"),
                            .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    /* Loading a kernel at its first launch may wait for the GPU. A .cu file has few to load. */
    const bool was_built = !same(search.subject.command.items[0], options.command.items[0]);
    if (was_built && !getenv(MODULE_LOADING))
        APPEND(search.subject.environment, MODULE_LOADING "=EAGER");
    if ((!asked.hold && fails_in_an_order(&search)) || (!asked.order && fails_with_a_hold(&search)))
        return EXIT_WRONG;
    require_evidence(&search);
    tell_pass(&search);
    return EXIT_CLEAN;
}

const struct command reorder_command = {
    .name = "reorder",
    .arguments = "COMMAND [ARG...]",
    .summary = "make a race happen, so that your own test fails",
    .passing = PASSES_AFTER_OPTIONS,
    .help =
        "Runs the command several times, until it fails: with its graphs' branches in each\n"
        "order, and then with each stream held back. CUDA allows all of these schedules. A .cu\n"
        "file is built first. The command has to check its own results. Exits with 1 if it\n"
        "failed, and with 2 if nothing was reordered.\n"
        "\n"
        "  wrongrows reorder -- pytest tests/test_decode.py\n"
        "  wrongrows reorder --order 2 fork.cu\n"
        "  wrongrows reorder --hold 1 -- python3 generate.py\n",
    .rules = RULES(rules),
    .run = reorder,
};
