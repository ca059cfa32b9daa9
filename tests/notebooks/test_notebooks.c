/* The course and the manual show what the product does today, and refresh.sh sees when not. */
#include "cmocka_prelude.h"

#include "shell.h"

#define REFRESH "sh tests/notebooks/refresh.sh"
#define PAGES                                                                                      \
    "README.md docs/*.md docs/internals/*.md notebooks-as-text/*.md "                              \
    "notebooks-as-text/mysteries/*.md"
#define PAGE "\"$SCRATCH/page.md\""
#define FENCED(marker, text) "<!-- refresh " marker " -->\n```\n" text "```\n"

static struct ran check_page(const char *text)
{
    scratch_write("page.md", text);
    return shell(REFRESH " --check " PAGE);
}

static const char *refreshed(const char *text)
{
    scratch_write("page.md", text);
    assert_status(shell(REFRESH " " PAGE), 0);
    return shell("cat " PAGE).out;
}

/* Running the pages' commands takes long, so each of these tests takes its share of them. */
enum { SHARES = 6 };
#define CURRENT(share)                                                                             \
    {                                                                                              \
        .name = "every_page_is_current, share " #share, .test_func = every_page_is_current,        \
        .initial_state = &(int)                                                                    \
        {                                                                                          \
            share                                                                                  \
        }                                                                                          \
    }

static void every_page_is_current(void **state)
{
    assert_status(shell(REFRESH " --check $(grep -l '^<!-- refresh' " PAGES
                                " | awk 'NR %% %d == %d')",
                        SHARES, *(int *)*state - 1),
                  0);
}

static void every_listed_gpu_run_was_saved_with_its_command(void **state)
{
    (void)state;
    const struct ran ran = shell("while IFS=: read -r name command; do"
                                 "  grep -qxF \"\\$$command\" \"docs/results/runs/$name.txt\" ||"
                                 "  echo \"$name\"; done <notebooks-as-text/gpu-runs.txt");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "");
}

static void every_saved_gpu_run_is_listed_and_shown(void **state)
{
    (void)state;
    const struct ran ran = shell("for file in docs/results/runs/*; do name=$(basename $file .txt);"
                                 "  grep -q \"^$name:\" notebooks-as-text/gpu-runs.txt &&"
                                 "  grep -q \"^<!-- refresh gpu $name \" " PAGES " ||"
                                 "  echo $name; done");
    assert_string_equal(ran.out, "");
}

/* So what a student types is what the page's output came from. */
static void every_command_to_type_has_its_output(void **state)
{
    (void)state;
    const struct ran ran =
        shell("for page in notebooks-as-text/[0-9]*.md; do"
              "  sed -n '/^```sh$/,/^```$/p' $page | grep -v '^```\\|^cp \\|^wrongrows learn \\| "
              "try .* my_' |"
              "  while read -r line; do grep -qF \"$ $line\" $page || echo \"$line\"; done; done");
    assert_string_equal(ran.out, "");
    assert_string_equal(ran.err, "");
}

static void no_output_rule_or_fix_is_in_the_open_after_a_question(void **state)
{
    (void)state;
    const struct ran ran =
        shell("awk '/^<details>/ { depth++; asked = 0 } /^<.details>/ { depth-- }"
              "     /^[*][*]Predict/ { asked = 1 }"
              "     !depth && (/^[*][*]Rule|BUG:|FIX:/ || asked && /^```console/)"
              "         { print FILENAME, $0 }"
              "     END { exit depth }' notebooks-as-text/[0-9]*.md");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "");
}

/* A quotation that slid off its lines would still be current, so check its mark and its end. */
static void every_quoted_twin_shows_its_bug_or_fix(void **state)
{
    (void)state;
    const struct ran ran =
        shell("awk '/^<!-- refresh output twin / { bug = $5; count++ }"
              "     /# (BUG|FIX):/ { bug = \"\" }"
              "     /^```$/ && (bug || last ~ /^ *# /) { print FILENAME, FNR; bug = \"\" }"
              "     { last = $0 }"
              "     END { exit !count }' notebooks-as-text/[0-9]*.md");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "");
}

static void no_exercise_file_gives_its_bug_away(void **state)
{
    (void)state;
    assert_status(shell("grep 'BUG:\\|Rule:' notebooks-as-text/exercises/*/*.cu"), 1);
}

static void every_exercise_file_is_run_by_a_notebook(void **state)
{
    (void)state;
    const struct ran ran = shell("for step in notebooks-as-text/exercises/*/*.cu; do"
                                 "  grep -q \"^. wrongrows try .* $step\" notebooks-as-text/*.md ||"
                                 "  echo \"$step\"; done");
    assert_string_equal(ran.out, "");
}

/* A refresh would record an answer that had stopped passing, so the verdicts are held here. */
static void answers_pass_and_other_attempts_fail(void **state)
{
    (void)state;
    const struct ran ran =
        shell("awk '/^[$] wrongrows try / { step = $0; open++ }"
              "     /^The attempt / && step != \"\" {"
              "         if ((step ~ /answer[.]cu/) == /^The attempt passed/) open--;"
              "         else print step;"
              "         step = \"\" }"
              "     END { exit open }' notebooks-as-text/*.md");
    assert_status(ran, 0);
}

static void every_picture_is_redrawn(void **state)
{
    (void)state;
    if (shell("command -v gnuplot && command -v dot").status != 0)
        skip();
    assert_status(shell("PICTURES=\"$SCRATCH/drawn\" sh tools/measure/plots.sh \"$BUILD\""), 0);
    /* The bytes differ between versions, so compare a race's words, and find a plot's GPU. */
    const struct ran ran =
        shell("words() { sed -n 's/^<text[^>]*>//p' \"$1\" | sort; };"
              "for picture in docs/pictures/*.svg; do drawn=$SCRATCH/drawn/${picture##*/};"
              "  case $picture in"
              "  */race-*) test \"$(words $picture)\" = \"$(words \"$drawn\")\" ;;"
              "  *) grep -q '(SM[0-9]' \"$drawn\" ;;"
              "  esac || echo \"$picture is stale: run make plots\"; done");
    assert_string_equal(ran.out, "");
}

static void every_link_leads_to_a_file(void **state)
{
    (void)state;
    const struct ran ran =
        shell("for page in " PAGES " docs/results/README.md; do"
              "  sed '/^<!--/d; /^```/,/^```/d' \"$page\" |"
              "  grep -o '](\\([^):#]*\\)[)#]' | sed 's/^..//; s/.$//' |"
              "  while read -r link; do"
              "    test -e \"$(dirname \"$page\")/$link\" || echo \"$page: $link\"; done; done");
    assert_string_equal(ran.out, "");
    assert_string_equal(ran.err, "");
}

static void a_stale_output_is_shown_and_left_alone(void **state)
{
    (void)state;
    const char *page = FENCED("console", "$ wrongrows run frozen-branch\n7/30\n");
    const struct ran ran = check_page(page);
    assert_status(ran, 1);
    assert_contains(ran.out, "\n-7/30\n");
    assert_contains(ran.out, "15/30"); /* every other batch is of the kind that was captured */
    assert_string_equal(shell("cat " PAGE).out, page);
}

static void a_stale_quote_is_noticed(void **state)
{
    (void)state;
    scratch_write("code.c", "int before;\nvoid f(void)\n{\n}\nint after;\n");
    const char *page = FENCED("output quote \"$SCRATCH/code.c\" '^void f'", "void f(void)\n{\n}\n");
    assert_status(check_page(page), 0);

    scratch_write("code.c", "void f(int x)\n{\n}\n");
    const struct ran ran = check_page(page);
    assert_status(ran, 1);
    assert_contains(ran.out, "\n-void f(void)\n+void f(int x)\n");

    scratch_write("code.c", "void g(void)\n{\n}\n");
    assert_status(check_page(page), 2);
}

static void a_refresh_fills_blocks_and_keeps_the_rest(void **state)
{
    (void)state;
    assert_string_equal(refreshed(FENCED("console from ^b", "$ echo a; echo b; exit 3\nold\n")),
                        FENCED("console from ^b", "$ echo a; echo b; exit 3\n"
                                                  "[...]\nb\n[exit status 3]\n"));
    assert_string_equal(refreshed(" a\\n \n<!-- refresh markdown echo '| x |' -->\nold\n"
                                  "<!-- refresh end -->\nz\n"),
                        " a\\n \n<!-- refresh markdown echo '| x |' -->\n\n| x |\n\n"
                        "<!-- refresh end -->\nz\n");
    assert_status(check_page("````\n" FENCED("output false", "") "````\n"), 0);
}

static void output_names_no_machine_commit_or_folder(void **state)
{
    (void)state;
    const char *page = refreshed(
        FENCED("console", "$ make try BUG=frozen-scalar STEP=repros/frozen-scalar/step.cu\n"));
    assert_contains(page, "The attempt FAILED");
    assert_contains(page, "\n    build/model/attempt/frozen-scalar.");
    assert_contains(page, "\n[exit status 2]\n");
    assert_lacks(page, "\n  build/");
    assert_lacks(page, "commit");
    assert_lacks(page, "make:");
    assert_lacks(page, "Using the CPU model");
    assert_status(shell("export TMPDIR=\"$SCRATCH/a folder with a rather long name\";"
                        "mkdir \"$TMPDIR\" && " REFRESH " --check " PAGE),
                  0);
}

/* On a machine with a GPU the reason is longer, and takes two lines. */
static void why_the_model_was_used_is_dropped_whole(void **state)
{
    (void)state;
#define NOTICE "$ printf 'Using the CPU model: one\\ntwo.\\n\\nthe table\\n'\n"
    assert_string_equal(refreshed(FENCED("console", NOTICE)),
                        FENCED("console", NOTICE "the table\n"));
}

static void a_gpu_run_that_is_missing_never_passes(void **state)
{
    (void)state;
    assert_contains(refreshed(FENCED("gpu never-made", "0 wrong\n")), "has not been recorded");
    const struct ran ran = shell(REFRESH " --check " PAGE);
    assert_status(ran, 1);
    assert_contains(ran.err, "docs/results/runs/never-made.txt has not been recorded");
}

static void a_broken_page_is_refused_and_kept(void **state)
{
    (void)state;
    static const char *const pages[] = {
        FENCED("consul", "$ true\n"),
        FENCED("console", "no command\n"),
        FENCED("console", "$ echo '$ true'\n"),
        FENCED("output echo half; false", "old\n"),
        FENCED("output puzzle frozen-scalar attend no_such_function", "old\n"),
        FENCED("output true", "old\n"),
        FENCED("output echo '```'", "old\n"),
        "<!-- refresh console -->\nno fence\n",
        "<!-- refresh console-->\n",
        "<!-- refresh markdown echo a -->\nthe rest of the page\n",
    };
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++) {
        scratch_write("page.md", pages[i]);
        const struct ran ran = shell(REFRESH " " PAGE);
        assert_status(ran, 2);
        assert_contains(ran.err, "page.md:1: ");
        assert_string_equal(shell("cat " PAGE).out, pages[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CURRENT(1),
        CURRENT(2),
        CURRENT(3),
        CURRENT(4),
        CURRENT(5),
        CURRENT(6),
        cmocka_unit_test(every_listed_gpu_run_was_saved_with_its_command),
        cmocka_unit_test(every_saved_gpu_run_is_listed_and_shown),
        cmocka_unit_test(every_command_to_type_has_its_output),
        cmocka_unit_test(no_output_rule_or_fix_is_in_the_open_after_a_question),
        cmocka_unit_test(every_quoted_twin_shows_its_bug_or_fix),
        cmocka_unit_test(no_exercise_file_gives_its_bug_away),
        cmocka_unit_test(every_exercise_file_is_run_by_a_notebook),
        cmocka_unit_test(answers_pass_and_other_attempts_fail),
        cmocka_unit_test(every_picture_is_redrawn),
        cmocka_unit_test(every_link_leads_to_a_file),
        cmocka_unit_test(a_stale_output_is_shown_and_left_alone),
        cmocka_unit_test(a_stale_quote_is_noticed),
        cmocka_unit_test(a_refresh_fills_blocks_and_keeps_the_rest),
        cmocka_unit_test(output_names_no_machine_commit_or_folder),
        cmocka_unit_test(why_the_model_was_used_is_dropped_whole),
        cmocka_unit_test(a_gpu_run_that_is_missing_never_passes),
        cmocka_unit_test(a_broken_page_is_refused_and_kept),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
