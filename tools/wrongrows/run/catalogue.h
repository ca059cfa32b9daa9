/* The kit's bugs: choosing among them, and their order. */
#ifndef WRONGROWS_CATALOGUE_H
#define WRONGROWS_CATALOGUE_H

#include "entry.h"

/* The catalogue's families, in display order. Any other family follows them. */
#define FAMILIES "in-place|incident|frozen|uncaptured|lifetime|transfer|ordering|platform"

struct bugs {
    struct entry *items;
    size_t count;
};

/*
 * The bugs and families named, or every bug if there are no names, in display order and with the
 * options' settings applied. Dies on an unknown name or setting, an option that a program refuses,
 * or an output that cannot be written: all before anything has run.
 */
struct bugs catalogue_choose(struct strings names, const struct options *options);

/* The same for exactly one bug. It also dies if that bug cannot describe itself. */
struct entry catalogue_find(const char *name, const struct options *options);

/* Orders two bugs for display, as strcmp does. */
int display_order(const char *family, const char *name, const char *other_family,
                  const char *other_name);

#endif
