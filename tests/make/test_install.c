/* An installed copy works alone: moved, from another folder, and with its sources deleted. */
#include "cmocka_prelude.h"

#include "shell.h"
#include "tree.h"

#define IN_SCRATCH "cd \"$SCRATCH\" && unset BUILD && "
#define ELSEWHERE                                                                                  \
    IN_SCRATCH "cd elsewhere && export XDG_CACHE_HOME=\"$PWD\" && PATH=$SCRATCH/moved/bin:$PATH "  \
               "&& "
#define GIT "git -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false "

/* Installs the scratch folder `source`, deletes it, and moves what was installed. */
static void install_and_move(void)
{
    assert_status(shell(IN_SCRATCH "rm -rf moved elsewhere && mkdir elsewhere && " MAKE
                                   "-C source install DESTDIR=\"$SCRATCH/a stage\" PREFIX=/opt/kit"
                                   " && rm -rf source && mv 'a stage/opt/kit' moved"),
                  0);
}

static void assert_every_command_works(const char *commit)
{
    static const char *const commands[][2] = {
        {"list", "cache-onload-race"},
        {"show frozen-scalar --fix", "+/* FIX: "},
        {"run --csv a.csv", "2 verified"},
        {"survey --backend model", " 0 broken"},
        {"table a.csv", "29/33"},
        {"compare a.csv a.csv", "No verdict changed"},
        {"sweep cache-onload-race kib=8,16", "30/30"},
        {"model \"$SCRATCH/fork.cu\" -DFIXED -- 2", "0 of 2 replays wrong"},
        {"bundle frozen-scalar -o out", "repro.cu"},
        {"learn", "my_frozen-scalar.cu"},
        {"try frozen-scalar ../moved/lib/wrongrows/src/fixed/frozen-scalar/step.cu",
         "attempt passed"},
    };
    assert_status(shell("cp tests/wrongrows/fixtures/fork.cu \"$SCRATCH\""), 0);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const struct ran ran = shell(ELSEWHERE "wrongrows %s", commands[i][0]);
        assert_status(ran, 0);
        assert_contains(ran.out, commands[i][1]);
    }
    assert_status(shell(IN_SCRATCH
                        "cd moved/share && grep -q '^.TH' man/man1/wrongrows.1 && "
                        "grep -q '^complete -F' bash-completion/completions/wrongrows && "
                        "grep -q '^#compdef' zsh/site-functions/_wrongrows && "
                        "grep -q '^complete -c' fish/vendor_completions.d/wrongrows.fish"),
                  0);
    assert_status(shell(ELSEWHERE "wrongrows --version | grep -F \"%s\"", commit), 0);
    assert_status(shell(ELSEWHERE "grep -F \",%s,\" a.csv", commit), 0);
}

static void from_the_tarball(void **state)
{
    (void)state;
    assert_status(shell(IN_TREE MAKE
                        "dist COMMIT=0123abc && mkdir ../source && "
                        "tar -xf wrongrows-*.tar.gz -C ../source --strip-components=1 && "
                        "cd ../source && rm -r tests docs notebooks-as-text"),
                  0);
    install_and_move();
    assert_every_command_works("0123abc");
}

static void uninstall_removes_only_what_was_installed(void **state)
{
    (void)state;
    const struct ran ran = shell(IN_TREE "touch ../moved/bin/other && " MAKE
                                         "uninstall PREFIX=\"$SCRATCH/moved\" && cd ../moved && "
                                         "find . ! -type d");
    assert_status(ran, 0);
    assert_string_equal(ran.out, "./bin/other\n");
}

static void from_a_clone(void **state)
{
    (void)state;
    if (shell("command -v git").status != 0)
        skip();
    assert_status(shell(IN_TREE "git init -q && git add . && " GIT "commit -qm test && "
                                "git clone -q \"file://$PWD\" ../source"),
                  0);
    assert_int_equal(tree_borrow_objects("\"$SCRATCH/source\""),
                     0); /* the tarball's build was clean */
    install_and_move();
    assert_every_command_works("$(git -C " TREE " rev-parse --short HEAD)");
}

static void a_changed_tree_is_marked(void **state)
{
    (void)state;
    if (shell("command -v git").status != 0)
        skip();
    const struct ran ran = shell(IN_TREE "echo >>common/rows.h && " MAKE "dist >/dev/null && "
                                         "tar -xOf wrongrows-*.tar.gz --wildcards '*/.commit'");
    assert_status(ran, 0);
    assert_contains(ran.out, "-changed\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(from_the_tarball),
        cmocka_unit_test(uninstall_removes_only_what_was_installed),
        cmocka_unit_test(from_a_clone),
        cmocka_unit_test(a_changed_tree_is_marked),
    };
    return cmocka_run_group_tests(tests, tree_create, scratch_remove);
}
