/* The host uses pinned memory beside pending copies. Each scene checks what it can rely on. */
#include "scenes.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, STEPS = 4 };

static volatile int sink;

static void expect(bool holds)
{
    if (!holds)
        exit(3);
}

static int *new_pinned(size_t size)
{
    int *ints;
    CHECK(cudaMallocHost(&ints, size));
    memset(ints, 0, size);
    return ints;
}

/* COUNT ones. */
static int *new_ones(void)
{
    int *ones = new_ints();
    add(ones, ones, first);
    CHECK(cudaStreamSynchronize(first));
    return ones;
}

static void download(int *to, const int *from, size_t size)
{
    CHECK(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, first));
}

static void wait_if_fixed(void)
{
    if (fixed)
        CHECK(cudaStreamSynchronize(first));
}

/* A system call fails on a protected page. */
static void give_to_system(const void *bytes)
{
    int ends[2];
    expect(pipe(ends) == 0 && write(ends[1], bytes, sizeof(int)) == sizeof(int));
    close(ends[0]);
    close(ends[1]);
}

/* ---- Mistakes */

static __global__ void ignore(const int *)
{
}

/* The wait is for another stream, whose kernel cannot tell the host of the copy. */
static void early_read(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    for (int step = 0; step < STEPS; step++) {
        download(tokens, ones, BYTES);
        add(ones, ones, first);
        ignore<<<1, 1, 0, second>>>(tokens);
        CHECK(cudaStreamSynchronize(fixed ? first : second));
        sink = tokens[7]; /* early-read */
    }
}

static void early_word(void)
{
    int *ones = new_ones(), *total = new_pinned(sizeof(int));
    for (int step = 0; step < STEPS; step++) {
        download(total, ones, sizeof(int));
        wait_if_fixed();
        sink = *total; /* early-word */
    }
}

static void CUDART_CB count_call(void *)
{
    sink = sink + 1;
}

static void after_host_function(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    CHECK(cudaLaunchHostFunc(first, count_call, NULL));
    CHECK(cudaStreamSynchronize(first));
    download(tokens, ones, BYTES);
    wait_if_fixed();
    sink = tokens[3]; /* after-host-function */
}

static void read_token(void *tokens)
{
    sink = ((int *)tokens)[5]; /* early-host-function */
}

static void early_host_function(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    download(tokens, ones, BYTES);
    CHECK(cudaLaunchHostFunc(fixed ? first : second, read_token, tokens));
    CHECK(cudaDeviceSynchronize());
}

static void early_system_call(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES), ends[2];
    expect(pipe(ends) == 0);
    download(tokens, ones, BYTES);
    wait_if_fixed();
    sink = (int)write(ends[1], tokens, sizeof(int));
    CHECK(cudaStreamSynchronize(first));
}

static void early_memcpy(void)
{
    static int kept[COUNT];
    static volatile size_t size = BYTES;
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    download(tokens, ones, BYTES);
    wait_if_fixed();
    memcpy(kept, tokens, size); /* early-memcpy */
    sink = kept[size / 8];
}

static void early_write(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    download(tokens, ones, BYTES);
    wait_if_fixed();
    tokens[3] = 5; /* early-write */
}

static void early_replay(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES), *count = new_pinned(sizeof(int));
    begin_capture();
    download(tokens, ones, BYTES);
    download(count, ones, sizeof(int));
    CHECK(cudaGraphLaunch(instantiate(end_capture()), first));
    wait_if_fixed();
    sink = tokens[0]; /* early-replay */
}

static void *read_first(void *tokens)
{
    sink = *(int *)tokens; /* early-thread */
    return NULL;
}

static void early_thread(void)
{
    pthread_t reader;
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    download(tokens, ones, BYTES);
    wait_if_fixed();
    expect(pthread_create(&reader, NULL, read_first, tokens) == 0);
    pthread_join(reader, NULL);
}

static void early_refill(void)
{
    int *ints = new_ints(), *staging = new_pinned(BYTES);
    CHECK(cudaMemcpyAsync(ints, staging, BYTES, cudaMemcpyHostToDevice, first));
    sink = staging[1];
    wait_if_fixed();
    staging[1] = 9; /* early-refill */
}

/* ---- Correct programs */

static void polled_flag(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    volatile int *flag = new_pinned(sizeof(int));
    for (int step = 0; step < STEPS; step++) {
        *flag = 0;
        download(tokens, ones, BYTES);
        download((int *)flag, ones, sizeof(int));
        while (!*flag)
            continue;
        give_to_system((int *)flag);
        give_to_system(tokens);
        expect(tokens[COUNT - 1] == 1);
        tokens[COUNT - 1] = 0;
    }
}

/* The host waits for the last word of a large target, and then reuses the source elsewhere. */
static void polled_result(void)
{
    int *ones = new_ones(), *zeros = new_ints();
    volatile int *tokens = new_pinned(BYTES);
    for (int step = 0; step < 70; step++) {
        tokens[COUNT - 1] = 0;
        download((int *)tokens, ones, BYTES);
        while (!tokens[COUNT - 1])
            continue;
        give_to_system((int *)tokens);
        add(ones, zeros, second);
        CHECK(cudaStreamSynchronize(second));
    }
}

static volatile bool poller_is_ready, poller_may_end;

static void *poll_with_signals_blocked(void *flag)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    poller_is_ready = true;
    while (!*(volatile int *)flag || !poller_may_end)
        continue;
    return NULL;
}

static void blocked_poller(void)
{
    pthread_t poller;
    int *ones = new_ones(), *flag = new_pinned(sizeof(int));
    expect(pthread_create(&poller, NULL, poll_with_signals_blocked, flag) == 0);
    while (!poller_is_ready)
        continue;
    download(flag, ones, sizeof(int));
    usleep(20000);
    CHECK(cudaStreamSynchronize(first));
    poller_may_end = true;
    pthread_join(poller, NULL);
}

static __global__ void raise_flag(volatile int *flag)
{
    *flag = 1;
}

static void kernel_flag(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    volatile int *flag = new_pinned(sizeof(int));
    download(tokens, ones, BYTES);
    raise_flag<<<1, 1, 0, first>>>(flag);
    while (!*flag)
        continue;
    give_to_system(tokens);
    expect(tokens[0] == 1);
}

/* The flag says nothing of a copy that comes after it. */
static void early_flag(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    volatile int *flag = new_pinned(sizeof(int));
    raise_flag<<<1, 1, 0, first>>>(flag);
    download(tokens, ones, BYTES);
    while (!*flag)
        continue;
    wait_if_fixed();
    sink = tokens[0]; /* early-flag */
}

/* Its target shares a page with other bytes, and so cannot be protected. */
static void part_of_a_page(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    if (fixed)
        CHECK(cudaMemcpy(tokens + 1, ones, sizeof(int), cudaMemcpyDeviceToHost));
    else
        download(tokens + 1, ones, sizeof(int));
    sink = tokens[1];
}

static void CUDART_CB consume(void *tokens)
{
    give_to_system(tokens);
    expect(*(int *)tokens == 1);
}

static void read_by_host_function(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    for (int step = 0; step < STEPS; step++) {
        download(tokens, ones, BYTES);
        CHECK(cudaLaunchHostFunc(first, consume, tokens));
    }
}

/* The second launch follows the first, and so the copy, though it is on another stream. */
static void behind_a_graph(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
    add(ones, ones, first);
    CHECK(cudaStreamEndCapture(first, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    download(tokens, ones, BYTES);
    CHECK(cudaGraphLaunch(exec, first));
    CHECK(cudaGraphLaunch(exec, second));
    CHECK(cudaStreamSynchronize(second));
    give_to_system(tokens);
    expect(tokens[0] == 1);
}

static void two_halves(void)
{
    int *ones = new_ones(), *halves = new_pinned(sizeof(int[2][COUNT]));
    download(halves, ones, BYTES);
    give_to_system(halves + COUNT);
    halves[COUNT] = 2;
}

static void registered(void)
{
    int *ones = new_ones(), *heap = (int *)calloc(2, BYTES);
    CHECK(cudaHostRegister(heap, BYTES, cudaHostRegisterDefault));
    download(heap, ones, BYTES);
    give_to_system(heap + COUNT);
    CHECK(cudaStreamSynchronize(first));
    CHECK(cudaHostUnregister(heap));
    free(heap);
}

static void round_trip(void)
{
    int *ones = new_ones(), *ints = new_ints(), *tokens = new_pinned(BYTES), last = 0;
    download(tokens, ones, BYTES);
    CHECK(cudaMemcpyAsync(ints, tokens, BYTES, cudaMemcpyHostToDevice, first));
    download(&last, ints + COUNT - 1, sizeof last);
    CHECK(cudaStreamSynchronize(first));
    give_to_system(tokens);
    expect(last == 1);
}

/* CUDA promises that this copy is complete when it returns, so another stream may go on. */
static void blocking_read_back(void)
{
    int *ones = new_ones(), one = 0;
    CHECK(cudaMemcpy(&one, ones, sizeof one, cudaMemcpyDeviceToHost));
    add(ones, ones, second);
    expect(one == 1);
}

static void *own_page;

static void open_own_page(int signal)
{
    (void)signal;
    mprotect(own_page, PAGE, PROT_READ);
}

/* The handler is set after the audit's, and is used while a copy is pending. */
static void own_handler(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES);
    own_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    download(tokens, ones, BYTES);
    signal(SIGSEGV, open_own_page);
    download(tokens, ones, BYTES);
    expect(*(volatile int *)own_page == 0);
    wait_if_fixed();
    sink = tokens[0]; /* own-handler */
}

/* A crash is still a crash, and a child process can use what it inherits. */
static void forked(void)
{
    int *ones = new_ones(), *tokens = new_pinned(BYTES), status;
    own_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    download(tokens, ones, BYTES);
    const pid_t child = fork();
    if (child == 0)
        _exit(*(volatile int *)own_page);
    expect(waitpid(child, &status, 0) == child);
    expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
}

const struct scene host_side[] = {{"early-read", early_read},
                                  {"early-word", early_word},
                                  {"early-memcpy", early_memcpy},
                                  {"early-write", early_write},
                                  {"early-replay", early_replay},
                                  {"early-thread", early_thread},
                                  {"early-refill", early_refill},
                                  {"after-host-function", after_host_function},
                                  {"early-host-function", early_host_function},
                                  {"early-system-call", early_system_call},
                                  {"own-handler", own_handler},
                                  {"early-flag", early_flag},
                                  {"part-of-a-page", part_of_a_page},
                                  {"polled-flag", polled_flag},
                                  {"polled-result", polled_result},
                                  {"blocked-poller", blocked_poller},
                                  {"kernel-flag", kernel_flag},
                                  {"read-by-host-function", read_by_host_function},
                                  {"behind-a-graph", behind_a_graph},
                                  {"two-halves", two_halves},
                                  {"registered", registered},
                                  {"round-trip", round_trip},
                                  {"blocking-read-back", blocking_read_back},
                                  {"forked", forked},
                                  {NULL, NULL}};
