#include "spans.h"

#include <stdlib.h>

void spans_extend(struct spans *spans, struct spans more)
{
    for (size_t i = 0; i < more.count; i++)
        APPEND(*spans, more.items[i]);
}

static int by_low(const void *left, const void *right)
{
    const struct span *a = left, *b = right;
    return (a->low > b->low) - (a->low < b->low);
}

void spans_tidy(struct spans *spans)
{
    if (!spans->count)
        return;
    qsort(spans->items, spans->count, sizeof *spans->items, by_low);
    struct span *last = spans->items;
    for (const struct span *span = last + 1; span < spans->items + spans->count; span++) {
        if (span->low > last->high)
            *++last = *span;
        else if (span->high > last->high)
            last->high = span->high;
    }
    spans->count = (size_t)(last - spans->items) + 1;
}

bool spans_meet(struct spans a, struct spans b)
{
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        if (a.items[i].high <= b.items[j].low)
            i++;
        else if (b.items[j].high <= a.items[i].low)
            j++;
        else
            return true;
    }
    return false;
}

uint64_t spans_size(struct spans spans)
{
    uint64_t size = 0;
    for (size_t i = 0; i < spans.count; i++)
        size += spans.items[i].high - spans.items[i].low;
    return size;
}

struct spans spans_pages(struct spans spans)
{
    struct spans pages = {0};
    for (size_t i = 0; i < spans.count; i++)
        APPEND(pages,
               ((struct span){spans.items[i].low / SPAN_PAGE * SPAN_PAGE,
                              (spans.items[i].high + SPAN_PAGE - 1) / SPAN_PAGE * SPAN_PAGE}));
    spans_tidy(&pages);
    return pages;
}
