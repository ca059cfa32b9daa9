/* The kit's bugs: choosing among them. */
#ifndef WRONGROWS_CATALOGUE_H
#define WRONGROWS_CATALOGUE_H

#include "entry.h"
#include "wrongrows/results/results.h"

struct bugs {
    struct entry *items;
    size_t count;
};

/* The name of every bug. It starts no program. */
struct strings catalogue_names(void);

/*
 * The bugs and families named, or every bug if there are no names, in display order and with the
 * options' settings applied. Dies on an unknown name or setting, an option that a program refuses,
 * or a --dot folder that cannot be made: all before anything has run.
 */
struct bugs catalogue_choose(struct strings names, const struct run_options *options);

/* The same for exactly one bug. It also dies if that bug cannot describe itself. */
struct entry catalogue_find(const char *name, const struct run_options *options);

#endif
