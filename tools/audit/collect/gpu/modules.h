/* Contexts, and the modules that are loaded into them: each is kept, and patched. */
#ifndef WRONGROWS_AUDIT_MODULES_H
#define WRONGROWS_AUDIT_MODULES_H

#include "call.h"
#include "machine_code.h"

/* Such as 90, for sm_90. */
int architecture_of(CUcontext context);

/* The machine code of a module, which the driver shows only as it loads that. */
struct kept_cubin {
    char *bytes;
    size_t size;
    int sm;
    uint32_t number; /* from 1 */
};

/* NULL if there is none. It lasts until the module is unloaded. */
const struct kept_cubin *cubin_of(CUmodule module);

/* Never NULL. */
const struct traits *traits_of_kernel(CUmodule module, const char *name);

#endif
