#include "spelling.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_NAME = 64, SHORTEST_PART = 3, MOST_GUESSES = 3 };
#define NOT_NEAR SIZE_MAX

/* In lower case, with "-" for "_", and without the dashes that start an option. */
static const char *folded(const char *name)
{
    char *text = text_of("%s", name + strspn(name, "-"));
    for (char *at = text; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    return text;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/*
 * The fewest edits that turn `a` into `b`. An edit adds, drops or changes a letter, or swaps two
 * neighbours. edits[i][j] is the answer for the first i letters of `a` and the first j of `b`.
 */
static size_t edits_between(const char *a, const char *b)
{
    size_t edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    const size_t a_length = strlen(a), b_length = strlen(b);
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            const size_t changed = edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            const size_t added_or_dropped = smaller(edits[i][j - 1], edits[i - 1][j]) + 1;
            edits[i][j] = smaller(changed, added_or_dropped);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = smaller(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a_length][b_length];
}

/* One letter in three may be wrong. A part of a name, such as "gather", ranks after those. */
static size_t distance(const char *typed, const char *name)
{
    const size_t length = strlen(typed);
    if (length > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return NOT_NEAR;
    const size_t allowed = (length + 1) / 3, edits = edits_between(typed, name);
    if (edits <= allowed)
        return edits;
    return length >= SHORTEST_PART && strstr(name, typed) ? allowed + 1 : NOT_NEAR;
}

const char *did_you_mean(const char *typed, struct strings names)
{
    struct strings nearest = {0};
    size_t least = NOT_NEAR;
    for (size_t i = 0; i < names.count; i++) {
        const size_t each = distance(folded(typed), folded(names.items[i]));
        if (each < least) {
            least = each;
            nearest.count = 0;
        }
        if (each == least && each != NOT_NEAR)
            add_once(&nearest, names.items[i]);
    }
    if (nearest.count == 0 || nearest.count > MOST_GUESSES)
        return "";
    const char *last = nearest.items[--nearest.count];
    return text_of(" Did you mean %s?", joined(join(nearest, ", "), " or ", last));
}
