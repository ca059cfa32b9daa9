/*
 * What `learn` hands out. An exercise is a bug's step with nothing that marks the bug. A mystery is
 * an ordinary CUDA program from the course, with no label on it.
 */
#ifndef WRONGROWS_PUZZLES_H
#define WRONGROWS_PUZZLES_H

#include "wrongrows/run/entry.h"

struct puzzle {
    const char *name;
    const struct entry *bug; /* NULL for a mystery */
};

struct puzzles {
    struct puzzle *items;
    size_t count;
};

/* The exercises that need no GPU, in the course's order, and then the mysteries. */
struct puzzles course_puzzles(void);

/* Any bug or mystery, or death. */
struct puzzle puzzle_named(const char *name);

/* The learner's copy, in the current folder. */
const char *puzzle_file(struct puzzle puzzle);

/* What that file holds at the start. A comment at its top states the task. */
const char *puzzle_text(struct puzzle puzzle);

/* What is wrong, and what the learner has to do: a sentence or two each. The first may be "". */
const char *puzzle_symptom(struct puzzle puzzle);
const char *puzzle_task(struct puzzle puzzle);

/* Each says more than the one before. */
struct strings puzzle_hints(struct puzzle puzzle);

struct strings mystery_names(void);

/* The path of one of the mysteries' files, such as "check". */
const char *mystery_path(const char *name);

#endif
