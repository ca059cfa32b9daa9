#include "machine_code.h"

#include "constants.h"
#include "cubin.h"
#include "instructions.h"
#include "registers.h"
#include "signs.h"
#include "tensor_map.h"

#include <stdlib.h>

/* ---- The programmatic wait */

static bool is_conditional(struct instruction instruction)
{
    return guard_of(instruction) != ALWAYS;
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* What the instructions so far have shown. Offsets are INT64_MAX or -1 until there is one. */
struct scan {
    int64_t wait, barrier, early_end;
    int64_t last_choice, farthest_jump; /* among branches and guarded loads, up to the wait */
    int64_t near_call, first_callee, far_call; /* the first of each */
};

static void take_branch(struct scan *scan, int64_t at, int64_t target)
{
    if (at < scan->wait) {
        scan->last_choice = at;
        scan->farthest_jump = target > scan->farthest_jump ? target : scan->farthest_jump;
    } else if (target <= scan->last_choice) {
        /* Code in a loop round the wait can run after it alone, unless it leads straight there. */
        scan->early_end = least(scan->early_end, target);
    }
}

static void take_wait(struct scan *scan, int64_t at, struct instruction wait)
{
    if (at > scan->wait)
        return;
    scan->wait = scan->early_end = at;
    if (is_conditional(wait))
        scan->last_choice = at;
    /* If only some threads wait, a barrier may be how they hold the others back. */
    if (scan->farthest_jump > at || is_conditional(wait))
        scan->early_end = least(at, scan->barrier);
}

static void take(struct scan *scan, int64_t at, struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const bool loads = is_load(opcode, sm);
    if (loads && is_conditional(instruction) && at < scan->wait)
        scan->last_choice = at;
    if (opcode == BAR)
        scan->barrier = least(scan->barrier, at);
    if (opcode == BRA)
        take_branch(scan, at, at + 16 + branch_distance(instruction, sm));
    if (opcode == CALL_ABS)
        scan->far_call = least(scan->far_call, at);
    if (opcode == CALL_REL) {
        scan->near_call = least(scan->near_call, at);
        scan->first_callee = least(scan->first_callee, at + 16 + branch_distance(instruction, sm));
    }
    if (opcode == ACQBULK && sm >= 90)
        take_wait(scan, at, instruction);
}

static uint32_t early_bytes_of(const struct code *code)
{
    struct scan scan = {.wait = INT64_MAX,
                        .barrier = INT64_MAX,
                        .near_call = INT64_MAX,
                        .first_callee = INT64_MAX,
                        .far_call = INT64_MAX,
                        .last_choice = -1,
                        .early_end = (int64_t)code->count * 16};
    for (size_t i = 0; i < code->count; i++)
        take(&scan, (int64_t)i * 16, instruction_at(code, i), code->sm);
    /* If the kernel's own code has no wait, any call may be the one that waits. */
    if (scan.wait == INT64_MAX)
        scan.early_end = least(scan.early_end, scan.far_call);
    else if (scan.wait >= scan.first_callee)
        scan.early_end = least(scan.early_end, scan.near_call);
    return scan.early_end > 0 ? (uint32_t)scan.early_end : 0;
}

/* ---- Tensor maps and constants */

enum { MAX_MAP_USES = 64, MAX_ARGUMENT_BYTES = 32764 };

struct module_reader {
    struct cubin cubin;
    int sm;
    struct constant_bank bank;
    size_t *callees;   /* of the function that is being read, by section */
    size_t *called_by; /* for each section, the last function that has it among its callees */
    struct known_signs {
        bool known;
        unsigned signs;
    } * signs; /* of each section's own code */

    struct traits traits;
    uint32_t *volatile_code;
    struct map_use maps[MAX_MAP_USES];
    bool in_callee, follows_constants;
};

static bool add_map_use(struct module_reader *reader, struct map_use use)
{
    size_t *count = &reader->traits.map_count;
    for (size_t i = 0; i < *count; i++)
        if (reader->maps[i].offset == use.offset && reader->maps[i].access == use.access)
            return true;
    if (*count == MAX_MAP_USES || use.offset > MAX_ARGUMENT_BYTES - TENSOR_MAP_BYTES)
        return false;
    reader->maps[(*count)++] = use;
    return true;
}

static void take_map(struct module_reader *reader, enum opcode opcode,
                     struct register_value address)
{
    const enum access access = opcode == UTMALDG   ? ACCESS_READ
                               : opcode == UTMASTG ? ACCESS_WRITE
                                                   : ACCESS_ATOMIC;
    /* What a callee's registers hold depends on its caller, and calls are not followed. */
    bool resolved = address.count && address.in_arguments && !address.indexed && !reader->in_callee;
    for (unsigned i = 0; resolved && i < address.count; i++)
        resolved = add_map_use(reader, (struct map_use){address.choices[i], access});
    reader->traits.unresolved_map_loads |= !resolved && access == ACCESS_READ;
    reader->traits.unresolved_map_stores |= !resolved && access != ACCESS_READ;
}

static void take_address(void *context, struct instruction instruction,
                         struct register_value address)
{
    struct module_reader *reader = context;
    const struct constant_operand operand = constant_operand_of(instruction, reader->sm);
    if (takes_tensor_map(instruction, reader->sm))
        take_map(reader, opcode_of(instruction), address);
    else if (reader->follows_constants && operand.bank == VARIABLE_BANK)
        note_indexed_load(&reader->bank, operand, address);
}

static struct code code_of(const struct module_reader *reader, const struct cubin_section *function)
{
    const struct cubin_section *literals = function->literals;
    return (struct code){.bytes = function->bytes,
                         .count = function->size / sizeof(struct instruction),
                         .sm = reader->sm,
                         .literals = literals ? literals->bytes : NULL,
                         .literal_bytes = literals ? literals->size : 0};
}

/* Following the registers is the slow part, and few kernels need it. */
static void find_accesses(struct module_reader *reader, const struct cubin_section *function,
                          bool tensor_maps)
{
    const struct code code = code_of(reader, function);
    reader->follows_constants = note_constant_loads(&reader->bank, &reader->cubin, function, &code);
    if (tensor_maps || reader->follows_constants)
        follow_registers(&code, take_address, reader);
}

/* Under -G or -rdc a function has a section of its own, and its callers' relocations name it. */
static size_t find_callees(struct module_reader *reader, size_t caller)
{
    const struct cubin *cubin = &reader->cubin;
    size_t count = 0;
    reader->called_by[caller] = caller;
    for (size_t done = 0; done <= count; done++) {
        const size_t function = done ? reader->callees[done - 1] : caller;
        struct cubin_relocation relocation;
        for (size_t i = 0; cubin_relocation_at(cubin, &cubin->sections[function], i, &relocation);
             i++) {
            const struct cubin_section *section = relocation.symbol.section;
            if (!section || !section->function || relocation.symbol.is_kernel)
                continue;
            const size_t callee = (size_t)(section - cubin->sections);
            if (reader->called_by[callee] != caller)
                reader->callees[count++] = callee;
            reader->called_by[callee] = caller;
        }
    }
    return count;
}

/* The device's runtime has several such functions, and a kernel names one to launch another. */
static bool launches_kernels(const struct cubin *cubin, const struct cubin_section *function)
{
    struct cubin_relocation relocation;
    for (size_t i = 0; cubin_relocation_at(cubin, function, i, &relocation); i++)
        if (strstr(relocation.symbol.name, "cudaLaunchDevice") ||
            strstr(relocation.symbol.name, "cudaCDP2LaunchDevice"))
            return true;
    return false;
}

static unsigned own_signs(struct module_reader *reader, size_t section)
{
    const struct cubin_section *function = &reader->cubin.sections[section];
    if (!reader->signs[section].known) {
        const struct code code = code_of(reader, function);
        reader->signs[section] = (struct known_signs){
            true, signs_of(&code) | (launches_kernels(&reader->cubin, function) ? SIGN_LAUNCH : 0)};
    }
    return reader->signs[section].signs;
}

/* Those of all the functions that are no kernels. */
static unsigned signs_of_functions(struct module_reader *reader)
{
    const struct cubin *cubin = &reader->cubin;
    struct known_signs *all = &reader->signs[0]; /* section 0 has no code */
    struct cubin_symbol symbol;
    for (size_t i = 0; !all->known && cubin_symbol_at(cubin, i, &symbol); i++)
        if (symbol.section && symbol.section->function && !symbol.is_kernel &&
            strcmp(symbol.name, symbol.section->function) == 0 && symbol.size)
            all->signs |= own_signs(reader, (size_t)(symbol.section - cubin->sections));
    all->known = true;
    return all->signs;
}

static bool read_function(struct module_reader *reader, size_t section)
{
    const struct cubin_section *function = &reader->cubin.sections[section];
    const struct code code = code_of(reader, function);
    const size_t callee_count = find_callees(reader, section);
    unsigned signs = own_signs(reader, section);
    for (size_t i = 0; i < callee_count; i++)
        signs = with_callee(signs, own_signs(reader, reader->callees[i]));
    if (signs & SIGN_INDIRECT_CALL) /* it may lead to any of them */
        signs = with_callee(signs, signs_of_functions(reader));
    reader->traits = traits_from(signs);
    if (reader->cubin.constants && reader->cubin.for_debugger)
        reader->traits.uses |= USES_HIDDEN_CONSTANTS;
    reader->traits.early_bytes = early_bytes_of(&code);
    free(reader->volatile_code);
    reader->traits.volatile_code = reader->volatile_code =
        calloc(code.count / 32 + 1, sizeof(uint32_t));
    if (!reader->volatile_code)
        return false;
    if (signs & (SIGN_STRONG_LOAD | SIGN_STRONG_CHANGE))
        reader->traits.volatile_words = find_volatile_code(&code, reader->volatile_code);
    reader->traits.maps = reader->maps;
    reader->in_callee = false;
    find_accesses(reader, function, own_signs(reader, section) & SIGN_TENSOR_MAP);
    reader->in_callee = true;
    for (size_t i = 0; i < callee_count; i++)
        find_accesses(reader, &reader->cubin.sections[reader->callees[i]],
                      own_signs(reader, reader->callees[i]) & SIGN_TENSOR_MAP);
    return take_constant_uses(&reader->bank, &reader->traits);
}

/* With no name, it reads every function. */
bool read_kernel_code(const char *cubin, size_t size, int sm, const char *kernel, traits_fn *found,
                      void *context)
{
    struct module_reader reader = {.sm = sm};
    bool good =
        open_cubin(&reader.cubin, cubin, size) && open_constant_bank(&reader.bank, &reader.cubin);
    if (good) {
        reader.callees = calloc(reader.cubin.section_count, sizeof *reader.callees);
        reader.called_by = calloc(reader.cubin.section_count, sizeof *reader.called_by);
        reader.signs = calloc(reader.cubin.section_count, sizeof *reader.signs);
        good = reader.callees && reader.called_by && reader.signs;
    }
    for (size_t i = 1; good && i < reader.cubin.section_count; i++) {
        const char *function = reader.cubin.sections[i].function;
        if (!function || (kernel && strcmp(function, kernel) != 0))
            continue;
        good = read_function(&reader, i);
        if (good)
            found(context, function, reader.traits);
    }
    free(reader.signs);
    free(reader.volatile_code);
    free(reader.called_by);
    free(reader.callees);
    close_constant_bank(&reader.bank);
    close_cubin(&reader.cubin);
    return good;
}

bool read_machine_code(const char *cubin, size_t size, int sm, traits_fn *found, void *context)
{
    return read_kernel_code(cubin, size, sm, NULL, found, context);
}
