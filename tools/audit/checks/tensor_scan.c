/*
 * Walks through the work for the checks on tensors.
 *
 * A launch that was skipped is one line of the recording, however many nodes it has. To keep the
 * cost in proportion to the recording, the walk leaves such a launch out while it is ahead of its
 * allowance. The checks then conclude nothing across that launch. A launch that may show something
 * new has a larger allowance than one that repeats the last. `stale` needs several launches in a
 * row, so the walk saves up before it takes repeated launches again.
 */
#include "tensor_scan.h"

#include <stdlib.h>

enum {
    USE_COST = 12,
    MOST_TENSORS_IN_ACCESS = 256,
    STRETCHES = 16,          /* of repeated launches, into which the allowance is divided */
    MOST_OVERRUN_BYTES = 128 /* that a wide load may take from beyond its tensor */
};

struct graph_visits {
    uint32_t releases; /* as they were counted at the last launch that was not left out */
    bool follows_pointers;
};

struct scanner {
    struct tensor_scan scan;
    struct graph_visits *graphs;         /* by a graph's index */
    uint32_t releases;                   /* of tensors that a graph uses, other than by a graph */
    struct hash_table pointer_followers; /* by name: kernels that found an address in memory */
    uint64_t first_cost, share;          /* of the budget */
    bool saving_up;                      /* the last repeated launch was left out */
};

bool is_plain_device_tensor(const struct tensor *tensor)
{
    return tensor->space == SPACE_DEVICE && !tensor->is_segment &&
           tensor->source != TENSOR_MANAGED && tensor->source != TENSOR_MAPPED;
}

static const struct submission *submission_at_hand(const struct tensor_scan *scan)
{
    return scan->audit->process->submissions.items[scan->walk.operation.op];
}

uint32_t capture_start(const struct tensor_scan *scan)
{
    const struct graph *graph = submission_at_hand(scan)->graph;
    return graph && graph->capture ? scan->audit->process->captures.items[graph->capture].begun
                                   : scan->walk.set_line;
}

static void on_tensor(void *context, const struct tensor *tensor)
{
    struct scanner *scanner = context;
    struct tensor_scan *scan = &scanner->scan;
    if (is_live(tensor)) {
        struct tensor_state *state = slab_take(&scan->audit->slab, sizeof *state);
        state->made = scan->walk.time + 1;
        APPEND(scan->states, state);
        APPEND(scan->audit->tensors, tensor);
        scan->last_made_line = tensor->made.line;
        return;
    }
    scanner->releases += state_of(scan, tensor)->used_by_graph && !tensor->released.operation.node;
    stale_tensor_released(scan, tensor);
}

/* ---- From accesses to uses */

static const struct tensor *tensor_given(struct tensor_scan *scan, struct tensor_piece piece)
{
    if (state_of(scan, piece.tensor)->given == scan->walk.time)
        return piece.tensor;
    const struct pointers pointers = scan->walk.pointers;
    const struct tensor *given = NULL;
    scan->audit->cost += pointers.count / 4;
    for (size_t i = 0; i < pointers.count; i++) {
        const struct tensor *tensor = pointers.items[i].tensor;
        /* A tensor's span still covers bytes that a later one took from it before the node's time.
         */
        if (tensor && !tensor->is_segment && spans_meet(tensor->span, piece.span) &&
            (!given || tensor->number > given->number))
            given = tensor;
    }
    const bool there_when_set = piece.tensor->made.line < scan->walk.set_line;
    return there_when_set ? NULL : given;
}

/* A vector load may run a little past its tensor's end. The kernel throws those bytes away. */
static bool is_overrun(const struct tensor_use *use)
{
    const struct tensor *tensor = use->given ? use->given : use->tensor;
    const uint64_t bytes = use->span.high - use->span.low;
    return !may_write(use) && use->access->extent.address < tensor->span.low &&
           bytes <= MOST_OVERRUN_BYTES && bytes < size_of(tensor);
}

static void split_access(struct tensor_scan *scan, const struct memory_access *access, bool guessed)
{
    const struct task *task = scan->walk.task;
    /* The host's allocator may have taken over an address that CUDA gave up. */
    if (task->kind == TASK_COPY &&
        (access->role == ROLE_READS ? task->from_space : task->to_space) == SPACE_PAGEABLE)
        return;
    const uint64_t end = extent_end(access->extent);
    uint64_t at = access->extent.address;
    for (int count = 0; at < end; count++) {
        const struct tensor_piece piece = tensor_piece_in(&scan->walk.tensors, at, end);
        scan->audit->cost += USE_COST;
        if (!piece.tensor)
            return;
        if (count == MOST_TENSORS_IN_ACCESS) {
            scan->last_unknown = scan->walk.time;
            return;
        }
        at = piece.span.high;
        const struct tensor_use use = {access, piece.span, piece.tensor, tensor_given(scan, piece),
                                       guessed};
        if (extent_bytes_in(access->extent, piece.span.low, piece.span.high) && !is_overrun(&use))
            HEAP_APPEND(scan->uses, use);
    }
}

static void find_uses(struct tensor_scan *scan)
{
    const struct walk *walk = &scan->walk;
    const bool all_known =
        walk->evidence == EVIDENCE_TRACED &&
        (walk->task->kind != TASK_KERNEL || walk->observed->tracing == FULLY_TRACED);
    for (size_t i = 0; i < walk->pointers.count; i++) {
        if (!walk->pointers.items[i].tensor)
            continue;
        struct tensor_state *state = state_of(scan, walk->pointers.items[i].tensor);
        state->given = walk->time;
        state->maybe_written = all_known ? state->maybe_written : walk->time;
        state->used_by_graph |= walk->operation.node && !all_known;
    }
    scan->uses.count = 0;
    for (size_t i = 0; i < walk->accesses.count; i++)
        split_access(scan, &walk->accesses.items[i], i >= walk->first_guess);
}

/*
 * A kernel that finds addresses in memory may find others each time. So once it has done that,
 * nothing is known of a run of it that was not traced.
 */
static void note_unknown_accesses(struct scanner *scanner)
{
    struct tensor_scan *scan = &scanner->scan;
    const struct walk *walk = &scan->walk;
    bool follows_pointers = false;
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        state_of(scan, use->tensor)->used_by_graph |= walk->operation.node != 0;
        follows_pointers |= !use->given && use->access->exact && is_live(use->tensor) &&
                            !use->tensor->is_segment && !use->tensor->pool;
    }
    if (walk->task->kind != TASK_KERNEL && walk->task->kind != TASK_OPAQUE)
        return;
    if (walk->task->kind == TASK_OPAQUE && !walk->operation.node)
        scan->last_gap = walk->time;
    if (follows_pointers)
        table_put_number(&scanner->pointer_followers, walk->task->name, 1);
    follows_pointers = audit_table_get(&scanner->pointer_followers, walk->task->name);
    const bool unforeseeable = follows_pointers || !walk->task->arguments;
    if (unforeseeable && walk->operation.node)
        scanner->graphs[submission_at_hand(scan)->graph->index].follows_pointers = true;
    if (unforeseeable &&
        (walk->evidence != EVIDENCE_TRACED || walk->observed->tracing != FULLY_TRACED))
        scan->last_unknown = walk->time;
}

/* ---- The walk */

static bool leaves_launch_out(struct scanner *scanner)
{
    struct tensor_scan *scan = &scanner->scan;
    const struct submission *launch = submission_at_hand(scan);
    struct graph_visits *visits = &scanner->graphs[launch->graph->index];
    const uint64_t spent = scan->audit->cost - scanner->first_cost, eighth = scanner->share / 8;
    const bool may_be_new = !is_repeat(launch) || visits->releases != scanner->releases;
    /* The allowance grows with the line, so that late launches have their turn too. */
    const struct process *process = scan->audit->process;
    const uint64_t earned = eighth / (process->lines + 1) * (launch->line - process->first_line);
    if (!may_be_new)
        scanner->saving_up =
            spent + (scanner->saving_up ? eighth / STRETCHES : 0) > eighth + earned;
    if (may_be_new ? spent <= 3 * eighth + 2 * earned : !scanner->saving_up) {
        visits->releases = scanner->releases;
        return false;
    }
    scan->audit->launches_left_out++;
    scan->last_left_out = scan->walk.time;
    if (may_be_new || visits->follows_pointers)
        scan->last_unknown = scan->walk.time;
    walk_skip_launch(&scan->walk);
    return true;
}

void check_tensors(struct audit *audit)
{
    struct scanner scanner = {
        .scan = {.audit = audit},
        .graphs = allocate(audit->process->graphs.count, sizeof *scanner.graphs),
        .first_cost = audit->cost,
        .share = audit->limit - audit->cost - order_cost(audit->process),
    };
    struct tensor_scan *scan = &scanner.scan;
    struct walk *walk = &scan->walk;
    *walk = (struct walk){.process = audit->process, .on_tensor = on_tensor, .context = &scanner};
    while (walk_next(walk) && spend_budget(audit, walk->cost)) {
        walk->cost = 0;
        scan->line = submission_at_hand(scan)->line;
        if (audit->unfinished && scan->line >= audit->unsettled_line)
            break;
        if (walk->starts_launch && leaves_launch_out(&scanner))
            continue;
        find_uses(scan);
        note_unknown_accesses(&scanner);
        visit_for_dead(scan);
        visit_for_overwritten(scan);
        visit_for_uninitialised(scan);
        visit_for_stale(scan);
    }
    finish_stale(scan);
    finish_dead(scan);
    walk_end(walk);
    free(scan->uses.items);
}
