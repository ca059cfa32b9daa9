/* Lists of results: what a record means, whether it can be true, and saving them. */
#ifndef WRONGROWS_RESULTS_H
#define WRONGROWS_RESULTS_H

#include "base/result.h"
#include "base/text.h"

struct results {
    struct result *items;
    size_t count;
};

bool is_ok(const struct result *result);
bool is_error(const struct result *result);
bool on_model(const struct result *result);

/* A compile_forward case, an aot_forward case, or a case of a bug that has neither. */
enum jit { JIT_FORCED, JIT_OFF, NO_JIT };
enum jit jit_of(const struct result *result);

/* Whether this is a compile_forward case on the model, which is neither a result nor a loss. */
bool lacks_jit(const struct result *result);

/* Whether the card ran the driver's JIT of the PTX in an aot_forward case. Old files cannot say. */
bool lacks_machine_code(const struct result *result);

/* Whether it ran and had a wrong row, valid or padding. */
bool went_wrong(const struct result *result);

long trials_of(const struct result *result);
long wrong_trials_of(const struct result *result);

/* Whether any of the results passes the test. */
bool any_result(struct results results, bool (*test)(const struct result *));

void results_extend(struct results *results, struct results more);

/* Why the record cannot be true, or NULL. */
const char *result_fault(const struct result *result);

/* The last record of a run that was cut short, or the count if every run has its end. */
size_t unfinished_record(struct results results);

/* Makes the record an error that gives `note` as its reason, and drops its counts. */
void result_make_error(struct result *result, const char *note);

/* The value of `key`, in any letter case, among the record's settings; or NULL. */
const char *result_setting(const struct result *result, const char *key);

/* Saves the results as one run, if `path` is not NULL. Returns NULL, or why it could not. */
const char *results_save(struct results results, const char *path);

/* The catalogue's families, in display order. Any other family follows them. */
#define FAMILIES "in-place|incident|frozen|uncaptured|lifetime|transfer|ordering|platform"

/* Orders two bugs for display, as strcmp does. */
int display_order(const char *family, const char *name, const char *other_family,
                  const char *other_name);

#endif
