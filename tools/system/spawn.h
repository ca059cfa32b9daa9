/* Starting other programs, and running one as a shell would. child.h also collects the output. */
#ifndef WRONGROWS_SPAWN_H
#define WRONGROWS_SPAWN_H

#include "base/text.h"

#include <signal.h>
#include <spawn.h>

/*
 * Starts the command, which is looked for in PATH, in our environment with the `changes`: each is
 * NAME=VALUE, or a NAME to clear. Returns 0 or an errno. `actions` may be NULL.
 */
int spawn(pid_t *pid, struct strings command, struct strings changes,
          const posix_spawn_file_actions_t *actions, bool own_group);

/* The handlers of the signals that ask a program to end: INT, TERM, HUP and QUIT. */
struct signal_handlers {
    struct sigaction of[4];
};

/* Returns those that were there. Signals that we were told to ignore, as by nohup, stay ignored. */
struct signal_handlers catch_ending_signals(void (*handler)(int, siginfo_t *, void *));
void restore_signal_handlers(const struct signal_handlers *handlers);

/*
 * For a process that has results to save. From now on, an ending signal goes to the command in the
 * foreground if there is one, and does not end this process. Only a further one does, if it comes
 * over 2 s later and no command is running. `timeout` sends its signal twice, for one.
 */
void finish_despite_signals(void);

/* Whether such a signal has come since the last command ended. */
bool is_asked_to_end(void);

struct ending {
    int status;       /* the exit code, or 128 + the signal that ended it */
    int signal;       /* that one, or 0 */
    const char *how;  /* "exited with 3", or "was ended by a signal (Aborted)" */
    int interruption; /* an ending signal that we got meanwhile, and that it got too; or 0 */
};

/* Work to do while a command runs. `step` returns how many milliseconds may pass until the next. */
struct meanwhile {
    long (*step)(void *context);
    void (*end)(void *context); /* once the command has ended */
    void *context;
};

/* Runs the command with our own input, output and terminal. Dies if it cannot be started. */
struct ending run_in_foreground(struct strings command, struct strings changes);

/* The same, with that work unless it is NULL. Any child that it starts is reaped here. */
struct ending run_in_foreground_while(struct strings command, struct strings changes,
                                      const struct meanwhile *work);

#endif
