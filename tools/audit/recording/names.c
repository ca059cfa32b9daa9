#include "names.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* From the C++ runtime, whose header C cannot read. */
char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

enum { SHORT_ARGUMENTS = 32, MAX_DEPTH = 32 };

/* Words that mark a type as an operation, and words that say nothing of which one it is. */
#define CALLABLE_WORDS "functor", "func", "function", "fn", "op", "ops"
static const char *const callable_words[] = {CALLABLE_WORDS, NULL};
static const char *const filler_words[] = {CALLABLE_WORDS, "kernel",  "cuda", "gpu", "impl",
                                           "launch",       "wrapper", "t",    NULL};

const char *full_name(const char *symbol)
{
    int status;
    /* Without that prefix, a kernel called "f" would be read as the type float. */
    char *demangled = strncmp(symbol, "_Z", 2) ? NULL : __cxa_demangle(symbol, NULL, NULL, &status);
    const char *name = demangled ? text_of("%s", demangled) : symbol;
    free(demangled);
    return name;
}

/* Past the bracketed group that starts at `at`, or else past that one character. */
static const char *past(const char *at)
{
    int round = 0, others = 0; /* inside round brackets, < and > may be comparisons */
    do {
        round += (*at == '(') - (*at == ')');
        if (round == 0)
            others +=
                (*at == '<' || *at == '{' || *at == '[') - (*at == '>' || *at == '}' || *at == ']');
    } while (*++at && (round > 0 || others > 0));
    return at;
}

/* The pieces between separators that are outside all brackets. */
static struct strings pieces_of(const char *text, const char *separator)
{
    struct strings pieces = {0};
    for (const char *at = text; *text;) {
        if (*at && strncmp(at, separator, strlen(separator)) != 0) {
            at = past(at);
            continue;
        }
        APPEND(pieces, text_copy(text, at - text));
        text = at += *at ? strlen(separator) : 0;
    }
    return pieces;
}

static const char *last_of(struct strings list)
{
    return list.count ? list.items[list.count - 1] : "";
}

/* What the first group that opens with `bracket` holds, or "". */
static const char *inside(const char *text, char bracket)
{
    while (*text && *text != bracket)
        text = past(text);
    const ptrdiff_t length = *text ? past(text) - text : 0;
    return length > 2 ? text_copy(text + 1, length - 2) : "";
}

static const char *identifier_of(const char *text)
{
    return text_copy(text, strcspn(text, "<([{"));
}

/* "f<int>(float)" of "void a::f<int>(float)". */
static const char *unqualified(const char *function)
{
    return last_of(pieces_of(last_of(pieces_of(function, "::")), " "));
}

static const char *without_namespaces(const char *text)
{
    static const char anonymous[] = "(anonymous namespace)::";
    char *kept = allocate(strlen(text) + 1, 1), *end = kept;
    while (*text) {
        size_t word = 0;
        while (isalnum((unsigned char)text[word]) || text[word] == '_')
            word++;
        if (strncmp(text, anonymous, strlen(anonymous)) == 0) {
            text += strlen(anonymous);
        } else if (word && strncmp(text + word, "::", 2) == 0) {
            text += word + 2;
        } else if (strncmp(text, " >", 2) == 0 || same(text, " ")) {
            text++;
        } else {
            end = stpncpy(end, text, word ? word : 1);
            text += word ? word : 1;
        }
    }
    return kept;
}

/* The length of the first word of a name in snake_case or CamelCase. */
static size_t word_length(const char *name)
{
    size_t length = 1;
    for (; name[length] && name[length] != '_' && name[0] != '_'; length++)
        if (isupper((unsigned char)name[length]) &&
            (!isupper((unsigned char)name[length - 1]) || islower((unsigned char)name[length + 1])))
            break;
    return length;
}

/* `name` without the listed words. */
static const char *without_words(const char *name, const char *const *words)
{
    char *kept = allocate(strlen(name) + 1, 1), *end = kept;
    for (size_t length; *name; name += length) {
        length = word_length(name);
        bool dropped = *name == '_' && (end == kept || end[-1] == '_');
        for (const char *const *word = words; *word; word++)
            dropped |= strlen(*word) == length && strncasecmp(name, *word, length) == 0;
        if (!dropped)
            end = stpncpy(end, name, length);
    }
    if (end > kept && end[-1] == '_')
        end[-1] = '\0';
    return kept;
}

static bool is_callable(const char *name)
{
    return !same(without_words(name, callable_words), without_words(name, (const char *[]){NULL}));
}

/* The class itself, or else the function or class that a lambda was written in. */
static const char *owner_of(const char *type, bool *lambda)
{
    const struct strings scopes = pieces_of(type, "::");
    const char *owner = "";
    *lambda = false;
    for (size_t i = 0; i < scopes.count && !*lambda; i++) {
        *lambda = scopes.items[i][0] == '{' || strncmp(scopes.items[i], "operator()", 10) == 0;
        owner = *lambda ? owner : scopes.items[i];
    }
    return owner;
}

/*
 * The innermost operation that these template arguments name, or "". An operation is a functor or
 * a lambda's owner. A functor is taken to apply a template of one argument that follows it, such
 * as std::plus<float>.
 */
static const char *operation_among(const char *arguments, int depth)
{
    const struct strings types = pieces_of(depth < MAX_DEPTH ? arguments : "", ", ");
    for (size_t i = 0; i < types.count; i++) {
        bool lambda;
        const char *owner = owner_of(types.items[i], &lambda);
        const char *inner = operation_among(inside(owner, '<'), depth + 1);
        if (*inner)
            return inner;
        if (!lambda && !is_callable(identifier_of(owner)))
            continue;
        const char *next =
            !lambda && i + 1 < types.count ? owner_of(types.items[i + 1], &lambda) : "";
        if (pieces_of(inside(next, '<'), ", ").count == 1)
            owner = next;
        const char *name = without_words(identifier_of(owner), filler_words);
        if (*name)
            return name;
    }
    return "";
}

/* The first of these template arguments that is a class of the program's own, or "". */
static const char *class_among(const char *arguments)
{
    const struct strings types = pieces_of(arguments, ", ");
    for (size_t i = 0; i < types.count; i++) {
        const char *name = identifier_of(last_of(pieces_of(types.items[i], "::")));
        const bool built_in =
            strchr(name, ' ') ||
            is_one_of(name, "true false void bool char short int long float double");
        if (isalpha((unsigned char)*name) && !built_in && strncmp(types.items[i], "std::", 5) != 0)
            return name;
    }
    return "";
}

/* The demangler refuses very long symbols. Their function is the last of the leading names. */
static const char *leading_name(const char *symbol)
{
    const char *name = symbol, *at = symbol + 2 + strspn(symbol + 2, "NL");
    while (isdigit((unsigned char)*at)) {
        char *start;
        const size_t length = strtoul(at, &start, 10);
        if (length == 0 || length > strlen(start))
            break;
        name = text_copy(start, length);
        at = start + length;
        if (symbol[2] != 'N')
            break;
    }
    return name;
}

const char *short_name(const char *symbol)
{
    const char *full = full_name(symbol);
    if (full == symbol)
        return strncmp(symbol, "_Z", 2) ? symbol : leading_name(symbol);
    const char *function = unqualified(full), *name = identifier_of(function);
    const char *arguments = inside(function, '<'), *shown = without_namespaces(arguments);
    if (!*name || !*arguments)
        return *name ? name : full;
    if (strlen(shown) > SHORT_ARGUMENTS || strchr(shown, '{'))
        shown = operation_among(arguments, 0);
    if (!*shown)
        shown = class_among(arguments);
    return *shown ? text_of("%s<%s>", name, shown) : name;
}

struct strings parameter_types(const char *symbol)
{
    const char *full = full_name(symbol);
    return pieces_of(full == symbol ? "" : inside(unqualified(full), '('), ", ");
}

const char *short_location(const char *location)
{
    char folder[PATH_MAX];
    const size_t length = getcwd(folder, sizeof folder) ? strlen(folder) : 0;
    const bool under =
        length > 1 && strncmp(location, folder, length) == 0 && location[length] == '/';
    return under ? location + length + 1 : location;
}
