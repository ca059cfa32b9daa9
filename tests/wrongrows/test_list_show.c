/* `list`, `show`, the help, and finding the kit's folder. */
#include "kit.h"

#include "base/text.h"

static void lists_by_family_in_display_order(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "family=mine");
    kit_bug("gpu", "delta", "family=platform race=size");
    kit_bug("model", "gamma", "family=incident");
    kit_bug("model", "beta", "family=incident");
    kit_bug("gpu", "beta", "family=incident");
    assert_contains(cells(wrongrows("list", 0)), "incident\n"
                                                 " | beta | none/all | a stand-in\n"
                                                 " | gamma | none/all | a stand-in\n"
                                                 "platform\n | delta | none/all* | a stand-in\n"
                                                 "mine\n | alpha | none/all | a stand-in\n\n");
    assert_status(in_kit("test ! -e log"), 0);
}

static void shows_the_header_the_settings_and_the_fix(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "");
    in_kit("cd 'the kit'; mkdir -p src/repros/alpha src/fixed/alpha\n"
           "{ printf '/*\\n * Title.\\n *\\n * Rule:    one\\n *          two\\n */\\n'; seq 7 20\n"
           "} >src/repros/alpha/step.cu\n"
           "sed 's/^15$/fifteen/' src/repros/alpha/step.cu >src/fixed/alpha/step.cu");
    const char *out = wrongrows("show alpha", 0);
    assert_contains(out, "alpha: a stand-in\n\nTitle.\n\nRule:    one\n         two\n\n- Family");
    assert_contains(out, "- Source: https://example.org/report\n");
    assert_contains(cells(out), "size=8 | 1 to 9999 | how large\n");
    assert_lacks(out, "@@");
    assert_contains(wrongrows("show alpha --fix", 0),
                    "--- repros/alpha/step.cu\n+++ fixed/alpha/step.cu\n"
                    "@@ -12,7 +12,7 @@\n 12\n 13\n 14\n-15\n+fifteen\n 16\n 17\n 18\n");
    in_kit("rm -r 'the kit'/*/fixed/alpha");
    assert_contains(wrongrows("show alpha --fix", 0), "with no fix yet");
    assert_refused("show frozen", "no bug is named \"frozen\"");
    assert_refused("show", "usage: wrongrows show BUG");
}

static void every_command_has_help_with_an_example(void **state)
{
    (void)state;
    const char *overview = wrongrows("--help", 0);
    const struct strings names = split("list show run table compare sweep try", ' ');
    for (size_t i = 0; i < names.count; i++) {
        assert_contains(overview, text_of("\n  %s ", names.items[i]));
        const char *help = wrongrows(text_of("%s --help", names.items[i]), 0);
        assert_contains(help, "\n  wrongrows ");
        assert_string_equal(help, wrongrows(text_of("help %s", names.items[i]), 0));
    }
    assert_contains(wrongrows("--version", 0), " (commit ");
}

static void finds_its_folder_through_a_link(void **state)
{
    (void)state;
    kit_bug("model", "alpha", "");
    assert_contains(in_kit("cp \"$WRONGROWS\" 'the kit/real'; mkdir bin\n"
                           "ln -s '../the kit/real' bin/linked; unset WRONGROWS_HOME\n"
                           "cd /; PATH=$SCRATCH/bin:$PATH linked list")
                        .out,
                    "alpha");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(lists_by_family_in_display_order),
        KIT_TEST(shows_the_header_the_settings_and_the_fix),
        KIT_TEST(every_command_has_help_with_an_example),
        KIT_TEST(finds_its_folder_through_a_link),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
