/*
 * Under --without-graph, ends an attempt's program on the CPU model at the first replay that is
 * right all the same. Such a step does its work outside the graph, if only in some trials. The
 * linker's --wrap sends the harness's calls here.
 *
 * Two kinds of trial may be right: one that makes a graph, since a warm-up does the graph's work,
 * and one whose rows were right before the step.
 */
#include "harness/output.h"
#include "harness/program_options.h"
#include "wrongrows.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static bool made_graph, had_nothing_to_do;

__typeof__(start_trial) __real_start_trial, __wrap_start_trial;
__typeof__(finish_trial) __real_finish_trial, __wrap_finish_trial;

static void note_graph(cudaGraph_t graph, int key)
{
    (void)graph;
    (void)key;
    made_graph = true;
}

static long wrong_rows_so_far(const struct tally *tally)
{
    return tally->wrong_rows + tally->wrong_padding_rows + tally->now.wrong_valid;
}

/* A child compares the rows, since a comparison changes the trial and may end the program. */
static bool is_right_already(struct trial *trial)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        const long before = wrong_rows_so_far(&trial->tally);
        close(fileno(results_output()));
        close(STDERR_FILENO);
        settle_demands(trial);
        _exit(wrong_rows_so_far(&trial->tally) == before ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        stop(EXIT_ERROR, "cannot run a child process: %s", strerror(errno));
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

/* --dot has its own use for the observer. */
static bool is_judged(const struct trial *trial)
{
    return options.trials.without_graph && !options.trials.dot && trial->replay;
}

void __wrap_start_trial(struct state *s, struct trial *trial, bool replay)
{
    __real_start_trial(s, trial, replay);
    if (!is_judged(trial))
        return;
    trial_observer.instantiating = note_graph;
    made_graph = false;
    had_nothing_to_do = is_right_already(trial);
}

void __wrap_finish_trial(struct trial *trial)
{
    restore_after_step(trial);
    const long before = wrong_rows_so_far(&trial->tally);
    __real_finish_trial(trial);
    const bool is_right = wrong_rows_so_far(&trial->tally) == before;
    if (is_judged(trial) && is_right && !made_graph && !had_nothing_to_do)
        stop(EXIT_ERROR,
             "trial %d, a replay, is right even with the graph's launches left out, so it does "
             "its work outside the graph",
             trial->number);
}
