/*
 * Judges the differences by the read-backs, in the order in which the host made them. One that
 * agrees speaks for all that it depends on. One that differs is laid to the frozen values that it
 * depends on, unless something innocent might explain it.
 */
#include "difference.h"

#include <inttypes.h>

static const char never_agreed[] = "the results never agreed, and they may vary from run to run";

struct acts {
    struct act **items;
    size_t count;
};

/* The read-back and all that it depends on, but for acts that had this flag before they get it. */
static struct acts flag_upstream(struct act *read_back, bool agreed)
{
    struct acts found = {0};
    APPEND(found, read_back);
    for (size_t i = 0; i < found.count; i++)
        for (size_t j = 0; j < found.items[i]->sources.count; j++) {
            struct act *source = found.items[i]->sources.items[j];
            bool *flag = agreed ? &source->agreed : &source->spoiled;
            if (!*flag)
                APPEND(found, source);
            *flag = true;
        }
    return found;
}

static void credit(struct act *read_back)
{
    const struct acts upstream = flag_upstream(read_back, true);
    for (size_t i = 0; i < upstream.count; i++) {
        upstream.items[i]->site->agreed++;
        for (struct difference_link *mark = upstream.items[i]->marks; mark; mark = mark->next)
            mark->difference->agreed++;
    }
}

static bool is_guilty(const struct difference *difference)
{
    if (difference->weight >= STALE)
        return true;
    return difference->weight >= BURIED && !difference->agreed && difference->act->site->agreed > 0;
}

/* What else might explain a read-back. The weaker a suspect, the less it takes. */
struct excuses {
    const char *for_values, *for_others;
    bool any; /* the results could differ even with nothing frozen */
};

static void add_excuse(struct excuses *excuses, const struct difference *difference)
{
    if (is_guilty(difference) || difference->weight == BURIED)
        return;
    const bool standing = difference->weight == PADDING || !difference->agreed;
    if (standing && !excuses->for_values)
        excuses->for_values = difference->excuse;
    if ((standing || difference->weight == RESHAPING) && !excuses->for_others)
        excuses->for_others = difference->excuse;
    excuses->any = true;
}

static const char *excuse_for(const struct difference *difference, struct excuses excuses)
{
    const bool plain = difference->weight == PLAIN_VALUE;
    const char *excuse = plain ? excuses.for_values : excuses.for_others;
    if (excuse || !excuses.any)
        return excuse;
    if (difference->agreed)
        return "earlier results agreed in spite of it, and they may vary from run to run";
    if (difference->slot.bytes < difference->slot.size)
        return "it may be litter in the struct's padding, and results may vary from run to run";
    /* A kernel may ignore an argument, whereas it was seen to read its data. */
    return plain && !difference->act->site->agreed ? never_agreed : NULL;
}

/* Whether it uses a result that an earlier differing read-back, and no agreeing one, depends on. */
static bool inherits(struct acts upstream)
{
    struct hash_table own = {0};
    for (size_t i = 0; i < upstream.count; i++)
        table_put(&own, upstream.items[i]->index, upstream.items[i]);
    for (size_t i = 0; i < upstream.count; i++)
        for (size_t j = 0; j < upstream.items[i]->sources.count; j++) {
            const struct act *source = upstream.items[i]->sources.items[j];
            if (!source->agreed && !table_get(&own, source->index))
                return true;
        }
    return false;
}

static void accuse(struct difference *difference, struct act *act, const struct act *read_back,
                   const char *doubt)
{
    const bool guilty = is_guilty(difference);
    const bool clearer = guilty && !doubt && (difference->doubt || !difference->guilty);
    const bool earlier = difference->read_back == read_back && act->index < difference->act->index;
    if (difference->read_back && !clearer && !earlier)
        return;
    difference->read_back = read_back;
    difference->act = act;
    difference->guilty = guilty;
    difference->doubt = doubt;
}

/* Returns whether anything that was seen could explain the read-back. */
static bool blame(struct act *read_back)
{
    const struct acts upstream = flag_upstream(read_back, false);
    struct excuses excuses = {0};
    bool explained = false;
    if (inherits(upstream))
        excuses.for_values = excuses.for_others = "the results had parted before";
    for (size_t i = 0; i < upstream.count; i++) {
        excuses.any |= upstream.items[i]->erratic;
        for (struct difference_link *mark = upstream.items[i]->marks; mark; mark = mark->next) {
            add_excuse(&excuses, mark->difference);
            explained |= is_guilty(mark->difference);
        }
    }
    for (size_t i = 0; i < upstream.count; i++)
        for (struct difference_link *mark = upstream.items[i]->marks; mark; mark = mark->next)
            accuse(mark->difference, upstream.items[i], read_back,
                   excuse_for(mark->difference, excuses));
    return explained || excuses.for_values;
}

/* Returns whether several threads made them, in which case they may be paired wrongly. */
static bool judge_read_backs(const struct traced_run *run, struct comparison *comparison)
{
    const struct submission *first = NULL;
    bool threaded = false;
    for (size_t i = 0; i < run->acts.count; i++) {
        struct act *act = run->acts.items[i];
        if (act->kind != ACT_READ_BACK || !act->partner || !act->hashed || !act->partner->hashed)
            continue;
        const struct submission *submission = run->process->submissions.items[act->operation.op];
        first = first ? first : submission;
        threaded |= submission->thread != first->thread;
        comparison->read_backs++;
        comparison->read_backs_differing += act->detail != act->partner->detail;
        if (act->detail == act->partner->detail)
            credit(act);
        else if (!blame(act))
            act->site->noisy = true;
    }
    return threaded;
}

static bool is_worth_reporting(const struct difference *difference)
{
    if (difference->guilty || difference->weight == PLAIN_VALUE)
        return true;
    if (difference->weight == PADDING)
        return difference->act->operation.node &&
               (difference->read_back || (difference->follows && !difference->agreed));
    return difference->weight >= SUSPECT && difference->follows && !difference->agreed;
}

static const char *doubt_about(const struct difference *difference, bool threaded)
{
    if (!difference->read_back)
        return difference->agreed ? "what the host read back agreed all the same"
                                  : "no read-back was seen to depend on it";
    if (difference->weight == PADDING)
        return difference->excuse;
    if (!difference->guilty)
        return difference->agreed ? "earlier results agreed in spite of it" : never_agreed;
    if (difference->read_back->site->noisy)
        return "that read-back also differs in steps where nothing is frozen";
    if (difference->doubt)
        return difference->doubt;
    return threaded ? "several threads read back, so their steps may be paired wrongly" : NULL;
}

/* One finding stands for all of the same operation and place: the first that was added. */
static void add_finding(struct comparison *comparison, struct hash_table *known,
                        struct frozen frozen)
{
    const struct participant *participant = &frozen.finding.participants[0];
    const uint64_t key =
        audit_key_with_text(audit_key_with_text(0, participant->name), participant->location);
    if (table_get(known, key))
        return;
    table_put(known, key, comparison);
    APPEND(comparison->findings, frozen);
}

/* Errors first, the surest of them first. A word in a struct is blamed for want of better. */
static void report(const struct traced_run *replayed, const struct traced_run *direct,
                   const struct differences *all, bool threaded, struct comparison *comparison)
{
    struct hash_table known = {0}, explained = {0};
    for (int level = LEVEL_ERROR; level <= LEVEL_POSSIBLE; level++)
        for (enum weight weight = PLAIN_VALUE; weight >= PADDING; weight--)
            for (size_t i = 0; i < all->list.count; i++) {
                const struct difference *difference = all->list.items[i];
                if (difference->weight != weight || !is_worth_reporting(difference))
                    continue;
                const char *doubt = doubt_about(difference, threaded);
                const uint64_t read_back =
                    difference->read_back ? (uintptr_t)difference->read_back->site : 0;
                const bool has_better = table_get(&explained, read_back) != NULL;
                const bool needless = weight == BURIED
                                          ? has_better || (doubt && explained.count)
                                          : doubt && has_better && weight != PLAIN_VALUE;
                if ((doubt ? LEVEL_POSSIBLE : LEVEL_ERROR) != level || needless)
                    continue;
                if (!doubt && weight != BURIED)
                    table_put(&explained, read_back, comparison);
                add_finding(comparison, &known, describe(difference, doubt, replayed, direct));
            }
}

/* Returns how many nodes were paired with direct operations. */
static uint64_t compare(const struct process *ours, const struct process *theirs,
                        struct comparison *comparison)
{
    const struct traced_run replayed = run_of(ours), direct = run_of(theirs);
    uint64_t compared = 0;
    if (replayed.cut || direct.cut)
        add_once(&comparison->notes,
                 text_of("only a run's first %d operations are compared", MAX_ACTS));
    pair_runs(&replayed, &direct);
    for (size_t i = 0; i < replayed.acts.count; i++) {
        const struct act *act = replayed.acts.items[i];
        comparison->nodes += act->operation.node != 0;
        comparison->nodes_paired += act->operation.node && act->partner;
        compared += act->operation.node && act->partner && !act->partner->operation.node;
        if (act->kind == ACT_KERNEL && act->operation.node && act->partner &&
            !(act->task->arguments && act->partner->task->arguments))
            add_once(&comparison->notes, "some kernels' arguments were not recorded");
    }
    if (!compared)
        return 0;
    trace_runs(&replayed, &direct);
    const struct differences all = differences_between(&replayed, &direct);
    const bool threaded = judge_read_backs(&replayed, comparison);
    report(&replayed, &direct, &all, threaded, comparison);
    return compared;
}

/* The next process from `*index` on that did any work, or NULL. */
static const struct process *next_worker(const struct recording *recording, size_t *index)
{
    while (*index < recording->processes.count)
        if (recording->processes.items[(*index)++]->submissions.count > 1)
            return recording->processes.items[*index - 1];
    return NULL;
}

struct comparison hold_against(const struct recording *replayed, const struct recording *direct)
{
    struct comparison comparison = {0};
    for (size_t i = 0; i < direct->notes.count; i++) {
        const struct note *note = direct->notes.items[i];
        if (note->kind == NOTE_LOST)
            return (struct comparison){
                .refusal = text_of("the direct recording lost data: %s", note->text)};
        if (note->kind == NOTE_UNSEEN)
            add_once(&comparison.notes, text_of("not seen in the direct run: %s", note->text));
    }
    uint64_t compared = 0;
    bool launched = false;
    size_t our_index = 0, their_index = 0;
    for (const struct process *ours; (ours = next_worker(replayed, &our_index));) {
        const struct process *theirs = next_worker(direct, &their_index);
        launched |= ours->graphs.count > 0;
        if (theirs)
            compared += compare(ours, theirs, &comparison);
        else
            add_once(&comparison.notes,
                     "the direct run has fewer processes, so the last of these were not compared");
    }
    if (!launched)
        comparison.refusal = "this run has no graph; audit the run with graphs, against a "
                             "recording of the run without";
    else if (!compared && comparison.nodes_paired)
        comparison.refusal = "the other recording replays graphs too; record it with graphs off";
    else if (!compared)
        comparison.refusal =
            "the other recording ran none of the graphs' operations; is it of the same program?";
    else if (!comparison.read_backs)
        APPEND(comparison.notes,
               "the runs share no read-back, so a frozen value can be no more than possible");
    else if (comparison.read_backs_differing && !comparison.findings.count)
        APPEND(comparison.notes, "the results differ, and no frozen value explains it");
    return comparison;
}
