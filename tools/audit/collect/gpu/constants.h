/* Which bytes of a module's __constant__ variables one kernel may load. */
#ifndef WRONGROWS_AUDIT_CONSTANTS_H
#define WRONGROWS_AUDIT_CONSTANTS_H

#include "cubin.h"
#include "machine_code.h"
#include "registers.h"

struct constant_bank {
    struct constant_use *variables; /* here the offset is in the bank */
    size_t variable_count;
    bool *loaded; /* for each byte of the bank */
    bool any_loaded;
    struct constant_use *uses;
    size_t use_capacity;
};

/* False if memory ran out. Close it in either case. */
bool open_constant_bank(struct constant_bank *bank, const struct cubin *cubin);
void close_constant_bank(struct constant_bank *bank);

/*
 * Notes the loads of one function, as far as its relocations or its direct offsets name them. True
 * if indexed loads remain, for note_indexed_load().
 */
bool note_constant_loads(struct constant_bank *bank, const struct cubin *cubin,
                         const struct cubin_section *function, const struct code *code);
void note_indexed_load(struct constant_bank *bank, struct constant_operand operand,
                       struct register_value index);

/* Moves what was noted into the traits. False if memory ran out. */
bool take_constant_uses(struct constant_bank *bank, struct traits *traits);

#endif
