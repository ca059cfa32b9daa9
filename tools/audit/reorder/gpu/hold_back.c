/*
 * A hold should last until the other side of a race has run, and no longer. That side may come
 * after a long stretch of host code, so a fixed delay would be too short or else too costly. Here a
 * hold lasts for as long as the program gets on without it:
 *
 *   The host is                                           The hold ends after
 *   outside the driver                                    the limit
 *   in one call of the driver, or in a loop of queries    the delay, which other streams can use
 *   waiting, and no other stream has been given work      a small part of the delay
 *
 * So it needs no list of the calls that may block, such as cudaMalloc or a kernel's first launch.
 *
 * A stream gets a new hold behind a pending one whenever other work may have come to depend on it.
 * Otherwise the first hold would delay both sides of a later race, and then release both at once.
 *
 * A hold that ends takes from a budget the time since the host's last sign of life, or all of its
 * time if it reached its limit. No hold takes more than a quarter of what is left. The budget grows
 * by half of the time that passes, so a long loop takes about twice its usual time.
 */
#include "hold_back.h"

#include "audit/collect/held_streams.h"
#include "delay_kernels.h"

#include <string.h>
#include <time.h>

/* As multiples of the delay, but for the last, which divides it. */
enum { HOLD_LIMIT = 50, FIRST_BUDGET = 250, SHORT_DELAY_DIVISOR = 40 };

static struct {
    uint32_t calls, waits; /* that threads are in now. A wait is also a call */
    bool polls;            /* a query has said "not ready", and no work has been issued since */
    bool other_work;       /* has gone to a stream that is not held, since the holds last ran out */
    uint32_t last_stream;  /* of the latest work; 0 if an event has been used since */
} host;

static uint32_t delay(void)
{
    return audit_settings.delay_ms * 1000;
}

static int64_t budget(void)
{
    static int64_t start;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const int64_t now = time.tv_sec * 1000000 + time.tv_nsec / 1000;
    start = start ? start : now;
    return (int64_t)FIRST_BUDGET * delay() + (now - start) / 2;
}

static uint32_t patience(void)
{
    if (host.waits && !host.other_work)
        return delay() / SHORT_DELAY_DIVISOR;
    return host.calls || host.polls ? delay() : UINT32_MAX;
}

static void show_sign_of_life(void)
{
    static uint64_t changes;
    const uint64_t word = ++changes << 32 | patience();
    for (struct delay_kernels *kernels = loaded_delay_kernels; kernels; kernels = kernels->next) {
        kernels->board->budget = budget();
        kernels->board->host = word;
    }
}

/* A kernel's first launch may load it, which waits for the GPU, and so would use up its hold. */
static void load_launched_kernel(void)
{
    CUfunction function;
    if (strstr(call.name, "cuLaunchKernelEx"))
        function = ((const cuLaunchKernelEx_params *)call.parameters)->f;
    else if (strstr(call.name, "Kernel")) /* the others take it first */
        function = ((const cuLaunchKernel_params *)call.parameters)->f;
    else
        return;
    CUmodule module;
    if (TRY(cuFuncGetModule(&module, function)) == 0 || /* or else it is given as a CUkernel */
        TRY(cuKernelGetFunction(&function, (CUkernel)function)) == 0)
        TRY(cuFuncLoad(function));
}

static void hold(const struct delay_kernels *kernels, uint32_t stream)
{
    uint32_t number = stream / MAX_HOLDS % BOARD_STREAMS, limit = HOLD_LIMIT * delay();
    volatile struct holds *holds = &kernels->board->holds[number];
    load_launched_kernel();
    const bool is_held = holds->issued != holds->ended;
    if (is_held && host.last_stream == stream)
        return;
    CUdeviceptr board = kernels->board_on_device;
    void *arguments[] = {&board, &number, &limit};
    host.other_work = host.other_work && is_held;
    show_sign_of_life();
    if (TRY(cuLaunchKernel(kernels->hold, 1, 1, 1, 1, 1, 1, 0, call.stream, arguments, NULL)) != 0)
        return;
    holds->issued++;
    audit_stream_was_held(stream);
}

static void before_work(void)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    unsigned long long id = 0;
    if (TRY(cuStreamIsCapturing(call.stream, &capture)) != 0 ||
        capture != CU_STREAM_CAPTURE_STATUS_NONE || TRY(cuStreamGetId(call.stream, &id)) != 0)
        return;
    const bool is_default = !call.stream || call.stream == CU_STREAM_LEGACY;
    const uint32_t stream = audit_working_stream(id, is_default);
    const struct delay_kernels *kernels = delay_kernels();
    if (!audit_is_to_be_held(stream))
        host.other_work = true;
    else if (kernels)
        hold(kernels, stream);
    else
        audit_once("lost the kernel that holds a stream back could not be loaded on this GPU");
    host.last_stream = stream;
}

/* A copy to the host waits if its target is pageable. */
static bool call_is_wait(void)
{
    const bool is_copy = strstr(call.name, "cuMemcpy");
    return strstr(call.name, "Synchronize") ||
           (is_copy && (strstr(call.name, "DtoH") || !strstr(call.name, "Async")));
}

void hold_before_call(bool issues_work)
{
    host.calls++;
    if (issues_work) {
        show_sign_of_life(); /* a call of our own may block too */
        before_work();
    } else if (strstr(call.name, "EventRecord") || strstr(call.name, "cuStreamW")) {
        host.last_stream = 0; /* the second is a wait for an event, or a wait or write of a value */
    }
    host.waits += call_is_wait();
    if (!host.polls || issues_work)
        show_sign_of_life();
}

void hold_after_call(bool issues_work)
{
    const bool polled = host.polls;
    host.calls--;
    host.waits -= call_is_wait();
    host.polls = *call.result == CUDA_ERROR_NOT_READY || (polled && !issues_work);
    if (!polled || !host.polls)
        show_sign_of_life();
}
