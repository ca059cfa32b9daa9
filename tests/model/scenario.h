/*
 * Runs a scenario against whichever runtime is linked. A failed expectation is printed and the
 * scenario goes on, so that one run on a GPU shows every difference and leaves no capture open.
 */
#ifndef WRONGROWS_TESTS_MODEL_SCENARIO_H
#define WRONGROWS_TESTS_MODEL_SCENARIO_H

#include "cmocka_prelude.h"
#include "kernels.h"

enum { CELLS = 1024 };

/* The argument for edge data that CUDA 13 added to several calls. */
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA NULL,
#else
#define NO_EDGE_DATA
#endif

/* Made afresh for each run of a scenario, with the device idle and both buffers zero. */
struct bench {
    cudaStream_t first, second; /* non-blocking */
    cudaStream_t blocking;
    cudaEvent_t event;
    int *device, *pinned; /* CELLS each */
    cudaGraph_t graph;    /* set by end_capture */
    cudaGraphExec_t exec;
};

struct scenario {
    void (*play)(struct bench *bench);
    const char *schedule; /* on the model, only this one; NULL for all */
    bool programmatic;    /* skipped without programmatic dependent launch */
};

#ifdef CUDA_MODEL
#define SCENARIO_LANE ""
#else
#define SCENARIO_LANE SHARED_GPU
#endif

/* A cmocka test for a scenario. It skips with no GPU, and on the model tries several seeds. */
#define SCENARIO_WITH(function, ...)                                                               \
    {                                                                                              \
        .name = #function SCENARIO_LANE, .test_func = run_scenario,                                \
        .initial_state = &(struct scenario)                                                        \
        {                                                                                          \
            .play = (function), __VA_ARGS__                                                        \
        }                                                                                          \
    }
#define SCENARIO(function) SCENARIO_WITH(function, .schedule = NULL)
void run_scenario(void **state);

#define EXPECT(got, want) expect_at(__FILE__, __LINE__, #got, got, want)
#define OK(call) expect_at(__FILE__, __LINE__, #call, call, cudaSuccess)
void expect_at(const char *file, int line, const char *expression, long long got, long long want);

/* Captures the first stream in global mode. Ending replaces the bench's graph and exec. */
void begin_capture(struct bench *bench);
void end_capture(struct bench *bench);
/* The same two steps for a graph that is built by hand. */
void start_graph(struct bench *bench);
void instantiate(struct bench *bench);
/* One of the first eight nodes. */
cudaGraphNode_t node_of(cudaGraph_t graph, size_t index);
/* Launches the bench's graph on the first stream, and waits for it. */
void replay(struct bench *bench);
size_t count_nodes(const struct bench *bench);
/* A cudaStreamCaptureStatus. */
int status_of(cudaStream_t stream);
/* Puts `waiter`'s later work after `leader`'s earlier work, through the bench's event. */
void follow(struct bench *bench, cudaStream_t waiter, cudaStream_t leader);
/* Reads a device cell in a stream's order. It waits for nothing else. */
int read_cell(cudaStream_t stream, const int *cell);

#endif
