/* Whether the machine has what the kit needs. */
#include "audit/launch/gpu_collector.h"
#include "diagnosis.h"
#include "remedies.h"
#include "system/build.h"
#include "system/child.h"
#include "system/files.h"

#include <stdlib.h>

/* For a kit that lacks its parts for a GPU. With no nvcc, pip's build fetches NVIDIA's compiler. */
static const char *rebuild_command(const char *sanitizer_package)
{
    if (installing_python())
        return text_of("%s  # in the kit's source, and without NVCC=",
                       python_install_command(installing_python(), "."));
    if (!find_nvcc())
        return text_of("%s  # in the kit's source", python_install_command("python3", "."));
    const char *install =
        sanitizer_package ? python_install_command("python3", sanitizer_package) : "";
    return joined(install, " && ", "make  # in the kit's source");
}

struct diagnosis diagnose_gpu(void)
{
    const char *program = home_path("gpu/tiny-race");
    struct child child = {.command = STRINGS(program, "name"), .environment = STRINGS(INJECTION)};
    children_run(&child, 1, 1);
    if (!child.failure && child.exit_code == 0)
        return diagnosis(PART_WORKS, join(split(child.out, '\n'), " "), NULL);
    if (!gpu_is_present())
        return diagnosis(PART_ABSENT,
                         "none, so programs run on the CPU model. A container needs --gpus all",
                         NULL);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && (!*visible || same(visible, "-1")))
        return diagnosis(PART_ABSENT, "CUDA_VISIBLE_DEVICES hides every GPU",
                         "unset CUDA_VISIBLE_DEVICES");
    if (!file_exists(program))
        return diagnosis(PART_BROKEN, "there is one, but the kit was built without nvcc",
                         rebuild_command(NULL));
    return diagnosis(PART_BROKEN,
                     text_of("CUDA does not start: tiny-race %s", child_ending(&child)), NULL);
}

struct diagnosis diagnose_driver(void)
{
    const int version = driver_cuda_version();
    if (!version)
        return diagnosis(gpu_is_present() ? PART_BROKEN : PART_ABSENT, "libcuda.so.1 was not found",
                         NULL);
    return diagnosis(PART_WORKS,
                     text_of("supports CUDA %d.%d", version / 1000, version % 1000 / 10), NULL);
}

static const char *collector_remedy(const struct gpu_collector *collector)
{
    if (!collector->path)
        return rebuild_command(driver_cuda_version() / 1000 == 12 ? "nvidia-cuda-sanitizer-api-cu12"
                                                                  : "nvidia-cuda-sanitizer-api");
    if (!collector->package) /* the driver is too old for it, or it cannot be loaded */
        return collector->fit.cuda > 12
                   ? "make wheel  # in the kit's source; then install that wheel"
                   : NULL;
    return installing_python() ? python_install_command(installing_python(), collector->package)
                               : rebuild_command(collector->package);
}

struct diagnosis diagnose_collector(bool has_gpu)
{
    const struct gpu_collector *collector = choose_gpu_collector();
    const enum health if_unfit = has_gpu ? PART_BROKEN : PART_ABSENT;
    if (collector->problem)
        return diagnosis(if_unfit, collector->problem,
                         has_gpu || collector->path ? collector_remedy(collector) : NULL);
    if (why_no_gpu_collector()) /* all that is left is another tool */
        return diagnosis(if_unfit, why_no_gpu_collector(), "unset " INJECTION);
    return diagnosis(PART_WORKS,
                     text_of("for CUDA %d, with NVIDIA's Sanitizer API %s", collector->fit.cuda,
                             collector->fit.releases),
                     NULL);
}

struct diagnosis diagnose_compiler(void)
{
    const char *compiler = model_compiler();
    if (find_program(compiler))
        return diagnosis(PART_WORKS, text_of("%s builds .cu files for the CPU model", compiler),
                         NULL);
    const char *detail = text_of("no %s, which builds .cu files for the CPU model", compiler);
    return same(compiler, "c++") ? lacking(STRINGS(compiler), detail)
                                 : diagnosis(PART_ABSENT, detail, "unset CXX");
}

struct diagnosis diagnose_plots(void)
{
    static const char *const tools[][2] = {{"gnuplot", "gnuplot for sweep --plot"},
                                           {"dot", "Graphviz for audit --draw"}};
    struct strings missing = {0}, uses = {0}, all = {0};
    for (size_t i = 0; i < LENGTH(tools); i++) {
        APPEND(all, tools[i][1]);
        if (!find_program(tools[i][0])) {
            APPEND(missing, tools[i][0]);
            APPEND(uses, tools[i][1]);
        }
    }
    if (!missing.count)
        return diagnosis(PART_WORKS, join(all, ", and "), NULL);
    return lacking(missing, text_of("no %s", join(uses, ", and no ")));
}
