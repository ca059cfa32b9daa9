#include "page.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { GAP = 2, INDENT = 2, NARROWEST = 16, NARROWEST_FIRST = 26 };

struct page page_on(FILE *out, bool markdown)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    const bool refused = (no_colour && *no_colour) || (terminal && same(terminal, "dumb"));
    return (struct page){
        .out = out, .markdown = markdown, .colour = !refused && isatty(fileno(out))};
}

static void begin_block(struct page *page, bool is_item)
{
    if (page->started && !(is_item && page->in_list))
        fputc('\n', page->out);
    page->started = true;
    page->in_list = is_item;
}

static const char *styled(const struct page *page, enum style style, const char *text)
{
    static const int codes[] = {[HEADING] = 1, [GOOD] = 32, [DOUBTFUL] = 33, [BAD] = 31};
    if (page->markdown)
        return text_of(style == HEADING && *text ? "**%s**" : "%s", markdown_escaped(text));
    return page->colour && style != PLAIN ? text_of("\033[%dm%s\033[0m", codes[style], text) : text;
}

static void print_wrapped(struct page *page, enum style style, const char *prefix, const char *text)
{
    const struct strings lines = wrap(printable(text), PAGE_WIDTH - strlen(prefix));
    for (size_t i = 0; i < lines.count; i++)
        fprintf(page->out, "%*s%s\n", (int)strlen(prefix), i ? "" : prefix,
                styled(page, style, lines.items[i]));
}

static void print_prose(struct page *page, enum style style, const char *prefix, const char *text)
{
    if (!page->markdown) {
        print_wrapped(page, style, prefix, text);
        return;
    }
    /* At the start of a line, spaces would open a code block, and "-", "+" or "1." a list. */
    text = styled(page, style, text + strspn(text, " \t\r\n"));
    const int digits = (int)strspn(text, "0123456789");
    const bool marker = text[digits] && strchr(digits ? ".)" : "-+", text[digits]);
    fprintf(page->out, "%s%.*s%s%s\n", prefix, digits, text, marker ? "\\" : "", text + digits);
}

void page_paragraph(struct page *page, enum style style, const char *text)
{
    if (!*text)
        return;
    begin_block(page, false);
    print_prose(page, style, "", text);
}

void page_item(struct page *page, const char *text)
{
    if (!*text)
        return;
    begin_block(page, true);
    print_prose(page, PLAIN, "- ", text);
}

void page_items(struct page *page, struct strings items)
{
    for (size_t i = 0; i < items.count; i++)
        page_item(page, items.items[i]);
}

void page_verbatim(struct page *page, struct strings lines)
{
    if (page->markdown)
        begin_block(page, false);
    for (size_t i = 0; i < lines.count; i++) {
        /* An indented block, unlike a fenced one, cannot be closed by what it holds. */
        if (page->markdown)
            fprintf(page->out, "    %s\n", printable(lines.items[i]));
        else
            print_wrapped(page, PLAIN, "  ", lines.items[i]);
    }
}

void page_verbatim_paths(struct page *page, struct strings lines)
{
    if (page->markdown) {
        page_verbatim(page, lines);
        return;
    }
    for (size_t i = 0; i < lines.count; i++) {
        if (strpbrk(lines.items[i], "/|"))
            fprintf(page->out, "  %s\n", printable(lines.items[i]));
        else
            print_wrapped(page, PLAIN, "  ", lines.items[i]);
    }
}

void page_section(struct page *page, const char *title)
{
    fprintf(page->out, "\n## %s\n", title);
    page->in_list = false;
}

void page_command(struct page *page, struct strings words)
{
    begin_block(page, false);
    const char *line = "";
    for (size_t i = 0; i < words.count; i++) {
        const char *word = printable(words.items[i]), *longer = joined(line, " ", word);
        const bool fits = !*line || text_width(longer) + strlen("     \\") <= PAGE_WIDTH;
        if (!fits)
            fprintf(page->out, "    %s \\\n", line);
        line = fits ? longer : word;
    }
    fprintf(page->out, "    %s\n", line);
}

struct grid grid_with(const char *headings)
{
    const struct strings names = split(headings, '|');
    struct grid grid = {0};
    APPEND(grid, (struct grid_row){0});
    for (size_t i = 0; i < names.count; i++)
        grid_cell(&grid, PLAIN, names.items[i]);
    return grid;
}

void grid_row(struct grid *grid, enum style style, const char *text)
{
    APPEND(*grid, (struct grid_row){0});
    grid_cell(grid, style, text);
}

void grid_cell(struct grid *grid, enum style style, const char *text)
{
    const struct cell cell = {printable(text), style};
    APPEND(grid->items[grid->count - 1], cell);
}

static struct cell cell_at(const struct grid *grid, size_t row, size_t column)
{
    const struct grid_row *cells = &grid->items[row];
    return column < cells->count ? cells->items[column] : (struct cell){"", PLAIN};
}

static void print_markdown_grid(struct page *page, const struct grid *grid)
{
    const size_t columns = grid->items[0].count;
    begin_block(page, false);
    for (size_t row = 0; row < grid->count; row++) {
        for (size_t column = 0; column < columns; column++) {
            const struct cell cell = cell_at(grid, row, column);
            fprintf(page->out, "| %s ", styled(page, cell.style, cell.text));
        }
        fputs("|\n", page->out);
        for (size_t column = 0; row == 0 && column < columns; column++)
            fputs(column + 1 < columns ? "|---" : "|---|\n", page->out);
    }
}

/* A column as it is laid out in text. */
struct track {
    size_t column;
    size_t width;      /* what it gets */
    size_t body_width; /* what it needs for no cell but the heading to wrap */
    size_t least;      /* what it may be squeezed to */
};

struct panel {
    struct track *items;
    size_t count;
};

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static size_t indent_of(const struct grid *grid, size_t row, size_t column)
{
    const bool grouped = grid->count > 1 && cell_at(grid, 1, 0).style == HEADING;
    return grouped && row && !column && cell_at(grid, row, 0).style != HEADING ? INDENT : 0;
}

static struct track measure(const struct grid *grid, size_t column)
{
    const size_t floor = column ? NARROWEST : NARROWEST_FIRST;
    size_t body = 1;
    for (size_t row = 1; row < grid->count; row++)
        body = larger(body,
                      indent_of(grid, row, column) + text_width(cell_at(grid, row, column).text));
    const size_t width = larger(body, text_width(cell_at(grid, 0, column).text));
    const size_t least = width < floor ? width : floor;
    return (struct track){column, width, larger(body, least), least};
}

/* Narrows the widest track that can give: in its heading alone, or else in its body too. */
static bool narrow(struct panel panel, bool body_too)
{
    struct track *widest = NULL;
    for (struct track *track = panel.items; track < panel.items + panel.count; track++)
        if (track->width > (body_too ? track->least : track->body_width) &&
            (!widest || track->width > widest->width))
            widest = track;
    if (widest)
        widest->width--;
    return widest != NULL;
}

/* The first column, and as many as fit of those from `next` on. */
static struct panel fit_panel(const struct grid *grid, size_t next)
{
    struct panel panel = {0};
    APPEND(panel, measure(grid, 0));
    size_t width = panel.items[0].width, least = panel.items[0].least;
    for (; next < grid->items[0].count; next++) {
        const struct track track = measure(grid, next);
        least += GAP + track.least;
        if (least > PAGE_WIDTH)
            break;
        width += GAP + track.width;
        APPEND(panel, track);
    }
    while (width > PAGE_WIDTH && (narrow(panel, false) || narrow(panel, true)))
        width--;
    return panel;
}

static void print_row(struct page *page, const struct grid *grid, size_t row, struct panel panel)
{
    struct strings *cells = allocate(panel.count, sizeof *cells);
    size_t height = 1;
    for (size_t i = 0; i < panel.count; i++) {
        cells[i] = wrap(cell_at(grid, row, panel.items[i].column).text,
                        panel.items[i].width - indent_of(grid, row, i));
        height = larger(height, cells[i].count);
    }
    for (size_t line = 0; line < height; line++) {
        size_t start = 0, printed = 0;
        for (size_t i = 0; i < panel.count; start += panel.items[i++].width + GAP) {
            if (line >= cells[i].count)
                continue;
            const char *text = cells[i].items[line];
            const size_t left = start + indent_of(grid, row, i);
            fprintf(page->out, "%*s%s", (int)(left - printed), "",
                    styled(page, cell_at(grid, row, panel.items[i].column).style, text));
            printed = left + text_width(text);
        }
        fputc('\n', page->out);
    }
}

static void print_rule(struct page *page, struct panel panel)
{
    for (size_t i = 0; i < panel.count; i++) {
        for (size_t dash = 0; dash < panel.items[i].width; dash++)
            fputc('-', page->out);
        fputs(i + 1 < panel.count ? "  " : "\n", page->out);
    }
}

void page_grid(struct page *page, const struct grid *grid)
{
    if (page->markdown) {
        print_markdown_grid(page, grid);
        return;
    }
    size_t next = 1;
    do {
        const struct panel panel = fit_panel(grid, next);
        begin_block(page, false);
        print_row(page, grid, 0, panel);
        print_rule(page, panel);
        for (size_t row = 1; row < grid->count; row++)
            print_row(page, grid, row, panel);
        next += panel.count - 1;
    } while (next < grid->items[0].count);
}
