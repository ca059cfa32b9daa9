/* What orders work and what only seems to. Each scene is a mistake, unless it is `fixed`. */
#include "scenes.h"

#include <unistd.h>

enum { STEPS = 100, MOST_BUFFERS = 32 };

static cudaEvent_t new_event(void)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

/* Takes a query's answer, and clears "not ready" from the last error. */
static bool done(cudaError_t answer)
{
    CHECK(answer == cudaErrorNotReady ? cudaSuccess : answer);
    cudaGetLastError();
    return answer == cudaSuccess;
}

static void ask_stream(int times)
{
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    add(made, input, first);
    usleep(50000); /* so that a GPU has finished */
    for (int i = 0; i < times; i++)
        done(cudaStreamQuery(first));
    while (fixed && !done(cudaStreamQuery(first)))
        continue;
    add(result, made, second);
}

static void ignored_query(void)
{
    ask_stream(1);
}

static void many_ignored_queries(void)
{
    ask_stream(fixed ? 0 : 20);
}

/* The mistake is made only after the audit has stopped refusing. */
static void late_ignored_query(void)
{
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    for (int step = 0; step < STEPS; step++) {
        add(made, input, first);
        usleep(1000);
        done(cudaStreamQuery(first));
    }
    if (fixed)
        order(first, second);
    add(result, made, second);
}

static void both_events(void)
{
    int *input = new_ints(), *a = new_ints(), *b = new_ints();
    cudaEvent_t made_a = new_event(), made_b = new_event();
    add(a, input, first);
    CHECK(cudaEventRecord(made_a, first));
    add(b, input, second);
    CHECK(cudaEventRecord(made_b, second));
    while (!(done(cudaEventQuery(made_a)) && (done(cudaEventQuery(made_b)) || !fixed)))
        continue;
    add(b, input, first);
    add(a, input, second);
}

/* Each step takes back the buffers whose readers are done, oldest first. Refusals cost buffers. */
static void poll_each_step(void)
{
    int *input = new_ints(), *result = new_ints(), *spare[MOST_BUFFERS], *taken[STEPS], spares = 0;
    cudaEvent_t read[STEPS];
    while (spares < MOST_BUFFERS)
        spare[spares++] = new_ints();
    for (int step = 0, oldest = 0; step < STEPS; step++) {
        while (oldest < step && (done(cudaEventQuery(read[oldest])) || !fixed))
            spare[spares++] = taken[oldest++];
        CHECK(spares ? cudaSuccess : cudaErrorMemoryAllocation);
        taken[step] = spare[--spares];
        add(taken[step], input, first);
        order(first, second);
        add(result, taken[step], second);
        CHECK(cudaEventRecord(read[step] = new_event(), second));
        usleep(2000);
    }
}

static void CUDART_CB do_nothing(void *)
{
}

static void CUDART_CB raise_flag(void *flag)
{
    __atomic_store_n((int *)flag, 1, __ATOMIC_RELEASE);
}

static void empty_host_function(void)
{
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    add(made, input, first);
    CHECK(cudaLaunchHostFunc(
        first, [](void *) {}, NULL));
    if (fixed)
        order(first, second);
    add(result, made, second);
}

static void refill_behind(cudaHostFn_t function)
{
    static int flag;
    int *device = new_ints(), *host;
    CHECK(cudaMallocHost(&host, BYTES));
    host[0] = 0;
    CHECK(cudaMemcpyAsync(device, host, BYTES, cudaMemcpyHostToDevice, first));
    CHECK(cudaLaunchHostFunc(first, function, &flag));
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    host[0] = 1;
}

static void refill_behind_empty(void)
{
    refill_behind(do_nothing);
}

static void refill_behind_flag(void)
{
    refill_behind(raise_flag);
}

/* The host waits for a host node, and then reads what a node after that one writes. */
static void past_host_node(void)
{
    static int flag;
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    begin_capture();
    CHECK(cudaLaunchHostFunc(first, raise_flag, &flag));
    add(made, input, first);
    CHECK(cudaGraphLaunch(instantiate(end_capture()), first));
    while (!__atomic_load_n(&flag, __ATOMIC_ACQUIRE))
        continue;
    if (fixed)
        order(first, second);
    add(result, made, second);
}

/* Even as a "mistake" this is correct, but the audit cannot see the host look at the flag. */
static void woken(void)
{
    static int flag;
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    add(made, input, first);
    CHECK(cudaLaunchHostFunc(first, raise_flag, &flag));
    while (!__atomic_load_n(&flag, __ATOMIC_ACQUIRE))
        continue;
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    add(result, made, second);
}

static void pageable_download(void)
{
    static int pageable[COUNT];
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    add(made, input, first);
    CHECK(cudaMemcpyAsync(pageable, made, BYTES, cudaMemcpyDeviceToHost, first));
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    add(result, made, second);
}

static void use_temporary(const int *input, cudaStream_t stream)
{
    int *block;
    CHECK(cudaMallocAsync(&block, BYTES, stream));
    add(block, input, stream);
    CHECK(cudaFreeAsync(block, stream));
}

static void unrelated_temporaries(void)
{
    int *input = new_ints(), *made = new_ints(), *result = new_ints();
    add(made, input, first);
    use_temporary(input, first);
    use_temporary(input, second);
    add(result, fixed ? input : made, second);
}

static void use_before_allocation(void)
{
    int *input = new_ints(), *block;
    CHECK(cudaMallocAsync(&block, BYTES, first));
    CHECK(cudaDeviceSynchronize()); /* so that the pool has mapped its memory, and keeps it */
    CHECK(cudaMallocAsync(&block, BYTES, first));
    if (fixed)
        order(first, second);
    add(block, input, second);
}

static void free_at_once(void)
{
    int *input = new_ints(), *kept, *block;
    CHECK(cudaMallocAsync(&kept, BYTES, first)); /* so that the pool keeps its memory mapped */
    CHECK(cudaMallocAsync(&block, BYTES, first));
    add(block, input, first);
    usleep(50000);
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
    CHECK(cudaFree(block));
}

static void chained_batch(void)
{
    int *a = new_ints(), *b = new_ints(), *c = new_ints();
#if CUDART_VERSION >= 13000
    void *to[] = {b, c};
    const void *from[] = {a, fixed ? a : b};
    size_t sizes[] = {BYTES, BYTES}, start = 0;
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    CHECK(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, first));
#else
    CHECK(cudaMemcpyAsync(b, a, BYTES, cudaMemcpyDefault, first));
    CHECK(cudaMemcpyAsync(c, fixed ? a : b, BYTES, cudaMemcpyDefault, second));
#endif
    add(a, c, first);
}

/* ---- Random programs. A kernel's name holds its number, so that findings tell them apart. */

template <int NUMBER> static __global__ void numbered(int *to, const int *from)
{
    *to = *from + NUMBER;
}

static void add_numbered(int number, int *to, const int *from, cudaStream_t stream)
{
    static void (*const kernels[])(int *, const int *) = {numbered<0>, numbered<1>, numbered<2>,
                                                          numbered<3>, numbered<4>, numbered<5>};
    kernels[number % 6]<<<1, 1, 0, stream>>>(to, from);
}

static void random_program(void)
{
    enum { CALLS = 20, BUFFERS = 6 };
    static int flag, pageable;
    const char *setting = getenv("SCENE_SEED");
    unsigned seed = setting ? (unsigned)strtoul(setting, NULL, 10) : 1;
    int *buffers[BUFFERS], *block;
    for (int i = 0; i < BUFFERS; i++)
        buffers[i] = new_ints();
    cudaEvent_t event = new_event();
    begin_capture();
    add_numbered(0, buffers[0], buffers[1], first);
    CHECK(cudaLaunchHostFunc(first, raise_flag, &flag));
    add_numbered(1, buffers[2], buffers[3], first);
    cudaGraphExec_t exec = instantiate(end_capture());
    for (int call = 0; call < CALLS; call++) {
        cudaStream_t stream = rand_r(&seed) % 2 ? first : second;
        int *to = buffers[rand_r(&seed) % BUFFERS], *from = buffers[rand_r(&seed) % BUFFERS];
        const int choice = rand_r(&seed) % 16;
        if (choice < 4 || (choice == 7 && done(cudaEventQuery(event))))
            add_numbered(call, to, from, stream);
        else if (choice == 4)
            CHECK(cudaEventRecord(event, stream));
        else if (choice == 5)
            CHECK(cudaStreamWaitEvent(stream, event));
        else if (choice == 6)
            done(cudaStreamQuery(stream));
        else if (choice == 8 || choice == 9)
            while (!done(choice == 8 ? cudaStreamQuery(stream) : cudaEventQuery(event)))
                continue;
        else if (choice == 10 || choice == 11)
            CHECK(cudaLaunchHostFunc(stream, choice == 10 ? do_nothing : raise_flag, &flag));
        else if (choice == 12)
            CHECK(cudaGraphLaunch(exec, stream));
        else if (choice == 13)
            CHECK(cudaMemcpyAsync(&pageable, from, sizeof pageable, cudaMemcpyDefault, stream));
        if (choice < 14)
            continue;
        CHECK(cudaMallocAsync(&block, BYTES, stream));
        add_numbered(call, block, from, stream);
        CHECK(cudaFreeAsync(block, stream));
    }
}

const struct scene ordering[] = {{"ignored-query", ignored_query},
                                 {"many-ignored-queries", many_ignored_queries},
                                 {"late-ignored-query", late_ignored_query},
                                 {"both-events", both_events},
                                 {"poll-each-step", poll_each_step},
                                 {"empty-host-function", empty_host_function},
                                 {"refill-behind-empty", refill_behind_empty},
                                 {"refill-behind-flag", refill_behind_flag},
                                 {"past-host-node", past_host_node},
                                 {"woken", woken},
                                 {"pageable-download", pageable_download},
                                 {"unrelated-temporaries", unrelated_temporaries},
                                 {"use-before-allocation", use_before_allocation},
                                 {"free-at-once", free_at_once},
                                 {"chained-batch", chained_batch},
                                 {"random-program", random_program},
                                 {NULL, NULL}};
