/*
 * How a GPU's instructions are encoded, as far as the collector reads them. NVIDIA does not publish
 * this. The tests check it against what nvcc makes of known kernels.
 */
#ifndef WRONGROWS_AUDIT_INSTRUCTIONS_H
#define WRONGROWS_AUDIT_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* From sm_70 on, an instruction has 128 bits, and the low 9 say what it does. */
struct instruction {
    uint64_t low, high;
};

/* The instructions of one function. */
struct code {
    const char *bytes;
    size_t count;
    int sm;
    const char *literals; /* constant bank 2, where the compiler keeps some numbers */
    size_t literal_bytes;
};

/* The names are nvdisasm's. An opcode below UNIFORM, plus UNIFORM, works on uniform registers. */
enum opcode {
    MOV = 0x002,
    R2P = 0x004,
    CS2R = 0x005,
    VOTE = 0x006,
    SEL = 0x007,
    FSETP = 0x00b,
    ISETP = 0x00c,
    IADD3 = 0x010,
    LEA = 0x011,
    LOP3 = 0x012,
    IADD3_64 = 0x017,
    PLOP3 = 0x01c,
    IMAD = 0x024,
    IMAD_WIDE = 0x025,
    IMAD_HI = 0x027,
    DMUL = 0x028,
    DFMA = 0x02b,
    ACQBULK = 0x02e, /* cudaGridDependencySynchronize() */
    ELECT = 0x02f,
    HADD2 = 0x030,
    HFMA2 = 0x031,
    IADD = 0x035, /* before sm_100 this is HFMA2.MMA */
    VIADD = 0x036,
    UNIFORM = 0x080,
    ULDC = 0x0b9,
    ULDC_INDEXED = 0x0bb,
    R2UR = 0x0ca,
    CS2UR = 0x0cb,
    FLO = 0x100,
    F2F = 0x104,
    FRND = 0x107,
    F2F_64 = 0x110,
    FRND_64 = 0x113,
    NOP = 0x118,
    DEPBAR = 0x11a,
    BAR = 0x11d,
    BSYNC = 0x141,
    CALL_ABS = 0x143, /* of a function in another section, as under -G or -rdc */
    CALL_REL = 0x144, /* of one that follows the kernel's own code */
    BRA = 0x147,
    BRX = 0x149,
    JMP = 0x14a,
    JMX = 0x14c,
    EXIT = 0x14d,
    RET = 0x150,
    BRXU = 0x158,
    JMXU = 0x159,
    NANOSLEEP = 0x15d,
    FIRST_TEXTURE = 0x160, /* TEX, TLD4, TLD and TXD */
    LAST_TEXTURE = 0x16d,
    LDG_256 = 0x17e,
    STG_256 = 0x17f,
    LD = 0x180,
    LDG = 0x181,
    LDC = 0x182,
    LDS = 0x184,
    ST = 0x185,
    STG = 0x186,
    STS = 0x188,
    SHFL = 0x189,
    ATOM = 0x18a,
    ATOM_CAS = 0x18b,
    RED = 0x18e,
    CCTL = 0x18f,
    MEMBAR = 0x192,
    FIRST_SURFACE = 0x199, /* SULD, SUST and SURED */
    LAST_SURFACE = 0x1a0,
    ATOM_FLOAT = 0x1a2,
    ATOMG_FLOAT = 0x1a3,
    LDGMC = 0x1a4, /* multimem.ld_reduce */
    RED_FLOAT = 0x1a6,
    SYNCS_TRY_WAIT = 0x1a7,
    ATOMG = 0x1a8,
    ATOMG_CAS = 0x1a9,
    LDCU = 0x1ac,
    SYNCS_UNIFORM = 0x1b2,
    UTMALDG = 0x1b4,
    UTMASTG = 0x1b5,
    UTMAREDG = 0x1b6,
    UTMACCTL = 0x1b9,
    UBLKCP = 0x1ba,
    UBLKRED = 0x1bb,
    S2UR = 0x1c3,
    UCGABAR = 0x1c7, /* a cluster's barrier */
    REDUX = 0x1c4,
    WARPGROUP = 0x1c5,
    FENCE = 0x1c6 /* fence.proxy */
};

/* Where the second and the third operand come from. The first is always a register. */
enum form {
    REGISTER_REGISTER = 1,
    REGISTER_NUMBER,
    REGISTER_CONSTANT,
    NUMBER_REGISTER,
    CONSTANT_REGISTER,
    UNIFORM_REGISTER,
    REGISTER_UNIFORM
};

/* The constant banks. */
enum { DRIVER_BANK = 0, LITERAL_BANK = 2, VARIABLE_BANK = 3, BANK_BYTES = 1 << 16 };

enum { ALWAYS = 7 }; /* the predicate PT */

static inline struct instruction instruction_at(const struct code *code, size_t index)
{
    struct instruction instruction;
    memcpy(&instruction, code->bytes + index * sizeof instruction, sizeof instruction);
    return instruction;
}

/* Up to 32 bits, all from one half of the instruction. */
static inline uint32_t bits_of(struct instruction instruction, unsigned first, unsigned count)
{
    const uint64_t half = first < 64 ? instruction.low : instruction.high;
    return (uint32_t)(half >> first % 64 & ((UINT64_C(1) << count) - 1));
}

static inline enum opcode opcode_of(struct instruction instruction)
{
    return bits_of(instruction, 0, 9);
}

static inline enum form form_of(struct instruction instruction)
{
    return bits_of(instruction, 9, 3);
}

/* The predicate under which it runs, plus 8 if that must be false. */
static inline unsigned guard_of(struct instruction instruction)
{
    return bits_of(instruction, 12, 4);
}

/* Of global or generic memory. */
static inline bool is_load(enum opcode opcode, int sm)
{
    return opcode == LD || opcode == LDG || (opcode == LDG_256 && sm >= 100) ||
           (opcode == LDGMC && sm >= 90);
}

static inline bool takes_tensor_map(struct instruction instruction, int sm)
{
    return sm >= 90 && opcode_of(instruction) >= UTMALDG && opcode_of(instruction) <= UTMAREDG;
}

/* How far a branch goes, in bytes from the next instruction. */
static inline int64_t branch_distance(struct instruction branch, int sm)
{
    const int64_t field = (int64_t)(branch.low >> 34 | (branch.high & 0x1ffff) << 30) -
                          (int64_t)((branch.high & 0x20000) << 30);
    return 4 * (sm < 90 ? field : field * 256 + (int64_t)(branch.low >> 16 & 255));
}

static inline uint32_t bytes_loaded(struct instruction load)
{
    static const uint8_t bytes[] = {1, 1, 2, 2, 4, 8, 16, 32};
    return bytes[bits_of(load, 73, 3)];
}

/* c[bank][offset], or c[bank][register + offset] if it is indexed. */
struct constant_operand {
    uint32_t size; /* 0 if the instruction has no such operand */
    uint32_t bank;
    int32_t offset;
    bool indexed;
};

/* Of the constant that an arithmetic instruction takes. From sm_100 on, only loads take one. */
static inline uint32_t constant_operand_bytes(struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const enum form form = form_of(instruction);
    const bool arithmetic = opcode < UNIFORM || (opcode >= FLO && opcode <= FRND_64);
    const bool bank_in_register = bits_of(instruction, 91, 1);
    if (sm >= 100 || !arithmetic || bank_in_register ||
        (form != REGISTER_CONSTANT && form != CONSTANT_REGISTER))
        return 0;
    const bool converts = (opcode >= F2F && opcode <= FRND) || opcode >= F2F_64;
    const bool wide_addend =
        (opcode == IMAD_WIDE || opcode == IMAD_HI) && form == REGISTER_CONSTANT;
    if (converts)
        return 1U << bits_of(instruction, 84, 2);
    return wide_addend || (opcode >= DMUL && opcode <= DFMA) ? 8 : 4;
}

static inline struct constant_operand constant_operand_of(struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const bool ldcu = opcode == LDCU && sm >= 100 && form_of(instruction) == REGISTER_CONSTANT;
    const bool uldc = (opcode == ULDC || opcode == ULDC_INDEXED) && sm < 100;
    struct constant_operand operand = {.bank = bits_of(instruction, 54, 5),
                                       .offset = (int32_t)bits_of(instruction, ldcu ? 37 : 38, 16)};
    if (opcode != LDC && !ldcu && !uldc) {
        operand.size = constant_operand_bytes(instruction, sm);
        return operand;
    }
    const unsigned zero_register = uldc ? 63 : 255;
    operand.size = bytes_loaded(instruction);
    operand.indexed = opcode != ULDC && bits_of(instruction, 24, 8) != zero_register;
    if (operand.indexed && bits_of(instruction, 53, 1))
        operand.offset -= BANK_BYTES;
    return operand;
}

#endif
