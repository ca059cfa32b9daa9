#include "audited.h"

/* A program's run under a collector of its own. */
struct collected_run {
    struct child *child;
    struct collector collector;
};

static const struct entry *entry_for(struct bugs bugs, const struct result *result)
{
    const struct entry *bug = bugs.items;
    while (!same(bug->name, result->bug))
        bug++;
    return bug;
}

/* The instruments stay off, since they do work of their own on the device. */
static struct run_options plain_options(const struct run_options *given)
{
    struct run_options options = *given;
    options.trials.explain = options.trials.canary = options.trials.differential = false;
    options.trials.dot = NULL;
    if (!options.trials.schedule)
        options.trials.schedule = AUDIT_SCHEDULE;
    return options;
}

static struct collected_run prepare_run(struct child *child, const struct entry *bug,
                                        const struct result *result, struct run_options options,
                                        struct trace_options trace, bool values)
{
    const struct collector collector = collector_to_audit(result->backend, trace, values);
    const struct job job = job_behind(result, bug, &options);
    const size_t index = index_of(job.jit ? bug->jit_cases : bug->cases, result->case_name);
    *child = job_child(&job);
    child->title = text_of("auditing %s", child->title);
    child->environment = collector.environment;
    extend(&child->environment, options.environment);
    APPEND(child->environment, "WRONGROWS_CANARY");
    add_option(&child->command, "--case", text_of("%zu", index + 1));
    return (struct collected_run){child, collector};
}

static const char *finish(const struct collected_run *run, struct recording *recording)
{
    const struct child *child = run->child;
    if (child->failure || child->exit_code > EXIT_WRONG_ROWS)
        return text_of("under the audit the program %s", child_ending(child));
    return collector_finish(&run->collector, recording);
}

static const char *shortfall(const struct report *report)
{
    if (report_exit_code(report) != EXIT_ERROR)
        return NULL;
    if (report->analysis.coverage.lost)
        return "the collector lost data";
    return report->analysis.coverage.nothing_audited
               ? "nothing was audited"
               : "nothing could be compared with a direct call";
}

static void conclude(struct audited *audited, const struct collected_run *runs, bool against)
{
    struct recording *recordings = allocate(2, sizeof *recordings);
    for (size_t i = 0; i < runs->child->command.count; i++)
        if (!is_one_of(runs->child->command.items[i], "--csv --progress"))
            APPEND(audited->command, runs->child->command.items[i]);
    audited->fault = finish(&runs[0], &recordings[0]);
    if (!audited->fault && against)
        audited->fault = finish(&runs[1], &recordings[1]);
    if (audited->fault)
        return;
    audited->report =
        report_of(&recordings[0], against ? &recordings[1] : NULL, (struct ignores){0});
    audited->fault = shortfall(&audited->report);
}

struct audits audit_results(struct bugs bugs, struct results results,
                            const struct run_options *options, struct trace_options trace,
                            bool against)
{
    struct run_options audited = plain_options(options), direct = audited;
    if (against) {
        audited.trials.direct = direct.trials.replays = 0;
        direct.trials.direct = audited.trials.replays;
    }
    const size_t each = against ? 2 : 1;
    struct child *children = allocate(results.count, each * sizeof *children);
    struct collected_run *runs = allocate(results.count, each * sizeof *runs);
    struct audits audits = {0};
    size_t at_once = core_count();
    for (const struct result *result = results.items; result < results.items + results.count;
         result++) {
        if (!is_ok(result))
            continue;
        const size_t first = audits.count * each;
        for (size_t i = 0; i < each; i++)
            runs[first + i] = prepare_run(&children[first + i], entry_for(bugs, result), result,
                                          i ? direct : audited, trace, against);
        APPEND(audits, (struct audited){.result = result});
        at_once = on_model(result) ? at_once : 1;
    }
    children_run(children, audits.count * each, at_once);
    for (size_t i = 0; i < audits.count; i++)
        conclude(&audits.items[i], &runs[i * each], against);
    return audits;
}

const struct reported *first_error(const struct audited *audited)
{
    return audited->report.errors ? &audited->report.findings.items[0] : NULL;
}
