#include "ignore.h"

#include "audit/recording/names.h"
#include "system/files.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MAX_RULES = 1000, MAX_PATTERN = 8000 };

static const char *const kinds[] = {FINDING_WORDS, "*"};

/* Of a blank at `at`, or 0. A name copied from a web page may end in a no-break space. */
static size_t blank_length(const char *at)
{
    return isspace((unsigned char)*at) ? 1 : strncmp(at, "\xc2\xa0", 2) == 0 ? 2 : 0;
}

/* An editor or a chat may have turned straight quotes into curly ones. */
static const struct quotes {
    const char *open, *close;
} QUOTES[] = {{"\"", "\""}, {"'", "'"}, {"`", "`"}, {"\u201c", "\u201d"}, {"\u2018", "\u2019"}};

static const struct quotes *quotes_at(const char *at)
{
    for (size_t i = 0; i < LENGTH(QUOTES); i++)
        if (strncmp(at, QUOTES[i].open, strlen(QUOTES[i].open)) == 0)
            return &QUOTES[i];
    return NULL;
}

/* A template's arguments may hold blanks, as the report shows them. So may a word in quotes. */
static const char *read_words(const char *at, struct strings *words)
{
    for (;;) {
        while (blank_length(at))
            at += blank_length(at);
        if (!*at || *at == '#')
            return NULL;
        const struct quotes *quotes = quotes_at(at);
        const char *start = at += quotes ? strlen(quotes->open) : 0;
        int depth = 0;
        for (; !quotes && *at && (depth > 0 || !blank_length(at)); at++)
            depth += (*at == '<') - (*at == '>');
        if (depth > 0)
            return "has a < that is not closed";
        if (quotes && !(at = strstr(at, quotes->close)))
            return text_of("has a %s that is not closed", quotes->open);
        if (at - start > MAX_PATTERN)
            return text_of("has a name of more than %d bytes", MAX_PATTERN);
        APPEND(*words, text_copy(start, at - start));
        if (quotes) {
            at += strlen(quotes->close);
            at += *at == ',' || *at == ':';
        }
    }
}

/* The report puts a colon after a kind, and people put commas between names. */
static const char *without_punctuation(const char *word)
{
    const size_t length = strlen(word);
    return length && strchr(":,", word[length - 1]) ? text_copy(word, length - 1) : word;
}

static const char *read_rule(const char *line, struct ignores *ignores)
{
    struct strings words = {0};
    const char *problem = read_words(line, &words);
    if (problem || words.count == 0)
        return problem;
    struct ignore rule = {0};
    while (rule.kind < LENGTH(kinds) &&
           strcasecmp(without_punctuation(words.items[0]), kinds[rule.kind]) != 0)
        rule.kind++;
    if (rule.kind == LENGTH(kinds))
        return text_of("starts with '%.40s', which is not one of the kinds: %s",
                       printable(words.items[0]),
                       join((struct strings){(const char **)kinds, LENGTH(kinds)}, ", "));
    if (words.count > 3)
        return "has more than two names; put a name that holds a space in quotes";
    if (ignores->count == MAX_RULES)
        return text_of("is past the limit of %d rules", MAX_RULES);
    for (size_t i = 1; i < words.count; i++)
        APPEND(rule.patterns, without_punctuation(words.items[i]));
    if (contains(rule.patterns, ""))
        return "has an empty name";
    APPEND(*ignores, rule);
    return NULL;
}

const char *ignores_parse(const char *text, size_t size, struct ignores *ignores)
{
    *ignores = (struct ignores){0};
    if (memchr(text, '\0', size))
        return "it is not plain text; save it as UTF-8";
    text = text_copy(text, size);
    text += strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    for (size_t number = 1; *text; number++) {
        const size_t length = strcspn(text, "\r\n");
        const char *problem = length ? read_rule(text_copy(text, length), ignores) : NULL;
        if (problem)
            return text_of("line %zu %s", number, problem);
        text += length;
        text += strncmp(text, "\r\n", 2) == 0 ? 2 : *text != '\0';
    }
    return NULL;
}

struct ignores ignores_read(const char *path)
{
    struct ignores ignores;
    size_t size;
    const char *text = file_read(path, &size), *problem = ignores_parse(text, size, &ignores);
    if (problem)
        die("%s: %s", path, problem);
    return ignores;
}

/* Not fnmatch(): brackets in a name are just brackets. */
static bool matches(const char *pattern, const char *text)
{
    const char *after_star = NULL, *resume = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            resume = text;
        } else if (tolower((unsigned char)*pattern) == tolower((unsigned char)*text)) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

/* All that a pattern may call an operation. */
static struct strings names_of(const struct participant *participant)
{
    const char *name = short_name(participant->name), *file = strrchr(participant->location, '/');
    struct strings names = {0};
    APPEND(names, name);
    APPEND(names, text_copy(name, strcspn(name, "<")));
    APPEND(names, participant->name);
    APPEND(names, full_name(participant->name));
    APPEND(names, participant->location);
    APPEND(names, short_location(participant->location));
    APPEND(names, file ? file + 1 : participant->location);
    return names;
}

/* A pattern that the rule lacks fits anything. */
static bool fits(const struct ignore *rule, size_t pattern, struct strings names)
{
    for (size_t i = 0; pattern < rule->patterns.count && i < names.count; i++)
        if (matches(rule->patterns.items[pattern], names.items[i]))
            return true;
    return pattern >= rule->patterns.count;
}

bool is_ignored(struct ignores ignores, const struct finding *finding)
{
    if (ignores.count == 0)
        return false;
    const struct strings first = names_of(&finding->participants[0]);
    const struct strings last = names_of(&finding->participants[finding->participant_count - 1]);
    for (const struct ignore *rule = ignores.items; rule < ignores.items + ignores.count; rule++)
        if ((rule->kind == FINDING_KINDS || rule->kind == finding->kind) &&
            ((fits(rule, 0, first) && fits(rule, 1, last)) ||
             (fits(rule, 0, last) && fits(rule, 1, first)) ||
             (finding->kind == FINDING_HOST && fits(rule, 0, first) && fits(rule, 1, first))))
            return true;
    return false;
}
