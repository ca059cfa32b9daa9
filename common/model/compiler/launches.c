/* Both ends of a launch. launch_kernel.h says how they meet. */
#include "rewrite.h"

#include <string.h>

static bool is_name(const struct token *token)
{
    return token->kind == TOKEN_WORD && !is(token, "if else for while do switch return constexpr");
}

static bool three(const struct token *token, const char *word)
{
    return is(token, word) && is(token + 1, word) && is(token + 2, word);
}

/* The `<` that this `>` closes, or NULL. */
static struct token *opening_angle(struct token *at)
{
    for (int depth = 0; at->kind != TOKEN_END && !is(at, "; ( [ {"); at--) {
        if (is(at, ") ] }") && (at = at->partner)->kind == TOKEN_END)
            break;
        if (is(at, ">"))
            depth++;
        if (is(at, "<") && is_name(at - 1) && !is(at + 1, "<") && --depth == 0)
            return at;
    }
    return NULL;
}

/* The start of the name or postfix expression that ends at `last`, or NULL. */
static struct token *start_of_callee(struct token *last)
{
    for (struct token *at = last; at && at->kind != TOKEN_END; at--) {
        if (is(at, ")") && is(at + 1, "::") && at < last)
            return at + 1; /* as in `if (ready) ::kernel` */
        if (is(at, ">")) {
            at = opening_angle(at);
            if (!at)
                break;
        } else if (is(at, ") ]")) {
            at = at->partner;
            if (at->kind == TOKEN_END)
                break;
            if (is(at, "(") && !is_name(at - 1) && !is(at - 1, "] >"))
                return at;
        } else if (!is_name(at)) {
            return is(at + 1, "::") && at < last ? at + 1 : NULL;
        } else if (is(at - 1, ":: . ->")) {
            at--;
        } else if (is(at - 1, "template")) {
            at -= 1 + is(at - 2, ":: . ->");
        } else {
            return at;
        }
    }
    return NULL;
}

/* What is not a whole launch is left for the compiler to complain of. */
static void rewrite_launch(struct token *opening)
{
    struct token *const callee = start_of_callee(opening - 1), *closing = opening + 3;

    while (closing->kind != TOKEN_END && !is(closing, "; ) ] }") &&
           !(three(closing, ">") && is(closing + 3, "(")))
        closing = skip(closing);
    if (!callee || !is(closing, ">"))
        return;

    struct capture moved;
    FILE *out = capture_begin(&moved);

    fputs("), ", out);
    spell(out, callee, opening);
    for (struct token *token = callee; token < opening + 3; token++)
        replace(token, "");
    replace(callee, "(::model_chevrons(");
    replace(closing, capture_end(&moved));
    replace(closing + 1, "");
    replace(closing + 2, "");
    append(closing[3].partner, ")");
}

void rewrite_launches(struct token *tokens)
{
    for (struct token *token = tokens + 1; token->kind != TOKEN_END; token++)
        if (three(token, "<") && !is(token - 1, "operator <"))
            rewrite_launch(token);
}

/* Gives a name to each parameter of a function or template that has none. */
static void name_parameters(struct token *first, struct token *end, const char *kind)
{
    for (struct token *item = first; item < end; item = item_end(item, end) + 1) {
        struct token *before;

        if (!declared_name(item, item_end(item, end), false, &before))
            append(before, text_of(" model_unnamed_%s_%td ", kind, item - first));
    }
}

/* Prints the parameters' names, with commas, each between `open` and `close`. */
static void list_parameters(FILE *out, struct token *first, struct token *end, const char *kind,
                            const char *open, const char *close)
{
    for (struct token *item = first; item < end; item = item_end(item, end) + 1) {
        struct token *before;
        const struct token *name = declared_name(item, item_end(item, end), false, &before);

        fprintf(out, "%s%s", item > first ? ", " : "", open);
        if (name)
            spell(out, name, name + 1);
        else
            fprintf(out, "model_unnamed_%s_%td", kind, item - first);
        fprintf(out, "%s%s", close, is(name ? name - 1 : before, "...") ? "..." : "");
    }
}

static void spell_scope(FILE *out, const struct scope *scope)
{
    if (scope->outer)
        spell_scope(out, scope->outer);
    if (scope->name && scope->name == scope->name_end)
        return;
    if (scope->name)
        spell(out, scope->name, scope->name_end);
    if (scope->name || !scope->outer)
        fputs("::", out);
}

/* Prints an expression that means this very kernel, from inside its body. */
static void spell_kernel(FILE *out, const struct declaration *kernel, const struct token *name)
{
    struct token *const list = kernel->template_list;

    /* A parameter may have the kernel's name. */
    for (const struct token *token = kernel->parameters; token < kernel->end; token++)
        if (token->length == name->length &&
            memcmp(token->text, name->text, (size_t)name->length) == 0) {
            spell_scope(out, kernel->scope);
            break;
        }
    spell(out, name, kernel->parameters);
    if (!list || is(list + 1, ">"))
        return;
    name_parameters(list + 1, skip_nested(list) - 1, "type");
    fputc('<', out);
    list_parameters(out, list + 1, skip_nested(list) - 1, "type", "", "");
    fputc('>', out);
}

void rewrite_kernel(const struct declaration *kernel)
{
    struct token *const first = kernel->parameters + 1, *end = kernel->parameters->partner;
    struct token *name = kernel->parameters - 1;
    const struct token *bounds = find(kernel->first, kernel->end, "__launch_bounds__");

    if (is(name, ">") && opening_angle(name))
        name = opening_angle(name) - 1;
    if (first + 1 == end && is(first, "void"))
        end = first;
    name_parameters(first, end, "value");

    struct capture prologue;
    FILE *out = capture_begin(&prologue);

    fputs(" using model_own_type = void(", out);
    list_parameters(out, first, end, "value", "decltype(", ")");
    fputs("); struct model_own_kernel { static ::model_kernel describe() { model_own_type *const "
          "model_own_address = ",
          out);
    spell_kernel(out, kernel, name);
    fprintf(out, "; return ::model_describe(model_own_address, \"%.*s\"", name->length, name->text);
    if (bounds && is(bounds + 1, "(")) {
        fputs(", ", out);
        spell(out, bounds + 2, bounds[1].partner);
    }
    fputs("); } }; if (::model_on_host) return ::model_launch_self<model_own_kernel>(", out);
    list_parameters(out, first, end, "value", "", "");
    fputs(");", out);
    append(kernel->end, capture_end(&prologue));
}
