/* `wrongrows audit` while its command runs: early errors, and the progress line. */
#include "kit.h"

#include "base/text.h"
#include "findings.h"

#include <string.h>

#define AUDIT "wrongrows audit --backend model "
#define WORKER "\"$BUILD/tests/worker\" "
/* Shell code that waits for a minute at most. */
#define UNTIL(condition) "for i in $(seq 600); do " condition " && break; sleep 0.1; done; "

static int times_in(const char *text, const char *part)
{
    int times = 0;
    for (; (text = strstr(text, part)); text++)
        times++;
    return times;
}

/* The first worker goes on only when the script has seen the error, and then races again. */
static void a_servers_error_is_shown_once_while_it_runs(void **state)
{
    (void)state;
    scratch_write("subject", "printf 'half a line' >&2; " WORKER "race linger race &\n" UNTIL(
                                 "grep -q 'missing wait' log") "cp log early; touch done; wait");
    assert_status(in_real_kit(AUDIT SAVE_REPORT "sh subject 2>log"), 1);
    const char *early = text_of("%s", in_kit("cat early").out), *all = in_kit("cat log").out;
    assert_contains(early, "half a line\nwrongrows: error: unordered");
    assert_contains(early, "worker.cu:");
    assert_int_equal(times_in(all, "missing wait"), 1);
    assert_contains(all, "shown above: worker.cu:");
    assert_contains(all, "wrongrows: 1 error.");
    assert_lacks(all, "\033");
    assert_int_equal(reported_number("errors"), 1);
}

/* The program prints half a line, and ends it once the progress line has come. */
static void progress_keeps_to_the_terminals_last_row(void **state)
{
    (void)state;
    if (in_kit("script --version").status != 0)
        skip();
    scratch_write("subject", "printf 'half '; " UNTIL(
                                 WORKER "1; grep -q 'kernels traced' screen") "echo a line");
    scratch_write("session", "stty rows 24 cols 80; exec \"$WRONGROWS\" audit sh subject");
    assert_status(in_real_kit("TERM=xterm NO_COLOR=1 script -qefc 'sh session' screen"), 0);
    const char *screen = in_kit("cat screen").out;
    assert_contains(screen, "half \033D\033[A\0337\033[1;23r\033[9999;1H");
    assert_int_equal(times_in(screen, "\0337"), times_in(screen, "\0338"));
    assert_contains(screen, "\0338a line\r\n");
    assert_contains(screen, "\0337\033[r\033[9999;1H\033[K\0338wrongrows: no errors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(a_servers_error_is_shown_once_while_it_runs),
        KIT_TEST(progress_keeps_to_the_terminals_last_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
