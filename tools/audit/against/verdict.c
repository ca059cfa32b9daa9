/*
 * Decides which difference made a result differ. The read-backs are taken in the host's order.
 *
 * One that agrees shows that the differences on the way to it did no harm that time. For one that
 * differs, the best of the differences on the way is its cause. If that is an error, then whatever
 * differs later because of the same data or the same differences is an echo, and is not reported.
 * If there is no error at all, the one best possible cause is reported.
 *
 * An error also needs all read-backs to come from one thread. Results *may vary* if the runs differ
 * in anything harmless: padding, other kernels, other uploads, a seed, or state from a warm-up.
 * They may also vary if a kernel on the way has an atomic, or reads memory with no known writer.
 */
#include "difference.h"

/* A larger struct is likely to have unused bytes, such as the end of an array of strides. */
enum { COMPACT_STRUCT = 64 };

struct ops {
    struct op **items;
    size_t count;
};

/* What else could have made one read-back differ. */
struct alternatives {
    const char *untested; /* a harmless difference that no read-back has agreed in spite of */
    const char *rounding; /* one that brings other arithmetic */
    bool may_vary;        /* there is any harmless difference, or a kernel whose result may vary */
    bool differed_before; /* it uses data that is behind an earlier read-back which differed */
    bool is_echo;
};

/* The read-back and what it depends on, short of what has this flag already. All of them get it. */
static struct ops flag_sources(struct op *read_back, bool agreed)
{
    struct ops found = {0};
    APPEND(found, read_back);
    *(agreed ? &read_back->agreed : &read_back->differed) = true;
    for (size_t i = 0; i < found.count; i++)
        for (size_t j = 0; j < found.items[i]->sources.count; j++) {
            struct op *source = found.items[i]->sources.items[j];
            bool *flag = agreed ? &source->agreed : &source->differed;
            if (!*flag)
                APPEND(found, source);
            *flag = true;
        }
    return found;
}

static void note_agreement(struct op *read_back)
{
    const struct ops sources = flag_sources(read_back, true);
    for (size_t i = 0; i < sources.count; i++) {
        sources.items[i]->site->agreed++;
        for (size_t j = 0; j < sources.items[i]->differences.count; j++)
            sources.items[i]->differences.items[j]->tolerated++;
    }
}

static bool is_plain_number(const struct difference *difference)
{
    return difference->kind == FROZEN_NUMBER || difference->kind == FROZEN_GRID;
}

/* Whether results agreed while the site did, and never while it had this difference. */
static bool coincides(const struct op *op, const struct difference *difference)
{
    return op->site->agreed && !difference->tolerated;
}

/* Whether it looks like a graph's fault. One that does not is as good as harmless. */
static bool is_suspect(const struct op *op, const struct difference *difference)
{
    switch (difference->kind) {
    case PADDING_STORE:
    case FROZEN_GRID:
        return true;
    case FROZEN_NUMBER:
        return !difference->may_be_unused || !difference->tolerated;
    case FROZEN_ADDRESS:
    case FROZEN_UPLOAD:
    case OVERWRITTEN_OUTPUT:
        return difference->follows || coincides(op, difference);
    case MISSING_OPERATION: /* a warm-up may have done its work for the first replay */
        return (difference->follows && op->site->agreed) || coincides(op, difference);
    case EXTRA_OPERATION:
    case FROZEN_MEMBER:
        return coincides(op, difference);
    default:
        return false;
    }
}

static void add_alternative(struct alternatives *found, const struct op *op,
                            const struct difference *difference)
{
    found->is_echo |= difference->explained;
    if (!difference->reason || is_suspect(op, difference))
        return;
    found->may_vary = true;
    if (!difference->tolerated && !found->untested)
        found->untested = difference->reason;
    if (difference->rounds && !found->rounding)
        found->rounding = difference->reason;
}

/* `read_back_of` says, by an operation's index, which differing read-back first depended on it. */
static struct alternatives alternatives_in(struct ops sources, const struct op **read_back_of)
{
    struct alternatives found = {0};
    for (size_t i = 0; i < sources.count; i++)
        read_back_of[sources.items[i]->index] = sources.items[0];
    for (size_t i = 0; i < sources.count; i++) {
        const struct op *op = sources.items[i];
        found.may_vary |= op->may_vary;
        for (size_t j = 0; j < op->differences.count; j++)
            add_alternative(&found, op, op->differences.items[j]);
        for (size_t j = 0; j < op->sources.count; j++) {
            const struct op *source = op->sources.items[j];
            const struct op *earlier = read_back_of[source->index];
            const bool inherits = earlier != sources.items[0] && !source->agreed;
            found.differed_before |= inherits;
            found.is_echo |= inherits && earlier->explained;
        }
    }
    return found;
}

/* Whether the bytes or the sizes show the fault, whatever else made the results differ. */
static bool is_proven(const struct difference *difference)
{
    return difference->reader || difference->cuts_work;
}

/*
 * Whether results began to differ about when the difference did. A coarse result, such as a token,
 * can survive a wrong number for a step or two, so a quarter of the agreeing steps may have had
 * one.
 */
static bool began_lately(const struct op *op, const struct difference *difference)
{
    return is_plain_number(difference) ? 4 * difference->tolerated <= op->site->agreed
                                       : !difference->tolerated;
}

/* Why the difference may not be what changed the result, or NULL. */
static const char *doubt_about(const struct op *op, const struct difference *difference,
                               const struct alternatives *others)
{
    static const char never_agreed[] = "the results never agreed, and may vary from run to run";
    if (is_proven(difference))
        return NULL;
    if (difference->kind == PADDING_STORE)
        return "it was not traced in that step of both runs, so the padding may go to a spare "
               "slot. A larger --launches traces more steps";
    if (difference->kind == PADDED_SIZE)
        return difference->reason;
    if (others->differed_before)
        return "earlier results had differed already";
    if (others->untested)
        return others->untested;
    if (others->rounding && !is_plain_number(difference))
        return others->rounding;
    if (!is_suspect(op, difference))
        return never_agreed;
    if (difference->may_be_unused && difference->slot.size > COMPACT_STRUCT)
        return "those may be unused bytes of a large struct";
    if (!others->may_vary)
        return NULL;
    if (!began_lately(op, difference))
        return "earlier results agreed in spite of it, and results may vary from run to run";
    if (difference->may_be_unused || difference->kind == FROZEN_MEMBER)
        return "those may be unused bytes of the struct, and results may vary from run to run";
    /* A kernel may ignore an argument, whereas it is known to read its data. */
    return is_plain_number(difference) && !op->site->agreed ? never_agreed : NULL;
}

static bool is_worth_reporting(const struct op *op, const struct difference *difference)
{
    if (difference->kind == PADDED_SIZE)
        return is_node(op) && !difference->tolerated;
    const bool is_operation =
        difference->kind == EXTRA_OPERATION || difference->kind == MISSING_OPERATION;
    return is_suspect(op, difference) ||
           (is_operation && difference->follows && !difference->tolerated);
}

/* Data that is different in each eager step and the same in each replay is as sure as a number. */
static enum difference_kind rank_of(const struct difference *difference)
{
    const bool is_stale = difference->kind == FROZEN_ADDRESS && difference->follows;
    return is_stale && !difference->tolerated ? FROZEN_GRID : difference->kind;
}

/* An error comes first, then a surer kind, then what the program reaches first. */
static bool is_better(struct cause a, struct cause b)
{
    if (!a.difference || !b.difference)
        return a.difference != NULL;
    if (!a.doubt != !b.doubt)
        return !a.doubt;
    if (rank_of(a.difference) != rank_of(b.difference))
        return rank_of(a.difference) < rank_of(b.difference);
    if (a.difference->may_be_unused != b.difference->may_be_unused)
        return b.difference->may_be_unused;
    if (a.difference->may_be_unused && a.difference->slot.size != b.difference->slot.size)
        return a.difference->slot.size < b.difference->slot.size; /* it has fewer unused bytes */
    if (a.difference->tolerated != b.difference->tolerated && a.difference->kind != PADDING_STORE)
        return a.difference->tolerated < b.difference->tolerated;
    return a.op->index < b.op->index;
}

/* Its difference is NULL if the read-back is an echo, or if nothing explains it. */
static struct cause cause_of(struct op *read_back, const struct op **read_back_of)
{
    const struct ops sources = flag_sources(read_back, false);
    const struct alternatives others = alternatives_in(sources, read_back_of);
    struct cause best = {0};
    for (size_t i = 0; i < sources.count && !others.is_echo; i++)
        for (size_t j = 0; j < sources.items[i]->differences.count; j++) {
            const struct op *op = sources.items[i];
            struct difference *difference = op->differences.items[j];
            const struct cause cause = {difference, op, read_back,
                                        doubt_about(op, difference, &others)};
            if (is_worth_reporting(op, difference) && is_better(cause, best))
                best = cause;
        }
    read_back->explained = others.is_echo || (best.difference && !best.doubt);
    for (size_t i = 0; i < sources.count && read_back->explained; i++)
        for (size_t j = 0; j < sources.items[i]->differences.count; j++) {
            struct difference *difference = sources.items[i]->differences.items[j];
            difference->explained |= is_suspect(sources.items[i], difference) &&
                                     (!difference->tolerated || difference == best.difference);
        }
    read_back->site->varies |=
        !best.difference && !others.is_echo && !others.differed_before && !others.untested;
    return best;
}

/* A frozen number deserves a look even if no result shows it. */
static struct cause first_frozen_number(const struct compared_run *run)
{
    for (size_t i = 0; i < run->ops.count; i++)
        for (size_t j = 0; j < run->ops.items[i]->differences.count; j++) {
            struct difference *difference = run->ops.items[i]->differences.items[j];
            if (is_plain_number(difference) && difference->slot.bytes == difference->slot.size)
                return (struct cause){difference, run->ops.items[i], NULL,
                                      difference->tolerated
                                          ? "what the host read back agreed all the same"
                                          : "no read-back is known to depend on it"};
        }
    return (struct cause){0};
}

void judge(const struct compared_run *ours, const struct compared_run *theirs,
           struct comparison *comparison)
{
    const struct op **read_back_of = allocate(ours->ops.count, sizeof(struct op *));
    LIST_OF(struct cause) causes = {0};
    struct hash_table threads = {0};
    for (size_t i = 0; i < ours->ops.count; i++) {
        struct op *op = ours->ops.items[i];
        if (op->kind != OP_READ_BACK || !op->partner || !op->observed->hashed ||
            !op->partner->observed->hashed)
            continue;
        table_put(&threads, ours->process->submissions.items[op->operation.op]->thread, op);
        comparison->read_backs++;
        comparison->read_backs_differing += op->detail != op->partner->detail;
        if (op->detail == op->partner->detail)
            note_agreement(op);
        else
            APPEND(causes, cause_of(op, read_back_of));
    }
    struct cause best = {0};
    for (size_t i = 0; i < causes.count; i++) {
        struct cause cause = causes.items[i];
        if (!cause.difference)
            continue;
        if (!cause.doubt && !is_proven(cause.difference) && cause.read_back->site->varies)
            cause.doubt = "that read-back also differs in steps where nothing is frozen";
        if (!cause.doubt && threads.count > 1)
            cause.doubt = "several threads read back, so their steps may be paired wrongly";
        if (!cause.doubt)
            APPEND(comparison->findings, describe(cause, ours, theirs));
        if (is_better(cause, best))
            best = cause;
    }
    best = best.difference ? best : first_frozen_number(ours);
    if (best.doubt)
        APPEND(comparison->findings, describe(best, ours, theirs));
}
