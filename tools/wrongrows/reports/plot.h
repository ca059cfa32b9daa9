/* Drawing a sweep with gnuplot. */
#ifndef WRONGROWS_PLOT_H
#define WRONGROWS_PLOT_H

#include "sweep.h"

/* Dies unless the file's name ends in .svg or .png. */
void plot_require_format(const char *path);

/* Returns NULL, or why the file was not written. */
const char *plot_sweep(const struct sweep *sweep, const char *path);

#endif
