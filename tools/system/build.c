#include "build.h"

#include "base/result.h"
#include "child.h"
#include "files.h"
#include "temporary.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 3600, TOOLKIT_LACKS_CUDA = 3 };

static struct child tool(struct strings command)
{
    /* A compiler that is killed leaves its own temporary files behind. */
    return (struct child){command, STRINGS(text_of("TMPDIR=%s", temporary_folder())),
                          .total_seconds = PATIENCE_SECONDS};
}

struct strings flags_in(const char *text)
{
    const struct strings words = split(text ? text : "", ' ');
    struct strings flags = {0};
    for (size_t i = 0; i < words.count; i++)
        if (*words.items[i])
            APPEND(flags, words.items[i]);
    return flags;
}

/* Runs the tools side by side, and adds what they say to the build. */
static void run_tools(struct build *build, struct child *tools, size_t count)
{
    children_run(tools, count, core_count());
    for (const struct child *child = tools; child < tools + count; child++) {
        build->messages = text_of("%s%s%s", build->messages, child->out, child->err);
        if (child->failure)
            build->messages =
                text_of("%s%s %s\n", build->messages, child->command.items[0], child->failure);
        if (child->failure || (child->exit_code && child->exit_code != TOOLKIT_LACKS_CUDA))
            build->status = BUILD_FAILED;
        else if (child->exit_code && build->status == BUILD_DONE)
            build->status = BUILD_LACKS_CUDA;
    }
}

void build_further(struct build *build, const struct strings *commands, size_t count)
{
    struct child *tools = allocate(count, sizeof *tools);
    for (size_t i = 0; i < count; i++)
        tools[i] = tool(commands[i]);
    if (build->status == BUILD_DONE)
        run_tools(build, tools, count);
}

const char *model_compiler(void)
{
    const struct strings named = flags_in(getenv("CXX"));
    return named.count ? named.items[0] : "c++";
}

void require_cxx_compiler(void)
{
    if (!find_program(model_compiler()))
        die("this needs a C++ compiler, and %s was not found. `wrongrows doctor` says what to do",
            model_compiler());
}

struct build build_for_model(struct recipe recipe)
{
    require_cxx_compiler();
    const char *compile = home_path("toolkit/compile"), *folder = temporary_folder();
    if (!file_exists(compile))
        die("the CPU model is not built: there is no %s; run `make`", compile);
    struct child *compilers = allocate(recipe.sources.count, sizeof *compilers);
    struct child linker = tool(STRINGS(compile, "--link", recipe.program));
    for (size_t i = 0; i < recipe.sources.count; i++) {
        const char *object = text_of("%s/%zu.o", folder, i);
        compilers[i] = tool(STRINGS(compile, object, recipe.sources.items[i], "-g"));
        extend(&compilers[i].command, recipe.flags);
        APPEND(linker.command, object);
    }
    extend(&linker.command, recipe.link_flags);
    extend(&linker.command, flags_in(recipe.libraries));
    struct build build = {BUILD_DONE, ""};
    run_tools(&build, compilers, recipe.sources.count);
    if (build.status == BUILD_DONE)
        run_tools(&build, &linker, 1);
    return build;
}

const char *find_nvcc(void)
{
    const char *named = getenv("NVCC"), *home = getenv("CUDA_HOME");
    if (named)
        return *named ? named : NULL;
    if (home && *home)
        return find_program(text_of("%s/bin/nvcc", home));
    const char *found = find_program("nvcc");
    return found ? found : find_program("/usr/local/cuda/bin/nvcc");
}

static struct build build_with_nvcc(struct recipe recipe, const char *nvcc)
{
    /* The audit finds the line that launched a kernel on the stack, where a tail call leaves none.
     * With DWARF 5, addr2line can lose that line's file. */
    struct child compiler =
        tool(STRINGS(nvcc, "-arch=native", "-O2", "-g", "-lineinfo",
                     "-Xcompiler=-fno-optimize-sibling-calls,-gdwarf-4", "-o", recipe.program));
    extend(&compiler.command, recipe.flags);
    bool knows_endings = true; /* nvcc does only in lower case */
    for (size_t i = 0; i < recipe.sources.count; i++)
        knows_endings &= is_one_of(strrchr(recipe.sources.items[i], '.'), COMPILED_ENDINGS);
    if (!knows_endings)
        APPEND(compiler.command, "-x=cu");
    extend(&compiler.command, recipe.sources);
    extend(&compiler.command, flags_in(recipe.libraries));
    struct build build = {BUILD_DONE, ""};
    run_tools(&build, &compiler, 1);
    return build;
}

static void require_source(const char *path)
{
    if (!has_ending(path, COMPILED_ENDINGS))
        die("%s is not a .cu, .c or .cpp file; a program's arguments go after --", path);
    if (access(path, R_OK))
        die("cannot read %s: %s", path, strerror(errno));
}

const char *build_or_die(struct strings sources, struct compiler_options options, const char *nvcc)
{
    struct recipe recipe = {.sources = sources, .libraries = getenv("LDLIBS")};
    for (size_t i = 0; i < sources.count; i++)
        require_source(sources.items[i]);
    for (size_t i = 0; i < options.defines.count; i++)
        APPEND(recipe.flags, text_of("-D%s", options.defines.items[i]));
    for (size_t i = 0; i < options.include_folders.count; i++)
        APPEND(recipe.flags, text_of("-I%s", options.include_folders.items[i]));
    const char *name = basename(text_of("%s", sources.items[0]));
    const int length = (int)strcspn(name + 1, ".") + 1;
    recipe.program = text_of("%s/%.*s", temporary_folder(), length, name);

    const struct build build = nvcc ? build_with_nvcc(recipe, nvcc) : build_for_model(recipe);
    fputs(build.messages, stderr);
    if (build.status == BUILD_LACKS_CUDA && !nvcc)
        exit(EXIT_ERROR); /* its one line has said all that there is to say */
    if (build.status != BUILD_DONE)
        die("%s did not build %s", join(sources, " "), nvcc ? "with nvcc" : "for the CPU model");
    return recipe.program;
}

struct strings schedule_environment(const char *schedule, long seed)
{
    if (!schedule)
        return (struct strings){0};
    return STRINGS(text_of("WRONGROWS_SCHEDULE=%s", schedule),
                   seed == NO_NUMBER ? "WRONGROWS_SEED" : text_of("WRONGROWS_SEED=%ld", seed));
}

bool gpu_is_present(void)
{
    return file_exists("/dev/nvidiactl") || file_exists("/dev/dxg");
}

const char *fallback_notice(const char *no_gpu)
{
    return no_gpu ? text_of("Using the CPU model: %s.", no_gpu) : "";
}
