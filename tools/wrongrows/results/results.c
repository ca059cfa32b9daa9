#include "results.h"

#include "base/trial_options.h"
#include "system/files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool is_ok(const struct result *result)
{
    return result->status == STATUS_OK;
}

bool is_error(const struct result *result)
{
    return result->status == STATUS_ERROR;
}

bool on_model(const struct result *result)
{
    return result->backend == BACKEND_MODEL;
}

enum jit jit_of(const struct result *result)
{
    if (*result->jit)
        return same(result->jit, "forced") ? JIT_FORCED
               : same(result->jit, "off")  ? JIT_OFF
                                           : NO_JIT;
    /* Without the column, the ending that the harness gives such a case's name is all there is. */
    const char *ending = strrchr(result->case_name, ',');
    if (ending && same(ending, ", compile_forward"))
        return JIT_FORCED;
    return ending && same(ending, ", aot_forward") ? JIT_OFF : NO_JIT;
}

bool lacks_jit(const struct result *result)
{
    return on_model(result) && result->status == STATUS_SKIPPED && jit_of(result) == JIT_FORCED;
}

/* sm_80's code also runs on sm_86, but on no other generation; sm_90a's runs on sm_90 alone. */
static bool has_code_for(const char *codes, long sm)
{
    for (char *end; (codes = strstr(codes, "sm_")); codes = end) {
        const long code = strtol(codes + strlen("sm_"), &end, 10);
        if (code == sm || (*end != 'a' && code / 10 == sm / 10 && code < sm))
            return true;
    }
    return false;
}

bool lacks_machine_code(const struct result *result)
{
    if (jit_of(result) != JIT_OFF || !is_ok(result))
        return false;
    return is_one_of("CUDA_FORCE_JIT=1", result->environment) ||
           (*result->machine_code && !has_code_for(result->machine_code, result->sm));
}

bool went_wrong(const struct result *result)
{
    return is_ok(result) && (result->wrong_rows > 0 || result->wrong_padding_rows > 0);
}

long trials_of(const struct result *result)
{
    return result->direct_trials + result->replay_trials;
}

long wrong_trials_of(const struct result *result)
{
    return result->direct_wrong + result->replay_wrong;
}

bool any_result(struct results results, bool (*test)(const struct result *))
{
    for (size_t i = 0; i < results.count; i++)
        if (test(&results.items[i]))
            return true;
    return false;
}

void results_extend(struct results *results, struct results more)
{
    for (size_t i = 0; i < more.count; i++)
        APPEND(*results, more.items[i]);
}

static const char *count_fault(const struct result *result)
{
    if (result->direct_trials < 0 || result->direct_wrong < 0 || result->replay_trials < 0 ||
        result->replay_wrong < 0 || result->wrong_rows < 0 || result->wrong_padding_rows < 0)
        return "the status is ok but a count is missing";
    if (result->direct_trials > MAX_TRIALS || result->replay_trials > MAX_TRIALS)
        return "there are more trials than a program can run";
    if (trials_of(result) == 0)
        return "the status is ok but no trial ran";
    if (result->direct_wrong > result->direct_trials ||
        result->replay_wrong > result->replay_trials)
        return "more trials are wrong than were run";
    const long wrong_trials = wrong_trials_of(result);
    if (result->wrong_rows < wrong_trials || (result->wrong_rows > 0 && wrong_trials == 0))
        return "wrong_rows contradicts the number of wrong trials";
    if (!went_wrong(result) && (*result->rows || result->first_wrong_trial != NO_NUMBER))
        return "a wrong trial is described but no wrong row is counted";
    if (result->first_wrong_trial == 0 || result->first_wrong_trial > trials_of(result))
        return "first_wrong_trial is not one of the trials";
    if (result->canary_alarms > trials_of(result) || result->differing_replays > trials_of(result))
        return "an instrument counts more trials than were run";
    return NULL;
}

const char *result_fault(const struct result *result)
{
    if (result->format != RESULT_FORMAT)
        return "the format is not given as 1";
    if (!*result->bug)
        return "the bug has no name";
    if (*result->kind && !is_one_of(result->kind, "bug platform"))
        return text_of("the kind is \"%.40s\", not bug or platform", result->kind);
    if (result->rows[strspn(result->rows, "0123456789 ")])
        return text_of("rows is \"%.40s\", not a list of row numbers", result->rows);
    const char *fault = is_ok(result) ? count_fault(result) : NULL;
    return fault ? text_of("impossible counts: %s", fault) : NULL;
}

static bool saved_together(const struct result *a, const struct result *b)
{
    return same(a->date, b->date) && same(a->label, b->label);
}

/*
 * Records may have been sorted or removed. But every run ends with one whose `remaining` is 0, so
 * no other value can be more frequent than 0 among those that were saved together. For example,
 * 2 1 0 2 1 has two 1s and one 0, so the second run lacks its end. A record that is followed by its
 * own successor needs no such count.
 */
size_t unfinished_record(struct results results)
{
    for (size_t i = results.count; i-- > 0;) {
        const struct result *result = &results.items[i];
        const bool successor_follows = i + 1 < results.count &&
                                       result[1].remaining == result->remaining - 1 &&
                                       same(result[1].date, result->date);
        if (result->remaining <= 0 || successor_follows)
            continue;
        long balance = 0;
        for (size_t j = 0; j < results.count; j++) {
            const struct result *other = &results.items[j];
            if ((other->remaining == 0 || other->remaining == result->remaining) &&
                saved_together(other, result))
                balance += other->remaining ? 1 : -1;
        }
        if (balance > 0)
            return i;
    }
    return results.count;
}

void result_make_error(struct result *result, const char *note)
{
    result->status = STATUS_ERROR;
    result->note = note;
    result->direct_trials = result->direct_wrong = NO_NUMBER;
    result->replay_trials = result->replay_wrong = NO_NUMBER;
    result->wrong_rows = result->wrong_padding_rows = result->first_wrong_trial = NO_NUMBER;
    result->rows = "";
}

const char *result_setting(const struct result *result, const char *key)
{
    const struct strings settings = split(result->settings, ' ');
    const char *prefix = text_of("%s=", key);
    for (size_t i = 0; i < settings.count; i++)
        if (strncasecmp(settings.items[i], prefix, strlen(prefix)) == 0)
            return settings.items[i] + strlen(prefix);
    return NULL;
}

const char *results_save(struct results results, const char *path)
{
    if (!path)
        return NULL;
    struct capture capture;
    FILE *out = capture_begin(&capture);
    result_write_header(out);
    for (size_t i = 0; i < results.count; i++) {
        struct result result = results.items[i];
        result.remaining = (long)(results.count - 1 - i);
        result_write(out, result);
    }
    const char *text = capture_end(&capture);
    return file_write(path, text, strlen(text));
}

static size_t family_rank(const char *family)
{
    /* Its offset in the text serves as its rank. */
    static const char families[] = "|" FAMILIES "|";
    char word[sizeof families + 1];
    snprintf(word, sizeof word, "|%s|", family);
    const char *found = strstr(families, word);
    return found ? (size_t)(found - families) : sizeof families;
}

int display_order(const char *family, const char *name, const char *other_family,
                  const char *other_name)
{
    const int by_rank = (int)family_rank(family) - (int)family_rank(other_family);
    if (by_rank)
        return by_rank;
    return same(family, other_family) ? strcmp(name, other_name) : strcmp(family, other_family);
}
