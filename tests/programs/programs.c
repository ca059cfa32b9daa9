#include "programs.h"

#include <string.h>

#include "wrongrows/results/results_reader.h"

bool is_gpu(const char *backend)
{
    return strcmp(backend, "gpu") == 0;
}

static bool is_skipped(const struct result *result)
{
    return !is_ok(result) && !is_error(result);
}

static struct ran start(const char *backend, const char *command)
{
    const int length = (int)strcspn(command, " ");
    if (memchr(command, '/', length))
        return shell("\"$BUILD\"/%s/%s --csv", backend, command);
    return shell("\"$BUILD\"/%stests/%.*s-%s%s --csv", is_gpu(backend) ? "" : "sanitized/", length,
                 command, is_gpu(backend) ? "gpu" : "model", command + length);
}

struct results run_program(const char *backend, const char *command)
{
    const struct ran ran = start(backend, command);
    if (is_gpu(backend) && ran.status == 127) /* there is no nvcc, so it was not built */
        skip();
    struct results results = {0};
    const char *fault = results_parse(ran.out, strlen(ran.out), &results);
    if (fault || results.count == 0)
        fail_msg("%s/%s: %s\n%s", backend, command, fault ? fault : "no records", ran.err);
    assert_status(ran, any_result(results, is_error)     ? 2
                       : any_result(results, went_wrong) ? 1
                       : any_result(results, is_skipped) ? 77
                                                         : 0);
    if (is_gpu(backend) && is_skipped(&results.items[0]))
        skip();
    return results;
}

struct results run_ok(const char *backend, const char *command)
{
    const struct results results = run_program(backend, command);
    for (size_t i = 0; i < results.count; i++)
        if (!is_ok(&results.items[i]))
            fail_msg("%s/%s: %s", backend, command, results.items[i].note);
    return results;
}

void assert_clean(const char *backend, const char *command)
{
    if (any_result(run_ok(backend, command), went_wrong))
        fail_msg("%s/%s has wrong rows", backend, command);
}

struct strings rechecks(const char *bug)
{
    /* CSV puts an apostrophe before a field that starts with a hyphen. */
    const struct ran ran = shell(
        "\"$BUILD\"/model/repros/%s --describe | sed -n 's/^recheck,//p' | tr -d \"'\\\"\\r\"",
        bug);
    return split(ran.out, '\n');
}
