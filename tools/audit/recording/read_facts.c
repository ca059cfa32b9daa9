/* The lines of a recording, each by its first word. */
#include "reader.h"
#include "reading.h"
#include "user_key.h"

#include <string.h>

static const char *take_kept_text(struct reading *reading)
{
    const char *text = take_text(&reading->fields);
    return memcpy(slab_take(&reading->slab, strlen(text) + 1), text, strlen(text) + 1);
}

static void take_next(struct reading *reading, const char *what, size_t next)
{
    take_number(&reading->fields, what, next, next);
}

static uint32_t take_stream(struct reading *reading)
{
    return take_defined(reading, "the stream", reading->process->streams.count);
}

void add_fact(struct reading *reading, struct fact fact)
{
    fact.line = reading->line;
    APPEND(reading->process->facts, fact);
}

void add_note(struct reading *reading, enum note_kind kind, const char *text)
{
    const uint64_t key = audit_key_with_text(kind, text);
    struct note *note = table_get(&reading->notes, key);
    if (!note) {
        note = slab_take(&reading->slab, sizeof *note);
        *note = (struct note){kind, text_copy(text, strlen(text)), 0};
        table_put(&reading->notes, key, note);
        APPEND(reading->recording->notes, note);
    }
    note->count++;
}

static void read_process(struct reading *reading)
{
    if (reading->recording->processes.count == MAX_PROCESSES)
        refuse(&reading->fields, "there are more processes than the limit of %d", MAX_PROCESSES);
    struct process *process = allocate(1, sizeof *process);
    process->on_model = TAKE_CHOICE(&reading->fields, "the backend", "gpu", "model");
    process->name = take_kept_text(reading);
    process->format = reading->format;
    process->first_line = reading->line;
    process->unfollowed = NEVER;
    APPEND(process->texts, "");
    APPEND(process->devices, "");
    APPEND(process->streams, (struct stream){0});
    APPEND(process->captures, (struct capture_span){0});
    APPEND(process->submissions, slab_take(&reading->slab, sizeof(struct submission)));
    APPEND(reading->recording->processes, process);
    reading->process = process;
    reading->tasks = reading->heeded = (struct hash_table){0};
    reading->labels = (struct labels){0};
    reading->graphs.count = reading->gaps.count = 0;
    reading->later_events = (struct hash_table){0};
    APPEND(reading->graphs, NULL);
}

static void read_rank(struct reading *reading)
{
    struct rank *rank = &reading->process->rank;
    if (rank->count)
        refuse(&reading->fields, "a process has one 'rank' line at most");
    rank->number = take_number(&reading->fields, "the rank", 0, UINT32_MAX - 1);
    rank->count =
        take_number(&reading->fields, "the number of ranks", rank->number + 1, UINT32_MAX);
}

static void read_device(struct reading *reading)
{
    take_next(reading, "the device", reading->process->devices.count);
    APPEND(reading->process->devices, take_kept_text(reading));
}

static void read_text(struct reading *reading)
{
    take_next(reading, "the text's number", reading->process->texts.count);
    APPEND(reading->process->texts, take_kept_text(reading));
}

static void read_stream(struct reading *reading)
{
    struct stream stream;
    take_next(reading, "the stream", reading->process->streams.count);
    stream.device = take_defined(reading, "the device", reading->process->devices.count);
    stream.kind = TAKE_CHOICE(&reading->fields, "the kind of stream", STREAM_WORDS);
    APPEND(reading->process->streams, stream);
}

static void add_memory(struct reading *reading, enum fact_kind kind, struct memory memory)
{
    memory.location = take_location(reading);
    add_fact(reading, (struct fact){.kind = kind, .number = reading->process->memories.count});
    APPEND(reading->process->memories, memory);
}

static void read_memory(struct reading *reading)
{
    enum { DEVICE, PINNED, MANAGED, MAPPED };
    const int kind =
        TAKE_CHOICE(&reading->fields, "the space", "device", "pinned", "managed", "mapped");
    const struct extent range = take_range(reading);
    add_memory(reading, FACT_MEMORY,
               (struct memory){range.address, range.width,
                               kind == PINNED ? SPACE_PINNED : SPACE_DEVICE, kind == MANAGED,
                               kind == MAPPED, 0});
}

static void read_freed(struct reading *reading)
{
    const uint64_t address = take_hexadecimal(&reading->fields, "the address");
    add_memory(reading, FACT_FREED, (struct memory){.address = address});
}

static void read_called(struct reading *reading)
{
    const uint32_t location =
        take_defined(reading, "the source location", reading->process->texts.count);
    /* Callers come first, so a chain of them always ends. */
    const uint32_t caller = take_defined(reading, "its caller", location ? location : 1);
    if (!reading->fields.problem)
        table_put_number(&reading->process->callers, location, caller);
}

static void read_from(struct reading *reading)
{
    struct process *process = reading->process;
    const uint32_t location = take_defined(reading, "the source location", process->texts.count);
    struct strings *callers = table_get(&process->caller_lists, location);
    if (!callers) {
        callers = slab_take(&reading->slab, sizeof *callers);
        table_put(&process->caller_lists, location, callers);
    }
    APPEND(*callers, take_kept_text(reading));
}

static void read_defined(struct reading *reading)
{
    struct process *process = reading->process;
    const uint32_t name = take_defined(reading, "the kernel's name", process->texts.count);
    table_put_number(&process->definitions, name,
                     take_defined(reading, "the source location", process->texts.count));
}

/* The rest of a `range` or `test` line, or NULL if it is empty or cannot be decrypted. */
static const char *take_label(struct reading *reading)
{
    if (!reading->fields.rest || !*reading->fields.rest)
        return NULL;
    if (!reading->cipher && !reading->recording->hidden)
        return take_kept_text(reading);
    const uint64_t nonce = take_number(&reading->fields, "the label's nonce", 0, UINT32_MAX);
    const char *digits = take_word(&reading->fields, "the encrypted label");
    if (digits[strspn(digits, "0123456789abcdef")] || strlen(digits) % 2)
        refuse(&reading->fields, "the encrypted label should be bytes in hexadecimal");
    if (!reading->cipher || reading->fields.problem)
        return NULL;
    char *label = slab_take(&reading->slab, strlen(digits) / 2 + 1);
    cipher_label(reading->cipher, nonce, digits, label);
    return label;
}

static void read_range(struct reading *reading)
{
    reading->labels.range = take_label(reading);
}

static void read_test(struct reading *reading)
{
    reading->labels.test = take_label(reading);
}

static void read_tensor(struct reading *reading)
{
    const struct extent range = take_range(reading);
    struct tensor_fact fact = {FACT_TENSOR, reading->line, .address = range.address,
                               .size = range.width};
    fact.pool = take_number(&reading->fields, "the pool", 0, UINT32_MAX);
    fact.location = take_location(reading);
    APPEND(reading->process->tensor_facts, fact);
}

static void read_released(struct reading *reading)
{
    struct tensor_fact fact = {.kind = FACT_RELEASED, .line = reading->line};
    fact.address = take_hexadecimal(&reading->fields, "the address");
    fact.location = take_location(reading);
    APPEND(reading->process->tensor_facts, fact);
}

static void read_reusable(struct reading *reading)
{
    struct tensor_fact fact = {.kind = FACT_REUSABLE, .line = reading->line};
    fact.address = take_hexadecimal(&reading->fields, "the address");
    APPEND(reading->process->tensor_facts, fact);
}

static void read_polled(struct reading *reading)
{
    APPEND(reading->process->polls, ((struct event_poll){reading->line, take_event(reading)}));
}

static void read_capture(struct reading *reading)
{
    take_next(reading, "the capture", reading->process->captures.count);
    const uint64_t thread = take_number(&reading->fields, "the thread", 0, UINT64_MAX);
    APPEND(reading->process->captures, ((struct capture_span){thread, reading->line, NEVER}));
}

static void read_captured(struct reading *reading)
{
    const uint32_t number = take_defined(reading, "the capture", reading->process->captures.count);
    struct capture_span *capture = &reading->process->captures.items[number];
    if (capture->ended != NEVER)
        refuse(&reading->fields, "capture %u has ended already", number);
    capture->ended = reading->line;
}

/* OP STREAM THREAD */
static struct submission *take_submission(struct reading *reading)
{
    struct process *process = reading->process;
    struct submission *submission = slab_take(&reading->slab, sizeof *submission);
    take_next(reading, "the operation", next_op_number(reading));
    submission->line = reading->line;
    submission->labels = reading->labels;
    submission->stream = take_stream(reading);
    submission->thread = take_number(&reading->fields, "the thread", 0, UINT64_MAX);
    add_fact(reading, (struct fact){.kind = FACT_SUBMISSION, .number = process->submissions.count});
    APPEND(process->submissions, submission);
    return submission;
}

static void read_op(struct reading *reading)
{
    struct submission *submission = take_submission(reading);
    submission->task = take_task(reading);
    submission->location = submission->task->location;
    submission->kernels = submission->task->kind == TASK_KERNEL;
    if (submission->task->kind == TASK_RECORD || submission->task->kind == TASK_WAIT)
        refuse(&reading->fields, "only a graph's node has an event as its task");
}

static void read_launch(struct reading *reading)
{
    struct submission *submission = take_submission(reading);
    submission->location = take_location(reading);
    struct growing_graph *growing = take_launched_graph(reading);
    submission->traced = TAKE_CHOICE(&reading->fields, "the kind of launch", "passed", "looked");
    if (!growing)
        return;
    submission->graph = &growing->graph;
    submission->kernels = growing->kernels;
    submission->revision = growing->revision;
    submission->unchanged = growing->launched_revision == growing->revision;
    growing->launched_revision = growing->revision;
}

static void read_event_line(struct reading *reading, enum fact_kind kind)
{
    const uint32_t event = take_event(reading);
    add_fact(reading, (struct fact){.kind = kind, .number = event, .stream = take_stream(reading)});
}

static void read_record(struct reading *reading)
{
    read_event_line(reading, FACT_RECORD);
}

static void read_wait(struct reading *reading)
{
    read_event_line(reading, FACT_WAIT);
}

/* WHAT NUMBER */
static struct fact take_awaited(struct reading *reading)
{
    const struct process *process = reading->process;
    struct fact fact = {.kind = FACT_WAITED};
    fact.waited = TAKE_CHOICE(&reading->fields, "what was waited for", WAIT_WORDS);
    if (fact.waited == WAITED_STREAM)
        fact.number = take_stream(reading);
    else if (fact.waited == WAITED_EVENT)
        fact.number = take_event(reading);
    else if (fact.waited == WAITED_DEVICE)
        fact.number = take_defined(reading, "the device", process->devices.count);
    else
        fact.number = take_op(reading, "the operation", &(bool){false});
    return fact;
}

/* WHAT NUMBER, and perhaps OP */
static struct fact take_wait(struct reading *reading)
{
    struct fact fact = take_awaited(reading);
    if (reading->fields.rest && *reading->fields.rest)
        fact.first_left_out =
            take_op(reading, "the first operation that it leaves out", &(bool){false});
    return fact;
}

static void read_waited(struct reading *reading)
{
    add_fact(reading, take_wait(reading));
}

static void read_told(struct reading *reading)
{
    struct fact fact = take_wait(reading);
    fact.only_told = true;
    add_fact(reading, fact);
}

static uint64_t awaited_key(struct fact fact)
{
    return (uint64_t)fact.waited << 32 | fact.number;
}

static void read_heeded(struct reading *reading)
{
    const struct fact fact = take_wait(reading);
    add_fact(reading, fact);
    table_put_number(&reading->heeded, awaited_key(fact), reading->process->facts.count);
}

static void read_unheeded(struct reading *reading)
{
    const uint64_t count = audit_table_get(&reading->heeded, awaited_key(take_awaited(reading)));
    if (count)
        reading->process->facts.items[count - 1].only_told = true;
    else if (!reading->gaps.count)
        refuse(&reading->fields, "no 'heeded' line for it comes first");
}

static void read_batch(struct reading *reading)
{
    const struct process *process = reading->process;
    bool dropped;
    const uint32_t op = take_op(reading, "the operation", &dropped);
    const uint32_t first = take_op(reading, "the batch's first operation", &dropped);
    if (first >= op && !dropped)
        refuse(&reading->fields, "the batch's first operation must come before this one");
    if (reading->fields.problem || dropped)
        return;
    struct submission *copy = process->submissions.items[op];
    struct submission *leader = process->submissions.items[first];
    if (copy->graph || leader->graph || copy->stream != leader->stream)
        refuse(&reading->fields, "a batch must be direct operations of one stream");
    copy->batch = leader->batch = first;
}

static void read_unseen(struct reading *reading)
{
    add_note(reading, NOTE_UNSEEN, take_text(&reading->fields));
}

static void read_unfollowed(struct reading *reading)
{
    add_note(reading, NOTE_UNFOLLOWED, take_text(&reading->fields));
    if (reading->process->unfollowed == NEVER)
        reading->process->unfollowed = reading->line;
}

static void read_foreign_wait(struct reading *reading)
{
    APPEND(reading->process->foreign_waits, ((struct foreign_wait){reading->line}));
}

static void read_library(struct reading *reading)
{
    const char *name = text_of("%s", take_word(&reading->fields, "the library's name"));
    APPEND(reading->process->libraries, ((struct library){name, take_kept_text(reading)}));
}

static void read_lost(struct reading *reading)
{
    add_note(reading, NOTE_LOST, take_text(&reading->fields));
}

static void read_failed(struct reading *reading)
{
    reading->recording->failure = take_kept_text(reading);
}

static void read_key(struct reading *reading)
{
    if (reading->process || reading->cipher || reading->recording->hidden)
        refuse(&reading->fields, "a recording has one 'key' line at most, before any 'process'");
    const uint64_t fingerprint = take_hexadecimal(&reading->fields, "the key's fingerprint");
    const uint64_t salt = take_hexadecimal(&reading->fields, "the salt");
    struct key key;
    if (user_key_find(fingerprint, &key))
        reading->cipher = cipher_to_reveal(key, salt);
    else
        reading->recording->hidden = true;
}

/* GRAPH, which under `reorder` has no `graph` line. */
static struct chaining take_chaining(struct reading *reading)
{
    return (struct chaining){.process = reading->recording->processes.count - 1,
                             .graph = take_number(&reading->fields, "the graph", 1, UINT32_MAX)};
}

static void read_chained(struct reading *reading)
{
    struct chaining chaining = take_chaining(reading);
    chaining.nodes = take_number(&reading->fields, "the number of nodes", 0, UINT32_MAX);
    chaining.orders = take_number(&reading->fields, "the number of orders", 1, UINT32_MAX);
    APPEND(reading->recording->chainings, chaining);
}

static void read_unchained(struct reading *reading)
{
    struct chaining chaining = take_chaining(reading);
    chaining.reason = take_kept_text(reading);
    APPEND(reading->recording->chainings, chaining);
}

static void read_working(struct reading *reading)
{
    struct working_stream stream = {0};
    stream.number = take_number(&reading->fields, "the stream", 1, MAX_HOLDS);
    stream.is_default = TAKE_CHOICE(&reading->fields, "the stream's kind", "other", "default") == 1;
    const uint32_t location = take_location(reading);
    if (reading->fields.problem)
        return;
    stream.first_use = reading->process->texts.items[location];
    APPEND(reading->recording->working_streams, stream);
}

static void read_held(struct reading *reading)
{
    take_number(&reading->fields, "the stream", 1, UINT32_MAX);
    reading->recording->held = true;
}

static void read_overtaken(struct reading *reading)
{
    reading->recording->overtaken = true;
}

static void read_stalled(struct reading *reading)
{
    reading->recording->stalled = true;
}

/* The commonest come first. */
static const struct {
    const char *word;
    void (*read)(struct reading *reading);
} KINDS[] = {
    {"touch", read_touch},
    {"seen", read_seen},
    {"lookup", read_lookup},
    {"op", read_op},
    {"tensor", read_tensor},
    {"released", read_released},
    {"launch", read_launch},
    {"waited", read_waited},
    {"told", read_told},
    {"heeded", read_heeded},
    {"unheeded", read_unheeded},
    {"batch", read_batch},
    {"record", read_record},
    {"wait", read_wait},
    {"node", read_node},
    {"edge", read_edge},
    {"data", read_data},
    {"changed", read_changed},
    {"clash", read_clash},
    {"host", read_host},
    {"untouched", read_untouched},
    {"text", read_text},
    {"called", read_called},
    {"range", read_range},
    {"test", read_test},
    {"from", read_from},
    {"defined", read_defined},
    {"polled", read_polled},
    {"reusable", read_reusable},
    {"gap", read_gap},
    {"memory", read_memory},
    {"freed", read_freed},
    {"stream", read_stream},
    {"graph", read_graph},
    {"capture", read_capture},
    {"captured", read_captured},
    {"device", read_device},
    {"process", read_process},
    {"rank", read_rank},
    {"library", read_library},
    {"foreign-wait", read_foreign_wait},
    {"unseen", read_unseen},
    {"unfollowed", read_unfollowed},
    {"lost", read_lost},
    {"failed", read_failed},
    {"key", read_key},
    {"chained", read_chained},
    {"unchained", read_unchained},
    {"working", read_working},
    {"held", read_held},
    {"overtaken", read_overtaken},
    {"stalled", read_stalled},
};

void read_fact(struct reading *reading, const char *word)
{
    size_t i = 0;
    while (i < LENGTH(KINDS) && !same(word, KINDS[i].word))
        i++;
    if (i == LENGTH(KINDS))
        refuse(&reading->fields, "no line starts with '%.40s'", word);
    else if (!reading->process && !is_one_of(word, "process " RUN_WORDS))
        refuse(&reading->fields, "'%s' comes before any 'process'", word);
    else
        KINDS[i].read(reading);
    if (reading->process)
        reading->process->lines++;
}
