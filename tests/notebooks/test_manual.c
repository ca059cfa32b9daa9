/* What the README and the manual say in their own words agrees with the kit. */
#include "cmocka_prelude.h"

#include "shell.h"

#include <stdlib.h>

/* The rows of `list`, as Markdown. A bug from `make new` is of the family "mine", and left out. */
#define CATALOGUE                                                                                  \
    "\"$WRONGROWS\" list --format markdown |"                                                      \
    " awk '/^[|] [*]/ { family = $2; next } family && family != \"**mine**\" && /^[|]/'"

/* The command prints each thing that is amiss. */
static void assert_silent(struct ran ran)
{
    assert_string_equal(ran.out, "");
    assert_string_equal(ran.err, "");
}

static long number_from(struct ran ran)
{
    assert_status(ran, 0);
    return strtol(ran.out, NULL, 10);
}

static void the_readme_fits_in_190_lines(void **state)
{
    (void)state;
    assert_in_range(number_from(shell("wc -l <README.md")), 1, 190);
}

static void the_readme_counts_the_bugs(void **state)
{
    (void)state;
    const long bugs = number_from(shell(CATALOGUE " | wc -l"));
    assert_int_equal(number_from(shell("grep -o '[0-9][0-9]* bugs' README.md")), bugs);
}

static void the_readme_leads_to_every_page(void **state)
{
    (void)state;
    assert_silent(shell("for page in docs/*.md; do"
                        "  grep '^|' README.md | grep -qF \"($page)\" || echo \"$page\"; done"));
}

static void the_readme_links_each_bug_to_one_of_its_reports(void **state)
{
    (void)state;
    assert_silent(shell(CATALOGUE
                        " | while read -r bar bug rest; do"
                        "  link=$(grep -oP \" $bug [(][^(]*[(]\\K[^)]*\" README.md);"
                        "  if grep -q //github.com/ repros/$bug/main.c;"
                        "  then grep -qF \"\\\"$link\\\"\" repros/$bug/main.c && [ -n \"$link\" ];"
                        "  else grep -q \" $bug,\" README.md; fi || echo \"$bug\"; done"));
}

static void every_bug_has_its_row_and_a_symptom(void **state)
{
    (void)state;
    assert_silent(shell("rows=$(sed 's/[[]\\([^]]*\\)]([^)]*)/\\1/' docs/bugs.md);" CATALOGUE " |"
                        "while read -r bar bug rest; do"
                        "  case $rows in *\"$bar $bug $rest\"*) ;; *) echo \"row: $bug\" ;; esac;"
                        "  grep -qF \"$bug\" docs/symptoms.md || echo \"symptom: $bug\"; done"));
}

static void every_option_is_in_the_manual(void **state)
{
    (void)state;
    assert_status(
        shell("\"$WRONGROWS\" --help | awk '/^  [a-z]/ { print $1 }' |"
              "while read -r command; do \"$WRONGROWS\" \"$command\" --help; done |"
              "grep -oE '^  (-.|--[a-z-]+)[ ,]' | tr -d ' ,' | sort -u | grep . >\"$SCRATCH/all\""),
        0);
    assert_silent(shell("while read -r option; do"
                        "  grep -qw -e \"$option\" docs/*.md || echo \"$option\";"
                        "done <\"$SCRATCH/all\""));
}

/* A heading's anchor is its text in lower case, with hyphens for spaces and no punctuation. */
static void every_link_to_a_heading_finds_it(void **state)
{
    (void)state;
    assert_silent(shell("for page in README.md docs/*.md docs/*/*.md notebooks-as-text/*.md; do"
                        "  grep -o ']([^):#]*#[^)]*' \"$page\" | cut -c3- |"
                        "  while IFS='#' read -r file anchor; do"
                        "    sed -n 's/^##* //p' \"$(dirname \"$page\")/${file:-${page##*/}}\" |"
                        "    tr 'A-Z ' a-z- | tr -cd 'a-z0-9_\\n-' | grep -qxF -e \"$anchor\" ||"
                        "    echo \"$page: $file#$anchor\"; done; done"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_readme_fits_in_190_lines),
        cmocka_unit_test(the_readme_counts_the_bugs),
        cmocka_unit_test(the_readme_leads_to_every_page),
        cmocka_unit_test(the_readme_links_each_bug_to_one_of_its_reports),
        cmocka_unit_test(every_bug_has_its_row_and_a_symptom),
        cmocka_unit_test(every_option_is_in_the_manual),
        cmocka_unit_test(every_link_to_a_heading_finds_it),
    };
    return cmocka_run_group_tests(tests, scratch_create, scratch_remove);
}
