#include "launch_callbacks.h"

#include "handlers.h"

#include <pthread.h>

static unsigned calls_that_need, calls_that_spare;
static _Thread_local bool this_call_needs;
static bool are_on = true, is_switching;

static bool are_wanted(void)
{
    return calls_that_need || !calls_that_spare;
}

/* MUST() releases the collector's lock, so a second mutex keeps the switches in order. */
static void switch_callbacks(void)
{
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    if (!is_switching && are_on == are_wanted())
        return;
    unlock();
    relock(pthread_mutex_lock(&one_at_a_time));
    const bool wanted = are_wanted();
    if (wanted != are_on) {
        is_switching = true;
        MUST(sanitizerEnableDomain(wanted, subscriber, SANITIZER_CB_DOMAIN_LAUNCH));
        are_on = wanted;
        is_switching = false;
    }
    pthread_mutex_unlock(&one_at_a_time);
}

void choose_launch_callbacks(bool are_needed)
{
    this_call_needs = are_needed;
    if (are_needed)
        calls_that_need++;
    else
        calls_that_spare++;
    switch_callbacks();
}

void restore_launch_callbacks(void)
{
    if (this_call_needs) {
        calls_that_need--;
    } else {
        calls_that_spare--;
        switch_callbacks();
    }
}
