/*
 * Now and then a forked copy of this process analyses what has been read, and prints the errors
 * that are new. So reading goes on meanwhile, and the analysis's memory goes when the copy ends.
 * There is no analysis while the recording does not grow, and analyses take at most a tenth of the
 * time.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for MAP_ANONYMOUS */
#endif

#include "watching.h"

#include "progress_line.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Times are in milliseconds. A short run gets neither a progress line nor an early error. */
enum {
    TICK = 100,
    FIRST_PROGRESS = 2000,
    PROGRESS_LINGERS = 3000, /* after the last traced kernel */
    FIRST_ANALYSIS = 5000,
    LEAST_PAUSE = 1000,
    PAUSE_RATIO = 9,
    MOST_SHOWN = 10,
    MOST_COVERED = 4096,
    LOWEST_PRIORITY = 19,
    END_ANALYSIS = SIGUSR1
};

/* The findings' keys, in memory that the copies share with this process. */
struct shown_errors {
    uint64_t printed[MOST_SHOWN], covered[MOST_COVERED]; /* the second has merged ones too */
    size_t printed_count, covered_count;
};

struct watch {
    struct meanwhile meanwhile;
    struct parts *parts;
    struct ignores ignores;
    time_t recorded;
    struct shown_errors *shown;
    struct progress progress;
    int64_t began, last_traced, next_progress; /* the first is when the recording did, or 0 */
    pid_t analyser;                            /* or 0 */
    int64_t analysis_began, next_analysis;
    uint64_t lines_analysed;
};

static int64_t now_in_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static bool has_key(const uint64_t *keys, size_t count, uint64_t key)
{
    while (count && keys[count - 1] != key)
        count--;
    return count > 0;
}

/* ---- In the copy */

/* Notes the finding, and returns whether it was noted before. */
static bool cover(struct shown_errors *shown, const struct reported *reported)
{
    const bool known = has_key(shown->covered, shown->covered_count, reported->finding.key);
    if (!known && shown->covered_count < MOST_COVERED)
        shown->covered[shown->covered_count++] = reported->finding.key;
    return known;
}

/* Each is one write, and starts on a new line, whatever the program is printing. */
static void print_new_errors(struct shown_errors *shown, const struct report *report)
{
    static char buffer[1 << 16];
    FILE *out = fdopen(STDERR_FILENO, "w");
    if (!out || setvbuf(out, buffer, _IOFBF, sizeof buffer))
        return;
    for (size_t i = 0; i < report->findings.count && shown->printed_count < MOST_SHOWN; i++) {
        const struct reported *reported = &report->findings.items[i];
        if (!is_shown_error(reported))
            continue;
        bool known = cover(shown, reported);
        for (size_t j = 0; j < reported->merged.count; j++)
            if (reported->merged.items[j]->finding.level == LEVEL_ERROR)
                known |= cover(shown, reported->merged.items[j]);
        if (known)
            continue;
        fputc('\n', out);
        report_print_finding(report, reported, out);
        if (fflush(out) == 0)
            shown->printed[shown->printed_count++] = reported->finding.key;
    }
}

/* It starts with every signal blocked, since those are for the command and for our parent. */
static _Noreturn void analyse_so_far(const struct watch *watch)
{
    sigset_t end;
    sigemptyset(&end);
    sigaddset(&end, END_ANALYSIS);
    signal(END_ANALYSIS, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &end, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, LOWEST_PRIORITY);
    struct recording recording;
    if (!parts_recording(watch->parts, &recording)) {
        recording.unfinished = true;
        struct report report = report_of(&recording, NULL, watch->ignores);
        report.recorded = watch->recorded;
        sigprocmask(SIG_BLOCK, &end, NULL);
        print_new_errors(watch->shown, &report);
    }
    _exit(EXIT_CLEAN);
}

/* ---- In the command */

static pid_t start_analyser(const struct watch *watch)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    const pid_t pid = fork();
    if (pid == 0)
        analyse_so_far(watch);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return pid > 0 ? pid : 0;
}

static bool is_analysing(const struct watch *watch)
{
    return watch->analyser && waitpid(watch->analyser, NULL, WNOHANG) == 0;
}

static void analyse_if_due(struct watch *watch, int64_t now)
{
    if (is_analysing(watch))
        return;
    if (watch->analyser)
        watch->next_analysis = now + LEAST_PAUSE + PAUSE_RATIO * (now - watch->analysis_began);
    watch->analyser = 0;
    if (now < watch->next_analysis || watch->lines_analysed == watch->progress.lines ||
        watch->shown->printed_count == MOST_SHOWN)
        return;
    watch->lines_analysed = watch->progress.lines;
    watch->analysis_began = now;
    watch->analyser = start_analyser(watch);
}

static void show_progress(struct watch *watch, int64_t now)
{
    if (now < watch->next_progress)
        return;
    watch->next_progress = now + 2 * (int64_t)TICK;
    if (!watch->progress.kernels_traced || now > watch->last_traced + PROGRESS_LINGERS) {
        progress_clear();
        return;
    }
    char text[128];
    snprintf(text, sizeof text, "wrongrows: running for %" PRId64 " s; kernels traced: %" PRIu64,
             (now - watch->began) / 1000, watch->progress.kernels_traced);
    progress_below(text);
}

static long step(void *context)
{
    struct watch *watch = context;
    const int64_t start = now_in_ms();
    const bool is_behind = parts_follow(watch->parts);
    const struct progress progress = parts_progress(watch->parts);
    const int64_t now = now_in_ms();
    if (progress.kernels_traced != watch->progress.kernels_traced)
        watch->last_traced = now;
    if (progress.lines && !watch->began) {
        watch->began = now;
        watch->next_progress = now + FIRST_PROGRESS;
        watch->next_analysis = now + FIRST_ANALYSIS;
    }
    const bool grew = progress.lines != watch->progress.lines;
    watch->progress = progress;
    show_progress(watch, now);
    analyse_if_due(watch, now);
    /* With thousands of processes, it takes a while to learn that none has written. */
    return is_behind ? 0 : grew ? TICK : TICK + PAUSE_RATIO * (long)(now - start);
}

static void end(void *context)
{
    struct watch *watch = context;
    if (is_analysing(watch) && kill(watch->analyser, END_ANALYSIS) == 0)
        while (waitpid(watch->analyser, NULL, 0) < 0 && errno == EINTR)
            continue;
    watch->analyser = 0;
    progress_clear();
}

struct watch *watch_new(struct ignores ignores, time_t recorded)
{
    struct watch *watch = allocate(1, sizeof *watch);
    *watch =
        (struct watch){.meanwhile = {step, end, watch}, .ignores = ignores, .recorded = recorded};
    watch->shown =
        mmap(NULL, sizeof *watch->shown, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watch->shown == MAP_FAILED)
        die("out of memory");
    return watch;
}

const struct meanwhile *watch_parts(struct watch *watch, struct parts *parts)
{
    watch->parts = parts;
    return &watch->meanwhile;
}

size_t watch_mark_shown(const struct watch *watch, struct report *report)
{
    size_t withdrawn = watch->shown->printed_count;
    for (size_t i = 0; i < report->findings.count; i++) {
        struct reported *reported = &report->findings.items[i];
        reported->was_printed =
            reported->finding.level == LEVEL_ERROR && !reported->frozen &&
            has_key(watch->shown->printed, watch->shown->printed_count, reported->finding.key);
        withdrawn -= reported->was_printed;
    }
    return withdrawn;
}
