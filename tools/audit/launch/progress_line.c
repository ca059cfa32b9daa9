/*
 * The user's program writes straight to the terminal, so we never know where its cursor is. Each
 * change here is one write that puts the cursor back. The last row is taken out of the region that
 * scrolls, as apt does, so the program's text never meets ours.
 */
#include "progress_line.h"

#include "base/text.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define ERASE_TO_END "\033[K"
#define TO_LAST_ROW "\033[9999;1H"
#define SCROLL_ALL "\033[r"
/* Down and up again, in the same column. On the last row, that scrolls the screen by one. */
#define LEAVE_LAST_ROW "\033D\033[A"
#define NO_WRAP "\033[?7l"
#define WRAP "\033[?7h"

enum { FEWEST_ROWS = 4, MOST_BYTES = 256 };

static volatile sig_atomic_t rows_when_shown, is_at_cursor;
static pid_t owner;

static void send(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        rows_when_shown = is_at_cursor = 0;
}

void progress_clear(void)
{
    if (owner != getpid())
        return;
    if (rows_when_shown)
        send(SAVE_CURSOR SCROLL_ALL TO_LAST_ROW ERASE_TO_END RESTORE_CURSOR);
    if (is_at_cursor)
        send(ERASE_TO_END);
    rows_when_shown = is_at_cursor = 0;
}

static void clear_and_stop(int number)
{
    (void)number;
    progress_clear();
    raise(SIGSTOP);
}

static void clear_when_leaving(void)
{
    if (owner)
        return;
    owner = getpid();
    atexit(progress_clear);
    struct sigaction before;
    if (sigaction(SIGTSTP, NULL, &before) == 0 && before.sa_handler == SIG_DFL)
        sigaction(SIGTSTP,
                  &(struct sigaction){.sa_handler = clear_and_stop, .sa_flags = SA_RESTART}, NULL);
}

/* The terminal's rows, or 0 if there is to be no line. */
static int usable_rows(void)
{
    const char *terminal = getenv("TERM");
    struct winsize size;
    if (!terminal || !*terminal || same(terminal, "dumb") ||
        tcgetpgrp(STDERR_FILENO) != getpgrp() || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ||
        size.ws_row < FEWEST_ROWS)
        return 0;
    clear_when_leaving();
    return size.ws_row;
}

void progress_below(const char *text)
{
    const int rows = usable_rows();
    if (!rows)
        return;
    char line[2 * MOST_BYTES];
    /* A change of the window's size resets the region, and leaves our old text below the cursor. */
    const char *start = rows == rows_when_shown ? ""
                        : rows_when_shown       ? "\033[J" LEAVE_LAST_ROW
                                                : LEAVE_LAST_ROW;
    snprintf(line, sizeof line,
             "%s" SAVE_CURSOR "\033[1;%dr" TO_LAST_ROW ERASE_TO_END NO_WRAP
             "\033[0;7m%.*s\033[0m" WRAP RESTORE_CURSOR,
             start, rows - 1, MOST_BYTES, text);
    rows_when_shown = rows;
    send(line);
}

void progress_at_cursor(const char *text)
{
    if (!usable_rows())
        return;
    char line[2 * MOST_BYTES];
    snprintf(line, sizeof line, SAVE_CURSOR ERASE_TO_END NO_WRAP "%.*s" WRAP RESTORE_CURSOR,
             MOST_BYTES, text);
    is_at_cursor = true;
    send(line);
}
