/* Not a bug: a copy of eight rows that goes wrong on request, for testing the harness itself. */
#include "step.h"

static int fault = NO_FAULT;
static int layer = 0;
static int slot = 0;

void create(struct state *s, struct trial *trial)
{
    s->fault = trial->case_index == 1 ? fault : NO_FAULT;
    s->input = new_rows("input", ROWS, s->fault == SHORT_ROWS ? 3 : 33, 4);
    s->output = new_rows("output", ROWS, s->input.columns, 4);
    s->cache = new_cache(BF16);
    s->stray_row = key_row(layer, slot);
}

void prepare(struct state *s, struct trial *trial)
{
    static const int live_slots[] = {1300}; /* on page 5, which is slots 1280 to 1535 */
    fill_rows(trial, s->input);
    poison_rows(s->output);
    watch_cache(s->cache, live_slots, 1);
    if (s->fault != NO_CHECK)
        must_equal(trial, s->output, s->input, NULL, NULL);
}

const struct bug bug = {
    .name = "probe",
    .family = "test",
    .summary = "goes wrong on request",
    .cases = {"healthy", "faulty"},
    .settings = {CHOICE_SETTING(fault, FAULTS, "what the second case does"),
                 NUMBER_SETTING(layer, 0, LAYERS - 1, "the layer of the stray write"),
                 NUMBER_SETTING(slot, 0, 8191, "the slot of the stray write")},
    .state_size = sizeof(struct state),
};
