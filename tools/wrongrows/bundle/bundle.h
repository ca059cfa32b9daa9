/* A bug as one file, repro.cu: its standalone.cu, or else its sources joined. */
#ifndef WRONGROWS_BUNDLE_H
#define WRONGROWS_BUNDLE_H

#include "wrongrows/run/catalogue.h"

struct bundle {
    const char *source;
    bool standalone;         /* it is a program of its own, and not the kit's pair */
    bool has_fix;            /* under -DFIXED */
    const char *flags;       /* for nvcc, beside the architecture */
    const char *libraries;   /* LDLIBS, as words of a shell command */
    struct strings commands; /* shell commands that build and run each variant */
};

/*
 * With the bug's --set values. `number` is that of --standalone, or 0. Whether it compiles is not
 * known yet.
 */
struct bundle bundle_make(const struct entry *bug, long number);

/* What a variant's executable is called. */
const char *bundle_program(bool fixed);

/* The arguments with which nvcc builds a variant. `folder` is a prefix of the two paths. */
const char *bundle_nvcc_arguments(const struct bundle *bundle, bool fixed, const char *architecture,
                                  const char *folder);

#endif
