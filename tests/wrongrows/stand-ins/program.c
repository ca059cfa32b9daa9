/*
 * Stands in for a bug's program: it speaks to the runner as one does, and reports made-up counts.
 * Variables in the environment say what to report; kit.h lists them.
 */
#include "base/csv.h"
#include "base/result.h"
#include "base/trial_options.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static long direct = DEFAULT_DIRECT, replays = DEFAULT_REPLAYS, device, size = 8;
static const char *schedule = "late", *seed;
static bool describing, counting, without_graph, explaining;

static const char *trait(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value ? value : otherwise;
}

static bool is(const char *name, const char *value)
{
    return strcmp(trait(name, ""), value) == 0;
}

static void read_option(const char *name, const char *value)
{
    if (strcmp(name, "--direct") == 0)
        parse_number(value, 0, MAX_TRIALS, &direct);
    if (strcmp(name, "--replays") == 0)
        parse_number(value, 0, MAX_TRIALS, &replays);
    if (strcmp(name, "--device") == 0)
        parse_number(value, 0, MAX_DEVICE, &device);
    if (strcmp(name, "--schedule") == 0)
        schedule = value;
    if (strcmp(name, "--seed") == 0)
        seed = value;
    if (strcmp(name, "--set") == 0 &&
        !parse_number(value + strcspn(value, "=") + 1, 1, 9999, &size)) {
        fprintf(stderr, "%s: %s is not from 1 to 9999\n", trait("bug", ""), value);
        exit(2);
    }
    describing |= strcmp(name, "--describe") == 0;
    counting |= strcmp(name, "--count-devices") == 0;
    without_graph |= strcmp(name, "--without-graph") == 0;
    explaining |= strcmp(name, "--explain") == 0;
}

static const char *case_name(int number)
{
    if (!getenv("jit"))
        return number == 0 ? trait("only_case", "default") : NULL;
    if (is("CUDA_FORCE_PTX_JIT", "1"))
        return (const char *[]){"logits, compile_forward", "hidden, compile_forward", NULL}[number];
    return (const char *[]){"logits, aot_forward", "hidden, aot_forward", NULL}[number];
}

static void describe(void)
{
    printf("name,%s\nfamily,%s\nkind,%s\nsummary,a stand-in\nsignature,none,all\n",
           trait("bug", ""), trait("family", "frozen"), trait("kind", "bug"));
    printf("source,https://example.org/report\nsetting,%s,%ld,1 to 9999,how large,%ld\n",
           trait("setting", "size"), size, size);
    if (getenv("race"))
        printf("race,%s\n", trait("race", ""));
    if (getenv("recheck"))
        printf("recheck,%s\n", trait("recheck", ""));
    if (getenv("jit"))
        puts("jit,yes");
    for (int i = 0; case_name(i); i++)
        csv_write_record(stdout, (const char *[]){"case", case_name(i), NULL});
}

static struct result identity(void)
{
    static char settings[64], seeded[64];
    snprintf(settings, sizeof settings, "%s=%ld", trait("setting", "size"), size);
    snprintf(seeded, sizeof seeded, "%s%s%s", schedule, seed ? " seed=" : "", seed ? seed : "");
    const bool model = is("backend", "model");
    struct result result = result_blank();
    result.bug = trait("bug", "");
    result_set_text(&result, column_called("variant"), trait("variant", ""));
    result_set_text(&result, column_called("backend"), trait("backend", ""));
    result.family = trait("family", "frozen");
    result.kind = trait("kind", "bug");
    result.race = trait("race", "");
    result.settings = settings;
    result.device = device;
    result.gpu = trait("gpu", model ? "CPU model" : "Test GPU");
    result.sm = model || !*result.gpu ? NO_NUMBER : 90;
    result.driver = model ? "" : "1.2.3";
    result.schedule = model ? seeded : "";
    result.environment = trait("environment", "");
    result.check = trait("check", "exact");
    result.canary = trait("canary", "");
    return result;
}

/* Fills in the counts, and returns the exit code. */
static int count(struct result *result)
{
    const bool all = is("wrong", "all"), padding = is("wrong", "padding");
    const bool needs_graph = without_graph && !getenv("avoids_graph");
    result->status = STATUS_OK;
    result->direct_trials = direct;
    result->replay_trials = replays;
    result->direct_wrong = all ? direct : 0;
    result->replay_wrong = all || needs_graph || is("wrong", "replays") ? replays : 0;
    result->wrong_rows = 4 * (result->direct_wrong + result->replay_wrong);
    result->wrong_padding_rows = padding ? 5 : 0;
    if (result->wrong_rows + result->wrong_padding_rows == 0)
        return 0;
    result->first_wrong_trial = all || padding ? 1 : direct + 1;
    result->rows = trait("rows", "13 14 15 18");
    result->explanation = explaining ? "row 13 holds row 3\nrow 14 holds *poison*" : "";
    return 1;
}

/* Under a collector it leaves the record of one sound kernel, and then the lines of `part`. */
static void leave_part(void)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%ld", trait("WRONGROWS_AUDIT", ""), (long)getpid());
    FILE *part = getenv("WRONGROWS_AUDIT") ? fopen(path, "w") : NULL;
    if (!part)
        return;
    fprintf(part,
            "process model stand-in\ndevice 1 none\nstream 1 1 legacy\ntext 1 work\n"
            "op 1 1 1 0 kernel 1 2 1 1 1 1 1 full -\nseen 1 0 whole plain\n%s%s",
            trait("part", ""), getenv("part") ? "\n" : "");
    fclose(part);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        read_option(argv[i], i + 1 < argc ? argv[i + 1] : "");
    if (describing)
        describe();
    if (counting)
        puts(trait("gpus", "1"));
    if (describing || counting)
        return 0;

    leave_part();
    struct result result = identity();
    const bool no_jit = is("backend", "model") && is("CUDA_FORCE_PTX_JIT", "1");
    int status = getenv("error") ? 2 : 77;
    result.status = getenv("error") ? STATUS_ERROR : STATUS_SKIPPED;
    result.note = no_jit ? "the CPU model has no JIT" : trait("error", trait("skip", ""));
    if (!*result.note)
        status = count(&result);
    result_write_header(stdout);
    for (int i = 0; case_name(i); i++) {
        result.case_name = case_name(i);
        result_write(stdout, result);
    }
    return status;
}
