#include "child.h"

#include "spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { OUT, ERR, STREAMS };
enum { MAX_AT_ONCE = 32, TICK_MS = 100, GRACE_SECONDS = 5, CHUNK = 16384, SHELL_SECONDS = 600 };

struct buffer {
    char *text;
    size_t size, capacity;
};

/* A child while it runs. The slot is free when `child` is NULL. */
struct slot {
    struct child *child;
    pid_t pid;
    int fds[STREAMS];
    struct buffer buffers[STREAMS];
    size_t scanned; /* how much of stderr is whole lines that are not progress */
    double deadline;
};

static volatile sig_atomic_t interruption;

static void note_interruption(int number, siginfo_t *origin, void *context)
{
    (void)origin;
    (void)context;
    interruption = number;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double limit_of(const struct child *child)
{
    if (child->total_seconds > 0)
        return child->total_seconds;
    return child->silence_seconds > 0 ? child->silence_seconds : DEFAULT_SILENCE_SECONDS;
}

static void show_progress(const struct child *child, const char *detail)
{
    if (child->title && isatty(STDERR_FILENO))
        fprintf(stderr, "\r\033[K%s%s", detail ? child->title : "", detail ? detail : "");
}

/* The child leads a process group, so that killing it also ends what it started. */
static int spawn_piped(struct slot *slot, const int write_ends[STREAMS])
{
    const struct child *child = slot->child;
    struct strings changes = STRINGS(child->jit ? "CUDA_FORCE_PTX_JIT=1" : "CUDA_FORCE_PTX_JIT");
    extend(&changes, child->environment);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (child->input)
        posix_spawn_file_actions_adddup2(&actions, fileno(child->input), STDIN_FILENO);
    else
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, write_ends[OUT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, write_ends[ERR], STDERR_FILENO);
    const int error = spawn(&slot->pid, child->command, changes, &actions, true);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void close_stream(struct slot *slot, int stream)
{
    if (slot->fds[stream] >= 0)
        close(slot->fds[stream]);
    slot->fds[stream] = -1;
}

static void release(struct slot *slot)
{
    close_stream(slot, OUT);
    close_stream(slot, ERR);
    slot->child->out = slot->buffers[OUT].text;
    slot->child->out_size = slot->buffers[OUT].size;
    slot->child->err = slot->buffers[ERR].text;
    show_progress(slot->child, NULL);
    slot->child = NULL;
}

static void start(struct slot *slot, struct child *child)
{
    *slot = (struct slot){.child = child, .deadline = now() + limit_of(child)};
    int write_ends[STREAMS];
    for (int stream = 0; stream < STREAMS; stream++) {
        int ends[2];
        if (pipe(ends))
            die("cannot make a pipe: %s", strerror(errno));
        fcntl(ends[0], F_SETFD, FD_CLOEXEC);
        fcntl(ends[1], F_SETFD, FD_CLOEXEC);
        slot->fds[stream] = ends[0];
        write_ends[stream] = ends[1];
        slot->buffers[stream].text = allocate(1, 1);
    }
    show_progress(child, "");
    child->start_error = spawn_piped(slot, write_ends);
    close(write_ends[OUT]);
    close(write_ends[ERR]);
    if (child->start_error) {
        child->failure = text_of("could not be started (%s)", strerror(child->start_error));
        release(slot);
    }
}

static void stop(struct slot *slot, const char *failure)
{
    if (slot->child->failure)
        return;
    slot->child->failure = failure;
    kill(-slot->pid, SIGKILL);
    close_stream(slot, OUT);
    close_stream(slot, ERR);
    slot->deadline = now() + GRACE_SECONDS;
}

/*
 * Takes progress lines out of stderr as they arrive, and with them all but the start of what was
 * printed before, so that a long run needs no more memory.
 */
static void take_progress(struct slot *slot)
{
    struct buffer *err = &slot->buffers[ERR];
    char *line = err->text + slot->scanned, *end;
    while ((end = memchr(line, '\n', err->size - (size_t)(line - err->text)))) {
        /* A step may have printed on the same line, so this starts from the line's last "p". */
        char done[20], total[20], detail[64], *progress = end;
        while (progress > line && *progress != 'p')
            progress--;
        int length = 0;
        if (*progress != 'p' ||
            sscanf(progress, "progress%*1[ ]%19[0-9]%*1[ ]%19[0-9]%n", done, total, &length) != 2 ||
            progress + length != end) {
            line = end + 1;
            continue;
        }
        line = progress - err->text < CHUNK ? progress : err->text + CHUNK;
        memmove(line, end + 1, err->size - (size_t)(end - err->text));
        err->size -= (size_t)(end + 1 - line);
        if (slot->child->total_seconds <= 0)
            slot->deadline = now() + limit_of(slot->child);
        snprintf(detail, sizeof detail, ": %s of %s trials", done, total);
        show_progress(slot->child, detail);
    }
    slot->scanned = (size_t)(line - err->text);
}

static void receive(struct slot *slot, int stream)
{
    struct buffer *buffer = &slot->buffers[stream];
    if (buffer->size + CHUNK >= buffer->capacity) {
        buffer->capacity = 2 * (buffer->size + CHUNK);
        buffer->text = memcpy(allocate(buffer->capacity, 1), buffer->text, buffer->size);
    }
    const ssize_t length = read(slot->fds[stream], buffer->text + buffer->size, CHUNK);
    if (length <= 0) {
        close_stream(slot, stream);
        return;
    }
    buffer->size += (size_t)length;
    buffer->text[buffer->size] = '\0';
    if (stream == ERR)
        take_progress(slot);
    if (buffer->size > (size_t)MAX_OUTPUT_MIB << 20)
        stop(slot, text_of("was stopped after printing more than %d MiB", MAX_OUTPUT_MIB));
}

static bool is_quiet(const struct slot *slot)
{
    return slot->fds[OUT] < 0 && slot->fds[ERR] < 0;
}

/* Releases the slot if its child has ended, and stops a child that must end. */
static void supervise(struct slot *slot)
{
    struct child *child = slot->child;
    int status;
    if (is_quiet(slot) && waitpid(slot->pid, &status, WNOHANG) == slot->pid) {
        if (WIFEXITED(status))
            child->exit_code = WEXITSTATUS(status);
        else if (!child->failure)
            child->failure = text_of("crashed (%s)", strsignal(WTERMSIG(status)));
        release(slot);
    } else if (now() <= slot->deadline) {
        if (interruption)
            stop(slot, "was interrupted");
    } else if (child->failure) {
        release(slot); /* a process that is stuck in a driver outlives SIGKILL */
    } else {
        stop(slot, text_of(child->total_seconds > 0
                               ? "was stopped at the --timeout of %g s"
                               : "was stopped after %g s without progress (see --timeout)",
                           limit_of(child)));
    }
}

/* Waits briefly for output, deals with it, and returns whether any child was running. */
static bool attend(struct slot *slots, size_t count)
{
    struct pollfd watched[MAX_AT_ONCE * STREAMS];
    int patience = 0;
    for (size_t i = 0; i < count; i++) {
        for (int stream = 0; stream < STREAMS; stream++)
            watched[i * STREAMS + stream] =
                (struct pollfd){.fd = slots[i].child ? slots[i].fds[stream] : -1, .events = POLLIN};
        if (slots[i].child && patience != 1)
            patience = is_quiet(&slots[i]) ? 1 : TICK_MS;
    }
    poll(watched, count * STREAMS, patience);
    for (size_t i = 0; i < count; i++) {
        for (int stream = 0; stream < STREAMS; stream++)
            if (slots[i].child && watched[i * STREAMS + stream].revents &&
                slots[i].fds[stream] >= 0)
                receive(&slots[i], stream);
        if (slots[i].child)
            supervise(&slots[i]);
    }
    return patience > 0;
}

void children_run(struct child *children, size_t count, size_t at_once)
{
    struct slot slots[MAX_AT_ONCE] = {0};
    at_once = at_once < MAX_AT_ONCE ? at_once : MAX_AT_ONCE;
    const struct signal_handlers before = catch_ending_signals(note_interruption);
    size_t next = 0;
    do {
        for (size_t i = 0; i < at_once && next < count && !interruption; i++)
            if (!slots[i].child)
                start(&slots[i], &children[next++]);
    } while (attend(slots, at_once) || (next < count && !interruption));
    restore_signal_handlers(&before);
    if (interruption)
        raise(interruption);
}

struct child shell_child(const char *folder, const char *command, struct strings environment,
                         double seconds)
{
    const char *line = text_of("cd %s && exec %s 2>&1", shell_quoted(folder), command);
    return (struct child){STRINGS("/bin/sh", "-c", line), environment,
                          .total_seconds = seconds > 0 ? seconds : SHELL_SECONDS};
}

struct child shell_run(const char *folder, const char *command, struct strings environment,
                       double seconds)
{
    struct child child = shell_child(folder, command, environment, seconds);
    children_run(&child, 1, 1);
    return child;
}

size_t core_count(void)
{
    const long cores = sysconf(_SC_NPROCESSORS_ONLN);
    return cores > 1 ? (size_t)cores : 1;
}

const char *child_ending(const struct child *child)
{
    enum { GIST = 300 };
    const char *how = child->failure ? child->failure : text_of("exited with %d", child->exit_code);
    const char *said = child->err + strspn(child->err, " \n");
    size_t length = strnlen(said, GIST);
    while (length && said[length - 1] == '\n')
        length--;
    return joined(how, ": ", printable(text_copy(said, length)));
}
