/* The instruments, which watch a program's trials. One that is off is never called. */
#ifndef WRONGROWS_INSTRUMENTS_H
#define WRONGROWS_INSTRUMENTS_H

#include "base/result.h"
#include "pool.h"
#include "trial.h"

/* ---- For the trial loop */

/* Sets the observer, once, for the instruments that were asked for. */
void attach_instruments(void);

void start_instruments(const struct state *s, int case_index);
void instruments_after_trial(const struct trial *trial);
void record_instruments(struct result *result);

/* ---- Each instrument's own calls */

/* One row of a check, as the instruments see it. */
struct checked_row {
    struct rows got, want; /* both on the host */
    struct rows source;    /* what `want` is a copy of, or `want` */
    int row, want_row;
    int number; /* as reported: rows are numbered on through a trial's checks */
    bool valid, wrong, inexact;
    struct row_tolerance tolerance; /* if `inexact` */
};

static inline const char *row_bytes(struct rows rows, int row)
{
    return rows.host + row * row_size(rows);
}

/*
 * --canary: copies the first, middle and last layer before the step, and compares them page by page
 * after it, on the step's stream. Only a count comes back to the host unless a page has changed.
 */
void start_canary(void);
void canary_watch_input(struct rows input);
void canary_watch_cache(struct rows cache, const int *live_slots, int live);
void canary_snapshot(cudaStream_t stream);
void canary_compare(cudaStream_t stream);
void canary_collect(const struct trial *trial);
void record_canary(struct result *result);

/* Its kernel: for each page that differs and may not, sets changed[page] and adds 1 to *count. */
void compare_pages(struct rows now, struct rows before, int pages, const int *allowed, int *changed,
                   int *count, cudaStream_t stream);

/*
 * --differential: a twin of the bug's state goes through the same trials with direct calls alone,
 * and each replay's rows are compared with the twin's. It never reads the expected rows.
 */
void start_differential(int case_index);
void differential_watch_pool(struct pool *pool);
void differential_hold_block(struct pool *pool, int block);
void differential_copy_blocks(cudaStream_t stream);
void run_direct_twin(void);
bool is_direct_twin(const struct trial *trial);
void differential_row(const struct trial *trial, const struct checked_row *checked);
void differential_compare(const struct trial *trial);
void record_differential(struct result *result);

/* --dot: a captured graph as a Graphviz file. */
void start_dot(int case_index);
/*
 * Writes DIR/<bug>.<case>.<variant>.<key>.dot, with kernels named as in the source. The first
 * MAX_GRAPHS graphs that a step instantiates for itself have the keys own-0, own-1 and so on.
 */
void save_dot(cudaGraph_t graph, int key);

/* --explain: what each wrong row of the first wrong trial holds, and what it should hold. */
void start_explain(const struct state *s);
void explain_input(struct rows input);
void explain_row(const struct checked_row *checked);
void explain_trial(const struct trial *trial);
void record_explanation(struct result *result);

/* --trace: every checked row of every trial as CSV, from which the pictures are drawn. */
void start_trace(int case_index);
void trace_row(const struct trial *trial, const struct checked_row *checked);
void flush_trace(void);

#endif
