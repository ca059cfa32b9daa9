/*
 * One cause, one finding. The first race that the program runs into says which wait is missing.
 * Every later race that this wait would cure is merged into that finding.
 *
 * It can take two waits to cure a race. Say that stream 2 does not wait for stream 1, and stream 3
 * does not wait for stream 2. Those are two findings. A race between streams 1 and 3 is no third,
 * since it goes away when both are fixed. It is merged into the finding that is about stream 1.
 *
 * Two lines can also race again later, the other way round, as when a buffer is cleared at the
 * start and again after a warm-up. If the first race has a known cause, a finding of its own would
 * only repeat that cause. So it is merged, and the cause gets the further wait.
 */
#include "report.h"

#include <stdlib.h>

/* In steps of a few nanoseconds. Once it is spent, the remaining findings stay apart. */
enum { BUDGET = 50000000 };

struct causes {
    struct reported **items;
    size_t count;
};

/* Errors go first. Of two races with one later operation, the closer one's wait may cure both. */
static int by_first_race(const void *left, const void *right)
{
    const struct reported *a = *(struct reported *const *)left,
                          *b = *(struct reported *const *)right;
    const struct race *ours = &a->finding.races.items[0], *theirs = &b->finding.races.items[0];
    const uint64_t keys[][2] = {{a->finding.level, b->finding.level},
                                {race_line(ours), race_line(theirs)},
                                {ours->later.node, theirs->later.node},
                                {operation_key(theirs->earlier), operation_key(ours->earlier)},
                                {a->number, b->number}};
    for (size_t i = 0; i < LENGTH(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void merge(struct reported *reported, struct reported *cause)
{
    reported->cause = cause;
    APPEND(cause->merged, reported);
}

static uint32_t where_made(const struct tensor *tensor)
{
    return tensor ? tensor->made.location : 0;
}

/* Where the fix is no wait, it is about one line's tensors, and leaves other races as they are. */
static bool fix_applies(const struct reported *cause, const struct reported *reported)
{
    const struct tensor *ours = cause->finding.tensors[0], *theirs = reported->finding.tensors[0];
    const bool same_line = where_made(ours) && where_made(theirs) &&
                           same(cause->finding.process->texts.items[where_made(ours)],
                                reported->finding.process->texts.items[where_made(theirs)]);
    return !cause->advice.is_no_wait || (cause->advice.lessons[0] == reported->advice.lessons[0] &&
                                         (ours == theirs || same_line));
}

/*
 * A use that races with its tensor's free also races with the next owner of those bytes. To free
 * the tensor after that use cures both, even where the free was issued first.
 */
static bool follows_from_early_free(const struct finding *cause, const struct finding *finding)
{
    return cause->participants[0].role == ROLE_FREES && finding->tensors[1] &&
           finding->tensors[0] == cause->tensors[0] &&
           same_site(&cause->participants[1], &finding->participants[0]);
}

/* `second` is another cause, whose wait may help; or NULL. */
static bool try_merging(struct reported *reported, struct reported *cause,
                        const struct reported *second, int64_t *budget)
{
    if (--*budget <= 0 || !fix_applies(cause, reported) ||
        (second && !fix_applies(second, reported)))
        return false;
    const struct waits further = second ? second->waits : (struct waits){0};
    const bool is_cured = follows_from_early_free(&cause->finding, &reported->finding) ||
                          waits_cure(cause->waits, further, &reported->finding, budget) ||
                          (!second && adopt_waits(&cause->waits, reported->waits, budget));
    if (!is_cured)
        return false;
    merge(reported, cause);
    reported->also_needs = second ? second->number : 0;
    return true;
}

static bool merge_race(struct reported *reported, struct causes causes, int64_t *budget)
{
    for (size_t i = 0; i < causes.count; i++)
        if (try_merging(reported, causes.items[i], NULL, budget))
            return true;
    for (size_t i = 0; *budget > 0 && i < causes.count; i++)
        for (size_t j = 0; j < causes.count; j++)
            if (i != j && try_merging(reported, causes.items[i], causes.items[j], budget))
                return true;
    for (size_t i = 0; i < causes.count; i++) {
        struct reported *cause = causes.items[i];
        if (cause->finding.level == reported->finding.level && !cause->advice.is_no_wait &&
            complete_waits(&cause->waits, &reported->finding, budget)) {
            merge(reported, cause);
            return true;
        }
    }
    return false;
}

/* The waits that a finding would have to do with, if `cause` had only `fewer`. */
static struct waits waits_of(const struct reported *reported, const struct reported *cause,
                             struct waits fewer)
{
    return reported == cause ? fewer : reported ? reported->waits : (struct waits){0};
}

static bool would_do(const struct report *report, const struct reported *cause, struct waits fewer,
                     int64_t *budget)
{
    for (size_t i = 0; i < report->findings.count; i++, --*budget) {
        const struct reported *each = &report->findings.items[i];
        const struct reported *first = each->cause ? each->cause : each;
        const struct reported *second =
            each->also_needs ? &report->findings.items[each->also_needs - 1] : NULL;
        if ((first == cause || second == cause) &&
            !waits_cure(waits_of(first, cause, fewer), waits_of(second, cause, fewer),
                        &each->finding, budget))
            return false;
    }
    return true;
}

/* A wait that was added later may do the work of an earlier one. The first always stays. */
static void drop_needless_waits(const struct report *report, struct reported *cause,
                                int64_t *budget)
{
    for (size_t i = cause->waits.count; i-- > 1 && *budget > 0;) {
        struct waits fewer = {0};
        for (size_t j = 0; j < cause->waits.count; j++)
            if (j != i)
                APPEND(fewer, cause->waits.items[j]);
        if (would_do(report, cause, fewer, budget))
            cause->waits = fewer;
    }
}

static void merge_races(struct report *report)
{
    struct causes races = {0}, causes = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        struct reported *reported = &report->findings.items[i];
        if (!reported->ignored && reported->finding.races.count)
            APPEND(races, reported);
    }
    if (races.count)
        qsort(races.items, races.count, sizeof(struct reported *), by_first_race);
    int64_t budget = BUDGET;
    for (size_t i = 0; i < races.count; i++)
        if (!merge_race(races.items[i], causes, &budget))
            APPEND(causes, races.items[i]);
    for (size_t i = 0; i < causes.count; i++)
        drop_needless_waits(report, causes.items[i], &budget);
}

/* However many operations use a released tensor, the one mistake is its release. */
static void merge_dead_uses(struct report *report)
{
    struct hash_table first_uses = {0};
    for (size_t i = 0; i < report->findings.count; i++) {
        struct reported *reported = &report->findings.items[i];
        if (reported->ignored || reported->finding.kind != FINDING_DEAD)
            continue;
        const uint64_t tensor = (uintptr_t)reported->finding.tensors[0];
        struct reported *first = table_get(&first_uses, tensor);
        if (first)
            merge(reported, first);
        else
            table_put(&first_uses, tensor, reported);
    }
}

void merge_findings(struct report *report)
{
    merge_races(report);
    merge_dead_uses(report);
}
