/*
 * Which collector goes into a program on a GPU. `make` builds one, in audit/. The wheel has one for
 * each release of NVIDIA's Sanitizer API, in audit/RELEASE/.
 */
#ifndef WRONGROWS_GPU_COLLECTOR_H
#define WRONGROWS_GPU_COLLECTOR_H

#include "audit/collect/collector_fit.h"

/* The driver loads the library that this names into every process that starts CUDA. */
#define INJECTION "CUDA_INJECTION64_PATH"
#define NVTX_INJECTION "NVTX_INJECTION64_PATH" /* NVTX, too, loads only one tool */

struct gpu_collector {
    const char *path;    /* NULL if the kit has none */
    const char *problem; /* why it cannot run here, or NULL */
    const char *package; /* the Python package that would solve that, or NULL */
    struct collector_fit fit;
};

/* The newest that fits the driver and an installed Sanitizer API, or else the nearest to that. */
const struct gpu_collector *choose_gpu_collector(void);

/* The newest CUDA that the driver supports, such as 13000; 0 with no driver. */
int driver_cuda_version(void);

/* Why no program on a GPU can run under the collector, and what to do about it; or NULL. */
const char *why_no_gpu_collector(void);

/* The value for INJECTION, if there is no such reason. */
const char *gpu_collector_path(void);

#endif
