/* What the graph API's documentation promises, and how a driver scored on each. */
#ifndef WRONGROWS_SURVEY_PROMISES_H
#define WRONGROWS_SURVEY_PROMISES_H

#include "base/text.h"
#include "shapes.h"

struct score {
    long trials, broken, first_broken; /* the last counts from 1 */
    long changed, refused;             /* trials whose change the driver accepted, or did not */
    long in_flight;                    /* those that asked while a launch was still pending */
    const char *difference;            /* what was wrong in the first broken trial */
    struct strings routes, histories, shapes; /* of the broken trials, if they have any */
};

/* What one trial of a sequence is given. */
struct turn {
    uint32_t seed;
    struct node node; /* the promise's `a` */
    struct score *score;
};

/* Returns what was wrong, or NULL. */
typedef const char *sequence_fn(struct turn turn);

/* Either a change between two nodes, which is tried both ways, or else a sequence of calls. */
struct promise {
    const char *name;
    const char *statement; /* the function whose documentation gives it, and the gist */
    struct node a, b;
    sequence_fn *sequence;
    enum nesting nesting;
    bool allocates;
};

extern const struct promise promises[];
extern const int promise_count;

/* Why it cannot be tried here, as for want of a feature, or NULL. */
const char *lacking_for(const struct promise *promise);

/* In changes.c: every route, history and shape of a change. */
void try_change(const struct promise *promise, struct score *score);

/* In sequences.c. */
void try_sequence(const struct promise *promise, struct score *score);
sequence_fn disabled_keeps_order, back_to_back, on_two_streams, set_between_launches,
    allocations_stay_apart, allocation_outlives_launch, allocation_freed_on_launch,
    set_beside_allocation;

/* Counts a trial, which is broken unless `difference` is NULL. */
static inline void count_trial(struct score *score, const char *difference)
{
    score->trials++;
    if (difference && !score->broken++) {
        score->first_broken = score->trials;
        score->difference = difference;
    }
}

/* Counts the driver's last answer in a trial that asked for changes. */
static inline void count_answer(struct score *score, cudaError_t answer)
{
    score->changed += answer == cudaSuccess;
    score->refused += answer != cudaSuccess;
}

#endif
