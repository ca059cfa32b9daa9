/* The wrongrows command: finds the subcommand, checks its arguments and hands over. */
#include "command.h"
#include "system/files.h"
#include "system/version.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {
    &list_command,  &show_command,    &run_command,
    &table_command, &compare_command, &sweep_command,
    &try_command,   &bundle_command,  &model_command,
    &audit_command, &reorder_command, &survey_command,
    NULL,
};

static void print_overview(FILE *out)
{
    fputs("Runs programs that corrupt rows under CUDA graphs, and their fixes, and counts the "
          "wrong rows.\n\nUsage: wrongrows COMMAND [OPTION...]\n\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-26s  %s\n", joined((*command)->name, " ", (*command)->arguments),
                (*command)->summary);
    fputs("\nStart with `wrongrows run`. `wrongrows COMMAND --help` has options and examples, "
          "and\n`wrongrows --version` says what was built.\n",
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
    struct strings names = {0};
    for (const struct command *const *command = commands; *command; command++) {
        if (same((*command)->name, argv[0]))
            return (*command)->run(command_parse(*command, argc, argv));
        APPEND(names, (*command)->name);
    }
    die("no command is named \"%s\". The commands are: %s", argv[0], join(names, ", "));
}

int main(int argc, char **argv)
{
    atexit(arena_free);
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the width of text; numbers stay as in C */
    signal(SIGXFSZ, SIG_IGN);       /* a limit on file size is then an error like a full disk */
    home_find(argv[0]);
    const int status = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) || ferror(stdout))
        die("cannot write the output: %s", strerror(errno));
    return status;
}
