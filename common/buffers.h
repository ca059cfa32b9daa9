/*
 * Rows on the device. Buffers last until the program ends. The calls that take no stream are for
 * create() and prepare(): they use the legacy stream, and the harness waits for it before the step.
 */
#ifndef WRONGROWS_BUFFERS_H
#define WRONGROWS_BUFFERS_H

#include <cuda_runtime.h>

#include "rows.h"

struct trial;

/* Poisoned rows on the device, with a zeroed, pageable copy on the host. */
struct rows new_rows(const char *name, int count, int columns, int element_size);

/* The same rows, with the host's copy in pinned memory. */
struct rows pinned(struct rows rows);

/* `count` zeroed ints on the device, for indices and lengths. */
int *new_ints(int count);
void upload_ints(int *device, const int *host, int count);

/* New inputs, unlike those of any other row, buffer or trial: on the host alone, or on both. */
void fill_host(struct trial *trial, struct rows rows);
void fill_rows(struct trial *trial, struct rows rows);

/* Marks the device's rows as unwritten or, given on_host(rows), the host's. */
void poison_rows(struct rows rows);
void poison_rows_with(struct rows rows, int byte);

/* Waits for `stream`, and returns the device's rows in host memory that the next call reuses. */
struct rows download_rows(struct rows rows, cudaStream_t stream);

#endif
