/* The rules of docs/architecture.md that no compiler enforces. */
#include "cmocka_prelude.h"

#include "shell.h"
#include "tree.h"

/* Prints "FOLDER/ OTHER/" for each #include under common/ and tools/ that leads to one of theirs.
 */
#define USES                                                                                       \
    "grep -rE --include='*.[ch]' --include='*.cu' '^# *include \"' common tools | "                \
    "cut -d'\"' -f1,2 | sed 's|/[^/]*:#.*\"| |' | sort -u | while read -r folder header; do "      \
    "  for root in \"$folder\" common tools; do [ -f \"$root/$header\" ] || continue; "            \
    "    echo \"$folder/\" \"$(realpath --relative-to=. \"$root/$header\")\"; break; done; "       \
    "done | sed 's|[^/]*$||'"

/* Prints each struct that two of the files define. */
#define TWICE_DEFINED(files)                                                                       \
    "grep -hE '^struct [a-z_]+ [{]' $(find " files                                                 \
    " -name '*.h' ! -path '*/replay/*') | cut -d' ' -f2 | sort | uniq "                            \
    "-d"

static void assert_prints_nothing(struct ran ran)
{
    assert_string_equal(ran.out, "");
    assert_string_equal(ran.err, "");
}

static void no_folders_use_each_other(void **state)
{
    (void)state;
    const struct ran ran = shell("%s | tsort", USES);
    assert_status(ran, 0);
    assert_contains(ran.out, "tools/audit/order/\n");
}

static void a_circle_would_be_noticed(void **state)
{
    (void)state;
    assert_status(shell("cd \"$SCRATCH\" && mkdir -p common tools/a tools/b"), 0);
    scratch_write("common/top.h", "#include \"a/a.h\"\n");
    scratch_write("tools/a/a.h", "#include \"../b/b.h\"\n");
    scratch_write("tools/b/b.h", "#include \"top.h\"\n");
    assert_contains(shell("cd \"$SCRATCH\" && %s | tsort", USES).err, "loop");
}

/* Every folder has common/ and tools/ on its path, and whatever runs on the model has common/model/
 * too. */
static void no_two_headers_have_one_name(void **state)
{
    (void)state;
    assert_prints_nothing(
        shell("find common tools -name '*.h' ! -name step.h | sed 's|.*/||' | sort | uniq -d"));
}

static void no_two_structs_of_one_program_have_one_name(void **state)
{
    (void)state;
    assert_prints_nothing(shell(TWICE_DEFINED("common/base tools/system tools/wrongrows "
                                              "$(ls -d tools/audit/* | grep -v collect)")));
    assert_prints_nothing(shell(TWICE_DEFINED("common tools/survey tools/audit/collect/*.h "
                                              "tools/audit/collect/model")));
    assert_prints_nothing(shell(TWICE_DEFINED("tools/audit/collect/*.h tools/audit/collect/gpu")));
}

static void the_tarball_leaves_out_no_tracked_file(void **state)
{
    (void)state;
    if (shell("test -e .git && git ls-files").status != 0)
        skip();
    assert_prints_nothing(shell(
        "git ls-files | cut -d/ -f1 | sort -u | xargs ls -d 2>/dev/null | grep -vxF \"$(" TOP_LEVEL
        ")\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_folders_use_each_other),
        cmocka_unit_test(a_circle_would_be_noticed),
        cmocka_unit_test(no_two_headers_have_one_name),
        cmocka_unit_test(no_two_structs_of_one_program_have_one_name),
        cmocka_unit_test(the_tarball_leaves_out_no_tracked_file),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
