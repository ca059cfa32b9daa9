/*
 * What a bundle holds, and the commands that build it.
 *
 * Unless there is a standalone.cu, the bundle gets the bug's two folders and common/, at the paths
 * that they have in the kit. repro.cu includes their .c and .cu files.
 *
 * make finds their headers with -I. The bundle's build line has no -I, so the compiler looks only
 * beside the file that has the #include. A forwarding header stands there instead. For example,
 * fixed/BUG/step.cu includes "step.h", so the bundle gets a fixed/BUG/step.h with this line:
 *
 *     #include "../../repros/BUG/step.h"
 */
#include "bundle.h"

#include "source.h"
#include "system/files.h"
#include "system/version.h"

#include <string.h>
#include <strings.h>

#define HEADER_ENDINGS ".h .hh .hpp .hxx .cuh"
#define SOURCE_ENDINGS HEADER_ENDINGS " .c .cc .cpp .cxx .cu .def .inc .inl"

/* The sources in a folder of the kit, by name. Notes and logs stay out, as they may be private. */
static struct bundle_files read_folder(const char *folder)
{
    struct bundle_files files = {0};
    const struct strings names = folder_names(source_path(folder));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const bool is_standalone = starts_with(name, "standalone") && has_ending(name, ".cu");
        if (has_ending(name, SOURCE_ENDINGS) && !is_standalone) {
            const char *text = file_read(source_path(joined(folder, "/", name)), NULL);
            APPEND(files, ((struct bundle_file){name, text}));
        }
    }
    return files;
}

/* Whether a file has the name in quotes, alone or at the end of a path. It need be no #include. */
static bool is_mentioned(const char *name, struct bundle_files files)
{
    const char *alone = text_of("\"%s\"", name), *in_path = text_of("/%s\"", name);
    for (size_t i = 0; i < files.count; i++)
        if (strstr(files.items[i].text, alone) || strstr(files.items[i].text, in_path))
            return true;
    return false;
}

/* The first file to be added at a path is kept, as the compiler takes the first that it finds. */
static void add_file(struct bundle *bundle, const char *folder, const char *name, const char *text)
{
    const char *path = joined(folder, "/", name);
    for (size_t i = 0; i < bundle->sources.count; i++)
        if (same(bundle->sources.items[i].path, path))
            return;
    APPEND(bundle->sources, ((struct bundle_file){path, text}));
}

/* main.c and the step are compiled together here, so a header of both must be read only once. */
static void add_own_files(struct bundle *bundle, const char *folder, struct bundle_files files)
{
    for (size_t i = 0; i < files.count; i++) {
        const struct bundle_file *file = &files.items[i];
        const bool needs_guard =
            has_ending(file->path, HEADER_ENDINGS) && !strstr(file->text, "#pragma once");
        add_file(bundle, folder, file->path,
                 joined(file->text, "\n", needs_guard ? "#pragma once\n" : ""));
    }
}

/* Lets the `users` in `folder` include the `headers` of `other` by name. */
static void add_forwarding_headers(struct bundle *bundle, const char *folder,
                                   struct bundle_files users, const char *other,
                                   struct bundle_files headers)
{
    for (size_t i = 0; i < headers.count; i++) {
        const char *name = headers.items[i].path;
        if (is_mentioned(name, users))
            add_file(bundle, folder, name, text_of("#include \"../../%s/%s\"\n", other, name));
    }
}

static void add_sources(struct bundle *bundle, const char *bug)
{
    const char *repros = joined("repros", "/", bug), *fixed = joined("fixed", "/", bug);
    const struct bundle_files of_bug = read_folder(repros), of_fix = read_folder(fixed);
    const struct bundle_files of_kit = read_folder("common");
    add_own_files(bundle, repros, of_bug);
    add_own_files(bundle, fixed, of_fix);
    add_forwarding_headers(bundle, repros, of_bug, "common", of_kit);
    add_forwarding_headers(bundle, fixed, of_fix, repros, of_bug);
    add_forwarding_headers(bundle, fixed, of_fix, "common", of_kit);

    add_file(bundle, "common", "bundle_main.c",
             source_read("tools/wrongrows/bundle/template/main.c"));
    add_file(bundle, "common", "base/exit_codes.h", source_read("common/base/exit_codes.h"));
    for (size_t i = 0; i < of_kit.count; i++) {
        const struct bundle_file *file = &of_kit.items[i];
        if (has_ending(file->path, ".c") || is_mentioned(file->path, of_kit) ||
            is_mentioned(file->path, bundle->sources))
            add_file(bundle, "common", file->path, file->text);
    }
}

static bool was_set(const struct entry *bug, const char *name)
{
    for (size_t i = 0; i < bug->assignments.count; i++)
        if (strncasecmp(bug->assignments.items[i], text_of("%s=", name), strlen(name) + 1) == 0)
            return true;
    return false;
}

/* Text that can stand inside a C comment. */
static const char *for_comment(const char *text)
{
    return replaced(replaced(text, "*/", "* /"), "/*", "/ *");
}

static void print_settings(FILE *out, const struct entry *bug)
{
    fputs("\n/* The settings that were changed for this report, if any. */\n"
          "void apply_bundle_settings(void)\n{\n",
          out);
    for (size_t i = 0; i < bug->settings.count; i++) {
        const struct entry_setting *setting = &bug->settings.items[i];
        if (!was_set(bug, setting->name))
            continue;
        fprintf(out, "    /* %s */\n", for_comment(joined(setting->name, "=", setting->value)));
        const struct strings numbers = split(setting->numbers, ' ');
        for (size_t n = 0; n < numbers.count; n++)
            fprintf(out, "    bug.settings[%zu].values[%zu] = %s;\n", i, n, numbers.items[n]);
    }
    fputs("}\n", out);
}

static void print_include(FILE *out, const char *path)
{
    fprintf(out, "#include \"" SOURCES_FOLDER "/%s\"\n", path);
}

/* The kit's files come first, so that no macro of the bug's can change them. */
static const char *repro_text(const struct entry *bug, const struct bundle *bundle)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    fprintf(out,
            "/*\n * %s: %s.\n *\n *   %s\n *\n"
            " * A case is 3 direct calls and 30 graph replays, or as many as the argument says.\n"
            " * Exit: 0 clean, 1 wrong rows, 2 error, 77 skipped.\n */\n\n"
            "/* From wrongrows %s: main(), the buffers and the comparison of rows. */\n",
            bug->name, for_comment(printable(bug->summary)),
            for_comment(join(bundle->commands, "\n *   ")), kit_version);
    for (size_t i = 0; i < bundle->sources.count; i++) {
        const char *path = bundle->sources.items[i].path;
        if (starts_with(path, "common/") && has_ending(path, ".c"))
            print_include(out, path);
    }
    fputs("\n/* The step: its kernels, and the host code around them. Start reading here. */\n",
          out);
    if (bug->has_fix)
        fputs("#ifndef FIXED\n", out);
    print_include(out, bug_file("repros", bug->name, "step.cu"));
    if (bug->has_fix) {
        fputs("#else\n", out);
        print_include(out, bug_file("fixed", bug->name, "step.cu"));
        fputs("#endif\n", out);
    }
    fputs("\n/* The inputs, and what each row must hold. */\n", out);
    print_include(out, bug_file("repros", bug->name, "main.c"));
    print_settings(out, bug);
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

/* nvcc knows -l and -L, and has to be told to pass on such as -Wl,-rpath and -pthread. */
static bool is_for_host_compiler(const char *libraries)
{
    const struct strings words = split(libraries, ' ');
    for (size_t i = 0; i < words.count; i++)
        if (words.items[i][0] == '-' && !strchr("lL", words.items[i][1]))
            return true;
    return false;
}

/* The `//` lines that open a standalone, up to its build line. */
static struct strings opening_comment(const char *text)
{
    const struct strings lines = split(text, '\n');
    struct strings comment = {0};
    for (size_t i = 0; i < lines.count && starts_with(lines.items[i], "//"); i++) {
        const char *line = lines.items[i] + strspn(lines.items[i], "/ ");
        if (starts_with(line, "nvcc -"))
            break;
        APPEND(comment, line);
    }
    return comment;
}

/* The lines of the docstring that opens a twin, up to its exit codes. */
static struct strings opening_docstring(const char *text)
{
    static const char quotes[] = "\"\"\"";
    struct strings comment = {0};
    if (!starts_with(text, quotes))
        return comment;
    text += strlen(quotes);
    const char *end = strstr(text, quotes);
    const struct strings lines = split(text_copy(text, end ? (size_t)(end - text) : 0), '\n');
    for (size_t i = 0; i < lines.count && !starts_with(lines.items[i], "Exits with"); i++)
        APPEND(comment, lines.items[i]);
    return comment;
}

struct bundle bundle_make_twin(const struct entry *bug)
{
    struct bundle bundle = {.is_twin = true, .repro = twin_read(bug->name)};
    bundle.summary = opening_docstring(bundle.repro);
    bundle.has_fix = strstr(bundle.repro, "--fixed") != NULL;
    APPEND(bundle.commands, "python3 repro.py");
    if (bundle.has_fix)
        APPEND(bundle.commands, "python3 repro.py --fixed");
    return bundle;
}

const char *bundle_file_name(const struct bundle *bundle)
{
    return bundle->is_twin ? "repro.py" : "repro.cu";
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
    if (!bug->assignments.count && source_exists(standalone)) {
        bundle.repro = replaced(source_read(standalone), name, "repro.cu");
        bundle.summary = opening_comment(bundle.repro);
        bundle.has_fix = strstr(bundle.repro, "FIXED") != NULL;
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
    bundle.summary = step_comment(bug->name);
    add_sources(&bundle, bug->name);
    bundle.repro = repro_text(bug, &bundle);
    return bundle;
}
