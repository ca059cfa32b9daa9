/* Sets of addresses. */
#ifndef WRONGROWS_SPANS_H
#define WRONGROWS_SPANS_H

#include "audit/memory/address_map.h"
#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct spans {
    struct span *items;
    size_t count;
};

void spans_extend(struct spans *spans, struct spans more);

/* Sorts them, and joins those that touch. The functions below take only tidy spans. */
void spans_tidy(struct spans *spans);

bool spans_meet(struct spans a, struct spans b);
uint64_t spans_size(struct spans spans);

enum { SPAN_PAGE = 4096 };

/* The whole pages that hold them. */
struct spans spans_pages(struct spans spans);

#endif
