/* A kit of stand-in programs in the scratch folder, and the command under test run against it. */
#ifndef WRONGROWS_KIT_H
#define WRONGROWS_KIT_H

#include "cmocka_prelude.h"
#include "support/shell.h"

#define KIT_TEST(test) cmocka_unit_test_setup_teardown(test, kit_create, kit_remove)

int kit_create(void **state);
int kit_remove(void **state);

/*
 * Adds the program at `path`, such as "gpu/repros/alpha". `traits` is shell code that sets:
 *   wrong=all|replays|padding   what goes wrong; nothing by default
 *   skip=WHY, error=WHY         report that instead of counts
 *   jit=1                       have the gather's four cases
 *   avoids_graph=1              stay clean under --without-graph
 *   part=LINES                  what a collector records beyond one sound kernel
 *   gpus=N                      the answer to --count-devices
 *   family kind race setting recheck only_case gpu environment canary check rows   reported as such
 * `action` is shell code that runs first, unless the program is asked to describe itself. In it,
 * `program "$@"` gives the usual answer. Each such start adds a line to the scratch file `log`.
 */
void kit_program(const char *path, const char *traits, const char *action);

/* Adds a bug's buggy and fixed program. The fixed one has the traits too, but nothing wrong. */
void kit_bug(const char *backend, const char *name, const char *traits);

/* Runs shell code in the scratch folder, where `wrongrows` is the command under test. */
struct ran in_kit(const char *script);

/* The same, but with the kit that make built, and with TMPDIR as the empty folder `tmp`. */
struct ran in_real_kit(const char *script);

/* Runs it with these arguments, checks its exit code and the width of its text, returns stdout. */
const char *wrongrows(const char *arguments, int status);

/* Checks that it exits with 2 and this message, having printed and started nothing. */
void assert_refused(const char *arguments, const char *message);

/* `text` with each run of two or more spaces as " | ", to compare rows whatever their layout. */
const char *cells(const char *text);

/* `text` with each run of spaces and line ends as one space, to compare wrapped sentences. */
const char *unwrapped(const char *text);

#endif
