/*
 * Trying the wrong order before a bundle does.
 *
 * A kernel that reads stale bytes may use them as indices or pointers. It then touches memory that
 * it never did in the program, and that a bundle of its traced bytes would not have mapped. So the
 * wrong order first runs under compute-sanitizer, which stops a kernel before an access that would
 * fault, with the kernels' whole allocations. If that passes, it runs under the audit, to learn
 * which further bytes the bundle needs. A bundle runs the same kernels on the same bytes, so it
 * touches only those.
 */
#include "extraction.h"

#include "system/child.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_BAD_ACCESS = 9 };

static const char *find_memcheck(void)
{
    const char *path = find_program("compute-sanitizer");
    if (path || (path = find_program(text_of("%s/bin/compute-sanitizer", getenv("CUDA_HOME")))))
        return absolute_path(path);
    cannot_bundle("the wrong order could fault the GPU, and compute-sanitizer, which rules that "
                  "out, is not on PATH. It comes with the CUDA toolkit");
}

static void require_no_fault(const struct pack *pack, const struct extract_options *options)
{
    const char *command = text_of("%s --error-exitcode %d --report-api-errors no --print-limit 1 "
                                  "--show-backtrace no ./replay both /dev/null",
                                  shell_quoted(find_memcheck()), EXIT_BAD_ACCESS);
    const struct child run =
        shell_run(pack->folder, command, (struct strings){0}, options->timeout);
    if (!run.failure && !run.exit_code)
        return;
    fputs(run.out, stderr);
    if (!run.failure && strstr(run.out, "Running backwards"))
        cannot_bundle("in the wrong order a kernel fails, or leaves its allocations, so a "
                      "reproducer could fault the GPU. compute-sanitizer's report is above");
    cannot_bundle("the run under compute-sanitizer %s", child_ending(&run));
}

static struct spans touched_backwards(const struct pack *pack, size_t kernels,
                                      const struct extract_options *options)
{
    const struct recording *recording = audit_in(pack, "./replay backwards /dev/null", options);
    struct spans touched = {0};
    size_t traced = 0;
    for (size_t i = 0; recording && i < recording->processes.count; i++) {
        const struct process *process = recording->processes.items[i];
        for (uint32_t op = 1; op < process->submissions.count; op++) {
            if (!process->submissions.items[op]->kernels_traced)
                continue;
            struct launch launch = launch_at(process, op);
            struct task kernel = *launch.direct;
            kernel.arguments = NULL; /* the bundle has their allocations, if it needs them */
            launch.direct = &kernel;
            touched = spans_union(touched, footprint(&launch, 1, ANY_USE));
            map_clear(&launch.memory);
            traced++;
        }
    }
    if (traced < kernels)
        cannot_bundle("the wrong order could not be traced, so the memory that it needs is not "
                      "known");
    return spans_shared(touched, pack->pages); /* its own constants are elsewhere */
}

struct spans try_wrong_order(const struct extraction *extraction, const struct address_map *image,
                             const struct extract_options *options)
{
    const struct packed_nodes nodes = kept_nodes(extraction);
    struct spans memory = kept_memory(extraction);
    size_t kernels = 0;
    for (const struct packed_node *at = nodes.items; at < nodes.items + nodes.count; at++) {
        if (packed_task(*at)->kind != TASK_KERNEL)
            continue;
        memory = spans_union(memory, allocations_of(&at->side->launch, at->node));
        kernels++;
    }
    if (!kernels) /* the addresses of copies and memsets depend on no data */
        return (struct spans){0};

    complain("checking that the wrong order stays in mapped memory");
    const struct pack pack = pack_to_run_once(extraction, nodes, image, memory, SPAN_GRANULE);
    build_in(pack.folder, false);
    require_no_fault(&pack, options);
    return touched_backwards(&pack, kernels, options);
}
