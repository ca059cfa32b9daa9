#include "seal.h"

#include <stdarg.h>
#include <string.h>

struct row_seal {
    struct row_seal *next;
    struct rows *field, value;
};

/* The trial as its step found it. The list of wrong rows, which is long, is left out. */
static struct trial sealed_trial;
enum {
    SEALED_TALLY_SIZE = offsetof(struct tally, first_wrong_rows),
    SEALED_TRIAL_SIZE = offsetof(struct trial, tally) + SEALED_TALLY_SIZE
};

void seal_row_fields(struct trial *trial, ...)
{
    va_list fields;
    va_start(fields, trial);
    for (struct rows *field; (field = va_arg(fields, struct rows *)) != NULL;) {
        struct row_seal *seal = (struct row_seal *)trial_memory(sizeof *seal);
        seal->field = field;
        seal->next = trial->seals;
        trial->seals = seal;
    }
    va_end(fields);
}

void seal_before_step(const struct trial *trial)
{
    memcpy(&sealed_trial, trial, SEALED_TRIAL_SIZE);
    for (struct row_seal *seal = trial->seals; seal; seal = seal->next)
        seal->value = *seal->field;
}

void restore_after_step(struct trial *trial)
{
    trial->case_index = sealed_trial.case_index;
    trial->number = sealed_trial.number;
    trial->replay = sealed_trial.replay;
    trial->seals = sealed_trial.seals;
    if (sealed_trial.demands)
        trial->demands = sealed_trial.demands;
    memcpy(&trial->tally, &sealed_trial.tally, SEALED_TALLY_SIZE);
    for (struct row_seal *seal = trial->seals; seal; seal = seal->next) {
        /* A step may move a buffer's host copy, as pinned() does, which frees the old one. */
        if (seal->field->data == seal->value.data && seal->value.data != seal->value.host)
            seal->value.host = seal->field->host;
        *seal->field = seal->value;
    }
}
