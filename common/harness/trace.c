#include "instruments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/csv.h"
#include "describe.h"
#include "program_options.h"
#include "stop.h"

static FILE *file;
static const char *name;

static void cannot_write(void)
{
    stop(EXIT_ERROR, "cannot write %s: %s", options.trace, strerror(errno));
}

void start_trace(int case_index)
{
    name = case_name(case_index);
    if (file)
        return;
    if (!(file = fopen(options.trace, "w")))
        cannot_write();
    fputs("case,trial,replay,row,valid,wrong,should_hold,holds" CSV_END, file);
}

/* The expected row that the first wrong bytes came from, or -1. */
static int origin(const struct checked_row *checked)
{
    const char *got = row_bytes(checked->got, checked->row);
    const char *want = row_bytes(checked->want, checked->want_row);
    const size_t last = row_size(checked->got) - 8;
    size_t at = 0;
    while (at < last && memcmp(got + at, want + at, 8) == 0)
        at = at + 8 < last ? at + 8 : last;
    for (int row = 0; row < checked->want.count; row++)
        if (memcmp(got + at, row_bytes(checked->want, row) + at, 8) == 0)
            return row;
    return -1;
}

void trace_row(const struct trial *trial, const struct checked_row *checked)
{
    const int holds = checked->wrong ? origin(checked) : checked->want_row;
    csv_write_field(file, name);
    fprintf(file, ",%d,%d,%d,%d,%d,%d,", trial->number, trial->replay, checked->number,
            checked->valid, checked->wrong, checked->want_row);
    if (holds >= 0)
        fprintf(file, "%d", holds);
    fputs(CSV_END, file);
}

void flush_trace(void)
{
    if (fflush(file) != 0 || ferror(file))
        cannot_write();
}
