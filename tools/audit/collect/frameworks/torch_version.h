/* The version of the PyTorch that this process has loaded. */
#ifndef WRONGROWS_TORCH_VERSION_H
#define WRONGROWS_TORCH_VERSION_H

#include <stdbool.h>

enum { TORCH_VERSION_SIZE = 64 };

/* Gives a version such as "2.11.0+cu130", from the package that holds this library in its lib/. */
bool read_torch_version(const char *library, char version[static TORCH_VERSION_SIZE]);

#endif
