/* The errors of a program that is still running: they come early, and none is taken back. */
#include "cmocka_prelude.h"

#include "recordings.h"
#include "shell.h"
#include "system/files.h"

static size_t early_errors_in(const char *command)
{
    const struct ran ran = shell("%s", command);
    assert_status(ran, 0);
    return check_early_errors(ran.out, 40);
}

static void an_engines_errors_come_before_its_end(void **state)
{
    static const char *const early[] = {"join", "late", "rebound", "regrown", "pool", "counts"};
    static const char *const others[] = {"correct", "padding", "fetch"};
    for (size_t i = 0; i < LENGTH(early) + LENGTH(others); i++) {
        const char *name = i < LENGTH(early) ? early[i] : others[i - LENGTH(early)];
        const size_t errors =
            early_errors_in(text_of("gzip -dc tests/audit/engine/%s.rec.gz", name));
        if (i < LENGTH(early) && !errors)
            fail_msg("%s has no error before its end", name);
        free_arena(state);
    }
}

static void no_recording_from_a_gpu_has_an_error_taken_back(void **state)
{
    static const char *const folders[] = {"tests/audit/fixtures", "tests/audit/loops"};
    size_t errors = 0;
    for (size_t f = 0; f < LENGTH(folders); f++) {
        const struct strings names = folder_names(folders[f]);
        for (size_t i = 0; i < names.count; i++)
            if (has_ending(names.items[i], ".rec"))
                errors += early_errors_in(text_of("cat %s/%s", folders[f], names.items[i]));
    }
    assert_true(errors >= 4);
    free_arena(state);
}

#define FENCED(op, access, word)                                                                   \
    "touch " op " 0 " access " " word " 4 1 4;seen " op " 0 whole fenced;"

/* The memsets look unordered until the last kernel turns out to signal the second. */
static void a_signal_may_come_from_work_that_is_issued_later(void **state)
{
    (void)state;
    assert_findings("op 1 1 1 5 memset 1000 0 8 1 0;op 2 2 1 0 K1;" FENCED(
                        "2", "atomic", "2000") "op 3 2 1 6 memset 1000 0 8 1 1;record 1 2;"
                                               "op 4 1 1 0 K2;" FENCED("4", "atomic",
                                                                       "2000") "waited device 1;",
                    "possible unordered: memset writes, memset writes; 8 bytes at 1000\n");
}

/* Kernel a is skipped between the memsets. Only its next run shows that it raises a flag. */
static void a_skipped_kernel_may_turn_out_to_signal(void **state)
{
    (void)state;
    assert_findings("op 1 1 1 5 memset 1000 0 8 1 0;op 2 1 1 0 K1;op 3 2 1 6 memset 1000 0 8 1 1;"
                    "waited device 1;op 4 1 1 0 memset 2000 0 8 1 0;waited device 1;"
                    "op 5 1 1 0 K1;" FENCED("5", "write", "9000") "waited device 1;",
                    "possible unordered: memset writes, memset writes; 8 bytes at 1000\n");
}

/* So many single reads of a copy's target, and then one that may be a poll. */
static const char *reads_then_a_poll(int reads)
{
    const char *lines = "";
    for (int op = 1; op <= reads + 1; op++)
        lines = text_of("%sop %d 1 1 5 copy pinned 9000 0 device 1000 0 4 1;host %d 0 %s 6;"
                        "waited stream 1;",
                        lines, op, op, op <= reads ? "read" : "read-or-poll");
    return lines;
}

static void a_poll_explains_only_the_reads_shortly_before_it(void **state)
{
    (void)state;
    assert_findings(reads_then_a_poll(32), "possible host: *\n");
    assert_findings(reads_then_a_poll(33), "error host: *\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_engines_errors_come_before_its_end),
        cmocka_unit_test(no_recording_from_a_gpu_has_an_error_taken_back),
        cmocka_unit_test(a_signal_may_come_from_work_that_is_issued_later),
        cmocka_unit_test(a_skipped_kernel_may_turn_out_to_signal),
        cmocka_unit_test(a_poll_explains_only_the_reads_shortly_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
