#include "call.h"

#include <sched.h>
#include <time.h>

enum { SHORTEST_LIMIT_MS = 10 };

_Thread_local struct call call;
_Thread_local uint64_t calls_begun;

uint32_t this_thread(void)
{
    static uint32_t threads;
    static _Thread_local uint32_t number;
    return number ? number : (number = ++threads);
}

void swap_capture_mode(void)
{
    static _Thread_local CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    TRY(cuThreadExchangeStreamCaptureMode(&mode));
}

int64_t microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

CUresult query_until(CUevent event, int64_t deadline_us)
{
    int result;
    while ((result = TRY(cuEventQuery(event))) == CUDA_ERROR_NOT_READY &&
           microseconds() < deadline_us)
        sched_yield();
    return (CUresult)result;
}

/* The limit shrinks after each timeout, so kernels that wait for each other cost little. */
bool event_finishes(CUevent event, size_t patience)
{
    static int64_t limit_ms = 2000;
    const CUresult result =
        query_until(event, microseconds() + (int64_t)patience * limit_ms * 1000);
    if (result == CUDA_ERROR_NOT_READY && patience && limit_ms > SHORTEST_LIMIT_MS)
        limit_ms /= 4;
    if (result != CUDA_ERROR_NOT_READY && result != CUDA_SUCCESS)
        audit_once("lost the GPU faulted, so the footprints of the last launch could not be read");
    return result == CUDA_SUCCESS;
}

bool mark_end_of_call(CUevent *event)
{
    return MUST(cuEventCreate(event, CU_EVENT_DISABLE_TIMING)) &&
           MUST(cuEventRecord(*event, call.stream));
}

bool call_finishes(void)
{
    CUevent event = NULL;
    swap_capture_mode();
    const bool finished = mark_end_of_call(&event) && event_finishes(event, 1);
    TRY(cuEventDestroy_v2(event));
    swap_capture_mode();
    return finished;
}

struct task opaque_task(const char *what)
{
    if (!audit_settings.order)
        audit_once("unseen what %s touches", what);
    return (struct task){.kind = TASK_OPAQUE, .name = audit_text(what)};
}
