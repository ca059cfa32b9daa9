/* A bug's source files and those of the kit that they include, whole, as one file. */
#ifndef WRONGROWS_JOIN_H
#define WRONGROWS_JOIN_H

#include "wrongrows/run/catalogue.h"

/* The step comes first, and -DFIXED chooses the fixed one. `setup` defines bundle_setup(). */
const char *join_sources(const struct entry *bug, const char *setup);

#endif
