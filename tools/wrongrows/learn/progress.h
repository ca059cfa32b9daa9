/* What a learner has done, kept beside their files. Each line is an event, as in "solved mixer". */
#ifndef WRONGROWS_PROGRESS_H
#define WRONGROWS_PROGRESS_H

#include "base/text.h"

#define PROGRESS_FILE "my_progress.txt"

enum learning_event { STARTED, HINTED, SOLVED, LEARNING_EVENTS };

/* For each kind of event, the puzzles that it happened to, in order and with repeats. */
struct learner {
    struct strings puzzles[LEARNING_EVENTS];
};

/* With no file, nothing has happened. Dies on a line that is no event. */
struct learner learner_load(void);

/* Adds the event, to the file too, or dies. */
void learner_note(struct learner *learner, enum learning_event event, const char *puzzle);

size_t learner_count(const struct learner *learner, enum learning_event event, const char *puzzle);

/* The puzzle that was started last, or "". */
const char *learner_latest(const struct learner *learner);

#endif
