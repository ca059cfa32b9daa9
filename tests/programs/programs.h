/* Running the real programs from a test, on either backend, and reading what they report. */
#ifndef WRONGROWS_TESTS_PROGRAMS_H
#define WRONGROWS_TESTS_PROGRAMS_H

#include "cmocka_prelude.h"

#include <stdbool.h>

#include "base/text.h"
#include "shell.h"
#include "wrongrows/results/results.h"

/* The model's tests use the sanitizer build. A GPU test skips where there is no GPU. */
#define ON_LANE(backend, test, lane)                                                               \
    {                                                                                              \
        .name = #test lane, .test_func = (test), .initial_state = (void *)(backend)                \
    }
#define ON(backend, test) ON_LANE(backend, test, " (" backend ")")
#define ON_MODEL(test) ON("sanitized/model", test)
#define ON_GPU(test) ON_LANE("gpu", test, SHARED_GPU)
#define ON_IDLE_GPU(test) ON_LANE("gpu", test, IDLE_GPU)
#define ON_BOTH(test) ON_MODEL(test), ON_GPU(test)
/* For a test whose program has a race, or is the fix of one. */
#define RACE_ON_BOTH(test) ON_MODEL(test), ON_IDLE_GPU(test)

bool is_gpu(const char *backend);

/*
 * Runs "repros/<bug> OPTIONS" or "fixed/<bug> OPTIONS" from $BUILD/<backend>, or "probe OPTIONS" or
 * "floats OPTIONS". The exit code must agree with the records. On a GPU that is absent or too old,
 * the test skips.
 */
struct results run_program(const char *backend, const char *command);

/* The same, where every case must have run. */
struct results run_ok(const char *backend, const char *command);

/* Every case must have run, with no wrong row. */
void assert_clean(const char *backend, const char *command);

/* The further options under which the bug's descriptor says that a fix must hold. */
struct strings rechecks(const char *bug);

#endif
