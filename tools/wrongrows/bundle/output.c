/* Writing a bundle's files, so that a failure leaves none of them half written. */
#include "bundle.h"

#include "system/files.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_OPEN_FOLDERS = 8 };

/* SOURCES_FOLDER belongs to repro.cu, so a twin's bundle leaves it alone. */
void bundle_require_folder(const struct bundle *bundle, const char *folder, bool force)
{
    struct strings names = STRINGS(bundle_file_name(bundle), "report.md");
    if (!bundle->is_twin)
        APPEND(names, SOURCES_FOLDER);
    for (size_t i = 0; i < names.count && !force; i++)
        if (path_is_taken(joined(folder, "/", names.items[i])))
            die("%s/%s exists; choose another folder, or add --force to overwrite it", folder,
                names.items[i]);
    folder_require(folder);
    file_require_writable(joined(folder, "/", bundle_file_name(bundle)));
    file_require_writable(joined(folder, "/", "report.md"));
}

static int remove_entry(const char *path, const struct stat *node, int kind, struct FTW *position)
{
    (void)node;
    (void)kind;
    (void)position;
    return remove(path);
}

/* Follows no link. Returns whether the folder is gone. */
static bool remove_folder(const char *path)
{
    return !path_is_taken(path) ||
           nftw(path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) == 0;
}

/* Returns NULL, or why it failed. */
static const char *write_text(const char *folder, const char *name, const char *text)
{
    const char *path = joined(folder, "/", name);
    for (const char *slash = path + strlen(folder); slash; slash = strchr(slash + 1, '/'))
        mkdir(text_copy(path, (size_t)(slash - path)), 0777); /* the write reports a failure */
    return file_write(path, text, strlen(text));
}

static bool replace_sources(const struct bundle *bundle, const char *staged, const char *sources)
{
    return remove_folder(sources) && (!bundle->sources.count || rename(staged, sources) == 0);
}

/* The sources go to a folder beside the earlier ones, which stay until all the rest is written. */
void bundle_write(const struct bundle *bundle, const char *report, const char *folder)
{
    const char *sources = joined(folder, "/", SOURCES_FOLDER);
    const char *staged = text_of("%s/." SOURCES_FOLDER ".%d", folder, (int)getpid());
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);

    const char *failure = NULL;
    for (size_t i = 0; i < bundle->sources.count && !failure; i++)
        failure = write_text(staged, bundle->sources.items[i].path, bundle->sources.items[i].text);
    if (!failure)
        failure = write_text(folder, bundle_file_name(bundle), bundle->repro);
    if (!failure && !bundle->is_twin && !replace_sources(bundle, staged, sources))
        failure = text_of("cannot replace %s: %s", sources, strerror(errno));
    if (!failure && report)
        failure = write_text(folder, "report.md", report);
    remove_folder(staged);

    sigprocmask(SIG_SETMASK, &before, NULL);
    if (failure)
        die("%s", failure);
}
