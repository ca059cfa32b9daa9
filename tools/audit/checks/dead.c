/*
 * `dead`: an operation touches a tensor that was released. A node keeps the tensor that it was
 * captured with, so it makes no difference whether another tensor has those bytes by now.
 *
 * These are not findings:
 * - a tensor of a private pool, while the pool's memory lasts;
 * - a tensor that the same Python calls made again, with the same address and size;
 * - memory that cuMemMap maps again, or in format 1 any block that is there again;
 * - an address that a kernel found in memory, if a live tensor has it or the kernel was skipped;
 * - a load that runs a little past its own tensor, or into the allocator's rounding;
 * - a direct operation on a PyTorch tensor that was just released, if none has been made since.
 */
#include "tensor_scan.h"

/* A framework rounds each tensor's size up to this, and a kernel may read into the rest. */
enum { FRAMEWORK_GRANULE = 512 };

/* These are reported after the walk, because `stale` may have a better account of the tensor. */
struct dead_use {
    struct operation operation;
    enum role role;
    const struct tensor *tensor, *successor; /* the second has its bytes now, or is NULL */
    struct shared shared;
    uint64_t noted; /* its doubts */
    bool of_graph;  /* a graph had used the tensor by then */
};

static bool is_in_rounding(const struct tensor_scan *scan, const struct tensor_use *use)
{
    const uint64_t granule = use->span.low - use->span.low % FRAMEWORK_GRANULE;
    return tensor_at(&scan->walk.tensors, granule) != use->tensor;
}

/*
 * A private pool keeps what its graphs release, for those graphs to use. So only a tensor of the
 * ordinary pool can be dead, unless its segment has gone too.
 */
static const struct tensor *dead_framework_tensor(const struct tensor_scan *scan,
                                                  const struct tensor_use *use)
{
    const struct tensor *tensor = use->given ? use->given : use->tensor;
    if (tensor->source != TENSOR_OF_FRAMEWORK || tensor->pool || is_live(tensor))
        return NULL;
    const bool is_node = scan->walk.operation.node;
    const bool outlived = is_node && tensor->released.line > capture_start(scan);
    const bool certain = !use->guessed && (use->access->exact || lies_within(use->access, tensor));
    if (use->given && outlived)
        return certain || use->guessed ? tensor : NULL;

    /* Old addresses turn up in arguments and at the edges of accesses, so ask for more. */
    const bool starts_there = use->access->extent.address >= tensor->span.low &&
                              (use->tensor != tensor || !is_in_rounding(scan, use));
    if (!certain || !starts_there)
        return NULL;
    if (!use->given)
        return outlived ? tensor : NULL;
    /* A temporary may be dropped just before its kernel is issued. Nothing can take it between. */
    return is_node || scan->last_made_line > tensor->released.line ? tensor : NULL;
}

/* Whether the program can count on getting the same address again. */
static bool has_fixed_address(const struct process *process, const struct tensor *block)
{
    /* Format 1 does not say which blocks are mapped. */
    return block->source == TENSOR_MAPPED || block->source == TENSOR_OF_GRAPH ||
           (block->source == TENSOR_OF_DRIVER && process->format == 1);
}

/* Whether a skipped direct kernel touched the block when it was traced with the same pointers. */
static bool touched_when_traced(const struct tensor_scan *scan, const struct tensor *block)
{
    const struct observed *traced = stand_in_for(scan->audit, scan->walk.operation);
    for (const struct touch *touch = traced ? traced->touches : NULL; touch;
         touch = touch->next, scan->audit->cost++)
        if (extent_bytes_in(touch->extent, block->span.low, block->span.high))
            return true;
    return false;
}

static const struct tensor *dead_block(const struct tensor_scan *scan, const struct tensor_use *use)
{
    const struct tensor *block = use->tensor->source == TENSOR_OF_FRAMEWORK
                                     ? block_at(&scan->walk.tensors, use->span.low)
                                     : use->tensor;
    if (scan->walk.operation.node) {
        /* An allocation node's address is known before any launch has allocated it. */
        const struct tensor *given = use->tensor->source == TENSOR_OF_GRAPH ? NULL : use->given;
        if (given && given->source != TENSOR_OF_FRAMEWORK && !is_live(given) &&
            !has_fixed_address(scan->audit->process, given))
            return given;
        return block && !is_live(block) ? block : NULL;
    }
    if (!block || is_live(block) || block->space != SPACE_DEVICE)
        return NULL;
    if (!use->access->exact && !touched_when_traced(scan, block))
        return NULL;
    /* The driver may put a module's variables where cudaFree() made room, and a copy may go there.
     */
    const bool is_argument = use->given && scan->walk.task->kind == TASK_KERNEL;
    return block->released.operation.op ||
                   (is_argument && !has_unrecorded_work(scan->audit->process, scan->line))
               ? block
               : NULL;
}

static bool has_same_bytes(const struct dead_use *dead)
{
    return dead->successor && dead->successor->span.low == dead->tensor->span.low &&
           dead->successor->span.high == dead->tensor->span.high;
}

/*
 * Whether the same code has made the tensor again, at the same address. torch.compile and others
 * compare addresses, and then rightly keep their graph.
 */
static bool was_made_again(const struct dead_use *dead)
{
    const uint32_t location = dead->tensor->made.location;
    return has_same_bytes(dead) && location && dead->successor->made.location == location;
}

static uint64_t doubts_about_use(const struct tensor_use *use, const struct dead_use *dead)
{
    const struct tensor *old = dead->tensor;
    /* Only Python's source locations have callers. In C, one helper may allocate everything. */
    return NOTED(RESTS_ON_GUESS, use->guessed) |
           NOTED(RESTS_ON_PAGES, !use->access->exact && !lies_within(use->access, old)) |
           NOTED(REGISTERED_AGAIN, has_same_bytes(dead) && old->space == SPACE_PINNED) |
           NOTED(ALLOCATED_AGAIN, was_made_again(dead));
}

static void note_dead_use(struct tensor_scan *scan, struct dead_use dead)
{
    struct dead_use *last =
        scan->dead_uses.count ? &scan->dead_uses.items[scan->dead_uses.count - 1] : NULL;
    scan->audit->cost += 32;
    if (!last || !same_operation(last->operation, dead.operation) || last->tensor != dead.tensor ||
        last->role != dead.role || last->noted != dead.noted) {
        APPEND(scan->dead_uses, dead);
        return;
    }
    last->shared.bytes += dead.shared.bytes;
    if (dead.shared.address < last->shared.address)
        last->shared.address = dead.shared.address;
}

void visit_for_dead(struct tensor_scan *scan)
{
    const struct operation operation = scan->walk.operation;
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        /* A skipped kernel may have found another address in memory this time. */
        if (!use->given && scan->walk.evidence != EVIDENCE_TRACED)
            continue;
        const struct tensor *tensor = dead_framework_tensor(scan, use);
        tensor = tensor ? tensor : dead_block(scan, use);
        /* A free in a stream that may come later is `unordered`. */
        if (!tensor ||
            (tensor->released.operation.op &&
             !ordered_before(scan->audit->process, tensor->released.operation, operation)))
            continue;
        const bool reused = use->tensor->number > tensor->number && is_live(use->tensor) &&
                            !use->tensor->is_segment && use->given == tensor;
        struct dead_use dead = {operation, use->access->role, tensor,
                                .successor = reused ? use->tensor : NULL};
        dead.shared = bytes_used_in(scan, use, tensor->span);
        dead.noted = doubts_about_use(use, &dead);
        if (!dead.shared.bytes || (tensor->source == TENSOR_OF_FRAMEWORK && was_made_again(&dead)))
            continue;
        dead.shared.bytes = use->access->exact ? dead.shared.bytes : 0;
        struct tensor_state *state = state_of(scan, tensor);
        dead.of_graph = operation.node || state->used_by_graph;
        if (operation.node) {
            state->dead_launches += state->last_dead_launch != operation.op;
            state->last_dead_launch = operation.op;
        }
        note_dead_use(scan, dead);
    }
}

static void add_release(struct finding *finding, const struct tensor *tensor)
{
    const struct tensor_moment released = tensor->released;
    if (released.operation.op) {
        finding_add_participant(finding, released.operation, ROLE_FREES);
        return;
    }
    finding->participants[finding->participant_count++] = (struct participant){
        .role = ROLE_FREES,
        .kind = TASK_FREE,
        .name = tensor->source == TENSOR_OF_FRAMEWORK ? "release" : "free",
        .location = finding->process->texts.items[released.location],
        .callers = callers_of(finding->process, released.location),
    };
}

void finish_dead(struct tensor_scan *scan)
{
    struct audit *audit = scan->audit;
    for (size_t i = 0; i < scan->dead_uses.count; i++) {
        const struct dead_use *dead = &scan->dead_uses.items[i];
        const struct tensor_state *state = state_of(scan, dead->tensor);
        if (dead->of_graph && state->replaced)
            continue;
        const bool may_be_replaced =
            audit->unfinished && dead->of_graph && (state->suspected || may_become_stale(state));
        const struct suspicion suspicion = {
            .kind = FINDING_DEAD, .noted = dead->noted | NOTED(LOOKS_AHEAD, may_be_replaced)};
        const char *doubt = doubt_about(audit, &suspicion);
        const struct occurrence occurrence = {
            .kind = FINDING_DEAD,
            .operation = dead->operation,
            .other = audit->text_keys[dead->tensor->released.location]};
        struct finding *finding = record_finding(audit, occurrence, doubt);
        if (!finding)
            continue;
        finding->bytes = doubt ? 0 : dead->shared.bytes;
        finding->address = dead->shared.address;
        finding_add_participant(finding, dead->operation, dead->role);
        add_release(finding, dead->tensor);
        finding->tensors[0] = dead->tensor;
        finding->tensors[1] = dead->successor;
    }
}
