/*
 * A kernel's arguments, and the accesses that no patch reports but that they and its machine code
 * imply: those through tensor maps, and loads of __constant__ variables.
 */
#ifndef WRONGROWS_AUDIT_KERNEL_ARGUMENTS_H
#define WRONGROWS_AUDIT_KERNEL_ARGUMENTS_H

#include "audit/collect/harvest.h"
#include "call.h"

/* It starts zeroed, and its `items` are to be freed. */
struct implied_accesses {
    struct implied_access {
        struct extent extent;
        enum access access;
    } * items;
    size_t count;
    bool incomplete; /* the kernel has others, which nothing will report */
};

struct kernel_call {
    CUmodule module;
    CUfunction function;
    const char *name;
    void **pointers, **extra; /* as cuLaunchKernel takes them */
};

/* Sets the task's `arguments`, and fills `implied` unless that is NULL. */
void read_arguments(struct kernel_call kernel, struct task *task, struct implied_accesses *implied);

/* For the shadow's `record_loads`. */
bool record_map_loads(const struct traced_kernel *kernel, const struct map_loads *loads,
                      bool early);

#endif
