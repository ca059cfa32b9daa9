/* Usage: program SCENE. Uses the mocks of PyTorch, and prints what the collector is told. */
#include "audit/collect/frameworks/torch_allocator.h"
#include "mock_allocator.h"
#include "mock_callers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_event(const struct tensor_event *event)
{
    static const char *const changes[] = {
        [TENSOR_MADE] = "made", [TENSOR_RELEASED] = "released", [TENSOR_REUSABLE] = "reusable"};
    printf("%s %" PRIu64 "+%" PRIu64 " device %d stream %" PRIuPTR " pool %" PRIu64 ",%" PRIu64
           "%s\n",
           changes[event->change], event->address, event->size, event->device,
           (uintptr_t)event->stream, event->pool[0], event->pool[1],
           event->rewinding ? " rewinding" : "");
}

void driver_allocates(void)
{
    const char *why_not = follow_torch_allocator(print_event);
    if (why_not)
        printf("not followed: %s\n", why_not);
}

static void tensors(void)
{
    mock_allocate(1000, 10, 5, 1000);
    mock_free_last();
    mock_allocate(2000, 20, 5, 1000);
}

static void pools(void)
{
    mock_allocate(1000, 10, 5, 1000);
    mock_begin_pool(3, 4, 6);
    mock_allocate(2000, 20, 6, 1000);
    mock_allocate(3000, 30, 5, 1000); /* on a stream that is not captured */
    mock_allocate(2500, 40, 6, 0);
    printf("%ld filters left\n", mock_end_pools());
    mock_free_last();
    mock_rewind();
    mock_allocate(2400, 50, 6, 200); /* the driver gives the pool's addresses out again */
}

static void query(void)
{
    printf(" %s", torch_is_polling() ? "polls" : "asks");
}

static void query_from_python(void)
{
    mock_python_query(query);
}

static void query_twice(const char *name, void (*call)(void (*)(void)), void (*how)(void))
{
    printf("%s:", name);
    for (int i = 0; i < 2; i++)
        call(how);
    printf("\n");
}

static void queries(void)
{
    query_twice("allocator", mock_process_events, query);
    query_twice("python", mock_python_query, query);
    query_twice("allocator's hook", mock_process_events, query_from_python);
    for (const struct mock_caller *caller = mock_callers(); caller->name; caller++)
        query_twice(caller->name, caller->call, query);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    if (strcmp(scene, "pluggable") == 0 || strcmp(scene, "asynchronous") == 0)
        mock_use_backend(strcmp(scene, "pluggable") == 0);
    if (strcmp(scene, "upgraded") == 0 && rename("libtorch_cuda.so", "libc10_cuda.so") != 0)
        return 2;
    driver_allocates(); /* another library allocates first */
    printf("start\n");
    if (strcmp(scene, "pools") == 0)
        pools();
    else if (strcmp(scene, "queries") == 0)
        queries();
    else
        tensors();
    return 0;
}
