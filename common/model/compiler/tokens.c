#include "tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool in_word(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c == '\\' || (unsigned char)c > 127;
}

static const char *past(const char *at, const char *closing)
{
    const char *found = strstr(at, closing);

    return found ? found + strlen(closing) : at + strlen(at);
}

static const char *past_quoted(const char *at)
{
    const char quote = *at++;

    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *past_raw_string(const char *quote)
{
    char closing[20];
    const int length = (int)strcspn(quote + 1, "(\n");

    if (length > 16)
        return past_quoted(quote);
    snprintf(closing, sizeof closing, ")%.*s\"", length, quote + 1);
    return past(quote + 1, closing);
}

/* `<` and `>` stay single, since only their neighbours tell a launch from a shift or a template. */
static void read_token(struct token *token, const char *at)
{
    const char *end = at + 1;

    token->text = at;
    token->kind = TOKEN_LITERAL;
    if (isdigit((unsigned char)*at)) {
        while (in_word(*end) || *end == '.' || (*end == '\'' && in_word(end[1])))
            end++;
    } else if (*at == '"' || *at == '\'') {
        end = past_quoted(at);
    } else if (in_word(*at)) {
        while (in_word(*end))
            end++;
        token->length = (int)(end - at);
        if (*end == '"' && is(token, "R LR uR UR u8R"))
            end = past_raw_string(end);
        else
            token->kind = TOKEN_WORD;
    } else {
        token->kind = TOKEN_PUNCTUATION;
        token->length = at[1] ? 2 : 1;
        end = strncmp(at, "...", 3) == 0       ? at + 3
              : is(token, ":: -> <= >= == !=") ? at + token->length
                                               : end;
    }
    token->length = (int)(end - at);
}

/* Takes the source location from a line marker, and passes over any other directive. */
static const char *read_directive(struct token *location, const char *at)
{
    char *end;
    const long line = at[1] == ' ' && isdigit((unsigned char)at[2]) ? strtol(at + 2, &end, 10) : -1;

    if (line >= 0 && line < 1 << 30 && end[0] == ' ' && end[1] == '"') {
        location->line = (int)line - 1;
        location->file = end + 2;
        location->file_length = (int)(past_quoted(end + 1) - location->file);
        location->file_length -= location->file_length > 0;
    }
    return at + strcspn(at, "\n");
}

static void pair_brackets(struct token *tokens)
{
    struct token *open = tokens, *token = tokens + 1;

    /* Until it is closed, an opening bracket points at the one around it. */
    for (; token->kind != TOKEN_END; token++) {
        if (is(token, "( [ {")) {
            token->partner = open;
            open = token;
        } else if (is(token, ") ] }")) {
            token->partner = open;
            if (open != tokens) {
                open = open->partner;
                token->partner->partner = token;
            }
        }
    }
    while (open != tokens) {
        struct token *outer = open->partner;

        open->partner = token;
        open = outer;
    }
}

struct token *tokens_read(const char *text)
{
    size_t count = 1, capacity = 1024;
    struct token *tokens = reallocate(NULL, capacity * sizeof *tokens);
    struct token location = {.text = text, .file = "", .line = 1};
    const char *at = text;

    tokens[0] = location;
    while (*at) {
        const char *from = at;

        if (count + 1 == capacity)
            tokens = reallocate(tokens, (capacity *= 2) * sizeof *tokens);
        if (*at == '#' && (at == text || at[-1] == '\n')) {
            at = read_directive(&location, at);
        } else if (isspace((unsigned char)*at)) {
            at++;
        } else {
            tokens[count] = location;
            read_token(&tokens[count], at);
            at += tokens[count++].length;
        }
        for (; from < at; from++)
            location.line += *from == '\n';
    }
    location.text = at;
    tokens[count] = location;
    pair_brackets(tokens);
    return tokens;
}

void tokens_write(const struct token *tokens, FILE *out)
{
    const char *at = tokens->text;

    do {
        if (!(++tokens)->replacement && tokens->kind != TOKEN_END)
            continue;
        fwrite(at, 1, (size_t)(tokens->text - at), out);
        /* The padding keeps the columns in the compiler's messages. */
        fprintf(out, "%-*s", tokens->length, tokens->replacement ? tokens->replacement : "");
        at = tokens->text + tokens->length;
    } while (tokens->kind != TOKEN_END);
}

bool is(const struct token *token, const char *words)
{
    if (token->kind == TOKEN_END)
        return false;
    for (const char *word = words; (word = strchr(word, token->text[0])); word++)
        if ((word == words || word[-1] == ' ') &&
            strncmp(word, token->text, (size_t)token->length) == 0 &&
            (word[token->length] == ' ' || !word[token->length]))
            return true;
    return false;
}

struct token *skip(struct token *token)
{
    if (token->partner && token->partner > token)
        token = token->partner;
    return token + (token->kind != TOKEN_END);
}

struct token *find(struct token *first, const struct token *end, const char *words)
{
    for (; first < end && first->kind != TOKEN_END; first = skip(first))
        if (is(first, words))
            return first;
    return NULL;
}

static const char *spelling(const struct token *token)
{
    return token->replacement ? token->replacement : text_copy(token->text, (size_t)token->length);
}

void spell(FILE *out, const struct token *first, const struct token *end)
{
    for (const struct token *token = first; token < end; token++) {
        if (token > first && token[-1].text + token[-1].length < token->text)
            fputc(' ', out);
        fputs(spelling(token), out);
    }
}

void replace(struct token *token, const char *text)
{
    token->replacement = text_of("%s", text);
}

void append(struct token *token, const char *text)
{
    token->replacement = text_of("%s%s", spelling(token), text);
}

void prepend(struct token *token, const char *text)
{
    token->replacement = text_of("%s%s", text, spelling(token));
}
