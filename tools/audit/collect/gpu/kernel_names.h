/* A kernel's name in the recording, which leads to its definition where its module has lines. */
#ifndef WRONGROWS_AUDIT_KERNEL_NAMES_H
#define WRONGROWS_AUDIT_KERNEL_NAMES_H

#include "libraries.h"

/* Call it for each module that is loaded. */
void note_definitions(const Sanitizer_ResourceModuleData *module);

/* The number of the kernel's text. */
uint32_t name_of_kernel(CUmodule module, const char *symbol);

#endif
