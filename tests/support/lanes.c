/*
 * Runs the share of a program's tests that tests/run.sh asks for. The linker puts this in front of
 * cmocka's own function. With neither variable set, every test runs.
 *
 *   TEST_LANE=cpu, gpu or idle   only the tests of that lane
 *   TEST_PART=2/3                of those, every third, starting from the second
 */
#include "lanes.h"

#include "cmocka_prelude.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef int group_runner(const char *group, const struct CMUnitTest *tests, size_t count,
                         CMFixtureFunction setup, CMFixtureFunction teardown);
group_runner __real__cmocka_run_group_tests, __wrap__cmocka_run_group_tests;

static const char *lane_of(const struct CMUnitTest *test)
{
    return strstr(test->name, IDLE_GPU) ? "idle" : strstr(test->name, SHARED_GPU) ? "gpu" : "cpu";
}

int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *tests, size_t count,
                                   CMFixtureFunction setup, CMFixtureFunction teardown)
{
    const char *lane = getenv("TEST_LANE"), *fraction = getenv("TEST_PART");
    size_t part = 1, parts = 1;
    if (fraction && (sscanf(fraction, "%zu/%zu", &part, &parts) != 2 || part < 1 || part > parts)) {
        print_error("TEST_PART takes a part and the number of parts, such as 2/3\n");
        return 1;
    }
    struct CMUnitTest *chosen = calloc(count, sizeof *chosen);
    if (!chosen)
        return 1;
    size_t in_lane = 0, chosen_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (lane && *lane && strcmp(lane, lane_of(&tests[i])) != 0)
            continue;
        if (in_lane++ % parts == part - 1)
            chosen[chosen_count++] = tests[i];
    }
    int failures = 0;
    if (chosen_count)
        failures = __real__cmocka_run_group_tests(group, chosen, chosen_count, setup, teardown);
    else
        puts("[ NO SHARE ]"); /* so that run.sh can tell this from a program that did nothing */
    free(chosen);
    return failures;
}
