/*
 * Usage: stacks LIBRARY... Compares audit_native_frames() with backtrace() in many kinds of frame,
 * and within each library in turn. Prints the kinds for which it had to ask libgcc.
 */
#include "audit/collect/frameworks/native_frames.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

enum { MOST = 40 };

static int compared, wrong, slow;
static const char *kind;
static char *volatile kept;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
_Unwind_Reason_Code __real__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data);
_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data);

_Unwind_Reason_Code __wrap__Unwind_Backtrace(_Unwind_Trace_Fn take, void *data)
{
    slow++;
    return __real__Unwind_Backtrace(take, data);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The first frames differ, since the two calls do. */
__attribute__((noinline)) static void compare(void)
{
    void *ours[MOST], *theirs[MOST];
    slow = 0;
    for (int round = 0; round < 2; round++, compared++) {
        const size_t count = audit_native_frames(ours, MOST);
        wrong += count < 3 || count != (size_t)backtrace(theirs, MOST) ||
                 memcmp(ours + 1, theirs + 1, (count - 1) * sizeof *ours) != 0;
    }
    if (slow)
        printf("slow: %s\n", kind);
}

/* The return addresses of earlier calls are still on the stack, at other depths. */
__attribute__((noinline)) static void with_growing_frames(int depth, size_t size)
{
    kept = __builtin_alloca(size);
    if (depth)
        with_growing_frames(depth - 1, size * 7 % 1000 + 1);
    else
        compare();
    kept = NULL;
}

__attribute__((noinline)) static void with_aligned_frame(void)
{
    _Alignas(256) char aligned[100000];
    kept = aligned;
    compare();
    kept = NULL;
}

static int in_sort(const void *a, const void *b)
{
    compare();
    return *(const char *)a - *(const char *)b;
}

static void *in_thread(void *unused)
{
    with_growing_frames(2, 9);
    return unused;
}

static void in_handler(int number)
{
    (void)number;
    compare();
}

int main(int argc, char **argv)
{
    kind = "growing";
    for (int depth = 0; depth < 50; depth++)
        with_growing_frames(depth, (size_t)depth + 1);
    kind = "aligned";
    with_aligned_frame();
    kind = "sort";
    qsort((char[]){2, 1}, 2, 1, in_sort);
    kind = "thread";
    pthread_t thread;
    if (pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL))
        return 2;
    kind = "signal";
    if (sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL) || raise(SIGUSR1))
        return 2;
    kind = "library";
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*call)(void (*function)(void));
        memcpy(&call, &(void *){dlsym(library, "call")}, sizeof call);
        call(compare);
        dlclose(library);
    }
    printf("%d compared, %d wrong\n", compared, wrong);
    return 0;
}
