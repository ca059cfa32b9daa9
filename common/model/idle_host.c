/*
 * A host that blocks until a host function has run, as on a condition variable, makes no call in
 * which the queue could run. A thread watches for that, so that the run ends with its cause.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the clock and the signal mask */
#endif

#include "internal.h"
#include "model_stop.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { IDLE_SECONDS = 6, IDLE_CLOCKS = CLOCKS_PER_SEC / 50 /* of CPU time in a second */ };

static atomic_int queued, started, ended;

static void *watch(void *unused)
{
    for (int idle = 0; idle < IDLE_SECONDS;) {
        const clock_t before = clock();
        const int ended_before = ended;

        sleep(1);
        /* A host function may itself sleep. */
        const bool stuck = queued > started && started == ended_before;

        idle = stuck && clock() - before < IDLE_CLOCKS ? idle + 1 : 0;
    }
    (void)unused;
    model_stop(MODEL_LIMIT,
               "the host has slept for %d s while a host function is queued, and the CPU model "
               "runs that only inside a CUDA call. Use --schedule in-order or replays",
               IDLE_SECONDS);
}

void model_host_function_queued(void)
{
    sigset_t all, own;
    pthread_t watcher;

    if (queued++ > 0)
        return;
    /*
     * The program's signals stay with its own thread. The audit protects no page while any thread
     * blocks the two that its faults raise.
     */
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGTRAP);
    pthread_sigmask(SIG_SETMASK, &all, &own);
    if (pthread_create(&watcher, NULL, watch, NULL) == 0)
        pthread_detach(watcher);
    pthread_sigmask(SIG_SETMASK, &own, NULL);
}

void model_call_host_function(const struct work *call)
{
    started++;
    call->function(call->to);
    ended++;
}
