/* The words and sentences that every format of the report shares. */
#include "audit/recording/names.h"
#include "excerpt.h"
#include "report.h"

#include <inttypes.h>
#include <string.h>

const char *kind_word(enum finding_kind kind)
{
    return (const char *const[]){FINDING_WORDS}[kind];
}

const char *level_word(enum level level)
{
    return (const char *const[]){LEVEL_WORDS}[level];
}

const char *role_word(enum role role)
{
    return (const char *const[]){ROLE_WORDS}[role];
}

const char *size_text(uint64_t bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; unit < LENGTH(units) && bytes && bytes % 1024 == 0; unit++)
        bytes /= 1024;
    return unit ? text_of("%" PRIu64 " %s", bytes, units[unit - 1]) : counted((long)bytes, "byte");
}

const char *file_and_line(const char *location)
{
    const char *slash = strrchr(location, '/');
    return slash ? slash + 1 : location;
}

static const char *noun_for(const struct participant *participant)
{
    switch (participant->kind) {
    case TASK_KERNEL:
        return "a kernel";
    case TASK_COPY:
        return "a copy";
    case TASK_MEMSET:
        return "a memset";
    case TASK_ALLOC:
        return "an allocation";
    case TASK_FREE:
        return "a free";
    case TASK_HOST:
        return "a host function";
    default:
        return "an operation";
    }
}

const char *participant_action(const struct participant *participant)
{
    static const char *const verbs[] = {[ROLE_READS] = "read by",
                                        [ROLE_WRITES] = "written by",
                                        [ROLE_UPDATES] = "updated atomically by",
                                        [ROLE_MAY_TOUCH] = "perhaps used by",
                                        [ROLE_FREES] = "freed by",
                                        [ROLE_ALLOCATES] = "allocated by",
                                        [ROLE_RUNS] = "in"};
    const bool is_launch = participant->graph && !participant->operation.node;
    const char *name = short_name(participant->name);
    if (is_launch)
        name = text_of("a launch of graph %u", participant->graph);
    else if (participant->kind == TASK_HOST && !participant->operation.op)
        name = "the host";
    else if (participant->kind != TASK_KERNEL && participant->kind != TASK_OPAQUE)
        name = noun_for(participant);
    return text_of("%s %s", verbs[participant->role], name);
}

static const char *stream_name(const struct process *process, uint32_t stream, const char *legacy)
{
    return process->streams.items[stream].kind == STREAM_LEGACY ? legacy
                                                                : text_of("stream %u", stream);
}

const char *stream_title(const struct process *process, uint32_t stream)
{
    return stream_name(process, stream, "the legacy stream");
}

const char *participant_position(const struct process *process,
                                 const struct participant *participant)
{
    if (participant->graph && participant->operation.node)
        return text_of("graph %u, node %u", participant->graph, participant->operation.node);
    if (!participant->operation.op)
        return "";
    const uint32_t stream = process->submissions.items[participant->operation.op]->stream;
    return stream_name(process, stream, "legacy stream");
}

const char *origin_verb(const struct participant *participant)
{
    if (participant->kind == TASK_HOST && !participant->operation.op)
        return "at";
    return participant->operation.node ? "captured at" : "called at";
}

const char *participant_origin(const struct participant *participant)
{
    return *participant->location
               ? text_of("%s %s", origin_verb(participant), short_location(participant->location))
               : "";
}

struct surroundings surroundings_of(const struct process *process,
                                    const struct participant *participant)
{
    const struct operation operation = participant->operation;
    if (!operation.op)
        return (struct surroundings){0};
    const struct task *task = task_of(process, operation);
    const struct labels labels = labels_of(process, operation);
    return (struct surroundings){
        .test = labels.test,
        .range = labels.range,
        .launch_range =
            operation.node ? process->submissions.items[operation.op]->labels.range : NULL,
        .definition = task && task->kind == TASK_KERNEL ? definition_of(process, task->name) : 0};
}

static const char *both_nouns(const struct participant *a, const struct participant *b)
{
    if (a->kind != b->kind)
        return text_of("%s and %s", noun_for(a), noun_for(b));
    return a->kind == TASK_KERNEL ? "two kernels"
           : a->kind == TASK_COPY ? "two copies"
                                  : "two operations";
}

const char *message_for(const struct finding *finding)
{
    const struct participant *first = &finding->participants[0],
                             *second = &finding->participants[1];
    const char *bytes = finding->bytes ? size_text(finding->bytes) : "memory";
    switch (finding->kind) {
    case FINDING_UNORDERED:
        return text_of("nothing orders %s that share %s", both_nouns(first, second), bytes);
    case FINDING_BLOCKS:
        if (first->kind == TASK_COPY)
            return text_of("a copy's source and target share %s", bytes);
        return "two blocks of one launch touch the same bytes, and one writes them";
    case FINDING_EARLY_LOAD:
        return text_of("before its wait, a kernel loads %s that its producer writes", bytes);
    case FINDING_EARLY_STORE:
        return text_of("before its wait, a kernel stores to %s that its producer uses", bytes);
    case FINDING_ESCAPED:
        return text_of("%s ran at once during a capture, and is not in the graph", noun_for(first));
    case FINDING_HOST:
        if (first->role == ROLE_WRITES)
            return text_of("the host %s this copy's target without waiting for the copy",
                           second->role == ROLE_READS ? "read" : "wrote");
        return "the host overwrote this copy's source without waiting for the copy";
    case FINDING_OVERWRITTEN:
        return text_of(
            "a replay overwrites %s of a tensor that is not its own, and is still in use", bytes);
    case FINDING_STALE:
        return "replays read an old tensor, and nothing reads each step's new data";
    case FINDING_UNINITIALISED:
        return text_of("a kernel adds to %s that nothing has written since the allocation", bytes);
    default:
        return text_of("%s %s a tensor that was %s", first->graph ? "a replay" : noun_for(first),
                       role_word(first->role),
                       finding->tensors[0]->source == TENSOR_OF_FRAMEWORK ? "released" : "freed");
    }
}

const char *note_text(const struct note *note)
{
    static const char *const leads[] = {
        [NOTE_UNSEEN] = "not traced", [NOTE_UNFOLLOWED] = "unknown order", [NOTE_LOST] = "lost"};
    return text_of("%s: %s", leads[note->kind], note->text);
}

const char *tensor_title(const struct finding *finding, size_t index)
{
    if (finding->kind == FINDING_STALE)
        return index ? "the tensor with the new data" : "the old tensor";
    return index ? "the tensor that reuses its bytes" : "the tensor";
}

bool release_matters(const struct finding *finding, size_t index)
{
    return index == 0 && (finding->kind == FINDING_DEAD || finding->tensors[1]);
}

const char *merged_text(const struct reported *reported)
{
    const size_t waits = waits_to_show(reported).count;
    return text_of("the same %s %s",
                   waits > 1 ? "waits cure"
                   : waits   ? "wait cures"
                             : "fix cures",
                   counted((long)reported->merged.count,
                           reported->finding.kind == FINDING_DEAD ? "more use" : "more race"));
}

/* One line may run with several waiting streams, or in a capture. It is still one line to add. */
static const char *wait_key(const struct wait *wait)
{
    return text_of("%s\n%s", wait->before, wait->awaited);
}

struct waits waits_to_show(const struct reported *reported)
{
    struct waits shown = {0};
    struct strings locations = {0};
    for (size_t i = 0; !reported->advice.is_no_wait && i < reported->waits.count; i++) {
        const struct wait *wait = &reported->waits.items[i];
        if (wait->process == reported->finding.process &&
            add_once(&locations, wait_key(wait)) == shown.count)
            APPEND(shown, *wait);
    }
    return shown;
}

static const char *site_text(const char *site)
{
    if (source_line_of(site).path)
        return file_and_line(site);
    return *site ? short_name(site) : "the later operation";
}

const char *wait_text(const struct wait *wait)
{
    const char *before = site_text(wait->before);
    if (wait->waiter == WAITER_BRANCH)
        return text_of("before %s, its stream must wait for the stream of %s", before,
                       *wait->awaited ? site_text(wait->awaited) : "the earlier one");
    const char *legacy = "the legacy stream";
    return text_of("before %s, %s must wait for %s", before,
                   wait->waiter == WAITER_HOST ? "the host"
                                               : stream_name(wait->process, wait->stream, legacy),
                   stream_name(wait->process, wait->awaited_stream, legacy));
}
