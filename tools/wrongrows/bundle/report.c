/* A bundle's report.md, with nothing in it that names the machine or the user. */
#include "bundle.h"

#include "source.h"
#include "system/files.h"
#include "system/version.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/notes.h"

#include <ctype.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PUBLIC_REPORT "Public report"

enum { ROWS_WIDTH = 60, EXPLAINED_ROWS = 3 };

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

/* Replaces `secret` where it is not part of a longer word. It may be NULL. */
static const char *hidden(const char *text, const char *secret, const char *stand_in)
{
    if (!secret || !*secret || same(secret, "/"))
        return text;
    const size_t length = strlen(secret);
    struct capture capture;
    FILE *out = capture_begin(&capture);
    for (const char *at = text; *at;) {
        const bool found = starts_with(at, secret) && !(at > text && is_word_character(at[-1])) &&
                           !(is_word_character(at[length - 1]) && is_word_character(at[length]));
        fprintf(out, "%.*s", found ? (int)strlen(stand_in) : 1, found ? stand_in : at);
        at += found ? length : 1;
    }
    return capture_end(&capture);
}

/* A reason comes from a program or the system, so it can hold anything. */
static const char *anonymous(const char *reason)
{
    reason = replaced(reason, text_of("%s/", home_path("")), "");
    reason = hidden(reason, getenv("HOME"), "~");
    const struct passwd *user = getpwuid(getuid());
    if (user)
        reason = hidden(hidden(reason, user->pw_dir, "~"), user->pw_name, "USER");
    reason = hidden(hidden(reason, getenv("USER"), "USER"), getenv("LOGNAME"), "USER");
    struct utsname system;
    if (uname(&system) < 0)
        return reason;
    reason = hidden(reason, system.nodename, "HOST");
    return hidden(reason, text_copy(system.nodename, strcspn(system.nodename, ".")), "HOST");
}

/* The comment's paragraphs end at a blank line, or where a line starts with a label: "Rule:". */
static void print_summary(struct page *page, const struct entry *bug, const struct bundle *bundle)
{
    const struct strings comment = bundle->summary;
    const char *paragraph = "";
    for (size_t i = 0; i < comment.count; i++) {
        const char *line = comment.items[i];
        const size_t word =
            starts_with(line, PUBLIC_REPORT ":") ? strlen(PUBLIC_REPORT) : strcspn(line, ": ");
        const bool labelled = word && line[word] == ':';
        if (!*line || labelled) {
            page_paragraph(page, PLAIN, paragraph);
            paragraph = labelled ? text_copy(line, word + 1) : "";
            line += labelled ? word + 1 : 0;
        }
        paragraph = joined(paragraph, " ", line + strspn(line, " "));
    }
    page_paragraph(page, PLAIN, paragraph);
    for (size_t i = 0; i < bug->sources.count; i++)
        if (!contains(comment, text_of(PUBLIC_REPORT ": %s", bug->sources.items[i])))
            page_item(page, text_of("Related: %s", bug->sources.items[i]));
}

static bool is_platform(const struct entry *bug)
{
    return same(bug->kind, "platform");
}

static const char *remedy(const struct entry *bug)
{
    return is_platform(bug) ? "workaround" : "fix";
}

static void print_twin_reproduction(struct page *page, const struct bundle *bundle)
{
    page_paragraph(
        page, PLAIN,
        text_of("The attached repro.py needs only PyTorch%s and a GPU.%s Beside it, run:",
                strstr(bundle->repro, "\nimport triton") ? ", Triton" : "",
                bundle->has_fix ? " With --fixed it has the fix." : ""));
    page_verbatim(page, bundle->commands);
    page_paragraph(page, PLAIN,
                   "It makes 3 direct calls and 30 graph replays, and exits with 1 if any row is "
                   "wrong.");
}

static void print_reproduction(struct page *page, const struct entry *bug,
                               const struct bundle *bundle)
{
    page_paragraph(page, PLAIN,
                   text_of("The attached %s needs only nvcc%s. %s Beside repro.cu, run:",
                           bundle->sources.count ? "folder" : "repro.cu",
                           *bundle->libraries ? " and the libraries on its build line" : "",
                           bundle->has_fix ? text_of("With -DFIXED it has the %s.", remedy(bug))
                                           : text_of("No %s is known yet.", remedy(bug))));
    struct strings commands = {0};
    for (size_t i = 0; i < bundle->commands.count; i++)
        APPEND(commands, anonymous(bundle->commands.items[i]));
    page_verbatim(page, commands);
    page_paragraph(page, PLAIN,
                   "It makes 3 direct calls and 30 graph replays, or as many as its argument says, "
                   "and exits with 1 if any row is wrong.");
    if (bug->assignments.count)
        page_paragraph(
            page, PLAIN,
            text_of("The end of repro.cu makes these settings: %s.", join(bug->assignments, " ")));
}

static void print_files(struct page *page, const struct entry *bug, const struct bundle *bundle)
{
    page_paragraph(page, PLAIN, "repro.cu includes these from " SOURCES_FOLDER "/:");
    struct grid grid = grid_with("Path|Holds");
    grid_row(&grid, PLAIN, bug_file("repros", bug->name, "step.cu"));
    grid_cell(&grid, PLAIN, "the kernels and the host code that go wrong; start here");
    if (bundle->has_fix) {
        grid_row(&grid, PLAIN, bug_file("fixed", bug->name, "step.cu"));
        grid_cell(&grid, PLAIN, text_of("the same, with the %s", remedy(bug)));
    }
    grid_row(&grid, PLAIN, bug_file("repros", bug->name, "main.c"));
    grid_cell(&grid, PLAIN, "the inputs, and what each row must hold");
    grid_row(&grid, PLAIN, "common/");
    grid_cell(&grid, PLAIN, "main(), the buffers and the comparison of rows, from wrongrows");
    page_grid(page, &grid);
}

static const char *observation(const struct result *result)
{
    if (!is_ok(result))
        return reason_of(result);
    if (!went_wrong(result))
        return text_of("no wrong row in %s", counted(trials_of(result), "trial"));
    const long padding = result->wrong_padding_rows;
    return text_of("wrong valid rows in %ld of %ld direct calls and %ld of %ld replays%s. The "
                   "first wrong trial was number %ld, and its wrong rows: %s",
                   result->direct_wrong, result->direct_trials, result->replay_wrong,
                   result->replay_trials,
                   padding ? text_of(", and %s in all", counted(padding, "wrong padding row")) : "",
                   result->first_wrong_trial, row_ranges(result->rows, ROWS_WIDTH));
}

static const char *model_warning(const char *no_gpu)
{
    return text_of("%s, so nothing here was measured on hardware. All results are from the CPU "
                   "model of wrongrows. They are not evidence about any GPU: run repro.cu on one "
                   "before you send this.",
                   no_gpu ? text_of("There was no GPU (%s)", anonymous(no_gpu))
                          : "No GPU was used");
}

/* An exact check is the rule, and so goes unsaid. */
static void print_checks(struct page *page, struct results results)
{
    struct strings checks = {0};
    for (size_t i = 0; i < results.count; i++)
        if (*results.items[i].check && !same(results.items[i].check, "exact"))
            add_once(&checks, text_of("The check of %s is %s.", results.items[i].case_name,
                                      results.items[i].check));
    page_items(page, checks);
}

/* A few of the first wrong rows whose content has a name. Bare values tell a reader nothing. */
static void print_explanation(struct page *page, struct results results)
{
    for (size_t i = 0; i < results.count; i++) {
        const struct strings all = split(results.items[i].explanation, '\n');
        struct strings lines = {0};
        for (size_t n = 0; n < all.count && lines.count < EXPLAINED_ROWS; n++)
            if (starts_with(all.items[n], "row ") && !strstr(all.items[n], " 0x"))
                APPEND(lines, all.items[n]);
        if (!lines.count)
            continue;
        page_paragraph(page, PLAIN,
                       text_of("For example, in trial %ld of %s:",
                               results.items[i].first_wrong_trial, results.items[i].case_name));
        page_verbatim(page, lines);
        return;
    }
}

static void print_pair(struct page *page, const struct entry *bug, struct results results)
{
    page_paragraph(
        page, PLAIN,
        "These results are from the same sources and settings, as wrongrows built them:");
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        const bool fixed = result->variant == VARIANT_FIXED;
        if (!lacks_jit(result))
            page_item(page, text_of("%s, %s%s: %s.", machine_name(result), result->case_name,
                                    fixed ? text_of(", with the %s", remedy(bug)) : "",
                                    observation(result)));
    }
    print_checks(page, results);
    print_explanation(page, results);
}

static void print_run(struct page *page, const struct bundle_run *run)
{
    struct strings lines = {0};
    for (size_t i = 0; i < run->transcript.count; i++)
        APPEND(lines, anonymous(run->transcript.items[i]));
    page_paragraph(page, PLAIN, anonymous(bundle_run_summary(run)));
    if (lines.count)
        page_verbatim(page, lines);
}

static void print_environment(struct page *page, const struct bundle *bundle, struct runs runs,
                              const struct bundle_run *run)
{
    static const char *const columns[][2] = {{"driver", "Driver"},
                                             {"libcuda", "libcuda"},
                                             {"runtime", "CUDA runtime"},
                                             {"compiler", "Compiler"},
                                             {"environment", "Variables that affect timing"},
                                             {"settings", "Settings"},
                                             {"date", "Date"}};
    for (size_t r = 0; r < runs.count; r++) {
        const struct result *first = runs.items[r].first;
        page_item(page,
                  text_of("GPU: %s", on_model(first) ? "none (CPU model)" : machine_name(first)));
        for (size_t i = 0; i < LENGTH(columns); i++) {
            const char *value = column_text(first, columns[i][0]);
            const bool applies = bundle->sources.count || !same(columns[i][0], "settings");
            if (*value && applies)
                page_item(page, joined(columns[i][1], ": ", value));
        }
    }
    if (bundle->is_twin && run->transcript.count)
        page_item(page, "GPU, PyTorch and CUDA: as in the output above");
    if (run->driver)
        page_item(page, joined("Driver", ": ", run->driver));
    struct utsname system; /* not its release: a home-built kernel's can name its builder */
    if (uname(&system) >= 0)
        page_item(page, text_of("System: %s %s", system.sysname, system.machine));
    page_item(page, text_of("Made by: wrongrows %s (commit %s)", kit_version, kit_commit));
}

const char *bundle_report(const struct entry *bug, const struct bundle *bundle,
                          struct execution execution, const struct bundle_run *run)
{
    struct results results = {0};
    results_extend(&results, execution.results);
    for (size_t i = 0; i < results.count; i++)
        if (!lacks_jit(&results.items[i]))
            results.items[i].note = anonymous(results.items[i].note);

    struct capture capture;
    struct page page = {.out = capture_begin(&capture), .markdown = true, .started = true};
    fprintf(page.out, "# %s\n", markdown_escaped(joined(bug->name, ": ", bug->summary)));
    if (is_platform(bug))
        page_paragraph(&page, PLAIN,
                       "For the vendor: we suspect a fault of the CUDA driver or compiler. Please "
                       "confirm it and name a version that has it fixed, or point to the "
                       "documented rule that this program breaks.");
    page_section(&page, "Summary");
    print_summary(&page, bug, bundle);
    page_section(&page, "To reproduce");
    if (bundle->is_twin)
        print_twin_reproduction(&page, bundle);
    else
        print_reproduction(&page, bug, bundle);
    if (bundle->sources.count)
        print_files(&page, bug, bundle);
    page_section(&page, "Expected");
    page_paragraph(&page, PLAIN,
                   "In every trial, each row holds what the host computed for it, or else a CUDA "
                   "call reports an error.");
    page_section(&page, "Observed");
    const bool has_results = bundle->sources.count || run->transcript.count;
    if (has_results && any_result(results, on_model))
        page_paragraph(&page, PLAIN, model_warning(execution.no_gpu));
    print_run(&page, run);
    if (bundle->sources.count)
        print_pair(&page, bug, results);
    else if (!run->transcript.count)
        page_paragraph(&page, PLAIN,
                       "So there is no result yet. Run the commands above on a GPU, and paste "
                       "their output here.");
    page_section(&page, "Environment");
    print_environment(&page, bundle, runs_of(results), run);
    return capture_end(&capture);
}
