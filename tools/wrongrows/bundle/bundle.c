#include "bundle.h"

#include "join.h"
#include "source.h"
#include "system/version.h"

#include <string.h>
#include <strings.h>

static bool was_set(const struct entry *bug, const char *name)
{
    for (size_t i = 0; i < bug->assignments.count; i++)
        if (strncasecmp(bug->assignments.items[i], text_of("%s=", name), strlen(name) + 1) == 0)
            return true;
    return false;
}

static void print_setting(FILE *out, const struct entry_setting *setting, const char *experiment)
{
    const struct strings numbers = split(setting->numbers, ' ');
    const bool is_array = numbers.count > 1 || strstr(experiment, text_of(" %s[", setting->name));
    fprintf(out, "    /* --set %s=%s */\n", setting->name, replaced(setting->value, "*/", "* /"));
    for (size_t i = 0; i < numbers.count; i++)
        fprintf(out, "    %s%s = %s;\n", setting->name, is_array ? text_of("[%zu]", i) : "",
                numbers.items[i]);
}

static const char *c_string(const char *text)
{
    return text_of("\"%s\"", replaced(replaced(printable(text), "\\", "\\\\"), "\"", "\\\""));
}

/* What the descriptor and the command line would have supplied. See
 * tools/wrongrows/bundle/template/main.c. */
static const char *setup_function(const struct entry *bug)
{
    const char *experiment = source_read(bug_file("repros", bug->name, "main.c"));
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fputs("size_t bundle_setup(const char **case_names)\n{\n", out);
    for (size_t i = 0; i < bug->settings.count; i++)
        if (was_set(bug, bug->settings.items[i].name))
            print_setting(out, &bug->settings.items[i], experiment);
    for (size_t i = 0; i < bug->cases.count; i++) {
        const char *name = c_string(bug->cases.items[i]);
        if (i < bug->jit_cases.count)
            name = text_of("bundle_jit() ? %s : %s", c_string(bug->jit_cases.items[i]), name);
        fprintf(out, "    case_names[%zu] = %s;\n", i, name);
    }
    fputs("    return sizeof(struct state);\n}", out);
    return capture_end(&capture);
}

const char *bundle_program(bool fixed)
{
    return fixed ? "fixed" : "repro";
}

const char *bundle_nvcc_arguments(const struct bundle *bundle, bool fixed, const char *architecture,
                                  const char *folder)
{
    const char *arguments =
        text_of("-O2 -arch=%s%s%s %srepro.cu -o %s%s", architecture, bundle->flags,
                fixed ? " -DFIXED" : "", folder, folder, bundle_program(fixed));
    return joined(arguments, " ", bundle->libraries);
}

static struct strings commands_for(const struct bundle *bundle, bool jit)
{
    struct strings commands = {0};
    for (int fixed = 0; fixed <= bundle->has_fix; fixed++) {
        const char *program = bundle_program(fixed);
        const char *build = joined("nvcc", " ", bundle_nvcc_arguments(bundle, fixed, "native", ""));
        APPEND(commands, jit ? build : text_of("%s && ./%s", build, program));
        if (jit)
            APPEND(commands, text_of("./%s; CUDA_FORCE_PTX_JIT=1 ./%s", program, program));
    }
    return commands;
}

static const char *top_comment(const struct entry *bug, struct strings commands)
{
    const char *lines = text_of(" * %s: %s.\n *\n *   %s\n", bug->name, printable(bug->summary),
                                join(commands, "\n *   "));
    return text_of("/*\n%s *\n"
                   " * Whole source files, joined by wrongrows %s: the step, the experiment, and "
                   "the helpers.\n"
                   " * A case is 3 direct calls and 30 graph replays, or as many as the argument "
                   "says.\n"
                   " * Exit: 0 clean, 1 wrong rows, 2 error, 77 skipped.\n */\n",
                   replaced(replaced(lines, "*/", "* /"), "/*", "/ *"), kit_version);
}

/* nvcc knows -l and -L, and has to be told to pass on such as -Wl,-rpath and -pthread. */
static bool is_for_host_compiler(const char *libraries)
{
    const struct strings words = split(libraries, ' ');
    for (size_t i = 0; i < words.count; i++)
        if (words.items[i][0] == '-' && !strchr("lL", words.items[i][1]))
            return true;
    return false;
}

struct bundle bundle_make(const struct entry *bug, long number)
{
    const char *name = number > 1 ? text_of("standalone-%ld.cu", number) : "standalone.cu";
    const char *standalone = bug_file("repros", bug->name, name);
    if (number && bug->assignments.count)
        die("a standalone file has no settings, so --standalone and --set do not go together");
    if (number && !source_exists(standalone))
        die("%s has no %s", bug->name, name);
    struct bundle bundle = {.has_fix = bug->has_fix, .flags = "", .libraries = ""};
    bundle.standalone = !bug->assignments.count && source_exists(standalone);
    if (bundle.standalone) {
        bundle.source = replaced(source_read(standalone), name, "repro.cu");
        bundle.has_fix = strstr(bundle.source, "FIXED") != NULL;
        bundle.commands = commands_for(&bundle, false);
        return bundle;
    }
    if (source_exists("ldlibs"))
        bundle.libraries = join(split(source_read("ldlibs"), '\n'), " ");
    if (bug->jit) /* -arch=native embeds no PTX, without which the driver has nothing to compile */
        bundle.flags = " -gencode arch=compute_75,code=compute_75";
    if (is_for_host_compiler(bundle.libraries))
        bundle.flags = text_of("%s -forward-unknown-to-host-compiler", bundle.flags);
    bundle.commands = commands_for(&bundle, bug->jit);
    bundle.source =
        text_of("%s%s", top_comment(bug, bundle.commands), join_sources(bug, setup_function(bug)));
    return bundle;
}
