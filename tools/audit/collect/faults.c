#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for the registers' names */
#endif

#include "faults.h"

#ifdef __x86_64__

#include "signal_masks.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { TRAP_FLAG = 0x100, LAYERS = 4 };

static const struct fault_handlers *_Atomic handlers;
static _Atomic pthread_t owner; /* the thread that is in a handler, or in a step; or 0 */
static bool stepping;
static sigset_t mask_before_step;

/*
 * A handler that the program sets later keeps ours as its predecessor, and may hand a crash back to
 * it. So each time that we go in front, we use another function, with a predecessor of its own.
 */
static struct chain {
    struct sigaction behind[LAYERS];
    int count;
} fault_chain, trap_chain;

/* No other signal's handler may run in the middle of a step. */
static void begin_step(ucontext_t *context)
{
    static const int synchronous[] = {SIGSEGV, SIGTRAP, SIGBUS, SIGFPE, SIGILL};
    if (stepping)
        return;
    stepping = true;
    context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
    sigemptyset(&mask_before_step);
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(&context->uc_sigmask, signal) == 1)
            sigaddset(&mask_before_step, signal);
        sigaddset(&context->uc_sigmask, signal);
    }
    for (size_t i = 0; i < sizeof synchronous / sizeof *synchronous; i++)
        sigdelset(&context->uc_sigmask, synchronous[i]);
}

/* The kernel's mask is shorter than a sigset_t, so it cannot be assigned as a whole. */
static void end_step(ucontext_t *context)
{
    stepping = false;
    context->uc_mcontext.gregs[REG_EFL] &= ~(greg_t)TRAP_FLAG;
    for (int signal = 1; signal < NSIG; signal++) {
        if (sigismember(&mask_before_step, signal) == 1)
            sigaddset(&context->uc_sigmask, signal);
        else
            sigdelset(&context->uc_sigmask, signal);
    }
}

static void *next_instruction(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.gregs[REG_RIP]; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_system_call(const unsigned char *instruction)
{
    return instruction[0] == 0x0f && instruction[1] == 0x05;
}

static bool take_fault(const siginfo_t *info, ucontext_t *context)
{
    const bool is_owner = owner == pthread_self();
    if (info->si_code != SEGV_ACCERR && !is_owner)
        return false;
    if (is_owner && !stepping) /* the handler itself has crashed */
        return false;
    for (pthread_t none = 0;
         !is_owner && !atomic_compare_exchange_strong(&owner, &none, pthread_self()); none = 0)
        sched_yield();
    void *instruction = next_instruction(context);
    const enum fault_answer answer = info->si_code == SEGV_ACCERR
                                         ? handlers->faulted((uintptr_t)info->si_addr, instruction)
                                         : FAULT_FOREIGN;
    if (answer == FAULT_STEP) {
        begin_step(context);
    } else if (answer == FAULT_FOREIGN && stepping) {
        handlers->stepped(NULL);
        end_step(context);
    }
    if (!stepping)
        owner = 0;
    return answer != FAULT_FOREIGN;
}

static bool take_trap(ucontext_t *context)
{
    if (owner != pthread_self() || !stepping)
        return false;
    const void *next = next_instruction(context);
    if (handlers->stepped(is_system_call(next) ? NULL : next))
        return true;
    end_step(context);
    owner = 0;
    return true;
}

/* Does what the kernel would have done with that action. */
static void pass_on(const struct sigaction *action, int signal, siginfo_t *info,
                    ucontext_t *context)
{
    const bool was_sent = info->si_code <= 0;
    const bool has_handler = action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
    if (action->sa_handler == SIG_IGN && was_sent)
        return;
    if (!has_handler || action->sa_flags & SA_RESETHAND)
        sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!has_handler) {
        if (was_sent || signal == SIGTRAP) /* a fault comes again by itself */
            raise(signal);
        return;
    }
    sigset_t mask = action->sa_mask;
    for (int other = 1; other < NSIG; other++)
        if (sigismember(&context->uc_sigmask, other) == 1)
            sigaddset(&mask, other);
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, signal);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (action->sa_flags & SA_SIGINFO)
        action->sa_sigaction(signal, info, context);
    else
        action->sa_handler(signal);
}

static void on_signal(int layer, int signal, siginfo_t *info, void *context)
{
    const int error = errno;
    const bool taken = signal == SIGSEGV ? take_fault(info, context) : take_trap(context);
    errno = error;
    if (!taken)
        pass_on(&(signal == SIGSEGV ? &fault_chain : &trap_chain)->behind[layer], signal, info,
                context);
}

#define LAYER(number)                                                                              \
    static void layer_##number(int signal, siginfo_t *info, void *context)                         \
    {                                                                                              \
        on_signal(number, signal, info, context);                                                  \
    }
LAYER(0)
LAYER(1)
LAYER(2)
LAYER(3)

static bool go_in_front(int signal, struct chain *chain)
{
    static void (*const layers[LAYERS])(int, siginfo_t *, void *) = {layer_0, layer_1, layer_2,
                                                                     layer_3};
    struct sigaction current;
    if (sigaction(signal, NULL, &current) != 0)
        return false;
    int layer = chain->count;
    for (int i = 0; i < chain->count; i++) {
        if (current.sa_sigaction == layers[i] && current.sa_flags & SA_SIGINFO)
            return true;
        if (current.sa_sigaction == chain->behind[i].sa_sigaction)
            layer = i;
    }
    if (layer == LAYERS)
        return false;
    chain->count += layer == chain->count;
    chain->behind[layer] = current;
    struct sigaction ours = {.sa_sigaction = layers[layer],
                             .sa_flags =
                                 SA_SIGINFO | (current.sa_flags & (SA_ONSTACK | SA_RESTART))};
    audit_fill_passing_mask(&ours.sa_mask);
    return sigaction(signal, &ours, NULL) == 0;
}

/* An emulator may ignore the trap flag, so one step is tried on a page of our own. */
static void *trial_page;
static volatile sig_atomic_t trial_stepped;

static enum fault_answer on_trial_fault(uint64_t address, void *instruction)
{
    (void)instruction;
    if (address != (uintptr_t)trial_page)
        return FAULT_FOREIGN;
    mprotect(trial_page, 1, PROT_READ);
    return FAULT_STEP;
}

static bool on_trial_step(const void *next)
{
    (void)next;
    trial_stepped = true;
    return false;
}

static void try_a_step(void)
{
    sigset_t mask;
    trial_page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (trial_page == MAP_FAILED)
        return;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    (void)*(volatile const char *)trial_page;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    munmap(trial_page, 1);
    stepping = false;
    owner = 0;
}

/* The thread that was in a step does not exist in a forked child. */
static void after_fork(void)
{
    stepping = false;
    owner = 0;
}

bool audit_catch_faults(const struct fault_handlers *wanted)
{
    static const struct fault_handlers trial = {on_trial_fault, on_trial_step};
    sigset_t blocked;
    if (!handlers) {
        handlers = &trial;
        pthread_atfork(NULL, NULL, after_fork);
    }
    if (pthread_sigmask(SIG_SETMASK, NULL, &blocked) != 0 || sigismember(&blocked, SIGSEGV) ||
        !go_in_front(SIGSEGV, &fault_chain) || !go_in_front(SIGTRAP, &trap_chain))
        return false;
    if (handlers == &trial)
        try_a_step();
    handlers = wanted;
    return trial_stepped;
}

#else

bool audit_catch_faults(const struct fault_handlers *handlers)
{
    (void)handlers;
    return false;
}

#endif
