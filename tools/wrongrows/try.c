/*
 * `wrongrows try`: decides whether a user's step, the attempt, fixes a bug. One clean run proves
 * little, so a clean attempt runs again: without its graph, under other schedules, under the
 * audit, with no wait between steps, and with the bug's rechecks. The first failure ends the runs.
 * docs/commands.md lists them.
 */
#include "attempt/pacing.h"
#include "audit/recording/names.h"
#include "command.h"
#include "system/files.h"
#include "wrongrows/reports/details.h"
#include "wrongrows/reports/layouts.h"
#include "wrongrows/run/attempt_build.h"
#include "wrongrows/run/audited.h"
#include "wrongrows/run/execute.h"

#include <assert.h>
#include <string.h>

static struct run_options asked = {.trials = DEFAULT_TRIALS};
static enum format format;

static const struct option_rule rules[] = {
    TRIAL_COUNT_RULES(asked.trials),
    SET_RULE(asked.trials),
    INSTRUMENT_RULES(asked.trials),
    MACHINE_RULES(asked),
    STRICT_RULE(asked),
    {"attempt", "ID", "with no FILE: which earlier attempt to judge (the latest)",
     .text = &asked.attempt},
    LABEL_RULE(asked),
    CSV_RULE(asked),
    FORMAT_RULE(format),
};

/* Many short runs meet more orders than a few long ones, and keep the gather to seconds. */
enum { SEEDS = 20, SHORT_DIRECT = 2, SHORT_REPLAYS = 6 };

/* What is known of the attempt. It has passed if there is neither a failure nor a doubt. */
struct attempt {
    struct entry bug;
    struct results results;
    const char *no_gpu; /* why the GPU was wanted and not used, or NULL */
    bool gpu_ran, model_ran;
    bool needs_gpu; /* the model skips the buggy variant too */

    const char *failure;     /* the first one found */
    struct strings repeat;   /* the words of a shell command that shows it again */
    struct strings findings; /* the lines of the audit's report on that failure, or on the doubt */
    const char *doubt;       /* why it cannot pass even if nothing fails */
};

/* Enough for every launch of a short run, though a step may make several. */
#define TRACE_ALL ((struct trace_options){.launches = 100, .skip = NO_NUMBER})

static bool is_attempt(const struct result *result)
{
    return result->variant == VARIANT_ATTEMPT;
}

static bool is_buggy_run(const struct result *result)
{
    return !is_attempt(result) && result->status != STATUS_SKIPPED;
}

static bool is_attempt_run(const struct result *result)
{
    return is_attempt(result) && is_ok(result);
}

static bool shows_the_bug(const struct result *result)
{
    return !is_attempt(result) && went_wrong(result);
}

/* The start of a shell command that has the options' environment. */
static struct strings assignments(const struct run_options *options)
{
    struct strings words = {0};
    for (size_t i = 0; i < options->environment.count; i++)
        if (strchr(options->environment.items[i], '='))
            APPEND(words, options->environment.items[i]);
    return words;
}

/* A command that runs the attempt as it was run for that record. */
static struct strings command_for(const struct entry *bug, const struct result *result,
                                  struct run_options options)
{
    struct strings command = assignments(&options);
    const bool is_paced = command.count > 0;
    options.trials.explain = !options.trials.without_graph && !is_paced;
    const struct job job = job_behind(result, bug, &options);
    const struct strings words = job_command(&job);
    if (job.jit)
        APPEND(command, "CUDA_FORCE_PTX_JIT=1");
    for (size_t i = 0; i < words.count; i++)
        APPEND(command, shell_quoted(words.items[i]));
    return command;
}

static struct run_options briefly(struct run_options options)
{
    struct trial_options *trials = &options.trials;
    trials->direct = trials->direct < SHORT_DIRECT ? trials->direct : SHORT_DIRECT;
    trials->replays = trials->replays < SHORT_REPLAYS ? trials->replays : SHORT_REPLAYS;
    return options;
}

static struct run_options paced(struct run_options options, const char *pacing)
{
    options.trials.explain = options.trials.canary = options.trials.differential = false;
    options.trials.schedule = "late";
    options.environment = STRINGS(joined(PACING_VARIABLE, "=", pacing), "WRONGROWS_CANARY");
    return options;
}

static struct strings lines_of(const struct report *report)
{
    struct capture capture;
    report_print(report, capture_begin(&capture));
    return split(capture_end(&capture), '\n');
}

/* What the audit says of a record with wrong rows. Only an eager run shows a frozen value. */
static struct strings findings_for(struct entry bug, struct result result,
                                   struct run_options options)
{
    options = briefly(options);
    const bool is_paced = assignments(&options).count > 0;
    if (!is_paced)
        options.trials.schedule = AUDIT_SCHEDULE;
    options.trials.seed = NO_NUMBER;
    const bool against = result.direct_wrong == 0 && !is_paced;
    const struct audits audits = audit_results((struct bugs){&bug, 1}, (struct results){&result, 1},
                                               &options, TRACE_ALL, against);
    return first_error(audits.items) ? lines_of(&audits.items->report) : (struct strings){0};
}

static void fail(struct attempt *attempt, const struct result *result, const char *why,
                 struct strings repeat)
{
    attempt->findings = (struct strings){0}; /* of an earlier doubt */
    attempt->failure = text_of("%s on the %s: %s", case_title(result),
                               joined(machine_name(result), ", schedule ", result->schedule), why);
    attempt->repeat = repeat;
}

static void judge(struct attempt *attempt, struct results results, const struct entry *bug,
                  const struct run_options *options)
{
    for (size_t i = 0; i < results.count && !attempt->failure; i++) {
        const struct result *result = &results.items[i];
        if (!is_attempt(result) || lacks_jit(result))
            continue;
        if (went_wrong(result) || is_error(result))
            fail(attempt, result, is_error(result) ? result->note : "it has wrong rows",
                 command_for(bug, result, *options));
        else if (!is_ok(result) && !(on_model(result) && attempt->needs_gpu))
            attempt->doubt =
                text_of("it was skipped on the %s: %s", machine_name(result), result->note);
        if (went_wrong(result) && on_model(result))
            attempt->findings = findings_for(*bug, *result, *options);
    }
}

/* The attempt's record, as it will be shown and saved, for the machine and case of `like`. */
static struct result *kept_result(struct attempt *attempt, const struct result *like)
{
    for (size_t i = 0; i < attempt->results.count; i++) {
        struct result *kept = &attempt->results.items[i];
        if (is_attempt(kept) && same(kept->case_name, like->case_name) &&
            (on_model(like) ? on_model(kept) : !on_model(kept) && kept->device == like->device))
            return kept;
    }
    APPEND(attempt->results, *like);
    return &attempt->results.items[attempt->results.count - 1];
}

static struct results run_attempt(struct entry bug, const struct run_options *options)
{
    return execute((struct bugs){&bug, 1}, RUN_ATTEMPT, options).results;
}

/* Judges a further run, and keeps its records if the attempt fails by it. */
static void judge_further(struct attempt *attempt, struct results results, struct entry bug,
                          const struct run_options *options)
{
    judge(attempt, results, &bug, options);
    for (size_t i = 0; i < results.count && attempt->failure; i++)
        *kept_result(attempt, &results.items[i]) = results.items[i];
}

static void try_again(struct attempt *attempt, struct entry bug, const struct run_options *options)
{
    if (!attempt->failure)
        judge_further(attempt, run_attempt(bug, options), bug, options);
}

/* A step that avoids its graph is kept as an error, so that no table shows it as 0 wrong. */
static void try_without_graph(struct attempt *attempt, struct run_options options)
{
    options.trials.without_graph = true;
    const struct results results = run_attempt(attempt->bug, &options);
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        if (is_ok(result) && result->replay_wrong == 0)
            result_make_error(kept_result(attempt, result),
                              "its replays are right even with the graph's launches left out, so "
                              "it does its work outside the graph");
        else if (!is_ok(result) && !lacks_jit(result))
            result_make_error(kept_result(attempt, result), result->note);
    }
    judge(attempt, attempt->results, &attempt->bug, &options);
}

static void try_other_orders(struct attempt *attempt, struct run_options options)
{
    options.trials.schedule = "in-order";
    try_again(attempt, attempt->bug, &options);
    options = briefly(options);
    options.trials.schedule = "replays";
    try_again(attempt, attempt->bug, &options);
    options.trials.schedule = "random";
    for (options.trials.seed = 1; options.trials.seed <= SEEDS; options.trials.seed++)
        try_again(attempt, attempt->bug, &options);
}

static const char *described(const struct reported *error)
{
    struct strings participants = {0};
    for (size_t i = 0; i < error->finding.participant_count; i++) {
        const struct participant *participant = &error->finding.participants[i];
        APPEND(participants,
               joined(short_name(participant->name), " ", role_word(participant->role)));
    }
    return text_of("the audit has an error, %s: %s (%s)", kind_word(error->finding.kind),
                   error->message, join(participants, ", "));
}

static bool is_race(const struct reported *error)
{
    return error->finding.kind == FINDING_UNORDERED || error->finding.kind == FINDING_HOST;
}

/* A step that is called twice has no new inputs the second time, so only a race counts there. */
static const struct reported *failing_error(const struct audited *audited, bool twice)
{
    for (size_t i = 0; i < audited->report.findings.count; i++) {
        const struct reported *each = &audited->report.findings.items[i];
        if (is_shown_error(each) && (!twice || is_race(each)))
            return each;
    }
    return NULL;
}

static void doubt_possible_races(struct attempt *attempt, const struct report *report)
{
    assert(report->findings.items || !report->findings.count);
    for (size_t i = 0; i < report->findings.count && !attempt->doubt; i++) {
        const struct reported *each = &report->findings.items[i];
        if (each->finding.level == LEVEL_ERROR || !is_race(each))
            continue;
        attempt->doubt = text_of("the audit finds a possible race: %s", each->message);
        attempt->findings = lines_of(report);
    }
}

/* It finds a race that no order of whole threads shows, such as `+=` in place of atomicAdd. */
static void try_under_audit(struct attempt *attempt, struct run_options options)
{
    if (attempt->failure)
        return;
    options = paced(options, PACING_SLOW_ANSWERS);
    struct results attempts = {0};
    for (size_t i = 0; i < attempt->results.count; i++)
        if (is_attempt(&attempt->results.items[i]) && on_model(&attempt->results.items[i]))
            APPEND(attempts, attempt->results.items[i]);
    const struct audits audits =
        audit_results((struct bugs){&attempt->bug, 1}, attempts, &options, TRACE_ALL, false);
    for (size_t i = 0; i < audits.count && !attempt->failure; i++) {
        const struct audited *audited = &audits.items[i];
        const struct reported *error = failing_error(audited, options.trials.twice);
        if (audited->fault && !attempt->doubt)
            attempt->doubt =
                text_of("%s could not be audited: %s",
                        options.trials.twice ? "two steps back to back" : "it", audited->fault);
        if (!error) {
            doubt_possible_races(attempt, &audited->report);
            continue;
        }
        struct strings repeat = assignments(&options);
        APPEND(repeat, shell_quoted(home_path("wrongrows")));
        extend(&repeat,
               split(text_of("audit --backend model --launches %ld", TRACE_ALL.launches), ' '));
        for (size_t word = 0; word < audited->command.count; word++)
            APPEND(repeat, shell_quoted(audited->command.items[word]));
        struct result *kept = kept_result(attempt, audited->result);
        result_make_error(kept, described(error));
        kept->schedule = options.trials.schedule;
        fail(attempt, kept, described(error), repeat);
        attempt->findings = lines_of(&audited->report);
    }
}

/* Both calls have the same inputs, so only the audit can see one overtake the other. */
static void try_two_steps(struct attempt *attempt, struct run_options options)
{
    if (attempt->failure)
        return;
    options.trials.twice = true;
    options.trials.direct = 0;
    options.trials.replays = 2; /* the first has a capture, which may wait */
    try_under_audit(attempt, options);
    if (attempt->failure)
        attempt->failure = text_of("%s. It races with the next step, when the two run back to back",
                                   attempt->failure);
}

/* attempt/host_ahead.c says what this finds, and why it cannot judge every step. */
static void try_with_host_ahead(struct attempt *attempt, struct entry bug,
                                struct run_options options)
{
    if (attempt->failure)
        return;
    const struct run_options ahead = paced(options, PACING_HOST_AHEAD);
    const struct run_options spoilt = paced(options, PACING_SPOILT_INPUTS);
    const struct results results = run_attempt(bug, &ahead);
    if (any_result(results, went_wrong) || any_result(results, is_error)) {
        try_again(attempt, bug, &options); /* it may fail with the usual waits too */
        if (attempt->failure || any_result(run_attempt(bug, &spoilt), went_wrong))
            return;
    }
    judge_further(attempt, results, bug, &ahead);
    if (attempt->failure)
        attempt->failure = text_of("%s. It races with the next step, when the host goes on and "
                                   "does not wait for the device",
                                   attempt->failure);
}

/* It starts from the default settings, since the user's own may not go with those that it sets. */
static void try_recheck(struct attempt *attempt, struct run_options options, const char *recheck)
{
    struct strings words = split(text_of("%s %s", attempt->bug.name, recheck), ' ');
    const struct option_rule table[] = {ALL_TRIAL_RULES(options.trials)};
    options.trials.settings = (struct strings){0};
    read_arguments((int)words.count, (char **)words.items, (struct option_rules)RULES(table), true,
                   attempt->bug.name);
    settle_trial_options(&options.trials);
    const struct entry bug = catalogue_find(attempt->bug.name, &options);
    /* A longer run can use up a larger ring of staging buffers. */
    if (attempt->model_ran && options.trials.replays > asked.trials.replays)
        try_with_host_ahead(attempt, bug, options);
    else
        try_again(attempt, bug, &options);
    if (attempt->failure)
        attempt->failure = text_of("With %s, %s", recheck, attempt->failure);
}

/* What follows a first clean run. For a bug that needs a GPU, the model may have no part in it. */
static void try_further(struct attempt *attempt)
{
    struct run_options options = asked;
    options.trials.dot = NULL;
    options.backend = attempt->model_ran ? BACKEND_MODEL : BACKEND_GPU;
    try_without_graph(attempt, options);
    if (attempt->model_ran) {
        try_other_orders(attempt, options);
        try_under_audit(attempt, briefly(options));
        try_two_steps(attempt, options);
        try_with_host_ahead(attempt, attempt->bug, options);
    }
    for (size_t i = 0; i < attempt->bug.rechecks.count && !attempt->failure; i++)
        try_recheck(attempt, options, attempt->bug.rechecks.items[i]);
}

static bool has_attempt(const struct attempt *attempt, enum backend backend)
{
    const struct job job = {&attempt->bug, &asked, backend, .variant = VARIANT_ATTEMPT};
    return file_exists(job_program(&job)) || why_left_out(job_program(&job));
}

static void try_on_gpu(struct attempt *attempt)
{
    const bool has_buggy = file_exists(program_path(BACKEND_GPU, VARIANT_BUGGY, attempt->bug.name));
    if (!attempt->no_gpu && has_buggy && !has_attempt(attempt, BACKEND_GPU))
        attempt->no_gpu = "the attempt was not built for a GPU";
    if (attempt->no_gpu && asked.backend == BACKEND_GPU)
        die("%s needs a GPU: %s", asked.strict ? "--strict" : "--backend gpu", attempt->no_gpu);
    if (attempt->no_gpu)
        return;
    const struct execution gpu =
        execute_on_gpu((struct bugs){&attempt->bug, 1}, RUN_BUGGY | RUN_ATTEMPT, &asked);
    results_extend(&attempt->results, gpu.results);
    attempt->no_gpu = gpu.no_gpu;
    attempt->gpu_ran = gpu.results.count > 0;
    judge(attempt, gpu.results, &attempt->bug, &asked);
}

static void try_on_model(struct attempt *attempt)
{
    if (!has_attempt(attempt, BACKEND_MODEL)) {
        attempt->doubt = "it could not be built for the CPU model";
        return;
    }
    const struct results results =
        execute_on_model((struct bugs){&attempt->bug, 1}, RUN_BUGGY | RUN_ATTEMPT, &asked);
    results_extend(&attempt->results, results);
    attempt->needs_gpu = !any_result(results, is_buggy_run);
    attempt->model_ran = any_result(results, is_attempt_run);
    judge(attempt, results, &attempt->bug, &asked);
    if (attempt->needs_gpu && !attempt->gpu_ran)
        attempt->doubt = "this bug needs a GPU, and none was tried";
}

/* Dies if no attempt is built, or if none can run. */
static struct attempt judge_attempt(struct entry bug, const char *no_gpu)
{
    struct attempt attempt = {.bug = bug, .no_gpu = no_gpu};
    if (!has_attempt(&attempt, BACKEND_GPU) && !has_attempt(&attempt, BACKEND_MODEL))
        die("no attempt is built; run `wrongrows try %s your_step.cu`", bug.name);
    if (asked.backend != BACKEND_MODEL)
        try_on_gpu(&attempt);
    try_on_model(&attempt);
    if (!attempt.results.count)
        die("nothing ran: %s",
            joined(attempt.doubt, ", and ", attempt.no_gpu ? attempt.no_gpu : ""));
    if (!attempt.failure && !attempt.doubt)
        try_further(&attempt);
    if (!attempt.doubt && !any_result(attempt.results, shows_the_bug))
        attempt.doubt = "the buggy variant never failed with these settings either";
    return attempt;
}

static bool is_other_error(const struct result *result)
{
    return !is_attempt(result) && is_error(result);
}

static const char *what_it_passed(const struct attempt *attempt)
{
    if (!attempt->model_ran)
        return "is clean on the GPU. The CPU model cannot run this bug, so no other order was "
               "tried.";
    return text_of("is clean %son the CPU model under late, in-order, replays and %d random "
                   "schedules, where the audit finds no error, even with no wait between steps.%s",
                   attempt->gpu_ran ? "on the GPU, and " : "", SEEDS,
                   attempt->gpu_ran ? "" : " No GPU was tried.");
}

static void print_conclusion(struct page *page, const struct attempt *attempt)
{
    if (attempt->findings.count) {
        page_paragraph(page, PLAIN, "The audit of this attempt, on the CPU model:");
        page_verbatim_paths(page, attempt->findings);
    }
    if (attempt->failure) {
        page_paragraph(page, BAD,
                       text_of("The attempt FAILED. %s. To see it again:", attempt->failure));
        page_command(page, attempt->repeat);
    } else if (attempt->doubt) {
        page_paragraph(page, DOUBTFUL, text_of("The attempt is unproven: %s.", attempt->doubt));
    } else {
        page_paragraph(
            page, GOOD,
            text_of("The attempt passed. It needs its graph, and %s", what_it_passed(attempt)));
    }
}

static int try(struct arguments arguments)
{
    settle_run_options(&asked);
    if (asked.trials.replays == 0)
        die("try needs replays: a fix that is never replayed is not tested");
    const struct entry bug = catalogue_find(arguments.own.items[0], &asked);
    struct built_attempt built = {0};
    if (arguments.own.count > 1 && asked.attempt)
        die("--attempt names a step that is built already, so it does not go with a file");
    if (arguments.own.count > 1)
        built = build_attempt(bug.name, arguments.own.items[1], asked.backend);
    if (!asked.attempt) /* read once, since the next try moves the link */
        asked.attempt = built.id ? built.id : latest_attempt(bug.name);
    const struct attempt attempt = judge_attempt(bug, built.no_gpu);
    const char *unsaved = results_save(attempt.results, asked.csv);

    const struct runs runs = runs_of(attempt.results);
    struct page page = page_for(format);
    page_paragraph(&page, PLAIN, fallback_notice(attempt.no_gpu));
    table_by_gpu(&page, runs);
    report_details(&page, runs, IN_FULL);
    print_conclusion(&page, &attempt);
    if (unsaved)
        die("%s", unsaved);
    if (any_result(attempt.results, is_other_error))
        die("the buggy variant ended in an error, so there is nothing to compare the attempt with");
    return attempt.failure || attempt.doubt ? EXIT_WRONG : EXIT_CLEAN;
}

const struct command try_command = {
    .name = "try",
    .arguments = "BUG [FILE]",
    .summary = "build your own fix of a bug's step, and judge it",
    .min_arguments = 1,
    .max_arguments = 2,
    .help =
        "Builds FILE in place of the bug's step.cu, and judges it. It passes, with exit code 0,\n"
        "only if it needs its graph and is clean on the GPU, if there is one, and under every\n"
        "schedule of the CPU model, and if the audit finds no error in it there. A step that\n"
        "races with the next step fails. With no FILE, it judges the last attempt again.\n"
        "It needs a C++ compiler, and nvcc for the GPU.\n"
        "\n"
        "  wrongrows try in-place-gather my_step.cu\n"
        "  wrongrows try in-place-gather my_step.cu --label second --csv second.csv\n",
    .rules = RULES(rules),
    .run = try,
};
