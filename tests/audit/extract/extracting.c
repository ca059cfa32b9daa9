#include "extracting.h"

void require_mocks(void)
{
    if (shell("test -e " PROGRAM).status != 0)
        skip();
}

struct ran bundle_mock(const char *options, const char *graph)
{
    require_mocks();
    return shell(MOCKED "rm -rf out && \"$WRONGROWS\" bundle -o out %s -- " PROGRAM "%s", options,
                 graph);
}

void build_replay(const char *flags)
{
    assert_status(
        shell(MOCKED "cd out && cc -std=c11 -Wall -Wextra -Wshadow -Wpedantic -Werror %s replay.c "
                     "-isystem \"$BUILD/tests/mock/include\" \"$BUILD/tests/mock/libcuda.so.1\" "
                     "-o replay",
              flags),
        0);
}
