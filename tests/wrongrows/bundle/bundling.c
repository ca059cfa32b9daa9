#include "bundling.h"

#include <stdlib.h>

struct ran bundle(const char *nvcc, const char *arguments)
{
    return shell("cd \"$SCRATCH\" && export WRONGROWS_HOME=\"$BUILD\" && "
                 "if [ -d kit ]; then WRONGROWS_HOME=$SCRATCH/kit; fi && "
                 "NVCC=%s \"$WRONGROWS\" bundle --backend model %s",
                 nvcc, arguments);
}

void copy_kit(const char *bug)
{
    assert_status(shell("cd \"$SCRATCH\" && mkdir -p kit/model/repros kit/model/fixed && "
                        "cp -R \"$BUILD/src\" kit && rm kit/src/repros/*/standalone.cu && "
                        "ln -s \"$BUILD/toolkit\" kit && for variant in repros fixed; do "
                        "cp \"$BUILD/model/$variant/%s\" kit/model/$variant; done",
                        bug),
                  0);
}

const char *scratch_text(const char *name)
{
    const struct ran ran = shell("cat \"$SCRATCH/%s\"", name);
    assert_status(ran, 0);
    return ran.out;
}

const char *report_text(void)
{
    const struct ran ran = shell("tr -s ' ' <\"$SCRATCH/out/report.md\"");
    assert_status(ran, 0);
    return ran.out;
}

void assert_repro_fails_and_fix_passes(void)
{
    assert_string_equal(shell("grep '^    [$(]' \"$SCRATCH/out/report.md\" | tr -s ' \\n' ' '").out,
                        " $ ./repro (exited with 1) $ ./fixed (exited with 0) ");
}

bool have_nvcc(void)
{
    const char *nvcc = getenv("NVCC");
    return nvcc && *nvcc;
}

bool have_gpu(void)
{
    return have_nvcc() && shell("\"$BUILD/gpu/repros/frozen-scalar\" --count-devices").status == 0;
}

void assert_refuses_bad_arguments(const char *program)
{
    const struct ran ran =
        shell("for words in x -1 \"''\" 3x '1 2' 1e3 2.5 4294967297 99999999999999999999; do "
              "said=$(eval '%s' \"$words\" 2>&1); case $?$said in 2*'number of replays'*) ;; "
              "*) echo \"$words: $said\" ;; esac; done",
              program);
    assert_string_equal(ran.out, "");
}
