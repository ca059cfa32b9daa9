/* After a change, an executable graph must give what a fresh one gives, unless it refused. */
#include "promises.h"
#include "stop.h"

enum route { BY_UPDATE, BY_SET_PARAMS, BY_CHILD, BY_ENABLING, ROUTES };

/* What happened to the executable graph before the change. */
enum history { NEW, UPLOADED, ONCE, THRICE, QUEUED, RUNNING, THERE_AND_BACK, HISTORIES };

static const char *const route_names[] = {"ExecUpdate", "NodeSetParams", "ChildGraphNodeSetParams",
                                          "NodeSetEnabled"};
static const char *const history_names[] = {
    "new", "uploaded", "launched once", "launched thrice", "queued", "running", "there and back"};
static const char *const shape_names[] = {"alone", "short chain", "long chain", "fork"};

/* clang-format off */
static const char *const note_names[NOTES] = {
    "the function's number", "gridDim.x", "gridDim.y", "gridDim.z", "blockDim.x", "blockDim.y",
    "blockDim.z", "the cluster's size", "the dynamic shared memory", "the shared memory",
    "the argument", "the hash of its data", "the number of threads", "its input",
    "the result of the node before", "the result of the node beside", "the result of the node after"};
/* clang-format on */

/* All that one launch wrote. Only the first `reach` bytes of each buffer are taken. */
struct output {
    uint32_t notes[NOTES], device[BUFFER_BYTES / 4], pinned[BUFFER_BYTES / 4];
};

enum { MOST_LAUNCHES = 5 };

/* In pinned memory: what fresh graphs gave, by node and by whether it is disabled; and a trial's.
 */
static struct outputs {
    struct output fresh[2][2], launches[MOST_LAUNCHES];
} * outputs;

struct trial {
    struct node nodes[2];
    enum route route;
    enum shape shape;
    enum nesting nesting;
    int device_words, pinned_words;

    struct shaped made; /* what `exec` was instantiated from */
    cudaGraphExec_t exec;
    int now; /* which of the nodes `exec` should hold */
    bool disabled;
    int launches;
    const struct output *expected[MOST_LAUNCHES];
    const char *stages[MOST_LAUNCHES];
};

static void launch_into(const struct trial *trial, cudaGraphExec_t exec, struct output *output)
{
    CHECK(cudaGraphLaunch(exec, bench.stream));
    launch_collect(output->notes, bench.notes, NOTES);
    if (trial->device_words)
        launch_collect(output->device, bench.device, trial->device_words);
    if (trial->pinned_words)
        launch_collect(output->pinned, bench.pinned, trial->pinned_words);
}

static int first_difference(const uint32_t *got, const uint32_t *want, int words)
{
    for (int i = 0; i < words; i++)
        if (got[i] != want[i])
            return i;
    return -1;
}

static const char *difference(const struct trial *trial, const struct output *got,
                              const struct output *want)
{
    int at = first_difference(got->device, want->device, trial->device_words);
    if (at >= 0)
        return text_of("device word %d was %#x, not %#x", at, got->device[at], want->device[at]);
    at = first_difference(got->pinned, want->pinned, trial->pinned_words);
    if (at >= 0)
        return text_of("pinned word %d was %#x, not %#x", at, got->pinned[at], want->pinned[at]);
    at = first_difference(got->notes, want->notes, NOTES);
    return at < 0 ? NULL
                  : text_of("%s was %u, not %u", note_names[at], got->notes[at], want->notes[at]);
}

/* An empty node stands for a disabled one, so the reference does not rest on disabling. */
static void run_fresh(const struct trial *trial, int which, bool disabled)
{
    const struct shaped made =
        shaped_graph(disabled ? NULL : &trial->nodes[which], trial->shape, trial->nesting);
    cudaGraphExec_t exec;
    CHECK(cudaGraphInstantiateWithFlags(&exec, made.graph, 0));
    launch_into(trial, exec, &outputs->fresh[which][disabled]);
    CHECK(cudaStreamSynchronize(bench.stream));
    CHECK(cudaGraphExecDestroy(exec));
    destroy_shaped(made);
}

static void take_references(const struct trial *trial)
{
    const bool off[] = {trial->nodes[0].disabled, trial->nodes[1].disabled};
    for (int which = 0; which < 2; which++) {
        run_fresh(trial, which, false);
        if (off[which])
            run_fresh(trial, which, true);
    }
    if (!difference(trial, &outputs->fresh[0][off[0] && !off[1]],
                    &outputs->fresh[1][off[1] && !off[0]]))
        stop(EXIT_ERROR, "fresh graphs with and without the change give the same output");
}

/* ---- One trial */

static void launch(struct trial *trial, const char *stage)
{
    trial->expected[trial->launches] = &outputs->fresh[trial->now][trial->disabled];
    trial->stages[trial->launches] = stage;
    launch_into(trial, trial->exec, &outputs->launches[trial->launches++]);
}

/* Asks for the other node. `other` is a graph that has it. */
static cudaError_t change(struct trial *trial, struct shaped other)
{
    const struct node node = trial->nodes[!trial->now];
    cudaGraphExecUpdateResultInfo info;
    cudaError_t answer;
    if (trial->route == BY_UPDATE)
        answer = cudaGraphExecUpdate(trial->exec, other.graph, &info);
    else if (trial->route == BY_CHILD)
        answer =
            cudaGraphExecChildGraphNodeSetParams(trial->exec, trial->made.child_node, other.child);
    else if (trial->route == BY_ENABLING)
        answer = cudaGraphNodeSetEnabled(trial->exec, trial->made.node, !node.disabled);
    else
        answer = set_node(trial->exec, trial->made.node, node);
    cudaGetLastError(); /* a refusal is an honest answer, and no error */
    trial->now = !trial->now;
    trial->disabled = node.disabled;
    return answer;
}

static bool is_pending(void)
{
    const cudaError_t state = cudaStreamQuery(bench.stream);
    CHECK(state == cudaErrorNotReady ? cudaSuccess : state);
    return state == cudaErrorNotReady;
}

/* Leaves a launch waiting at the closed gate: before its first node, or in that node. */
static void hold_a_launch(struct trial *trial, enum history history)
{
    bench.gate->reached = 0;
    bench.gate->closed = 1;
    if (history == QUEUED || trial->shape == ALONE || trial->nodes[trial->now].body_off)
        launch_hold();
    launch(trial, "in the launch that was in flight");
    while (history == RUNNING && !bench.gate->reached && is_pending())
        continue;
}

static void live_through(struct trial *trial, enum history history)
{
    static const int launches[HISTORIES] = {
        [ONCE] = 1, [THRICE] = 3, [RUNNING] = 1, [THERE_AND_BACK] = 1};
    if (trial->disabled)
        CHECK(cudaGraphNodeSetEnabled(trial->exec, trial->made.node, 0));
    if (history == UPLOADED)
        CHECK(cudaGraphUpload(trial->exec, bench.stream));
    for (int i = 0; i < launches[history]; i++)
        launch(trial, "before any change");
    CHECK(cudaStreamSynchronize(bench.stream));
    if (history == QUEUED || history == RUNNING)
        hold_a_launch(trial, history);
}

/* Returns the driver's last answer. A graph that has refused a change is not launched again. */
static cudaError_t change_and_launch(struct trial *trial, enum history history,
                                     const struct shaped graphs[2], struct score *score)
{
    cudaError_t answer = change(trial, graphs[!trial->now]);
    score->in_flight += bench.gate->closed && is_pending();
    if (answer == cudaSuccess)
        launch(trial, "after the change");
    bench.gate->closed = 0;
    CHECK(cudaStreamSynchronize(bench.stream)); /* a device error must not pass for a refusal */
    if (answer == cudaSuccess && history == THERE_AND_BACK) {
        answer = change(trial, graphs[!trial->now]);
        if (answer == cudaSuccess)
            launch(trial, "after the change back");
    }
    if (answer == cudaSuccess && trial->disabled && trial->route != BY_ENABLING) {
        CHECK(cudaGraphNodeSetEnabled(trial->exec, trial->made.node, 1));
        trial->disabled = false;
        launch(trial, "once enabled again");
    }
    CHECK(cudaStreamSynchronize(bench.stream));
    return answer;
}

static void run_trial(struct trial trial, int first, enum history history,
                      const struct shaped graphs[2], struct score *score)
{
    trial.now = first;
    trial.disabled = trial.nodes[first].disabled;
    trial.made = shaped_graph(&trial.nodes[first], trial.shape, trial.nesting);
    CHECK(cudaGraphInstantiateWithFlags(&trial.exec, trial.made.graph, 0));
    live_through(&trial, history);
    count_answer(score, change_and_launch(&trial, history, graphs, score));
    CHECK(cudaGraphExecDestroy(trial.exec));
    destroy_shaped(trial.made);

    const char *wrong = NULL;
    int i = 0;
    for (; i < trial.launches && !wrong; i++)
        wrong = difference(&trial, &outputs->launches[i], trial.expected[i]);
    count_trial(score, wrong ? joined(trial.stages[i - 1], ", ", wrong) : NULL);
    if (!wrong)
        return;
    add_once(&score->routes, route_names[trial.route]);
    add_once(&score->histories, history_names[history]);
    add_once(&score->shapes, shape_names[trial.shape]);
}

/* ---- Every trial */

static bool can_take(enum route route, const struct promise *promise)
{
    const struct node a = promise->a, b = promise->b;
    if (route == BY_ENABLING || a.disabled != b.disabled)
        return route == BY_ENABLING && a.disabled != b.disabled;
    if (route == BY_CHILD)
        return promise->nesting == AT_TOP && !a.disabled;
    /* An attribute or a condition is not among a node's parameters. */
    return route == BY_UPDATE || (a.cluster == b.cluster && a.body_off == b.body_off);
}

static void try_route_and_shape(struct trial trial, struct score *score)
{
    take_references(&trial);
    for (int first = 0; first < 2; first++) {
        for (enum history history = 0; history < HISTORIES; history++) {
            const struct shaped graphs[] = {
                shaped_graph(&trial.nodes[0], trial.shape, trial.nesting),
                shaped_graph(&trial.nodes[1], trial.shape, trial.nesting)};
            run_trial(trial, first, history, graphs, score);
            destroy_shaped(graphs[0]);
            destroy_shaped(graphs[1]);
        }
    }
}

void try_change(const struct promise *promise, struct score *score)
{
    const struct node a = promise->a, b = promise->b;
    /* Enabling one again, with a launch in flight, has ended a process with a launch failure. */
    if (a.type == MEMSET && (a.disabled || b.disabled))
        stop(EXIT_ERROR, "switching a memset node can fault the device");
    if (!outputs)
        CHECK(cudaMallocHost((void **)&outputs, sizeof *outputs));
    const int words = (int)(reach(a, b) / sizeof(uint32_t));
    struct trial trial = {.nodes = {a, b},
                          .device_words = words,
                          .pinned_words = a.to_pinned || b.to_pinned ? words : 0};
    for (trial.route = 0; trial.route < ROUTES; trial.route++) {
        trial.nesting = trial.route == BY_CHILD ? IN_CHILD : promise->nesting;
        for (trial.shape = 0; trial.shape < SHAPES; trial.shape++)
            if (can_take(trial.route, promise))
                try_route_and_shape(trial, score);
    }
}
