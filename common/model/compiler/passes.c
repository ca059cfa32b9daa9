/*
 * nvcc reads a file twice: for the device with __CUDA_ARCH__ defined, and for the host without it.
 * The model compiles once, so it takes each function's body from the pass that would run it.
 */
#include "rewrite.h"

#include <stdlib.h>
#include <string.h>

struct merge {
    struct token *host; /* how far the host pass's bodies have been used */
    const char *copied; /* how far the device pass's text has been written */
    FILE *out;
};

static bool same_text(const struct token *a, const struct token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

static bool same_location(const struct token *a, const struct token *b)
{
    return a->line == b->line && a->file_length == b->file_length &&
           memcmp(a->file, b->file, (size_t)a->file_length) == 0;
}

static bool same_group(const struct token *a, const struct token *b)
{
    const ptrdiff_t count = a->partner - a;

    if (b->partner - b != count)
        return false;
    for (ptrdiff_t i = 0; i < count; i++)
        if (!same_text(a + i, b + i))
            return false;
    return true;
}

/* The same body in the host pass. A macro can put several on a line, so the heads must match. */
static struct token *counterpart(const struct declaration *function, struct token *from)
{
    const struct token *name = function->parameters - 1;
    const ptrdiff_t head = function->end - name;

    for (struct token *token = from; token->kind != TOKEN_END; token++)
        if (same_location(token, function->end) && is(token, "{") && token - from >= head &&
            same_text(token - head, name))
            return token;
    return NULL;
}

static bool holds_device_code(const struct token *body)
{
    for (const struct token *token = body; token < body->partner; token++)
        if (is(token, "__device__"))
            return true;
    return false;
}

static void mark_line(FILE *out, const struct token *token)
{
    fprintf(out, "\n# %d \"%.*s\"\n", token->line, token->file_length, token->file);
}

static void write_body(FILE *out, const struct token *body)
{
    mark_line(out, body);
    fwrite(body->text, 1, (size_t)(body->partner->text + body->partner->length - body->text), out);
}

static void merge_function(const struct declaration *function, void *data)
{
    struct merge *merge = data;
    struct token *const first = function->first, *body = function->end;
    const bool on_device = find(first, body, "__device__ __global__");

    if (!is(body, "{") || (on_device && !find(first, body, "__host__")))
        return;

    struct token *const host = counterpart(function, merge->host);

    if (!host)
        return;
    merge->host = host->partner;
    if (same_group(body, host) || holds_device_code(body))
        return;
    fwrite(merge->copied, 1, (size_t)(body->text - merge->copied), merge->out);
    merge->copied = body->partner->text + body->partner->length;
    if (on_device)
        fputs("{ if (::model_in_host_code()) model_host_code", merge->out);
    write_body(merge->out, host);
    if (on_device) {
        fputs(" else", merge->out);
        write_body(merge->out, body);
        fputc('}', merge->out);
    }
    mark_line(merge->out, body->partner);
}

char *merge_passes(const char *device, const char *host)
{
    struct token *device_tokens = tokens_read(device), *host_tokens = tokens_read(host);
    struct capture merged;
    struct merge merge = {host_tokens + 1, device, capture_begin(&merged)};

    visit_declarations(device_tokens, merge_function, &merge);
    fputs(merge.copied, merge.out);
    free(device_tokens);
    free(host_tokens);
    return capture_end(&merged);
}
