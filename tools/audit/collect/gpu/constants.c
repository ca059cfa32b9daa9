/*
 * A module's __constant__ variables lie side by side in constant bank 3. The symbol table says
 * where. An instruction names one in one of three ways:
 *
 *     LDC R5, c[0x3][0x10c]        directly: it loads just these 4 bytes
 *     LDC R5, c[0x3][R0+0x8]       indexed: it may load all of one variable
 *     LDC R5, c[scale+0xc]         by a relocation, in code that is not linked yet
 *
 * For an indexed load, the variable's own offset is part in the instruction and part in the
 * register. So the variable is the one that holds the known part of their sum.
 */
#include "constants.h"

#include <stdlib.h>

static bool is_variable(const struct cubin *cubin, struct cubin_symbol symbol)
{
    return cubin->constants && symbol.section == cubin->constants && symbol.size > 0 &&
           symbol.offset < BANK_BYTES && symbol.size <= BANK_BYTES - symbol.offset;
}

bool open_constant_bank(struct constant_bank *bank, const struct cubin *cubin)
{
    struct cubin_symbol symbol;
    size_t count = 0;
    *bank = (struct constant_bank){0};
    for (size_t i = 0; cubin->constants && cubin_symbol_at(cubin, i, &symbol); i++)
        count += is_variable(cubin, symbol);
    if (!count)
        return true;
    bank->variables = calloc(count, sizeof *bank->variables);
    bank->loaded = calloc(BANK_BYTES, sizeof *bank->loaded);
    if (!bank->variables || !bank->loaded)
        return false;
    for (size_t i = 0; cubin_symbol_at(cubin, i, &symbol); i++)
        if (is_variable(cubin, symbol))
            bank->variables[bank->variable_count++] =
                (struct constant_use){symbol.name, (uint32_t)symbol.offset, (uint32_t)symbol.size};
    return true;
}

void close_constant_bank(struct constant_bank *bank)
{
    free(bank->variables);
    free(bank->loaded);
    free(bank->uses);
}

static void note_bytes(struct constant_bank *bank, uint64_t offset, uint64_t size)
{
    if (offset >= BANK_BYTES)
        return;
    memset(bank->loaded + offset, true, size < BANK_BYTES - offset ? size : BANK_BYTES - offset);
    bank->any_loaded = true;
}

/* True if it has any for a variable. Then the offsets in its instructions mean nothing yet. */
static bool note_relocations(struct constant_bank *bank, const struct cubin *cubin,
                             const struct cubin_section *function, const struct code *code)
{
    struct cubin_relocation relocation;
    bool any = false;
    for (size_t i = 0; cubin_relocation_at(cubin, function, i, &relocation); i++) {
        const struct cubin_symbol variable = relocation.symbol;
        const uint64_t index = relocation.offset / sizeof(struct instruction);
        if (!is_variable(cubin, variable) || index >= code->count)
            continue;
        const struct constant_operand operand =
            constant_operand_of(instruction_at(code, index), code->sm);
        if (operand.size && !operand.indexed)
            note_bytes(bank, variable.offset + (uint64_t)relocation.addend, operand.size);
        else /* it takes the variable's address, to index it */
            note_bytes(bank, variable.offset, variable.size);
        any = true;
    }
    return any;
}

bool note_constant_loads(struct constant_bank *bank, const struct cubin *cubin,
                         const struct cubin_section *function, const struct code *code)
{
    bool indexed = false;
    if (!bank->variable_count || note_relocations(bank, cubin, function, code))
        return false;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const struct constant_operand operand = constant_operand_of(instruction, code->sm);
        if (!operand.size || operand.bank != VARIABLE_BANK)
            continue;
        if (operand.indexed)
            indexed = true;
        else
            note_bytes(bank, (uint64_t)operand.offset, operand.size);
    }
    return indexed;
}

static const struct constant_use *variable_at(const struct constant_bank *bank, uint32_t offset)
{
    for (size_t i = 0; i < bank->variable_count; i++)
        if (offset - bank->variables[i].offset < bank->variables[i].size)
            return &bank->variables[i];
    return NULL;
}

void note_indexed_load(struct constant_bank *bank, struct constant_operand operand,
                       struct register_value index)
{
    /* In table[i - 1], the -1 must not lead to the variable before the table. */
    const uint32_t forward = operand.offset > 0 ? (uint32_t)operand.offset : 0;
    for (unsigned i = 0; i < index.count && !index.in_arguments; i++) {
        const uint32_t start = (index.choices[i] + forward) % BANK_BYTES;
        const struct constant_use *variable = variable_at(bank, start);
        const struct constant_use *next = variable_at(bank, start + operand.size);
        /* first[last - i] and next[i - 1] can have the same known part. Naming the wrong one could
         * cause a false alarm, so neither is named. */
        const bool ambiguous = index.indexed && next && next != variable;
        if (variable && !ambiguous)
            note_bytes(bank, variable->offset, variable->size);
    }
}

static bool add_use(struct constant_bank *bank, struct traits *traits, struct constant_use use)
{
    if (traits->constant_count == bank->use_capacity) {
        const size_t capacity = 2 * bank->use_capacity + 16;
        struct constant_use *uses = realloc(bank->uses, capacity * sizeof *uses);
        if (!uses)
            return false;
        bank->uses = uses;
        bank->use_capacity = capacity;
    }
    bank->uses[traits->constant_count++] = use;
    traits->constants = bank->uses;
    return true;
}

bool take_constant_uses(struct constant_bank *bank, struct traits *traits)
{
    if (!bank->any_loaded)
        return true;
    for (size_t i = 0; i < bank->variable_count; i++) {
        const struct constant_use variable = bank->variables[i];
        const bool *loaded = bank->loaded + variable.offset;
        for (uint32_t start = 0, end; start < variable.size; start = end + 1) {
            for (end = start; end < variable.size && loaded[end];)
                end++;
            const struct constant_use run = {variable.variable, start, end - start};
            if (run.size && !add_use(bank, traits, run))
                return false;
        }
    }
    memset(bank->loaded, false, BANK_BYTES);
    bank->any_loaded = false;
    return true;
}
