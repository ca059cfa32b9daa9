/* Drawing an audit with Graphviz. */
#ifndef WRONGROWS_DRAW_H
#define WRONGROWS_DRAW_H

#include "report.h"

/* Dies unless the file's name ends in .dot, or in .svg, .png or .pdf and Graphviz is there. */
void draw_require_format(const char *path);

/* Returns NULL, or why the file was not written. */
const char *draw_report(const struct report *report, const char *path);

#endif
