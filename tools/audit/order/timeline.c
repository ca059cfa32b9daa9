/*
 * Works out the order, one fact after another. Each stream is a lane, numbered as it is, and the
 * gates of each graph have further lanes. What the host knows is kept apart from the clocks, as the
 * line at which it learnt of each mark: all that is issued after that line comes after the mark.
 */
#include "timeline.h"

#include "audit/memory/address_map.h"
#include "order.h"

struct lane {
    uint32_t known;               /* the latest time that the host knows to be past */
    struct mark *oldest, *newest; /* of those after that time */
};

struct stream_state {
    struct point point;
    uint32_t kernel;                /* the operation, if its last action was a direct kernel */
    bool unwaited, ahead_of_legacy; /* it is in those lists of its device */
};

struct device_state {
    struct point legacy;
    LIST_OF(uint32_t)
    unwaited, ahead_of_legacy; /* streams that have acted since the last of each */
};

struct building {
    struct process *process;
    struct clocks clocks;
    uint32_t time, line;
    LIST_OF(struct lane) lanes;
    struct stream_state *streams;
    struct device_state *devices;
    struct point *events;
    uint32_t *last_launches; /* by a graph's number */
    uint32_t *first_lanes;   /* by a graph's index */
    struct address_map map;
};

static void learn_lane(void *context, uint32_t number, uint32_t time)
{
    struct building *building = context;
    struct lane *lane = &building->lanes.items[number];
    if (time > lane->known)
        lane->known = time;
    for (; lane->oldest && lane->oldest->point.time <= time; lane->oldest = lane->oldest->next)
        lane->oldest->known = building->line;
}

static void learn(struct building *building, struct point point)
{
    point_learn(point, learn_lane, building);
}

static void follow(struct building *building, struct point *later, struct point earlier)
{
    if (earlier.time > building->lanes.items[earlier.lane].known)
        point_follow(&building->clocks, later, earlier);
}

static void set_mark(struct building *building, struct mark *mark, struct point point)
{
    struct lane *lane = &building->lanes.items[point.lane];
    mark->point = point;
    mark->known = NEVER;
    *(lane->oldest ? &lane->newest->next : &lane->oldest) = mark;
    lane->newest = mark;
}

/* The point of the stream's next action: an operation, a record or a wait. */
static struct point begin_action(struct building *building, uint32_t number)
{
    const struct stream stream = building->process->streams.items[number];
    struct device_state *device = &building->devices[stream.device];
    struct point point = {.lane = number, .time = ++building->time};
    follow(building, &point, building->streams[number].point);
    if (stream.kind != STREAM_NON_BLOCKING)
        follow(building, &point, device->legacy);
    while (stream.kind == STREAM_LEGACY && device->ahead_of_legacy.count) {
        struct stream_state *other =
            &building->streams[device->ahead_of_legacy.items[--device->ahead_of_legacy.count]];
        other->ahead_of_legacy = false;
        follow(building, &point, other->point);
    }
    return point;
}

static void end_action(struct building *building, struct point point, uint32_t kernel)
{
    const struct stream stream = building->process->streams.items[point.lane];
    struct device_state *device = &building->devices[stream.device];
    struct stream_state *state = &building->streams[point.lane];
    state->point = point;
    state->kernel = kernel;
    if (!state->unwaited)
        APPEND(device->unwaited, point.lane);
    state->unwaited = true;
    if (stream.kind == STREAM_LEGACY)
        device->legacy = point;
    if (stream.kind == STREAM_BLOCKING && !state->ahead_of_legacy) {
        APPEND(device->ahead_of_legacy, point.lane);
        state->ahead_of_legacy = true;
    }
}

static struct point end_of(const struct building *building, uint32_t op)
{
    return building->process->order->submissions[op].end.point;
}

/* The driver hands out an address again only after its free: in the stream, or else on the host. */
static void follow_frees(struct building *building, struct point *point, uint64_t low,
                         uint64_t size)
{
    const uint64_t high = low + size;
    for (const struct mapping *mapping; (mapping = mapping_in(&building->map, low, high));
         low = mapping->high) {
        building->clocks.effort++;
        if (mapping->freed && point)
            follow(building, point, end_of(building, mapping->freed_by.op));
        else if (mapping->freed)
            learn(building, end_of(building, mapping->freed_by.op));
    }
}

static void follow_memory_task(struct building *building, struct point *point,
                               struct operation operation)
{
    const struct task *task = task_of(building->process, operation);
    if (task->kind == TASK_ALLOC)
        follow_frees(building, point, task->to.address, task->to.width);
    map_follow_task(&building->map, task, operation);
}

static void add_direct(struct building *building, uint32_t op)
{
    const struct submission *submission = building->process->submissions.items[op];
    const struct stream_state *stream = &building->streams[submission->stream];
    struct mark *end = &building->process->order->submissions[op].end;
    const bool kernel = submission->task->kind == TASK_KERNEL;
    struct point point = begin_action(building, submission->stream);
    follow_memory_task(building, &point, (struct operation){op, 0});
    /* Waiting for another stream, as the legacy stream does, may stand for the producer too. */
    const bool nothing_between = !point.clock || point.clock == stream->point.clock;
    if (kernel && submission->task->programmatic && nothing_between)
        end->producer = stream->kernel;
    set_mark(building, end, point);
    end_action(building, point, kernel ? op : 0);
}

/* Returns the launch's end. Its waits see the events as they were before it. */
static struct point pass_gates(struct building *building, uint32_t op, struct point start)
{
    struct process *process = building->process;
    const uint32_t index = process->submissions.items[op]->graph->index;
    const struct graph_order *graph = &process->order->graphs[index];
    struct mark *marks =
        slab_take(&building->clocks.slab, (graph->gates.count + 1) * sizeof *marks);
    process->order->submissions[op].gates = marks;
    marks[graph->gates.count].point = start;
    for (size_t i = 0; i < graph->gates.count; i++) {
        const struct gate *gate = &graph->gates.items[i];
        const struct task *task = task_of(process, (struct operation){op, gate->node});
        const uint32_t lane = building->first_lanes[index] + graph->nodes[gate->node].point.lane;
        struct point point = {.lane = lane, .time = ++building->time};
        for (size_t j = 0; j < gate->before.count; j++)
            follow(building, &point, marks[gate->before.items[j]].point);
        follow(building, &point, start);
        if (task->kind == TASK_WAIT)
            follow(building, &point, building->events[task->event]);
        set_mark(building, &marks[i], point);
    }
    struct point end = {start.lane, ++building->time, start.clock};
    for (size_t i = graph->gates.count; i-- > 0;)
        follow(building, &end, marks[i].point);
    for (size_t i = 0; i < graph->gates.count; i++) {
        const struct task *task =
            task_of(process, (struct operation){op, graph->gates.items[i].node});
        if (task->kind == TASK_RECORD)
            building->events[task->event] = marks[i].point;
    }
    return end;
}

static void add_launch(struct building *building, uint32_t op)
{
    const struct submission *submission = building->process->submissions.items[op];
    const struct graph *graph = submission->graph;
    struct order *order = building->process->order;
    struct graph_order *inside = &order->graphs[graph->index];
    if (!inside->nodes) {
        graph_order_build(inside, graph, &building->clocks);
        building->first_lanes[graph->index] = building->lanes.count;
        for (uint32_t i = 0; inside->gates.count && i < inside->lanes; i++)
            APPEND(building->lanes, (struct lane){0});
    }
    struct point point = begin_action(building, submission->stream);
    follow(building, &point, end_of(building, building->last_launches[graph->number]));
    building->last_launches[graph->number] = op;
    for (size_t i = 0; i < inside->memory_nodes.count; i++)
        follow_memory_task(building, &point, (struct operation){op, inside->memory_nodes.items[i]});
    building->clocks.effort += inside->memory_nodes.count;
    if (inside->gates.count)
        point = pass_gates(building, op, point);
    set_mark(building, &order->submissions[op].end, point);
    end_action(building, point, 0);
}

static void add_event_action(struct building *building, const struct fact *fact)
{
    struct point point = begin_action(building, fact->stream);
    if (fact->kind == FACT_WAIT)
        follow(building, &point, building->events[fact->number]);
    else
        building->events[fact->number] = point;
    end_action(building, point, 0);
}

static void learn_device(struct building *building, struct device_state *device)
{
    while (device->unwaited.count) {
        struct stream_state *stream =
            &building->streams[device->unwaited.items[--device->unwaited.count]];
        stream->unwaited = false;
        learn(building, stream->point);
    }
}

static void add_waited(struct building *building, const struct fact *fact)
{
    if (fact->waited == WAITED_STREAM)
        learn(building, begin_action(building, fact->number));
    else if (fact->waited == WAITED_EVENT)
        learn(building, building->events[fact->number]);
    else if (fact->waited == WAITED_DEVICE)
        learn_device(building, &building->devices[fact->number]);
    else
        learn(building, end_of(building, fact->number));
}

static bool add_fact(struct building *building, const struct fact *fact)
{
    const struct process *process = building->process;
    building->line = fact->line;
    if (fact->kind == FACT_MEMORY) {
        const struct memory *memory = &process->memories.items[fact->number];
        follow_frees(building, NULL, memory->address, memory->size);
    }
    if (fact->kind == FACT_SUBMISSION && process->submissions.items[fact->number]->graph)
        add_launch(building, fact->number);
    else if (fact->kind == FACT_SUBMISSION)
        add_direct(building, fact->number);
    else if (fact->kind == FACT_RECORD || fact->kind == FACT_WAIT)
        add_event_action(building, fact);
    else if (fact->kind == FACT_WAITED)
        add_waited(building, fact);
    else
        map_follow_fact(&building->map, process, fact);
    return within_limits(&building->clocks);
}

static struct clocks clocks_for(const struct order_allowance *allowance)
{
    const uint64_t most_bytes = 1 << 30, for_lines = (64 << 20) + 2048 * allowance->lines;
    const uint64_t bytes = for_lines < most_bytes ? for_lines : most_bytes;
    const uint64_t effort = (64 << 20) + 256 * allowance->lines;
    return (struct clocks){.most_effort =
                               effort > allowance->effort ? effort - allowance->effort : 0,
                           .most_bytes = bytes > allowance->bytes ? bytes - allowance->bytes : 0};
}

uint32_t order_build(struct process *process, struct order_allowance *allowance)
{
    allowance->lines += process->lines;
    struct order *order = process->order = allocate(1, sizeof *order);
    order->submissions = allocate(process->submissions.count, sizeof *order->submissions);
    order->graphs = allocate(process->graphs.count, sizeof *order->graphs);
    struct building building = {
        .process = process,
        .clocks = clocks_for(allowance),
        .streams = allocate(process->streams.count, sizeof *building.streams),
        .devices = allocate(process->devices.count, sizeof *building.devices),
        .events = allocate(process->event_count + 1, sizeof *building.events),
        .last_launches = allocate(process->graph_count + 1, sizeof *building.last_launches),
        .first_lanes = allocate(process->graphs.count, sizeof *building.first_lanes),
    };
    do
        APPEND(building.lanes, (struct lane){0});
    while (building.lanes.count < process->streams.count);
    size_t facts = 0, submissions = 1;
    while (facts < process->facts.count && add_fact(&building, &process->facts.items[facts]))
        submissions += process->facts.items[facts++].kind == FACT_SUBMISSION;
    map_clear(&building.map);
    allowance->effort += order->effort = building.clocks.effort;
    allowance->bytes += building.clocks.slab.total;
    const uint32_t stopped = facts < process->facts.count ? building.line : NEVER;
    process->facts.count = facts;
    process->submissions.count = submissions;
    return stopped;
}
