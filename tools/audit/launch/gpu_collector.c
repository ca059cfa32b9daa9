#include "gpu_collector.h"

#include "system/files.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define LIBRARY "libwrongrows-audit.so"

/* The first CUDA whose driver has every function that the collector calls. */
enum { OLDEST_DRIVER = 12040 };

/* Sets the pointer at `function`. The library stays loaded. */
static bool load_function(const char *library, const char *name, void *function)
{
    void *handle = dlopen(library, RTLD_LAZY);
    void *found = handle ? dlsym(handle, name) : NULL;
    memcpy(function, &found, sizeof found);
    return found != NULL;
}

/* This is the one call that the driver answers before CUDA is started. */
int driver_cuda_version(void)
{
    int (*get_version)(int *), version = 0;
    const bool answered = load_function("libcuda.so.1", "cuDriverGetVersion", &get_version) &&
                          get_version(&version) == 0;
    return answered ? version : 0;
}

static const char *single_collector(void)
{
    const char *path = home_path("audit/" LIBRARY);
    return file_exists(path) ? absolute_path(path) : NULL;
}

static struct strings collectors_newest_first(void)
{
    if (single_collector())
        return STRINGS(single_collector());
    const struct strings releases = folder_names(home_path("audit"));
    struct strings paths = {0};
    for (size_t i = releases.count; i-- > 0;) {
        const char *path = home_path(text_of("audit/%s/" LIBRARY, releases.items[i]));
        if (file_exists(path))
            APPEND(paths, absolute_path(path));
    }
    return paths;
}

/* With no driver, only the Sanitizer API can rule it out. */
static struct gpu_collector examine(const char *path, int driver)
{
    struct gpu_collector collector = {.path = path};
    __typeof__(wrongrows_collector_fit) *ask;
    if (!load_function(path, "wrongrows_collector_fit", &ask)) {
        collector.problem = text_of("the GPU's collector cannot be loaded: %s", dlerror());
        return collector;
    }
    ask(&collector.fit);
    const int needed = collector.fit.cuda > 12 ? 1000 * collector.fit.cuda : OLDEST_DRIVER;
    if (driver && driver < needed) {
        collector.problem =
            text_of("the driver supports CUDA %d.%d, and the collector needs %d.%d or later",
                    driver / 1000, driver % 1000 / 10, needed / 1000, needed % 1000 / 10);
    } else if (!*collector.fit.sanitizer) {
        collector.problem =
            text_of("NVIDIA's Sanitizer API %s was not found", collector.fit.releases);
        collector.package = collector.fit.package;
    }
    return collector;
}

const struct gpu_collector *choose_gpu_collector(void)
{
    static struct gpu_collector best;
    if (best.path)
        return &best;
    best.problem = "the GPU's collector is not built";
    const struct strings paths = collectors_newest_first();
    const int driver = paths.count ? driver_cuda_version() : 0;
    for (size_t i = 0; i < paths.count && best.problem; i++) {
        const struct gpu_collector next = examine(paths.items[i], driver);
        /* A missing package is the easiest problem to solve, so the first of those is kept. */
        if (!next.problem || !best.package)
            best = next;
    }
    return &best;
}

/* A single one is not asked, since the user's command may set a library path of its own. */
const char *gpu_collector_path(void)
{
    return single_collector() ? single_collector() : choose_gpu_collector()->path;
}

const char *why_no_gpu_collector(void)
{
    const char *attached = getenv(INJECTION), *path = gpu_collector_path();
    if (!path)
        return "the GPU's collector is not built. It needs nvcc and NVIDIA's Sanitizer API, which "
               "comes with a full CUDA toolkit from 12.4 on, with pip's nvidia-cuda-sanitizer-api "
               "and with conda's cuda-sanitizer-api. Install one, and run `make "
               "SANITIZER_HOME=DIR`";
    if (!single_collector() && choose_gpu_collector()->problem)
        return text_of("%s. `wrongrows doctor` says what to do", choose_gpu_collector()->problem);
    if (attached && *attached && !same(absolute_path(attached), path))
        return INJECTION " is set, and CUDA loads only one such tool. Clear it, or run outside the "
                         "profiler or sanitizer that set it";
    return NULL;
}
