/*
 * Seeded random programs against an oracle that shares no code with the analysis: it draws an arrow
 * for each of CUDA's rules between every two things that the rule names, and follows the arrows.
 * One program in four is of format 1, in which an allocation follows the free of its address.
 */
#include "audit/order/order.h"
#include "cmocka_prelude.h"
#include "recordings.h"

#include <string.h>

enum { VERTICES = 2048, STREAMS = 40, EVENTS = 4, GRAPHS = 3, NODES = 40, SLOTS = 3 };
enum { BYTES = 64, BASE = 0x1000, NAMES = 20, SITES = 4 * NAMES + 4 };
enum { SLOT_BASE = 0x100000, SLOT_BYTES = 0x100 };

/* In ascending order. */
enum verdict { CLEAN, POSSIBLE, ERROR };

/* `name` is the number of a text: a kernel's name, or another task's location. */
struct work {
    enum task_kind kind;
    uint32_t name, event;
    uint32_t slot;                          /* from 1, that it allocates, writes or frees */
    uint64_t reads, writes, updates, early; /* a bit for each byte */
};

struct vertex {
    uint64_t after[VERTICES / 64];
    uint32_t told;   /* a vertex after all that the host could know at its issue */
    uint32_t stream; /* if it ends an action of one */
    struct operation operation;
    struct work work;
};

struct shape {
    uint32_t count, last_launch;
    struct work nodes[NODES + 1];
    enum { NO_EDGE, FULL, PROGRAMMATIC } edges[NODES + 1][NODES + 1];
};

/* Vertex 0 is nothing, and the others are made in an order that the arrows agree with. */
struct program {
    uint64_t seed;
    FILE *out;
    uint32_t format, count, host, told, streams, ops, names, graphs, values;
    struct vertex vertices[VERTICES];
    struct stream kinds[STREAMS + 1];
    struct shape shapes[GRAPHS + 1];
    uint32_t events[EVENTS + 1], ends[VERTICES], frees[SLOTS];
    bool allocated[SLOTS];
    struct {
        uint32_t covers, first_left_out;
        const char *what;
    } waiting;                              /* a wait of another thread's that has not ended */
    enum verdict early_loads[SITES][SITES]; /* by the kernel, and then its producer */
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
    program->vertices[program->count].told = program->told;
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

static void learn(struct program *program, uint32_t vertex, bool only_told)
{
    if (!only_told) {
        program->host = vertex_after(program, program->host);
        arrow(program, vertex, program->host);
    }
    program->told = vertex_after(program, program->told);
    arrow(program, vertex, program->told);
}

static uint32_t site_of(enum task_kind kind, uint32_t name)
{
    return 4 * name + (kind == TASK_MEMSET) + 2 * (kind == TASK_ALLOC) + 3 * (kind == TASK_FREE);
}

static void raise_to(enum verdict *verdict, enum verdict least)
{
    *verdict = *verdict > least ? *verdict : least;
}

static void touch(struct program *program, struct vertex *vertex)
{
    for (uint32_t left = pick(program, 3) - 1; left > 0; left--) {
        const uint32_t access = pick(program, 5), start = pick(program, BYTES / 2) - 1;
        const uint32_t width = pick(program, 3), rows = pick(program, 4), pitch = pick(program, 8);
        uint64_t *bits = access == 1   ? &vertex->work.writes
                         : access == 2 ? &vertex->work.updates
                                       : &vertex->work.reads;
        uint64_t touched = 0;
        for (uint32_t i = 0; i < rows * width; i++)
            touched |= (uint64_t)1 << (start + i / width * pitch + i % width);
        *bits |= touched;
        if (access >= 4 && vertex->operation.node) {
            vertex->work.early |= touched;
            fprintf(program->out, "touch %u %u early-read %x %u %u %u\n", vertex->operation.op,
                    vertex->operation.node, BASE + start, width, rows, pitch);
        }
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
    const uint32_t choice = pick(program, 9), event = pick(program, EVENTS);
    struct work *work = &program->shapes[graph].nodes[node];
    fprintf(program->out, "node %u %u ", graph, node);
    if (choice == 9 && pick(program, 3) == 1) {
        *work = (struct work){.kind = TASK_HOST};
        fputs("0 host\n", program->out);
        return;
    }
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
        for (uint32_t from = 1; from < to; from++) {
            const bool full = pick(program, 3) > 1;
            shape->edges[from][to] = pick(program, to) > 2 ? NO_EDGE : full ? FULL : PROGRAMMATIC;
            if (shape->edges[from][to])
                fprintf(program->out, "edge %u %u %u %s\n", graph, from, to,
                        full ? "full" : "programmatic");
        }
}

/* A full edge leads from an end to a start. A programmatic one joins two starts, and two ends. */
static void find_early_loads(struct program *program, const struct shape *shape, uint32_t start)
{
    uint64_t before_start[NODES + 1] = {0}, before_end[NODES + 1] = {0}; /* nodes that have ended */
    for (uint32_t to = 1; to <= shape->count; to++) {
        for (uint32_t from = 1; from < to; from++) {
            const uint64_t with_from = before_end[from] | (uint64_t)1 << from;
            if (!shape->edges[from][to])
                continue;
            before_start[to] |= shape->edges[from][to] == FULL ? with_from : before_start[from];
            before_end[to] |= with_from;
        }
        const struct work *loader = &program->vertices[start + to].work;
        for (uint32_t from = 1; from < to; from++) {
            const struct work *producer = &program->vertices[start + from].work;
            if ((before_end[to] & ~before_start[to]) >> from & 1 &&
                loader->early & (producer->writes | producer->updates))
                raise_to(&program->early_loads[site_of(loader->kind, loader->name)]
                                              [site_of(producer->kind, producer->name)],
                         shape->edges[from][to] ? ERROR : POSSIBLE);
        }
    }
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
        if (shape->nodes[node].kind == TASK_HOST && program->format > 1)
            learn(program, start + node, true);
    }
    find_early_loads(program, shape, start);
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

static void direct_kernel(struct program *program, uint32_t stream)
{
    struct vertex *vertex = direct(program, stream);
    vertex->work = new_kernel(program);
    touch(program, vertex);
}

/* Allocates a slot, writes it or frees it, in any stream. */
static void use_slot(struct program *program, uint32_t stream)
{
    const uint32_t slot = pick(program, SLOTS) - 1, address = SLOT_BASE + SLOT_BYTES * slot;
    struct vertex *vertex = direct(program, stream);
    if (program->allocated[slot] && program->format > 1 && pick(program, 2) == 1) {
        vertex->work = new_kernel(program);
        fprintf(program->out, "touch %u 0 write %x 8 1 8\nseen %u 0 whole plain\n", program->ops,
                address, program->ops);
    } else {
        const bool allocates = program->allocated[slot] ^= true;
        vertex->work = (struct work){.kind = allocates ? TASK_ALLOC : TASK_FREE,
                                     .name = pick(program, program->names)};
        fprintf(program->out, "%u %s %x %u\n", vertex->work.name, allocates ? "alloc" : "free",
                address, allocates || pick(program, 2) == 1 ? SLOT_BYTES : 0);
        if (!allocates)
            program->frees[slot] = program->count;
        else if (program->format == 1)
            arrow(program, program->frees[slot], program->count);
    }
    vertex->work.slot = program->format > 1 ? slot + 1 : 0;
}

/* Memsets stand in for its copies. */
static void batch(struct program *program, uint32_t stream)
{
    const uint32_t first = program->ops + 1, count = 1 + pick(program, 3);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t op = ++program->ops;
        struct vertex *vertex =
            &program->vertices[program->ends[op] = behind_stream(program, stream)];
        vertex->operation.op = op;
        fprintf(program->out, "op %u %u 1 ", op, stream);
        vertex->work = new_memset(program);
        if (i > 0)
            fprintf(program->out, "batch %u %u\n", op, first);
    }
    for (uint32_t op = first; op <= program->ops; op++)
        program->vertices[program->ends[op]].stream = stream;
    for (uint32_t op = first; op <= program->ops; op++)
        program->ends[op] = 0; /* nothing waits for one copy alone */
}

static void host_function(struct program *program, uint32_t stream)
{
    direct(program, stream)->work.kind = TASK_HOST;
    fputs("0 host\n", program->out);
    if (program->format > 1)
        learn(program, program->count, true);
}

/* Returns a vertex after all that the wait covers, and its words. */
static uint32_t begin_wait(struct program *program, uint32_t stream, uint32_t event,
                           const char **what)
{
    const uint32_t op = pick(program, program->ops), device = program->kinds[stream].device;
    const uint32_t choice = pick(program, program->ends[op] ? 7 : 5);
    const uint32_t covers =
        choice <= 2 ? behind_stream(program, stream) : vertex_after(program, program->host);
    if (choice <= 2) {
        *what = text_of("stream %u", stream);
    } else if (choice <= 4) {
        *what = text_of("event %u", event);
        arrow(program, program->events[event], covers);
    } else if (choice == 5) {
        *what = text_of("device %u", device);
        for (uint32_t i = 1; i < covers; i++)
            if (program->kinds[program->vertices[i].stream].device == device)
                arrow(program, i, covers);
    } else {
        *what = text_of("op %u", op);
        arrow(program, program->ends[op], covers);
    }
    return covers;
}

static void end_wait(struct program *program, uint32_t covers, const char *what, const char *limit)
{
    enum { WAITED = 1, HEEDED, TOLD, UNHEEDED };
    const uint32_t way = program->format > 1 ? pick(program, UNHEEDED) : WAITED;
    fprintf(program->out, "%s %s%s\n",
            way == WAITED ? "waited"
            : way == TOLD ? "told"
                          : "heeded",
            what, limit);
    if (way == UNHEEDED)
        fprintf(program->out, "unheeded %s\n", what);
    learn(program, covers, way >= TOLD);
}

static void host_waits(struct program *program, uint32_t stream, uint32_t event)
{
    const char *what;
    const uint32_t covers = begin_wait(program, stream, event, &what);
    end_wait(program, covers, what, "");
}

static void other_thread_waits(struct program *program, uint32_t stream, uint32_t event)
{
    if (program->waiting.covers) {
        end_wait(program, program->waiting.covers, program->waiting.what,
                 text_of(" %u", program->waiting.first_left_out));
        program->waiting.covers = 0;
        return;
    }
    program->waiting.covers = begin_wait(program, stream, event, &program->waiting.what);
    program->waiting.first_left_out = program->ops + 1;
    direct_kernel(program, stream);
}

static void next_call(struct program *program)
{
    const uint32_t choice = pick(program, program->format > 1 ? 30 : 26);
    const uint32_t stream = pick(program, program->streams);
    const uint32_t event = pick(program, EVENTS), graph = pick(program, program->graphs);
    if (choice <= 7) {
        direct_kernel(program, stream);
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
        host_function(program, stream);
    } else if (choice <= 24) {
        host_waits(program, stream, event);
    } else if (choice <= 28) {
        use_slot(program, stream);
    } else if (choice == 29) {
        other_thread_waits(program, stream, event);
    } else {
        batch(program, stream);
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
    char *sealed = (char *)sealed_lines(capture_end(&capture));
    sealed[strlen(RECORDING_MAGIC " ")] = (char)('0' + program->format);
    check_early_errors(sealed, 4);
    struct recording *recording = allocate(1, sizeof *recording);
    assert_null(refusal_of(sealed, strlen(sealed), recording));
    return recording;
}

static bool conflict(const struct work *a, const struct work *b)
{
    return (a->writes & (b->reads | b->writes | b->updates)) |
           (a->updates & (b->reads | b->writes)) | (a->reads & (b->writes | b->updates));
}

/* Whether the slot was freed after the first, and allocated again before the second. */
static bool is_recycled(const struct program *program, uint32_t first, uint32_t second)
{
    bool freed = false;
    for (uint32_t i = first; i < second; i++) {
        const struct work *work = &program->vertices[i].work;
        if (work->slot != program->vertices[first].work.slot)
            continue;
        if (work->kind == TASK_ALLOC && freed)
            return true;
        freed |= work->kind == TASK_FREE && (i == first || is_after(program, i, first));
    }
    return false;
}

static bool conflict_in_slot(const struct program *program, uint32_t first, uint32_t second)
{
    const struct work *a = &program->vertices[first].work, *b = &program->vertices[second].work;
    return a->slot && a->slot == b->slot && b->kind != TASK_ALLOC &&
           (a->kind == TASK_KERNEL || b->kind == TASK_KERNEL) &&
           !is_recycled(program, first, second);
}

static uint32_t site_in(const struct finding *finding, int participant)
{
    const struct task *task =
        task_of(finding->process, finding->participants[participant].operation);
    return site_of(task->kind, task->name + task->location);
}

static void check_order(const struct program *program, const struct process *process,
                        enum verdict races[][SITES])
{
    for (uint32_t i = 1; i <= program->count; i++) {
        for (uint32_t j = 1; program->vertices[i].operation.op && j <= program->count; j++) {
            const struct vertex *a = &program->vertices[i], *b = &program->vertices[j];
            if (!b->operation.op)
                continue;
            const bool told = is_after(program, b->told, i);
            const uint32_t line = process->submissions.items[b->operation.op]->line;
            if (ordered_before(process, a->operation, b->operation) != is_after(program, j, i) ||
                told_complete(process, a->operation, line) != told)
                fail_msg("%u.%u and %u.%u", a->operation.op, a->operation.node, b->operation.op,
                         b->operation.node);
            const uint32_t x = site_of(a->work.kind, a->work.name),
                           y = site_of(b->work.kind, b->work.name);
            if (i < j && !is_after(program, j, i) &&
                (conflict(&a->work, &b->work) || conflict_in_slot(program, i, j)))
                raise_to(&races[x < y ? x : y][x < y ? y : x], told ? POSSIBLE : ERROR);
        }
    }
}

static bool all_clean(enum verdict verdicts[][SITES])
{
    static const enum verdict clean[SITES][SITES];
    return memcmp(verdicts, clean, sizeof clean) == 0;
}

static void order_and_races_are_the_oracles(void **state)
{
    size_t errors = 0, possible = 0, early_loads = 0, in_slots = 0, clean = 0;
    for (uint64_t seed = 1; seed <= 400; seed++) {
        struct program *program = allocate(1, sizeof *program);
        program->seed = seed;
        program->format = seed % 4 ? 2 : 1;
        const struct recording *recording = make_program(program);
        enum verdict races[SITES][SITES] = {0};
        order_build(recording);
        check_order(program, recording->processes.items[0], races);
        const struct analysis analysis = analyse(recording);
        for (size_t i = 0; i < analysis.findings.count; i++) {
            const struct finding *finding = &analysis.findings.items[i];
            const uint32_t a = site_in(finding, 0), b = site_in(finding, 1);
            const bool is_early = finding->kind == FINDING_EARLY_LOAD;
            enum verdict *verdict =
                is_early ? &program->early_loads[a][b] : &races[a < b ? a : b][a < b ? b : a];
            assert_true((is_early || finding->kind == FINDING_UNORDERED) && finding->bytes);
            if (*verdict != (finding->level == LEVEL_ERROR ? ERROR : POSSIBLE))
                fail_msg("seed %d: sites %u and %u should be %d", (int)seed, a, b, *verdict);
            errors += *verdict == ERROR;
            possible += *verdict == POSSIBLE;
            early_loads += is_early;
            in_slots += finding->address >= SLOT_BASE;
            *verdict = CLEAN;
        }
        if (!all_clean(races) || !all_clean(program->early_loads))
            fail_msg("seed %d: a race was missed", (int)seed);
        clean += !analysis.findings.count;
        free_arena(state);
    }
    assert_true(errors > 2000 && possible > 100 && early_loads > 10 && in_slots > 100 &&
                clean > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(order_and_races_are_the_oracles)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
