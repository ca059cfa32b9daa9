#include "signal_masks.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define THREADS "/proc/self/task"
#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))

enum {
    /* The C library lets no program block this. It does so itself, as while it starts a thread. */
    LIBRARYS_OWN_SIGNAL = 32,
    PAUSE_RATIO = 50 /* between two searches of the same threads, to the time that one takes */
};

void audit_fill_passing_mask(sigset_t *mask)
{
    memset(mask, 0xff, sizeof *mask);
}

/* These libraries' threads block every signal, and never look at a copy that is pending. */
static bool is_librarys_thread(const char *name)
{
    static const char *const prefixes[] = {"jemalloc_bg", "ZMQbg/"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static bool blocks_faults(int folder, const char *thread)
{
    char text[4096];
    snprintf(text, sizeof text, "%s/status", thread);
    const int file = openat(folder, text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    const ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[size > 0 ? size : 0] = '\0';
    const char *field = strstr(text, "\nSigBlk:");
    const uint64_t mask = field ? strtoull(field + strlen("\nSigBlk:"), NULL, 16) : 0;
    return mask & (BIT_OF(SIGSEGV) | BIT_OF(SIGTRAP)) && !(mask & BIT_OF(LIBRARYS_OWN_SIGNAL)) &&
           !is_librarys_thread(text + strlen("Name:\t"));
}

static bool search_threads(void)
{
    DIR *threads = opendir(THREADS);
    if (!threads)
        return false;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(threads));)
        found = entry->d_name[0] != '.' && blocks_faults(dirfd(threads), entry->d_name);
    closedir(threads);
    return found;
}

static int64_t now_in_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The folder has a link for each thread. */
bool audit_some_thread_blocks_faults(void)
{
    static bool found;
    static nlink_t links;
    static int64_t next_search;
    struct stat folder = {0};
    const int64_t start = now_in_ns();
    stat(THREADS, &folder);
    if (folder.st_nlink == links && start < next_search)
        return found;
    links = folder.st_nlink;
    found = search_threads();
    next_search = start + PAUSE_RATIO * (now_in_ns() - start);
    return found;
}
