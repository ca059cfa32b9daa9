/* `compare`, on made-up files. */
#include "kit.h"

#include "base/text.h"
#include "made_up.h"
#include "wrongrows/reports/driver.h"

#define SKIP NOT_RUN("skipped")
#define CLEAN_IN(direct, replays) "ok,," #direct ",0," #replays ",0,0,0"

static void exits_with_1_only_for_the_worse(void **state)
{
    (void)state;
    static const struct {
        const char *kind, *old_buggy, *old_fixed, *buggy, *fixed, *says;
        int status;
    } changes[] = {
        {"bug", WRONG(25), CLEAN, WRONG(23), CLEAN, "No verdict changed", 0},
        {"bug", WRONG(25), CLEAN, WRONG(25), WRONG(1), "verified, now FAILED in 1/33 trials", 1},
        {"bug", WRONG(25), CLEAN, WRONG(25), "ok,,3,0,30,0,0,2", "FAILED in padding rows only", 1},
        {"bug", WRONG(25), CLEAN, CLEAN, CLEAN, "the bug did not show, so evidence was lost", 1},
        {"bug", WRONG(25), CLEAN, WRONG(25), SKIP, "verified, now skipped: the reason", 1},
        {"bug", WRONG(25), CLEAN, NOT_RUN("error"), CLEAN, "verified, now error", 1},
        {"bug", WRONG(25), CLEAN, NULL, NULL, "verified, now missing", 1},
        {"bug", WRONG(25), CLEAN, WRONG(25), NULL, "reproduced, with no record of the fix", 1},
        {"bug", WRONG(25), CLEAN, NULL, CLEAN, "inconclusive, with no record of the bug", 1},
        {"bug", WRONG(25), CLEAN, WRONG(25), CLEAN_IN(3, 15), "No verdict changed", 0},
        {"bug", WRONG(25), CLEAN, WRONG(25), CLEAN_IN(3, 14), "Far fewer trials", 1},
        {"bug", WRONG(25), CLEAN, WRONG(25), CLEAN_IN(33, 0), "Far fewer trials", 1},
        {"bug", CLEAN, CLEAN, WRONG(25), CLEAN, "inconclusive, now verified", 0},
        {"bug", CLEAN, CLEAN, SKIP, SKIP, "inconclusive, now skipped", 0},
        {"bug", NULL, NULL, WRONG(25), CLEAN, "missing, now verified", 0},
        /* From 1 of 33, z is 2.24 at 7 and 2.51 at 8. */
        {"bug", CLEAN, WRONG(1), CLEAN, WRONG(7), "Still FAILED or in error", 0},
        {"bug", CLEAN, WRONG(1), CLEAN, WRONG(8), "1/33 trials, now FAILED in 8/33", 1},
        {"bug", CLEAN, WRONG(9), SKIP, SKIP, "Not measured", 1},
        {"bug", CLEAN, WRONG(9), WRONG(9), CLEAN, "not for the worse", 0},
        {"platform", CLEAN, CLEAN, WRONG(30), CLEAN, "A platform fault appeared", 1},
        {"platform", WRONG(30), CLEAN, CLEAN, CLEAN, "affected, now absent", 0},
        {"platform", CLEAN, CLEAN, SKIP, SKIP, "absent, now skipped", 1},
        {"platform", WRONG(30), NULL, NULL, NULL, "affected, now missing", 1},
        {"platform", CLEAN, NULL, CLEAN_IN(0, 3), NULL, "Far fewer trials", 1},
    };
    add_case("both", CARD, "bug,steady,one", WRONG(30), CLEAN);
    for (size_t i = 0; i < LENGTH(changes); i++) {
        const char *subject = text_of("%s,alpha,one", changes[i].kind);
        in_kit("cp both old; cp both new");
        add_case("old", CARD, subject, changes[i].old_buggy, changes[i].old_fixed);
        add_case("new", CARD, subject, changes[i].buggy, changes[i].fixed);
        const char *out = unwrapped(wrongrows("compare old new", changes[i].status));
        assert_contains(out, changes[i].says);
        assert_lacks(out, "steady");
    }
}

static void a_bug_that_is_classed_otherwise_has_not_changed(void **state)
{
    (void)state;
    add_case("old", CARD, "platform,alpha,one", WRONG(30), CLEAN);
    add_case("new", CARD, "bug,alpha,one", WRONG(30), CLEAN);
    assert_contains(wrongrows("compare old new", 0), "No verdict changed");
    assert_contains(wrongrows("compare new old", 0), "No verdict changed");
}

static void says_each_change_of_a_fleet_once_and_worst_first(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -i 's/,1.1,/,2.2,/' n[0-9]*\n"
           "sed -i '/alpha,one,buggy/s/25,25/0,0/' n5\n"
           "sed -i '/,89,3,.*beta,one,fixed/s/30,0,0/30,4,4/' n17\n"
           "sed -i '/,89,[26],.*beta,one,fixed/s/30,0,0/30,9,9/' n90\n"
           "sed -i 's/size=8/size=9/' n1?");
    assert_string_equal(
        wrongrows("compare node $(seq -f n%g 0 127) --format markdown", 1),
        "**The fix now fails**\n\n"
        "- beta (one): was verified, now FAILED in up to 9/33 trials. On 3 GPUs: n17 device 3; "
        "n90 devices 2, 6.\n\n"
        "**No fix failed, but the bug did not show, so evidence was lost**\n\n"
        "- alpha (one): was verified, now inconclusive. On 8 GPUs: n5.\n\n"
        "**Other differences**\n\n"
        "- driver: was 1.1, now 2.2. On all 1024 GPUs.\n"
        "- alpha, beta: was size=8, now size=9. On 80 GPUs: n10; n11; n12; n13; n14; n15; n16; "
        "n17; n18; n19.\n\n"
        "Compared 1024 GPUs on 128 nodes.\n\n"
        "Worse than node: n5, n17, n90.\n");
}

static void shortens_long_lists_unless_asked_for_all(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -i '/beta/d' n[2-3]?");
    assert_contains(unwrapped(wrongrows("compare node n??", 1)), "n31; and 8 more nodes.");
    assert_contains(unwrapped(wrongrows("compare node n?? --all", 1)), "n38; n39.");
}

static void notices_a_lost_gpu_however_the_files_were_joined(void **state)
{
    (void)state;
    add_fleet();
    in_kit("grep -v ,89,7, n1 >seven; cat n0 seven n2 >joined\n"
           "sed 's/,1.1,,/,1.1,a,/' n0 >a; sed '1d; s/,1.1,,/,1.1,b,/' seven >b\n"
           "{ sed q a; sed 1d a | cat - b | sort -s -t, -k5,5; } >sorted\n"
           "sed -E 's/,89,(.),1.1,,/,89,\\1,1.1,card \\1,/' n0 >labelled");
    assert_contains(unwrapped(wrongrows("compare node seven", 1)),
                    "7 GPUs in place of 8, and no run to match Card A (SM89), device 7.");
    assert_contains(wrongrows("compare node joined", 1), "Worse than node: joined (node 2).");
    assert_contains(wrongrows("compare node sorted", 1), "Worse than node: sorted (b).");
    wrongrows("compare node labelled", 0);
    wrongrows("compare gpu node", 0);
    assert_refused("compare joined node", "more than one run on the same device");
}

static void names_a_lost_card_by_its_address(void **state)
{
    (void)state;
    add_fleet();
    in_kit("sed -E '1s/$/,pci/; s/,89,(.),.*/&,0:\\1:0/' node >old\n"
           "sed '/,0:2:0/d; s/,89,7,/,89,2,/' old >new");
    assert_contains(wrongrows("compare old new", 1), "no run to match the card at 0:2:0.");
}

static void a_bad_file_hides_no_other_node(void **state)
{
    (void)state;
    add_fleet();
    const struct ran ran = in_kit(
        "wrongrows run --backend model --help >prose; : >empty; head -c 300 n1 >cut\n"
        "sed -i '/,89,3,.*beta,one,fixed/s/30,0,0/30,4,4/' n2; sed s/^1,gpu/1,model/ gpu >cpu\n"
        "wrongrows compare node absent empty cut prose . cpu n2 n3 --format markdown");
    assert_int_equal(ran.status, 2);
    assert_contains(ran.out, "FAILED in 4/33 trials. On 1 GPU: n2 device 3.");
    assert_contains(ran.out, "- No such file or directory. 1 file: absent.\n"
                             "- line 1: the file is empty. 1 file: empty.\n");
    assert_contains(ran.out,
                    "this on the CPU model, which says nothing about hardware. 1 file: cpu");
    assert_contains(ran.err, "6 files were not compared");
    assert_lacks(in_kit("wrongrows compare node n3 empty").out, "Nothing is worse");
    assert_refused("compare empty n3", "empty, line 1: the file is empty");
    assert_refused("compare cpu gpu", "this was run on a GPU and the baseline on the CPU model");
    assert_refused("compare node", "usage: wrongrows compare OLD NEW...");
}

static void a_damaged_part_of_a_joined_file_hides_no_other(void **state)
{
    (void)state;
    kit_bug("gpu", "alpha", "wrong=all");
    wrongrows("run --csv good", 0);
    kit_program("gpu/fixed/alpha", "wrong=replays", "");
    wrongrows("run --label bad --csv bad", 1);
    const struct ran ran =
        in_kit("head -c -40 good | cat good - bad >joined; wrongrows compare good joined");
    assert_int_equal(ran.status, 2);
    assert_contains(ran.out, "Worse than good: joined (bad).");
}

static void requires_a_driver(void **state)
{
    (void)state;
    static const char *const met[] = {"580",  "580.82", "580.82.07", "580.82.7",
                                      "580+", "580.9+", "575.99.99+"};
    static const char *const unmet[] = {"58",       "580.8", "580.82.08",  "575",
                                        "580.100+", "581+",  "580.82.07.1"};
    for (size_t i = 0; i < LENGTH(met); i++) {
        assert_null(driver_mismatch("580.82.07", met[i]));
        assert_non_null(driver_mismatch("580.82.07", unmet[i]));
    }
    assert_non_null(driver_mismatch("CUDA 13.0", "0+"));

    add_fleet();
    in_kit("sed -i 's/,1.1,/,2.2,/' n0 n2");
    wrongrows("compare node n0 n2 --require-driver 2.2", 0);
    assert_contains(wrongrows("compare node n0 n1 n2 --require-driver 2+", 1),
                    "the driver is 1.1, and 2+ is required. On 8 GPUs: n1.");
    assert_refused("compare node n0 --require-driver 580.", "takes a version such as");

    kit_bug("gpu", "alpha", "wrong=all");
    assert_refused("run --require-driver 1 --backend model", "needs a GPU");
    wrongrows("run --require-driver 1.2.3", 0);
    assert_contains(wrongrows("run --require-driver 1.3+ --csv saved", 1), "the driver is 1.2.3");
    wrongrows("table saved", 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(exits_with_1_only_for_the_worse),
        KIT_TEST(a_bug_that_is_classed_otherwise_has_not_changed),
        KIT_TEST(says_each_change_of_a_fleet_once_and_worst_first),
        KIT_TEST(shortens_long_lists_unless_asked_for_all),
        KIT_TEST(notices_a_lost_gpu_however_the_files_were_joined),
        KIT_TEST(names_a_lost_card_by_its_address),
        KIT_TEST(a_bad_file_hides_no_other_node),
        KIT_TEST(a_damaged_part_of_a_joined_file_hides_no_other),
        KIT_TEST(requires_a_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
