#include "descendants.h"

#include "files.h"
#include "spawn.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 50 };

bool has_descendant(struct descendants descendants, pid_t pid)
{
    for (size_t i = 0; i < descendants.count; i++)
        if (descendants.items[i].pid == pid)
            return true;
    return false;
}

/* A process's stat file starts with "PID (NAME) STATE PARENT". The name may hold brackets. */
static struct descendants all_processes(void)
{
    struct descendants all = {0};
    const struct strings names = folder_names("/proc");
    for (size_t i = 0; i < names.count; i++) {
        const pid_t pid = (pid_t)strtol(names.items[i], NULL, 10);
        char *text;
        size_t size;
        if (pid <= 0 || file_try_read(text_of("/proc/%d/stat", (int)pid), &text, &size))
            continue;
        const char *start = strchr(text, '('), *end = strrchr(text, ')');
        if (start && end && strlen(end) > strlen(") S "))
            APPEND(all, ((struct descendant){pid, (pid_t)strtol(end + strlen(") S "), NULL, 10),
                                             text_copy(start + 1, (size_t)(end - start - 1))}));
    }
    return all;
}

/* All of ours, but for those and what they started. */
static struct descendants descendants_but(struct descendants left_out)
{
    const struct descendants all = all_processes();
    struct descendants found = {0};
    for (size_t next = 0; next <= found.count; next++) {
        const pid_t parent = next ? found.items[next - 1].pid : getpid();
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i].parent == parent && !has_descendant(left_out, all.items[i].pid) &&
                !has_descendant(found, all.items[i].pid))
                APPEND(found, all.items[i]);
    }
    return found;
}

struct descendants adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    return descendants_but((struct descendants){0});
}

static bool reap(void)
{
    bool any = false;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        any = true;
    return any;
}

/* The last descendant to end is always our own child by then, so only then can the list empty. */
struct descendants await_orphans(struct descendants earlier, int seconds)
{
    reap();
    bool some_run = descendants_but(earlier).count > 0;
    if (!some_run)
        return (struct descendants){0};
    for (int waited = 0; some_run && waited < 1000 * seconds && !is_asked_to_end();
         waited += TICK_MS) {
        poll(NULL, 0, TICK_MS);
        some_run = !reap() || descendants_but(earlier).count > 0;
    }
    reap();
    return descendants_but(earlier);
}
