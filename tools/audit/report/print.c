/* The report on a terminal. */
#include "audit/recording/names.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_SHOWN = 10, MAX_POSSIBLE_SHOWN = 5, MAX_NOTES = 10, MAX_ALIGNED = 60, MAX_CALLERS = 3 };

static void say(FILE *out, const char *lead, const char *text)
{
    fprintf(out, "%s%s\n", lead, printable(text));
}

static void print_participants(const struct finding *finding, FILE *out)
{
    enum { COLUMNS = 4 };
    const char *cells[LENGTH(finding->participants)][COLUMNS];
    size_t widths[COLUMNS] = {0};
    for (size_t i = 0; i < finding->participant_count; i++) {
        const struct participant *participant = &finding->participants[i];
        const char *const row[COLUMNS] = {
            role_word(participant->role), short_name(participant->name),
            participant_position(finding->process, participant), participant_origin(participant)};
        for (size_t j = 0; j < COLUMNS; j++) {
            const size_t width = text_width(cells[i][j] = printable(row[j]));
            if (width > widths[j] && width <= MAX_ALIGNED)
                widths[j] = width;
        }
    }
    for (size_t i = 0; i < finding->participant_count; i++) {
        size_t gap = 2;
        for (size_t j = 0; j < COLUMNS; j++) {
            const size_t width = text_width(cells[i][j]);
            if (width) {
                fprintf(out, "%*s%s", (int)gap, "", cells[i][j]);
                gap = 0;
            }
            if (width || widths[j])
                gap += 2 + (widths[j] > width ? widths[j] - width : 0);
        }
        fputc('\n', out);
        const struct strings callers = finding->participants[i].callers;
        for (size_t j = 0; j < callers.count && j < MAX_CALLERS; j++)
            say(out, "      called from ", short_location(callers.items[j]));
    }
}

/* Such as ", made at serve.py:21", or "" if that is not known. */
static const char *clause_at(const char *what, const struct process *process, uint32_t location)
{
    return location ? text_of(", %s at %s", what, short_location(process->texts.items[location]))
                    : "";
}

static void print_tensors(const struct finding *finding, FILE *out)
{
    const struct process *process = finding->process;
    const bool is_stale = finding->kind == FINDING_STALE;
    const char *const leads[] = {is_stale ? "The old tensor" : "The tensor",
                                 is_stale ? "The new data is in another"
                                          : "Its bytes are now in another"};
    for (size_t i = 0; i < LENGTH(finding->tensors) && finding->tensors[i]; i++) {
        const struct tensor *tensor = finding->tensors[i];
        /* The release of any other comes later, and is no part of the mistake. */
        const bool release_matters = i == 0 && (is_stale || finding->kind == FINDING_DEAD);
        say(out, "  ",
            text_of(
                "%s: %s%s%s.", leads[i], counted((long)size_of(tensor), "byte"),
                clause_at("made", process, tensor->made.location),
                clause_at("released", process, release_matters ? tensor->released.location : 0)));
    }
}

static void print_finding(const struct report *report, size_t index, struct strings *bugs,
                          FILE *out)
{
    const struct reported *reported = &report->findings.items[index];
    const struct finding *finding = &reported->finding;
    const char *number = report->findings.count > 1 ? text_of(" (finding %zu)", index + 1) : "";
    say(out, "wrongrows: ",
        text_of("%s: %s: %s%s", level_word(finding->level), kind_word(finding->kind),
                reported->message, number));
    print_participants(finding, out);
    print_tensors(finding, out);
    if (finding_owners(report, finding))
        say(out, "  ", text_of("In %s.", finding_owners(report, finding)));
    if (reported->effect)
        say(out, "  ", reported->effect);
    if (finding->doubt)
        say(out, "  ", text_of("Only possible: %s.", finding->doubt));
    if (reported->bug && !contains(*bugs, reported->bug)) {
        APPEND(*bugs, reported->bug);
        fprintf(out, "  A mistake of this kind, and its fix: wrongrows show %s --fix\n",
                reported->bug);
    }
}

static void print_findings(const struct report *report, FILE *out)
{
    struct strings bugs = {0};
    long shown = 0, possible = 0;
    for (size_t i = 0;
         i < report->findings.count && shown < MAX_SHOWN && possible < MAX_POSSIBLE_SHOWN; i++) {
        if (report->findings.items[i].ignored)
            continue;
        print_finding(report, i, &bugs, out);
        shown++;
        possible += report->findings.items[i].finding.level == LEVEL_POSSIBLE;
    }
    if (shown < report->errors + report->possible)
        fprintf(out, "wrongrows: %ld more not shown; --json FILE lists them all\n",
                report->errors + report->possible - shown);
}

static void print_known_issues(const struct report *report, FILE *out)
{
    for (size_t i = 0; i < report->known_issues.count; i++) {
        const struct known_issue *issue = &report->known_issues.items[i];
        say(out, "wrongrows: note: known issue: ", issue->name);
        say(out, "  ", issue->problem);
        say(out, "  Workaround: ", issue->workaround);
    }
}

/* Lost data decides the exit code, so it is never crowded out. */
static void print_notes(const struct analysis *analysis, FILE *out)
{
    static const char *const leads[] = {[NOTE_UNSEEN] = "wrongrows: not traced: ",
                                        [NOTE_UNFOLLOWED] = "wrongrows: unknown order: ",
                                        [NOTE_LOST] = "wrongrows: lost: "};
    size_t shown = 0;
    for (int kind = NOTE_LOST; kind >= NOTE_UNSEEN; kind--)
        for (size_t i = 0; i < analysis->notes.count && shown < MAX_NOTES; i++)
            if ((int)analysis->notes.items[i].kind == kind) {
                say(out, leads[kind], analysis->notes.items[i].text);
                shown++;
            }
    if (shown < analysis->notes.count)
        fprintf(out, "wrongrows: %zu more such gaps; --json FILE lists them all\n",
                analysis->notes.count - shown);
}

static void print_comparison(const struct comparison *comparison, FILE *out)
{
    for (size_t i = 0; i < comparison->notes.count; i++)
        say(out, "wrongrows: --against: ", comparison->notes.items[i]);
    if (comparison->refusal)
        say(out, "wrongrows: --against compared nothing: ", comparison->refusal);
    else
        fprintf(out,
                "wrongrows: --against paired %" PRIu64 " of %s with the eager run's; %" PRIu64
                " of %s differed.\n",
                comparison->nodes_paired, counted((long)comparison->nodes, "replayed operation"),
                comparison->read_backs_differing,
                counted((long)comparison->read_backs, "read-back"));
}

static const char *what_was_traced(const struct report *report)
{
    const struct coverage *coverage = &report->analysis.coverage;
    if (report->recording->processes.count == 0)
        return "No process used CUDA";
    const char *traced = "no launch of a graph";
    if (coverage->launches)
        traced = text_of("%" PRIu64 " of %" PRIu64 " launch%s of %s", coverage->launches_traced,
                         coverage->launches, coverage->launches == 1 ? "" : "es",
                         counted((long)coverage->graphs, "graph"));
    if (coverage->graphs_traced < coverage->graphs && coverage->graphs_traced)
        traced = text_of("%s, with %s never traced", traced,
                         counted((long)(coverage->graphs - coverage->graphs_traced), "graph"));
    if (coverage->direct_kernels)
        traced = text_of("%s, and %" PRIu64 " of %s", traced, coverage->direct_kernels_traced,
                         counted((long)coverage->direct_kernels, "direct kernel"));
    traced = text_of("Traced %s; %s partly traced", traced,
                     counted((long)coverage->kernels_partly_traced, "kernel"));
    return coverage->opaque ? text_of("%s, and %s not traced", traced,
                                      counted((long)coverage->opaque, "operation"))
                            : traced;
}

void report_print(const struct report *report, FILE *out)
{
    print_findings(report, out);
    print_known_issues(report, out);
    print_notes(&report->analysis, out);
    if (report->comparison)
        print_comparison(report->comparison, out);
    const char *counts =
        text_of("%s, %ld possible", counted(report->errors, "error"), report->possible);
    if (report->ignored)
        counts = text_of("%s, %ld ignored", counts, report->ignored);
    if (report->known_issues.count)
        counts =
            text_of("%s, %s", counts, counted((long)report->known_issues.count, "known issue"));
    const bool found_none = report->errors + report->possible + report->ignored == 0;
    if (found_none && report->analysis.coverage.nothing_audited)
        counts = "nothing was audited";
    else if (found_none && !report->analysis.coverage.complete)
        counts = text_of("%s in what was traced", counts);
    fprintf(out, "wrongrows: %s. %s.\n", counts, what_was_traced(report));
}
