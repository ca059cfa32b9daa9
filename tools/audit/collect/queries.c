/*
 * A query orders work only if the program acts on its answer. To find that out, the collector
 * refuses it: it says "not ready", as a slower GPU would. A program that goes ahead regardless
 * shows its race. One that asks until it gets "done", and then stops, has waited: that is `heeded`.
 *
 * A *question* is a stream or an event with the work that it now stands for. A *round* is a run of
 * queries with no operation issued between them. Only these are counted, and never time.
 *
 *     while (query(e) != done) ;    5 refusals, then `heeded`
 *     query(e); launch(b);          1 refusal, and b is unordered with e's work
 *     100 times: query(e);          5 refusals, `heeded`, and 2 answers later `unheeded`
 *
 * A refusal can cost the program a buffer, so refusals are bounded. An answer that comes with none
 * is heeded if the same source location has heeded others. Otherwise it is only `told`.
 */
#include "queries.h"

#include "containers.h"
#include "locations.h"
#include "pending.h"
#include "recorder.h"
#include "work.h"

#include <stdlib.h>

enum {
    REFUSALS = 5,         /* of one question */
    NEEDLESS_ASKS = 2,    /* after "done". One is only a check of what a loop ended with */
    REFUSING_ROUNDS = 16, /* of one source location, since it last waited for an answer */
    YOUNG_ROUNDS = 8,     /* a location that heeds its answers is refused only for younger work */
    YOUNG_OPS = 4096
};

/* A source location that queries. */
struct asker {
    enum { UNTESTED, HEEDS, IGNORES } habit;
    uint32_t refusing_rounds;
    uint64_t last_round;
};

struct question {
    uint64_t version;     /* of its work */
    uint64_t first_round; /* in which it was asked */
    uint64_t answer_round, not_ready_then;
    struct asker *asker; /* NULL if the host may have known the answer before it asked */
    uint32_t refusals, needless_asks;
    enum { OPEN, TOLD, HEEDED } state;
};

static struct hash_table questions, askers;
static uint64_t rounds, not_ready;
static uint32_t round_ops[YOUNG_ROUNDS]; /* the latest operation, at each of the last rounds */
static bool stopped;

static uint64_t key_of(enum waited_for what, uint32_t number)
{
    return (uint64_t)what << 32 | number;
}

/* NULL if memory has run out. */
static void *find_or_add(struct hash_table *table, uint64_t key, size_t size)
{
    if (!audit_table_get(table, key))
        audit_put(table, key, (uintptr_t)audit_zeroed(size));
    return table_get(table, key);
}

static void count_round(void)
{
    if (round_ops[rounds % YOUNG_ROUNDS] != audit_last_op())
        round_ops[++rounds % YOUNG_ROUNDS] = audit_last_op();
}

static bool is_young(uint32_t op)
{
    return op > round_ops[(rounds + 1) % YOUNG_ROUNDS] && audit_last_op() - op < YOUNG_OPS;
}

static bool refuses(struct question *question, uint32_t op)
{
    struct asker *asker = question->asker;
    if (!asker || question->refusals == REFUSALS || (asker->habit == HEEDS && !is_young(op)))
        return false;
    if (asker->last_round != rounds && asker->refusing_rounds == REFUSING_ROUNDS)
        return false;
    asker->refusing_rounds += asker->last_round != rounds;
    asker->last_round = rounds;
    question->refusals++;
    return true;
}

bool audit_may_answer(enum waited_for what, uint32_t number)
{
    const struct awaited_work work = audit_pending_awaited(what, number);
    const struct question *last = table_get(&questions, key_of(what, number));
    const bool is_new = !last || last->version != work.version;
    struct asker *asker =
        is_new && work.open_op ? find_or_add(&askers, audit_caller(), sizeof *asker) : NULL;
    struct question *question = find_or_add(&questions, key_of(what, number), sizeof *question);
    count_round();
    not_ready++; /* until it is answered */
    if (question && is_new)
        *question = (struct question){work.version, rounds, .asker = asker};
    return !question || question->state != OPEN || !work.open_op || stopped || !audit_recording() ||
           !refuses(question, work.open_op);
}

/* Whether to ask again after "done" suggests that the program does not look at the answers. */
static bool is_needless(const struct question *question)
{
    const bool waits_for_another =
        rounds == question->answer_round && not_ready != question->not_ready_then;
    const bool spun_and_went_on =
        rounds != question->answer_round && question->first_round == question->answer_round;
    return !waits_for_another && !spun_and_went_on;
}

static void answer_again(struct question *question, enum waited_for what, uint32_t number)
{
    static const char *const words[] = {WAIT_WORDS};
    question->needless_asks += is_needless(question);
    question->not_ready_then = not_ready;
    if (question->state != HEEDED || question->needless_asks < NEEDLESS_ASKS)
        return;
    audit_line("unheeded %s %u", words[what], number);
    question->state = TOLD;
    question->asker->habit = IGNORES;
}

void audit_answered(enum waited_for what, uint32_t number, uint32_t last_op)
{
    struct question *question = table_get(&questions, key_of(what, number));
    not_ready--;
    if (!question)
        return;
    if (question->state != OPEN) {
        answer_again(question, what, number);
        return;
    }
    struct asker *asker = question->asker;
    if (asker && asker->habit != IGNORES && question->refusals == REFUSALS)
        *asker = (struct asker){.habit = HEEDS};
    const bool heeded = asker && asker->habit == HEEDS;
    question->state = heeded ? HEEDED : TOLD;
    question->answer_round = rounds;
    question->not_ready_then = not_ready;
    audit_learnt(heeded ? LEARNT_HEEDED : LEARNT_TOLD, what, number, last_op);
}

void audit_stop_refusing(void)
{
    stopped = true;
}

void audit_forget_queries(uint32_t event)
{
    free(table_get(&questions, key_of(WAITED_EVENT, event)));
    audit_put(&questions, key_of(WAITED_EVENT, event), 0);
}
