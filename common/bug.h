/* The descriptor that ends each main.c: what the bug is, its cases and its settings. */
#ifndef WRONGROWS_BUG_H
#define WRONGROWS_BUG_H

#include <stdbool.h>
#include <stddef.h>

#include "rows.h"

enum { MAX_CASES = 8, MAX_SETTINGS = 8, MAX_SOURCES = 4, MAX_RECHECKS = 4 };

/* A default that leaves the choice to the bug. Users see it, and can set it, as "auto". */
enum { AUTO = -1 };

/* A static int of main.c, or an array of them, that `--set name=value` changes before create(). */
struct setting {
    const char *name;
    int *values;
    int count, min, max;
    const char *choices; /* "a|b": the value is the word's index */
    const char *help;
};

/* clang-format off */
#define NUMBER_SETTING(variable, min, max, help) {#variable, &(variable), 1, min, max, NULL, help}
#define CHOICE_SETTING(variable, choices, help) {#variable, &(variable), 1, 0, 0, choices, help}
#define LIST_SETTING(array, min, max, help) \
    {#array, array, (int)(sizeof(array) / sizeof(int)), min, max, NULL, help}
/* clang-format on */

/* How many direct calls and replays of the buggy variant go wrong, at the default settings. */
enum how_many { NONE, SOME, ALL };

struct signature {
    enum how_many direct, replays;
    const char *race; /* for a race, the setting that sizes it; the counts are then typical only */
};

struct state;

/* Give the members in this order: a bundle compiles main.c as C++, which takes no other. */
struct bug {
    const char *name, *family, *summary;
    struct signature signature;
    bool platform_fault; /* the driver or compiler decides whether it shows */
    bool jit; /* each case is a compile_forward or an aot_forward, by CUDA_FORCE_PTX_JIT */
    const char *sources[MAX_SOURCES];
    const char *cases[MAX_CASES];
    struct setting settings[MAX_SETTINGS];
    size_t state_size;

    /* Optional: why these settings do not go together, or NULL if they do. */
    const char *(*refuse)(void);

    /* Optional, for --explain: the request that a row belongs to, counted from 1, or 0. */
    int (*request)(const struct state *s, struct rows rows, int row);

    /* Optional: further options, such as "--set dtype=fp8", under which a fix must hold too. */
    const char *rechecks[MAX_RECHECKS];

    bool needs_gpu; /* the CPU model cannot show it, and so cannot clear a fix of it */
};

extern const struct bug bug;

#endif
