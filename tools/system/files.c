#include "files.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *home = ".";

/* The absolute path with no links in it, or NULL if there is no such file. */
static char *resolved(const char *path)
{
    return realpath(path, allocate(PATH_MAX, 1));
}

const char *absolute_path(const char *path)
{
    const char *absolute = resolved(path);
    return absolute ? absolute : path;
}

const char *find_program(const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 ? name : NULL;
    const char *search = getenv("PATH"), *path = NULL;
    const struct strings folders = split(search ? search : "", ':');
    for (size_t i = 0; i < folders.count && !path; i++)
        path = find_program(text_of("%s/%s", *folders.items[i] ? folders.items[i] : ".", name));
    return path;
}

static char *own_executable(const char *argv0)
{
    char *path = resolved("/proc/self/exe");
    const char *named = path ? NULL : find_program(argv0);
    return named ? resolved(named) : path;
}

void home_find(const char *argv0)
{
    home = getenv("WRONGROWS_HOME");
    if (home && *home)
        return;
    char *executable = own_executable(argv0);
    if (!executable)
        die("cannot find the kit's folder; set WRONGROWS_HOME to it");
    home = dirname(executable);
}

const char *home_path(const char *relative)
{
    return joined(home, "/", relative);
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_taken(const char *path)
{
    struct stat node;
    return lstat(path, &node) == 0;
}

bool has_ending(const char *path, const char *endings)
{
    if (!strrchr(path, '.'))
        return false;
    char *ending = text_of("%s", strrchr(path, '.'));
    for (char *at = ending; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return is_one_of(ending, endings);
}

bool folder_try_names(const char *folder, struct strings *names)
{
    *names = (struct strings){0};
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        if (!is_one_of(entries[i]->d_name, ". .."))
            APPEND(*names, text_of("%s", entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return count >= 0;
}

struct strings folder_names(const char *folder)
{
    struct strings names;
    folder_try_names(folder, &names);
    return names;
}

const char *file_try_read(const char *path, char **contents, size_t *size)
{
    *size = 0;
    FILE *in = fopen(path, "rb");
    if (!in)
        return text_of("%s", strerror(errno));
    struct capture capture;
    FILE *out = capture_begin(&capture);
    char chunk[BUFSIZ];
    const char *fault = NULL;
    while (!fault && !feof(in)) {
        const size_t length = fread(chunk, 1, sizeof chunk, in);
        if (ferror(in))
            fault = text_of("%s", strerror(errno));
        *size += fwrite(chunk, 1, length, out);
        if (*size > (size_t)MAX_FILE_MIB << 20)
            fault = text_of("larger than the limit of %d MiB", MAX_FILE_MIB);
    }
    fclose(in);
    *contents = capture_end(&capture);
    return fault;
}

char *file_read(const char *path, size_t *size)
{
    char *contents = NULL;
    size_t length;
    const char *fault = file_try_read(path, &contents, &length);
    if (fault)
        die(length > (size_t)MAX_FILE_MIB << 20 ? "%s is %s" : "cannot read %s: %s", path, fault);
    if (size)
        *size = length;
    return contents;
}

const void *file_map(const char *path, size_t *size)
{
    const int file = open(path, O_RDONLY);
    if (file < 0)
        die("cannot read %s: %s", path, strerror(errno));
    *size = (size_t)lseek(file, 0, SEEK_END);
    const void *bytes = *size ? mmap(NULL, *size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (bytes == MAP_FAILED)
        die("cannot read %s: %s", path, strerror(errno));
    close(file);
    return bytes;
}

/* Our own stdout or stderr if `path` is that file, as /dev/stdout is, and otherwise -1. */
static int own_stream(const char *path)
{
    struct stat named, own;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (stat(path, &named) == 0 && fstat(fd, &own) == 0 && named.st_dev == own.st_dev &&
            named.st_ino == own.st_ino)
            return fd;
    return -1;
}

/* The regular file, present or not, that `path` leads to; NULL if it is another kind of node. */
static const char *replaceable(const char *path)
{
    struct stat node;
    if (stat(path, &node) == 0)
        return S_ISREG(node.st_mode) ? resolved(path) : NULL;
    char *target = allocate(PATH_MAX, 1);
    if (errno != ENOENT)
        return NULL;
    if (readlink(path, target, PATH_MAX - 1) < 0)
        return path;
    return replaceable(*target == '/' ? target : joined(dirname(text_of("%s", path)), "/", target));
}

/* A name that every path to that file shares, or NULL if a write would not replace it. */
static const char *identity(const char *path)
{
    const char *target = own_stream(path) < 0 ? replaceable(path) : NULL;
    const char *folder = target ? resolved(dirname(text_of("%s", target))) : NULL;
    return folder ? joined(folder, "/", basename(text_of("%s", target))) : NULL;
}

bool same_file(const char *path, const char *other)
{
    const char *first = identity(path), *second = identity(other);
    return first && second && same(first, second);
}

bool file_has_contents(const char *path)
{
    struct stat node;
    return identity(path) && stat(path, &node) == 0 && node.st_size > 0;
}

/* These return 0, or the errno of what failed. */
static int write_and_close(int fd, const char *contents, size_t size)
{
    if (fd < 0)
        return errno;
    int error = 0;
    for (size_t done = 0; done < size && !error;) {
        const ssize_t written = write(fd, contents + done, size - done);
        error = written < 0 ? errno : 0;
        done += (size_t)written;
    }
    return close(fd) && !error ? errno : error;
}

static mode_t mode_for(const char *path)
{
    struct stat old;
    const mode_t mask = umask(0);
    umask(mask);
    return stat(path, &old) == 0 ? old.st_mode & 0777 : 0666 & ~mask;
}

/* With no contents it only tries the folder. Signals wait, so that no temporary file is left. */
static int replace(const char *path, const char *contents, size_t size)
{
    char *temporary = text_of("%s.XXXXXX", path);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const int fd = mkstemp(temporary);
    if (fd >= 0)
        fchmod(fd, mode_for(path));
    int error = write_and_close(fd, contents, size);
    if (!error && contents && rename(temporary, path))
        error = errno;
    if (fd >= 0 && (error || !contents))
        unlink(temporary);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}

static int why_unwritable(const char *path)
{
    struct stat node;
    if (own_stream(path) >= 0)
        return 0;
    if (stat(path, &node) == 0 && S_ISDIR(node.st_mode))
        return EISDIR;
    if (access(path, W_OK) && (errno != ENOENT || !*path))
        return errno;
    const char *target = replaceable(path);
    return target ? replace(target, NULL, 0) : 0;
}

void file_require_writable(const char *path)
{
    const int error = why_unwritable(path);
    if (error)
        die("cannot write %s: %s", path, strerror(error));
}

const char *file_write(const char *path, const char *contents, size_t size)
{
    const int stream = own_stream(path);
    const char *target = stream < 0 ? replaceable(path) : NULL;
    fflush(stdout);
    const int error =
        target ? replace(target, contents, size)
               : write_and_close(stream < 0 ? open(path, O_WRONLY) : dup(stream), contents, size);
    return error ? text_of("cannot write %s: %s", path, strerror(error)) : NULL;
}

void folder_require(const char *path)
{
    /* Whatever goes wrong here shows in the trial below. */
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(text_copy(path, (size_t)(slash - path)), 0777);
    int error = mkdir(path, 0777) && errno != EEXIST ? errno : 0;
    if (!error)
        error = replace(text_of("%s/trial", path), NULL, 0);
    if (error)
        die("cannot write in the folder %s: %s", path, strerror(error));
}
