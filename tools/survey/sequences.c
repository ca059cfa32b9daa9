/*
 * Promises about order and lifetime. Each is a chain of ADVANCE kernels, in which a step that is
 * lost, repeated or out of turn changes the last word. The host works out that word.
 */
#include "promises.h"

enum { TRIALS = 30, LAUNCHES = 4, BLOCK_BYTES = 64 * KIB };

/* Where a chain keeps its word. It is 0 when a trial starts. */
#define WORD (&bench.notes[AFTER])

static cudaGraph_t new_graph(void)
{
    cudaGraph_t graph;
    CHECK(cudaGraphCreate(&graph, 0));
    return graph;
}

static cudaGraphExec_t instantiated(cudaGraph_t graph, unsigned long long flags)
{
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiateWithFlags(&exec, graph, flags));
    return exec;
}

static cudaGraphNode_t then(cudaGraph_t graph, cudaGraphNode_t after, struct advance advance)
{
    return add_advance(graph, &after, after != NULL, advance);
}

static uint32_t fetched(const uint32_t *word)
{
    uint32_t got;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemcpy(&got, word, sizeof got, cudaMemcpyDeviceToHost));
    return got;
}

/* Waits, destroys the graphs, and says what is wrong with the chain's word. */
static const char *finish(cudaGraph_t graph, cudaGraphExec_t exec, uint32_t want)
{
    const uint32_t got = fetched(WORD);
    CHECK(cudaGraphExecDestroy(exec));
    CHECK(cudaGraphDestroy(graph));
    return got == want ? NULL : text_of("the last kernel's result was %#x, not %#x", got, want);
}

void try_sequence(const struct promise *promise, struct score *score)
{
    for (uint32_t seed = 1; seed <= TRIALS; seed++) {
        bench_clear();
        count_trial(score, promise->sequence((struct turn){seed, promise->a, score}));
    }
}

/* ---- Disabled nodes */

/* The node is disabled once, before any launch, and stays so: see try_change() for the reason. */
const char *disabled_keeps_order(struct turn turn)
{
    uint32_t *const made = &bench.notes[BEFORE], want = 0;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t producer = then(graph, NULL, (struct advance){made, made, turn.seed, SLOW});
    cudaGraphNode_t middle = add_node(graph, producer, turn.node);
    then(graph, middle, (struct advance){WORD, made, 0, QUICK});
    cudaGraphExec_t exec = instantiated(graph, 0);
    CHECK(cudaGraphNodeSetEnabled(exec, middle, 0));
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(cudaGraphLaunch(exec, bench.stream));
        CHECK(cudaStreamSynchronize(bench.stream));
        want = scrambled(want + turn.seed, SLOW);
    }
    const char *wrong = finish(graph, exec, scrambled(want, QUICK));
    return fetched(bench.device) || fetched(&bench.notes[THREADS]) ? "the disabled node ran"
                                                                   : wrong;
}

/* ---- Launches with no wait between them */

/* Launches in the bench's stream and in `second`, by turns. */
static const char *launch_by_turns(uint32_t seed, cudaStream_t second)
{
    uint32_t want = 0;
    cudaGraph_t graph = new_graph();
    then(graph, then(graph, NULL, (struct advance){WORD, WORD, seed, QUICK}),
         (struct advance){WORD, WORD, 0, SLOW});
    cudaGraphExec_t exec = instantiated(graph, 0);
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(cudaGraphLaunch(exec, i % 2 ? second : bench.stream));
        want = scrambled(want + seed, QUICK + SLOW);
        if (i % 2 && second == bench.stream) { /* one stream orders other work too */
            launch_advance((struct advance){WORD, WORD, 1, SLOW});
            want = scrambled(want + 1, SLOW);
        }
    }
    return finish(graph, exec, want);
}

const char *back_to_back(struct turn turn)
{
    return launch_by_turns(turn.seed, bench.stream);
}

const char *on_two_streams(struct turn turn)
{
    return launch_by_turns(turn.seed, bench.other_stream);
}

/* Gives `node` a new value before each launch. The graph's rounds add up to SLOW. */
static const char *change_before_each(cudaGraph_t graph, cudaGraphNode_t node,
                                      struct advance advance, struct score *score)
{
    uint32_t want = 0;
    cudaError_t answer = cudaSuccess;
    cudaGraphExec_t exec = instantiated(graph, 0);
    for (int i = 0; i < LAUNCHES; i++) {
        advance.value++;
        answer = set_advance(exec, node, advance);
        if (answer != cudaSuccess)
            break;
        CHECK(cudaGraphLaunch(exec, bench.stream));
        want = scrambled(want + advance.value, SLOW);
    }
    cudaGetLastError();
    count_answer(score, answer);
    return finish(graph, exec, want);
}

const char *set_between_launches(struct turn turn)
{
    const struct advance advance = {WORD, WORD, turn.seed, SLOW};
    cudaGraph_t graph = new_graph();
    return change_before_each(graph, then(graph, NULL, advance), advance, turn.score);
}

/* ---- Allocation nodes. No change ever moves a block, so a stale pointer is still a good one. */

static uint32_t *then_allocate(cudaGraph_t graph, cudaGraphNode_t *last)
{
    cudaGraphNode_t after = *last;
    struct cudaMemAllocNodeParams parameters = {.bytesize = BLOCK_BYTES};
    parameters.poolProps.allocType = cudaMemAllocationTypePinned;
    parameters.poolProps.location.type = cudaMemLocationTypeDevice;
    CHECK(cudaGetDevice(&parameters.poolProps.location.id));
    CHECK(cudaGraphAddMemAllocNode(last, graph, &after, after != NULL, &parameters));
    return parameters.dptr;
}

static cudaGraphNode_t then_free(cudaGraph_t graph, cudaGraphNode_t after, uint32_t *block)
{
    cudaGraphNode_t added;
    CHECK(cudaGraphAddMemFreeNode(&added, graph, &after, 1, block));
    return added;
}

/* The word waits in `kept` while two other blocks come, are written, and go. */
const char *allocations_stay_apart(struct turn turn)
{
    uint32_t want = 0;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t last = NULL;
    uint32_t *kept = then_allocate(graph, &last);
    last = then(graph, last, (struct advance){kept, WORD, turn.seed, SLOW});
    for (int i = 0; i < 2; i++) {
        uint32_t *passing = then_allocate(graph, &last);
        last = then(graph, last, (struct advance){passing, kept, 1, QUICK});
        last = then_free(graph, last, passing);
    }
    then_free(graph, then(graph, last, (struct advance){WORD, kept, 0, QUICK}), kept);
    cudaGraphExec_t exec = instantiated(graph, 0);
    for (int i = 0; i < LAUNCHES; i++) {
        CHECK(cudaGraphLaunch(exec, bench.stream));
        want = scrambled(want + turn.seed, SLOW + QUICK);
    }
    return finish(graph, exec, want);
}

/* The graph has no free node, and a kernel outside it reads the block. */
static const char *read_after_each_launch(uint32_t seed, bool auto_free)
{
    uint32_t want = 0;
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t last = NULL;
    uint32_t *block = then_allocate(graph, &last);
    then(graph, last, (struct advance){block, WORD, seed, SLOW});
    cudaGraphExec_t exec =
        instantiated(graph, auto_free ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0);
    for (int i = 1; i <= LAUNCHES; i++) {
        CHECK(cudaGraphLaunch(exec, bench.stream));
        launch_advance((struct advance){WORD, block, 0, SLOW});
        if (!auto_free || i == LAUNCHES)
            CHECK(cudaFreeAsync(block, bench.stream));
        want = scrambled(want + seed, 2 * SLOW);
    }
    return finish(graph, exec, want);
}

const char *allocation_outlives_launch(struct turn turn)
{
    return read_after_each_launch(turn.seed, false);
}

const char *allocation_freed_on_launch(struct turn turn)
{
    return read_after_each_launch(turn.seed, true);
}

const char *set_beside_allocation(struct turn turn)
{
    cudaGraph_t graph = new_graph();
    cudaGraphNode_t last = NULL;
    uint32_t *block = then_allocate(graph, &last);
    const struct advance advance = {block, WORD, turn.seed, SLOW - QUICK};
    cudaGraphNode_t writer = then(graph, last, advance);
    then_free(graph, then(graph, writer, (struct advance){WORD, block, 0, QUICK}), block);
    return change_before_each(graph, writer, advance, turn.score);
}
