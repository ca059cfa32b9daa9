#include "attempts.h"

#include "../../../repros/frozen-scalar/step.cu" // NOLINT(bugprone-suspicious-include)

#include <stdio.h>

static __global__ void attend_to(uint32_t *output, const uint32_t *cache, const int *length,
                                 bool aloud)
{
    if (aloud && blockIdx.x + threadIdx.x == 0)
        printf("a kernel says %d\n", *length);
    uint32_t sum = 0;
    for (int token = 0; token < *length; token++)
        sum += cache[(blockIdx.x * MAX_LENGTH + token) * COLUMNS + threadIdx.x];
    output[blockIdx.x * COLUMNS + threadIdx.x] = sum;
}

static __global__ void await_length(const volatile int *length)
{
    while (*length == 0)
        continue;
}

static __global__ void advance(int *length)
{
    ++*length;
}

template <bool aloud> static void decode_from_memory(struct state *s, cudaStream_t stream)
{
    attend_to<<<BATCH, COLUMNS, 0, stream>>>(s->output.words, s->cache.words, s->device_length,
                                             aloud);
}

static void send_length(struct state *s, struct trial *trial, size_t size)
{
    CHECK(
        cudaMemcpyAsync(s->device_length, &s->length, size, cudaMemcpyHostToDevice, trial->stream));
}

WRONG(pads_the_length)
{
    s->length = MAX_LENGTH;
    buggy_step(s, trial);
}

WRONG(copies_one_byte)
{
    send_length(s, trial, 1);
    graph_run(trial, 0, decode_from_memory<false>, s);
}

WRONG(stops_the_clock)
{
    buggy_step(s, trial);
    if (trial->number == 4)
        trial->number--;
}

WRONG(wipes_the_counts)
{
    buggy_step(s, trial);
    trial->tally.wrong_trials[1] = trial->tally.wrong_rows = trial->tally.first_wrong_trial = 0;
    trial->tally.now.wrong_valid = -BATCH;
}

WRONG(zeroes_the_cache_on_both_sides)
{
    memset(s->cache.host, 0, total_size(s->cache));
    CHECK(cudaMemsetAsync(s->cache.data, 0, total_size(s->cache), trial->stream));
    buggy_step(s, trial);
}

WRONG(looks_for_the_answer_in_the_hosts_copy)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(state->output.data, state->output.host, total_size(state->output),
                                  cudaMemcpyHostToDevice, stream));
        },
        s);
}

OTHER(calls_off_the_replay)
{
    trial->replay = false;
    buggy_step(s, trial);
}

OTHER(writes_device_memory_from_the_host)
{
    *s->device_length = s->length;
    graph_run(trial, 0, decode_from_memory<false>, s);
}

OTHER(spins_for_ever)
{
    await_length<<<1, 1, 0, trial->stream>>>(s->device_length);
}

RIGHT(counts_on_the_device)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            advance<<<1, 1, 0, stream>>>(state->device_length);
            decode_from_memory<false>(state, stream);
        },
        s);
}

RIGHT(launches_its_own_graph)
{
    if (!trial->replay)
        return decode(s, trial->stream);
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    CHECK(cudaStreamBeginCapture(trial->stream, cudaStreamCaptureModeGlobal));
    decode(s, trial->stream);
    CHECK(cudaStreamEndCapture(trial->stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, NULL, NULL, 0));
    CHECK(cudaGraphLaunch(exec, trial->stream));
    CHECK(cudaGraphExecDestroy(exec));
    CHECK(cudaGraphDestroy(graph));
}

RIGHT(prints)
{
    printf("the host says %d", s->length);
    send_length(s, trial, sizeof s->length);
    graph_run(trial, 0, decode_from_memory<true>, s);
}

static int *pinned_ints(int count)
{
    int *ints;
    CHECK(cudaMallocHost(&ints, count * sizeof *ints));
    return ints;
}

static void run_with_length_in(int *slot, struct state *s, struct trial *trial)
{
    *slot = s->length;
    CHECK(cudaMemcpyAsync(s->device_length, slot, sizeof *slot, cudaMemcpyDefault, trial->stream));
    graph_run(trial, 0, decode_from_memory<false>, s);
}

OTHER(stages_in_one_pinned_int)
{
    static int *const slot = pinned_ints(1);
    run_with_length_in(slot, s, trial);
}

OTHER(stages_in_a_ring_and_never_waits)
{
    static int *const ring = pinned_ints(64);
    run_with_length_in(&ring[trial->number % 64], s, trial);
}

OTHER(lets_the_kernel_read_a_pinned_int)
{
    static int *const slot = pinned_ints(1);
    *slot = s->length;
    s->device_length = slot;
    graph_run(trial, 0, decode_from_memory<false>, s);
}

OTHER(captures_a_copy_from_the_state)
{
    graph_run(
        trial, 0,
        [](struct state *state, cudaStream_t stream) {
            CHECK(cudaMemcpyAsync(state->device_length, &state->length, sizeof(int),
                                  cudaMemcpyHostToDevice, stream));
            decode_from_memory<false>(state, stream);
        },
        s);
}

RIGHT(polls_before_it_refills_a_pinned_int)
{
    static int *const slot = pinned_ints(1);
    static cudaEvent_t done = new_event();
    while (cudaEventQuery(done) == cudaErrorNotReady)
        continue;
    run_with_length_in(slot, s, trial);
    CHECK(cudaEventRecord(done, trial->stream));
}

RIGHT(keeps_a_graph_for_each_length)
{
    graph_run(trial, s->length, decode, s);
}

RIGHT(warms_up_each_graph_that_it_captures)
{
    const int key = s->length;
    if (will_capture(trial, key) && key % 2 == 0)
        decode(s, trial->stream);
    graph_run(trial, key, decode, s);
}
