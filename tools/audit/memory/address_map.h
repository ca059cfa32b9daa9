/* A map of the address space at one moment: what is allocated, or freed and not reused. */
#ifndef WRONGROWS_AUDIT_ADDRESS_MAP_H
#define WRONGROWS_AUDIT_ADDRESS_MAP_H

#include "audit/recording/process.h"

struct mapping {
    uint64_t low, high;
    enum space space;
    bool freed;
    struct operation freed_by; /* op 0 for a `freed` line */
    uint32_t freed_at;         /* a place */
    uint32_t user;             /* 0 when allocated; the caller's to set */
};

/* It starts zeroed, and needs map_clear() at the end. */
struct address_map {
    void *root;
};

/* The lowest mapping with a byte from `low` up to `high`, or NULL. */
struct mapping *mapping_in(const struct address_map *map, uint64_t low, uint64_t high);

/* Puts the mapping in place of whatever was there. */
void map_put(struct address_map *map, struct mapping mapping);

/* These apply a `memory` or `freed` line, or any task. They return what it freed, as it was. */
struct mapping map_follow_fact(struct address_map *map, const struct process *process,
                               const struct fact *fact);
struct mapping map_follow_task(struct address_map *map, const struct task *task,
                               struct operation operation);

void map_clear(struct address_map *map);

#endif
