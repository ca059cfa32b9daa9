/* Does the one wrong thing that its argument names. It is for the model only. */
#include <algorithm>
#include <semaphore.h>
#include <string>
#include <vector>

struct View {
    int *cells;
};

__device__ int table[4];
static int host_table[4];

__global__ void poke(View view, int index)
{
    view.cells[index] = 1;
}

__global__ void copy_out(int *from, size_t size)
{
    int local[64];

    memcpy(local, from, size);
    from[0] = local[0];
}

__global__ void poke_variables(int in_table, int in_tile, int in_dynamic)
{
    __shared__ int tile[8];
    extern __shared__ int dynamic[];

    table[in_table] = tile[in_tile] = dynamic[in_dynamic] = 1;
}

__global__ void show_shared()
{
    __shared__ unsigned cell;
    extern __shared__ unsigned more[];

    printf("%x %x\n", cell, more[0]);
    cell = more[0] = 1;
}

__global__ void diverge(bool in_warp)
{
    if (threadIdx.x < 3)
        __syncthreads(); /* NOLINT(bugprone-branch-clone) */
    else if (in_warp)
        __syncwarp();
    else
        __syncthreads();
}

__global__ void insist(int value)
{
    assert(value == 1);
}

/* The first `waiters` blocks wait for the flag, and any later one sets it. */
__global__ void await(volatile int *flag, unsigned waiters, long bound)
{
    if (blockIdx.x >= waiters)
        *flag = 1;
    for (long polls = 0; threadIdx.x == 0 && !*flag && polls != bound; polls++)
        __nanosleep(1);
    __syncthreads();
    flag[1] = *flag;
}

static void from_host(const std::string &fault, int *cells)
{
    int local[4] = {0};

    if (fault == "host-store")
        cells[2] = 1;
    if (fault == "host-memcpy")
        printf("%d", *(int *)memcpy(local, cells, fault.size()));
    if (fault == "host-library")
        printf("%s", (char *)cells);
    if (fault == "host-variable")
        printf("%d", table[1]);
    if (fault == "host-function")
        cudaLaunchHostFunc(
            nullptr, [](void *data) { *(int *)data = 1; }, cells);
}

static __device__ void sine_and_cosine(float x, float *sine, float *cosine)
{
    sincosf(x, sine, cosine);
}
static __device__ void sine_and_cosine(double x, double *sine, double *cosine)
{
    sincos(x, sine, cosine);
}

template <class T> __global__ void by_frexp(T *to, T x)
{
    frexp(x, (int *)to);
}

template <class T> __global__ void by_modf(T *to, T x)
{
    modf(x, to);
}

template <class T> __global__ void by_remquo(T *to, T x)
{
    remquo(x, x, (int *)to);
}

template <class T> __global__ void by_sine(T *to, T x)
{
    sine_and_cosine(x, to, &x);
}

template <class T> __global__ void by_cosine(T *to, T x)
{
    sine_and_cosine(x, &x, to);
}

/* Each kernel writes one result to `to`, through a maths function's pointer. */
template <class T> static void write_by_maths(const std::string &function, T *to)
{
    void (*const kernels[])(T *, T) = {by_frexp<T>, by_modf<T>, by_remquo<T>, by_sine<T>,
                                       by_cosine<T>};
    const char *const names[] = {"frexp", "modf", "remquo", "sine", "cosine"};

    for (int i = 0; i < 5; i++)
        if (function == names[i] + std::string(sizeof(T) == 4 ? "-float" : "-double"))
            kernels[i]<<<1, 1>>>(to, 1);
}

static void from_kernels(const std::string &fault, int *cells)
{
    std::vector<int> heap(4);
    int local[4];

    if (fault == "heap" || fault == "stack" || fault == "static")
        poke<<<1, 1>>>({fault == "heap" ? heap.data() : fault == "stack" ? local : host_table}, 0);
    write_by_maths(fault, (float *)(cells + 26));
    write_by_maths(fault, (double *)(cells + 26));
    if (fault == "null")
        poke<<<1, 1>>>({nullptr}, 1);
    if (fault == "freed")
        cudaFree(cells);
    if (fault == "past" || fault == "before" || fault == "freed")
        poke<<<1, 1>>>({cells}, fault == "past" ? 25 : fault == "before" ? -1 : 0);
    if (fault == "memcpy")
        copy_out<<<1, 1>>>(cells, 104);
    if (fault == "variable" || fault == "shared" || fault == "dynamic")
        poke_variables<<<1, 1, 8>>>(fault == "variable" ? 4 : 0, fault == "shared" ? 8 : 0,
                                    fault == "dynamic" ? 2 : 0);
    if (fault == "unwritten-shared")
        show_shared<<<2, 1, 4>>>();
    if (fault == "barrier" || fault == "warp")
        diverge<<<1, 32>>>(fault == "warp");
    if (fault == "assert")
        insist<<<1, 1>>>(2);
    cudaDeviceSynchronize();
}

static void spins(const std::string &fault, int *cells)
{
    cudaStream_t first, second;
    int seen = 0;

    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    if (fault == "endless" || fault == "timeout")
        await<<<2, 32>>>(cells, 2, fault == "endless" ? -1 : 1000);
    else if (fault == "crowded")
        await<<<66, 1024>>>(cells, 65, 100);
    else if (fault == "other-stream")
        await<<<1, 1, 0, first>>>(cells, 1, 1000), poke<<<1, 1, 0, second>>>({cells}, 0);
    else
        return;
    cudaStreamSynchronize(first);
    cudaMemcpy(&seen, cells + 1, sizeof seen, cudaMemcpyDeviceToHost);
    printf("saw %d\n", seen);
}

static void sleep_until_a_host_function_has_run()
{
    sem_t ran;

    sem_init(&ran, 0, 0);
    cudaLaunchHostFunc(
        nullptr, [](void *semaphore) { sem_post((sem_t *)semaphore); }, &ran);
    sem_wait(&ran);
}

int main(int count, char **arguments)
{
    int *other, *cells;

    cudaMalloc(&other, 1);
    cudaMalloc(&cells, 100);
    cudaMemset(cells, 0, 100);
    from_host(arguments[count - 1], cells);
    from_kernels(arguments[count - 1], cells);
    spins(arguments[count - 1], cells);
    if (std::string(arguments[count - 1]) == "asleep")
        sleep_until_a_host_function_has_run();
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
