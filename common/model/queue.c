/*
 * The work that has been issued and has not run, and the choice of what runs next.
 *
 * CUDA promises only that an operation runs after those it depends on, and has run by the time a
 * wait for it returns. Everything else is the schedule's to choose.
 */
#include "internal.h"
#include "observe.h"

/* As on a GPU, the queue is finite: when it is full, issuing more first runs the oldest. */
enum { QUEUE_DEPTH = 4096 };
/* One look at a stream must not act as a wait, but a loop of them has to end. */
enum { POLLS_BEFORE_PROGRESS = 8 };

struct operation;

/* One thing that an operation comes after, linked into that thing's list of dependents. */
struct edge {
    ticket after;
    struct operation *dependent;
    struct edge *next;
};

struct operation {
    ticket id;
    struct work work;
    struct edge edges[2]; /* only a join uses the second */
    ticket producer;
    struct edge *dependents;
    int unmet; /* edges that have not finished */
    int polls;
    size_t place; /* among the ready */
    bool ready;   /* and not yet started */
    bool needed;  /* by the wait in progress */
    bool finished;
    bool is_hold; /* it does nothing, and runs only when a wait cannot end without it */
};

static struct operation queue[QUEUE_DEPTH];
static ticket oldest = 1, next_ticket = 1;
static struct operation *ready[QUEUE_DEPTH];
static size_t ready_count;
/* A bit for each place in the queue whose operation is both ready and needed. */
static uint64_t due[QUEUE_DEPTH / 64];
static struct operation *running;
static bool has_holds; /* they replace the schedule */

static struct operation *find(ticket id)
{
    return &queue[id % QUEUE_DEPTH];
}

bool model_finished(ticket id)
{
    return id < oldest || find(id)->finished;
}

static void note_if_due(const struct operation *operation)
{
    uint64_t *const word = &due[operation->id % QUEUE_DEPTH / 64];
    const uint64_t bit = UINT64_C(1) << operation->id % 64;

    *word = operation->ready && operation->needed ? *word | bit : *word & ~bit;
}

static void finish(struct operation *operation);

static void release(struct operation *operation)
{
    /* What takes no time passes at once, so that it never holds back the work behind it. */
    if (operation->work.kind >= WORK_JOIN) {
        model_work_run(&operation->work);
        finish(operation);
        return;
    }
    operation->ready = true;
    operation->place = ready_count;
    ready[ready_count++] = operation;
    note_if_due(operation);
}

static void finish(struct operation *operation)
{
    operation->finished = true;
    model_work_free(&operation->work);
    for (struct edge *edge = operation->dependents; edge; edge = edge->next)
        if (--edge->dependent->unmet == 0)
            release(edge->dependent);
    while (oldest < next_ticket && find(oldest)->finished)
        oldest++;
}

/* Runs an operation that is ready. */
static void run(struct operation *operation)
{
    struct operation *const interrupted = running;

    ready[operation->place] = ready[--ready_count];
    ready[operation->place]->place = operation->place;
    operation->ready = false;
    note_if_due(operation);

    running = operation;
    MODEL_TELL(starts, (&operation->work));
    model_work_run(&operation->work);
    MODEL_TELL(ends, (&operation->work));
    /* Even a dependent that never waits does not let its stream move on past the producer. */
    model_run_producer();
    running = interrupted;
    finish(operation);
}

void model_run_producer(void)
{
    if (!model_finished(running->producer))
        run(find(running->producer));
}

bool model_run_other(void)
{
    if (!model_finished(running->producer)) {
        model_run_producer();
        return true;
    }
    /* A dependent of a kernel that has been interrupted could not finish. */
    for (ticket id = oldest; id < next_ticket; id++) {
        const ticket producer = find(id)->producer;

        if (find(id)->ready && (model_finished(producer) || find(producer)->ready)) {
            run(find(id));
            return true;
        }
    }
    return false;
}

static struct operation *draw_ready(void)
{
    return ready[model_draw(ready_count)];
}

static struct operation *newest_due(void)
{
    for (ticket id = next_ticket - 1;; id -= id % 64 + 1) {
        const uint64_t up_to_id = due[id % QUEUE_DEPTH / 64] << (63 - id % 64);

        if (up_to_id)
            return find(id - (ticket)__builtin_clzll(up_to_id));
    }
}

/* The oldest that is ready and no hold; or else, if `or_hold`, the oldest hold that is due. */
static struct operation *oldest_ready(bool or_hold)
{
    struct operation *work = NULL, *hold = NULL;

    for (size_t i = 0; i < ready_count; i++) {
        struct operation **const best = ready[i]->is_hold ? &hold : &work;

        if ((!ready[i]->is_hold || ready[i]->needed) && (!*best || ready[i]->id < (*best)->id))
            *best = ready[i];
    }
    return work || !or_hold ? work : hold;
}

static struct operation *choose(void)
{
    if (has_holds)
        return oldest_ready(true);
    return model_schedule == SCHEDULE_RANDOM ? draw_ready() : newest_due();
}

/* The marks need no clearing: all that is marked has finished when the wait returns. */
static void mark_needed(ticket id)
{
    struct operation *operation = find(id);

    if (model_finished(id) || operation->needed)
        return;
    operation->needed = true;
    note_if_due(operation);
    mark_needed(operation->edges[0].after);
    mark_needed(operation->edges[1].after);
    mark_needed(operation->producer);
}

cudaError_t model_wait(ticket id)
{
    mark_needed(id);
    while (!model_finished(id))
        run(choose());
    return cudaSuccess;
}

void model_keep_up(ticket id)
{
    if (!has_holds)
        model_wait(id);
}

bool model_run_unheld(void)
{
    for (struct operation *next; has_holds && !running && (next = oldest_ready(false));)
        run(next);
    return ready_count > 0;
}

void model_run_all(void)
{
    MODEL_TELL(looking, ());
    for (ticket id = oldest; id < next_ticket; id++)
        mark_needed(id);
    while (ready_count > 0)
        run(choose());
}

void model_wait_all(void)
{
    model_run_all();
    MODEL_TELL(complete, (NULL));
}

void model_run_host_functions(void)
{
    for (ticket id = oldest; id < next_ticket; id++)
        if (!model_finished(id) && find(id)->work.kind == WORK_HOST)
            model_wait(id);
}

cudaError_t model_poll(ticket id)
{
    if (model_finished(id))
        return cudaSuccess;
    return find(id)->polls++ < POLLS_BEFORE_PROGRESS ? cudaErrorNotReady : model_wait(id);
}

int model_unobserved_refusals;

cudaError_t model_look(look_fn *look, ticket id, const struct object *object)
{
    MODEL_TELL(looking, ());
    if (look == model_poll && !model_finished(id) && find(id)->polls < model_unobserved_refusals) {
        find(id)->polls++;
        return cudaErrorNotReady;
    }
    if (look == model_poll && model_observer && model_observer->may_answer) {
        if (!model_observer->may_answer(object))
            return cudaErrorNotReady;
        model_wait(id);
        model_observer->answered(object);
        return cudaSuccess;
    }
    if (look(id) == cudaErrorNotReady)
        return cudaErrorNotReady;
    MODEL_TELL(complete, (object));
    return cudaSuccess;
}

static void link_edge(struct operation *operation, struct edge *edge, ticket after)
{
    if (model_finished(after))
        return;
    *edge = (struct edge){.after = after, .dependent = operation, .next = find(after)->dependents};
    find(after)->dependents = edge;
    operation->unmet++;
}

static ticket add(const struct work *work, ticket first, ticket second, ticket producer)
{
    /* The snapshot comes first: making room runs work, which may write to the source. */
    const struct work kept = model_work_keep(work);

    if (next_ticket - oldest == QUEUE_DEPTH)
        run(find(oldest));

    const ticket id = next_ticket++;
    struct operation *operation = find(id);

    *operation = (struct operation){.id = id, .work = kept, .producer = producer};
    link_edge(operation, &operation->edges[0], first);
    link_edge(operation, &operation->edges[1], second);
    if (operation->unmet == 0)
        release(operation);
    return id;
}

ticket model_join(ticket a, ticket b)
{
    if (model_finished(a))
        return b;
    if (model_finished(b) || a == b)
        return a;
    return add(&(struct work){.kind = WORK_JOIN}, a, b, 0);
}

ticket model_enqueue_hold(ticket after)
{
    const ticket id = add(&(struct work){.kind = WORK_SET}, after, 0, 0);

    find(id)->is_hold = has_holds = true;
    return id;
}

ticket model_enqueue(const struct work *work, ticket after, ticket producer)
{
    /* Here a dependent overtakes its producer only, never what the producer comes after. */
    if (!model_finished(producer))
        after =
            model_join(after, model_join(find(producer)->edges[0].after, find(producer)->producer));

    if (work->kind == WORK_HOST)
        model_host_function_queued();

    const ticket id = add(work, after, 0, producer);

    /* Timing a program must not change the order that its seed gives. */
    if (work->kind == WORK_RECORD)
        return id;
    while (model_schedule == SCHEDULE_RANDOM && !has_holds && ready_count > 0 && model_draw(4) == 0)
        run(draw_ready());
    return id;
}
