/* Preprocessed C++ as a list of tokens, which can be edited and printed with its lines intact. */
#ifndef WRONGROWS_MODEL_TOKENS_H
#define WRONGROWS_MODEL_TOKENS_H

#include "base/text.h"

enum token_kind { TOKEN_END, TOKEN_WORD, TOKEN_LITERAL, TOKEN_PUNCTUATION };

struct token {
    enum token_kind kind;
    const char *text;
    int length;
    const char *file; /* as its line marker spells it, up to a quote */
    int file_length, line;
    struct token *partner; /* a bracket's other half; an unmatched one has the nearest end */
    char *replacement;     /* or NULL */
};

/* Each list starts and ends with a TOKEN_END, so every real token has two neighbours. Release it
 * with free(). */
struct token *tokens_read(const char *text);
void tokens_write(const struct token *tokens, FILE *out);

/* Whether the token is one of the words, which spaces separate. */
bool is(const struct token *token, const char *words);
/* The token after this one, or after the group that it opens. It stays at the end. */
struct token *skip(struct token *token);
/* The first of the words in [first, end), outside brackets, or NULL. */
struct token *find(struct token *first, const struct token *end, const char *words);

/* These edit how a token is printed. The text must hold no line break. */
void replace(struct token *token, const char *text);
void append(struct token *token, const char *text);
void prepend(struct token *token, const char *text);
/* Prints [first, end) as it now reads, on one line. */
void spell(FILE *out, const struct token *first, const struct token *end);

#endif
