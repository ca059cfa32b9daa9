/* What was built. The Makefile defines VERSION and COMMIT for version.c alone. */
#ifndef WRONGROWS_VERSION_H
#define WRONGROWS_VERSION_H

extern const char kit_version[], kit_commit[];

#endif
