#include "instruments.h"

#include "program_options.h"
#include "watch.h"

static void show_rows(const struct trial *trial, const struct row_check *all)
{
    for (int row = 0; row < all->got.count; row++) {
        struct checked_row checked = {
            .got = all->got,
            .want = all->want,
            .source = all->source,
            .row = row,
            .want_row = all->map ? all->map[row] : row,
            .number = trial->tally.now.rows - all->got.count + row,
            .valid = !all->valid || all->valid[row],
            .inexact = all->tolerance != NULL,
            .tolerance = all->tolerance ? *all->tolerance : (struct row_tolerance){0},
        };
        if (checked.want_row < 0)
            continue;
        checked.wrong = !row_is_right(all, row, checked.want_row);
        if (options.trials.differential)
            differential_row(trial, &checked);
        if (is_direct_twin(trial))
            continue;
        if (options.trials.explain)
            explain_row(&checked);
        if (options.trace)
            trace_row(trial, &checked);
    }
}

void attach_instruments(void)
{
    const struct trial_options *asked = &options.trials;
    if (asked->canary) {
        trial_observer.cache = canary_watch_cache;
        trial_observer.input = canary_watch_input;
    }
    if (asked->differential) {
        trial_observer.pool = differential_watch_pool;
        trial_observer.taken = differential_hold_block;
        trial_observer.queued = differential_copy_blocks;
    }
    if (asked->explain)
        trial_observer.filled = explain_input;
    if (asked->dot)
        trial_observer.instantiating = save_dot;
    if (asked->explain || asked->differential || options.trace)
        trial_observer.compared = show_rows;
    trial_observer.withholds_graphs = asked->without_graph;
}

void start_instruments(const struct state *s, int case_index)
{
    if (options.trials.dot)
        start_dot(case_index);
    if (options.trials.explain)
        start_explain(s);
    if (options.trials.canary)
        start_canary();
    if (options.trials.differential)
        start_differential(case_index);
    if (options.trace)
        start_trace(case_index);
}

void instruments_after_trial(const struct trial *trial)
{
    if (options.trials.explain)
        explain_trial(trial);
    if (options.trials.canary)
        canary_collect(trial);
    if (options.trials.differential)
        differential_compare(trial);
}

void record_instruments(struct result *result)
{
    if (options.trials.explain)
        record_explanation(result);
    if (options.trials.canary)
        record_canary(result);
    if (options.trials.differential)
        record_differential(result);
    if (options.trace)
        flush_trace();
}
