#include "attempt_build.h"

#include "system/build.h"
#include "system/child.h"
#include "system/files.h"
#include "system/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CACHED_SECONDS = 24 * 60 * 60 };

static const char *attempt_path(enum backend backend, const char *name)
{
    return program_path(backend, VARIANT_ATTEMPT, name);
}

static void write_or_die(const char *path, const char *text)
{
    const char *fault = file_write(path, text, strlen(text));
    if (fault)
        die("%s", fault);
}

/* What the command printed, on both streams. */
static const char *output_of(struct strings command)
{
    struct child child = {.command = command};
    children_run(&child, 1, 1);
    if (child.failure || child.exit_code)
        die("%s %s", command.items[0], child_ending(&child));
    return text_of("%s%s", child.out, child.err);
}

static const char *checksum(const char *path)
{
    const char *line = output_of(STRINGS("cksum", path));
    return text_copy(line, strcspn(line, " "));
}

/* Waits for any other try of the same step. The lock lasts as long as this process. */
static void lock(const char *name)
{
    const char *path = attempt_path(BACKEND_MODEL, text_of(".%s.lock", name));
    const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0 || lockf(file, F_LOCK, 0))
        die("cannot lock %s: %s", path, strerror(errno));
}

/* Nobody runs `make clean` on the user's cache. */
static void remove_old_attempts(enum backend backend)
{
    const struct strings names = folder_names(attempt_path(backend, ""));
    for (size_t i = 0; i < names.count; i++) {
        const char *path = attempt_path(backend, names.items[i]);
        struct stat file;
        if (lstat(path, &file) == 0 && time(NULL) - file.st_mtime > CACHED_SECONDS)
            unlink(path);
    }
}

static struct strings flags_in_part(const char *name)
{
    return flags_in(
        join(split(file_read(home_path(text_of("model/parts/%s", name)), NULL), '\n'), " "));
}

static struct strings compiler_flags(const char *bug)
{
    struct strings flags = STRINGS("-g", text_of("-I%s", home_path("src/common")),
                                   text_of("-I%s/%s", home_path("src/repros"), bug));
    extend(&flags, flags_in(getenv("CPPFLAGS")));
    return flags;
}

/* ---- For the CPU model, from the parts that common/programs.mk lays out */

/* CUDA that the model lacks is no failure. It leaves a note in place of the program. */
static void build_on_model(const char *bug, const char *step, const char *program)
{
    const char *note = text_of("%s.skipped", program);
    const char *left_out = why_left_out(program_path(BACKEND_MODEL, VARIANT_BUGGY, bug));
    if (left_out) {
        write_or_die(note, left_out);
        return;
    }
    const char *main_object = home_path(text_of("model/parts/%s.o", bug));
    if (!file_exists(main_object))
        die("%s: %s", bug, PROGRAM_MISSING);
    struct recipe recipe = {.sources = STRINGS(step),
                            .flags = compiler_flags(bug),
                            .link_flags = STRINGS(main_object, "-Wl,--whole-archive",
                                                  home_path("model/parts/harness.a"),
                                                  "-Wl,--no-whole-archive"),
                            .program = program};
    extend(&recipe.flags, STRINGS("-Wall", "-Wextra", "-Wshadow", "-Wno-unknown-pragmas"));
    extend(&recipe.flags, flags_in(getenv("CXXFLAGS")));
    extend(&recipe.link_flags, flags_in(getenv("CXXFLAGS")));
    extend(&recipe.link_flags, flags_in(getenv("LDFLAGS")));
    extend(&recipe.link_flags, flags_in_part("wraps"));
    extend(&recipe.link_flags, flags_in_part("libraries"));
    const struct build build = build_for_model(recipe);
    if (build.status == BUILD_LACKS_CUDA) {
        write_or_die(note, build.messages);
        return;
    }
    fputs(build.messages, stderr);
    if (build.status != BUILD_DONE)
        die("%s did not build for the CPU model", step);
}

/* ---- For a GPU, all from source, since CUDA's structs differ between the kit's nvcc and the
 * user's */

/* The GPUs here, such as "90". */
static struct strings architectures(const char *nvcc)
{
    static const char option[] = " -arch=sm_";
    const char *plan =
        output_of(STRINGS(nvcc, "-arch=native", "--dryrun", "-x=cu", "-c", "/dev/null"));
    struct strings found = {0};
    while ((plan = strstr(plan, option))) {
        plan += strlen(option);
        add_once(&found, text_copy(plan, strspn(plan, "0123456789")));
    }
    return found;
}

/* A header with the facts that the harness reports of its own build. */
static const char *write_build_facts(const char *folder, const char *nvcc, struct strings gpus)
{
    const char *version = strstr(output_of(STRINGS(nvcc, "--version")), ", V");
    version = version ? version + strlen(", V") : "";
    const char *path = text_of("%s/build_facts.h", folder);
    write_or_die(path, text_of("#define VARIANT \"attempt\"\n#define COMPILER \"nvcc %.*s\"\n"
                               "#define MACHINE_CODE \"sm_%s\"\n",
                               (int)strspn(version, "0123456789."), version, join(gpus, " sm_")));
    return path;
}

static struct strings harness_sources(void)
{
    static const char *const folders[] = {"src/common", "src/common/base", "src/common/harness"};
    struct strings sources = {0};
    for (size_t i = 0; i < LENGTH(folders); i++) {
        const struct strings names = folder_names(home_path(folders[i]));
        for (size_t n = 0; n < names.count; n++)
            if (has_ending(names.items[n], ".c .cu"))
                APPEND(sources, home_path(joined(folders[i], "/", names.items[n])));
    }
    return sources;
}

static void build_on_gpu(const char *bug, const char *step, const char *program, const char *nvcc)
{
    const char *folder = temporary_folder();
    const struct strings gpus = architectures(nvcc);
    const char *facts = write_build_facts(folder, nvcc, gpus);
    /* The PTX is for the cases that the driver compiles. */
    struct strings nvcc_call = STRINGS(nvcc);
    for (size_t i = 0; i < gpus.count; i++)
        APPEND(nvcc_call, text_of("-gencode=arch=compute_%s,code=[sm_%s,compute_%s]", gpus.items[i],
                                  gpus.items[i], gpus.items[i]));
    extend(&nvcc_call, flags_in(getenv("NVCCFLAGS")));

    struct strings sources = STRINGS(step, home_path(text_of("src/repros/%s/main.c", bug)));
    extend(&sources, harness_sources());
    struct strings *compilers = allocate(sources.count, sizeof *compilers), linker = {0};
    extend(&linker, nvcc_call);
    for (size_t i = 0; i < sources.count; i++) {
        const char *object = text_of("%s/%zu.o", folder, i);
        const bool is_c = i > 0 && has_ending(sources.items[i], ".c");
        extend(&compilers[i], nvcc_call);
        extend(&compilers[i], compiler_flags(bug));
        extend(&compilers[i], is_c ? STRINGS("-Xcompiler=-std=c11", "-D_XOPEN_SOURCE=700")
                                   : STRINGS("-x=cu", "-Xcompiler=-fno-optimize-sibling-calls"));
        if (i > 1)
            extend(&compilers[i], STRINGS("-include", facts));
        extend(&compilers[i], STRINGS("-O2", "-c", sources.items[i], "-o", object));
        APPEND(linker, object);
    }
    extend(&linker, flags_in_part("libraries"));
    extend(&linker, STRINGS("-o", program));

    struct build build = {BUILD_DONE, ""};
    build_further(&build, compilers, sources.count);
    build_further(&build, &linker, 1);
    fputs(build.messages, stderr);
    if (build.status != BUILD_DONE)
        die("%s did not build with nvcc. To judge it on the CPU model alone, add --backend model",
            step);
}

/* Why CUDA does not start in the program, as when nvcc is newer than the driver; or NULL. */
static const char *why_no_start(const char *program)
{
    struct child child = {.command = STRINGS(program, "--count-devices")};
    children_run(&child, 1, 1);
    const bool has_no_gpu = !child.failure && child.exit_code == EXIT_SKIPPED && *child.err;
    return has_no_gpu ? split(child.err, '\n').items[0] : NULL;
}

/* Returns why there is no program, or NULL. */
static const char *build_if_gpu(const char *bug, const char *step, const char *program,
                                bool is_required)
{
    if (!gpu_is_present() && !is_required)
        return "no NVIDIA GPU or driver was found";
    if (!file_exists(program_path(BACKEND_GPU, VARIANT_BUGGY, bug)))
        return "the kit was built without the GPU's programs";
    const char *nvcc = find_nvcc();
    if (!nvcc)
        return "your step needs nvcc for the GPU, and none was found (set NVCC or CUDA_HOME)";
    folder_require(attempt_path(BACKEND_GPU, ""));
    build_on_gpu(bug, step, program, nvcc);
    const char *no_gpu = why_no_start(program);
    if (no_gpu)
        unlink(program);
    return no_gpu;
}

/* ---- Both */

static void link_as_latest(enum backend backend, const char *bug, const char *name)
{
    const char *path = attempt_path(backend, bug);
    /* Another try may have just made the link. Then that one is the latest. */
    if (symlink(name, path) && errno != EEXIST)
        die("cannot write %s: %s", path, strerror(errno));
}

struct built_attempt build_attempt(const char *bug, const char *step, enum backend backend)
{
    file_read(step, NULL); /* which says what is wrong with a missing file or a folder */
    if (*step == '-' || *step == '@')
        step = text_of("./%s", step); /* or a tool would take it for its options */
    struct built_attempt built = {.id = checksum(step)};
    const char *name = joined(bug, ".", built.id);
    folder_require(attempt_path(BACKEND_MODEL, ""));
    lock(name);

    /* A step that does not build must leave no earlier one to be judged in its place. */
    const enum backend backends[] = {BACKEND_MODEL, BACKEND_GPU};
    for (size_t i = 0; i < LENGTH(backends); i++) {
        if (!keeps_attempts())
            remove_old_attempts(backends[i]);
        unlink(attempt_path(backends[i], bug));
        unlink(attempt_path(backends[i], name));
        unlink(attempt_path(backends[i], text_of("%s.skipped", name)));
    }
    build_on_model(bug, step, attempt_path(BACKEND_MODEL, name));
    if (backend != BACKEND_MODEL)
        built.no_gpu =
            build_if_gpu(bug, step, attempt_path(BACKEND_GPU, name), backend == BACKEND_GPU);
    link_as_latest(BACKEND_MODEL, bug, name);
    if (backend != BACKEND_MODEL && !built.no_gpu)
        link_as_latest(BACKEND_GPU, bug, name);
    return built;
}

const char *latest_attempt(const char *bug)
{
    char target[PATH_MAX] = "";
    if (readlink(attempt_path(BACKEND_MODEL, bug), target, PATH_MAX - 1) < 0)
        return NULL;
    const char *dot = strrchr(target, '.');
    return dot ? text_of("%s", dot + 1) : NULL;
}
