#include "ending.h"

#include "audit/recording/recording.h"
#include "system/files.h"

#include <string.h>

/* It sorts after the processes' parts. */
#define ENDING_PART "~ending"

/* A file that is cut short is that of a process which found no room. */
static struct process_status status_in(const char *path)
{
    struct process_status status = {.could_not_write = true, .name = "a process"};
    char *bytes;
    size_t size;
    if (!file_try_read(path, &bytes, &size) && size == sizeof status)
        memcpy(&status, bytes, size);
    status.name[sizeof status.name - 1] = '\0';
    return status;
}

/* The line that says why this process's part is not all of its work, or NULL. */
static const char *gap_in(const struct process_status *status, struct descendants still_running)
{
    const char *name = printable(text_of("%s", status->name));
    if (status->could_not_write)
        return text_of("lost the recording of %s could not be written; set TMPDIR to a folder "
                       "with more room, that it may write in",
                       name);
    if (status->exited)
        return NULL;
    if (has_descendant(still_running, status->pid))
        return text_of("lost %s had not ended when the command did; make the command wait for it",
                       name);
    return text_of("unseen the rest of %s, which was killed, or left by _exit() or exec()", name);
}

void record_ending(const char *folder, struct ending ending, struct descendants still_running)
{
    struct strings lines = {0};
    struct descendants users_of_cuda = {0};
    const struct strings names = folder_names(folder);
    for (size_t i = 0; i < names.count; i++) {
        if (!has_ending(names.items[i], STATUS_ENDING))
            continue;
        const struct process_status status = status_in(joined(folder, "/", names.items[i]));
        const char *gap = gap_in(&status, still_running);
        if (gap)
            APPEND(lines, gap);
        APPEND(users_of_cuda, (struct descendant){.pid = status.pid});
    }
    if (ending.signal && !lines.count)
        APPEND(lines, "unseen the rest of the command, which was killed");
    for (size_t i = 0; i < still_running.count; i++)
        if (!has_descendant(users_of_cuda, still_running.items[i].pid))
            APPEND(lines,
                   text_of("unseen %s, which outlived the command, and had not used CUDA yet",
                           printable(still_running.items[i].name)));
    if (ending.status)
        APPEND(lines, text_of("failed %s", ending.how));
    if (!lines.count)
        return;
    const char *text = text_of("%s\n", join(lines, "\n"));
    const char *fault = file_write(joined(folder, "/", ENDING_PART), text, strlen(text));
    if (fault)
        die("%s; set TMPDIR to a folder with more room", fault);
}
