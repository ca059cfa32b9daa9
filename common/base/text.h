/* Strings and lists of strings. Whatever is returned lives in the arena. */
#ifndef WRONGROWS_TEXT_H
#define WRONGROWS_TEXT_H

#include "arena.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

struct strings {
    const char **items;
    size_t count;
};

/* A list of the arguments, which can grow. */
#define STRINGS(...) strings_of((const char *const[]){__VA_ARGS__, NULL})
struct strings strings_of(const char *const items[]);

char *text_of(const char *format, ...) PRINTF_LIKE(1);
char *text_of_list(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
char *text_copy(const char *text, size_t length);
bool same(const char *a, const char *b);

/* True if all of `text` is a decimal number from min to max. Only then is *value set. */
bool parse_number(const char *text, long min, long max, long *value);

/* "1 case", "2 cases". */
const char *counted(long count, const char *noun);

/* `a` and `b` with the separator between them, or just one of them if the other is empty. */
const char *joined(const char *a, const char *separator, const char *b);

/* The pieces between separators, empty ones too, but for an empty last one. */
struct strings split(const char *text, char separator);
const char *join(struct strings list, const char *separator);

/* The index of `text` in the list, or the list's count if it is not there. */
size_t index_of(struct strings list, const char *text);
bool contains(struct strings list, const char *text);

/* Appends `text` unless it is there already, and returns its index. */
size_t add_once(struct strings *list, const char *text);
void extend(struct strings *list, struct strings more);

/* Whether `word` is one of the space-separated `words`. */
bool is_one_of(const char *word, const char *words);

/* The space-separated `words` that are not among `others`. */
const char *words_not_in(const char *words, const char *others);

/* `text` on one line, with nothing that a terminal would obey and no broken characters. */
const char *printable(const char *text);

/* Printable `text` that Markdown shows as it is, in a sentence or a table's cell. */
const char *markdown_escaped(const char *text);

/* `text` as one word of a shell command. */
const char *shell_quoted(const char *text);

/* The columns that printable `text` takes on a terminal. */
size_t text_width(const char *text);

/* Printable `text` in lines of at most `width` columns, broken at spaces where possible. */
struct strings wrap(const char *text, size_t width);

/* Collects what is printed to `file`, between capture_begin and capture_end. */
struct capture {
    FILE *file;
    char *text;
    size_t size;
};

FILE *capture_begin(struct capture *capture);
char *capture_end(struct capture *capture);

#endif
