/* Where a cubin's kernels are defined, if it was built with -lineinfo or -G, or by Triton. */
#ifndef WRONGROWS_AUDIT_LINE_TABLE_H
#define WRONGROWS_AUDIT_LINE_TABLE_H

#include <stddef.h>

/* `location` is as in "/src/attention.cu:21". Both texts last only during the call. */
typedef void definition_fn(void *context, const char *kernel, const char *location);

/* Calls `found` for each kernel that has lines. The bytes may be anything. */
void read_definitions(const char *cubin, size_t size, definition_fn *found, void *context);

#endif
