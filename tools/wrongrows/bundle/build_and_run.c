/* Building and running a bundle as its reader will, before it is handed out. */
#include "bundle.h"

#include "source.h"
#include "system/build.h"
#include "system/child.h"
#include "system/temporary.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_ERROR_LINES = 20, MAX_OUTPUT_LINES = 12, EXIT_NO_SUCH_COMMAND = 127 };

/* Adds the first lines of what a program said. `folder`, here and below, ends in a slash. */
static void add_lines(struct strings *lines, const char *said, const char *folder, size_t most)
{
    const struct strings all = split(replaced(said, folder, ""), '\n');
    for (size_t i = 0; i < all.count && i <= most; i++)
        APPEND(*lines, i < most ? printable(all.items[i]) : "...");
}

/* By the bundle's own build line. With no GPU for -arch=native to ask, sm_90 stands in. */
static struct build build_with_nvcc(const struct bundle *bundle, bool fixed, const char *folder,
                                    bool on_gpu)
{
    const char *arguments =
        bundle_nvcc_arguments(bundle, fixed, on_gpu ? "native" : "sm_90", shell_quoted(folder));
    const struct child nvcc = shell_run(".", joined(shell_quoted(find_nvcc()), " ", arguments),
                                        STRINGS(text_of("TMPDIR=%s", folder)), 0);
    return (struct build){nvcc.failure || nvcc.exit_code ? BUILD_FAILED : BUILD_DONE,
                          nvcc.failure ? joined("nvcc", " ", nvcc.failure) : nvcc.out};
}

static struct build build_without_nvcc(const struct bundle *bundle, bool fixed, const char *folder)
{
    struct recipe recipe = {.sources = STRINGS(joined(folder, "", "repro.cu")),
                            .libraries = bundle->libraries,
                            .program = joined(folder, "", bundle_program(fixed))};
    if (fixed)
        APPEND(recipe.flags, "-DFIXED");
    return build_for_model(recipe);
}

static struct bundle_run build_variants(const struct bundle *bundle, const char *folder,
                                        bool on_gpu)
{
    const bool has_nvcc = find_nvcc() != NULL;
    struct bundle_run run = {.builder = has_nvcc ? BY_NVCC : FOR_MODEL};
    for (int fixed = 0; fixed <= bundle->has_fix && !run.errors.count; fixed++) {
        const struct build build = has_nvcc ? build_with_nvcc(bundle, fixed, folder, on_gpu)
                                            : build_without_nvcc(bundle, fixed, folder);
        if (build.status != BUILD_DONE)
            run.builder = NOT_BUILT;
        if (build.status != BUILD_FAILED)
            continue;
        APPEND(run.errors, text_of("Compiling repro.cu%s %s:", fixed ? " -DFIXED" : "",
                                   has_nvcc ? "with nvcc" : "for the CPU model"));
        add_lines(&run.errors, build.messages, folder, MAX_ERROR_LINES);
    }
    return run;
}

/* A bundle uses the first visible GPU, and --device counts among the visible ones. */
static const char *visible_device(long device)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    const struct strings devices = split(visible ? visible : "", ',');
    return (size_t)device < devices.count ? devices.items[device] : text_of("%ld", device);
}

static struct child run_on_device(const char *command, const struct run_options *options)
{
    const char *device = text_of("CUDA_VISIBLE_DEVICES=%s", visible_device(options->device));
    return shell_run(".", command, STRINGS(device), options->timeout);
}

static void add_to_transcript(struct bundle_run *run, const char *command,
                              const struct child *child, const char *folder)
{
    APPEND(run->transcript, text_of("$ %s", command));
    add_lines(&run->transcript, child->out, folder, MAX_OUTPUT_LINES);
    APPEND(run->transcript, text_of("(%s)", child_ending(child)));
    if (child->failure || (child->exit_code > EXIT_WRONG_ROWS && child->exit_code != EXIT_SKIPPED))
        run->failure = joined(command, " ", child_ending(child));
}

static void run_variant(struct bundle_run *run, const char *program, const char *folder,
                        const struct run_options *options)
{
    const struct child child = run_on_device(shell_quoted(joined(folder, "", program)), options);
    add_to_transcript(run, text_of("./%s", program), &child, folder);
}

struct bundle_run bundle_build_and_run(const struct bundle *bundle, struct results results,
                                       const struct run_options *options)
{
    const char *folder = text_of("%s/", temporary_folder());
    bundle_write(bundle, NULL, folder);
    const bool on_gpu = !any_result(results, on_model);
    struct bundle_run run = build_variants(bundle, folder, on_gpu);
    /* If the bug's own programs were skipped, a clean run of the bundle would mean nothing. */
    if (run.builder == (on_gpu ? BY_NVCC : FOR_MODEL) && any_result(results, is_ok) &&
        options->device != ALL_DEVICES)
        for (int fixed = 0; fixed <= bundle->has_fix; fixed++)
            run_variant(&run, bundle_program(fixed), folder, options);
    return run;
}

/* The rest of the line that starts with `label` in a program's output, or NULL. */
static const char *line_after(const char *label, const char *said)
{
    const struct strings lines = split(said, '\n');
    for (size_t i = 0; i < lines.count; i++)
        if (starts_with(lines.items[i], label))
            return printable(lines.items[i] + strlen(label));
    return NULL;
}

/* What this machine lacks to run a twin, or NULL. */
static const char *lacking_for(const struct child *python)
{
    if (python->failure)
        return NULL;
    if (python->exit_code == EXIT_NO_SUCH_COMMAND)
        return "there is no python3";
    if (python->exit_code == EXIT_SKIPPED) {
        const char *reason = line_after("skipped: ", python->out);
        return reason ? reason : "it skipped itself";
    }
    const char *module = line_after("ModuleNotFoundError: No module named ", python->out);
    return module ? text_of("python3 has no module %s", module) : NULL;
}

static const char *driver_version(const struct run_options *options)
{
    const struct child smi =
        run_on_device("nvidia-smi --query-gpu=driver_version --format=csv,noheader", options);
    return smi.failure || smi.exit_code ? NULL : line_after("", smi.out);
}

struct bundle_run bundle_run_twin(const struct bundle *bundle, const struct run_options *options)
{
    const char *folder = text_of("%s/", temporary_folder());
    bundle_write(bundle, NULL, folder);
    struct bundle_run run = {.builder = BY_PYTHON};
    for (size_t i = 0; i < bundle->commands.count; i++) {
        /* In our own folder, since PATH or PYTHONPATH may be relative to it. */
        const char *command = bundle->commands.items[i];
        const char *path = shell_quoted(joined(folder, "", "repro.py"));
        const struct child python = run_on_device(replaced(command, "repro.py", path), options);
        if (i == 0)
            run.lacking = lacking_for(&python);
        if (run.lacking)
            return run;
        add_to_transcript(&run, command, &python, folder);
        /* Python's own code for an exception is 1, which would read as wrong rows. */
        if (python.exit_code == EXIT_WRONG_ROWS && line_after("Traceback (", python.out))
            run.failure = text_of("%s ended with an exception", command);
    }
    run.driver = driver_version(options);
    return run;
}

const char *bundle_run_summary(const struct bundle_run *run)
{
    if (run->builder == BY_PYTHON)
        return run->lacking ? text_of("repro.py has NOT been run: %s.", run->lacking)
                            : "repro.py was run on this machine.";
    const bool ran = run->transcript.count > 0;
    if (run->builder == BY_NVCC)
        return ran ? "repro.cu was compiled with nvcc, and run on the GPU."
                   : "repro.cu was compiled with nvcc, but not run.";
    if (run->builder == FOR_MODEL)
        return ran ? "With no nvcc here, repro.cu was compiled for the CPU model, and run on that."
                   : "With no nvcc here, repro.cu was compiled for the CPU model, but not run.";
    return "repro.cu has NOT been compiled: there is no nvcc here, and it uses CUDA that the CPU "
           "model lacks.";
}
