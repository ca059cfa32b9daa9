/* Usage: scenes NAME [fixed]. Exits with 77 if there is no GPU. */
#include "scenes.h"

#include <string.h>

cudaStream_t first, second;
bool fixed;

static __global__ void add_one(int *to, const int *from)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    to[i] = from[i] + 1;
}

void add(int *to, const int *from, cudaStream_t stream)
{
    add_one<<<BLOCKS, THREADS, 0, stream>>>(to, from);
}

int *new_ints(void)
{
    int *ints;
    CHECK(cudaMalloc(&ints, BYTES));
    CHECK(cudaMemset(ints, 0, BYTES));
    CHECK(cudaDeviceSynchronize());
    return ints;
}

void order(cudaStream_t earlier, cudaStream_t later)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(cudaEventRecord(event, earlier));
    CHECK(cudaStreamWaitEvent(later, event));
    CHECK(cudaEventDestroy(event));
}

void begin_capture(void)
{
    CHECK(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
}

cudaGraph_t end_capture(void)
{
    cudaGraph_t graph;
    CHECK(cudaStreamEndCapture(first, &graph));
    return graph;
}

cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return exec;
}

void replay(cudaGraphExec_t exec, int times)
{
    for (int i = 0; i < times; i++)
        CHECK(cudaGraphLaunch(exec, first));
    CHECK(cudaStreamSynchronize(first));
}

static bool play(const struct scene *scene, const char *name)
{
    while (scene->name && strcmp(scene->name, name) != 0)
        scene++;
    if (scene->name)
        scene->play();
    return scene->name != NULL;
}

int main(int argc, char **argv)
{
    if (cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking) != cudaSuccess)
        return 77;
    CHECK(cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    fixed = argc > 2;
    if (argc < 2 || !(play(racing, argv[1]) || play(innocent, argv[1]) || play(exact, argv[1]) ||
                      play(host_side, argv[1]) || play(hand_overs, argv[1]) ||
                      play(tensors, argv[1]) || play(ordering, argv[1]) || play(late, argv[1])))
        return 2;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError());
    return 0;
}
