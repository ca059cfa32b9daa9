/* What the tests of bundles share. */
#ifndef WRONGROWS_BUNDLING_H
#define WRONGROWS_BUNDLING_H

#include "cmocka_prelude.h"
#include "shell.h"

#include <stdbool.h>

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_remove)

/* Values of NVCC. A test that is not about compiling saves the time with one that does nothing. */
#define REAL_NVCC "\"$NVCC\""
#define NO_NVCC ""
#define IDLE_NVCC "true"

/*
 * Runs `wrongrows bundle` in the scratch folder, with the model's programs. The kit is the scratch
 * folder `kit` if there is one, and otherwise the build folder.
 */
struct ran bundle(const char *nvcc, const char *arguments);

/* Makes that `kit`, with one bug and no standalone.cu. A test may change its files. */
void copy_kit(const char *bug);

/* The text of a file in the scratch folder, until the next command. */
const char *scratch_text(const char *name);

/* The same for out/report.md, with each run of spaces as one. */
const char *report_text(void);

/* Fails unless out/report.md shows a run of repro.cu that had wrong rows, and then a clean one. */
void assert_repro_fails_and_fix_passes(void);

/* Fails unless the program, given as shell text, exits with 2 for all but one whole number. */
void assert_refuses_bad_arguments(const char *program);

bool have_nvcc(void);
bool have_gpu(void);

#endif
