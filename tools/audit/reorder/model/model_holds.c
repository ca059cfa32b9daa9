/*
 * The CPU model runs work only inside the program's calls, or when code in a .cu file spins on a
 * flag. A program that waits for held work in another way would wait for ever. A thread ends such a
 * run, and says in the recording that it proves nothing.
 */
#include "model_holds.h"

#include "audit/collect/held_streams.h"
#include "audit/collect/recorder.h"
#include "model/observe.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { SILENCE_LIMIT = 250 }; /* as a multiple of the delay */

static bool host_function_queued;
/* Counts the delays since the host left the model with work held. Otherwise it is 0. */
static atomic_int silence;

static void *watch(void *unused)
{
    const struct timespec delay = {audit_settings.delay_ms / 1000,
                                   audit_settings.delay_ms % 1000 * 1000000L};

    for (int seen = 0; seen <= SILENCE_LIMIT; seen = silence) {
        nanosleep(&delay, NULL);
        if (seen)
            atomic_compare_exchange_strong(&silence, &seen, seen + 1);
    }
    audit_line("stalled");
    audit_flush();
    _exit(2);
    return unused;
}

static void start_watching(void)
{
    static bool started;
    sigset_t all, own;
    pthread_t watcher;

    if (started)
        return;
    started = true;
    /* The program's signals stay with its own thread. */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&watcher, NULL, watch, NULL) == 0)
        pthread_detach(watcher);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

static void before_work(cudaStream_t stream)
{
    const uint32_t number = audit_working_stream(stream->object.serial, stream == &model_legacy);

    if (!audit_is_to_be_held(number))
        return;
    start_watching();
    model_hold_back(stream);
    audit_stream_was_held(number);
}

void hold_before_work(cudaStream_t stream, struct work *work)
{
    host_function_queued |= work->kind == WORK_HOST;
    before_work(stream);
}

static bool has_host_function(cudaGraph_t graph)
{
    FOR_EACH_NODE (node, graph->nodes)
        if (node->work.kind == WORK_HOST ||
            (node->work.kind == WORK_CHILD && has_host_function(node->work.child)))
            return true;
    return false;
}

void hold_before_launch(cudaStream_t stream, cudaGraphExec_t exec)
{
    host_function_queued |= has_host_function(exec->graph);
    before_work(stream);
}

void hold_work_starts(const struct work *work)
{
    (void)work;
    silence = 0;
}

void hold_before_return(void)
{
    if (audit_settings.hold && !model_in_host_function) {
        /* A program that sleeps until its host function has run must wake. */
        if (host_function_queued)
            model_run_host_functions();
        host_function_queued = false;
        silence = model_run_unheld();
    }
    audit_flush();
}
