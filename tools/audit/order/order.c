/*
 * The timeline: happens-before for a whole process, built in one pass over its facts. Each stream
 * is a chain, with the stream's number. The event nodes of each graph have further chains. Every
 * action gets a point that follows whatever CUDA makes it wait for.
 *
 * A wait by the host is not put into the clocks, since it would have to reach every stream. It
 * retires the work instead: each completion notes the line at which the host knew of it, and all
 * that is issued after that line comes after it.
 *
 *     line 1  A in stream 1       line 4  B in stream 2       B's clock has stream 1 at A's time.
 *     line 2  record in stream 1  line 5  waited stream 2     A and B are known at line 5.
 *     line 3  wait in stream 2    line 6  C in stream 3       C follows both, with an empty clock.
 *
 * What the host was only told is noted in the same way, on the side, and orders nothing.
 */
#include "order.h"

#include "audit/memory/allocations.h"
#include "clock.h"

#include <assert.h>

/* A point that the host may come to know is complete. */
struct completion {
    struct point point;
    uint32_t known;          /* the line at which it did, or NEVER */
    uint32_t told;           /* likewise, for when it could have */
    struct completion *next; /* in its chain */
};

struct submission_order {
    struct completion end;
    struct completion *event_nodes; /* one each, then one for the start; or NULL */
    uint32_t producer;              /* for programmatic_producer() */
};

struct order {
    struct submission_order *submissions;
    struct graph_order *graphs; /* by their index */
    struct point *polls;        /* what the event of each stood for */
    struct recyclings recyclings;
    uint64_t cost;
    uint32_t stopped_at;
};

struct chain {
    uint32_t known;                     /* the latest time that the host knows to be past */
    struct completion *oldest, *newest; /* of those after that time */
    struct completion *oldest_untold;
};

/* A wait during which other threads issued work. It covers what there was when it began. */
struct overtaken_wait {
    const struct fact *fact;
    LIST_OF(struct point) points;
    struct overtaken_wait *next; /* that leaves out the same operations */
};

struct stream_state {
    struct point point;
    uint32_t kernel;                /* the operation, if its last action was a direct kernel */
    bool unwaited, ahead_of_legacy; /* it is in those lists of its device */
};

struct device_state {
    struct point legacy;
    LIST_OF(uint32_t) unwaited; /* streams that have acted since the host waited for the device */
    LIST_OF(uint32_t) ahead_of_legacy; /* blocking ones that have acted since the legacy stream */
};

struct timeline {
    struct process *process;
    struct clocks clocks;
    uint32_t time, line;
    LIST_OF(struct chain) chains;
    struct stream_state *streams;
    struct device_state *devices;
    struct point *events;
    uint32_t *last_launches; /* by a graph's number */
    uint32_t *first_chains;  /* by a graph's index */
    struct address_map map;
    struct hash_table waits_by_op, waits_by_line; /* the overtaken ones */
};

static void retire_chain(void *context, uint32_t number, uint32_t time)
{
    struct timeline *timeline = context;
    struct chain *chain = &timeline->chains.items[number];
    if (time > chain->known)
        chain->known = time;
    for (; chain->oldest && chain->oldest->point.time <= time; chain->oldest = chain->oldest->next)
        chain->oldest->known = timeline->line;
}

static void retire(struct timeline *timeline, struct point point)
{
    point_retire(point, retire_chain, timeline);
}

static void tell_chain(void *context, uint32_t number, uint32_t time)
{
    struct timeline *timeline = context;
    struct completion **untold = &timeline->chains.items[number].oldest_untold;
    for (; *untold && (*untold)->point.time <= time; *untold = (*untold)->next)
        (*untold)->told = timeline->line;
}

static void tell(struct timeline *timeline, struct point point)
{
    point_tell(point, tell_chain, timeline);
}

/* A host function may wake the host. Format 1 has a `waited` line for that. */
static void tell_if_host_function(struct timeline *timeline, const struct task *task,
                                  struct point point)
{
    if (task->kind == TASK_HOST && timeline->process->format > 1)
        tell(timeline, point);
}

static void follow(struct timeline *timeline, struct point *later, struct point earlier)
{
    if (earlier.time > timeline->chains.items[earlier.chain].known)
        point_follow(&timeline->clocks, later, earlier);
}

static void set_completion(struct timeline *timeline, struct completion *completion,
                           struct point point)
{
    struct chain *chain = &timeline->chains.items[point.chain];
    assert(!chain->oldest || chain->newest->point.time < point.time);
    completion->point = point;
    completion->known = completion->told = NEVER;
    if (chain->newest)
        chain->newest->next = completion;
    chain->newest = completion;
    if (!chain->oldest)
        chain->oldest = completion;
    if (!chain->oldest_untold)
        chain->oldest_untold = completion;
}

/* The point of the stream's next action: an operation, a record or a wait. */
static struct point begin_action(struct timeline *timeline, uint32_t number)
{
    const struct stream stream = timeline->process->streams.items[number];
    struct device_state *device = &timeline->devices[stream.device];
    struct point point = {.chain = number, .time = ++timeline->time};
    follow(timeline, &point, timeline->streams[number].point);
    if (stream.kind != STREAM_NON_BLOCKING)
        follow(timeline, &point, device->legacy);
    while (stream.kind == STREAM_LEGACY && device->ahead_of_legacy.count) {
        struct stream_state *other =
            &timeline->streams[device->ahead_of_legacy.items[--device->ahead_of_legacy.count]];
        other->ahead_of_legacy = false;
        follow(timeline, &point, other->point);
    }
    return point;
}

static void end_action(struct timeline *timeline, struct point point, uint32_t kernel)
{
    const struct stream stream = timeline->process->streams.items[point.chain];
    struct device_state *device = &timeline->devices[stream.device];
    struct stream_state *state = &timeline->streams[point.chain];
    state->point = point;
    state->kernel = kernel;
    if (!state->unwaited)
        APPEND(device->unwaited, point.chain);
    state->unwaited = true;
    if (stream.kind == STREAM_LEGACY)
        device->legacy = point;
    if (stream.kind == STREAM_BLOCKING && !state->ahead_of_legacy) {
        APPEND(device->ahead_of_legacy, point.chain);
        state->ahead_of_legacy = true;
    }
}

static struct point end_of(const struct timeline *timeline, uint32_t op)
{
    return timeline->process->order->submissions[op].end.point;
}

/*
 * The driver hands out an address again only after its free. Whether it does so at all depends on
 * timing, so that orders only the uses of those bytes. In format 1 it orders all work: in the
 * stream, or else on the host.
 */
static void note_recycling(struct timeline *timeline, struct point *point, uint64_t low,
                           uint64_t size)
{
    MAP_EACH (const struct mapping, mapping, &timeline->map, low, low + size) {
        timeline->clocks.cost++;
        if (!mapping->freed_by.op)
            continue;
        if (timeline->process->format > 1)
            APPEND(timeline->process->order->recyclings,
                   ((struct recycling){mapping->span.low, mapping->span.high, mapping->freed_by,
                                       timeline->line}));
        else if (point)
            follow(timeline, point, end_of(timeline, mapping->freed_by.op));
        else
            retire(timeline, end_of(timeline, mapping->freed_by.op));
    }
}

static void follow_memory_task(struct timeline *timeline, struct point *point,
                               struct operation operation)
{
    const struct task *task = task_of(timeline->process, operation);
    if (task->kind == TASK_ALLOC)
        note_recycling(timeline, point, task->to.address, task->to.width);
    map_apply_task(&timeline->map, task, operation);
}

static void add_direct(struct timeline *timeline, uint32_t op)
{
    const struct submission *submission = timeline->process->submissions.items[op];
    const struct stream_state *stream = &timeline->streams[submission->stream];
    struct completion *end = &timeline->process->order->submissions[op].end;
    const bool kernel = submission->task->kind == TASK_KERNEL;
    struct point point = begin_action(timeline, submission->stream);
    follow_memory_task(timeline, &point, (struct operation){op, 0});
    /* Waiting for another stream, as the legacy stream does, may stand for the producer too. */
    const bool nothing_between = !point.clock || point.clock == stream->point.clock;
    if (kernel && submission->task->programmatic && nothing_between)
        timeline->process->order->submissions[op].producer = stream->kernel;
    set_completion(timeline, end, point);
    tell_if_host_function(timeline, submission->task, point);
    end_action(timeline, point, kernel ? op : 0);
}

/* Returns the launch's end. Its waits see the events as they were before it. */
static struct point add_event_nodes(struct timeline *timeline, uint32_t op, struct point start)
{
    struct process *process = timeline->process;
    const uint32_t index = process->submissions.items[op]->graph->index;
    const struct graph_order *graph = &process->order->graphs[index];
    struct completion *completions =
        slab_take(&timeline->clocks.slab, (graph->event_nodes.count + 1) * sizeof *completions);
    process->order->submissions[op].event_nodes = completions;
    completions[graph->event_nodes.count].point = start;
    for (size_t i = 0; i < graph->event_nodes.count; i++) {
        const struct event_node *event_node = &graph->event_nodes.items[i];
        const struct task *task = task_of(process, (struct operation){op, event_node->node});
        const uint32_t chain =
            timeline->first_chains[index] + graph->nodes[event_node->node].point.chain;
        struct point point = {.chain = chain, .time = ++timeline->time};
        for (size_t j = 0; j < event_node->before.count; j++)
            follow(timeline, &point, completions[event_node->before.items[j]].point);
        follow(timeline, &point, start);
        if (task->kind == TASK_WAIT)
            follow(timeline, &point, timeline->events[task->event]);
        set_completion(timeline, &completions[i], point);
        tell_if_host_function(timeline, task, point);
    }
    struct point end = {start.chain, ++timeline->time, start.clock};
    for (size_t i = graph->event_nodes.count; i-- > 0;)
        follow(timeline, &end, completions[i].point);
    for (size_t i = 0; i < graph->event_nodes.count; i++) {
        const struct task *task =
            task_of(process, (struct operation){op, graph->event_nodes.items[i].node});
        if (task->kind == TASK_RECORD)
            timeline->events[task->event] = completions[i].point;
    }
    return end;
}

static void add_launch(struct timeline *timeline, uint32_t op)
{
    const struct submission *submission = timeline->process->submissions.items[op];
    const struct graph *graph = submission->graph;
    struct order *order = timeline->process->order;
    struct graph_order *inside = &order->graphs[graph->index];
    if (!inside->nodes) {
        graph_order_build(inside, graph, &timeline->clocks);
        timeline->first_chains[graph->index] = timeline->chains.count;
        for (uint32_t i = 0; inside->event_nodes.count && i < inside->chains; i++)
            APPEND(timeline->chains, (struct chain){0});
    }
    struct point point = begin_action(timeline, submission->stream);
    follow(timeline, &point, end_of(timeline, timeline->last_launches[graph->number]));
    timeline->last_launches[graph->number] = op;
    for (size_t i = 0; i < inside->memory_nodes.count; i++)
        follow_memory_task(timeline, &point, (struct operation){op, inside->memory_nodes.items[i]});
    timeline->clocks.cost += inside->memory_nodes.count;
    if (inside->event_nodes.count)
        point = add_event_nodes(timeline, op, point);
    set_completion(timeline, &order->submissions[op].end, point);
    end_action(timeline, point, 0);
}

static void add_event_action(struct timeline *timeline, const struct fact *fact)
{
    struct point point = begin_action(timeline, fact->stream);
    if (fact->kind == FACT_WAIT)
        follow(timeline, &point, timeline->events[fact->number]);
    else
        timeline->events[fact->number] = point;
    end_action(timeline, point, 0);
}

static void retire_device(struct timeline *timeline, struct device_state *device)
{
    while (device->unwaited.count) {
        struct stream_state *stream =
            &timeline->streams[device->unwaited.items[--device->unwaited.count]];
        stream->unwaited = false;
        retire(timeline, stream->point);
    }
}

typedef void point_visitor(struct timeline *timeline, struct point point, void *context);

/* Visits the points that this wait would cover now, and changes nothing. */
static void each_awaited(struct timeline *timeline, const struct fact *fact, point_visitor *visit,
                         void *context)
{
    const uint32_t *streams = NULL;
    size_t count = 0;
    if (fact->waited == WAITED_STREAM) {
        const struct stream stream = timeline->process->streams.items[fact->number];
        const struct device_state *device = &timeline->devices[stream.device];
        visit(timeline, timeline->streams[fact->number].point, context);
        if (stream.kind != STREAM_NON_BLOCKING)
            visit(timeline, device->legacy, context);
        streams = device->ahead_of_legacy.items;
        count = stream.kind == STREAM_LEGACY ? device->ahead_of_legacy.count : 0;
    } else if (fact->waited == WAITED_DEVICE) {
        streams = timeline->devices[fact->number].unwaited.items;
        count = timeline->devices[fact->number].unwaited.count;
    } else if (fact->waited == WAITED_EVENT) {
        visit(timeline, timeline->events[fact->number], context);
    } else {
        visit(timeline, end_of(timeline, fact->number), context);
    }
    for (size_t i = 0; i < count && within_limits(&timeline->clocks); i++, timeline->clocks.cost++)
        visit(timeline, timeline->streams[streams[i]].point, context);
}

static void keep_point(struct timeline *timeline, struct point point, void *wait)
{
    APPEND(((struct overtaken_wait *)wait)->points, point);
    timeline->clocks.cost += 64; /* for the memory that it takes */
}

static void tell_point(struct timeline *timeline, struct point point, void *unused)
{
    (void)unused;
    tell(timeline, point);
}

static void list_overtaken_waits(struct timeline *timeline)
{
    for (size_t i = 0; i < timeline->process->facts.count; i++) {
        const struct fact *fact = &timeline->process->facts.items[i];
        if (!fact->first_left_out)
            continue;
        struct overtaken_wait *wait = slab_take(&timeline->clocks.slab, sizeof *wait);
        wait->fact = fact;
        wait->next = table_get(&timeline->waits_by_op, fact->first_left_out);
        table_put(&timeline->waits_by_op, fact->first_left_out, wait);
        table_put(&timeline->waits_by_line, fact->line, wait);
    }
}

static void begin_overtaken_waits(struct timeline *timeline, uint32_t op)
{
    for (struct overtaken_wait *wait = table_get(&timeline->waits_by_op, op); wait;
         wait = wait->next)
        each_awaited(timeline, wait->fact, keep_point, wait);
}

static void end_overtaken_wait(struct timeline *timeline, const struct fact *fact)
{
    const struct overtaken_wait *wait = table_get(&timeline->waits_by_line, fact->line);
    for (size_t i = 0; i < wait->points.count; i++)
        (fact->only_told ? tell : retire)(timeline, wait->points.items[i]);
}

static void add_waited(struct timeline *timeline, const struct fact *fact)
{
    if (fact->first_left_out)
        end_overtaken_wait(timeline, fact);
    else if (fact->only_told)
        each_awaited(timeline, fact, tell_point, NULL);
    else if (fact->waited == WAITED_STREAM)
        retire(timeline, begin_action(timeline, fact->number));
    else if (fact->waited == WAITED_EVENT)
        retire(timeline, timeline->events[fact->number]);
    else if (fact->waited == WAITED_DEVICE)
        retire_device(timeline, &timeline->devices[fact->number]);
    else
        retire(timeline, end_of(timeline, fact->number));
}

static bool add_fact(struct timeline *timeline, const struct fact *fact)
{
    const struct process *process = timeline->process;
    timeline->line = fact->line;
    if (fact->kind == FACT_MEMORY) {
        const struct memory *memory = &process->memories.items[fact->number];
        note_recycling(timeline, NULL, memory->address, memory->size);
    }
    if (fact->kind == FACT_SUBMISSION)
        begin_overtaken_waits(timeline, fact->number);
    if (fact->kind == FACT_SUBMISSION && process->submissions.items[fact->number]->graph)
        add_launch(timeline, fact->number);
    else if (fact->kind == FACT_SUBMISSION)
        add_direct(timeline, fact->number);
    else if (fact->kind == FACT_RECORD || fact->kind == FACT_WAIT)
        add_event_action(timeline, fact);
    else if (fact->kind == FACT_WAITED)
        add_waited(timeline, fact);
    else
        map_apply_fact(&timeline->map, process, fact);
    return within_limits(&timeline->clocks);
}

/* The processes share one budget, which grows with their lines. This is what they have so far. */
struct order_totals {
    uint64_t lines, cost, bytes;
};

static struct clocks clocks_for(const struct order_totals *totals)
{
    const uint64_t most_bytes = 1 << 30, for_lines = (64 << 20) + 2048 * totals->lines;
    const uint64_t bytes = for_lines < most_bytes ? for_lines : most_bytes;
    const uint64_t cost = (64 << 20) + 256 * totals->lines;
    return (struct clocks){.most_cost = cost > totals->cost ? cost - totals->cost : 0,
                           .most_bytes = bytes > totals->bytes ? bytes - totals->bytes : 0};
}

static void build_process(struct process *process, struct order_totals *totals)
{
    totals->lines += process->lines;
    struct order *order = process->order = allocate(1, sizeof *order);
    order->submissions = allocate(process->submissions.count, sizeof *order->submissions);
    order->graphs = allocate(process->graphs.count, sizeof *order->graphs);
    struct timeline timeline = {
        .process = process,
        .clocks = clocks_for(totals),
        .streams = allocate(process->streams.count, sizeof *timeline.streams),
        .devices = allocate(process->devices.count, sizeof *timeline.devices),
        .events = allocate(process->event_count + 1, sizeof *timeline.events),
        .last_launches = allocate(process->graph_count + 1, sizeof *timeline.last_launches),
        .first_chains = allocate(process->graphs.count, sizeof *timeline.first_chains),
    };
    do
        APPEND(timeline.chains, (struct chain){0});
    while (timeline.chains.count < process->streams.count);
    list_overtaken_waits(&timeline);
    order->polls = allocate(process->polls.count, sizeof *order->polls);
    size_t facts = 0, submissions = 1, polls = 0;
    for (;; facts++) {
        const struct fact *fact =
            facts < process->facts.count ? &process->facts.items[facts] : NULL;
        for (; polls < process->polls.count &&
               (!fact || process->polls.items[polls].line < fact->line);
             polls++)
            order->polls[polls] = timeline.events[process->polls.items[polls].event];
        if (!fact || !add_fact(&timeline, fact))
            break;
        submissions += fact->kind == FACT_SUBMISSION;
    }
    map_clear(&timeline.map);
    totals->cost += order->cost = timeline.clocks.cost;
    totals->bytes += timeline.clocks.slab.total;
    order->stopped_at = facts < process->facts.count ? timeline.line : NEVER;
    process->facts.count = facts;
    process->submissions.count = submissions;
}

void order_build(const struct recording *recording)
{
    struct order_totals totals = {0};
    for (size_t i = 0; i < recording->processes.count; i++)
        if (!recording->processes.items[i]->order)
            build_process(recording->processes.items[i], &totals);
}

uint32_t order_stopped_at(const struct process *process)
{
    return process->order->stopped_at;
}

static const struct graph_order *graph_order_of(const struct process *process, uint32_t op)
{
    return &process->order->graphs[process->submissions.items[op]->graph->index];
}

bool is_one_chain(const struct process *process, uint32_t op)
{
    return graph_order_of(process, op)->chains <= 1;
}

/* The event nodes by which the operation is known complete before its launch is. */
static struct event_nodes exits_of(const struct process *process, struct operation operation)
{
    if (!operation.node || !process->order->submissions[operation.op].event_nodes)
        return (struct event_nodes){0};
    const struct event_nodes exits =
        graph_order_of(process, operation.op)->nodes[operation.node].after;
    process->order->cost += exits.count;
    return exits;
}

uint32_t known_complete(const struct process *process, struct operation operation)
{
    const struct submission_order *submission = &process->order->submissions[operation.op];
    const struct event_nodes exits = exits_of(process, operation);
    uint32_t known = submission->end.known;
    for (size_t i = 0; i < exits.count; i++)
        if (submission->event_nodes[exits.items[i]].known < known)
            known = submission->event_nodes[exits.items[i]].known;
    return known;
}

bool told_complete(const struct process *process, struct operation operation, uint32_t line)
{
    const struct submission_order *submission = &process->order->submissions[operation.op];
    const struct event_nodes exits = exits_of(process, operation);
    for (size_t i = 0; i < exits.count; i++)
        if (submission->event_nodes[exits.items[i]].told < line)
            return true;
    return submission->end.told < line || known_complete(process, operation) < line;
}

struct recyclings recyclings_of(const struct process *process)
{
    return process->order->recyclings;
}

static bool reaches_operation(const struct process *process, struct point point,
                              struct operation operation)
{
    const struct submission_order *submission = &process->order->submissions[operation.op];
    if (!submission->event_nodes)
        return point_reaches(point, submission->end.point);
    const struct graph_order *graph = graph_order_of(process, operation.op);
    const struct event_nodes entries = graph->nodes[operation.node].before;
    process->order->cost += entries.count;
    for (size_t i = 0; i < entries.count; i++)
        if (point_reaches(point, submission->event_nodes[entries.items[i]].point))
            return true;
    return point_reaches(point, submission->event_nodes[graph->event_nodes.count].point);
}

bool ordered_before(const struct process *process, struct operation a, struct operation b)
{
    if (a.op == b.op && a.node && b.node && a.node != b.node) {
        const struct node_order *nodes = graph_order_of(process, a.op)->nodes;
        return point_reaches(nodes[a.node].point, nodes[b.node].point);
    }
    const uint32_t batch = process->submissions.items[b.op]->batch;
    if (a.op >= b.op || (batch && batch == process->submissions.items[a.op]->batch))
        return false;
    const struct submission_order *earlier = &process->order->submissions[a.op];
    if (known_complete(process, a) < process->submissions.items[b.op]->line ||
        reaches_operation(process, earlier->end.point, b))
        return true;
    const struct event_nodes exits = exits_of(process, a);
    for (size_t i = 0; i < exits.count; i++)
        if (reaches_operation(process, earlier->event_nodes[exits.items[i]].point, b))
            return true;
    return false;
}

bool polled_complete(const struct process *process, struct operation operation, uint32_t line)
{
    /* An allocator polls its oldest events first, so one that covers the operation comes soon. */
    enum { MOST_POLLS = 1024 };
    const struct point end = process->order->submissions[operation.op].end.point;
    const size_t first = LOWER_BOUND(process->polls.items, process->polls.count, line,
                                     process->submissions.items[operation.op]->line);
    const size_t last = LOWER_BOUND(process->polls.items, process->polls.count, line, line);
    if (known_complete(process, operation) < line)
        return true;
    for (size_t i = first; i < last && i < first + MOST_POLLS; i++, process->order->cost++)
        if (point_reaches(end, process->order->polls[i]))
            return true;
    return false;
}

uint32_t programmatic_producer(const struct process *process, uint32_t op)
{
    return process->order->submissions[op].producer;
}

uint64_t order_cost(const struct process *process)
{
    return process->order->cost;
}
