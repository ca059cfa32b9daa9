#include "wrongrows/cli/command.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/try/inquiry.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool is_other_error(const struct result *result)
{
    return !is_attempt(result) && is_error(result);
}

static const char *what_it_passed(const struct inquiry *inquiry)
{
    if (!inquiry->model_ran)
        return "is clean on the GPU. The CPU model cannot run this bug, so no other order was "
               "tried.";
    return text_of("is clean %son the CPU model under late, in-order, replays and %d random "
                   "schedules, where the audit finds no error.%s",
                   inquiry->gpu_ran ? "on the GPU, and " : "", SEEDS,
                   inquiry->gpu_ran ? "" : " No GPU was tried.");
}

static void print_conclusion(struct page *page, const struct inquiry *inquiry)
{
    if (inquiry->failure) {
        page_paragraph(page, BAD,
                       text_of("The attempt FAILED. %s. To see it again:", inquiry->failure));
        page_command(page, inquiry->repeat);
    } else if (inquiry->doubt) {
        page_paragraph(page, DOUBTFUL, text_of("The attempt is unproven: %s.", inquiry->doubt));
    } else {
        page_paragraph(
            page, GOOD,
            text_of("The attempt passed. It needs its graph, and %s", what_it_passed(inquiry)));
        if (inquiry->back_to_back)
            page_paragraph(page, DOUBTFUL,
                           text_of("It relies on the wait that ends each trial, so do not copy it "
                                   "into a loop that has none. With two steps back to back, %s.",
                                   inquiry->back_to_back));
        else if (inquiry->unaudited)
            page_paragraph(page, DOUBTFUL,
                           text_of("It may rely on the wait that ends each trial. Two steps back "
                                   "to back could not be audited: %s.",
                                   inquiry->unaudited));
    }
}

/* attempt/BUG links to attempt/BUG.ID. It is read once, since the next `make try` moves it. */
static const char *latest_attempt(const char *bug)
{
    char *target = allocate(PATH_MAX, 1);
    if (readlink(program_path("model", "attempt", bug), target, PATH_MAX - 1) < 0)
        return NULL;
    const char *dot = strrchr(target, '.');
    return dot ? dot + 1 : NULL;
}

static int try(const struct options *given)
{
    if (given->trials.replays == 0)
        die("try needs replays: a fix that is never replayed is not tested");
    struct options options = *given;
    const struct entry bug = catalogue_find(options.arguments.items[0], &options);
    if (!options.attempt)
        options.attempt = latest_attempt(bug.name);
    const struct inquiry inquiry = inquire(bug, &options);
    const char *unsaved = results_save(inquiry.results, options.csv);

    const struct runs runs = runs_of(inquiry.results);
    struct page page = page_on(stdout, options.markdown);
    page_paragraph(&page, PLAIN, fallback_notice(inquiry.no_gpu));
    table_by_gpu(&page, runs);
    report_details(&page, runs);
    print_conclusion(&page, &inquiry);
    if (unsaved)
        die("%s", unsaved);
    if (any_result(inquiry.results, is_other_error))
        die("the buggy variant ended in an error, so there is nothing to hold the attempt against");
    return inquiry.failure || inquiry.doubt ? EXIT_WRONG : EXIT_CLEAN;
}

const struct command try_command = {
    .name = "try",
    .arguments = "BUG",
    .summary = "judge your own fix; `make try` builds it and calls this",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = RUNNING_OPTIONS "attempt strict explain canary differential dot format label csv",
    .help =
        "Judges the step that `make try` built. It passes, with exit code 0, only if it needs its\n"
        "graph and is clean on the GPU, if there is one, and under every schedule of the CPU "
        "model,\nand if the audit finds no error in it there.\n"
        "\n"
        "  make try BUG=in-place-gather STEP=my_step.cu\n"
        "  make try BUG=in-place-gather STEP=my_step.cu ARGS='--label second --csv second.csv'\n",
    .main = try,
};
