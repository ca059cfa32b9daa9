/* What the C++ that is compiled into a .cu file needs from the model. Programs do not use it. */
#ifndef WRONGROWS_MODEL_KERNEL_H
#define WRONGROWS_MODEL_KERNEL_H

#include "cuda_runtime_api.h"

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#ifdef __cplusplus
/* No function sees one of these change while it runs, and a constant needs no access hook. */
#define MODEL_BUILT_IN const
extern "C" {
#else
#define MODEL_BUILT_IN
#endif

extern MODEL_BUILT_IN uint3 threadIdx, blockIdx, blockDim, gridDim;
extern MODEL_BUILT_IN bool model_on_host;

/* launch.c */

/* The threads of a block that have yet to start. */
struct model_cursor {
    const uint3 *next, *end;
};

/* Takes threads from the cursor, and for each sets *index and calls the kernel. */
typedef void model_threads_fn(const void *function, const void *arguments,
                              struct model_cursor *cursor, uint3 *index);

struct model_parameter {
    size_t offset, size;
    bool pointer;
};

struct model_kernel {
    const void *function;
    const char *name;
    model_threads_fn *threads;
    size_t count;
    const struct model_parameter *parameters;
    int max_threads; /* from __launch_bounds__, or 0 */
    bool rewritten;  /* so its accesses are checked, and its variables are known */
    /* typeid's name of a class that is local to it, or NULL. That holds its own mangled name. */
    const char *local_class;
    bool has_namesake; /* model_add_kernel() sets this, as for an overload */
};

/* Makes a kernel known by its address, unless it already is. Returns true. */
bool model_add_kernel(struct model_kernel kernel);

/* symbol.c and shared.c: the rewrite puts one of these after each variable's declaration. */

bool model_device_variable(const volatile void *address, size_t size, const char *name);
bool model_managed_variable(const volatile void *address, size_t size, const char *name);
bool model_shared_variable(const volatile void *address, size_t size, const char *name);
extern char model_dynamic_shared[];

/* barrier.c. `file` and `line` are the caller's. */

enum model_collective {
    MODEL_SHUFFLE,
    MODEL_BALLOT,
    MODEL_MATCH,
    MODEL_ADD,
    MODEL_MIN,
    MODEL_MAX,
    MODEL_AND,
    MODEL_OR,
    MODEL_XOR
};

/* Waits for the block's other threads, and combines their values. */
int64_t model_block_barrier(enum model_collective how, int64_t value, const char *file, int line);
/* The same for the lanes in `mask`. A shuffle gets the value of lane `source`. */
int64_t model_warp_barrier(enum model_collective how, unsigned mask, int64_t value, int source,
                           const char *file, int line);
/* Waits for the lanes that are on their way to the same source location, and returns their mask. */
unsigned model_converge(const void *file, int line);
void model_grid_barrier(void);

/* access.c: these come before the operation, and may let other threads run. */

void model_atomic(const volatile void *address, size_t size, uint64_t operand);
void model_exchange(const volatile void *address, size_t size, uint64_t operand);
void model_swap(const volatile void *address, size_t size, uint64_t operand);
void model_fence(bool beyond_block);

/* kernel.c */

/* Runs the running kernel's programmatic producer, if it has one that has not run. */
void model_wait_for_producer(void);
/* Abandons the running kernel. Nothing more runs, and every later call fails with `error`. */
__attribute__((noreturn)) void model_trap(cudaError_t error);
/* Advances when it is read, so that a spin on it ends. */
long long model_clock(void);

/* clock() in a .cu file: the same cycles in a kernel, and the C library's time on the host. */
clock_t model_either_clock(void);

#ifdef __cplusplus
}
#endif

#endif
