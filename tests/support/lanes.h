/*
 * The end of a test's name says what it needs of the GPU, and so in which lane tests/run.sh runs
 * it. A test with neither ending runs with the GPU hidden.
 */
#ifndef WRONGROWS_TESTS_LANES_H
#define WRONGROWS_TESTS_LANES_H

/* It needs a GPU, which other tests may use at the same time. */
#define SHARED_GPU " (gpu)"
/* It looks for a race, which another process on the GPU could hide. */
#define IDLE_GPU " (idle gpu)"

/* A cmocka test in one of those lanes. The set-up and the tear-down may be NULL. */
#define GPU_TEST(lane, test, setup, teardown)                                                      \
    {                                                                                              \
        .name = #test lane, .test_func = (test), .setup_func = (setup),                            \
        .teardown_func = (teardown)                                                                \
    }

#endif
