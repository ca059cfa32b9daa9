/*
 * Vector clocks of a fixed size. Each stream that has pending work owns a lane, and a clock holds,
 * for each lane, the latest operation there that comes first. Operations are numbered across all
 * streams, so a lane whose work is complete can pass to another stream with no clock changed.
 *
 * Say stream A (lane 0) has issued operations 1 and 3, and B (lane 1) operation 2. If B waits for
 * an event that A recorded between the two, B's clock is {1, 2}: it is unordered with 3 alone.
 */
#include "pending.h"

#include "containers.h"

#include <assert.h>
#include <stdlib.h>

enum { LANES = 32, REMEMBERED = 128 /* operations of each lane */ };

struct lane_clock {
    uint32_t ops[LANES];
    bool covers_all; /* of an event that a graph records */
};

struct pending_stream {
    enum stream_kind kind;
    uint32_t lane; /* the one that it last had */
    struct lane_clock clock;
};

static struct lane {
    uint32_t stream;
    uint64_t count;
    struct pending_work ring[REMEMBERED];
} lanes[LANES];

static struct hash_table streams, events;
static struct hash_table graphs; /* the clock of each one's latest launch */
static struct lane_clock issued, complete;
static struct lane_clock told;             /* what the host may know, and is not known to rely on */
static struct lane_clock polled;           /* what an allocator has found complete */
static struct lane_clock legacy, blocking; /* what those two kinds of stream have done so far */

static void follow(struct lane_clock *later, const struct lane_clock *earlier)
{
    if (earlier->covers_all)
        earlier = &issued;
    for (size_t i = 0; i < LANES; i++)
        if (later->ops[i] < earlier->ops[i])
            later->ops[i] = earlier->ops[i];
}

void audit_pending_stream(uint32_t stream, enum stream_kind kind)
{
    struct pending_stream *state = audit_zeroed(sizeof *state);
    if (state)
        state->kind = kind;
    audit_put(&streams, stream, (uintptr_t)state);
}

/* The stream, with its clock brought up to what its next action would follow. */
static struct pending_stream *begin_action(uint32_t stream)
{
    static struct pending_stream spare; /* once memory has run out */
    struct pending_stream *state = table_get(&streams, stream);
    state = state ? state : &spare;
    if (state->kind != STREAM_NON_BLOCKING)
        follow(&state->clock, &legacy);
    if (state->kind == STREAM_LEGACY)
        follow(&state->clock, &blocking);
    return state;
}

static void end_action(const struct pending_stream *state)
{
    if (state->kind != STREAM_NON_BLOCKING)
        follow(state->kind == STREAM_LEGACY ? &legacy : &blocking, &state->clock);
}

/* If no lane is idle, the one that has been quiet for longest is taken over. */
static uint32_t lane_to_take(void)
{
    uint32_t quietest = 0;
    for (uint32_t i = 0; i < LANES; i++) {
        if (issued.ops[i] == complete.ops[i])
            return i;
        if (issued.ops[i] < issued.ops[quietest])
            quietest = i;
    }
    complete.ops[quietest] = issued.ops[quietest];
    return quietest;
}

void audit_pending_work(uint32_t stream, struct pending_work work)
{
    struct pending_stream *state = begin_action(stream);
    if (lanes[state->lane].stream != stream)
        state->lane = lane_to_take();
    struct lane *lane = &lanes[state->lane];
    assert(work.op > issued.ops[state->lane]);
    lane->stream = stream;
    lane->ring[lane->count++ % REMEMBERED] = work;
    state->clock.ops[state->lane] = issued.ops[state->lane] = work.op;
    end_action(state);
}

void audit_pending_follow_graph(uint32_t graph, uint32_t stream)
{
    if (table_get(&graphs, graph))
        follow(&begin_action(stream)->clock, table_get(&graphs, graph));
}

static void keep_clock(struct hash_table *table, uint32_t key, struct lane_clock value)
{
    struct lane_clock *clock = table_get(table, key);
    if (!clock && !(clock = audit_zeroed(sizeof *clock)))
        return;
    value.covers_all |= clock->covers_all;
    *clock = value;
    audit_put(table, key, (uintptr_t)clock);
}

void audit_pending_launched(uint32_t graph, uint32_t stream)
{
    keep_clock(&graphs, graph, begin_action(stream)->clock);
}

void audit_pending_record(uint32_t event, uint32_t stream)
{
    const struct pending_stream *state = begin_action(stream);
    keep_clock(&events, event, state->clock);
    end_action(state);
}

void audit_pending_graph_event(uint32_t event)
{
    keep_clock(&events, event, (struct lane_clock){.covers_all = true});
}

void audit_pending_forget_event(uint32_t event)
{
    free(table_get(&events, event));
    audit_put(&events, event, 0);
}

void audit_pending_wait(uint32_t event, uint32_t stream)
{
    struct pending_stream *state = begin_action(stream);
    if (table_get(&events, event))
        follow(&state->clock, table_get(&events, event));
    end_action(state);
}

static const struct lane_clock *awaited_clock(enum waited_for what, uint32_t number)
{
    static const struct lane_clock none;
    if (what == WAITED_STREAM)
        return &begin_action(number)->clock;
    if (what != WAITED_EVENT)
        return &issued;
    return table_get(&events, number) ? table_get(&events, number) : &none;
}

void audit_pending_waited(enum waited_for what, uint32_t number)
{
    follow(&complete, awaited_clock(what, number));
}

void audit_pending_told(enum waited_for what, uint32_t number)
{
    follow(&told, awaited_clock(what, number));
}

struct awaited_work audit_pending_awaited(enum waited_for what, uint32_t number)
{
    const struct lane_clock *clock = awaited_clock(what, number);
    struct awaited_work work = {0};
    for (size_t i = 0; i < LANES; i++) {
        const uint32_t op = clock->covers_all ? issued.ops[i] : clock->ops[i];
        work.version = audit_key_with(work.version, op);
        if (!clock->covers_all && op > complete.ops[i] && op > told.ops[i] && op > work.open_op)
            work.open_op = op;
    }
    return work;
}

void audit_pending_polled(uint32_t event)
{
    if (table_get(&events, event))
        follow(&polled, table_get(&events, event));
}

bool audit_may_be_complete(uint32_t stream, uint32_t op)
{
    const struct pending_stream *state = table_get(&streams, stream);
    return !state || lanes[state->lane].stream != stream || op <= complete.ops[state->lane] ||
           op <= told.ops[state->lane] || op <= polled.ops[state->lane];
}

void audit_each_unordered(uint32_t stream,
                          void (*found)(void *context, const struct pending_work *work),
                          void *context)
{
    const struct lane_clock *clock = &begin_action(stream)->clock;
    for (size_t i = 0; i < LANES; i++) {
        const struct lane *lane = &lanes[i];
        for (uint64_t age = 1; age <= lane->count && age <= REMEMBERED; age++) {
            const struct pending_work *work = &lane->ring[(lane->count - age) % REMEMBERED];
            if (work->op <= clock->ops[i] || work->op <= complete.ops[i])
                break;
            found(context, work);
        }
    }
}
