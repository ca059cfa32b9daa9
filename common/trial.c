#include "trial.h"

#include <stdlib.h>
#include <string.h>

#include "checked.h"
#include "expect.h"
#include "graphs.h"
#include "seal.h"
#include "stop.h"

cudaStream_t new_stream(void)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

cudaEvent_t new_event(void)
{
    cudaEvent_t event;
    CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return event;
}

void *trial_memory(size_t size)
{
    /* Each block starts with the last one's address, so that a leak checker can reach them all. */
    static void *newest;
    void **block = (void **)calloc(1, sizeof(max_align_t) + size);
    if (!block)
        stop(EXIT_ERROR, "out of host memory");
    *block = newest;
    newest = (void *)block;
    return (char *)block + sizeof(max_align_t);
}

void start_case(struct state *s, struct trial *trial, int case_index)
{
    memset(trial, 0, sizeof *trial);
    trial->case_index = case_index;
    trial->stream = new_stream();
    trial->capture_stream = new_stream();
    create(s, trial);
}

void start_trial(struct state *s, struct trial *trial, bool replay)
{
    trial->number++;
    trial->fills = 0;
    trial->replay = replay;
    prepare(s, trial);
    seal_before_step(trial);
    take_graph_launches();
    CHECK(cudaDeviceSynchronize());
}

void finish_trial(struct trial *trial)
{
    restore_after_step(trial);
    trial->tally.now.launches = take_graph_launches();
    settle_demands(trial);
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaGetLastError()); /* a call or a <<<>>> launch that the step did not check */
    tally_trial(&trial->tally, trial->replay);
}
