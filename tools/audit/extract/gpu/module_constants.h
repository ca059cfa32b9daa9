/* The __constant__ variables that a bundle must save. */
#ifndef WRONGROWS_AUDIT_MODULE_CONSTANTS_H
#define WRONGROWS_AUDIT_MODULE_CONSTANTS_H

#include "audit/collect/gpu/call.h"
#include "audit/extract/saving.h"

/* Calls `found` for each __constant__ variable of the module that another process can restore. */
void each_constant(CUmodule module, void (*found)(struct saved_memory constant));

#endif
