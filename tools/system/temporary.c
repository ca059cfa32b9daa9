#include "temporary.h"

#include "files.h"
#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell that removes the folders once its input ends, which even SIGKILL brings about. */
static pid_t sweeper;
static int sweeper_input;

static void sweep(void)
{
    close(sweeper_input);
    while (waitpid(sweeper, NULL, 0) < 0 && errno == EINTR)
        continue;
}

static void sweep_and_end(int number, siginfo_t *origin, void *context)
{
    (void)origin;
    (void)context;
    sweep();
    signal(number, SIG_DFL);
    raise(number);
}

static int start_sweeper(const char *root)
{
    int ends[2];
    if (pipe(ends))
        return errno;
    sweeper_input = ends[1];
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    const struct strings shell =
        STRINGS("/bin/sh", "-c", "read -r end; command -p rm -rf \"$0\"", root);
    const int error = spawn(&sweeper, shell, (struct strings){0}, &actions, true);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    return error;
}

static const char *make_root(void)
{
    const char *parent = getenv("TMPDIR");
    parent = parent && *parent ? parent : "/tmp";
    char *root = text_of("%s/wrongrows-XXXXXX", absolute_path(parent));
    if (!mkdtemp(root))
        die("cannot make a folder in %s: %s; set TMPDIR to another", parent, strerror(errno));
    const int error = start_sweeper(root);
    if (error) {
        rmdir(root);
        die("cannot start sh: %s", strerror(error));
    }
    atexit(sweep);
    catch_ending_signals(sweep_and_end);
    return root;
}

const char *temporary_folder(void)
{
    static const char *root;
    static long count;
    if (!root)
        root = make_root();
    const char *folder = text_of("%s/%ld", root, ++count);
    if (mkdir(folder, 0700))
        die("cannot make %s: %s", folder, strerror(errno));
    return folder;
}
