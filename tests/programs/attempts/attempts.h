/*
 * Several steps for one bug, of which the environment's ATTEMPT names one. test_attempts.c judges
 * each WRONG and RIGHT one, and has a test of its own for each OTHER, such as a wrong fix whose
 * rows are right in a plain run. A file includes this and then the bug's own step, which is renamed
 * buggy_step().
 */
#include "wrongrows.h"

struct attempt {
    static inline void (*chosen)(struct state *, struct trial *);

    attempt(const char *name, void (*function)(struct state *, struct trial *))
    {
        const char *wanted = getenv("ATTEMPT");
        if (wanted && strcmp(wanted, name) == 0)
            chosen = function;
    }
};

void step(struct state *s, struct trial *trial)
{
    if (!attempt::chosen)
        stop(EXIT_ERROR, "ATTEMPT names no step of this program");
    attempt::chosen(s, trial);
}

#define OTHER(name)                                                                                \
    static void name(struct state *, struct trial *);                                              \
    static const attempt name##_entry(#name, name);                                                \
    static void name(struct state *s, struct trial *trial)
#define WRONG OTHER
#define RIGHT OTHER
#define step buggy_step
