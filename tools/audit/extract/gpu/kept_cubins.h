/* The machine code of each module, which the driver shows only as it loads that. */
#ifndef WRONGROWS_AUDIT_KEPT_CUBINS_H
#define WRONGROWS_AUDIT_KEPT_CUBINS_H

#include "audit/collect/gpu/call.h"
#include "audit/extract/saving.h"

/* Until this is called, keep_cubin() does nothing. */
void begin_keeping_cubins(void);
void keep_cubin(const Sanitizer_ResourceModuleData *module);

struct kept_cubin {
    char *bytes;
    size_t size;
    int sm;
    uint32_t number; /* from 1 */
};

/* NULL if there is none. */
const struct kept_cubin *cubin_of(CUmodule module);

/* Calls `found` for each __constant__ variable of the module that another process can restore. */
void each_constant(CUmodule module, void (*found)(struct saved_memory constant));

#endif
