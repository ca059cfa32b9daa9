#include "job.h"

#include "system/files.h"
#include "wrongrows/results/results_reader.h"

struct job job_behind(const struct result *result, const struct entry *bug,
                      const struct run_options *options)
{
    return (struct job){.bug = bug,
                        .options = options,
                        .backend = result->backend,
                        .variant = result->variant,
                        .device = on_model(result) ? NO_NUMBER : result->device,
                        .jit = jit_of(result) == JIT_FORCED};
}

const char *job_program(const struct job *job)
{
    const char *id = job->variant == VARIANT_ATTEMPT ? job->options->attempt : NULL;
    return program_path(job->backend, job->variant, joined(job->bug->name, ".", id ? id : ""));
}

struct strings job_command(const struct job *job)
{
    const struct run_options *options = job->options;
    struct strings command = program_command(job_program(job), job->bug, options);
    if (job->device != NO_NUMBER)
        add_option(&command, "--device", text_of("%ld", job->device));
    if (job->device == NO_NUMBER && options->trials.schedule)
        add_option(&command, "--schedule", options->trials.schedule);
    if (job->device == NO_NUMBER && options->trials.seed != NO_NUMBER)
        add_option(&command, "--seed", text_of("%ld", options->trials.seed));
    return command;
}

struct child job_child(const struct job *job)
{
    struct child child = {.command = job_command(job),
                          .environment = job->options->environment,
                          .jit = job->jit,
                          .total_seconds = job->options->timeout,
                          .title = text_of("%s, %s", job->bug->name, variant_names[job->variant])};
    extend(&child.command, STRINGS("--csv", "--progress"));
    return child;
}

static struct strings cases_of(const struct job *job)
{
    return job->jit ? job->bug->jit_cases : job->bug->cases;
}

static const char *mismatch(const struct job *job, const struct result *result,
                            const char *case_name)
{
    if (!same(result->bug, job->bug->name) || result->variant != job->variant ||
        result->backend != job->backend)
        return text_of("reported as %s, %s, on the %s", result->bug, variant_names[result->variant],
                       backend_names[result->backend]);
    if (!same(result->case_name, case_name))
        return text_of("reported the case \"%s\" in place of \"%s\"", result->case_name, case_name);
    if (!is_ok(result))
        return *result->note ? NULL : "gave no result and no reason";
    /* Each promise of the survey has its own number of trials. */
    if (!same(job->bug->name, SURVEY) && (result->direct_trials != job->options->trials.direct ||
                                          result->replay_trials != job->options->trials.replays))
        return text_of("ran %ld+%ld trials in place of %ld+%ld", result->direct_trials,
                       result->replay_trials, job->options->trials.direct,
                       job->options->trials.replays);
    if (job->device != NO_NUMBER && (result->device != job->device || !*result->gpu))
        return text_of("did not report running on device %ld", job->device);
    return NULL;
}

static bool is_skip(const struct result *result)
{
    return result->status == STATUS_SKIPPED;
}

static int exit_code_for(struct results results)
{
    if (any_result(results, is_error))
        return EXIT_ERROR;
    if (any_result(results, went_wrong))
        return EXIT_WRONG;
    return any_result(results, is_skip) ? EXIT_SKIPPED : EXIT_CLEAN;
}

/* What is wrong with the program's output or exit code, or NULL. */
static const char *output_fault(const struct job *job, const struct child *child,
                                struct results *results)
{
    if (child->failure)
        return child_ending(child);
    if (!child->out_size)
        return text_of("printed no results and %s", child_ending(child));
    const char *fault = results_parse(child->out, child->out_size, results);
    if (fault)
        return text_of("printed unreadable results (%s) and %s", fault, child_ending(child));
    const struct strings cases = cases_of(job);
    if (results->count != cases.count)
        return text_of("reported %s of %zu", counted((long)results->count, "case"), cases.count);
    for (size_t i = 0; i < cases.count && !fault; i++)
        fault = mismatch(job, &results->items[i], cases.items[i]);
    if (!fault && child->exit_code != exit_code_for(*results))
        fault = text_of("reported results that call for exit code %d, but %s",
                        exit_code_for(*results), child_ending(child));
    return fault;
}

static struct result error_result(const struct job *job, const char *case_name, const char *note)
{
    const struct entry *bug = job->bug;
    struct result result = result_blank();
    result.bug = bug->name;
    result.case_name = case_name;
    result.variant = job->variant;
    result.family = bug->family;
    result.kind = bug->kind;
    result.race = bug->race;
    result.backend = job->backend;
    for (size_t i = 0; i < bug->settings.count; i++) {
        const struct entry_setting *setting = &bug->settings.items[i];
        result.settings = joined(result.settings, " ", joined(setting->name, "=", setting->value));
    }
    result_make_error(&result, note);
    return result;
}

/* Why the program gave no results that can be believed, or NULL if it did. */
static const char *why_no_results(const struct job *job, const struct child *child,
                                  struct results *results)
{
    if (job->bug->fault)
        return job->bug->fault;
    if (child->start_error && !file_exists(job_program(job)))
        return PROGRAM_MISSING;
    const char *fault = output_fault(job, child, results);
    return fault ? text_of("the program %s", fault) : NULL;
}

bool job_results(const struct job *job, const struct child *child, struct results *results)
{
    const char *skip = why_left_out(job_program(job));
    const char *note = skip ? skip : why_no_results(job, child, results);
    const struct strings cases = cases_of(job);
    if (note)
        *results = (struct results){0};
    for (size_t i = 0; i < cases.count; i++) {
        if (note)
            APPEND(*results, error_result(job, cases.items[i], note));
        if (skip)
            results->items[i].status = STATUS_SKIPPED;
        results->items[i].jit = !job->bug->jit ? "no" : job->jit ? "forced" : "off";
    }
    return !note;
}
