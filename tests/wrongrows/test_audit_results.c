/* `wrongrows audit` loses no finding and no file, and its recordings give no values away. */
#include "kit.h"

#include "base/text.h"
#include "findings.h"

#define AUDIT "wrongrows audit --backend model "
#define WORKER "\"$BUILD/tests/worker\" "
#define LOOP "\"$BUILD/tests/loops\" decay "
#define AWAIT_READY "until [ -e ready ]; do sleep 0.02; done"
#define NO_KEY_YET "unset WRONGROWS_KEY XDG_STATE_HOME; export HOME=\"$SCRATCH/home\"; "

/* Audits the shell code, and checks that its saved recording gives the same report. */
static struct ran audit_twice(const char *script, int status)
{
    scratch_write("subject", script);
    const struct ran ran = in_real_kit("rm -f ready; " AUDIT SAVE_REPORT
                                       "--record saved sh subject 2>live; echo $? >>live\n"
                                       "wrongrows audit --from saved --json again 2>replayed\n"
                                       "status=$?; echo $status >>replayed\n"
                                       "cmp live replayed && cmp report.json again || exit 9\n"
                                       "cat live; exit $status");
    assert_status(ran, status);
    return ran;
}

static void assert_complete(bool complete)
{
    assert_contains(in_kit("cat report.json").out,
                    complete ? "\"complete\": true" : "\"complete\": false");
}

static void a_signal_that_is_sent_twice_costs_no_finding(void **state)
{
    (void)state;
    /* The second one comes while the audit looks up source lines, after the command has ended. */
    scratch_write("addr2line", "#!/bin/sh\nkill -TERM $PPID\n");
    scratch_write("subject", WORKER "race; kill -TERM $PPID; exec sleep 100");
    assert_status(in_real_kit("chmod +x addr2line; PATH=$SCRATCH:$PATH " AUDIT SAVE_REPORT
                              "--record saved sh subject"),
                  1);
    assert_reported("error unordered", "store", "");
    assert_status(in_kit("wrongrows audit --from saved"), 1);

    /* So may the first, if the command has just ended by itself. */
    assert_status(in_real_kit("PATH=$SCRATCH:$PATH " AUDIT WORKER "race"), 1);
    assert_string_equal(in_kit("ls -A tmp").out, "");
}

static void waits_for_a_child_that_outlives_the_command(void **state)
{
    (void)state;
    audit_twice(WORKER "5; (while kill -0 $$ 2>&-; do sleep 0.02; done; setsid " WORKER "race) &",
                1);
    assert_reported("error unordered", "store", "");
    assert_complete(true);
}

static void names_children_that_do_not_end(void **state)
{
    (void)state;
    const struct ran ran = audit_twice(WORKER "5 ready linger >&- 2>&- &\n"
                                              "sleep 60 >&- 2>&- & echo $! >sleeper\n" AWAIT_READY,
                                       2);
    assert_contains(ran.out, "lost: worker had not ended");
    assert_contains(ran.out, "not traced: sleep, which outlived the command");
    assert_complete(false);
    in_kit("touch done; kill $(cat sleeper); sleep 0.1");
}

static void a_failure_or_a_kill_is_in_the_recording(void **state)
{
    (void)state;
    assert_contains(audit_twice("exec " WORKER "5 die", 2).out, "the rest of worker");
    assert_complete(false);
    assert_contains(audit_twice(WORKER "5; kill -KILL $$", 2).out, "the rest of the command");
    assert_complete(false);
    assert_contains(audit_twice("{ " WORKER "5 die; } 2>&-; true", 0).out, "the rest of worker");
    assert_complete(false);
    assert_contains(audit_twice(WORKER "5; exit 3", 2).out, "the command exited with 3");
    audit_twice(WORKER "5", 0);
    assert_complete(true);
}

static void a_program_may_close_the_collectors_descriptor(void **state)
{
    (void)state;
    audit_twice(WORKER "5 daemon race", 1);
    assert_reported("error unordered", "store", "");
    assert_string_equal(in_kit("cat own.log").out, "");
}

static void a_part_that_cannot_be_written_is_lost_data(void **state)
{
    (void)state;
    const struct ran ran = audit_twice("trap '' XFSZ; ulimit -f 2; " WORKER "$(seq 200)", 2);
    assert_contains(ran.out, "lost: the recording of worker could not be written");
}

static void a_run_with_no_work_keeps_the_earlier_recording(void **state)
{
    (void)state;
    assert_status(in_real_kit(AUDIT "--record saved " WORKER "race; cp saved copy"), 0);
    static const char *const commands[] = {"./mistyped", "sh -c mistyped", "true", WORKER "die"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        assert_status(in_real_kit(text_of(AUDIT "--record saved %s", commands[i])), 2);
        assert_status(in_kit("cmp saved copy"), 0);
    }
    assert_status(in_real_kit(AUDIT "--record saved " WORKER "5 && wrongrows audit --from saved"),
                  0);
}

static void no_output_replaces_a_file_that_is_named(void **state)
{
    (void)state;
    static const char *const commands[] = {
        "audit --json serve.py -- python3 serve.py",
        "audit --record serve.py -- python3 -u ./link",
        "audit --json serve.py -- python3 -m serve",
        "audit --json serve.py -- true --config=serve.py",
        "audit --json serve.py -- true -fserve.py",
        "audit --json serve.py -- sh -c 'true;python3 serve.py&'",
        "audit --json serve.py -- sh -c 'python3 $SCRATCH/*.py'",
        "audit --json serve.py --eager 'python3 <serve.py' true",
        "audit --draw 'my plan.dot' --eager \"cat 'my plan.dot'\" true",
        "audit --draw 'my plan.dot' --eager 'cat my\\ plan.dot' true",
        "audit --sarif serve.py -- python3 serve.py",
        "audit --sarif serve.py --eager 'python3 serve.py' true",
        "audit --json new.json -- true --out new.json",
        "run --csv serve.py serve.py",
    };
    in_kit("echo mine | tee serve.py >'my plan.dot'; ln -s serve.py link");
    for (size_t i = 0; i < LENGTH(commands); i++)
        assert_refused(commands[i], "would replace");
    assert_string_equal(in_kit("cat serve.py 'my plan.dot'").out, "mine\nmine\n");
    assert_status(in_real_kit(AUDIT "--record race " WORKER "race"), 1);

    /* Only once it has run is it plain that this word was a file. */
    const struct ran ran = in_real_kit(AUDIT "--json out --record out2 sh -c 'echo mine >out; " //
                                             "echo mine >out2; " WORKER "5'");
    assert_status(ran, 2);
    assert_string_equal(in_kit("cat out out2").out, "mine\nmine\n");
    assert_status(in_kit("wrongrows audit --from audit-out2 && grep -q errors audit-out"), 0);
    assert_status(in_real_kit(AUDIT "--sarif out3 sh -c 'echo mine >out3; " WORKER "5'"), 2);
    assert_status(in_kit("grep -x mine out3 && grep -q 'Successful\": false' audit-out3"), 0);
    assert_refused("audit --from race --sarif race", "--sarif and --from are both race");
    assert_refused("audit --from race --json x --sarif x", "--json and --sarif are both x");
}

static void finds_source_lines_under_any_names(void **state)
{
    (void)state;
    const struct ran ran = in_real_kit(
        "mkdir -p common/model 'a|b%7c'; cp worker.cu common/model/W.CU; echo 'int x;' >first.c\n"
        "TMPDIR='a|b%7c' " AUDIT SAVE_REPORT "first.c common/model/W.CU -- race clocks");
    assert_status(ran, 1);
    assert_string_equal(ran.out, "1000 1000\n");
    assert_reported("error unordered", "common/model/W.CU:35;", "common/model/W.CU:36;");
}

static void tells_kernels_of_one_name_apart(void **state)
{
    (void)state;
#define NAMESAKES(what)                                                                            \
    AUDIT SAVE_REPORT "--eager '\"$BUILD/tests/namesakes\" " what "' "                             \
                      "\"$BUILD/tests/namesakes\" " what " graph"
    assert_status(in_real_kit(NAMESAKES("template")), 1);
    assert_reported("error frozen", "shift<", "");
    assert_status(in_real_kit(NAMESAKES("namespace")), 1);
    assert_reported("error frozen", "adjust", "");
}

/* The last field of each line that holds a token: a hash, a memset's value, a second argument. */
static const char *values_in(const char *name)
{
    return text_of("%s", in_kit(text_of("grep -E '^data | memset | kernel ' %s | "
                                        "sed 's/.*[ ,]//'",
                                        name))
                             .out);
}

static void a_recording_hides_tokens_even_from_another_of_the_same_user(void **state)
{
    (void)state;
    assert_status(in_real_kit("for name in first second; do " AUDIT "--record $name " WORKER
                              "4660 4660 22136 || exit; done; " AUDIT
                              "--plain --record plain " WORKER "4660 4660 22136"),
                  0);
    const struct strings plain = split(values_in("plain"), '\n');
    const struct strings first = split(values_in("first"), '\n');
    const struct strings second = split(values_in("second"), '\n');
    assert_string_equal(plain.items[1], "52");       /* 4660 is 0x1234 */
    assert_string_equal(plain.items[2], "34120000"); /* lowest byte first */
    for (size_t i = 0; i < 3; i++) {
        assert_false(contains(plain, first.items[i]) || contains(second, first.items[i]));
        assert_string_equal(first.items[i], first.items[3 + i]);
        assert_string_not_equal(first.items[i], first.items[6 + i]);
    }
}

static void comparing_needs_the_key_and_one_run_does_not(void **state)
{
    (void)state;
    assert_status(in_real_kit(AUDIT "--record eager " LOOP "&& " AUDIT "--plain --record plain " //
                              LOOP "&& " AUDIT "--record graph " LOOP "graph"),
                  0);
    static const char *const comparisons[] = {"--against eager " LOOP "graph",
                                              "--against eager --from graph",
                                              "--against plain --from graph"};
    assert_status(in_real_kit(AUDIT "--json unsaved --eager '" LOOP "' " LOOP "graph"), 1);
    for (size_t i = 0; i < LENGTH(comparisons); i++) {
        assert_status(in_real_kit(text_of("wrongrows audit " SAVE_REPORT "%s", comparisons[i])), 1);
        assert_reported("error frozen", "loops.cu:", "");
        assert_status(in_kit("grep -h '\"message\"' unsaved >a && grep -h '\"message\"' "
                             "report.json | cmp - a"),
                      0);
        const struct ran ran =
            in_real_kit(text_of("WRONGROWS_KEY=other wrongrows audit %s", comparisons[i]));
        assert_status(ran, 2);
        assert_contains(ran.err, "a key that you do not have");
    }
    assert_status(in_real_kit(AUDIT "--json live --record race " WORKER "7 race\n"
                                    "WRONGROWS_KEY=other wrongrows audit --from race --json saved\n"
                                    "cmp live saved && [ ! -e other ]"),
                  0);
}

static void the_key_is_private_and_is_made_only_to_record(void **state)
{
    (void)state;
#define KEY "home/.local/state/wrongrows/key"
#define RECORD AUDIT "--record eager " LOOP
#define COMPARE AUDIT "--against eager " LOOP "graph"
    assert_string_equal(in_real_kit(NO_KEY_YET "mkdir home; " AUDIT WORKER "5; ls -A home").out,
                        "");
    assert_status(in_real_kit(NO_KEY_YET "umask 0; " RECORD "&& " COMPARE), 1);
    assert_string_equal(in_kit("stat -c %a " KEY " \"$(dirname " KEY ")\"").out, "600\n700\n");
    assert_status(in_kit("grep -F \"$(cut -c 1-12 " KEY ")\" eager"), 1);
    assert_contains(in_real_kit(NO_KEY_YET "chmod 644 " KEY "; " RECORD).err, "mode 600");
    assert_contains(in_real_kit(NO_KEY_YET "chmod 600 " KEY "; echo 12 >" KEY "; " RECORD).err,
                    "32 hexadecimal digits");
    assert_string_equal(in_kit("cat " KEY).out, "12\n");

    /* A home that is missing, and then one in which no folder can be made. */
    assert_status(in_real_kit(NO_KEY_YET "rm -r home; " RECORD "&& " COMPARE), 1);
    assert_string_equal(in_kit("ls -d home; stat -c %a tmp/*").out, "600\n");
    assert_status(in_real_kit(NO_KEY_YET "touch home; " RECORD "&& " COMPARE), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(a_signal_that_is_sent_twice_costs_no_finding),
        KIT_TEST(waits_for_a_child_that_outlives_the_command),
        KIT_TEST(names_children_that_do_not_end),
        KIT_TEST(a_failure_or_a_kill_is_in_the_recording),
        KIT_TEST(a_program_may_close_the_collectors_descriptor),
        KIT_TEST(a_part_that_cannot_be_written_is_lost_data),
        KIT_TEST(a_run_with_no_work_keeps_the_earlier_recording),
        KIT_TEST(no_output_replaces_a_file_that_is_named),
        KIT_TEST(finds_source_lines_under_any_names),
        KIT_TEST(tells_kernels_of_one_name_apart),
        KIT_TEST(a_recording_hides_tokens_even_from_another_of_the_same_user),
        KIT_TEST(comparing_needs_the_key_and_one_run_does_not),
        KIT_TEST(the_key_is_private_and_is_made_only_to_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
