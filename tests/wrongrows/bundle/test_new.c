/* `make new`, and the walk-through in docs/your-own-bug.md, in one copy of the tree. */
#include "bundling.h"
#include "tree.h"

#define LONGEST "a-name-of-exactly-32-characters0"

static void a_bad_or_taken_name_creates_nothing(void **state)
{
    (void)state;
    static const char *const bad[][2] = {
        {"", "takes a name"},        {"Upper", "takes a name"},
        {"a b", "takes a name"},     {"../up", "takes a name"},
        {"a.b", "takes a name"},     {"-a", "takes a name"},
        {"a-", "takes a name"},      {"a$(b)", "takes a name"},
        {"1st", "takes a name"},     {"a\nb", "takes a name"},
        {"frozen", "family"},        {"mine", "family"},
        {"frozen-scalar", "exists"}, {"a-name-of-exactly-33-characters00", "at most 32"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const struct ran ran = shell(IN_TREE MAKE "new BUG='%s'", bad[i][0]);
        assert_status(ran, 2);
        assert_contains(ran.err, bad[i][1]);
    }
    assert_string_equal(shell(IN_TREE "echo repros/* fixed/*").out,
                        "repros/cache-onload-race repros/frozen-scalar "
                        "fixed/cache-onload-race fixed/frozen-scalar\n");
}

static void a_new_pair_is_verified_and_bundles(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE MAKE "new BUG=" LONGEST), 0);
    const struct ran ran = shell(IN_TREE MAKE "run ARGS=" LONGEST);
    assert_status(ran, 0);
    assert_contains(ran.out, "29/33");
    assert_contains(ran.out, "1 verified");
    assert_status(
        shell(IN_TREE "NVCC= build/wrongrows bundle " LONGEST " --set requests=2 -o ../out"), 0);
    assert_contains(report_text(), "changing factor 0/3 29/30 58 + 0 5: 0 1\n");
    assert_repro_fails_and_fix_passes();
}

static void the_new_files_are_formatted(void **state)
{
    (void)state;
    if (shell("command -v clang-format").status != 0)
        skip();
    assert_status(shell(IN_TREE "clang-format --dry-run --Werror */" LONGEST "/*"), 0);
}

/* Each file on the page is a block of C that follows a line with its name. */
static void the_walk_through_works(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE MAKE
                        "new BUG=ring-position && rm -r fixed/ring-position && "
                        "awk -F'`' '/^```$/ { copy = file = \"\" } copy { print >file } "
                        "/^```c$/ { copy = file } /^`[^`]*`:$/ { file = $2 }' "
                        "docs/your-own-bug.md"),
                  0);
    struct ran ran = shell(IN_TREE MAKE "run ARGS=ring-position");
    assert_status(ran, 0);
    assert_contains(ran.out, "22/33"); /* of the 30 replays, the first and every fourth are right */
    assert_contains(ran.out, "1 reproduced");
    assert_status(shell(IN_TREE MAKE "try BUG=ring-position STEP=my_step.cu"), 0);
    ran = shell(IN_TREE "mkdir fixed/ring-position && mv my_step.cu fixed/ring-position/step.cu "
                        "&& " MAKE "run ARGS=ring-position");
    assert_contains(ran.out, "1 verified");
    assert_status(shell(IN_TREE "NVCC= build/wrongrows bundle ring-position --force -o ../out"), 0);
    assert_repro_fails_and_fix_passes();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_or_taken_name_creates_nothing),
        cmocka_unit_test(a_new_pair_is_verified_and_bundles),
        cmocka_unit_test(the_new_files_are_formatted),
        cmocka_unit_test(the_walk_through_works),
    };
    return cmocka_run_group_tests(tests, tree_create, scratch_remove);
}
