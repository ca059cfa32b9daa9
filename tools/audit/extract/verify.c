/* Building and running a replayer in a fresh process, as its reader will. */
#include "extraction.h"

#include "system/build.h"
#include "system/child.h"
#include "system/files.h"
#include "system/temporary.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

void build_in(const char *folder, bool fixed)
{
    const struct child cc = shell_run(folder, build_command(fixed), (struct strings){0}, 0);
    if (!cc.failure && !cc.exit_code)
        return;
    fputs(cc.out, stderr);
    die("cannot build a replayer, with CUDA_HOME=%s: %s. It needs a C compiler, and cuda.h from "
        "CUDA 12.4 or later",
        getenv("CUDA_HOME"), build_command(fixed));
}

void require_compiler(void)
{
    static const char probe[] =
        "#include <cuda.h>\n_Static_assert(CUDA_VERSION >= 12040, \"cuda.h is too old\");\n"
        "int main(void) { return cuInit(0); }\n";
    const char *home = getenv("CUDA_HOME"), *nvcc = find_nvcc();
    if (!home || !*home)
        home = nvcc && find_program(nvcc)
                   ? dirname(dirname(text_of("%s", absolute_path(find_program(nvcc)))))
                   : "/usr/local/cuda";
    setenv("CUDA_HOME", text_of("%s", absolute_path(home)), 1);
    const char *folder = temporary_folder();
    write_in(folder, "replay.c", probe, strlen(probe));
    build_in(folder, false);
}

/* Adds it to the transcript, and returns its exit code. */
static int note_run(struct verification *verification, struct child run, bool fixed)
{
    const struct strings lines =
        split(text_of("$ %s\n%s(%s)", run_command_line(fixed), run.out, child_ending(&run)), '\n');
    for (size_t i = 0; i < lines.count; i++)
        APPEND(verification->transcript, printable(lines.items[i]));
    const bool failed =
        run.failure || (run.exit_code > EXIT_WRONG && run.exit_code != EXIT_SKIPPED);
    verification->failed |= failed;
    return failed ? EXIT_ERROR : run.exit_code;
}

const struct recording *audit_in(const struct pack *pack, const char *command,
                                 const struct extract_options *options)
{
    const struct collector collector = collector_to_audit(BACKEND_AUTO, DEFAULT_TRACE, false);
    shell_run(pack->folder, command, collector.environment, options->timeout);
    struct recording *recording = allocate(1, sizeof *recording);
    return collector_finish(&collector, recording) ? NULL : recording;
}

/* Only the audit can show a race within one node whatever the timing. */
static bool audit_names_it(const struct pack *pack, const struct extract_options *options)
{
    const struct recording *recording = audit_in(pack, "./replay 1", options);
    if (!recording)
        return false;
    const struct analysis analysis = analyse(recording);
    const struct finding *wanted = &pack->extraction->reported->finding;
    for (size_t i = 0; i < analysis.findings.count; i++)
        if (analysis.findings.items[i].kind == wanted->kind &&
            same(analysis.findings.items[i].participants[0].name, wanted->participants[0].name))
            return true;
    return false;
}

/* "It reproduced" is said only here, where a right result is known and the bytes were not that. */
static const char *race_verdict(int status, int fixed_status)
{
    if (status == EXIT_WRONG && fixed_status == EXIT_CLEAN)
        return "It reproduced: it went wrong in a fresh process, and was clean with the fix.";
    if (status == EXIT_WRONG)
        return "It went wrong in a fresh process, but it was NOT shown to be clean with the fix.";
    return status == EXIT_CLEAN
               ? "It did NOT reproduce: in a fresh process, the saved memory gave no wrong byte."
               : "It did NOT reproduce: a fresh process gave no result.";
}

static const char *node_verdict(int status, bool named)
{
    const char *audit = named ? "The audit of ./replay names the finding again."
                              : "The audit of ./replay did NOT name the finding again.";
    return joined(status == EXIT_WRONG
                      ? "In a fresh process, the same memory gave different results. None is known "
                        "to be right."
                      : "It did NOT show different results in a fresh process.",
                  " ", audit);
}

static const char *whole_verdict(int status)
{
    if (status == EXIT_CLEAN)
        return "It matched: in a fresh process, all but the noise was the program's own "
               "result, bit for bit.";
    return status == EXIT_WRONG
               ? "It did NOT match the program's own result, even on the machine that saved "
                 "it. A wrong result elsewhere therefore says nothing about that machine."
               : "It did NOT match: a fresh process gave no result.";
}

struct verification verify(const struct pack *pack, const struct start *start,
                           const struct extract_options *options)
{
    struct verification verification = {0};
    struct child runs[2];
    const size_t count = has_fix(pack->extraction) ? 2 : 1;
    complain("running the bundle");
    for (size_t fixed = 0; fixed < count; fixed++) {
        build_in(pack->folder, fixed);
        runs[fixed] = shell_child(pack->folder, run_command_line(fixed), (struct strings){0},
                                  options->timeout);
    }
    /* An early start is the one order that is not forced, so another process could hide it. */
    children_run(runs, count, pack->extraction->shape == EARLY_START ? 1 : count);
    const int status = note_run(&verification, runs[0], false);
    verification.clean = status == EXIT_CLEAN;
    if (pack->extraction->shape == WHOLE_LAUNCH)
        verification.verdict = whole_verdict(status);
    else if (count == 2)
        verification.verdict = race_verdict(status, note_run(&verification, runs[1], true));
    else
        verification.verdict = node_verdict(status, audit_names_it(pack, options));
    if (start->changed_between)
        verification.verdict = text_of(
            "%s But its right result may not be the program's: the second operation reads %s that "
            "the first does not leave as the program had them. Other work between the two is left "
            "out.",
            verification.verdict, counted((long)start->changed_between, "byte"));
    return verification;
}
