#include "expect.h"

#include <float.h>
#include <string.h>

#include "buffers.h"
#include "stop.h"
#include "watch.h"

/* Memory that is used again in each trial, so that a soak does not grow. */
struct demand_space {
    char *bytes;
    size_t size;
};

/* A trial's nth call uses the nth of these. */
struct row_demand {
    struct row_demand *next;
    int trial; /* the last to use it */
    struct row_check checked;
    const struct rows *where;
    struct row_tolerance tolerance;
    struct demand_space want, map, valid, got;
};

/* Returns whether the space is new. */
static bool reserve_space(struct demand_space *space, size_t size)
{
    if (size <= space->size)
        return false;
    space->size = size > 2 * space->size ? size : 2 * space->size;
    space->bytes = (char *)trial_memory(space->size);
    return true;
}

static const void *copy_to_space(struct demand_space *space, const void *from, size_t size)
{
    if (!from)
        return NULL;
    reserve_space(space, size);
    return memcpy(space->bytes, from, size);
}

static void copy_host_rows(char *to, struct rows from)
{
    const size_t size = row_size(from);
#pragma omp parallel for num_threads(threads_for(from))
    for (int row = 0; row < from.count; row++)
        memcpy(to + row * size, from.host + row * size, size);
}

/* A demand whose expected rows have the shape of `source`, and its contents if `refresh`. */
static struct row_demand *new_demand(struct trial *trial, struct rows got, struct rows source,
                                     bool refresh)
{
    if (trial->number == 0)
        stop(EXIT_ERROR, "say what %s must hold in prepare(), not in create()", got.name);
    if (got.count < 0 || source.count < 0 || !source.host)
        stop(EXIT_ERROR, "%s is not rows that new_rows() made, or a slice of them", source.name);
    struct row_demand **link = &trial->demands;
    while (*link && (*link)->trial == trial->number)
        link = &(*link)->next;
    if (!*link)
        *link = (struct row_demand *)trial_memory(sizeof **link);
    struct row_demand *demand = *link;
    if (reserve_space(&demand->want, total_size(source)) || refresh)
        copy_host_rows(demand->want.bytes, source);
    source.data = source.host = demand->want.bytes;
    const struct row_check checked = {got, source, NULL, NULL, NULL, source};
    demand->checked = checked;
    demand->where = NULL;
    demand->trial = trial->number;
    return demand;
}

struct rows must_hold(struct trial *trial, struct rows got)
{
    return must_hold_at(trial, got, NULL);
}

struct rows must_hold_at(struct trial *trial, struct rows like, const struct rows *where)
{
    struct row_demand *demand = new_demand(trial, like, like, false);
    demand->where = where;
    return demand->checked.want;
}

struct rows must_be_near(struct trial *trial, struct rows got, double absolute, double relative)
{
    if (got.element_size != sizeof(float))
        stop(EXIT_ERROR, "a tolerance is for 4-byte floats, and %s has %d-byte elements", got.name,
             got.element_size);
    if (!(absolute >= 0 && absolute <= FLT_MAX && relative >= 0 && relative < 1))
        stop(EXIT_ERROR,
             "%s needs a finite absolute tolerance and a relative one under 1, neither "
             "negative, not %g and %g",
             got.name, absolute, relative);
    struct row_demand *demand = new_demand(trial, got, got, false);
    demand->tolerance.absolute = absolute;
    demand->tolerance.relative = relative;
    demand->checked.tolerance = &demand->tolerance;
    return demand->checked.want;
}

void must_equal(struct trial *trial, struct rows got, struct rows source, const int *map,
                const bool *valid)
{
    struct row_demand *demand = new_demand(trial, got, source, true);
    demand->checked.source = on_host(source);
    demand->checked.map = (const int *)copy_to_space(&demand->map, map, got.count * sizeof *map);
    demand->checked.valid =
        (const bool *)copy_to_space(&demand->valid, valid, got.count * sizeof *valid);
}

/* Before any download, whose wait would let a copy that the step did not wait for arrive. */
static void take_host_result(struct trial *trial, struct row_demand *demand)
{
    struct rows *got = &demand->checked.got;
    const bool is_on_host =
        demand->where ? demand->where->data == demand->where->host : got->data == got->host;
    if (demand->where)
        got->data = demand->where->data;
    if (!got->data)
        stop(EXIT_ERROR, "the step did not say where %s is", got->name);
    got->host = NULL;
    if (!is_on_host)
        return;
    copy_to_space(&demand->got, got->data, total_size(*got));
    got->data = got->host = demand->got.bytes;
    trial->tally.on_host = true;
}

void settle_demands(struct trial *trial)
{
    for (struct row_demand *demand = trial->demands; demand; demand = demand->next)
        if (demand->trial == trial->number)
            take_host_result(trial, demand);
    for (struct row_demand *demand = trial->demands; demand; demand = demand->next) {
        if (demand->trial != trial->number)
            continue;
        if (!demand->checked.got.host)
            demand->checked.got = download_rows(demand->checked.got, trial->stream);
        tally_check(&trial->tally, &demand->checked);
        TELL_OBSERVER(compared, trial, &demand->checked);
    }
}
