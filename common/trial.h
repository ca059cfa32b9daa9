/*
 * One trial: prepare, synchronise the device, step, compare in the step's stream, synchronise.
 * The harness puts no wait inside the step, so it neither causes nor hides a race.
 */
#ifndef WRONGROWS_TRIAL_H
#define WRONGROWS_TRIAL_H

#include <cuda_runtime.h>
#include <stdbool.h>

#include "rows.h"
#include "tally.h"

enum { MAX_GRAPHS = 512 };

struct state;

/* A step may set the streams and the graphs. Its changes to the rest are undone. */
struct trial {
    int case_index, number, fills; /* trials count from 1, and create() sees 0 */
    bool replay;
    cudaStream_t stream, capture_stream; /* both non-blocking; rows are fetched in `stream` */
    cudaGraphExec_t graphs[MAX_GRAPHS];
    struct row_demand *demands; /* private to expect.c */
    struct row_seal *seals;     /* private to seal.c */
    struct tally tally;
};

/* A bug's main.c defines these two. All that lasts between trials belongs in the state. */
void create(struct state *s, struct trial *trial);  /* allocates; the state starts zeroed */
void prepare(struct state *s, struct trial *trial); /* new inputs, poison, what rows must hold */

/* A bug's step.cu defines this. It is called in every trial, and launches a graph in a replay. */
void step(struct state *s, struct trial *trial);

/* A non-blocking stream, and an event without timing, for a step's forks and joins. */
cudaStream_t new_stream(void);
cudaEvent_t new_event(void);

/* For the trial loop: once a case, and then before and after each step(). */
void start_case(struct state *s, struct trial *trial, int case_index);
void start_trial(struct state *s, struct trial *trial, bool replay);
void finish_trial(struct trial *trial);

/* Zeroed host memory that lasts until the program ends, for what a case keeps from its step. */
void *trial_memory(size_t size);

#endif
