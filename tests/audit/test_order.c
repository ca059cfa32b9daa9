/*
 * Seeded random programs against an oracle that shares no code with the analysis: it draws an arrow
 * for each of CUDA's rules between every two things that the rule names, and follows the arrows.
 */
#include "audit/order/order.h"
#include "cmocka_prelude.h"
#include "recordings.h"

#include <string.h>

enum { VERTICES = 2048, STREAMS = 40, EVENTS = 4, GRAPHS = 3, NODES = 40, SLOTS = 3 };
enum { BYTES = 64, BASE = 0x1000, NAMES = 20, SITES = 2 * NAMES + 2 };

/* `name` is the number of a text: a kernel's name, or a memset's location. */
struct work {
    enum task_kind kind;
    uint32_t name, event;
    uint64_t reads, writes, updates; /* a bit for each byte */
};

struct vertex {
    uint64_t after[VERTICES / 64];
    uint32_t stream; /* if it ends an action of one */
    struct operation operation;
    struct work work;
};

struct shape {
    uint32_t count, last_launch;
    struct work nodes[NODES + 1];
    bool edges[NODES + 1][NODES + 1];
};

/* Vertex 0 is nothing, and the others are made in an order that the arrows agree with. */
struct program {
    uint64_t seed;
    FILE *out;
    uint32_t count, host, streams, ops, names, graphs, values;
    struct vertex vertices[VERTICES];
    struct stream kinds[STREAMS + 1];
    struct shape shapes[GRAPHS + 1];
    uint32_t events[EVENTS + 1], ends[VERTICES], frees[SLOTS];
    bool allocated[SLOTS];
};

static uint32_t pick(struct program *program, uint32_t count)
{
    return 1 + random_below(&program->seed, count);
}

static bool is_after(const struct program *program, uint32_t later, uint32_t earlier)
{
    return program->vertices[later].after[earlier / 64] >> earlier % 64 & 1;
}

static void arrow(struct program *program, uint32_t from, uint32_t to)
{
    for (size_t i = 0; i < VERTICES / 64; i++)
        program->vertices[to].after[i] |= program->vertices[from].after[i];
    program->vertices[to].after[from / 64] |= (uint64_t)1 << from % 64;
}

static uint32_t vertex_after(struct program *program, uint32_t earlier)
{
    assert_true(++program->count < VERTICES);
    arrow(program, earlier, program->count);
    return program->count;
}

static uint32_t behind_stream(struct program *program, uint32_t stream)
{
    const uint32_t vertex = vertex_after(program, program->host);
    const struct stream own = program->kinds[stream];
    for (uint32_t i = 1; i < vertex; i++) {
        const struct stream other = program->kinds[program->vertices[i].stream];
        const bool implicit = own.device == other.device && own.kind != STREAM_NON_BLOCKING &&
                              other.kind != STREAM_NON_BLOCKING &&
                              (own.kind == STREAM_LEGACY || other.kind == STREAM_LEGACY);
        if (program->vertices[i].stream == stream || implicit)
            arrow(program, i, vertex);
    }
    return vertex;
}

static uint32_t action(struct program *program, uint32_t stream)
{
    const uint32_t vertex = behind_stream(program, stream);
    program->vertices[vertex].stream = stream;
    return vertex;
}

static void touch(struct program *program, struct vertex *vertex)
{
    for (uint32_t left = pick(program, 3) - 1; left > 0; left--) {
        const uint32_t access = pick(program, 5), start = pick(program, BYTES / 2) - 1;
        const uint32_t width = pick(program, 3), rows = pick(program, 4), pitch = pick(program, 8);
        uint64_t *bits = access == 1   ? &vertex->work.writes
                         : access == 2 ? &vertex->work.updates
                                       : &vertex->work.reads;
        for (uint32_t i = 0; i < rows * width; i++)
            *bits |= (uint64_t)1 << (start + i / width * pitch + i % width);
        fprintf(program->out, "touch %u %u %s %x %u %u %u\n", vertex->operation.op,
                vertex->operation.node,
                access == 1   ? "write"
                : access == 2 ? "atomic"
                              : "read",
                BASE + start, width, rows, pitch);
    }
    fprintf(program->out, "seen %u %u whole plain\n", vertex->operation.op, vertex->operation.node);
}

/* Names repeat in some programs, so that one finding stands for many pairs. */
static struct work new_kernel(struct program *program)
{
    const struct work work = {.kind = TASK_KERNEL, .name = pick(program, program->names)};
    fprintf(program->out, "0 kernel %u 1 1 1 1 1 1 full -\n", work.name);
    return work;
}

/* No two memsets have the same value, and each has a name's number as its location. */
static struct work new_memset(struct program *program)
{
    const uint32_t name = pick(program, program->names), start = pick(program, BYTES - 4);
    fprintf(program->out, "%u memset %x 0 3 1 %u\n", name, BASE + start, ++program->values);
    return (struct work){.kind = TASK_MEMSET, .name = name, .writes = (uint64_t)7 << start};
}

static void new_node(struct program *program, uint32_t graph, uint32_t node)
{
    const uint32_t choice = pick(program, 8), event = pick(program, EVENTS);
    struct work *work = &program->shapes[graph].nodes[node];
    fprintf(program->out, "node %u %u ", graph, node);
    if (choice > 2) {
        *work = choice > 4 ? new_kernel(program) : new_memset(program);
        return;
    }
    *work = (struct work){.kind = choice == 1 ? TASK_RECORD : TASK_WAIT, .event = event};
    fprintf(program->out, "0 %s %u\n", choice == 1 ? "record" : "wait", event);
}

static void new_graph(struct program *program)
{
    const uint32_t graph = pick(program, program->graphs < GRAPHS ? program->graphs + 1 : GRAPHS);
    struct shape *shape = &program->shapes[graph];
    program->graphs += graph > program->graphs;
    shape->count = pick(program, pick(program, 8) == 1 ? NODES : 7);
    fprintf(program->out, "graph %u %u 0\n", graph, shape->count);
    for (uint32_t node = 1; node <= shape->count; node++)
        new_node(program, graph, node);
    for (uint32_t to = 1; to <= shape->count; to++)
        for (uint32_t from = 1; from < to; from++)
            if ((shape->edges[from][to] = pick(program, to) <= 2))
                fprintf(program->out, "edge %u %u %u %s\n", graph, from, to,
                        pick(program, 4) == 1 ? "programmatic" : "full");
}

static void launch(struct program *program, uint32_t stream, uint32_t graph)
{
    struct shape *shape = &program->shapes[graph];
    const uint32_t op = ++program->ops, start = behind_stream(program, stream);
    arrow(program, shape->last_launch, start);
    const bool traced = pick(program, 2) == 1;
    fprintf(program->out, "launch %u %u 1 0 %u %s\n", op, stream, graph,
            traced ? "looked" : "passed");
    for (uint32_t node = 1; node <= shape->count; node++) {
        struct vertex *vertex = &program->vertices[vertex_after(program, start)];
        vertex->operation = (struct operation){op, node};
        vertex->work = shape->nodes[node];
        for (uint32_t from = 1; from < node; from++)
            if (shape->edges[from][node])
                arrow(program, start + from, start + node);
        if (vertex->work.kind == TASK_WAIT)
            arrow(program, program->events[vertex->work.event], start + node);
        if (vertex->work.kind == TASK_KERNEL && traced)
            touch(program, vertex);
    }
    const uint32_t end = vertex_after(program, start);
    for (uint32_t node = 1; node <= shape->count; node++) {
        arrow(program, start + node, end);
        if (shape->nodes[node].kind == TASK_RECORD)
            program->events[shape->nodes[node].event] = start + node;
    }
    program->vertices[end].stream = stream;
    shape->last_launch = program->ends[op] = end;
}

static struct vertex *direct(struct program *program, uint32_t stream)
{
    const uint32_t op = ++program->ops;
    program->ends[op] = action(program, stream);
    program->vertices[program->ends[op]].operation.op = op;
    fprintf(program->out, "op %u %u %u ", op, stream, pick(program, 2));
    return &program->vertices[program->ends[op]];
}

/* No kernel touches these slots, and a free is after its allocation, as CUDA requires. */
static void allocate_or_free(struct program *program, uint32_t stream)
{
    const uint32_t slot = pick(program, SLOTS) - 1;
    direct(program, stream)->work.kind = TASK_EMPTY;
    program->allocated[slot] ^= true;
    fprintf(program->out, "0 %s %x %u\n", program->allocated[slot] ? "alloc" : "free",
            0x100000 + 0x100 * slot, program->allocated[slot] || pick(program, 2) == 1 ? 0x100 : 0);
    if (program->allocated[slot])
        arrow(program, program->frees[slot], program->count);
    else
        program->frees[slot] = program->count;
}

static void host_waits(struct program *program, uint32_t stream, uint32_t event)
{
    const uint32_t choice = pick(program, program->ops ? 7 : 5), op = pick(program, program->ops);
    const uint32_t device = program->kinds[stream].device;
    program->host =
        choice <= 2 ? behind_stream(program, stream) : vertex_after(program, program->host);
    if (choice <= 2) {
        fprintf(program->out, "waited stream %u\n", stream);
    } else if (choice <= 4) {
        fprintf(program->out, "waited event %u\n", event);
        arrow(program, program->events[event], program->host);
    } else if (choice == 5) {
        fprintf(program->out, "waited device %u\n", device);
        for (uint32_t i = 1; i < program->host; i++)
            if (program->kinds[program->vertices[i].stream].device == device)
                arrow(program, i, program->host);
    } else {
        fprintf(program->out, "waited op %u\n", op);
        arrow(program, program->ends[op], program->host);
    }
}

static void next_call(struct program *program)
{
    const uint32_t choice = pick(program, 24), stream = pick(program, program->streams);
    const uint32_t event = pick(program, EVENTS), graph = pick(program, program->graphs);
    if (choice <= 7) {
        struct vertex *vertex = direct(program, stream);
        vertex->work = new_kernel(program);
        touch(program, vertex);
    } else if (choice <= 11) {
        fprintf(program->out, "record %u %u\n", event, stream);
        program->events[event] = action(program, stream);
    } else if (choice <= 16) {
        fprintf(program->out, "wait %u %u\n", event, stream);
        arrow(program, program->events[event], action(program, stream));
    } else if (choice <= 19) {
        launch(program, stream, graph);
    } else if (choice == 20) {
        new_graph(program);
    } else if (choice == 21) {
        new_node(program, graph, pick(program, program->shapes[graph].count));
    } else if (choice == 22) {
        allocate_or_free(program, stream);
    } else {
        host_waits(program, stream, event);
    }
}

static const struct recording *make_program(struct program *program)
{
    static const char *const kinds[] = {STREAM_WORDS};
    struct capture capture;
    FILE *out = program->out = capture_begin(&capture);
    fputs("process gpu random\ndevice 1 one\ndevice 2 two\n", out);
    program->streams = 2 + pick(program, pick(program, 4) == 1 ? STREAMS - 2 : 4);
    program->names = pick(program, 2) == 1 ? 4 : NAMES;
    for (uint32_t i = 1; i <= program->names; i++)
        fprintf(out, "text %u %u\n", i, i);
    for (uint32_t i = 1; i <= program->streams; i++) {
        program->kinds[i] = i <= 2
                                ? (struct stream){i, STREAM_LEGACY}
                                : (struct stream){pick(program, 5) == 1 ? 2 : 1, pick(program, 2)};
        fprintf(out, "stream %u %u %s\n", i, program->kinds[i].device,
                kinds[program->kinds[i].kind]);
    }
    for (uint32_t i = 1; i <= EVENTS; i++)
        fprintf(out, "waited event %u\n", i);
    new_graph(program);
    for (uint32_t calls = pick(program, 150); calls > 0; calls--)
        next_call(program);
    return recording_of_lines(capture_end(&capture));
}

static bool conflict(const struct work *a, const struct work *b)
{
    return (a->writes & (b->reads | b->writes | b->updates)) |
           (a->updates & (b->reads | b->writes)) | (a->reads & (b->writes | b->updates));
}

static uint32_t site_of(enum task_kind kind, uint32_t name)
{
    return 2 * name + (kind == TASK_MEMSET);
}

static uint32_t site_in(const struct finding *finding, int participant)
{
    const struct task *task =
        task_of(finding->process, finding->participants[participant].operation);
    return site_of(task->kind, task->name + task->location);
}

static void check_order(const struct program *program, const struct process *process,
                        bool races[][SITES])
{
    for (uint32_t i = 1; i <= program->count; i++) {
        for (uint32_t j = 1; program->vertices[i].operation.op && j <= program->count; j++) {
            const struct vertex *a = &program->vertices[i], *b = &program->vertices[j];
            if (b->operation.op &&
                ordered_before(process, a->operation, b->operation) != is_after(program, j, i))
                fail_msg("%u.%u and %u.%u", a->operation.op, a->operation.node, b->operation.op,
                         b->operation.node);
            const uint32_t x = site_of(a->work.kind, a->work.name),
                           y = site_of(b->work.kind, b->work.name);
            if (i < j && !is_after(program, j, i) && conflict(&a->work, &b->work))
                races[x][y] = races[y][x] = true;
        }
    }
}

static void order_and_races_are_the_oracles(void **state)
{
    size_t found = 0, missed = 0, clean = 0;
    for (uint64_t seed = 1; seed <= 400; seed++) {
        struct program *program = allocate(1, sizeof *program);
        program->seed = seed;
        const struct recording *recording = make_program(program);
        bool races[SITES][SITES] = {0};
        order_build(recording);
        check_order(program, recording->processes.items[0], races);
        const struct analysis analysis = analyse(recording);
        for (size_t i = 0; i < analysis.findings.count; i++) {
            const struct finding *finding = &analysis.findings.items[i];
            const uint32_t a = site_in(finding, 0);
            const uint32_t b = site_in(finding, 1);
            assert_true(races[a][b] && finding->level == LEVEL_ERROR && finding->bytes);
            races[a][b] = races[b][a] = false;
            found++;
        }
        missed += memchr(races, true, sizeof races) != NULL;
        clean += !analysis.findings.count;
        free_arena(state);
    }
    assert_int_equal(missed, 0);
    assert_true(found > 2000 && clean > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(order_and_races_are_the_oracles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
