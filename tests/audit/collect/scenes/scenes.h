/* Small programs for the audit to watch on a GPU. Each takes the two streams of main.cu. */
#ifndef WRONGROWS_SCENES_H
#define WRONGROWS_SCENES_H

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) check(call, #call)

static inline void check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", call, cudaGetErrorString(error));
    exit(2);
}

enum { BLOCKS = 8, THREADS = 64, COUNT = BLOCKS * THREADS, BYTES = COUNT * sizeof(int) };

extern cudaStream_t first, second;
extern bool fixed;

/* COUNT zeroed ints. */
int *new_ints(void);

/* Makes `later` wait for all that `earlier` holds now. */
void order(cudaStream_t earlier, cudaStream_t later);

/* to[i] = from[i] + 1, as the kernel `add_one`. */
void add(int *to, const int *from, cudaStream_t stream);

void begin_capture(void);
cudaGraph_t end_capture(void);
cudaGraphExec_t instantiate(cudaGraph_t graph); /* which it destroys */
void replay(cudaGraphExec_t exec, int times);

struct scene {
    const char *name;
    void (*play)(void);
};

/* Each list ends with an empty entry. */
extern const struct scene racing[], innocent[], exact[], host_side[], hand_overs[], tensors[],
    ordering[], late[];

#endif
