/* Programs that misbehave, interruptions, and results that cannot be saved. */
#include "kit.h"

#include "system/child.h"

#include <signal.h>

static void a_misbehaving_program_costs_only_its_own_result(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"ulimit -c 0; program \"$@\"; kill -SEGV $$", "crashed (Segmentation fault)"},
        {"exit 0", "printed no results and exited with 0"},
        {"echo 'no libcuda' >&2; exit 127", "exited with 127: no libcuda"},
        {"echo hello; exit", "printed unreadable results"},
        {"program \"$@\"; printf '\\0'; exit", "printed unreadable results"},
        {"exec yes", "printing more than 4 MiB"},
        {"exec yes >&2", "printing more than 4 MiB"},
        {"program \"$@\"; exit 1", "call for exit code 0, but exited with 1"},
        {"wrong=all program \"$@\"; exit 0", "call for exit code 1, but exited with 0"},
        {"program \"$@\" | sed '$d'; exit", "reported 1 case of 2"},
        {"program \"$@\"", "reported 4 cases of 2"},
        {"program \"$@\" | sed s/hidden/logits/; exit", "in place of \"hidden, "},
        {"bug=beta", "reported as beta, fixed"},
        {"variant=buggy", "reported as alpha, buggy"},
        {"backend=model", "on the model"},
        {"set -- --replays 1", "ran 3+1 trials in place of 3+30"},
        {"set -- --device 1", "did not report running on device 0"},
        {"program \"$@\" | sed s/,3,0,30,0,/,3,4,30,0,/; exit", "impossible counts"},
        {"error=x program \"$@\" | sed s/,x,/,,/; exit 2", "gave no result and no reason"},
    };
    kit_bug("gpu", "alpha", "wrong=all jit=1");
    kit_bug("gpu", "beta", "wrong=all");
    for (size_t i = 0; i < LENGTH(faults); i++) {
        kit_program("gpu/fixed/alpha", "jit=1", faults[i][0]);
        const char *out = wrongrows("run --csv saved.csv", 2);
        assert_contains(cells(out), " | hidden, aot_forward | 33/33 | error\n");
        assert_contains(unwrapped(out), faults[i][1]);
        assert_contains(out, "5 cases, 4 in error, 1 verified");
        assert_string_equal(in_kit("grep -c ',ok,.*Test GPU' saved.csv").out, "6\n");
    }
    assert_contains(cells(wrongrows("table saved.csv", 0)), "Test GPU (SM90) | Guarded\n");
}

static void a_program_that_cannot_start_or_describe_itself_is_an_error(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    kit_bug("gpu", "beta", "wrong=all");
    kit_bug("gpu", "gamma", "echo rubbish; exit");
    in_kit("chmod -x 'the kit/gpu/fixed/alpha'");
    const char *out = unwrapped(wrongrows("run", 2));
    assert_contains(out, "fixed: error: the program could not be started (Permission denied)");
    assert_contains(out, "gamma: error: asked to describe itself, the program printed something");
    assert_contains(out, "3 cases, 2 in error, 1 verified");
    wrongrows("run beta", 0);
}

static void a_missing_program_is_an_error(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    kit_bug("model", "beta", "wrong=all");
    in_kit("cd 'the kit'; rm model/fixed/alpha model/repros/beta\n"
           "for f in fixed/alpha/step.cu repros/beta/main.c repros/gamma/main.c; do install -D "
           "/dev/null src/$f; done");
    const char *out = wrongrows("run --backend model", 2);
    assert_contains(out, "alpha (default), fixed: error: the program is not built");
    assert_contains(out, "beta (default), buggy: error: the program is not built");
    assert_contains(out, "gamma: error: the program is not built");
    assert_contains(out, "3 cases, 3 in error");
}

/* Waits until the process in the file `pid` is gone, or dead and only not yet reaped. */
#define ASSERT_GONE                                                                                \
    "for i in $(seq 100); do grep -qs '^State:.[^Z]' /proc/$(cat pid)/status || exit 0; "          \
    "sleep 0.1; done; exit 1"
#define HANG "sleep 100 & echo $! >pid; "

static void a_hang_is_ended_with_all_that_it_started(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "wrong=all");
    kit_program("model/fixed/alpha", "", HANG "while sleep 0.1; do echo progress 1 2 >&2; done");
    assert_contains(unwrapped(wrongrows("run --backend model --timeout 1", 2)),
                    "fixed: error: the program was stopped at the --timeout of 1 s");
    assert_status(in_kit(ASSERT_GONE), 0);
}

static struct child script_child(const char *script)
{
    struct child child = {.silence_seconds = 1};
    APPEND(child.command, "sh");
    APPEND(child.command, "-c");
    APPEND(child.command, script);
    return child;
}

static void only_progress_keeps_a_long_run_alive(void **state)
{
    (void)state;
    struct child children[] = {
        script_child(
            "for i in $(seq 30); do echo progress $i 30 >&2; sleep 0.05; done; echo hi >&2"),
        script_child("while sleep 0.05; do echo chatter >&2; done"),
        script_child("exec sleep 100 >&- 2>&-"),
        script_child("for i in $(seq 30); do printf 'loss %0200000d' 7; echo progress $i 30; "
                     "sleep 0.05; done >&2"),
    };
    children_run(children, LENGTH(children), LENGTH(children));
    assert_null(children[0].failure);
    assert_string_equal(children[0].err, "hi\n");
    assert_null(children[3].failure);
    assert_contains(child_ending(&children[3]), "exited with 0: loss 000");
    assert_contains(child_ending(&children[1]), "after 1 s without progress");
    assert_contains(child_ending(&children[2]), "after 1 s without progress");
}

static void an_interruption_leaves_no_child_and_the_old_file(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    const int signals[] = {SIGINT, SIGTERM};
    for (size_t i = 0; i < LENGTH(signals); i++) {
        kit_program("gpu/fixed/alpha", "", text_of(HANG "kill -%d $PPID; wait", signals[i]));
        assert_status(in_kit("mkdir -p out; echo old >out/saved.csv\n"
                             "exec \"$WRONGROWS\" run --csv out/saved.csv"),
                      128 + signals[i]);
        assert_string_equal(in_kit("ls -A out; cat out/*").out, "saved.csv\nold\n");
        assert_status(in_kit(ASSERT_GONE), 0);
    }
}

static void a_failed_save_still_prints_the_table(void **state)
{
    (void)state;
    kit_bug("gpu", "gather", "wrong=all jit=1");
    struct ran ran = in_kit("ln -s /dev/full full.csv; wrongrows run --csv full.csv");
    assert_status(ran, 2);
    assert_contains(ran.out, "4 verified");
    assert_contains(ran.err, "cannot write full.csv: No space left on device");

    /* The limit cuts the write short as a full disk would, but spares a pipe. */
    ran = in_kit("rm log; mkdir out; echo old >out/saved.csv\n"
                 "(ulimit -f 1; wrongrows run --csv out/saved.csv 2>&1; echo exit $?) | cat\n"
                 "ls -A out; cat out/*");
    assert_contains(ran.out, "4 verified");
    assert_contains(ran.out, "File too large\nexit 2\nsaved.csv\nold\n");
    assert_contains(wrongrows("run 2>&1 >full.csv", 2), "cannot write the output");
}

static void saving_keeps_links_pipes_and_permissions(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    assert_status(in_kit("set -e; mkdir d; echo old >d/real; chmod 640 d/real; mkfifo pipe\n"
                         "ln -s real d/link; ln -s later d/dangling; cat pipe >piped &\n"
                         "for f in pipe d/link d/dangling; do wrongrows run --csv $f; done; wait\n"
                         "test -L d/link; test -L d/dangling; test -p pipe\n"
                         "test $(stat -c %a d/real) = 640; wrongrows table d/real d/later piped"),
                  0);
    const char *out = wrongrows("run --csv /dev/stdout >both; tr -d '\\r' <both | cut -c-22", 0);
    assert_contains(out,
                    "format,bug,case,varian\n1,alpha,default,buggy,\n1,alpha,default,fixed,\nCase");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(a_misbehaving_program_costs_only_its_own_result),
        KIT_TEST(a_program_that_cannot_start_or_describe_itself_is_an_error),
        KIT_TEST(a_missing_program_is_an_error),
        KIT_TEST(a_hang_is_ended_with_all_that_it_started),
        KIT_TEST(only_progress_keeps_a_long_run_alive),
        KIT_TEST(an_interruption_leaves_no_child_and_the_old_file),
        KIT_TEST(a_failed_save_still_prints_the_table),
        KIT_TEST(saving_keeps_links_pipes_and_permissions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
