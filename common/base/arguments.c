#include "arguments.h"

#include "spelling.h"

#include <ctype.h>
#include <getopt.h>
#include <string.h>

/* What getopt_long returns for a word that is no option, and for the first rule's long form. */
enum { NO_OPTION = 1, FIRST_RULE = 256 };

static const struct option_rule *rule_for(struct option_rules rules, int code)
{
    for (size_t i = 0; i < rules.count; i++)
        if (code == rules.items[i].letter || code == FIRST_RULE + (int)i)
            return &rules.items[i];
    return NULL;
}

static bool looks_like_option(const char *word, struct option_rules rules)
{
    if (word[0] != '-' || !word[1])
        return false;
    if (word[1] == '-')
        return !word[2] || isalpha((unsigned char)word[2]);
    const struct option_rule *rule = rule_for(rules, word[1]);
    return rule && (rule->value || !word[2]);
}

static unsigned index_of_choice(const struct option_rule *rule, const char *value)
{
    const struct strings choices = split(rule->value, '|');
    if (!contains(choices, value))
        die("--%s takes %s, not \"%s\".%s", rule->name, rule->value, value,
            did_you_mean(value, choices));
    return (unsigned)index_of(choices, value);
}

static void store(const struct option_rule *rule, const char *value)
{
    if (rule->flag)
        *rule->flag = true;
    else if (!*value && !rule->may_be_empty)
        die("--%s needs %s, and was given nothing", rule->name, rule->value);
    else if (rule->list)
        APPEND(*rule->list, value);
    else if (rule->text && rule->max && strlen(value) > (size_t)rule->max)
        die("--%s takes at most %ld bytes", rule->name, rule->max);
    else if (rule->text)
        *rule->text = value;
    else if (rule->parse)
        rule->parse(value, rule->target);
    else if (rule->choice)
        *rule->choice = split(rule->value, '|').items[index_of_choice(rule, value)];
    else if (rule->index)
        *rule->index = index_of_choice(rule, value);
    else if (!parse_number(value, rule->min, rule->max, rule->number))
        die("--%s takes a whole number from %ld to %ld, not \"%s\"", rule->name, rule->min,
            rule->max, value);
}

/* `word` is the option that getopt_long has just refused. */
static _Noreturn void refuse_option(const char *word, struct option_rules rules, const char *who,
                                    const char *invoked_as)
{
    struct strings names = {0};
    for (size_t i = 0; i < rules.count; i++)
        APPEND(names, text_of("--%s", rules.items[i].name));
    /* optopt is 0 for an unknown name. A known option is refused for a value that it has no use
     * for. */
    const char *guess = optopt ? "" : did_you_mean(text_copy(word, strcspn(word, "=")), names);
    die("unknown option: %s does not take %s; see `%s --help`.%s", who,
        optopt && optopt < FIRST_RULE ? text_of("-%c", optopt) : word, invoked_as, guess);
}

struct arguments read_arguments(int argc, char **argv, struct option_rules rules,
                                bool options_first, const char *invoked_as)
{
    struct option *table = allocate(rules.count + 1, sizeof *table);
    const char *letters = options_first ? "+:" : "-:";
    for (size_t i = 0; i < rules.count; i++) {
        const struct option_rule *rule = &rules.items[i];
        table[i] = (struct option){rule->name, rule->value != NULL, NULL, FIRST_RULE + (int)i};
        if (rule->letter)
            letters = text_of("%s%c%s", letters, rule->letter, rule->value ? ":" : "");
    }
    struct arguments arguments = {0};
    optind = 0; /* start afresh: this may not be the first line that is read */
    for (int code; (code = getopt_long(argc, argv, letters, table, NULL)) != -1;) {
        const char *word = argv[optind - 1];
        const struct option_rule *rule = rule_for(rules, code);
        if (code == NO_OPTION)
            APPEND(arguments.own, word);
        else if (code == ':')
            die("%s needs a value; see `%s --help`", word, invoked_as);
        else if (!rule)
            refuse_option(word, rules, argv[0], invoked_as);
        else if (optarg == word && looks_like_option(word, rules))
            die("--%s needs a value, but %s follows it. If that is the value, write --%s=%s",
                rule->name, word, rule->name, word);
        else
            store(rule, optarg);
    }
    for (int i = optind; i < argc; i++)
        APPEND(arguments.passed, argv[i]);
    return arguments;
}

const char *option_as_shown(const struct option_rule *rule)
{
    const char *name = joined(text_of("--%s", rule->name), " ", rule->value ? rule->value : "");
    return rule->letter ? text_of("-%c, %s", rule->letter, name) : name;
}

void print_option_help(struct option_rules rules)
{
    enum { NAME_WIDTH = 26 };
    for (size_t i = 0; i < rules.count; i++) {
        const struct option_rule *rule = &rules.items[i];
        const char *name = option_as_shown(rule);
        if (text_width(name) > NAME_WIDTH) {
            printf("  %s\n", name);
            name = "";
        }
        printf("  %-*s  %s\n", NAME_WIDTH, name, rule->help);
    }
}
