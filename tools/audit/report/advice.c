/*
 * Which fix a finding calls for, and which bug of the catalogue teaches it. The choice rests on
 * what the operations did. Where that fits two mistakes, the advice has both, the likelier first.
 */
#include "report.h"

static const struct lesson
    DEFAULT_STREAM = {"legacy-stream-race", "the work is on the default stream by accident",
                      "put it on the stream that uses the data: a non-blocking stream does not "
                      "wait for the default one"},
    STREAM_WAIT = {"cache-onload-race", "it belongs on another stream",
                   "add the wait, with an event or wait_stream()"},
    BRANCH_WAIT = {"early-fork", "the two must run one after the other",
                   "add the wait, or move the fork or the join so that it orders them"},
    EDGE = {"early-fork", "the two must run one after the other",
            "add a dependency between the two nodes, or between their child graphs; in a capture, "
            "add the wait"},
    ALLOCATION_WAIT = {NULL, NULL,
                       "add the wait after the allocation, or allocate on the stream that uses the "
                       "tensor"},
    POOL_ALIAS = {"side-stream-pool-alias", "the memory comes from a pool or an allocator",
                  "release the tensor only when the other stream is done with it, or call "
                  "record_stream() on it"},
    SCRATCH = {"shared-scratch", "the two are meant to overlap",
               "give each stream a buffer of its own"},
    CONSTANT = {"shared-constant", "this is a __constant__ or __device__ variable",
                "pass the values as arguments, or give each stream a copy: all streams share one "
                "variable"},
    BATCH = {NULL, NULL, "put the copies in separate batches: those of one batch have no order"},
    GATHER = {"in-place-gather", "the kernel works in place",
              "write to another buffer than the one that is read"},
    FENCE = {NULL, "one block hands data to another",
             "call __threadfence() before the atomic that announces the data, and after the one "
             "that learns of it"},
    STALE_FLAG = {"stale-ready-flag", NULL, "clear the flags in the graph, before the kernel"},
    PADDING_STORE_FIX = {"padded-scatter", "padding rows are stored",
                         "give each padding row a slot that no real row uses, or skip it"},
    SAME_TARGET = {NULL, "real rows have the same index", "give each its own, or add atomically"},
    EARLY_LOAD = {"pdl-load-before-wait", "the source has the load before the wait",
                  "move it behind cudaGridDependencySynchronize()"},
    HOISTED_LOAD = {"pdl-restrict-hoist", "the source has it behind the wait",
                    "take __restrict__ or __ldg() off that pointer: the compiler moved the load"},
    EARLY_STORE = {"pdl-store-before-wait", NULL,
                   "move the store behind cudaGridDependencySynchronize()"},
    UNCAPTURED = {"uncaptured-stream", NULL, "issue the work on the stream that is being captured"},
    STAGING = {"pinned-staging-reuse", NULL,
               "wait for the copy before you refill its source, or use two buffers in turn"},
    READ_BACK = {"early-readback", NULL,
                 "wait for the copy's stream, or for an event behind the copy, before you use "
                 "the data"},
    HOST_SOURCE = {"dead-host-source", NULL,
                   "keep the copy's source as long as the graph, and write new data into it"},
    KEEP_FOR_GRAPH = {"workspace-regrown", NULL,
                      "keep the tensor as long as the graph, or capture again after replacing it"},
    KEEP = {NULL, NULL, "release the tensor only after its last use"},
    POOL_ORDER = {"shared-pool-order", NULL,
                  "copy the tensor out before another graph of its pool runs, or give each graph "
                  "its own pool"},
    OUTPUT = {"output-overwritten", NULL, "copy the output before the next replay"},
    STALE_ADDRESS = {"stale-address", "the program switched to a new tensor",
                     "copy the new data into the tensor that was captured"},
    OFFSET = {"frozen-scalar", "the address moves through one buffer",
              "keep the offset in device memory, and let a kernel add it to the buffer's start"},
    DROPPED_COPY = {"dropped-batch-copy", "a copy should bring the data there",
                    "check that copy's error code during the capture"},
    SWAP = {"ping-pong-swap", NULL,
            "end the graph with the data in the buffer where it began: replays do not swap "
            "pointers"},
    ZERO = {"unzeroed-accumulator", NULL,
            "zero the tensor before the kernel adds to it, in every step"},
    RESET = {"workspace-not-reset", "it resets a buffer", "move the reset into the capture"},
    CACHED = {"cached-plan", "a warm-up cached its result", "clear that cache before the capture"},
    SCALAR = {"frozen-scalar", "the value changes from step to step",
              "keep the value in device memory, and update it before each replay"},
    COUNTER = {"frozen-rng-offset", "it is a counter or a random offset",
               "keep it in device memory, and advance it inside the graph"},
    GRAPH_KEY = {"incomplete-graph-key", "it follows from a shape or a mode",
                 "capture a graph for each value, and choose the graph by it"},
    GRID = {"frozen-grid", "one graph serves every size",
            "capture the largest grid, and let the kernel read the real size from device memory"},
    BRANCH = {"frozen-branch", NULL,
              "decide inside a kernel, or capture a graph for each side of the branch"},
    PADDING_SUM = {"padding-in-reduction", "the kernel reduces over rows",
                   "leave the padding rows out of the reduction"};

static struct advice one(const struct lesson *lesson)
{
    return (struct advice){{lesson}, 1, lesson == &POOL_ALIAS || lesson == &UNCAPTURED};
}

static struct advice either(const struct lesson *likelier, const struct lesson *other)
{
    return (struct advice){{likelier, other}, 2, false};
}

/* Work that a capture let escape also races with the graph, and is missing from the replays. */
static bool involves_escaped_work(const struct report *report, const struct finding *finding)
{
    for (size_t i = 0; i < report->analysis.findings.count; i++) {
        const struct finding *other = &report->analysis.findings.items[i];
        for (size_t j = 0; other->kind == FINDING_ESCAPED && j < finding->participant_count; j++)
            if (!finding->participants[j].graph &&
                same_site(&other->participants[0], &finding->participants[j]))
                return true;
    }
    return false;
}

static const struct submission *submission_of(const struct finding *finding, size_t participant)
{
    return finding->process->submissions.items[finding->participants[participant].operation.op];
}

/* Whether the participant is a traced kernel, with such an access to the finding's first byte. */
static bool has_access(const struct finding *finding, size_t participant, enum access access)
{
    const struct observed *kernel =
        observed_of(finding->process, finding->participants[participant].operation);
    for (const struct touch *touch = kernel->touches; touch; touch = touch->next)
        if (touch->access == access &&
            extent_bytes_in(touch->extent, finding->address, finding->address + 1))
            return true;
    return false;
}

/* A finding shows one role, though a kernel may fill a workspace and then read it. */
static bool is_writing_kernel(const struct finding *finding, size_t index)
{
    const struct participant *participant = &finding->participants[index];
    return participant->kind == TASK_KERNEL &&
           (participant->role == ROLE_WRITES || has_access(finding, index, ACCESS_WRITE));
}

/* One kernel writes the same bytes from both streams, so each wanted its own. */
static bool has_shared_scratch(const struct reported *reported)
{
    for (size_t i = 0; i <= reported->merged.count; i++) {
        const struct finding *finding = &(i ? reported->merged.items[i - 1] : reported)->finding;
        if (is_writing_kernel(finding, 0) && is_writing_kernel(finding, 1) &&
            same(finding->participants[0].name, finding->participants[1].name))
            return true;
    }
    return false;
}

static const struct lesson *wait_lesson(const struct finding *finding, bool with_a_copy)
{
    const struct participant *earlier = &finding->participants[0],
                             *later = &finding->participants[1];
    if (earlier->operation.op != later->operation.op)
        return earlier->graph || later->graph || with_a_copy ? &STREAM_WAIT : &BRANCH_WAIT;
    const struct graph *graph = submission_of(finding, 0)->graph;
    return graph && !graph->capture ? &EDGE : &BRANCH_WAIT;
}

static struct advice advice_on_race(const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    const struct participant *earlier = &finding->participants[0],
                             *later = &finding->participants[1];
    const struct tensor *tensor = finding->tensors[0];
    const bool with_a_copy = earlier->kind == TASK_COPY || later->kind == TASK_COPY;
    const struct lesson *wait = wait_lesson(finding, with_a_copy);
    if (!reported->waits.count)
        return one(&BATCH);
    if (earlier->role == ROLE_ALLOCATES && !finding->tensors[1])
        return one(&ALLOCATION_WAIT);
    if (finding->tensors[1] || earlier->role >= ROLE_FREES || later->role >= ROLE_FREES)
        return one(&POOL_ALIAS);
    if (finding->is_in_no_allocation && with_a_copy)
        return either(&CONSTANT, wait);
    if (has_shared_scratch(reported))
        return either(&SCRATCH, wait);

    const struct stream *streams = finding->process->streams.items;
    const bool written_by_default_stream =
        earlier->role == ROLE_WRITES && !earlier->graph &&
        streams[submission_of(finding, 0)->stream].kind == STREAM_LEGACY;
    if (written_by_default_stream)
        return either(&DEFAULT_STREAM, &STREAM_WAIT);
    const bool needs_the_data = later->role != ROLE_WRITES;
    /* A kernel that reads the bytes which it overwrites did not take them for a new tensor. */
    if (needs_the_data || has_access(finding, 1, ACCESS_READ))
        return one(wait);

    /* The later one overwrites. Any block but a framework's tensor may be a pool of the user's. */
    const bool is_one_tensor = tensor && tensor->source == TENSOR_OF_FRAMEWORK;
    if (wait == &STREAM_WAIT || with_a_copy)
        return is_one_tensor ? one(wait) : either(wait, &POOL_ALIAS);
    return is_one_tensor ? either(wait, &SCRATCH) : either(&POOL_ALIAS, wait);
}

static struct advice advice_on_blocks(const struct finding *finding)
{
    const struct observed *kernel =
        observed_of(finding->process, finding->participants[0].operation);
    if (kernel->clashes && kernel->clashes->kind == CLASH_SIGNAL && !kernel->clashes->next)
        return one(&STALE_FLAG);
    for (const struct clash *clash = kernel->clashes; clash; clash = clash->next)
        if (!clash->both_write && clash->kind != CLASH_SIGNAL)
            return kernel->atomic && !kernel->fenced ? either(&FENCE, &GATHER) : one(&GATHER);
    return kernel->clashes ? either(&PADDING_STORE_FIX, &SAME_TARGET) : one(&GATHER);
}

static struct advice advice_on_dead(const struct finding *finding)
{
    const struct participant *user = &finding->participants[0];
    if (!user->graph)
        return one(&KEEP);
    const bool is_upload = user->kind == TASK_COPY && user->role == ROLE_READS &&
                           finding->tensors[0]->space != SPACE_DEVICE;
    return one(is_upload ? &HOST_SOURCE : &KEEP_FOR_GRAPH);
}

/* If the fresh tensor is older than the graph, the graph may lack a copy from it. */
static struct advice advice_on_stale(const struct finding *finding)
{
    const struct graph *graph = submission_of(finding, 0)->graph;
    const bool both_were_there =
        graph && finding->tensors[1] && finding->tensors[1]->made.line < graph->line;
    return both_were_there ? either(&STALE_ADDRESS, &DROPPED_COPY) : one(&STALE_ADDRESS);
}

/* Such a kernel makes its output from its arguments alone, as a generator does. */
static bool reads_nothing(const struct finding *finding)
{
    const struct observed *kernel =
        observed_of(finding->process, finding->participants[0].operation);
    for (const struct touch *touch = kernel->touches; touch; touch = touch->next)
        if (touch->access != ACCESS_WRITE)
            return false;
    return kernel->tracing == FULLY_TRACED;
}

static struct advice advice_on_frozen(const struct frozen *frozen)
{
    const struct participant *first = &frozen->finding.participants[0],
                             *second = &frozen->finding.participants[1];
    switch (frozen->kind) {
    case FROZEN_GRID:
        return either(&GRID, &GRAPH_KEY);
    case PADDING_STORE:
        return one(&PADDING_STORE_FIX);
    case PADDED_SIZE:
        return either(&PADDING_SUM, &PADDING_STORE_FIX);
    case FROZEN_ADDRESS: {
        const bool reads_last_replay = first->role == ROLE_READS && first->graph &&
                                       first->graph == second->graph &&
                                       first->operation.op != second->operation.op;
        if (frozen->shifted)
            return first->role == ROLE_WRITES ? one(&OFFSET) : either(&OFFSET, &STALE_ADDRESS);
        if (first->role == ROLE_RUNS) /* a copy, of which either end may have moved */
            return either(&STALE_ADDRESS, &OFFSET);
        return one(reads_last_replay ? &SWAP : &STALE_ADDRESS);
    }
    case FROZEN_UPLOAD:
        return one(&HOST_SOURCE);
    case OVERWRITTEN_OUTPUT:
        return one(frozen->by_itself ? &OUTPUT : &POOL_ORDER);
    case EXTRA_OPERATION:
        return one(&BRANCH);
    case MISSING_OPERATION:
        return first->kind == TASK_MEMSET ? one(&RESET)
               : first->kind == TASK_COPY ? either(&DROPPED_COPY, &CACHED)
                                          : either(&CACHED, &RESET);
    default:
        return either(&SCALAR, reads_nothing(&frozen->finding) ? &COUNTER : &GRAPH_KEY);
    }
}

struct advice advice_on(const struct report *report, const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    switch (finding->kind) {
    case FINDING_UNORDERED:
        return involves_escaped_work(report, finding) ? one(&UNCAPTURED) : advice_on_race(reported);
    case FINDING_BLOCKS:
        return advice_on_blocks(finding);
    case FINDING_EARLY_LOAD:
        return either(&EARLY_LOAD, &HOISTED_LOAD);
    case FINDING_EARLY_STORE:
        return one(&EARLY_STORE);
    case FINDING_ESCAPED:
        return one(&UNCAPTURED);
    case FINDING_HOST:
        return one(finding->participants[0].role == ROLE_READS ? &STAGING : &READ_BACK);
    case FINDING_DEAD:
        return advice_on_dead(finding);
    case FINDING_OVERWRITTEN:
        return one(&POOL_ORDER);
    case FINDING_STALE:
        return advice_on_stale(finding);
    case FINDING_UNINITIALISED:
        return one(&ZERO);
    default:
        return involves_escaped_work(report, finding) ? one(&UNCAPTURED)
                                                      : advice_on_frozen(reported->frozen);
    }
}

const char *help_text(struct advice advice, size_t index)
{
    const struct lesson *lesson = advice.lessons[index];
    return advice.count > 1 ? text_of("if %s, %s", lesson->condition, lesson->fix) : lesson->fix;
}
