/* One finding on a terminal. */
#include "audit/recording/names.h"
#include "excerpt.h"
#include "report.h"
#include "system/page.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_CALLERS = 3, MOST_WAITS = 3, MOST_MERGED = 4, MOST_BYTES = 500 };

/* As a terminal's SGR codes. */
#define RED "1;31"
#define YELLOW "1;33"
#define BLUE "1;34"
#define CYAN "1;36"
#define BOLD "1"

struct printer {
    const struct report *report;
    const struct finding *finding;
    FILE *out;
    bool colour;
};

/* All is printed through this, so no text of the user's can steer the terminal or flood it. */
static void put(const struct printer *printer, const char *colour, const char *text)
{
    text = printable(clipped(text, MOST_BYTES));
    if (colour && printer->colour)
        fprintf(printer->out, "\033[%sm%s\033[0m", colour, text);
    else
        fputs(text, printer->out);
}

static void put_line(const struct printer *printer, int indent, const char *colour,
                     const char *label, const char *text)
{
    fprintf(printer->out, "%*s", indent, "");
    put(printer, colour, label);
    put(printer, NULL, text);
    fputc('\n', printer->out);
}

static void put_remark(const struct printer *printer, const char *label, const char *text)
{
    put_line(printer, 2, CYAN, text_of("%s: ", label), text);
}

static void print_heading(const struct printer *printer, const struct reported *reported)
{
    put(printer, NULL, "wrongrows: ");
    put(printer, printer->finding->level == LEVEL_ERROR ? RED : YELLOW,
        text_of("%s: %s:", level_word(printer->finding->level), kind_word(printer->finding->kind)));
    put(printer, BOLD, text_of(" %s", reported->message));
    if (printer->report->findings.count > 1 && !printer->report->recording->unfinished)
        put(printer, NULL, text_of(" (finding %zu)", reported->number));
    fputc('\n', printer->out);
}

/* The folder is left out if it was just shown, and so is the one that holds Python's packages. */
static const char *caller_text(const char *caller, const char *callee)
{
    const size_t folder = (size_t)(file_and_line(caller) - caller);
    const bool same_folder =
        folder == (size_t)(file_and_line(callee) - callee) && strncmp(caller, callee, folder) == 0;
    if (same_folder)
        return file_and_line(caller);
    const char *packages = strstr(caller, "/site-packages/");
    return packages ? strchr(packages + 1, '/') + 1 : short_location(caller);
}

static void print_excerpt(const struct printer *printer, const char *location)
{
    const struct excerpt excerpt = excerpt_at(location);
    for (size_t i = 0; i < excerpt.lines.count; i++)
        put_line(printer, 5, BLUE, "|",
                 *excerpt.lines.items[i] ? text_of("  %s", excerpt.lines.items[i]) : "");
    const time_t recorded = printer->report->recorded;
    if (excerpt.lines.count && recorded && excerpt.modified > recorded)
        put_line(printer, 8, NULL, "", "(the file has changed, so this may be another line)");
}

/* `verb` is such as "captured at". */
static void print_source(const struct printer *printer, const char *verb, const char *location,
                         struct strings callers, size_t most_callers)
{
    if (!*location)
        return;
    put_line(printer, 4, BLUE, "--> ", text_of("%s %s", verb, short_location(location)));
    print_excerpt(printer, location);
    for (size_t i = 0; i < callers.count && i < most_callers; i++)
        put_line(printer, 8, NULL, "called from ",
                 caller_text(callers.items[i], i ? callers.items[i - 1] : location));
}

static void print_side_source(const struct printer *printer, const char *verb, uint32_t location)
{
    const struct process *process = printer->finding->process;
    print_source(printer, verb, process->texts.items[location], callers_of(process, location), 1);
}

static void print_participant(const struct printer *printer, const struct participant *participant)
{
    const char *position = participant_position(printer->finding->process, participant);
    put_line(printer, 2, BOLD, participant_action(participant),
             *position ? text_of(" (%s)", position) : "");
    print_source(printer, origin_verb(participant), participant->location, participant->callers,
                 MOST_CALLERS);
    const struct surroundings around = surroundings_of(printer->finding->process, participant);
    if (around.range)
        put_line(printer, 8, NULL, "in NVTX range ", around.range);
    if (around.launch_range)
        put_line(printer, 8, NULL, "replayed in NVTX range ", around.launch_range);
    print_side_source(printer, "defined at", around.definition);
}

/* The tensor shows its own release. */
static bool is_only_a_release(const struct finding *finding, const struct participant *participant)
{
    return finding->kind == FINDING_DEAD && participant != &finding->participants[0] &&
           participant->role == ROLE_FREES;
}

static void print_tensors(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    for (size_t i = 0; i < LENGTH(finding->tensors) && finding->tensors[i]; i++) {
        const struct tensor *tensor = finding->tensors[i];
        put_line(printer, 2, BOLD, tensor_title(finding, i),
                 text_of(" (%s)", size_text(size_of(tensor))));
        print_side_source(printer, "made at", tensor->made.location);
        if (release_matters(finding, i))
            print_side_source(printer, "released at", tensor->released.location);
    }
}

static const char *brief_site(const struct participant *participant)
{
    return *participant->location ? file_and_line(participant->location)
                                  : short_name(participant->name);
}

static const char *brief_sites(const struct finding *finding)
{
    const char *sites = brief_site(&finding->participants[0]);
    if (finding->kind != FINDING_DEAD && finding->participant_count > 1)
        sites = text_of("%s and %s", sites, brief_site(&finding->participants[1]));
    return sites;
}

/* Findings get their numbers only when the program has ended. */
static const char *brief_finding(const struct report *report, const struct reported *reported)
{
    const char *sites = brief_sites(&reported->finding);
    if (report->recording->unfinished)
        return sites;
    return text_of("finding %zu: %s%s", reported->number, sites,
                   reported->also_needs
                       ? text_of(", with the wait of finding %zu", reported->also_needs)
                       : "");
}

static void print_merged(const struct printer *printer, const struct reported *reported)
{
    const size_t count = reported->merged.count;
    if (!count)
        return;
    put_remark(printer, "also", merged_text(reported));
    for (size_t i = 0; i < count && i < MOST_MERGED; i++)
        put_line(printer, 4, NULL, "", brief_finding(printer->report, reported->merged.items[i]));
    if (count > MOST_MERGED)
        put_line(printer, 4, NULL, "",
                 text_of("and %zu more; --json FILE lists them all", count - MOST_MERGED));
}

static void print_tests(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    struct strings tests = {0};
    for (size_t i = 0; i < finding->participant_count; i++) {
        const char *test = surroundings_of(finding->process, &finding->participants[i]).test;
        if (test)
            add_once(&tests, test);
    }
    for (size_t i = 0; i < tests.count; i++)
        put_remark(printer, "test", tests.items[i]);
}

static bool is_quoted_above(const struct finding *finding, const char *location)
{
    for (size_t i = 0; i < finding->participant_count; i++)
        if (same(finding->participants[i].location, location))
            return true;
    return false;
}

static void print_waits(const struct printer *printer, struct waits waits)
{
    for (size_t i = 0; i < waits.count && i < MOST_WAITS; i++) {
        put_remark(printer, "missing wait", wait_text(&waits.items[i]));
        if (source_line_of(waits.items[i].before).path &&
            !is_quoted_above(printer->finding, waits.items[i].before))
            print_source(printer, "at", waits.items[i].before, (struct strings){0}, 0);
    }
    if (waits.count > MOST_WAITS)
        put_remark(printer, "missing wait",
                   text_of("%zu more; --json FILE lists them all", waits.count - MOST_WAITS));
}

static void print_how_often(const struct printer *printer)
{
    const struct finding *finding = printer->finding;
    const char *owners = finding_owners(printer->report, finding);
    if (owners)
        put_remark(printer, "note", text_of("in %s", owners));
    if (finding->count > 1)
        put_remark(printer, "note", text_of("this happened %" PRIu64 " times", finding->count));
}

/* Of an error that was printed while the program ran, only what may have changed since. */
static void print_reminder(const struct printer *printer, const struct reported *reported)
{
    put_remark(printer, "shown above", brief_sites(printer->finding));
    print_how_often(printer);
    print_merged(printer, reported);
    fputc('\n', printer->out);
}

static void print_remarks(const struct printer *printer, const struct reported *reported)
{
    const struct finding *finding = printer->finding;
    print_tests(printer);
    print_how_often(printer);
    if (reported->effect)
        put_remark(printer, "effect", reported->effect);
    if (finding->doubt)
        put_remark(printer, "only possible", finding->doubt);
    print_waits(printer, waits_to_show(reported));
    print_merged(printer, reported);
}

static void print_advice(const struct printer *printer, struct advice advice)
{
    for (size_t i = 0; i < advice.count; i++) {
        const struct strings lines = wrap(help_text(advice, i), PAGE_WIDTH - 10);
        put_remark(printer, "help", lines.items[0]);
        for (size_t j = 1; j < lines.count; j++)
            put_line(printer, 8, NULL, "", lines.items[j]);
        if (advice.lessons[i]->bug)
            put_remark(printer, "see", text_of("wrongrows show %s --fix", advice.lessons[i]->bug));
    }
}

void report_print_finding(const struct report *report, const struct reported *reported, FILE *out)
{
    const struct finding *finding = &reported->finding;
    const struct printer printer = {report, finding, out, page_on(out, false).colour};
    print_heading(&printer, reported);
    if (reported->was_printed) {
        print_reminder(&printer, reported);
        return;
    }
    for (size_t i = 0; i < finding->participant_count; i++)
        if (!is_only_a_release(finding, &finding->participants[i]))
            print_participant(&printer, &finding->participants[i]);
    print_tensors(&printer);
    print_remarks(&printer, reported);
    print_advice(&printer, reported->advice);
    fputc('\n', out);
}
