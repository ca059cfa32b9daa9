/* Putting a finished bundle in the user's folder: all of it, or none. */
#include "extraction.h"

#include "system/files.h"
#include "system/named_files.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct strings earlier_files(const char *output)
{
    static const char *const names[] = {"replay.c", "memory.bin", "report.md", PICTURE_NAME};
    struct strings paths = {0};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (path_is_taken(joined(output, "/", names[i])))
            APPEND(paths, joined(output, "/", names[i]));
    for (size_t i = 1; path_is_taken(text_of("%s/" CUBIN_NAME, output, i)); i++)
        APPEND(paths, text_of("%s/" CUBIN_NAME, output, i));
    return paths;
}

/* Makes the folder, and returns those on its path that are new, the innermost first. */
static struct strings make_output(const struct extract_options *options)
{
    const struct strings earlier = earlier_files(options->output);
    if (earlier.count && !options->force)
        die("%s exists; choose another folder, or add --force to overwrite it", earlier.items[0]);
    for (size_t i = 0; i < earlier.count; i++)
        if (command_names(options->subject.command, earlier.items[i]))
            die("the bundle would replace %s, which the command names; choose another folder",
                earlier.items[i]);
    struct strings made = {0};
    for (const char *path = options->output; *path && !path_is_taken(path);) {
        APPEND(made, path);
        path = strrchr(path, '/') ? text_copy(path, (size_t)(strrchr(path, '/') - path)) : "";
    }
    folder_require(options->output);
    for (size_t i = 0; i < earlier.count; i++)
        file_require_writable(earlier.items[i]);
    return made;
}

static void remove_all(struct strings paths)
{
    for (size_t i = 0; i < paths.count; i++)
        remove(paths.items[i]);
}

void require_output(const struct extract_options *options)
{
    remove_all(make_output(options));
}

void publish(const char *folder, struct strings names, const struct extract_options *options)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const struct strings made = make_output(options);
    struct strings copies = {0};
    for (size_t i = 0, size; i < names.count; i++) {
        const char *bytes = file_map(joined(folder, "/", names.items[i]), &size);
        APPEND(copies, text_of("%s/.%s.%d", options->output, names.items[i], (int)getpid()));
        const char *fault = file_write(copies.items[i], bytes, size);
        if (fault) {
            remove_all(copies);
            remove_all(made);
            die("%s. Nothing was written", fault);
        }
    }
    remove_all(earlier_files(options->output));
    for (size_t i = 0; i < names.count; i++)
        if (rename(copies.items[i], joined(options->output, "/", names.items[i])) != 0)
            die("cannot write %s in %s: %s", names.items[i], options->output, strerror(errno));
    sigprocmask(SIG_SETMASK, &before, NULL);
}
