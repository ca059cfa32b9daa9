#include "next_steps.h"

#include "system/files.h"

static const char *invocation = "wrongrows";

void remember_invocation(const char *argv0)
{
    invocation = argv0;
}

const char *own_command(const char *arguments)
{
    const char *name = find_program("wrongrows") ? "wrongrows" : shell_quoted(invocation);
    return printable(joined(name, " ", arguments));
}

void add_next_step(struct next_steps *steps, const char *arguments, const char *purpose)
{
    APPEND(steps->commands, own_command(arguments));
    APPEND(steps->purposes, purpose);
}

/* A command is never wrapped, and its purpose is a comment, so that the line can be pasted. */
void page_next_steps(struct page *page, struct next_steps steps)
{
    size_t width = 0;
    for (size_t i = 0; i < steps.commands.count; i++)
        if (text_width(steps.commands.items[i]) > width)
            width = text_width(steps.commands.items[i]);
    page_paragraph(page, HEADING, "Next:");
    for (size_t i = 0; i < steps.commands.count; i++) {
        const char *command = steps.commands.items[i];
        fprintf(page->out, "  %s%*s  # %s\n", command, (int)(width - text_width(command)), "",
                steps.purposes.items[i]);
    }
}
