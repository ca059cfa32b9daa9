/* Which calls a bundle is extracted from, and which of their nodes. */
#include "extraction.h"

#include "audit/recording/names.h"

#include <assert.h>
#include <string.h>

void cannot_bundle(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *reason = text_of_list(format, arguments);
    va_end(arguments);
    die("cannot bundle this: %s. Nothing was written. `wrongrows audit --record FILE -- COMMAND` "
        "saves the audit's recording, which you can send instead",
        reason);
}

void require_small(uint64_t bytes)
{
    if (bytes > (uint64_t)MAX_BUNDLE_GIB << 30)
        cannot_bundle("it would hold %.1f GiB, and the limit is %d GiB", (double)bytes / (1 << 30),
                      MAX_BUNDLE_GIB);
}

struct spans side_memory(const struct side *side, unsigned parts)
{
    struct address_map set = {0};
    for (uint32_t node = 1; node <= side->launch.graph->node_count; node++)
        if (side->parts[node] & parts)
            add_spans(&set, footprint(&side->launch, node, ANY_USE));
    return take_spans(&set);
}

struct spans kept_memory(const struct extraction *extraction)
{
    struct spans spans = {0};
    for (size_t i = 0; i < extraction->side_count; i++)
        spans = spans_union(spans, side_memory(&extraction->sides[i], KEPT));
    return spans;
}

bool has_fix(const struct extraction *extraction)
{
    return extraction->shape != WHOLE_LAUNCH && extraction->shape != ONE_OPERATION;
}

void extraction_free(struct extraction *extraction)
{
    for (size_t i = 0; i < extraction->side_count; i++) {
        map_clear(&extraction->sides[i].launch.memory);
        map_clear(&extraction->sides[i].before);
        map_clear(&extraction->sides[i].after);
    }
}

/* What the node is, if it cannot be saved; or NULL. */
static const char *obstacle(const struct launch *launch, uint32_t node)
{
    const struct task *task = launch_task(launch, node);
    const char *name = launch->process->texts.items[task->name];
    const int pageable_ends =
        (task->to_space == SPACE_PAGEABLE) + (task->from_space == SPACE_PAGEABLE);
    if (task->kind == TASK_OPAQUE)
        return printable(name);
    if (task->kind == TASK_HOST)
        return "a host function";
    if (task->kind == TASK_ALLOC || task->kind == TASK_FREE)
        return launch->direct ? "an allocation or a free" : "a node that allocates or frees";
    if (task->kind == TASK_COPY && pageable_ends > (launch->direct ? 1 : 0))
        return "a copy of pageable memory";
    if (launch->process->submissions.items[launch->op]->batch)
        return "a copy in a batch";
    if (task->kind == TASK_KERNEL && is_collective(name))
        return text_of("a collective, %s", printable(short_name(name)));
    return task->kind == TASK_KERNEL && !task->arguments ? "a kernel with unknown arguments" : NULL;
}

/* Why its nodes cannot be saved, or NULL. */
static const char *first_obstacle(const struct side *side)
{
    const struct launch *launch = &side->launch;
    if (launch->process->on_model)
        return "the program ran on the CPU model, which has no machine code to save";
    for (uint32_t node = 1; node <= launch->graph->node_count; node++) {
        const char *what = side->parts[node] ? obstacle(launch, node) : NULL;
        if (what && launch->direct)
            return text_of("one of its operations is %s", what);
        if (what)
            return text_of("node %u of graph %u%s is %s", node, launch->graph->number,
                           side->parts[node] == LEADS_UP ? ", which leads up to the finding," : "",
                           what);
    }
    return NULL;
}

struct extraction select_whole(struct launch launch)
{
    struct side side = {.launch = launch,
                        .parts = allocate(launch.graph->node_count + 1, sizeof *side.parts)};
    for (uint32_t node = 1; node <= launch.graph->node_count; node++)
        side.parts[node] = KEPT;
    if (first_obstacle(&side))
        cannot_bundle("%s", first_obstacle(&side));
    if (!side_memory(&side, KEPT).count)
        cannot_bundle("graph %u touches no memory", launch.graph->number);
    return (struct extraction){.shape = WHOLE_LAUNCH, .sides = {side}, .side_count = 1};
}

/* A programmatic dependent may be several nodes after its producer. Those between are kept too. */
static void keep_between(struct side *side, const bool *is_ancestor)
{
    const struct graph *graph = side->launch.graph;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        for (size_t e = 0; is_ancestor[number] && e < node->edges.count; e++)
            if (side->parts[node->edges.items[e].from] == KEPT)
                side->parts[number] = KEPT;
    }
}

/* By node: whether a path of edges leads from it to a kept node. */
static const bool *ancestors_of_kept(const struct side *side)
{
    const struct graph *graph = side->launch.graph;
    bool *is_ancestor = allocate(graph->node_count + 1, sizeof *is_ancestor);
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t number = graph->sorted[i];
        const struct node *node = &graph->nodes.items[number];
        if (side->parts[number] == KEPT || is_ancestor[number])
            for (size_t e = 0; e < node->edges.count; e++)
                is_ancestor[node->edges.items[e].from] = true;
    }
    return is_ancestor;
}

/*
 * Keeps the finding's nodes, and finds those that lead up to them.
 *
 * A snapshot has the memory from before the whole launch, and the bundle needs it from just before
 * the kept nodes. So some of their ancestors must run first, but only those whose writes reach
 * them. This walks the graph backwards with the set of bytes that are needed. An ancestor that
 * writes a needed byte leads up, and all that it touches is then needed too.
 *
 * Take the chain 1: B = f(A), 2: X = g(Y), 3: C = h(B), and a kept node 4 that reads C. Node 3
 * writes C, so it leads up, and B is needed. Node 2 is left out. Node 1 writes B, so it leads up.
 */
static void choose_parts(struct side *side, uint32_t earlier, uint32_t later)
{
    const struct launch *launch = &side->launch;
    const struct graph *graph = launch->graph;
    assert(earlier >= 1 && earlier <= graph->node_count);
    assert(later >= 1 && later <= graph->node_count);
    side->parts = allocate(graph->node_count + 1, sizeof *side->parts);
    side->parts[earlier] = side->parts[later] = KEPT;
    const bool *is_ancestor = ancestors_of_kept(side);
    keep_between(side, is_ancestor);
    struct address_map needed = {0};
    add_spans(&needed, side_memory(side, KEPT));
    for (uint32_t i = graph->node_count; i-- > 0;) {
        const uint32_t node = graph->sorted[i];
        if (!is_ancestor[node] || side->parts[node] == KEPT)
            continue;
        const enum task_kind kind = launch_task(launch, node)->kind;
        const bool may_write_anything = kind == TASK_HOST || kind == TASK_OPAQUE;
        if (may_write_anything || spans_meet(footprint(launch, node, MAY_CHANGE), &needed)) {
            side->parts[node] = LEADS_UP;
            add_spans(&needed, footprint(launch, node, ANY_USE));
        }
    }
    map_clear(&needed);
}

static struct side side_of(const struct process *process, struct operation earlier,
                           struct operation later)
{
    struct side side = {.launch = launch_at(process, earlier.op)};
    const bool direct = side.launch.direct;
    choose_parts(&side, direct ? 1 : earlier.node, direct ? 1 : later.node);
    return side;
}

static const struct reported *without_folders(const struct reported *reported)
{
    struct reported *copy = allocate(1, sizeof *copy);
    *copy = *reported;
    for (size_t i = 0; i < copy->finding.participant_count; i++) {
        struct participant *participant = &copy->finding.participants[i];
        participant->location = without_folder(participant->location);
        participant->callers.count = 0;
    }
    return copy;
}

static struct extraction extraction_of(const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    const bool is_early =
        finding->kind == FINDING_EARLY_LOAD || finding->kind == FINDING_EARLY_STORE;
    const struct operation first = finding->participants[0].operation,
                           last = finding->participants[finding->participant_count - 1].operation;
    const bool swapped = is_early || operation_key(first) > operation_key(last);
    const struct operation earlier = swapped ? last : first, later = swapped ? first : last;
    const bool one_call = earlier.op == later.op;
    struct extraction extraction = {.shape = same_operation(earlier, later) ? ONE_OPERATION
                                             : is_early                     ? EARLY_START
                                             : one_call                     ? BRANCHES
                                                                            : STREAMS,
                                    .reported = without_folders(reported),
                                    .side_count = one_call ? 1 : 2,
                                    .earlier = earlier.node ? earlier.node : 1,
                                    .later = later.node ? later.node : 1};
    extraction.sides[0] = side_of(finding->process, earlier, one_call ? later : earlier);
    if (!one_call)
        extraction.sides[1] = side_of(finding->process, later, later);
    return extraction;
}

/* Why a replayer cannot show this sort of finding, or NULL. */
static const char *why_not_replayed(const struct finding *finding)
{
    if (finding->kind != FINDING_UNORDERED && finding->kind != FINDING_BLOCKS &&
        finding->kind != FINDING_EARLY_LOAD && finding->kind != FINDING_EARLY_STORE)
        return "a bundle shows only a race on the GPU: unordered, blocks, early-load or "
               "early-store";
    for (size_t i = 0; i < finding->participant_count; i++) {
        const struct operation operation = finding->participants[i].operation;
        if (!operation.op || !task_of(finding->process, operation))
            return "one side of it is no kernel, copy or memset";
    }
    return NULL;
}

static bool is_traced(const struct extraction *extraction)
{
    bool traced = true;
    for (size_t i = 0; i < extraction->side_count; i++) {
        const struct launch *launch = &extraction->sides[i].launch;
        const struct submission *call = launch->process->submissions.items[launch->op];
        traced &= call->kernels_traced == call->kernels;
    }
    return traced;
}

/* Adds it if it can be extracted. Otherwise it sets *refusal, unless that is set. */
static void offer(struct choices *choices, const struct reported *reported, const char **refusal)
{
    enum { MOST_CHOICES = 3 }; /* each costs a run of the command */
    if (choices->count == MOST_CHOICES)
        return;
    struct extraction extraction = {0};
    const char *reason = why_not_replayed(&reported->finding);
    if (!reason)
        extraction = extraction_of(reported);
    for (size_t i = 0; !reason && i < extraction.side_count; i++)
        reason = first_obstacle(&extraction.sides[i]);
    if (!reason && is_traced(&extraction)) /* otherwise the saving run tells */
        require_small(spans_size(spans_rounded(kept_memory(&extraction), SPAN_PAGE)));
    extraction_free(&extraction);
    if (!reason)
        APPEND(*choices, extraction);
    else if (!*refusal)
        *refusal = reason;
}

/*
 * The same finding, at a race from the middle of the run; or NULL. The first race is often in a
 * warm-up, whose data may be the same in either order.
 */
static const struct reported *later_race(const struct reported *reported)
{
    const struct finding *finding = &reported->finding;
    if (finding->kind != FINDING_UNORDERED || finding->races.count < 2)
        return NULL;
    const struct race race = finding->races.items[finding->races.count / 2];
    const struct participant *first = &finding->participants[0], *last = first + 1;
    if (race.later.op <= last->operation.op)
        return NULL;
    const struct participant earlier = participant_of(race.process, race.earlier, ROLE_RUNS);
    const bool as_before = same_site(&earlier, first);
    struct reported *again = allocate(1, sizeof *again);
    *again = *reported;
    again->finding.process = race.process;
    again->finding.participants[0] =
        participant_of(race.process, race.earlier, (as_before ? first : last)->role);
    again->finding.participants[1] =
        participant_of(race.process, race.later, (as_before ? last : first)->role);
    return again;
}

/* A kernel that gets the wrong input shows the harm better than two writes do. */
static bool has_kernel_that_reads(const struct finding *finding)
{
    for (size_t i = 0; i < finding->participant_count; i++)
        if (finding->participants[i].kind == TASK_KERNEL &&
            finding->participants[i].role == ROLE_READS)
            return true;
    return false;
}

/* The finding and those merged into it are one mistake, so any that is as certain can show it. */
static struct choices choices_for(const struct reported *reported)
{
    LIST_OF(const struct reported *) parts = {0};
    APPEND(parts, reported);
    for (size_t i = 0; i < reported->merged.count; i++) {
        const struct reported *merged = reported->merged.items[i];
        if (merged->finding.level == reported->finding.level && !merged->also_needs)
            APPEND(parts, merged);
    }
    struct choices choices = {0};
    const char *refusal = NULL;
    for (int reads = true; reads >= false; reads--) {
        for (size_t i = 0; i < parts.count; i++) {
            if (has_kernel_that_reads(&parts.items[i]->finding) != reads)
                continue;
            const struct reported *again = later_race(parts.items[i]);
            offer(&choices, parts.items[i], &refusal);
            if (again)
                offer(&choices, again, &refusal);
        }
    }
    if (!choices.count)
        cannot_bundle("finding %zu (%s): %s", reported->number, kind_word(reported->finding.kind),
                      refusal);
    return choices;
}

static const struct reported *first_error(const struct report *report)
{
    for (size_t i = 0; i < report->findings.count; i++)
        if (is_shown_error(&report->findings.items[i]))
            return &report->findings.items[i];
    if (report_exit_code(report) == EXIT_ERROR)
        die("nothing was audited, or data was lost, so there is no finding to bundle");
    if (report->possible)
        die("the audit found no error, so there is nothing to bundle unless --finding N asks for "
            "a finding that is only possible");
    die("the audit found nothing, so there is no finding to bundle. --graph N saves a whole "
        "launch");
}

struct choices select_finding(const struct report *report, long number)
{
    if ((size_t)number > report->findings.count)
        die("there is no finding %ld: the audit made %s", number,
            counted((long)report->findings.count, "finding"));
    return choices_for(number ? &report->findings.items[number - 1] : first_error(report));
}
