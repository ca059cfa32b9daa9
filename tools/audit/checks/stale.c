/*
 * `stale`: step after step, fresh data goes where nothing reads it, while a replay reads a like
 * tensor that nothing has refreshed.
 *
 * Either half alone is common in correct programs: an upload that a graph has no use for, and a
 * weight. So the two must also belong together, which likeness_of() decides.
 *
 * A direct operation that fills a tensor leaves a *fresh write*. At the end of each launch, the
 * fresh writes that are still unread are compared with the launch's *old inputs*: tensors that
 * nothing has written since that graph's last launch. A match counts once the fresh data is known
 * to be lost, because it is overwritten or released unread, or the program ends. So data that is
 * uploaded some steps ahead never counts.
 *
 * It takes three steps, two tensors of one size, and one of these:
 * - The new data goes to another tensor each step, and the old one was filled from the same source
 *   location. In C, it must have been allocated at the same one too.
 * - It goes to a tensor that was made after the old one's last write, and the same source location
 *   had filled the old one in three steps or more.
 * - It is an upload to another tensor each step, and the line that makes those released the old
 *   one. Or the old one was only ever cleared, and its line also made an input that is refreshed.
 *   Without that line, the finding is only possible.
 * - It is an upload, and the graph gets no new data at all. If the upload's target is always the
 *   same, the graph must keep no state either. If that target is also older than the graph, and
 *   another line filled the old tensor, the finding is only possible.
 * - Each step fills another tensor from new scalar arguments, as torch.full() and torch.randn() do.
 *   The old tensor was also last written by a fill. This finding is only possible.
 *
 * A result of unchanged inputs is not new data. If the old tensor was released, `stale` replaces
 * `dead`, provided that it begins to show within 4 launches.
 */
#include "tensor_scan.h"

#include <stdlib.h>

enum {
    STEPS_NEEDED = 3,
    MOST_OPEN_WRITES = 64 /* the latest so many are compared with a launch */
};

enum likeness {
    UNLIKE,
    PERHAPS_ALIKE,
    LIKE_A_WEIGHT, /* as SAME_SITE, but the graph may be meant to go on reading that first tensor */
    ALIKE,
    SAME_SITE /* the old tensor holds what the same site wrote in an earlier step */
};

/* Where an operation's data comes from. */
enum data_source {
    FROM_HOST,
    FROM_NEW_DATA, /* on the device, and written since its site's last step */
    FROM_OLD_DATA, /* so the result is the same as in that step */
    FROM_ARGUMENTS /* a fill, which may be the same each time */
};

struct old_input {
    struct operation reader;
    const struct tensor *tensor; /* that the node was given */
    struct span span;
    uint32_t set_line; /* of the node */
};

struct fresh_write {
    struct operation operation;
    uint64_t time, site;
    const struct tensor *tensor;
    uint64_t end; /* of the write, which starts where the tensor does */
    enum data_source source;
    bool new_scalars;  /* a fill whose scalar arguments have changed since the last step */
    bool read_back;    /* by the host, which is all that has read it */
    uint32_t launches; /* that came before it */
    enum likeness likeness;
    struct old_input match;
};

/* What the operations of one name and source location have written. */
struct site {
    const struct tensor *tensor; /* in the last step */
    uint64_t hash;               /* of the last upload, if it has one, or of a fill's scalars */
    uint32_t launches;           /* before its last write */
    uint32_t line, earlier_line; /* of its first write in the last step, and in the one before */
    bool moves;                  /* from one step to the next, it went to another tensor */
    bool runs_ahead; /* a launch has come between one of its writes and the first read */
};

/* How often one site's data was lost while one reader had an old input. */
struct tally {
    uint32_t steps, last_launch;
    LIST_OF(struct fresh_write) waiting; /* until there are enough steps */
};

struct stale_search {
    struct fresh_write *open[MOST_OPEN_WRITES];
    size_t open_count;
    LIST_OF(struct fresh_write *) matched;
    struct hash_table sites, tallies;
    uint32_t launches, last_launch_line;
    uint64_t last_fed; /* when a node last read new data that no graph had made */

    struct last_launch {
        uint32_t line;
        uint64_t time;
    } * last_launches; /* by a graph's index */

    /* Of the launch at hand. */
    HEAP_LIST_OF(struct old_input) inputs;
    struct hash_table refreshed_origins; /* by origin_of() an input: the last launch with one */
    bool gets_new_data, carries_state;
};

/* Unlike site_key(), this tells a line's callers apart. */
static uint64_t writer_site(const struct task *task)
{
    return audit_key_with(audit_key_with(task->kind, task->name), task->location);
}

/* Equal for tensors that one line made and filled in one way. */
static uint64_t origin_of(const struct tensor_scan *scan, const struct tensor *tensor)
{
    return audit_key_with(state_of(scan, tensor)->first_writer, tensor->made.location);
}

/* ---- Reporting */

static void report(struct tensor_scan *scan, const struct fresh_write *fresh)
{
    const struct suspicion suspicion = {
        .kind = FINDING_STALE,
        .line = scan->line,
        .noted = NOTED(ONLY_SIZES_MATCH, fresh->likeness == PERHAPS_ALIKE) |
                 NOTED(MAY_BE_A_WEIGHT, fresh->likeness == LIKE_A_WEIGHT) |
                 NOTED(DATA_MAY_BE_THE_SAME, fresh->source == FROM_ARGUMENTS)};
    const char *doubt = doubt_about(scan->audit, &suspicion);
    const struct occurrence occurrence = {.kind = FINDING_STALE,
                                          .operation = fresh->match.reader,
                                          .other = site_key(scan->audit, fresh->operation)};
    struct tensor_state *old = state_of(scan, fresh->match.tensor);
    old->replaced |= !doubt && old->suspected;
    struct finding *finding = record_finding(scan->audit, occurrence, doubt);
    if (!finding)
        return;
    finding->bytes = fresh->match.span.high - fresh->match.span.low;
    finding->address = fresh->match.span.low;
    finding_add_participant(finding, fresh->match.reader, ROLE_READS);
    finding_add_participant(finding, fresh->operation, ROLE_WRITES);
    finding->tensors[0] = fresh->match.tensor;
    finding->tensors[1] = fresh->tensor;
}

/* Nothing that the walk saw has read the data, and now nothing will. */
static void count_as_lost(struct tensor_scan *scan, const struct fresh_write *fresh)
{
    const bool read_unseen =
        scan->last_unknown >= fresh->time ||
        (scan->last_left_out >= fresh->time && state_of(scan, fresh->tensor)->used_by_graph);
    /* To read an upload back may be its purpose, or only a check of the buffer. */
    if (fresh->likeness < (fresh->read_back ? SAME_SITE : PERHAPS_ALIKE) || read_unseen)
        return;
    const uint64_t key = audit_key_with(fresh->site, site_key(scan->audit, fresh->match.reader));
    struct tally *tally = table_get(&scan->stale->tallies, key);
    if (!tally) {
        tally = slab_take(&scan->audit->slab, sizeof *tally);
        table_put(&scan->stale->tallies, key, tally);
    }
    if (tally->last_launch == fresh->match.reader.op)
        return;
    tally->last_launch = fresh->match.reader.op;
    APPEND(tally->waiting, *fresh);
    if (++tally->steps < STEPS_NEEDED)
        return;
    for (size_t i = 0; i < tally->waiting.count; i++)
        report(scan, &tally->waiting.items[i]);
    tally->waiting.count = 0;
}

void stale_tensor_released(struct tensor_scan *scan, const struct tensor *tensor)
{
    struct tensor_state *state = state_of(scan, tensor);
    if (state->unread)
        count_as_lost(scan, state->unread);
    state->unread = NULL;
}

/* ---- Comparing a launch with the fresh writes */

static enum likeness likeness_of(const struct tensor_scan *scan, const struct fresh_write *fresh,
                                 const struct old_input *input, uint64_t last_launch)
{
    const struct tensor *old = input->tensor;
    const struct stale_search *search = scan->stale;
    const struct tensor_state *state = state_of(scan, old);
    const struct site *site = table_get(&search->sites, fresh->site);
    if (size_of(old) != size_of(fresh->tensor) || old == fresh->tensor)
        return UNLIKE;

    /* One helper in C may allocate or fill everything, so there both lines must agree. */
    const bool in_framework = old->source == TENSOR_OF_FRAMEWORK;
    const bool same_maker =
        old->made.location && old->made.location == fresh->tensor->made.location;
    const bool same_writer = state->last_writer == fresh->site &&
                             task_of(scan->audit->process, fresh->operation)->location;
    const bool is_earlier_one = in_framework ? same_writer : same_maker && same_writer;
    /* One line may load a weight, and then others that this run has no use for. */
    const bool was_set_up_once = is_live(old) && state->first_writer == state->last_writer &&
                                 state->written_line < input->set_line && !state->refreshes;
    const bool graph_has_other_data = search->gets_new_data || search->carries_state;
    if (site->moves && is_earlier_one)
        return was_set_up_once && graph_has_other_data ? LIKE_A_WEIGHT : SAME_SITE;
    /* The site fed the old tensor step after step, until the new one was made. */
    if (same_writer && state->refreshes + 1 >= STEPS_NEEDED &&
        fresh->tensor->made.line > state->written_line)
        return SAME_SITE;
    if (fresh->new_scalars && site->moves && !state->holds_data)
        return PERHAPS_ALIKE;
    /* Results of the device's that nothing reads are too common to say more. */
    if (fresh->source != FROM_HOST)
        return UNLIKE;

    /* In this step the program gave no graph any new data. */
    const bool is_unfed = !search->gets_new_data && search->last_fed <= last_launch;
    /* A benchmark uploads to a buffer that was there all along, beside a graph with fixed data. */
    const bool may_be_apart = !site->moves && state->holds_data && !same_writer &&
                              fresh->tensor->made.line < input->set_line;
    if (is_unfed && (site->moves || !search->carries_state))
        return may_be_apart ? PERHAPS_ALIKE : ALIKE;
    if (!site->moves)
        return UNLIKE;
    const bool was_rebound = in_framework && !is_live(old) && old->released.location &&
                             old->released.location == fresh->tensor->made.location;
    const bool made_as_an_input =
        in_framework && old->made.location && !state->holds_data &&
        audit_table_get(&search->refreshed_origins, origin_of(scan, old)) == search->launches + 1;
    if (was_rebound || made_as_an_input)
        return ALIKE;
    return !state->holds_data ? PERHAPS_ALIKE : UNLIKE;
}

/* Drops the writes that were read or lost, and those of an earlier step of their site. */
static void close_writes(struct tensor_scan *scan)
{
    struct stale_search *search = scan->stale;
    size_t kept = 0;
    for (size_t i = 0; i < search->open_count; i++) {
        struct fresh_write *fresh = search->open[i];
        const struct site *site = table_get(&search->sites, fresh->site);
        if (state_of(scan, fresh->tensor)->unread == fresh && site->launches == fresh->launches)
            search->open[kept++] = fresh;
    }
    scan->audit->cost += search->open_count;
    search->open_count = kept;
}

static void compare_launch(struct tensor_scan *scan, uint64_t last_launch)
{
    struct stale_search *search = scan->stale;
    close_writes(scan);
    for (size_t i = 0; i < search->open_count; i++) {
        struct fresh_write *fresh = search->open[i];
        for (size_t j = 0; j < search->inputs.count && fresh->likeness != SAME_SITE; j++) {
            const enum likeness likeness =
                likeness_of(scan, fresh, &search->inputs.items[j], last_launch);
            if (likeness <= fresh->likeness)
                continue;
            if (fresh->likeness == UNLIKE)
                APPEND(search->matched, fresh);
            fresh->likeness = likeness;
            fresh->match = search->inputs.items[j];
            struct tensor_state *old = state_of(scan, fresh->match.tensor);
            old->suspected |= may_become_stale(old);
        }
        scan->audit->cost += search->inputs.count / 2;
    }
}

static void note_input(struct tensor_scan *scan, const struct tensor_use *use, uint32_t last_line)
{
    struct stale_search *search = scan->stale;
    const struct tensor_state *state = state_of(scan, use->tensor);
    if (state->written_line == scan->line)
        return;
    const bool is_certain =
        use->given && !use->guessed && (use->access->exact || lies_within(use->access, use->given));
    /* Work that ran at once during the capture is for `escaped` to report. */
    const bool escaped_capture =
        capture_start(scan) < state->written_line && state->written_line < scan->walk.set_line;
    if (state->written_line > last_line || scan->walk.set_line > last_line ||
        !is_plain_device_tensor(use->tensor)) {
        search->gets_new_data = true;
        search->last_fed = state->written_by_graph ? search->last_fed : scan->walk.time;
        table_put_number(&search->refreshed_origins, origin_of(scan, use->tensor),
                         search->launches + 1);
    } else if (state->written_by_graph) {
        search->carries_state = true;
    } else if (is_certain && !escaped_capture) {
        HEAP_APPEND(search->inputs, ((struct old_input){scan->walk.operation, use->given, use->span,
                                                        scan->walk.set_line}));
    }
}

/* Such as a module's variables, or the pageable source of a copy. */
static bool reads_new_data_outside_tensors(const struct tensor_scan *scan, uint32_t last_line)
{
    const struct walk *walk = &scan->walk;
    if (walk->task->kind == TASK_COPY)
        return walk->task->from_space != SPACE_DEVICE;
    for (size_t i = 0; i < walk->accesses.count; i++) {
        const uint64_t address = walk->accesses.items[i].extent.address;
        const struct last_write *write =
            tensor_at(&walk->tensors, address) ? NULL : last_write_at(&walk->writers, address);
        if (write && !write->operation.node &&
            walk->process->submissions.items[write->operation.op]->line > last_line)
            return true;
    }
    return false;
}

static void visit_node(struct tensor_scan *scan)
{
    struct stale_search *search = scan->stale;
    const struct walk *walk = &scan->walk;
    const struct submission *launch = walk->process->submissions.items[walk->operation.op];
    struct last_launch *last = &search->last_launches[launch->graph->index];
    if (walk->starts_launch) {
        search->inputs.count = 0;
        search->gets_new_data = search->carries_state = false;
    }
    for (size_t i = 0; i < scan->uses.count; i++)
        if (may_read(&scan->uses.items[i]))
            note_input(scan, &scan->uses.items[i], last->line);
    if (!search->gets_new_data)
        search->gets_new_data = reads_new_data_outside_tensors(scan, last->line);
    if (walk->operation.node != launch->graph->sorted[launch->graph->node_count - 1])
        return;
    if (!has_gap_since(scan, last->time))
        compare_launch(scan, last->time);
    *last = (struct last_launch){launch->line, walk->time};
    search->launches++;
    search->last_launch_line = launch->line;
}

/* ---- Reads and writes */

static void mark_as_read(struct tensor_scan *scan, struct tensor_state *state)
{
    if (!state->unread)
        return;
    struct site *site = table_get(&scan->stale->sites, state->unread->site);
    site->runs_ahead |= state->unread->launches != scan->stale->launches;
    state->unread = NULL;
}

static void note_reads(struct tensor_scan *scan)
{
    const struct walk *walk = &scan->walk;
    const bool is_read_back = walk->task->kind == TASK_COPY && walk->task->to_space != SPACE_DEVICE;
    for (size_t i = 0; i < scan->uses.count; i++) {
        struct tensor_state *state = state_of(scan, scan->uses.items[i].tensor);
        if (!may_read(&scan->uses.items[i]) || !state->unread)
            continue;
        if (is_read_back && state->unread->source == FROM_HOST)
            state->unread->read_back = true;
        else
            mark_as_read(scan, state);
    }
    for (size_t i = 0; i < walk->pointers.count; i++) {
        const struct tensor *tensor = walk->pointers.items[i].tensor;
        if (tensor && state_of(scan, tensor)->maybe_written == walk->time)
            mark_as_read(scan, state_of(scan, tensor));
    }
}

static struct site *note_site(struct tensor_scan *scan, const struct tensor *tensor)
{
    struct stale_search *search = scan->stale;
    const uint64_t key = writer_site(scan->walk.task);
    struct site *site = table_get(&search->sites, key);
    if (!site) {
        site = slab_take(&scan->audit->slab, sizeof *site);
        *site = (struct site){tensor, .launches = search->launches, .line = scan->line};
        table_put(&search->sites, key, site);
    }
    /* A line may fill several tensors in each step, so compare the first of each. */
    if (site->launches != search->launches) {
        site->moves = site->tensor != tensor;
        site->tensor = tensor;
        site->launches = search->launches;
        site->earlier_line = site->line;
        site->line = scan->line;
    }
    return site;
}

static enum data_source source_of(const struct tensor_scan *scan, const struct site *site)
{
    const struct walk *walk = &scan->walk;
    if (walk->task->kind == TASK_COPY && walk->task->from_space != SPACE_DEVICE)
        return walk->observed->hashed && walk->observed->hash == site->hash ? FROM_OLD_DATA
                                                                            : FROM_HOST;
    enum data_source source = FROM_ARGUMENTS;
    scan->audit->cost += scan->uses.count / 4;
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        if (!may_read(use))
            continue;
        if (state_of(scan, use->tensor)->written_line > site->earlier_line ||
            !is_plain_device_tensor(use->tensor))
            return FROM_NEW_DATA;
        source = FROM_OLD_DATA;
    }
    return source;
}

/* A fill's arguments, without its pointers into the tensor. */
static uint64_t hash_of_scalars(const struct task *task, const struct tensor *tensor)
{
    const char *arguments = task->arguments ? task->arguments : "";
    const struct task_words words = words_of(task);
    uint64_t hash = 0;
    size_t start = 0;
    for (size_t i = 0; i < words.count; i++) {
        const struct task_word word = words.items[i];
        if (word.value < tensor->span.low || word.value > tensor->span.high)
            continue;
        hash = audit_hash_bytes(arguments + start, word.position - start, hash);
        start = word.position + 2 * sizeof word.value;
    }
    return audit_key_with_text(hash, arguments + start);
}

static void open_write(struct tensor_scan *scan, const struct tensor_use *use)
{
    struct stale_search *search = scan->stale;
    const struct task *task = scan->walk.task;
    const struct tensor *tensor = use->tensor;
    /* A block may be a pool that the audit cannot see into, unless one write fills most of it. */
    const bool fills_it =
        use->span.low == tensor->span.low && (tensor->source == TENSOR_OF_FRAMEWORK ||
                                              use->span.high - use->span.low > size_of(tensor) / 2);
    if (!fills_it || !use->given || !is_live(tensor) || !is_plain_device_tensor(tensor) ||
        task->kind == TASK_MEMSET || use->access->role != ROLE_WRITES ||
        state_of(scan, tensor)->written_by_graph)
        return;
    struct site *site = note_site(scan, tensor);
    const enum data_source source = source_of(scan, site);
    const uint64_t last_hash = site->hash;
    site->hash =
        source == FROM_ARGUMENTS ? hash_of_scalars(task, tensor) : scan->walk.observed->hash;
    if (source == FROM_OLD_DATA)
        return;
    struct fresh_write *fresh = slab_take(&scan->audit->slab, sizeof *fresh);
    *fresh = (struct fresh_write){
        .operation = scan->walk.operation,
        .time = scan->walk.time,
        .site = writer_site(task),
        .tensor = tensor,
        .end = use->span.high,
        .source = source,
        .new_scalars = source == FROM_ARGUMENTS && last_hash && site->hash != last_hash,
        .launches = search->launches,
    };
    state_of(scan, tensor)->unread = fresh;
    if (search->open_count == MOST_OPEN_WRITES)
        close_writes(scan);
    if (search->open_count == MOST_OPEN_WRITES) {
        search->open_count /= 2;
        for (size_t i = 0; i < search->open_count; i++)
            search->open[i] = search->open[search->open_count + i];
    }
    search->open[search->open_count++] = fresh;
}

static void note_writes(struct tensor_scan *scan)
{
    const struct walk *walk = &scan->walk;
    bool reads = walk->task->kind == TASK_COPY;
    for (size_t i = 0; i < walk->accesses.count; i++)
        reads |= walk->accesses.items[i].role != ROLE_WRITES;
    for (size_t i = 0; i < scan->uses.count; i++) {
        const struct tensor_use *use = &scan->uses.items[i];
        struct tensor_state *state = state_of(scan, use->tensor);
        if (!may_write(use) || (state->unread && state->unread->time == walk->time))
            continue;
        if (state->unread && !walk->operation.node && use->access->exact &&
            use->span.low == use->tensor->span.low && use->span.high >= state->unread->end)
            count_as_lost(scan, state->unread);
        state->unread = NULL;
        if (state->last_writer != writer_site(walk->task))
            state->refreshes = 0;
        else
            state->refreshes += state->written_line < scan->stale->last_launch_line;
        state->written_line = scan->line;
        state->written_by_graph |= walk->operation.node != 0;
        state->last_writer = writer_site(walk->task);
        state->first_writer = state->first_writer ? state->first_writer : state->last_writer;
        state->holds_data = reads;
        if (!walk->operation.node)
            open_write(scan, use);
    }
}

void visit_for_stale(struct tensor_scan *scan)
{
    if (!scan->audit->process->graphs.count)
        return;
    if (!scan->stale) {
        scan->stale = allocate(1, sizeof *scan->stale);
        scan->stale->last_launches =
            allocate(scan->audit->process->graphs.count, sizeof *scan->stale->last_launches);
    }
    note_reads(scan);
    if (scan->walk.operation.node)
        visit_node(scan);
    note_writes(scan);
}

void finish_stale(struct tensor_scan *scan)
{
    if (!scan->stale)
        return;
    for (size_t i = 0; i < scan->stale->matched.count && !scan->audit->unfinished; i++) {
        const struct fresh_write *fresh = scan->stale->matched.items[i];
        const struct site *site = table_get(&scan->stale->sites, fresh->site);
        /* A program that prepares its data some steps ahead ends with some left over. */
        if (state_of(scan, fresh->tensor)->unread == fresh && !site->runs_ahead)
            count_as_lost(scan, fresh);
    }
    free(scan->stale->inputs.items);
}
