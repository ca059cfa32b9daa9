/* Recordings that a test writes out, and their findings as text. */
#ifndef WRONGROWS_TESTS_RECORDINGS_H
#define WRONGROWS_TESTS_RECORDINGS_H

#include "audit/checks/analysis.h"

/* The lines, between a first line and a seal. */
const char *sealed_lines(const char *lines);

/* NULL, or why these bytes are refused. They are called "it". */
const char *refusal_of(const char *bytes, size_t size, struct recording *recording);

/* Fails the test if the sealed lines are refused. */
const struct recording *recording_of_lines(const char *lines);

/*
 * A line for each finding, such as "error unordered: a writes, b reads; 16 bytes at 1000; 2 times".
 * It leaves out bytes that are not known and a count of 1.
 */
const char *findings_as_text(const struct analysis *analysis);

/*
 * A process with kernels a, b, c and d as texts 1 to 4, and locations as 5 and 6. Streams 1 and 2
 * are non-blocking, 3 is the legacy stream and 4 is blocking. It has 4 KiB of device memory at 1000
 * and again at 2000, and of pinned memory at 9000.
 */
#define SETTING                                                                                    \
    "process gpu test\ndevice 1 a GPU\n"                                                           \
    "text 1 a\ntext 2 b\ntext 3 c\ntext 4 d\ntext 5 one.py:1\ntext 6 two.py:2\n"                   \
    "stream 1 1 non-blocking\nstream 2 1 non-blocking\nstream 3 1 legacy\nstream 4 1 blocking\n"   \
    "memory device 1000 4096 0\nmemory device 2000 4096 0\nmemory pinned 9000 4096 0\n"

/*
 * Analyses these lines after the SETTING. A ';' ends each line, and "KN" is short for the task of
 * kernel N, with no arguments unless "(" and ")" follow with some. "PN" is a programmatic one.
 */
struct analysis analysis_of(const char *lines);

/* The findings are these, where a '*' stands for any part of a line. */
#define assert_findings(lines, expected) check_findings(lines, expected, __FILE__, __LINE__)
void check_findings(const char *lines, const char *expected, const char *file, int line);

/*
 * Cuts the sealed recording short at about so many lines, as if its program were still running.
 * Each error that it has then must be an error of the whole. Returns how many the longest cut has.
 */
size_t check_early_errors(const char *sealed, size_t cuts);

/* A number below `limit`, from a generator that starts as any seed. */
uint32_t random_below(uint64_t *state, uint32_t limit);

/* A cmocka tear-down. */
int free_arena(void **state);

#endif
