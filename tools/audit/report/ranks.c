/* Says which ranks of a job have a finding. */
#include "report.h"

#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

struct rank_list ranks_of(const struct finding *finding)
{
    struct rank_list all = {0}, distinct = {0};
    for (size_t i = 0; i < finding->processes.count; i++)
        if (finding->processes.items[i]->rank.count)
            APPEND(all, finding->processes.items[i]->rank.number);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, by_value);
    for (size_t i = 0; i < all.count; i++)
        if (i == 0 || all.items[i] != all.items[i - 1])
            APPEND(distinct, all.items[i]);
    return distinct;
}

/* Such as "0, 1, 4-7 and 9". */
static const char *listed(struct rank_list ranks)
{
    struct strings runs = {0};
    for (size_t first = 0, last = 0; first < ranks.count; first = ++last) {
        while (last + 1 < ranks.count && ranks.items[last + 1] == ranks.items[last] + 1)
            last++;
        if (last == first + 1)
            last = first;
        APPEND(runs, last > first ? text_of("%u-%u", ranks.items[first], ranks.items[last])
                                  : text_of("%u", ranks.items[first]));
    }
    runs.count--;
    return joined(join(runs, ", "), " and ", runs.items[runs.count]);
}

/* The size of the job, or of the largest if the command ran several. */
static uint32_t job_size(const struct finding *finding)
{
    uint32_t size = 0;
    for (size_t i = 0; i < finding->processes.count; i++)
        if (finding->processes.items[i]->rank.count > size)
            size = finding->processes.items[i]->rank.count;
    return size;
}

const char *finding_owners(const struct report *report, const struct finding *finding)
{
    const struct rank_list ranks = ranks_of(finding);
    const uint32_t size = job_size(finding);
    if (ranks.count && ranks.count == size)
        return size == 2 ? "both ranks" : text_of("all %u ranks", size);
    if (ranks.count)
        return text_of("rank%s %s of %u", ranks.count > 1 ? "s" : "", listed(ranks), size);
    if (report->recording->processes.count == 1)
        return NULL;
    const char *own = text_of("process %zu, %s", process_number(report, finding->process),
                              finding->process->name);
    return finding->processes.count > 1
               ? text_of("%s, and %zu more", own, finding->processes.count - 1)
               : own;
}
