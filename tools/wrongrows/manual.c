/* `wrongrows manual`: the manual page, in roff, made from the commands' tables. */
#include "command.h"
#include "system/version.h"

/* `text` as roff prints it unchanged, so that an option or a quoted example can be copied. */
static const char *escaped(const char *text)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    if (*text == '.')
        fputs("\\&", out); /* or the line would be a request */
    for (; *text; text++) {
        const char *special = *text == '\\'   ? "\\e"
                              : *text == '-'  ? "\\-"
                              : *text == '\'' ? "\\(aq"
                              : *text == '`'  ? "\\(ga"
                              : *text == '"'  ? "\\(dq"
                                              : NULL;
        if (special)
            fputs(special, out);
        else
            fputc(*text, out);
    }
    return capture_end(&capture);
}

static void print_term(const char *term, const char *meaning)
{
    printf(".TP\n\\fB%s\\fR\n%s\n", escaped(term), escaped(meaning));
}

static bool is_example(const char *line)
{
    return line[0] == ' ';
}

static void print_help(const char *help)
{
    const struct strings lines = split(help, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        const char *before = i > 0 ? lines.items[i - 1] : "";
        const char *after = i + 1 < lines.count ? lines.items[i + 1] : "";
        if (!*line)
            continue;
        if (!*before)
            puts(".PP");
        if (is_example(line) && !is_example(before))
            puts(".EX");
        puts(escaped(line));
        if (is_example(line) && !is_example(after))
            puts(".EE");
    }
}

static int manual(struct arguments arguments)
{
    (void)arguments;
    printf(".TH WRONGROWS 1 \"\" \"wrongrows %s\"\n.nh\n.ad l\n", kit_version);
    puts(".SH NAME\nwrongrows \\- reproduce and find silent errors under CUDA graphs");
    puts(".SH SYNOPSIS\n\\fBwrongrows\\fR COMMAND [OPTION...]\n.br\n"
         "\\fBwrongrows\\fR \\-\\-help | \\-\\-version");
    puts(".SH DESCRIPTION\n" KIT_SUMMARY);
    for (const struct command *const *command = commands; *command; command++)
        print_term((*command)->name, (*command)->summary);
    puts(".SH COMMANDS\nEach command also takes \\-\\-help. An option's default is in brackets.");
    for (const struct command *const *command = commands; *command; command++) {
        const struct option_rules rules = (*command)->rules;
        printf(".SS \"%s\"\n", escaped(command_usage(*command)));
        print_help((*command)->help);
        for (size_t i = 0; i < rules.count; i++)
            print_term(option_as_shown(&rules.items[i]), rules.items[i].help);
    }
    puts(".SH \"EXIT STATUS\"");
    print_term("0", "All is well.");
    print_term("1", "Something was found to be wrong. Each command says what.");
    print_term("2", "Bad usage, or an error.");
    puts(".SH ENVIRONMENT");
    print_term("WRONGROWS_HOME", "The kit's folder, if it is not the one that holds the command.");
    print_term("CXX, NVCC, CUDA_HOME, LDLIBS", "What your own files are built with, as for make.");
    print_term("XDG_CACHE_HOME", "Where an installed kit keeps the programs that try builds.");
    print_term("NO_COLOR", "Turns colour off.");
    return EXIT_CLEAN;
}

const struct command manual_command = {
    .name = "manual",
    .arguments = "",
    .summary = "print the manual page",
    .help = "Prints the manual page, which holds every command's help. After `make install`,\n"
            "`man wrongrows` shows it.\n"
            "\n"
            "  wrongrows manual | man -l -\n",
    .run = manual,
};
