/* Contexts, and the modules that are loaded into them: each is read, and then patched. */
#ifndef WRONGROWS_AUDIT_MODULES_H
#define WRONGROWS_AUDIT_MODULES_H

#include "call.h"
#include "machine_code.h"

/* Such as 90, for sm_90. */
int architecture_of(CUcontext context);

/* Never NULL. They last until another module is given the same handle. */
const struct traits *traits_of_kernel(CUmodule module, const char *name);

#endif
