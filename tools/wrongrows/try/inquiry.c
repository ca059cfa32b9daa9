#include "inquiry.h"

#include "audit/recording/names.h"
#include "system/files.h"
#include "wrongrows/run/audited.h"

bool is_attempt(const struct result *result)
{
    return same(result->variant, "attempt");
}

static bool is_buggy_run(const struct result *result)
{
    return !is_attempt(result) && !same(result->status, "skipped");
}

static bool is_attempt_run(const struct result *result)
{
    return is_attempt(result) && is_ok(result);
}

static bool shows_the_bug(const struct result *result)
{
    return !is_attempt(result) && went_wrong(result);
}

/* A command that runs the attempt as it was run for that record. */
static struct strings command_for(const struct entry *bug, const struct result *result,
                                  struct options options)
{
    options.trials.explain = !options.trials.without_graph;
    const struct job job = job_behind(result, bug, &options);
    const struct strings words = job_command(&job);
    struct strings command = {0};
    if (job.jit)
        APPEND(command, "CUDA_FORCE_PTX_JIT=1");
    for (size_t i = 0; i < words.count; i++)
        APPEND(command, shell_quoted(words.items[i]));
    return command;
}

static void fail(struct inquiry *inquiry, const struct result *result, const char *why,
                 struct strings repeat)
{
    inquiry->failure = text_of("%s on the %s: %s", case_title(result),
                               joined(machine_name(result), ", schedule ", result->schedule), why);
    inquiry->repeat = repeat;
}

static void judge(struct inquiry *inquiry, struct results results, const struct entry *bug,
                  const struct options *options)
{
    for (size_t i = 0; i < results.count && !inquiry->failure; i++) {
        const struct result *result = &results.items[i];
        if (!is_attempt(result) || lacks_jit(result))
            continue;
        if (went_wrong(result) || is_error(result))
            fail(inquiry, result, is_error(result) ? result->note : "it has wrong rows",
                 command_for(bug, result, *options));
        else if (!is_ok(result) && !(on_model(result) && inquiry->needs_gpu))
            inquiry->doubt =
                text_of("it was skipped on the %s: %s", machine_name(result), result->note);
    }
}

/* The attempt's record, as it will be shown and saved, for the machine and case of `like`. */
static struct result *kept_result(struct inquiry *inquiry, const struct result *like)
{
    for (size_t i = 0; i < inquiry->results.count; i++) {
        struct result *kept = &inquiry->results.items[i];
        if (is_attempt(kept) && same(kept->case_name, like->case_name) &&
            (on_model(like) ? on_model(kept) : !on_model(kept) && kept->device == like->device))
            return kept;
    }
    APPEND(inquiry->results, *like);
    return &inquiry->results.items[inquiry->results.count - 1];
}

/* Runs the attempt once more, unless it has failed, and keeps the records if it fails now. */
static void try_again(struct inquiry *inquiry, struct entry bug, const struct options *options)
{
    if (inquiry->failure)
        return;
    const struct results results = execute((struct bugs){&bug, 1}, "attempt", options).results;
    judge(inquiry, results, &bug, options);
    for (size_t i = 0; i < results.count && inquiry->failure; i++)
        *kept_result(inquiry, &results.items[i]) = results.items[i];
}

static struct options briefly(struct options options)
{
    struct trial_options *trials = &options.trials;
    trials->direct = trials->direct < SHORT_DIRECT ? trials->direct : SHORT_DIRECT;
    trials->replays = trials->replays < SHORT_REPLAYS ? trials->replays : SHORT_REPLAYS;
    return options;
}

/* A step that avoids its graph is kept as an error, so that no table shows it as 0 wrong. */
static void try_without_graph(struct inquiry *inquiry, struct options options)
{
    options.trials.without_graph = true;
    const struct results results =
        execute((struct bugs){&inquiry->bug, 1}, "attempt", &options).results;
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        if (is_ok(result) && result->replay_wrong == 0)
            result_make_error(kept_result(inquiry, result),
                              "its replays are right even with the graph's launches left out, so "
                              "it does its work outside the graph");
        else if (!is_ok(result) && !lacks_jit(result))
            result_make_error(kept_result(inquiry, result), result->note);
    }
    judge(inquiry, inquiry->results, &inquiry->bug, &options);
}

static void try_other_orders(struct inquiry *inquiry, struct options options)
{
    options.trials.schedule = "in-order";
    try_again(inquiry, inquiry->bug, &options);
    options = briefly(options);
    options.trials.schedule = "replays";
    try_again(inquiry, inquiry->bug, &options);
    options.trials.schedule = "random";
    for (options.trials.seed = 1; options.trials.seed <= SEEDS; options.trials.seed++)
        try_again(inquiry, inquiry->bug, &options);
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

/* Under `late`, a query between two steps does not happen to find the first one done. */
static struct options for_audit(struct options options)
{
    options.trials.schedule = options.trials.twice ? "late" : AUDIT_SCHEDULE;
    options.launches = 100; /* all of them, though a step may make several */
    return options;
}

static struct audits audits_of_attempt(struct inquiry *inquiry, const struct options *options)
{
    struct results attempts = {0};
    for (size_t i = 0; i < inquiry->results.count; i++)
        if (is_attempt(&inquiry->results.items[i]) && on_model(&inquiry->results.items[i]))
            APPEND(attempts, inquiry->results.items[i]);
    return audit_results((struct bugs){&inquiry->bug, 1}, attempts, options, false);
}

/* It finds a race that no order of whole threads shows, such as `+=` in place of atomicAdd. */
static void try_under_audit(struct inquiry *inquiry, struct options options)
{
    options = for_audit(briefly(options));
    const struct audits audits = audits_of_attempt(inquiry, &options);
    for (size_t i = 0; i < audits.count && !inquiry->failure; i++) {
        const struct audited *audited = &audits.items[i];
        if (audited->fault)
            inquiry->doubt = text_of("it could not be audited: %s", audited->fault);
        if (!first_error(audited))
            continue;
        struct strings repeat = {0};
        APPEND(repeat, shell_quoted(home_path("wrongrows")));
        extend(&repeat,
               split(text_of("audit --backend model --launches %ld", options.launches), ' '));
        for (size_t word = 0; word < audited->command.count; word++)
            APPEND(repeat, shell_quoted(audited->command.items[word]));
        const char *why = described(first_error(audited));
        struct result *kept = kept_result(inquiry, audited->result);
        result_make_error(kept, why);
        kept->schedule = options.trials.schedule;
        fail(inquiry, kept, why, repeat);
    }
}

/* It starts from the default settings, since the user's own may not go with those that it sets. */
static void try_recheck(struct inquiry *inquiry, struct options options, const char *recheck)
{
    struct strings words = split(text_of("%s %s", inquiry->bug.name, recheck), ' ');
    struct option_rules rules = {0};
    options.trials.settings = (struct strings){0};
    add_trial_rules(&rules, &options.trials);
    read_arguments((int)words.count, (char **)words.items, rules, true, inquiry->bug.name);
    settle_trial_options(&options.trials);
    try_again(inquiry, catalogue_find(inquiry->bug.name, &options), &options);
    /* Both calls have the same inputs, so only the audit can see one overtake the other. */
    if (options.trials.twice && inquiry->model_ran && !inquiry->failure)
        try_under_audit(inquiry, options);
    if (inquiry->failure)
        inquiry->failure = text_of("With %s, %s", recheck, inquiry->failure);
}

/* A step may rely on the idle device that a trial starts on. Its author should know if it does. */
static void look_back_to_back(struct inquiry *inquiry, struct options options)
{
    options.trials.twice = true;
    options.trials.direct = 0;
    options.trials.replays = 1;
    options = for_audit(options);
    const struct audits audits = audits_of_attempt(inquiry, &options);
    for (size_t i = 0; i < audits.count && !inquiry->back_to_back; i++)
        if (first_error(&audits.items[i]))
            inquiry->back_to_back = described(first_error(&audits.items[i]));
        else if (audits.items[i].fault)
            inquiry->unaudited = audits.items[i].fault;
}

/* What follows a first clean run. For a bug that needs a GPU, the model may have no part in it. */
static void try_further(struct inquiry *inquiry)
{
    struct options options = *inquiry->options;
    options.trials.dot = NULL;
    options.backend = inquiry->model_ran ? "model" : "gpu";
    try_without_graph(inquiry, briefly(options));
    if (inquiry->model_ran)
        try_other_orders(inquiry, options);
    for (size_t i = 0; i < inquiry->bug.rechecks.count && !inquiry->failure; i++)
        try_recheck(inquiry, options, inquiry->bug.rechecks.items[i]);
    if (inquiry->model_ran && !inquiry->failure)
        try_under_audit(inquiry, options);
    if (inquiry->model_ran && !inquiry->failure)
        look_back_to_back(inquiry, options);
}

static bool has_attempt(const struct inquiry *inquiry, const char *backend)
{
    const struct job job = {&inquiry->bug, inquiry->options, backend, .variant = "attempt"};
    return file_exists(job_program(&job)) || why_left_out(job_program(&job));
}

static void try_on_gpu(struct inquiry *inquiry)
{
    const struct execution gpu =
        execute_on_gpu((struct bugs){&inquiry->bug, 1}, "buggy attempt", inquiry->options);
    results_extend(&inquiry->results, gpu.results);
    inquiry->no_gpu = gpu.no_gpu;
    inquiry->gpu_ran = gpu.results.count > 0;
    judge(inquiry, gpu.results, &inquiry->bug, inquiry->options);
}

static void try_on_model(struct inquiry *inquiry)
{
    if (!has_attempt(inquiry, "model")) {
        inquiry->doubt = "it could not be built for the CPU model";
        return;
    }
    const struct results results =
        execute_on_model((struct bugs){&inquiry->bug, 1}, "buggy attempt", inquiry->options);
    results_extend(&inquiry->results, results);
    inquiry->needs_gpu = !any_result(results, is_buggy_run);
    inquiry->model_ran = any_result(results, is_attempt_run);
    judge(inquiry, results, &inquiry->bug, inquiry->options);
    if (inquiry->needs_gpu && !inquiry->gpu_ran)
        inquiry->doubt = "this bug needs a GPU, and none was tried";
}

struct inquiry inquire(struct entry bug, const struct options *options)
{
    struct inquiry inquiry = {.bug = bug, .options = options};
    if (!has_attempt(&inquiry, "gpu") && !has_attempt(&inquiry, "model"))
        die("no attempt is built; run `make try BUG=%s STEP=your_step.cu`", bug.name);
    if (!same(options->backend, "model"))
        try_on_gpu(&inquiry);
    try_on_model(&inquiry);
    if (!inquiry.results.count)
        die("nothing ran: %s",
            joined(inquiry.doubt, ", and ", inquiry.no_gpu ? inquiry.no_gpu : ""));
    if (!inquiry.failure && !inquiry.doubt)
        try_further(&inquiry);
    if (!inquiry.doubt && !any_result(inquiry.results, shows_the_bug))
        inquiry.doubt = "the buggy variant never failed with these settings either";
    return inquiry;
}
