/*
 * Which operation wrote each byte last. The table is an address map of `struct last_write`, so
 * MAP_EACH() goes through the writers of a range, and a gap is bytes that nothing wrote.
 */
#ifndef WRONGROWS_AUDIT_WRITERS_H
#define WRONGROWS_AUDIT_WRITERS_H

#include "address_map.h"
#include "footprint.h"

/* A write of more rows than this is entered as one inexact run, from its first byte to its last. */
enum { MOST_ROWS_ENTERED = 16 };

struct last_write {
    struct span span;
    struct operation operation;
    uint64_t time;  /* the caller's count of operations */
    uint64_t start; /* of the access that this is a part of */
    bool exact;     /* otherwise it may have left some of these bytes as they were */
};

/* Enters the access as a write, whatever its role. Returns how many runs of bytes that took. */
uint64_t writers_add(struct address_map *writers, const struct memory_access *access,
                     uint64_t time);

/* NULL if nothing wrote there. It is good until the next writers_add(). */
const struct last_write *last_write_at(const struct address_map *writers, uint64_t address);

#endif
