#include "rewrite.h"

#include <stdlib.h>
#include <string.h>

/* The first use of something that the model lacks. */
struct lack {
    const struct token *where;
    const char *what;
};

static void note(struct lack *lack, const struct token *where, const char *what)
{
    if (!lack->where)
        *lack = (struct lack){where, what};
}

/* An empty template only stops the compiler from moving things, and any compiler takes it. */
static bool has_instructions(const struct token *statement)
{
    while (statement->kind == TOKEN_WORD)
        statement++;
    return is(statement, "(") && statement[1].kind == TOKEN_LITERAL &&
           (statement[1].length > 2 || statement[2].kind == TOKEN_LITERAL);
}

static void refuse_in_device_code(const struct token *token, bool host_too, struct lack *lack)
{
    if (is(token, "asm __asm __asm__") && has_instructions(token))
        note(lack, token, "inline PTX");
    if (host_too)
        return;
    if (is(token, "<") && is(token + 1, "<") && is(token + 2, "<"))
        note(lack, token, "launches from inside a kernel");
    if ((is(token, "malloc") && is(token + 1, "(") && !is(token - 1, ". ->")) ||
        (is(token, "new") && !is(token + 1, "(")))
        note(lack, token, "malloc or new inside a kernel");
}

/* Rewrites the statement that holds `word`, if it declares variables. Returns its last token. */
static struct token *rewrite_statement(struct token *word, const struct token *limit)
{
    struct token *first = word, *const end = find(word, limit, ";"), *before;

    while (first[-1].kind != TOKEN_END && !is(first - 1, "; { } :"))
        first--;
    if (!end || find(first, end, "constexpr"))
        return word;

    const struct token *name = declared_name(first, end, false, &before);

    if (!name || is(name + 1, "("))
        return word;
    rewrite_variables(first, end, true);
    return end;
}

static void rewrite_body(const struct declaration *function, struct lack *lack)
{
    const bool host_too = find(function->first, function->end, "__host__");
    const struct token *const end = function->end->partner;
    /* A host function's device code is its __device__ lambdas. */
    const struct token *device_until =
        find(function->first, function->end, "__device__ __global__") ? end : function->end;

    for (struct token *token = function->end + 1; token < end; token++) {
        if (is(token, "model_host_code")) {
            replace(token, "");
            token = skip(token + 1) - 1;
        } else if (token >= device_until) {
            const struct token *body = is(token, "__device__") ? find(token, end, "{") : NULL;

            device_until = body ? body->partner : device_until;
        } else if (is(token, "__shared__") || (is(token, "static") && !host_too)) {
            token = rewrite_statement(token, end);
        } else {
            refuse_in_device_code(token, host_too, lack);
        }
    }
}

static void rewrite_declaration(const struct declaration *declaration, void *lack)
{
    struct token *const first = declaration->first, *end = declaration->end;
    struct token *const global = declaration->parameters ? find(first, end, "__global__") : NULL;

    if (is(end, "{")) {
        if (global)
            rewrite_kernel(declaration);
        rewrite_body(declaration, lack);
    } else if (!declaration->parameters && !find(first, end, "constexpr typedef using operator") &&
               find(first, find(first, end, "=") ? find(first, end, "=") : end,
                    "__device__ __constant__ __shared__ __managed__")) {
        if (declaration->template_list)
            note(lack, first, "variable templates in device memory");
        rewrite_variables(first, end, false);
    }
    /* Any other __global__ stays, so that a kernel which was not understood does not compile. */
    if (global)
        replace(global, "");
}

/* Takes one of CUDA's words out of a token, and keeps whatever has been added around it. */
static void erase(struct token *token)
{
    if (!token->replacement) {
        replace(token, "");
        return;
    }

    const char *word = text_copy(token->text, (size_t)token->length);
    char *const found = strstr(token->replacement, word);

    if (found)
        memset(found, ' ', strlen(word));
}

static void erase_keywords(struct token *tokens, struct lack *lack)
{
    for (struct token *token = tokens + 1; token->kind != TOKEN_END; token++) {
        if (token->text[0] != '_')
            continue;
        /* With __restrict__, a host compiler could carry a value across a barrier. */
        if (is(token, "__host__ __device__ __constant__ __managed__ __restrict__ __restrict") ||
            (is(token, "__noinline__") && !is(token - 1, "( , :: [")))
            erase(token);
        else if (is(token, "__cluster_dims__"))
            note(lack, token, "clusters");
        else if (is(token, "__launch_bounds__") && is(token + 1, "(") && is(token[1].partner, ")"))
            for (struct token *part = token; part < skip(token + 1); part++)
                replace(part, "");
    }
}

bool rewrite(const char *text, FILE *out, FILE *errors)
{
    struct token *tokens = tokens_read(text);
    struct lack lack = {0};

    visit_declarations(tokens, rewrite_declaration, &lack);
    erase_keywords(tokens, &lack);
    rewrite_launches(tokens);
    if (lack.where)
        fprintf(errors, "%.*s:%d: the CPU model has no %s\n", lack.where->file_length,
                lack.where->file, lack.where->line, lack.what);
    else
        tokens_write(tokens, out);
    free(tokens);
    return !lack.where;
}
