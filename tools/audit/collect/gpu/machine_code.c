#include "machine_code.h"

#include <elf.h>
#include <string.h>

/* From sm_70 on, an instruction has 128 bits, and the low 9 say what it does. */
struct instruction {
    uint64_t low, high;
};

enum opcode {
    ACQBULK = 0x02e, /* cudaGridDependencySynchronize() */
    BAR = 0x11d,
    CALL_ABS = 0x143, /* of a function in another section, as under -G or -rdc */
    CALL_REL = 0x144, /* of one that follows the kernel's own code */
    BRA = 0x147,
    LD = 0x180,
    LDG = 0x181,
    ST = 0x185,
    STG = 0x186,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    MEMBAR = 0x192,
    ATOMG = 0x1a8,
    ATOMG_CAS = 0x1a9,
    UTMALDG = 0x1b4,
    UTMASTG = 0x1b5,
    UTMAREDG = 0x1b6,
    UCGABAR = 0x1c7
};

/* Whether a load or a store is .STRONG: volatile, or relaxed or stronger. */
static bool is_strong(struct instruction instruction, int sm)
{
    const unsigned order = instruction.high >> 13 & 15;
    return sm < 80 ? order >> 2 == 2 : order == 5 || order == 7 || order == 10;
}

static bool is_conditional(struct instruction instruction)
{
    return (instruction.low >> 12 & 15) != 7;
}

/* How far a branch goes, in bytes from the next instruction. */
static int64_t distance(struct instruction branch, int sm)
{
    const int64_t field = (int64_t)(branch.low >> 34 | (branch.high & 0x1ffff) << 30) -
                          (int64_t)((branch.high & 0x20000) << 30);
    return 4 * (sm < 90 ? field : field * 256 + (int64_t)(branch.low >> 16 & 255));
}

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* What the instructions so far have shown. Offsets are INT64_MAX or -1 until there is one. */
struct scan {
    int64_t wait, barrier, last_poll, early_end;
    int64_t last_choice, farthest_jump; /* among branches and guarded loads, up to the wait */
    int64_t near_call, first_callee, far_call; /* the first of each */
    struct traits traits;
};

static void take_branch(struct scan *scan, int64_t at, int64_t target)
{
    scan->traits.polls |= target <= scan->last_poll && scan->last_poll >= 0;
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
    const enum opcode opcode = instruction.low & 0x1ff;
    const bool loads = opcode == LD || opcode == LDG, stores = opcode == ST || opcode == STG;
    const bool strong = (loads || stores) && is_strong(instruction, sm);
    scan->traits.fenced |= strong || opcode == MEMBAR || opcode == UCGABAR;
    scan->traits.tensor_maps |= sm >= 90 && opcode >= UTMALDG && opcode <= UTMAREDG;
    if ((strong && loads) || opcode == ATOM || opcode == ATOM_CAS || opcode == ATOMG ||
        opcode == ATOMG_CAS)
        scan->last_poll = at;
    if (loads && is_conditional(instruction) && at < scan->wait)
        scan->last_choice = at;
    if (opcode == BAR)
        scan->barrier = least(scan->barrier, at);
    if (opcode == BRA)
        take_branch(scan, at, at + 16 + distance(instruction, sm));
    if (opcode == CALL_ABS)
        scan->far_call = least(scan->far_call, at);
    if (opcode == CALL_REL) {
        scan->near_call = least(scan->near_call, at);
        scan->first_callee = least(scan->first_callee, at + 16 + distance(instruction, sm));
    }
    if (opcode == ACQBULK && sm >= 90)
        take_wait(scan, at, instruction);
}

static struct traits traits_of(const char *code, size_t size, int sm)
{
    struct scan scan = {.wait = INT64_MAX,
                        .barrier = INT64_MAX,
                        .near_call = INT64_MAX,
                        .first_callee = INT64_MAX,
                        .far_call = INT64_MAX,
                        .last_poll = -1,
                        .last_choice = -1,
                        .early_end = (int64_t)size};
    struct instruction instruction;
    for (size_t at = 0; at + sizeof instruction <= size; at += sizeof instruction) {
        memcpy(&instruction, code + at, sizeof instruction);
        take(&scan, (int64_t)at, instruction, sm);
    }
    /* If the kernel's own code has no wait, any call may be the one that waits. */
    if (scan.wait == INT64_MAX)
        scan.early_end = least(scan.early_end, scan.far_call);
    else if (scan.wait >= scan.first_callee)
        scan.early_end = least(scan.early_end, scan.near_call);
    scan.traits.early_bytes = scan.early_end > 0 ? (uint32_t)scan.early_end : 0;
    scan.traits.unresolved_map_loads = scan.traits.unresolved_map_stores = scan.traits.tensor_maps;
    return scan.traits;
}

static bool within(uint64_t offset, uint64_t length, size_t size)
{
    return offset <= size && length <= size - offset;
}

static bool read_section(const char *cubin, size_t size, const Elf64_Ehdr *header, uint64_t index,
                         Elf64_Shdr *section)
{
    if (!within(header->e_shoff, (index + 1) * sizeof *section, size))
        return false;
    memcpy(section, cubin + header->e_shoff + index * sizeof *section, sizeof *section);
    return true;
}

bool read_machine_code(const char *cubin, size_t size, int sm, traits_fn *found, void *context)
{
    static const char prefix[] = ".text.";
    Elf64_Ehdr header;
    Elf64_Shdr first, names, section;
    if (size < sizeof header || memcmp(cubin, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, cubin, sizeof header);
    /* A file with very many sections has these two numbers in its first. */
    if (!read_section(cubin, size, &header, 0, &first) ||
        !read_section(cubin, size, &header,
                      header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx,
                      &names) ||
        !within(names.sh_offset, names.sh_size, size))
        return false;
    for (uint64_t i = 0; i < (header.e_shnum ? header.e_shnum : first.sh_size); i++) {
        if (!read_section(cubin, size, &header, i, &section) || section.sh_name >= names.sh_size)
            return false;
        const char *name = cubin + names.sh_offset + section.sh_name;
        if (!memchr(name, '\0', names.sh_size - section.sh_name))
            return false;
        if (section.sh_type != SHT_PROGBITS || strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        if (!within(section.sh_offset, section.sh_size, size))
            return false;
        found(context, name + strlen(prefix),
              traits_of(cubin + section.sh_offset, section.sh_size, sm));
    }
    return true;
}
