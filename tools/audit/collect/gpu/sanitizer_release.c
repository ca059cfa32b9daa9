#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the loader's search path */
#endif

#include "sanitizer_release.h"

#include "audit/collect/collector_fit.h"
#include "audit/collect/containers.h"
#include "audit/collect/recorder.h"
#include "callback_count.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SONAME "libsanitizer-public.so"

/*
 * Releases that can stand in for each other, by their counts of callbacks. A build belongs to the
 * first row that has its count. A release that is in no row fits only a build of its own.
 */
static const struct releases {
    unsigned fewest, most;
    const char *versions, *package;
} known[] = {
    /* These can patch bulk copies. */
    {1325, 1384, "12.9 or 13.0",
     CUDA_VERSION < 13000 ? "nvidia-cuda-sanitizer-api-cu12==12.9.*"
                          : "nvidia-cuda-sanitizer-api==13.0.*"},
    {1276, 1384, "12.4 to 13.0", "nvidia-cuda-sanitizer-api-cu12"},
    /* A green context is put in the middle of the structs for contexts, streams and events. */
    {1436, 1468, "13.1 or 13.2", "nvidia-cuda-sanitizer-api==13.2.*"},
    /* Tensor maps can be patched, and a bulk store has a mask. */
    {1484, 1484, "13.3", "nvidia-cuda-sanitizer-api==13.3.*"},
    /* The struct for a launch grows, and atomics have a new flag. */
    {1503, 1503, "13.4", "nvidia-cuda-sanitizer-api==13.4.*"},
    /* The patch for an asynchronous load takes one more argument. */
    {1509, 1509, "13.5", "nvidia-cuda-sanitizer-api==13.5.*"},
};

static bool includes(struct releases releases, unsigned count)
{
    return count >= releases.fewest && count <= releases.most;
}

static struct releases fitting_releases(void)
{
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (includes(known[i], BUILT_CALLBACK_COUNT))
            return known[i];
    return (struct releases){BUILT_CALLBACK_COUNT, BUILT_CALLBACK_COUNT, "that it was built with",
                             "nvidia-cuda-sanitizer-api"};
}

/* `unfit` is a copy that was found, or NULL. */
static void report_missing(const char *unfit)
{
    const struct releases wanted = fitting_releases();
    audit_once("lost this build needs NVIDIA's Sanitizer API %s, and %s %s. Install the Python "
               "package '%s' or that toolkit's compute-sanitizer, and put the folder that has "
               "its " SONAME " in " SANITIZER_PATH,
               wanted.versions, unfit ? unfit : "none", unfit ? "does not fit" : "was found",
               wanted.package);
}

/* Runs count-callbacks, which is beside the collector. 0 if there is no answer. */
static unsigned count_in_another_process(const char *collector, char *path)
{
    char program[PATH_MAX], answer[16] = "";
    const char *slash = strrchr(collector, '/');
    snprintf(program, sizeof program, "%.*scount-callbacks",
             slash ? (int)(slash + 1 - collector) : 0, collector);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    char *arguments[] = {program, path, NULL};
    char *environment[] = {NULL}; /* so the driver does not load the collector into it */
    pid_t child;
    const bool started = posix_spawn(&child, program, &actions, NULL, arguments, environment) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    const bool answered = TEMP_FAILURE_RETRY(read(ends[0], answer, sizeof answer - 1)) > 0;
    close(ends[0]);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return answered ? (unsigned)strtoul(answer, NULL, 10) : 0;
}

/* LD_LIBRARY_PATH, the collector's run path and the system's folders, as the loader lists them. */
static Dl_serinfo *search_path(void *collector)
{
    Dl_serinfo sizes;
    if (dlinfo(collector, RTLD_DI_SERINFOSIZE, &sizes) != 0)
        return NULL;
    Dl_serinfo *folders = audit_zeroed(sizes.dls_size);
    if (folders && dlinfo(collector, RTLD_DI_SERINFOSIZE, folders) == 0 &&
        dlinfo(collector, RTLD_DI_SERINFO, folders) == 0)
        return folders;
    free(folders);
    return NULL;
}

/* One pass over the folders that may hold a copy. */
struct search {
    const char *collector;
    bool asks;  /* each copy is asked for its count; otherwise it is known by its size alone */
    char *path; /* the last copy that was found */
};

static bool has_fitting_copy(struct search search, const char *folder, size_t length)
{
    char candidate[PATH_MAX];
    struct stat file;
    snprintf(candidate, sizeof candidate, "%.*s/" SONAME, (int)length, folder);
    if (!length || stat(candidate, &file) != 0 || !file.st_size)
        return false;
    memcpy(search.path, candidate, PATH_MAX);
    return search.asks
               ? includes(fitting_releases(), count_in_another_process(search.collector, candidate))
               : file.st_size == BUILT_SANITIZER_BYTES;
}

/* Tries the folders of SANITIZER_PATH, and then the loader's. */
static bool find_copy(struct search search, const Dl_serinfo *loader)
{
    for (const char *folder = getenv(SANITIZER_PATH); folder && *folder;) {
        const size_t length = strcspn(folder, ":");
        if (has_fitting_copy(search, folder, length))
            return true;
        folder += length + (folder[length] == ':');
    }
    const Dl_serpath *folders = loader->dls_serpath;
    for (unsigned i = 0; i < loader->dls_cnt; i++)
        if (has_fitting_copy(search, folders[i].dls_name, strlen(folders[i].dls_name)))
            return true;
    return false;
}

/*
 * A process can try only one copy, so the choice comes first. The build's own copy is known by its
 * size, and any other is asked. If none fits, `path` is the last that was refused, or empty.
 */
static bool choose_copy(char path[static PATH_MAX])
{
    Dl_info file;
    void *collector;
    Dl_serinfo *loader =
        dladdr1(known, &file, &collector, RTLD_DL_LINKMAP) ? search_path(collector) : NULL;
    *path = '\0';
    const bool chosen =
        loader && (find_copy((struct search){file.dli_fname, false, path}, loader) ||
                   find_copy((struct search){file.dli_fname, true, path}, loader));
    free(loader);
    return chosen;
}

void wrongrows_collector_fit(struct collector_fit *fit)
{
    const struct releases wanted = fitting_releases();
    fit->cuda = CUDA_VERSION / 1000;
    fit->releases = wanted.versions;
    fit->package = wanted.package;
    if (!choose_copy(fit->sanitizer))
        *fit->sanitizer = '\0';
}

static char chosen_path[PATH_MAX];

void *open_sanitizer(void)
{
    void *sanitizer = dlopen(SONAME, RTLD_NOW | RTLD_NOLOAD); /* another tool's, if it has one */
    if (sanitizer)
        return sanitizer;
    if (!choose_copy(chosen_path) && *chosen_path) {
        report_missing(chosen_path);
        return NULL;
    }
    /* If no folder has a copy, the loader's cache may still know of one. */
    sanitizer = dlopen(*chosen_path ? chosen_path : SONAME, RTLD_NOW);
    if (!sanitizer)
        report_missing(*chosen_path ? chosen_path : NULL);
    return sanitizer;
}

bool confirm_release(unsigned callback_count)
{
    const bool fits = includes(fitting_releases(), callback_count);
    if (!fits)
        report_missing(*chosen_path ? chosen_path : "the one that is loaded");
    return fits;
}
