/*
 * An unwinder finds a frame's caller by a small program in the function's .eh_frame record, and
 * libgcc runs that program afresh for each frame of each stack. For nearly all compiled code the
 * result is just "the caller's stack starts N bytes above rsp, or rbp". So we keep that rule for
 * each return address. A stack with any other kind of frame, such as a signal's, is left to libgcc.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for dl_iterate_phdr() */
#endif

#include "native_frames.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <unwind.h>

struct native_walk {
    void **frames;
    size_t count, most;
    const void *first; /* the frames before this return address are our own */
};

static _Unwind_Reason_Code take_frame(struct _Unwind_Context *context, void *data)
{
    struct native_walk *walk = data;
    void *address = (void *)_Unwind_GetIP(context); /* NOLINT(performance-no-int-to-ptr) */
    if (!address || walk->count == walk->most)
        return _URC_END_OF_STACK;
    if (walk->count || address == walk->first)
        walk->frames[walk->count++] = address;
    return _URC_NO_REASON;
}

#ifdef __x86_64__

/* ---- The rule for one return address */

enum { WORD = 8, RBP = 6, RSP = 7, RETURN_ADDRESS = 16 }; /* DWARF's numbers for the registers */
enum { RBP_SLOT_BITS = 6, SIZE_BITS = 20, RULE_BITS = 2 + RBP_SLOT_BITS + SIZE_BITS };

/* A frame's *top* is the caller's rsp, and the return address is the word below that. */
struct frame_rule {
    enum { OTHER_FRAME, ABOVE_RSP, ABOVE_RBP, OUTERMOST_FRAME } kind;
    uint64_t size;     /* from that register to the top, in bytes */
    uint64_t rbp_slot; /* the caller's rbp is this many words below the top; 0 if it is unchanged */
};

/* DWARF's DW_CFA_ instructions. The first three have an operand in their low 6 bits. */
enum unwind_instruction {
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
    CFA_NOP = 0,
    ADVANCE_LOC1 = 2,
    ADVANCE_LOC2 = 3,
    ADVANCE_LOC4 = 4,
    UNDEFINED = 7,
    REMEMBER_STATE = 10,
    RESTORE_STATE = 11,
    DEF_CFA = 12,
    DEF_CFA_REGISTER = 13,
    DEF_CFA_OFFSET = 14,
    GNU_ARGS_SIZE = 0x2e
};

struct unwind_program {
    const uint8_t *next, *end;
    uint64_t distance; /* from the function's start to the instruction that is asked about */
    uint64_t reached;
    struct frame_rule rule, remembered[4];
    size_t remembered_count;
};

static uint64_t take_fixed(struct unwind_program *program, size_t size)
{
    uint64_t number = 0;
    memcpy(&number, program->next, size);
    program->next += size;
    return number;
}

static uint64_t take_leb128(struct unwind_program *program)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        number |= (uint64_t)(*program->next & 0x7f) << shift % 64;
        if (!(*program->next++ & 0x80))
            return number;
    }
}

static bool take_base(struct unwind_program *program)
{
    const uint64_t base = take_leb128(program);
    program->rule.kind = base == RSP ? ABOVE_RSP : ABOVE_RBP;
    return base == RSP || base == RBP;
}

static bool set_slot(struct frame_rule *rule, unsigned saved, uint64_t slot)
{
    if (saved == RBP)
        rule->rbp_slot = slot;
    return saved != RSP && (saved != RETURN_ADDRESS || slot == 1);
}

/* False for an instruction that no rule of ours can express. */
static bool run_instruction(struct unwind_program *program)
{
    const unsigned first = *program->next++, low = first & 0x3f;
    struct frame_rule *rule = &program->rule;
    switch (first == low ? first : first - low) {
    case ADVANCE_LOC:
        program->reached += low;
        return true;
    case ADVANCE_LOC1:
    case ADVANCE_LOC2:
    case ADVANCE_LOC4:
        program->reached += take_fixed(program, (size_t)1 << (first - ADVANCE_LOC1));
        return true;
    case OFFSET:
        return set_slot(rule, low, take_leb128(program));
    case RESTORE:
        return set_slot(rule, low, 0);
    case UNDEFINED:
        rule->kind = OUTERMOST_FRAME;
        return take_leb128(program) == RETURN_ADDRESS;
    case REMEMBER_STATE:
        if (program->remembered_count == sizeof program->remembered / sizeof *rule)
            return false;
        program->remembered[program->remembered_count++] = *rule;
        return true;
    case RESTORE_STATE:
        if (!program->remembered_count)
            return false;
        *rule = program->remembered[--program->remembered_count];
        return true;
    case DEF_CFA_REGISTER:
        return take_base(program);
    case DEF_CFA:
        if (!take_base(program))
            return false;
        /* fall through */
    case DEF_CFA_OFFSET:
        rule->size = take_leb128(program);
        return true;
    case GNU_ARGS_SIZE:
        take_leb128(program);
        return true;
    default:
        return first == CFA_NOP;
    }
}

static bool run_program(struct unwind_program *program)
{
    while (program->next < program->end && program->reached <= program->distance)
        if (!run_instruction(program))
            return false;
    return true;
}

/* Returns the record's second word. */
static uint64_t open_record(struct unwind_program *program, const uint8_t *record)
{
    program->next = record;
    program->end = record + sizeof(uint32_t) + take_fixed(program, sizeof(uint32_t));
    return take_fixed(program, sizeof(uint32_t));
}

/* The record that many functions share. Only the forms that gcc and clang write are read. */
static bool run_common_record(struct unwind_program *program, const uint8_t *record)
{
    static const char plain[] = "\1zR\0\1\x78\x10", with_handlers[] = "\1zPLR\0\1\x78\x10";
    enum { RELATIVE_32_BITS = 0x1b };
    open_record(program, record);
    const size_t length = program->next[2] == 'P' ? sizeof with_handlers - 1 : sizeof plain - 1;
    if (memcmp(program->next, program->next[2] == 'P' ? with_handlers : plain, length) != 0)
        return false;
    program->next += length;
    const uint64_t encodings = take_leb128(program);
    program->next += encodings;
    return program->next[-1] == RELATIVE_32_BITS && run_program(program);
}

/* libgcc exports this, and has no public header for it. */
struct unwind_bases {
    void *text, *data, *function;
};
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const uint8_t *_Unwind_Find_FDE(void *instruction, struct unwind_bases *bases);

static struct frame_rule read_rule(char *return_address)
{
    static const struct frame_rule other = {OTHER_FRAME, 0, 0};
    struct unwind_bases bases;
    const uint8_t *record = _Unwind_Find_FDE(return_address - 1, &bases);
    if (!record)
        return other;
    struct unwind_program program = {.distance =
                                         (uint64_t)(return_address - 1 - (char *)bases.function)};
    if (!run_common_record(&program, record + sizeof(uint32_t) - open_record(&program, record)))
        return other;
    open_record(&program, record);
    program.next += 2 * sizeof(uint32_t); /* the function's start and size */
    const uint64_t extra = take_leb128(&program);
    program.next += extra;
    const bool read = run_program(&program);
    const struct frame_rule rule = program.rule;
    const bool fits = rule.size % WORD == 0 && rule.size / WORD < 1U << SIZE_BITS &&
                      rule.rbp_slot < 1U << RBP_SLOT_BITS;
    return read && fits ? rule : other;
}

/* ---- The rules so far */

/* One word has a rule, and the bits of its address that the word's index does not imply. */
enum { INDEX_BITS = 14 };
static _Atomic uint64_t rules[1 << INDEX_BITS];

static struct frame_rule rule_for(char *return_address)
{
    const uint64_t tag = (uintptr_t)return_address >> INDEX_BITS;
    _Atomic uint64_t *slot = &rules[((uintptr_t)return_address ^ tag) % (1 << INDEX_BITS)];
    const uint64_t word = atomic_load_explicit(slot, memory_order_relaxed);
    if (word >> RULE_BITS == tag)
        return (struct frame_rule){word % 4, (word >> 2) % (1 << SIZE_BITS) * WORD,
                                   (word >> (2 + SIZE_BITS)) % (1 << RBP_SLOT_BITS)};
    const struct frame_rule rule = read_rule(return_address);
    *slot = tag << RULE_BITS | rule.rbp_slot << (2 + SIZE_BITS) | rule.size / WORD << 2 | rule.kind;
    return rule;
}

/* Another library may take the addresses of one that was unloaded. */
static int forget_unloaded(struct dl_phdr_info *info, size_t size, void *unused)
{
    static _Atomic unsigned long long unloaded;
    (void)size, (void)unused;
    if (unloaded == info->dlpi_subs)
        return 1;
    for (size_t i = 0; i < 1 << INDEX_BITS; i++)
        atomic_store_explicit(&rules[i], 0, memory_order_relaxed);
    unloaded = info->dlpi_subs;
    return 1;
}

/* `frame` is a frame's rbp, which points at its caller's rbp and then at the return address. */
static bool walk_by_rules(struct native_walk *walk, char *const *frame)
{
    char *const *top = frame + 2;
    char *rbp = frame[0];
    dl_iterate_phdr(forget_unloaded, NULL);
    while (walk->count < walk->most && top[-1]) {
        const struct frame_rule rule = rule_for(top[-1]);
        walk->frames[walk->count++] = top[-1];
        if (rule.kind == OUTERMOST_FRAME || rule.kind == OTHER_FRAME)
            return rule.kind == OUTERMOST_FRAME;
        top = (rule.kind == ABOVE_RSP ? top : (char *const *)(void *)rbp) + rule.size / WORD;
        if (rule.rbp_slot)
            rbp = *(top - rule.rbp_slot);
    }
    return true;
}

#endif

__attribute__((noinline)) size_t audit_native_frames(void **frames, size_t most)
{
    struct native_walk walk = {frames, 0, most, __builtin_return_address(0)};
#ifdef __x86_64__
    if (walk_by_rules(&walk, __builtin_frame_address(0)))
        return walk.count;
    walk.count = 0;
#endif
    _Unwind_Backtrace(take_frame, &walk);
    return walk.count;
}
