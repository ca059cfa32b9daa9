/*
 * Races outside a graph's branches, for `reorder`. The host pauses between the two sides, so a
 * plain run wins each of them. A scene exits with 1 if its result is wrong.
 */
#include "scenes.h"

#include <string.h>
#include <unistd.h>

static void pause_host(void)
{
    usleep(fixed ? 0 : 150000);
}

static int *new_pinned(void)
{
    int *pinned;
    CHECK(cudaMallocHost(&pinned, sizeof *pinned));
    *pinned = 0;
    return pinned;
}

static void expect(int value, int right)
{
    if (value != right)
        exit(1);
}

static void expect_on_device(const int *ints, int right)
{
    int value;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpyAsync(&value, ints, sizeof value, cudaMemcpyDeviceToHost, first));
    CHECK(cudaStreamSynchronize(first));
    expect(value, right);
}

static __global__ void produce(int *to)
{
    *to = 5;
}

static void late_stream(void)
{
    int *a = new_ints(), *b = new_ints();
    add(a, a, first);
    pause_host();
    if (fixed)
        order(first, second);
    add(b, a, second);
    expect_on_device(b, 2);
}

/* It is the kernel's first launch, at which the driver loads it. */
static void late_store(void)
{
    int *result = new_pinned();
    produce<<<1, 1, 0, first>>>(result);
    pause_host();
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    expect(*result, 5);
}

/* One hold at the start of the stream would delay both sides. */
static void late_after_event(void)
{
    int *a = new_ints(), *b = new_ints(), *c = new_ints();
    add(a, a, first);
    order(first, second);
    add(b, a, first);
    pause_host();
    if (fixed)
        order(first, second);
    add(c, b, second);
    expect_on_device(c, 3);
}

static cudaGraphExec_t graph_that_adds(int *to, const int *from)
{
    begin_capture();
    add(to, from, first);
    return instantiate(end_capture());
}

static void late_launch(void)
{
    int *a = new_ints(), *b = new_ints();
    cudaGraphExec_t writer = graph_that_adds(a, a), reader = graph_that_adds(b, a);
    CHECK(cudaGraphLaunch(writer, first));
    pause_host();
    if (fixed)
        order(first, second);
    CHECK(cudaGraphLaunch(reader, second));
    expect_on_device(b, 2);
}

/* The upload's stream is the one to hold back, although another stream waits for it. */
static void late_upload(void)
{
    int *a = new_ints(), *b = new_ints(), *staging = new_pinned();
    add(b, a, second);
    CHECK(cudaStreamSynchronize(second));
    *staging = 7;
    CHECK(cudaMemcpyAsync(a, staging, sizeof *a, cudaMemcpyHostToDevice, first));
    order(first, second);
    add(b, a, second);
    pause_host();
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    *staging = 9;
    expect_on_device(b, 8);
}

static void late_download(void)
{
    int *a = new_ints(), *result = new_pinned();
    add(a, a, first);
    CHECK(cudaMemcpyAsync(result, a, sizeof *a, cudaMemcpyDeviceToHost, first));
    pause_host();
    while (fixed && cudaStreamQuery(first) == cudaErrorNotReady)
        continue;
    expect(*result, 1);
}

/* Correct. The host waits for the GPU, and makes no call that says so. */
static void host_spins(void)
{
    int *flag = new_pinned();
    produce<<<1, 1, 0, first>>>(flag);
    while (!*(volatile int *)flag)
        usleep(100);
}

/* The same through libc, where the CPU model cannot see it. */
static void library_spins(void)
{
    int *flag = new_pinned();
    produce<<<1, 1, 0, first>>>(flag);
    while (!memchr(flag, 5, sizeof *flag))
        usleep(100);
}

/* Correct. With no budget, it would pay a whole delay in each step. */
static void many_steps(void)
{
    enum { STEPS = 2000 };
    int *a = new_ints();
    for (int step = 0; step < STEPS; step++) {
        add(a, a, first);
        order(first, second);
        add(a, a, second);
        CHECK(cudaStreamSynchronize(second));
    }
    expect_on_device(a, 2 * STEPS);
}

const struct scene late[] = {{"late-stream", late_stream},
                             {"late-store", late_store},
                             {"late-after-event", late_after_event},
                             {"late-launch", late_launch},
                             {"late-upload", late_upload},
                             {"late-download", late_download},
                             {"host-spins", host_spins},
                             {"library-spins", library_spins},
                             {"many-steps", many_steps},
                             {NULL, NULL}};
