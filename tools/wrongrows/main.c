/* The wrongrows command: finds the subcommand, checks its arguments and hands over. */
#include "base/spelling.h"
#include "command.h"
#include "next_steps.h"
#include "system/files.h"
#include "system/version.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static void print_overview(FILE *out)
{
    enum { USAGE_WIDTH = 26 };
    fputs(KIT_SUMMARY "\n\nUsage: wrongrows COMMAND [OPTION...]\n\n", out);
    for (const struct command *const *command = commands; *command; command++) {
        const char *usage = joined((*command)->name, " ", (*command)->arguments);
        if (strlen(usage) > USAGE_WIDTH) {
            fprintf(out, "  %s\n", usage);
            usage = "";
        }
        fprintf(out, "  %-*s  %s\n", USAGE_WIDTH, usage, (*command)->summary);
    }
    fputs("\nStart with `wrongrows run` or `wrongrows learn`. `wrongrows COMMAND --help` has\n"
          "options and examples, and `wrongrows --version` says what was built.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 1) {
        print_overview(stderr);
        return EXIT_ERROR;
    }
    if (same(argv[0], "--version")) {
        printf("wrongrows %s (commit %s)\n", kit_version, kit_commit);
        return EXIT_CLEAN;
    }
    if (is_one_of(argv[0], "--help -h help")) {
        if (argc > 1 && !is_one_of(argv[1], "--help -h help"))
            return dispatch(2, (char *[]){argv[1], text_of("--help"), NULL});
        print_overview(stdout);
        return EXIT_CLEAN;
    }
    const struct command *command = command_named(argv[0]);
    if (command)
        return command->run(command_parse(command, argc, argv));
    struct strings names = {0};
    for (const struct command *const *each = commands; *each; each++)
        APPEND(names, (*each)->name);
    const char *guess =
        did_you_mean(argv[0], argv[0][0] == '-' ? STRINGS("--help", "--version") : names);
    die("no command is named \"%s\".%s The commands are: %s", argv[0], guess, join(names, ", "));
}

int main(int argc, char **argv)
{
    atexit(arena_free);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the width of text; numbers stay as in C */
    signal(SIGXFSZ, SIG_IGN);       /* a limit on file size is then an error like a full disk */
    home_find(argv[0]);
    remember_invocation(argv[0]);
    const int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) || ferror(stdout))
        die("cannot write the output: %s", strerror(errno));
    return status;
}
