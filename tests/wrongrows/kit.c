#include "kit.h"

#include "base/text.h"

#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

int kit_create(void **state)
{
    const char *command = getenv("WRONGROWS");
    char absolute[PATH_MAX];
    if (!command || !realpath(command, absolute)) {
        print_error("WRONGROWS must name the command under test\n");
        return -1;
    }
    setlocale(LC_CTYPE, "C.UTF-8");
    return setenv("WRONGROWS", absolute, 1) || scratch_create(state);
}

int kit_remove(void **state)
{
    arena_free();
    return scratch_remove(state);
}

void kit_program(const char *path, const char *traits, const char *action)
{
    const struct strings parts = split(path, '/');
    scratch_write("script",
                  text_of("#!/bin/sh\nset -a\nbackend=%s variant=%s bug=%s\n%s\n"
                          "program() { \"$BUILD/tests/stand-ins/program\" \"$@\"; }\n"
                          "case \"$*\" in *--describe) program \"$@\"; exit;; esac\n"
                          "echo \"%s${CUDA_FORCE_PTX_JIT+ with JIT} $*\" >>\"$SCRATCH/log\"\n"
                          "%s\nprogram \"$@\"\n",
                          parts.items[0], same(parts.items[1], "repros") ? "buggy" : parts.items[1],
                          parts.items[2], traits, path, action));
    assert_status(in_kit(text_of("install -D script 'the kit/%s' && rm script", path)), 0);
}

void kit_bug(const char *backend, const char *name, const char *traits)
{
    kit_program(text_of("%s/repros/%s", backend, name), traits, "");
    kit_program(text_of("%s/fixed/%s", backend, name), text_of("%s; wrong=", traits), "");
}

struct ran in_kit(const char *script)
{
    return shell("FIXTURES=$PWD/tests/wrongrows/fixtures; cd \"$SCRATCH\" || exit\n"
                 "export WRONGROWS_HOME=\"$SCRATCH/the kit\" XDG_CACHE_HOME=\"$SCRATCH/cache\"\n"
                 "wrongrows() { \"$WRONGROWS\" \"$@\"; }\n%s",
                 script);
}

struct ran in_real_kit(const char *script)
{
    return in_kit(text_of("mkdir -p tmp; export TMPDIR=\"$SCRATCH/tmp\" WRONGROWS_HOME=\"$BUILD\"\n"
                          "cp \"$FIXTURES\"/*.cu .\n%s",
                          script));
}

const char *wrongrows(const char *arguments, int status)
{
    const struct ran ran = in_kit(text_of("wrongrows %s", arguments));
    assert_status(ran, status);
    const struct strings lines = split(ran.out, '\n');
    const char *command = getenv("WRONGROWS");
    for (size_t i = 0; i < lines.count && !strstr(arguments, "markdown"); i++)
        if (text_width(lines.items[i]) > 100 && !strstr(lines.items[i], "/the kit/") &&
            !(command && strstr(lines.items[i], command)))
            fail_msg("wider than 100 columns: %s", lines.items[i]);
    return text_of("%s", ran.out);
}

void assert_refused(const char *arguments, const char *message)
{
    const struct ran ran = in_kit(text_of("rm -f log; wrongrows %s", arguments));
    assert_status(ran, 2);
    assert_contains(ran.err, message);
    assert_string_equal(ran.out, "");
    assert_status(in_kit("test ! -e log"), 0);
}

static const char *with_gaps_as(const char *text, const char *gap, size_t least, const char *mark)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    while (*text) {
        const size_t length = strspn(text, gap);
        if (length >= least)
            fputs(mark, out);
        else
            fputc(*text, out);
        text += length >= least ? length : 1;
    }
    return capture_end(&capture);
}

const char *cells(const char *text)
{
    return with_gaps_as(text, " ", 2, " | ");
}

const char *unwrapped(const char *text)
{
    return with_gaps_as(text, " \n", 1, " ");
}
