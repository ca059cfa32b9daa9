#include "spawn.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

enum { SAME_REQUEST_MS = 2000 };

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static bool finishing; /* finish_despite_signals() has the handlers, and keeps them */

static char **terminated(struct strings list)
{
    char **words = allocate(list.count + 1, sizeof *words);
    return list.count ? memcpy(words, list.items, list.count * sizeof *words) : words;
}

static bool is_changed(const char *variable, struct strings changes)
{
    const size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < changes.count; i++)
        if (strcspn(changes.items[i], "=") == length &&
            strncmp(changes.items[i], variable, length) == 0)
            return true;
    return false;
}

static char **environment_with(struct strings changes)
{
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!is_changed(*variable, changes))
            APPEND(variables, *variable);
    for (size_t i = 0; i < changes.count; i++)
        if (strchr(changes.items[i], '='))
            APPEND(variables, changes.items[i]);
    return terminated(variables);
}

int spawn(pid_t *pid, struct strings command, struct strings changes,
          const posix_spawn_file_actions_t *actions, bool own_group)
{
    signal(SIGCHLD, SIG_DFL); /* if it came to us ignored, there would be no exit codes */
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGDEF | (own_group ? POSIX_SPAWN_SETPGROUP : 0));
    const int error = posix_spawnp(pid, command.items[0], actions, &attributes, terminated(command),
                                   environment_with(changes));
    posix_spawnattr_destroy(&attributes);
    return error;
}

struct signal_handlers catch_ending_signals(void (*handler)(int, siginfo_t *, void *))
{
    const struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct signal_handlers before = {0};
    for (size_t i = 0; i < LENGTH(ending_signals); i++)
        if (sigaction(ending_signals[i], NULL, &before.of[i]) == 0 &&
            before.of[i].sa_handler != SIG_IGN && !finishing)
            sigaction(ending_signals[i], &action, NULL);
    return before;
}

void restore_signal_handlers(const struct signal_handlers *handlers)
{
    for (size_t i = 0; i < LENGTH(ending_signals); i++)
        sigaction(ending_signals[i], &handlers->of[i], NULL);
}

static volatile sig_atomic_t foreground, interruption;

/* What a terminal sends has reached the command already, since it shares our process group. */
static void pass_on(int number, siginfo_t *origin, void *context)
{
    (void)context;
    interruption = number;
    if (foreground && (origin->si_code == SI_USER || number == SIGHUP))
        kill(foreground, number);
}

static struct signal_handlers usual_handlers;

static void pass_on_or_put_off(int number, siginfo_t *origin, void *context)
{
    static volatile int64_t asked_ms; /* when, or 0 */
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const int64_t now_ms = (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
    if (foreground || !asked_ms)
        asked_ms = now_ms;
    pass_on(number, origin, context);
    if (now_ms - asked_ms > SAME_REQUEST_MS) {
        restore_signal_handlers(&usual_handlers);
        raise(number);
    }
}

void finish_despite_signals(void)
{
    if (!finishing)
        usual_handlers = catch_ending_signals(pass_on_or_put_off);
    finishing = true;
}

bool is_asked_to_end(void)
{
    return interruption != 0;
}

/* Any other child is an orphan that we adopted, and must not stay a zombie. */
static bool reap_until(pid_t pid, int options, int *status)
{
    pid_t ended;
    do
        ended = waitpid(-1, status, options);
    while (ended != pid && (ended > 0 || (ended < 0 && errno == EINTR)));
    return ended != 0;
}

/* Returns as soon as it has. */
static bool ends_within(pid_t pid, long milliseconds, int *status)
{
    sigset_t child, before;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, &before);
    bool ended = reap_until(pid, WNOHANG, status);
    const struct timespec pause = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    if (!ended && sigtimedwait(&child, NULL, &pause) == SIGCHLD)
        ended = reap_until(pid, WNOHANG, status);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return ended;
}

struct ending run_in_foreground(struct strings command, struct strings changes)
{
    return run_in_foreground_while(command, changes, NULL);
}

struct ending run_in_foreground_while(struct strings command, struct strings changes,
                                      const struct meanwhile *work)
{
    fflush(stdout);
    const struct signal_handlers before = catch_ending_signals(pass_on);
    pid_t pid = 0;
    const int error = spawn(&pid, command, changes, NULL, false);
    if (error)
        die("cannot run %s: %s", command.items[0], strerror(error));
    const int early = interruption;
    foreground = pid;
    if (early)
        kill(pid, early);
    int status = 0;
    if (!work)
        reap_until(pid, 0, &status);
    while (work && !ends_within(pid, work->step(work->context), &status))
        continue;
    foreground = 0;
    if (work)
        work->end(work->context);
    restore_signal_handlers(&before);
    const int got = interruption;
    interruption = 0; /* it is not for the next command */
    if (WIFEXITED(status))
        return (struct ending){WEXITSTATUS(status), 0,
                               text_of("exited with %d", WEXITSTATUS(status)), got};
    return (struct ending){128 + WTERMSIG(status), WTERMSIG(status),
                           text_of("was ended by a signal (%s)", strsignal(WTERMSIG(status))), got};
}
