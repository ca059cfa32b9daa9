/*
 * `wrongrows completion`: completing a command line in bash, zsh or fish. Each shell's script is
 * only glue. It calls this command with the words so far, and offers what that prints: lines of
 * "WORD<tab>MEANING", or one of FILES, FOLDERS and PROGRAMS, which the shell completes by itself.
 *
 * What may come next is read from the words that --help shows for an argument or an option's value:
 *   BUG, FAMILY, KEY     the catalogue's names, and the settings of the bugs on the line
 *   MYSTERY              the mysteries' names
 *   DIR, COMMAND         a folder, a program
 *   one|other            those words, in lower case
 * Any other argument is a file. Any other value is a file if its rule says that it is a path.
 */
#include "base/spelling.h"
#include "command.h"
#include "wrongrows/bundle/source.h"
#include "wrongrows/learn/puzzles.h"
#include "wrongrows/run/catalogue.h"

#include <ctype.h>
#include <string.h>

#define FILES ":files"
#define FOLDERS ":folders"
#define PROGRAMS ":programs"

/* Bash splits a word at "=", so the script splits the line itself, and offers what follows "=". */
static const char bash_script[] =
    "_wrongrows() {\n"
    "    local line=${COMP_LINE:0:COMP_POINT} words word meaning\n"
    "    read -ra words <<<\"$line\"\n"
    "    [[ $line != *[[:space:]] ]] || words+=('')\n"
    "    local typed=${words[-1]}\n"
    "    COMPREPLY=()\n"
    "    while IFS=$'\\t' read -r word meaning; do\n"
    "        case $word in\n"
    "        " FILES ") compopt -o default ;;\n"
    "        " FOLDERS ") compopt -o dirnames ;;\n"
    "        " PROGRAMS ") compopt -o default; mapfile -t COMPREPLY < <(compgen -c -- \"$2\") ;;\n"
    "        *) COMPREPLY+=(\"${word:${#typed}-${#2}}\") ;;\n"
    "        esac\n"
    "    done < <(\"${1/#\\~\\//$HOME/}\" completion bash -- \"${words[@]:1}\" 2>/dev/null)\n"
    "    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace\n"
    "}\n"
    "complete -F _wrongrows wrongrows\n";

/* It works both as a file on fpath and when it is sourced. */
static const char zsh_script[] =
    "#compdef wrongrows\n"
    "_wrongrows() {\n"
    "    local -a lines keys\n"
    "    lines=(${(f)\"$(${(Q)~words[1]} completion zsh -- \"${(@Q)words[2,CURRENT]}\" "
    "2>/dev/null)\"})\n"
    "    case $lines[1] in\n"
    "    " FILES ") compset -P '--*='; _files ;;\n"
    "    " FOLDERS ") compset -P '--*='; _files -/ ;;\n"
    "    " PROGRAMS ") _alternative 'commands:command:_command_names -e' 'files:file:_files' ;;\n"
    "    *)\n"
    "        lines=(${${lines/$'\\t'/:}%:})\n"
    "        keys=(${(M)lines:#[^:]#=:*})\n"
    "        lines=(${lines:|keys})\n"
    "        _describe wrongrows lines -- keys -S ''\n"
    "        ;;\n"
    "    esac\n"
    "}\n"
    "if [[ $funcstack[1] == _wrongrows ]]; then\n"
    "    _wrongrows \"$@\"\n"
    "else\n"
    "    compdef _wrongrows wrongrows\n"
    "fi\n";

static const char fish_script[] =
    "function __wrongrows_complete\n"
    "    set -l words (commandline -opc)\n"
    "    set -l typed (commandline -ct)\n"
    "    set -l lines ($words[1] completion fish -- $words[2..] \"$typed\" 2>/dev/null)\n"
    "    switch \"$lines[1]\"\n"
    "        case " FILES "\n"
    "            __fish_complete_path \"$typed\"\n"
    "        case " FOLDERS "\n"
    "            __fish_complete_directories \"$typed\"\n"
    "        case " PROGRAMS "\n"
    "            __fish_complete_command\n"
    "            __fish_complete_path \"$typed\"\n"
    "        case '*'\n"
    "            string join \\n -- $lines\n"
    "    end\n"
    "end\n"
    "complete -c wrongrows -f -a '(__wrongrows_complete)'\n";

/* A command line up to the word that is being typed. */
struct typed_line {
    struct strings arguments; /* the earlier words that are no options or values */
    const char *lead;         /* "--format=" if the word starts with its option, or else "" */
    const char *start;        /* the rest of the word */
};

static void offer(const struct typed_line *line, const char *word, const char *meaning)
{
    if (starts_with(word, line->start))
        printf("%s%s\t%s\n", line->lead, printable(word), printable(meaning));
}

static void offer_bugs(const struct typed_line *line, bool bugs_too, bool families_too)
{
    const struct run_options plain = {.trials = DEFAULT_TRIALS};
    const struct bugs bugs = catalogue_choose((struct strings){0}, &plain);
    struct strings families = {0};
    for (size_t i = 0; i < bugs.count; i++) {
        add_once(&families, bugs.items[i].family);
        if (bugs_too)
            offer(line, bugs.items[i].name, bugs.items[i].summary);
    }
    for (size_t i = 0; i < families.count && families_too; i++)
        offer(line, families.items[i], "a family of bugs");
}

/* Those of the bugs and families that the line names, or of all if it has no argument yet. */
static void offer_settings(const struct typed_line *line)
{
    const struct run_options plain = {.trials = DEFAULT_TRIALS};
    const struct bugs bugs = catalogue_choose((struct strings){0}, &plain);
    struct strings keys = {0};
    for (const struct entry *bug = bugs.items; bug < bugs.items + bugs.count; bug++) {
        const bool is_chosen = !line->arguments.count || contains(line->arguments, bug->name) ||
                               contains(line->arguments, bug->family);
        for (size_t i = 0; i < bug->settings.count && is_chosen; i++) {
            const struct entry_setting *setting = &bug->settings.items[i];
            if (!contains(keys, setting->name))
                offer(line, text_of("%s=", setting->name), setting->help);
            add_once(&keys, setting->name);
        }
    }
}

/* The words of "[BUG|FAMILY...]" are BUG and FAMILY. */
static struct strings words_in(const char *placeholder)
{
    struct strings words = {0};
    for (const char *at = placeholder; *at;) {
        const size_t length = strcspn(at, "[]|=.,'");
        if (length)
            APPEND(words, text_copy(at, length));
        at += length ? length : 1;
    }
    return words;
}

/* Returns false if it knows none of the placeholder's words. */
static bool offer_for(const struct typed_line *line, const char *placeholder)
{
    const struct strings words = words_in(placeholder);
    const struct strings mysteries =
        contains(words, "MYSTERY") ? mystery_names() : (struct strings){0};
    for (size_t i = 0; i < mysteries.count; i++)
        offer(line, mysteries.items[i], "a mystery");
    bool is_known = true;
    if (contains(words, "BUG") || contains(words, "FAMILY"))
        offer_bugs(line, contains(words, "BUG"), contains(words, "FAMILY"));
    else if (contains(words, "KEY"))
        offer_settings(line);
    else if (contains(words, "DIR"))
        puts(FOLDERS);
    else if (contains(words, "COMMAND"))
        puts(PROGRAMS);
    else if (contains(words, "FILE")) /* as in FILE.svg|png, where the rest are no choices */
        puts(FILES);
    else
        is_known = false;
    if (is_known)
        return true;
    for (size_t i = 0; i < words.count; i++) {
        if (islower((unsigned char)words.items[i][0])) {
            offer(line, words.items[i], "");
            is_known = true;
        }
    }
    return is_known;
}

static void offer_values(const struct typed_line *line, const struct option_rule *rule)
{
    if (!offer_for(line, rule->value) && rule->path != NO_PATH)
        puts(FILES);
}

/* The rule of "--csv" or "-o" if it takes a value, or NULL. */
static const struct option_rule *rule_with_value(const struct command *command, const char *word)
{
    for (size_t i = 0; i < command->rules.count; i++) {
        const struct option_rule *rule = &command->rules.items[i];
        const bool is_short = rule->letter && same(word, text_of("-%c", rule->letter));
        if (rule->value && (is_short || same(word, text_of("--%s", rule->name))))
            return rule;
    }
    return NULL;
}

/* The usage's word for the next argument. An option there, such as "-o DIR", is passed over. */
static void offer_arguments(const struct typed_line *line, const struct command *command)
{
    const struct strings usage = split(command->arguments, ' ');
    size_t position = 0;
    for (size_t i = 0; i < usage.count && line->arguments.count < command->max_arguments; i++) {
        const char *placeholder = usage.items[i];
        if (rule_with_value(command, placeholder)) {
            i++;
        } else if (position++ == line->arguments.count || strstr(placeholder, "...")) {
            if (!offer_for(line, placeholder))
                puts(FILES);
            return;
        }
    }
}

static void offer_options(const struct typed_line *line, const struct command *command)
{
    for (size_t i = 0; i < command->rules.count; i++)
        offer(line, text_of("--%s", command->rules.items[i].name), command->rules.items[i].help);
    offer(line, "--help", "show this help");
}

/* `before` has the words between the command's name and the one that is being typed. */
static void complete_in(const struct command *command, struct strings before, const char *typed)
{
    struct typed_line line = {.lead = "", .start = typed};
    const bool takes_program = command->passing == PASSES_AFTER_OPTIONS;
    for (size_t i = 0; i < before.count; i++) {
        const char *word = before.items[i];
        const struct option_rule *rule = rule_with_value(command, word);
        const bool is_last = i + 1 == before.count;
        if (rule && is_last) {
            offer_values(&line, rule);
            return;
        }
        if (same(word, "--") || (takes_program && word[0] != '-')) {
            puts(same(word, "--") && is_last ? PROGRAMS : FILES);
            return;
        }
        if (rule)
            i++;
        else if (word[0] != '-')
            APPEND(line.arguments, word);
    }
    const size_t name_length = strcspn(typed, "=");
    const struct option_rule *rule = rule_with_value(command, text_copy(typed, name_length));
    if (rule && typed[name_length]) {
        line.lead = text_copy(typed, name_length + 1);
        line.start = typed + name_length + 1;
        offer_values(&line, rule);
    } else if (typed[0] == '-') {
        offer_options(&line, command);
    } else if (takes_program) {
        puts(PROGRAMS);
    } else {
        offer_arguments(&line, command);
    }
}

/* `words` follow "wrongrows". The last is being typed, and may be empty. */
static void complete(struct strings words)
{
    const struct typed_line line = {.lead = "", .start = words.items[words.count - 1]};
    const struct command *named = command_named(words.items[0]);
    if (words.count == 1 && line.start[0] == '-') {
        offer(&line, "--help", "list the commands");
        offer(&line, "--version", "say what was built");
    } else if (words.count == 1 || (words.count == 2 && same(words.items[0], "help"))) {
        for (const struct command *const *command = commands; *command; command++)
            offer(&line, (*command)->name, (*command)->summary);
    } else if (named) {
        complete_in(named, (struct strings){words.items + 1, words.count - 2}, line.start);
    }
}

static int completion(struct arguments arguments)
{
    const struct strings shells = STRINGS("bash", "zsh", "fish");
    const char *const scripts[] = {bash_script, zsh_script, fish_script};
    const char *shell = arguments.own.items[0];
    if (!contains(shells, shell))
        die("completion is for bash, zsh or fish, not \"%s\".%s", shell,
            did_you_mean(shell, shells));
    if (arguments.passed.count)
        complete(arguments.passed);
    else
        fputs(scripts[index_of(shells, shell)], stdout);
    return EXIT_CLEAN;
}

const struct command completion_command = {
    .name = "completion",
    .arguments = "bash|zsh|fish",
    .summary = "print a script that makes the Tab key complete these commands",
    .min_arguments = 1,
    .max_arguments = 1,
    .passing = PASSES_AFTER_DASHES,
    .help = "Prints a script that completes commands, options, bugs and settings in that shell.\n"
            "`make install` puts the scripts where the shells look. Otherwise, add the line for\n"
            "your shell to its start-up file:\n"
            "\n"
            "  source <(wrongrows completion bash)\n"
            "  source <(wrongrows completion zsh)\n"
            "  wrongrows completion fish | source\n",
    .run = completion,
};
