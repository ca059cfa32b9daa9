#include "sweep.h"

#include "notes.h"

#include <string.h>
#include <strings.h>

/* The record's settings apart from the one that is swept. */
static const char *other_settings(const struct result *result, const char *key)
{
    const struct strings settings = split(result->settings, ' ');
    const char *others = "";
    for (size_t i = 0; i < settings.count; i++)
        if (strcasecmp(text_copy(settings.items[i], strcspn(settings.items[i], "=")), key) != 0)
            others = joined(others, " ", settings.items[i]);
    return others;
}

struct sweep sweep_of(struct results results, const char *key)
{
    struct sweep sweep = {.key = key};
    struct strings setups = {0};
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = &results.items[i];
        if (result->variant != VARIANT_BUGGY || lacks_jit(result))
            continue;
        if (!result_setting(result, key))
            die("%s has no setting \"%s\" in these results, only: %s", result->bug, key,
                *result->settings ? result->settings : "none");
        const char *setup =
            text_of("%s on %s", joined(result->bug, " with ", other_settings(result, key)),
                    machine_name(result));
        if (is_ok(result) && add_once(&setups, setup) > 0)
            die("a sweep varies only %s, but these results mix %s", key, join(setups, " and "));
        APPEND(sweep.results, *result);
        add_once(&sweep.cases, result->case_name);
    }
    if (!sweep.results.count)
        die("these results have none of a buggy variant");
    return sweep;
}

/* Only all trials round to 100%, and only none to 0%. */
static const char *rate(long wrong, long trials)
{
    if (trials == 0)
        return "not run";
    const double percent = 100.0 * (double)wrong / (double)trials;
    if ((wrong > 0 && percent < 1) || (wrong < trials && percent > 99))
        return text_of("%ld/%ld (%s)", wrong, trials, percent < 1 ? "<1%" : ">99%");
    return text_of("%ld/%ld (%.0f%%)", wrong, trials, percent);
}

static void add_rates(struct grid *grid, const struct result *result, const char *key)
{
    const bool ran = is_ok(result);
    const bool padding_only = went_wrong(result) && result->wrong_rows == 0;
    grid_row(grid, PLAIN, result_setting(result, key));
    grid_cell(grid, PLAIN,
              ran ? rate(result->direct_wrong, result->direct_trials)
                  : status_names[result->status]);
    grid_cell(grid, PLAIN,
              ran ? rate(result->replay_wrong, result->replay_trials)
                  : status_names[result->status]);
    if (!ran || padding_only)
        grid_cell(grid, PLAIN, ran ? "padding rows only" : result->note);
}

/* A record that says where the sweep ran. */
static const struct result *sweep_sample(const struct sweep *sweep)
{
    for (size_t i = 0; i < sweep->results.count; i++)
        if (is_ok(&sweep->results.items[i]))
            return &sweep->results.items[i];
    return sweep->results.items;
}

void sweep_print(struct page *page, const struct sweep *sweep)
{
    struct grid grid = grid_with(text_of("%s|Direct calls wrong|Replays wrong", sweep->key));
    bool remarks = false;
    for (size_t c = 0; c < sweep->cases.count; c++) {
        grid_row(&grid, HEADING, sweep->cases.items[c]);
        for (size_t i = 0; i < sweep->results.count; i++) {
            if (!same(sweep->results.items[i].case_name, sweep->cases.items[c]))
                continue;
            add_rates(&grid, &sweep->results.items[i], sweep->key);
            remarks |= grid.items[grid.count - 1].count > grid.items[0].count;
        }
    }
    if (remarks)
        APPEND(grid.items[0], ((struct cell){"Note", PLAIN}));

    const struct result *first = sweep_sample(sweep);
    page_paragraph(page, HEADING, sweep_title(sweep));
    page_grid(page, &grid);
    if (on_model(first))
        page_item(page, MODEL_NOTE);
    page_item(page, provenance(machine_name(first), first));
    if (*other_settings(first, sweep->key))
        page_item(page, text_of("Other settings: %s.", other_settings(first, sweep->key)));
}

const char *sweep_title(const struct sweep *sweep)
{
    const struct result *sample = sweep_sample(sweep);
    return text_of("%s, unguarded, %s", sample->bug, machine_name(sample));
}
