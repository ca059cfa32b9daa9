/* Finds the addresses that a kernel's registers can hold, without running it. */
#ifndef WRONGROWS_AUDIT_REGISTERS_H
#define WRONGROWS_AUDIT_REGISTERS_H

#include "instructions.h"

enum { MAX_CHOICES = 6 };

/*
 * A register holds one of `choices`. They are kept modulo 65536, which is enough for an offset in a
 * constant bank or in the arguments. A value of which nothing is known is 0, indexed.
 */
struct register_value {
    uint16_t choices[MAX_CHOICES];
    uint16_t count;    /* 0 if no path to here sets the register */
    bool in_arguments; /* the address of the kernel's argument block is added */
    bool indexed;      /* an unknown number is added */
};

typedef void address_fn(void *context, struct instruction instruction,
                        struct register_value address);

/*
 * Calls `found` for each instruction that takes a tensor map, with the map's address, and for each
 * indexed load of a constant, with its register. An address that it cannot follow has no choices,
 * or is indexed.
 */
void follow_registers(const struct code *code, address_fn *found, void *context);

#endif
