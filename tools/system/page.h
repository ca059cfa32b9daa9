/* Laying out paragraphs, lists and grids, as text of at most 100 columns or as Markdown. */
#ifndef WRONGROWS_PAGE_H
#define WRONGROWS_PAGE_H

#include "base/text.h"

enum { PAGE_WIDTH = 100 };

enum style { PLAIN, HEADING, GOOD, DOUBTFUL, BAD };

struct page {
    FILE *out;
    bool markdown, colour;
    bool started, in_list; /* for the blank lines between blocks */
};

struct cell {
    const char *text;
    enum style style;
};

struct grid_row {
    struct cell *items;
    size_t count;
};

/* Rows of cells. The first row holds the headings, and no row is longer than it. */
struct grid {
    struct grid_row *items;
    size_t count;
};

/* A page on `out`, in colour if that is a terminal and NO_COLOR is not set. */
struct page page_on(FILE *out, bool markdown);

/* All of these take any text, and show it as it is. An empty paragraph or item prints nothing. */
void page_paragraph(struct page *page, enum style style, const char *text);
void page_item(struct page *page, const char *text);
void page_items(struct page *page, struct strings items);
void page_verbatim(struct page *page, struct strings lines);

/* The same, but a line with a path stays whole, and so does source that is quoted behind a bar. */
void page_verbatim_paths(struct page *page, struct strings lines);

/* Starts a section of a Markdown page. */
void page_section(struct page *page, const char *title);

/* A shell command that can be copied: lines break only between its words, with a backslash. */
void page_command(struct page *page, struct strings words);

/* A grid with these headings, separated by "|". */
struct grid grid_with(const char *headings);

/* Starts a row. Rows after one in the HEADING style are indented under it. */
void grid_row(struct grid *grid, enum style style, const char *text);
void grid_cell(struct grid *grid, enum style style, const char *text);

/* As text, cells wrap to fit, and columns that still do not fit continue in a grid below. */
void page_grid(struct page *page, const struct grid *grid);

#endif
