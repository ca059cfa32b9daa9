/* An address map of a process at one moment: what is allocated, or freed and not yet reused. */
#ifndef WRONGROWS_AUDIT_ALLOCATIONS_H
#define WRONGROWS_AUDIT_ALLOCATIONS_H

#include "address_map.h"
#include "audit/recording/process.h"

struct mapping {
    struct span span;
    enum space space;
    bool freed;
    struct operation freed_by; /* op 0 for a `freed` line */
};

/* These apply a `memory` or `freed` line, or any task. They return what it freed, as it was. */
struct mapping map_apply_fact(struct address_map *map, const struct process *process,
                              const struct fact *fact);
struct mapping map_apply_task(struct address_map *map, const struct task *task,
                              struct operation operation);

#endif
