/*
 * What a GPU's collector needs from the machine. The command loads each collector that the kit has,
 * and asks it. That starts neither CUDA nor the collector's recording.
 */
#ifndef WRONGROWS_AUDIT_COLLECTOR_FIT_H
#define WRONGROWS_AUDIT_COLLECTOR_FIT_H

#include <limits.h>

/* Folders, separated by colons, where the collector looks first for the Sanitizer API. */
#define SANITIZER_PATH "WRONGROWS_SANITIZER_PATH"

struct collector_fit {
    int cuda;                 /* the major version of its toolkit; an older driver cannot run it */
    const char *releases;     /* of the Sanitizer API that it runs with, such as "13.1 or 13.2" */
    const char *package;      /* the Python package that has one of those */
    char sanitizer[PATH_MAX]; /* the copy that it would load here, or "" if none fits */
};

__attribute__((visibility("default"))) void wrongrows_collector_fit(struct collector_fit *fit);

#endif
