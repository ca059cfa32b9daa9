#include "execute.h"

#include "job.h"
#include "system/files.h"
#include "system/version.h"

#include <time.h>

/* Jobs, each with its child and, once that has run, its results. */
struct batch {
    struct job *items;
    size_t count;
    struct child *children;
    struct results *results;
};

static struct batch plan(struct bugs bugs, unsigned variants, struct job job)
{
    struct batch batch = {0};
    for (size_t b = 0; b < bugs.count; b++) {
        job.bug = &bugs.items[b];
        for (int jit = job.bug->jit; jit >= 0; jit--) {
            for (enum variant variant = 0; variant < VARIANTS; variant++) {
                job.jit = jit;
                job.variant = variant;
                const bool is_written = job.bug->has_fix || variant != VARIANT_FIXED;
                if ((variants & 1U << variant) && is_written)
                    APPEND(batch, job);
            }
        }
    }
    batch.children = allocate(batch.count, sizeof *batch.children);
    batch.results = allocate(batch.count, sizeof *batch.results);
    for (size_t i = 0; i < batch.count; i++) {
        batch.children[i] = job_child(&batch.items[i]);
        batch.children[i].title =
            text_of("[%zu/%zu] %s", i + 1, batch.count, batch.children[i].title);
    }
    return batch;
}

/* One value for everything that this process runs. */
static const char *date_of_run(void)
{
    static char date[sizeof "2000-01-01T00:00:00Z"];
    const time_t now = time(NULL);
    if (!*date)
        strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    return date;
}

/* Each bug's results case by case, so that compile_forward and aot_forward alternate. */
static struct results in_table_order(const struct batch *batch)
{
    struct results results = {0};
    for (size_t first = 0, end = 0; first < batch->count; first = end) {
        size_t cases = 0;
        for (; end < batch->count && batch->items[end].bug == batch->items[first].bug; end++)
            cases = batch->results[end].count > cases ? batch->results[end].count : cases;
        for (size_t index = 0; index < cases; index++)
            for (size_t i = first; i < end; i++)
                if (index < batch->results[i].count)
                    APPEND(results, batch->results[i].items[index]);
    }
    return results;
}

static void copy_machine(struct result *to, const struct result *from)
{
    to->gpu = from->gpu;
    to->sm = from->sm;
    to->device = from->device;
    to->driver = from->driver;
    to->uuid = from->uuid;
    to->pci = from->pci;
    to->libcuda = from->libcuda;
    to->machine_code = from->machine_code;
    to->runtime = from->runtime;
    to->compiler = from->compiler;
    to->schedule = from->schedule;
    to->environment = from->environment;
}

/* A program that failed could not say where it ran, so its records take that from the others. */
static struct results completed(const struct batch *batch, const struct job *job)
{
    const struct results results = in_table_order(batch);
    struct result machine = result_blank();
    machine.device = job->device;
    machine.gpu = job->device == NO_NUMBER ? "CPU model" : "";
    for (size_t i = results.count; i-- > 0;)
        if (*results.items[i].gpu)
            machine = results.items[i];
    for (size_t i = 0; i < results.count; i++) {
        struct result *result = &results.items[i];
        if (!*result->gpu)
            copy_machine(result, &machine);
        result->commit = kit_commit;
        result->date = date_of_run();
        result->label = job->options->label ? job->options->label : "";
    }
    return results;
}

struct results execute_on_model(struct bugs bugs, unsigned variants,
                                const struct run_options *options)
{
    const struct job job = {.options = options, .backend = BACKEND_MODEL, .device = NO_NUMBER};
    const struct batch batch = plan(bugs, variants, job);
    children_run(batch.children, batch.count, core_count());
    for (size_t i = 0; i < batch.count; i++)
        job_results(&batch.items[i], &batch.children[i], &batch.results[i]);
    return completed(&batch, &job);
}

/*
 * Programs run one at a time, since a neighbour would change a race. The first to answer shows
 * whether CUDA starts: asking beforehand would cost another process. Returns why not, or NULL.
 */
static const char *run_on_device(struct bugs bugs, unsigned variants, const struct job *job,
                                 struct results *all)
{
    const struct batch batch = plan(bugs, variants, *job);
    bool gpu_seen = job->options->device == ALL_DEVICES;
    for (size_t i = 0; i < batch.count; i++) {
        children_run(&batch.children[i], 1, 1);
        if (!job_results(&batch.items[i], &batch.children[i], &batch.results[i]))
            continue;
        const struct results results = batch.results[i];
        const bool started = *results.items[0].gpu != '\0';
        if (!started && !gpu_seen && is_error(&results.items[0]))
            die("cannot use device %ld: %s", job->device, results.items[0].note);
        if (!started && !gpu_seen)
            return results.items[0].note;
        gpu_seen = true;
        /* Losing a GPU that was there is no reason to skip. */
        for (size_t r = 0; r < results.count && !started; r++)
            result_make_error(&results.items[r], results.items[r].note);
    }
    results_extend(all, completed(&batch, job));
    return NULL;
}

static const char *any_gpu_program(struct bugs bugs)
{
    for (size_t i = 0; i < bugs.count; i++) {
        const char *path = program_path(BACKEND_GPU, VARIANT_BUGGY, bugs.items[i].name);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

/* Returns why there is no GPU to count, or NULL. */
static const char *count_devices(const char *program, const struct run_options *options,
                                 long *count)
{
    struct child child = {STRINGS(program, "--count-devices"), .total_seconds = options->timeout};
    children_run(&child, 1, 1);
    if (!child.failure && child.exit_code == EXIT_SKIPPED && *child.err)
        return split(child.err, '\n').items[0];
    if (child.failure || child.exit_code != EXIT_CLEAN ||
        !parse_number(join(split(child.out, '\n'), " "), 1, MAX_DEVICE + 1, count))
        die("cannot count the GPUs: %s %s", program, child_ending(&child));
    return NULL;
}

static const char *run_on_devices(struct bugs bugs, unsigned variants,
                                  const struct run_options *options, struct results *results)
{
    const char *program = any_gpu_program(bugs);
    if (!program && !gpu_is_present())
        return "no NVIDIA GPU or driver was found";
    if (!program && !file_exists(home_path("gpu")))
        return "the GPU programs are not built: no nvcc was found (set NVCC or CUDA_HOME for make)";
    const bool all = options->device == ALL_DEVICES;
    long count = 1;
    const char *no_gpu = all && program ? count_devices(program, options, &count) : NULL;
    for (long i = 0; i < count && !no_gpu; i++) {
        const struct job job = {
            .options = options, .backend = BACKEND_GPU, .device = all ? i : options->device};
        no_gpu = run_on_device(bugs, variants, &job, results);
    }
    return no_gpu;
}

struct execution execute_on_gpu(struct bugs bugs, unsigned variants,
                                const struct run_options *options)
{
    struct execution execution = {0};
    execution.no_gpu = run_on_devices(bugs, variants, options, &execution.results);
    if (execution.no_gpu && options->backend == BACKEND_GPU)
        die("%s needs a GPU: %s", options->strict ? "--strict" : "--backend gpu", execution.no_gpu);
    return execution;
}

struct execution execute(struct bugs bugs, unsigned variants, const struct run_options *options)
{
    struct execution execution = {0};
    if (options->backend != BACKEND_MODEL)
        execution = execute_on_gpu(bugs, variants, options);
    if (!execution.results.count)
        execution.results = execute_on_model(bugs, variants, options);
    return execution;
}
