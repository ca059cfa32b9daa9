/* The ways in which the run with graphs differs from the direct run, frozen or innocent. */
#ifndef WRONGROWS_AUDIT_DIFFERENCE_H
#define WRONGROWS_AUDIT_DIFFERENCE_H

#include "against.h"
#include "run.h"

/* All the acts of one node, or of one direct call in the program. */
struct site {
    LIST_OF(struct act *) paired;
    size_t agreed; /* how many acts an agreeing read-back depends on */
    bool noisy;    /* of a read-back: it has differed for no reason that was seen */
};

/* What a difference shows, if a read-back that depends on it differs. */
enum weight {
    INNOCENT,    /* nothing; it excuses the read-back, unless one has agreed in spite of it */
    RESHAPING,   /* other arithmetic: even then, it excuses all but a plain value */
    PADDING,     /* a larger size in the replays; it always excuses the read-back */
    BURIED,      /* a word in a struct, which may be litter: as SUSPECT, but it never excuses */
    SUSPECT,     /* a fault if read-backs agreed without it and never with it; otherwise INNOCENT */
    STALE,       /* data that follows the step only in the direct run: a fault */
    PLAIN_VALUE, /* a number that does: a fault, and RESHAPING does not excuse it */
};

/* A number among an act's arguments, or in its launch shape or size. */
struct slot {
    enum { SLOT_ARGUMENT, SLOT_GRID, SLOT_BLOCK, SLOT_FILL, SLOT_SIZE } kind;
    enum { TYPE_UNKNOWN, TYPE_SIGNED, TYPE_UNSIGNED, TYPE_REAL, TYPE_POINTER } type;
    uint32_t index;               /* of the argument or the axis */
    uint32_t position;            /* where its digits start in the arguments */
    uint32_t bytes, offset, size; /* its own; where it is in its argument, and that one's size */
};

/* One way in which one site differs, however often it does. */
struct difference {
    enum weight weight;
    enum frozen_what what; /* of one that can be a finding */
    const char *excuse;    /* how it can make a read-back differ innocently, as a clause */
    struct slot slot;      /* of a value; of an operand, only the position */
    struct act *act;       /* the first that has it, or the first that a differing read-back met */
    bool follows;          /* it changed in the direct run while it stood still in the other */
    uint64_t count;

    /* Filled in as the read-backs are judged. */
    size_t agreed;               /* how many of its acts an agreeing read-back depends on */
    const struct act *read_back; /* the first differing one that depends on it */
    bool guilty;                 /* it explains that one */
    const char *doubt;           /* what else might, or NULL */
};

/* An act's list of its differences. */
struct difference_link {
    struct difference *difference;
    struct difference_link *next;
};

struct differences {
    LIST_OF(struct difference *) list;
    struct hash_table by_key;
};

/* Gives every act of the run with graphs its site and its marks. */
struct differences differences_between(const struct traced_run *replayed,
                                       const struct traced_run *direct);

/* Marks the act. A difference that its site has had before, by the same key, is shared. */
struct difference *mark_act(struct differences *all, struct act *act, uint64_t key,
                            struct difference difference);

/* The part of differences_between() that looks at numbers. */
void compare_values(struct differences *all, const struct site *site, struct strings types);

uint64_t slot_value(const struct act *act, struct slot slot);
int64_t slot_integer(uint64_t value, struct slot slot);
double slot_real(uint64_t value, struct slot slot);

/* Whether a value of unknown type reads as an integer of a usual size. */
bool is_small(uint64_t value, struct slot slot);

/* The difference as a finding of that doubt, which is NULL for an error. */
struct frozen describe(const struct difference *difference, const char *doubt,
                       const struct traced_run *replayed, const struct traced_run *direct);

#endif
