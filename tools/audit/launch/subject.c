#include "subject.h"

#include "ending.h"
#include "system/files.h"

#include <stdlib.h>

/* For what the command leaves running. Whoever interrupts it may kill us soon after. */
enum { WAIT_SECONDS = 5, HURRIED_WAIT_SECONDS = 1 };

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

/* The source files that the command starts with, if a .cu file is among them. */
static struct strings sources_of(struct strings command)
{
    size_t count = 0;
    bool has_cuda = false;
    for (; count < command.count && has_ending(command.items[count], COMPILED_ENDINGS); count++)
        has_cuda |= has_ending(command.items[count], ".cu");
    return (struct strings){command.items, has_cuda ? count : 0};
}

/* What follows the program. A "--" is ours only where it may be needed to end the sources. */
static struct strings arguments_of(struct strings command, size_t source_count)
{
    size_t first = source_count ? source_count : 1;
    if (source_count && first < command.count && same(command.items[first], "--"))
        first += source_count > 1 || (first + 1 < command.count &&
                                      has_ending(command.items[first + 1], COMPILED_ENDINGS));
    return (struct strings){command.items + first, command.count - first};
}

struct subject subject_prepare(const struct subject_options *options, const char *schedule)
{
    const char *program = options->command.items[0];
    const struct strings sources = sources_of(options->command);
    if (sources.count)
        program = build_or_die(sources, options->compiler, choose_nvcc(options));
    else if (options->compiler.defines.count || options->compiler.include_folders.count)
        die("-D and -I are for a .cu file, and %s is none", program);
    else if (options->backend == BACKEND_GPU ||
             (options->backend == BACKEND_AUTO && gpu_is_present()))
        require_gpu_collector("watches a program that was built for the CPU model");
    if (options->schedule || getenv("WRONGROWS_SCHEDULE") || getenv("WRONGROWS_SEED"))
        schedule = options->schedule;
    struct subject subject = {.environment = schedule_environment(schedule, options->seed)};
    APPEND(subject.command, program);
    extend(&subject.command, arguments_of(options->command, sources.count));
    return subject;
}

struct ending subject_run(const struct subject *subject, const struct collector *collector)
{
    struct strings environment = {0};
    extend(&environment, subject->environment);
    extend(&environment, collector->environment);
    const struct descendants earlier = adopt_orphans();
    const struct ending ending =
        run_in_foreground_while(subject->command, environment, subject->meanwhile);
    const int seconds = ending.interruption ? HURRIED_WAIT_SECONDS : WAIT_SECONDS;
    record_ending(collector->folder, ending, await_orphans(earlier, seconds));
    return ending;
}
