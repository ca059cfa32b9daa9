/* Variables in shared, constant and device memory become static ones that the model is told of. */
#include "rewrite.h"

/* Every `extern __shared__` array is another name for the one buffer. */
static void rewrite_dynamic(struct token *first, struct token *end, bool in_function)
{
    /* A function's own `extern` would clash with another function's, and a reference does not. */
    if (in_function)
        replace(find(first, end, "extern"), "");
    for (struct token *item = first; item < end; item = item_end(item, end) + 1) {
        struct token *const stop = item_end(item, end), *before;
        struct token *name = declared_name(item, stop, item > first, &before);

        if (name && in_function) {
            prepend(name, "(&");
            append(name, ")");
            prepend(stop, " = ::model_dynamic_array()");
        } else if (name) {
            struct token *after = name + 1;

            while (is(after, "["))
                after = skip(after);
            prepend(after, " __asm__(\"model_dynamic_shared\") ");
        }
    }
}

void rewrite_variables(struct token *first, struct token *end, bool in_function)
{
    struct token *const shared = find(first, end, "__shared__");
    const char *space = shared ? "shared" : find(first, end, "__managed__") ? "managed" : "device";

    /* Any other __shared__ stays, so that a variable which was not understood does not compile. */
    if (shared)
        replace(shared, "");
    if (find(first, end, "extern") && !find(first, end, "=")) {
        if (shared)
            rewrite_dynamic(first, end, in_function);
        return;
    }
    if (shared && !find(first, end, "static")) {
        struct token *type = first;

        /* C++ wants its attributes in front. */
        while (is(type, "__shared__ __device__ alignas ( ["))
            type = skip(type);
        prepend(type, "static ");
    }

    for (struct token *item = first; item < end; item = item_end(item, end) + 1) {
        struct token *before;
        const struct token *token = declared_name(item, item_end(item, end), item > first, &before);

        if (!token)
            continue;

        const char *name = text_copy(token->text, (size_t)token->length);

        if (!in_function)
            append(end, text_of(" [[maybe_unused]] static const bool model_knows_%s =", name));
        append(end, text_of(" ::model_%s_variable(__builtin_addressof(%s), sizeof %s, \"%s\");",
                            space, name, name, name));
    }
}
