/* Sets of addresses, as lists in the arena. */
#include "extraction.h"

struct spans take_spans(struct address_map *set)
{
    struct spans spans = {0};
    MAP_EACH (const struct span, span, set, 0, UINT64_MAX)
        APPEND(spans, *span);
    map_clear(set);
    return spans;
}

void add_spans(struct address_map *set, struct spans spans)
{
    for (size_t i = 0; i < spans.count; i++)
        map_add_span(set, spans.items[i]);
}

bool spans_meet(struct spans spans, const struct address_map *set)
{
    for (size_t i = 0; i < spans.count; i++)
        if (map_first(set, spans.items[i].low, spans.items[i].high))
            return true;
    return false;
}

uint64_t spans_size(struct spans spans)
{
    uint64_t size = 0;
    for (size_t i = 0; i < spans.count; i++)
        size += spans.items[i].high - spans.items[i].low;
    return size;
}

struct spans spans_union(struct spans a, struct spans b)
{
    struct address_map set = {0};
    add_spans(&set, a);
    add_spans(&set, b);
    return take_spans(&set);
}

struct spans spans_shared(struct spans a, struct spans b)
{
    struct spans shared = {0};
    for (size_t i = 0, j = 0; i < a.count && j < b.count;) {
        const struct span both = span_within(a.items[i], b.items[j]);
        if (both.low < both.high)
            APPEND(shared, both);
        if (a.items[i].high < b.items[j].high)
            i++;
        else
            j++;
    }
    return shared;
}

struct spans spans_rounded(struct spans spans, uint64_t unit)
{
    struct address_map units = {0};
    for (size_t i = 0; i < spans.count; i++)
        map_add_span(&units, (struct span){spans.items[i].low / unit * unit,
                                           (spans.items[i].high + unit - 1) / unit * unit});
    return take_spans(&units);
}
