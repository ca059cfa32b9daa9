/* The report on a terminal. */
#include "report.h"

#include <inttypes.h>

enum { MAX_SHOWN = 10, MAX_POSSIBLE_SHOWN = 5, MAX_NOTES = 10 };

static void say(FILE *out, const char *lead, const char *text)
{
    fprintf(out, "%s%s\n", lead, printable(text));
}

static void print_findings(const struct report *report, FILE *out)
{
    long shown = 0, possible = 0;
    for (size_t i = 0;
         i < report->findings.count && shown < MAX_SHOWN && possible < MAX_POSSIBLE_SHOWN; i++) {
        if (!is_shown(&report->findings.items[i]))
            continue;
        report_print_finding(report, &report->findings.items[i], out);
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
    size_t shown = 0;
    for (int kind = NOTE_LOST; kind >= NOTE_UNSEEN; kind--)
        for (size_t i = 0; i < analysis->notes.count && shown < MAX_NOTES; i++)
            if ((int)analysis->notes.items[i].kind == kind) {
                say(out, "wrongrows: ", note_text(&analysis->notes.items[i]));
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

/* "3 of 8", or "all 8", before a noun. */
static const char *share_of(uint64_t part, uint64_t whole)
{
    return part == whole && whole > 2 ? "all" : text_of("%" PRIu64 " of", part);
}

static const char *what_was_traced(const struct report *report)
{
    const struct coverage *coverage = &report->analysis.coverage;
    if (report->recording->processes.count == 0)
        return "No process used CUDA.";
    struct strings traced = {0}, sentences = {0};
    if (coverage->launches)
        APPEND(traced, text_of("%s %" PRIu64 " launch%s of %s",
                               share_of(coverage->launches_traced, coverage->launches),
                               coverage->launches, coverage->launches == 1 ? "" : "es",
                               counted((long)coverage->graphs, "graph")));
    if (coverage->direct_kernels)
        APPEND(traced,
               text_of("%s %s", share_of(coverage->direct_kernels_traced, coverage->direct_kernels),
                       counted((long)coverage->direct_kernels,
                               coverage->launches ? "other kernel" : "kernel")));
    if (traced.count)
        APPEND(sentences, text_of("Traced %s.", join(traced, ", and ")));
    if (!coverage->launches)
        APPEND(sentences, "No graph was launched.");
    const struct {
        uint64_t count;
        const char *noun, *state;
    } gaps[] = {{coverage->graphs - coverage->graphs_traced, "graph", "never traced"},
                {coverage->kernels_partly_traced, "kernel", "partly traced"},
                {coverage->opaque, "operation", "not traced"}};
    for (size_t i = 0; i < LENGTH(gaps); i++)
        if (gaps[i].count)
            APPEND(sentences, text_of("%s %s %s.", counted((long)gaps[i].count, gaps[i].noun),
                                      gaps[i].count == 1 ? "was" : "were", gaps[i].state));
    return join(sentences, " ");
}

static const char *what_was_found(const struct report *report)
{
    const bool found_none = report->errors + report->possible + report->ignored == 0;
    if (found_none && report->analysis.coverage.nothing_audited)
        return "nothing was audited";
    struct strings counts =
        STRINGS(report->errors ? counted(report->errors, "error") : "no errors");
    if (found_none && !report->analysis.coverage.complete)
        counts.items[0] = "no errors in what was traced";
    if (report->possible)
        APPEND(counts, text_of("%ld possible", report->possible));
    if (report->ignored)
        APPEND(counts, text_of("%ld ignored", report->ignored));
    if (report->known_issues.count)
        APPEND(counts, counted((long)report->known_issues.count, "known issue"));
    return join(counts, ", ");
}

void report_print(const struct report *report, FILE *out)
{
    print_findings(report, out);
    print_known_issues(report, out);
    print_notes(&report->analysis, out);
    if (report->comparison)
        print_comparison(report->comparison, out);
    fprintf(out, "wrongrows: %s. %s\n", what_was_found(report), what_was_traced(report));
    if (report->analysis.coverage.nothing_audited)
        fputs("wrongrows: `wrongrows doctor` tests whether the audit works on this machine.\n",
              out);
}
