#include "result.h"

#include "csv.h"

#include <string.h>

const char *const variant_names[] = {"buggy", "fixed", "attempt"};
const char *const status_names[] = {"ok", "skipped", "error"};
const char *const backend_names[] = {"auto", "gpu", "model"};

/* clang-format off */
#define TEXT(member) {#member, offsetof(struct result, member), .numeric = false}
#define NUMBER(member) {#member, offsetof(struct result, member), .numeric = true}
#define WORD(member, ...) {#member, offsetof(struct result, member), false, member##_names, __VA_ARGS__}

const struct column result_columns[] = {
    NUMBER(format), TEXT(bug), {"case", offsetof(struct result, case_name), .numeric = false},
    WORD(variant, VARIANT_BUGGY, VARIANT_ATTEMPT), WORD(status, STATUS_OK, STATUS_ERROR), TEXT(note),
    NUMBER(direct_trials), NUMBER(direct_wrong), NUMBER(replay_trials), NUMBER(replay_wrong),
    NUMBER(wrong_rows), NUMBER(wrong_padding_rows), NUMBER(first_wrong_trial), TEXT(rows),
    TEXT(family), TEXT(kind), TEXT(race), WORD(backend, BACKEND_GPU, BACKEND_MODEL),
    TEXT(gpu), NUMBER(sm), NUMBER(device), TEXT(driver), TEXT(runtime),
    TEXT(compiler), TEXT(schedule), TEXT(environment),
    TEXT(commit), TEXT(date), TEXT(label), TEXT(settings),
    TEXT(explanation), NUMBER(canary_alarms), TEXT(canary),
    NUMBER(differing_replays), TEXT(differential),
    TEXT(jit), TEXT(check), TEXT(uuid), TEXT(pci), TEXT(libcuda), TEXT(machine_code),
    NUMBER(remaining),
    {0},
};
/* clang-format on */

long *result_number(struct result *result, const struct column *column)
{
    return (long *)((char *)result + column->offset);
}

const struct column *column_called(const char *name)
{
    const struct column *column = result_columns;
    while (strcmp(column->name, name) != 0)
        column++;
    return column;
}

const char *result_text(const struct result *result, const struct column *column)
{
    const void *member = (const char *)result + column->offset;
    return column->words ? column->words[*(const unsigned *)member] : *(const char *const *)member;
}

bool result_set_text(struct result *result, const struct column *column, const char *text)
{
    void *member = (char *)result + column->offset;
    if (!column->words) {
        *(const char **)member = text;
        return true;
    }
    for (unsigned value = column->first; value <= column->last; value++)
        if (strcmp(column->words[value], text) == 0) {
            *(unsigned *)member = value;
            return true;
        }
    return false;
}

struct result result_blank(void)
{
    struct result result = {.status = STATUS_ERROR};
    for (const struct column *column = result_columns; column->name; column++) {
        if (column->numeric)
            *result_number(&result, column) = NO_NUMBER;
        else
            result_set_text(&result, column, "");
    }
    result.format = RESULT_FORMAT;
    return result;
}

void result_write_header(FILE *out)
{
    for (const struct column *column = result_columns; column->name; column++)
        fprintf(out, "%s%s", column->name, column[1].name ? "," : CSV_END);
}

void result_write(FILE *out, struct result result)
{
    for (const struct column *column = result_columns; column->name; column++) {
        if (!column->numeric)
            csv_write_field(out, result_text(&result, column));
        else if (*result_number(&result, column) != NO_NUMBER)
            fprintf(out, "%ld", *result_number(&result, column));
        fputs(column[1].name ? "," : CSV_END, out);
    }
}
