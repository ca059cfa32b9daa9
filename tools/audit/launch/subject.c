#include "subject.h"

#include "system/files.h"

#include <stdlib.h>

static void require_gpu_collector(const char *what_the_model_does)
{
    if (why_no_gpu_collector())
        die("%s. Without it, --backend model %s", why_no_gpu_collector(), what_the_model_does);
}

/* The nvcc to build a .cu file with, or NULL for the model. */
static const char *choose_nvcc(const struct subject_options *options)
{
    if (options->backend == BACKEND_MODEL)
        return NULL;
    const char *nvcc = find_nvcc();
    const char *no_gpu = !gpu_is_present() ? "no NVIDIA GPU or driver was found"
                         : !nvcc           ? "no nvcc was found (set NVCC or CUDA_HOME)"
                                           : NULL;
    if (no_gpu && options->backend == BACKEND_GPU)
        die("--backend gpu cannot be had: %s", no_gpu);
    if (no_gpu) {
        complain(fallback_notice(no_gpu));
        return NULL;
    }
    require_gpu_collector("builds the file for the CPU model");
    return nvcc;
}

struct subject subject_prepare(const struct subject_options *options, const char *schedule)
{
    const char *program = options->command.items[0];
    if (has_ending(program, ".cu"))
        program = build_or_die((struct strings){options->command.items, 1}, options->compiler,
                               choose_nvcc(options));
    else if (options->compiler.defines.count || options->compiler.include_folders.count)
        die("-D and -I are for a .cu file, and %s is none", program);
    else if (options->backend == BACKEND_GPU ||
             (options->backend == BACKEND_AUTO && gpu_is_present()))
        require_gpu_collector("watches a program that was built for the CPU model");
    if (options->schedule || getenv("WRONGROWS_SCHEDULE") || getenv("WRONGROWS_SEED"))
        schedule = options->schedule;
    struct subject subject = {.environment = schedule_environment(schedule, options->seed)};
    extend(&subject.command, options->command);
    subject.command.items[0] = program;
    return subject;
}

struct ending subject_run(const struct subject *subject, const struct collector *collector)
{
    struct strings environment = {0};
    extend(&environment, subject->environment);
    extend(&environment, collector->environment);
    return run_in_foreground(subject->command, environment);
}
