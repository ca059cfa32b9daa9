/* A step's graphs: through graph_run(), or by the step's own capture, instantiation and launch. */
#ifndef WRONGROWS_GRAPHS_H
#define WRONGROWS_GRAPHS_H

#include <cuda_runtime.h>
#include <stdbool.h>

#include "trial.h"

typedef void work_fn(struct state *s, cudaStream_t stream);

/* A direct trial calls `work`. A replay trial launches graph `key`, captured on first use. */
void graph_run(struct trial *trial, int key, work_fn *work, struct state *s);

/* Whether graph_run() would now capture graph `key`: the moment for a warm-up. */
static inline bool will_capture(const struct trial *trial, int key)
{
    return trial->replay && !trial->graphs[key];
}

/* Captures `work` without running it. The caller destroys the graph. */
cudaGraph_t graph_capture(struct trial *trial, work_fn *work, struct state *s);

/* CUDA's own calls, which the harness observes. launch.h sends a step's calls here. */
cudaError_t counted_graph_launch(cudaGraphExec_t exec, cudaStream_t stream);
cudaGraph_t observed_graph(cudaGraph_t graph);

/* For the trial loop: how many graphs were launched since the last call. */
int take_graph_launches(void);

#endif
