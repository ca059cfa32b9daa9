/*
 * What an audit found, read from its JSON, so that no test depends on a finding's sentence.
 * These functions call shell(), and so end the life of the strings that it last returned.
 */
#ifndef WRONGROWS_TESTS_FINDINGS_H
#define WRONGROWS_TESTS_FINDINGS_H

/* The option of `wrongrows audit` that saves the report which these functions read. */
#define SAVE_REPORT "--json \"$SCRATCH/report.json\" "

/*
 * A line for each finding of that report: its level and kind, its size, and each operation's name
 * and place. A size or place that is not known is left out. For example:
 *
 *     error unordered: 64 bytes; writer at /home/fork.cu:26; reader at /home/fork.cu:31;
 */
const char *reported_findings(void);

/* A number outside the findings, by its key, such as "errors" or "launches_seen". */
long reported_number(const char *key);

/* One finding has this level and kind, as in "error unordered", and its line holds both parts. */
#define assert_reported(level_and_kind, first, second)                                             \
    check_reported(level_and_kind, first, second, __FILE__, __LINE__)
void check_reported(const char *level_and_kind, const char *first, const char *second,
                    const char *file, int line);

#endif
