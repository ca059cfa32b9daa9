/* Completion in the real shells, the manual page, and "did you mean". */
#include "kit.h"

#include "base/spelling.h"

static void add_bugs(void)
{
    kit_bug("model", "alpha", "family=transfer");
    kit_bug("model", "alpine", "setting=depth");
    kit_bug("model", "beta", "");
}

static void guesses_only_what_is_near(void **state)
{
    (void)state;
    static const char *const guesses[][2] = {
        {"lsit", " Did you mean list?"},
        {"LIST", " Did you mean list?"},
        {"frozen_grid", " Did you mean frozen-grid?"},
        {"frozen-scaler", " Did you mean frozen-scalar?"},
        {"gather", " Did you mean in-place-gather?"},
        {"frozen", " Did you mean frozen-grid or frozen-scalar?"},
        {"walk", ""},
        {"x", ""},
        {"", ""},
    };
    const struct strings names =
        STRINGS("list", "run", "frozen-grid", "frozen-scalar", "in-place-gather");
    for (size_t i = 0; i < LENGTH(guesses); i++)
        assert_string_equal(did_you_mean(guesses[i][0], names), guesses[i][1]);
    assert_string_equal(did_you_mean(text_of("%5000s", "list"), names), "");
}

static void a_misspelt_name_is_refused_with_a_guess(void **state)
{
    (void)state;
    static const char *const refusals[][2] = {
        {"rnu", "Did you mean run?"},
        {"--verison", "Did you mean --version?"},
        {"run --replyas=3", "Did you mean --replays?"},
        {"run --backend modle", "Did you mean model?"},
        {"run btea", "Did you mean beta?"},
        {"run tranfser", "Did you mean transfer?"},
        {"show Beta", "Did you mean beta?"},
        {"run --set dpeth=1", "Did you mean depth?"},
        {"completion bsah", "Did you mean bash?"},
    };
    add_bugs();
    for (size_t i = 0; i < LENGTH(refusals); i++)
        assert_refused(refusals[i][0], refusals[i][1]);
}

static void offers_what_may_come_next(void **state)
{
    (void)state;
    static const char *const offers[][2] = {
        {"sh", "show"},
        {"help sh", "show"},
        {"show ''", "alpine beta alpha"},
        {"show beta ''", ""},
        {"list ''", "frozen transfer"},
        {"run beta --replays 3 alp", "alpine alpha"},
        {"run --expl", "--explain"},
        {"run --backend ''", "auto gpu model"},
        {"run --format=j", "--format=json --format=junit"},
        {"run --replays ''", ""},
        {"run alpine --set ''", "depth="},
        {"sweep beta ''", "size="},
        {"run --csv ''", ":files"},
        {"run --dot ''", ":folders"},
        {"table a.csv ''", ":files"},
        {"audit --launches 3 ''", ":programs"},
        {"audit -- ''", ":programs"},
        {"audit python --", ":files"},
        {"nothing ''", ""},
    };
    add_bugs();
    for (size_t i = 0; i < LENGTH(offers); i++) {
        const struct ran ran = in_kit(
            text_of("wrongrows completion bash -- %s | cut -f1 | paste -sd ' ' | tr -d '\\n'",
                    offers[i][0]));
        assert_string_equal(ran.err, "");
        assert_string_equal(text_of("%s: %s", offers[i][0], ran.out),
                            text_of("%s: %s", offers[i][0], offers[i][1]));
    }
}

/*
 * Types lines with tabs in them into a shell on a terminal. A stand-in for the command hands
 * `completion` on, and writes down any other line that the shell runs.
 */
static void type_into(const char *name, const char *command, const char *set_up)
{
    if (shell("command -v %s && script -qec true /dev/null", name).status != 0)
        skip();
    add_bugs();
    scratch_write("wrongrows", "#!/bin/sh\n[ \"$1\" != completion ] || exec \"$WRONGROWS\" \"$@\"\n"
                               "echo \"$*\" >>typed\n");
    scratch_write("keys", text_of("%s\n"
                                  "wrongrows sho\tbet\t--pyt\t\n"
                                  "wrongrows run alpine --format=mark\t--set dep\t4\n"
                                  "wrongrows table sav\t\n"
                                  "exit\n",
                                  set_up));
    in_kit(
        text_of("chmod +x wrongrows; touch saved.csv; unset XDG_CONFIG_HOME XDG_DATA_HOME;"
                "HOME=$PWD PATH=$PWD:$PATH TERM=dumb timeout 60 script -qec '%s' /dev/null <keys",
                command));
    assert_string_equal(in_kit("cat typed").out, "show beta --pytorch\n"
                                                 "run alpine --format=markdown --set depth=4\n"
                                                 "table saved.csv\n");
}

static void completes_in_bash(void **state)
{
    (void)state;
    type_into("bash", "bash --norc", "source <(wrongrows completion bash)");
}

static void completes_in_zsh(void **state)
{
    (void)state;
    type_into("zsh", "zsh -f",
              "autoload compinit; compinit -u; source <(wrongrows completion zsh)");
}

static void completes_in_fish(void **state)
{
    (void)state;
    type_into("fish", "fish --no-config", "wrongrows completion fish | source");
}

static void the_manual_page_has_every_line_of_help(void **state)
{
    (void)state;
    if (shell("command -v groff").status != 0)
        skip();
    const struct ran page = in_kit("wrongrows manual | groff -man -ww -Tascii -P-cbou -rLL=200n");
    assert_string_equal(page.err, "");
    const char *text = unwrapped(page.out);
    const struct strings lines =
        split(in_kit("for command in $(wrongrows --help | awk '/^  [a-z]/ { print $1 }'); do"
                     "  wrongrows $command --help; done | sed 's/^Usage: //' |"
                     "grep -v -e '^Options, with' -e '-h, --help' | grep .")
                  .out,
              '\n');
    assert_true(lines.count > 100);
    for (size_t i = 0; i < lines.count; i++)
        assert_contains(text, unwrapped(lines.items[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(guesses_only_what_is_near),
        KIT_TEST(a_misspelt_name_is_refused_with_a_guess),
        KIT_TEST(offers_what_may_come_next),
        KIT_TEST(completes_in_bash),
        KIT_TEST(completes_in_zsh),
        KIT_TEST(completes_in_fish),
        KIT_TEST(the_manual_page_has_every_line_of_help),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
