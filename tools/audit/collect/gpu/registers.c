/*
 * This runs the code on sets of values, along every path at once. Where paths meet, their sets are
 * joined. It goes over the code again until no set changes.
 *
 *     ULDC.64 UR8, c[0x0][0x198]        UR8 = arguments + {0}
 *     UMOV    UR4, 0x170                UR4 = {0x170}
 *     USEL    UR4, UR4, 0x70, UP0       UR4 = {0x170, 0x70}
 *     UIADD3  UR6, UR8, UR4, URZ        UR6 = arguments + {0x170, 0x70}
 *     UTMALDG [UR12], [UR6]             loads through the map at 0x170 or the one at 0x70
 *
 * Only moves, selects, sums and products are understood. Any other instruction makes its result
 * unknown. Of a 64-bit address only the low register matters. A value that changes round a loop
 * keeps the choices it entered with, and becomes indexed. So a pointer that walks along an array
 * still names that array.
 */
#include "registers.h"

#include <stdlib.h>

/* Uniform registers are numbered after the ordinary ones. */
enum { RZ = 255, FIRST_UNIFORM = 256, REGISTERS = 512 };

/* These bound the memory and the time that one function can take. */
enum { MAX_LABELS = 4096, MAX_PASSES = 32 };

/* ---- Values */

static const struct register_value unknown = {.count = 1, .indexed = true};

static struct register_value number(uint32_t value)
{
    return (struct register_value){.choices = {(uint16_t)value}, .count = 1};
}

static bool is_number(struct register_value value, uint16_t wanted)
{
    return value.count == 1 && value.choices[0] == wanted && !value.in_arguments && !value.indexed;
}

static bool same_value(const struct register_value *a, const struct register_value *b)
{
    return memcmp(a, b, sizeof *a) == 0; /* it has no padding, and unused choices are 0 */
}

static bool has_choice(const struct register_value *value, uint16_t choice)
{
    for (unsigned i = 0; i < value->count; i++)
        if (value->choices[i] == choice)
            return true;
    return false;
}

static void add_choice(struct register_value *value, uint32_t choice)
{
    if (has_choice(value, (uint16_t)choice))
        return;
    if (value->count < MAX_CHOICES)
        value->choices[value->count++] = (uint16_t)choice;
    else
        value->indexed = true;
}

static struct register_value either(struct register_value a, struct register_value b)
{
    if (!a.count || !b.count)
        return a.count ? a : b;
    if (a.in_arguments != b.in_arguments) {
        struct register_value other = a.in_arguments ? b : a;
        other.indexed = true;
        return other;
    }
    a.indexed |= b.indexed;
    for (unsigned i = 0; i < b.count; i++)
        add_choice(&a, b.choices[i]);
    return a;
}

static struct register_value after_loop(struct register_value entered, struct register_value again)
{
    struct register_value joined = either(entered, again);
    if (!entered.count || joined.count == entered.count ||
        joined.in_arguments != entered.in_arguments)
        return joined;
    entered.indexed = true;
    return entered;
}

static struct register_value sum(struct register_value a, struct register_value b)
{
    if (a.in_arguments && b.in_arguments)
        return unknown;
    struct register_value result = {.in_arguments = a.in_arguments || b.in_arguments,
                                    .indexed = a.indexed || b.indexed};
    for (unsigned i = 0; i < a.count; i++)
        for (unsigned j = 0; j < b.count; j++)
            add_choice(&result, (uint32_t)a.choices[i] + b.choices[j]);
    return result;
}

static struct register_value product(struct register_value a, struct register_value b)
{
    if (is_number(a, 1) || is_number(b, 1))
        return is_number(a, 1) ? b : a;
    if (a.in_arguments || b.in_arguments || a.indexed || b.indexed)
        return unknown;
    struct register_value result = {0};
    for (unsigned i = 0; i < a.count; i++)
        for (unsigned j = 0; j < b.count; j++)
            add_choice(&result, (uint32_t)a.choices[i] * b.choices[j]);
    return result;
}

static struct register_value negated_if(bool negate, struct register_value value)
{
    return negate ? product(value, number(UINT32_MAX)) : value;
}

/* ---- Guards */

/*
 * An instruction with a guard runs only if that predicate holds. The compiler often makes an
 * address under the guard of its use, and leaves any old value in the register otherwise:
 *
 *           VOTEU   UP1, P0               UP1 and UP2 are now other names for P0
 *           VOTEU   UP2, P0
 *     @UP1  UIADD3  UR6, UR8, 0x70, URZ
 *     @UP2  UTMASTG [UR12], [UR6]         the old UR6 cannot arrive here
 *
 * So the last few guarded writes are kept, each until its predicate changes.
 */
enum { GUARDED_WRITES = 16, PREDICATES = 8, NEGATED = 8, UNIFORM_GUARD = 16 };

struct guarded_write {
    unsigned target, guard; /* the guard is ALWAYS in an entry that is not in use */
    struct register_value value;
};

struct guards {
    struct guarded_write writes[GUARDED_WRITES];
    unsigned next_write;
    unsigned names[PREDICATES]; /* of the uniform predicates: their own, or what they copy */
};

/* The opcode, without the difference between ordinary and uniform registers. */
static unsigned operation_of(struct instruction instruction)
{
    const unsigned opcode = opcode_of(instruction);
    return opcode < FLO ? opcode % UNIFORM : opcode;
}

/* Whether its only results are two predicates. */
static bool compares(struct instruction instruction)
{
    const unsigned operation = operation_of(instruction);
    return operation == ISETP || operation == FSETP || operation == PLOP3;
}

static bool is_uniform(struct instruction instruction)
{
    const enum opcode opcode = opcode_of(instruction);
    return (opcode >= UNIFORM && opcode < FLO && opcode != R2UR) || opcode == LDCU ||
           opcode == S2UR || (opcode >= SYNCS_UNIFORM && opcode <= UTMACCTL);
}

static unsigned guard_name(const struct guards *guards, struct instruction instruction)
{
    const unsigned guard = guard_of(instruction);
    if (guard == ALWAYS || !is_uniform(instruction))
        return guard;
    return guards->names[guard % PREDICATES] ^ (guard & NEGATED);
}

static void forget_guards(struct guards *guards)
{
    for (unsigned i = 0; i < GUARDED_WRITES; i++)
        guards->writes[i].guard = ALWAYS;
    for (unsigned i = 0; i < PREDICATES; i++)
        guards->names[i] = UNIFORM_GUARD + i;
}

static void forget_predicate(struct guards *guards, unsigned predicate)
{
    for (unsigned i = 0; i < GUARDED_WRITES; i++)
        if ((guards->writes[i].guard & ~(unsigned)NEGATED) == predicate)
            guards->writes[i].guard = ALWAYS;
    for (unsigned i = 0; i < PREDICATES; i++)
        if ((guards->names[i] & ~(unsigned)NEGATED) == predicate || UNIFORM_GUARD + i == predicate)
            guards->names[i] = UNIFORM_GUARD + i;
}

static void update_predicates(struct guards *guards, struct instruction instruction)
{
    const enum opcode opcode = opcode_of(instruction);
    const unsigned operation = operation_of(instruction);
    const unsigned kind = is_uniform(instruction) ? UNIFORM_GUARD : 0;
    const unsigned first = bits_of(instruction, 81, 3), source = bits_of(instruction, 87, 4);
    if (operation == R2P)
        forget_guards(guards);
    if (compares(instruction))
        forget_predicate(guards, kind + bits_of(instruction, 84, 3));
    if (compares(instruction) || operation == LOP3 || operation == IADD3 || operation == LEA ||
        operation == VOTE || opcode == ELECT || opcode == SHFL || opcode == SYNCS_TRY_WAIT)
        forget_predicate(guards, kind + first);
    if (opcode == UNIFORM + VOTE && guard_of(instruction) == ALWAYS &&
        source % PREDICATES != ALWAYS)
        guards->names[first] = source;
}

/* NULL unless the register's last write had this guard. */
static const struct register_value *guarded_value(const struct guards *guards, unsigned target,
                                                  unsigned guard)
{
    for (unsigned i = 0; guard != ALWAYS && i < GUARDED_WRITES; i++)
        if (guards->writes[i].guard == guard && guards->writes[i].target == target)
            return &guards->writes[i].value;
    return NULL;
}

/* Keeps what is true on both paths. True if that is less than before. */
static bool join_guards(struct guards *kept, const struct guards *arriving)
{
    bool changed = false;
    for (unsigned i = 0; i < GUARDED_WRITES; i++) {
        struct guarded_write *write = &kept->writes[i];
        const struct register_value *other = guarded_value(arriving, write->target, write->guard);
        if (write->guard != ALWAYS && !(other && same_value(other, &write->value))) {
            write->guard = ALWAYS;
            changed = true;
        }
    }
    for (unsigned i = 0; i < PREDICATES; i++) {
        if (kept->names[i] != arriving->names[i] && kept->names[i] != UNIFORM_GUARD + i) {
            kept->names[i] = UNIFORM_GUARD + i;
            changed = true;
        }
    }
    return changed;
}

/* ---- One instruction */

struct registers {
    struct register_value values[REGISTERS];
    struct guards guards;
};

struct walk {
    const struct code *code;
    struct registers now;

    /* A label is an instruction that a branch goes to. They are numbered from 1. */
    uint16_t *label_of;
    struct label *labels;
    bool again;                        /* a label behind this point has changed */
    bool written_by_callee[REGISTERS]; /* by any function after the kernel's own code */
};

static struct register_value read_register(const struct walk *walk, struct instruction instruction,
                                           unsigned first_bit, bool uniform)
{
    const struct guards *guards = &walk->now.guards;
    const unsigned field = bits_of(instruction, first_bit, 8);
    if (field == (uniform && walk->code->sm < 100 ? 63 : RZ))
        return number(0);
    const unsigned source = field + (uniform ? FIRST_UNIFORM : 0);
    const struct register_value *guarded =
        guarded_value(guards, source, guard_name(guards, instruction));
    return guarded ? *guarded : walk->now.values[source];
}

static void write_register(struct registers *now, unsigned target, unsigned guard,
                           struct register_value value)
{
    struct guards *guards = &now->guards;
    struct register_value result = value;
    if (guard != ALWAYS) {
        const struct register_value *otherwise = guarded_value(guards, target, guard ^ NEGATED);
        const struct register_value old = otherwise ? *otherwise : now->values[target];
        result = either(old, value);
        /* The old address may be left over from another map. A store must not be given that one. */
        result.indexed |= !otherwise && old.in_arguments && !same_value(&old, &value);
    }
    now->values[target] = result;
    for (unsigned i = 0; i < GUARDED_WRITES; i++)
        if (guards->writes[i].target == target)
            guards->writes[i].guard = ALWAYS;
    if (guard != ALWAYS)
        guards->writes[guards->next_write++ % GUARDED_WRITES] =
            (struct guarded_write){target, guard, value};
}

static struct register_value read_constant(const struct code *code, struct instruction instruction)
{
    /* Where the driver puts the generic address of the arguments, and of the bank that has them. */
    enum { ARGUMENTS_SM90 = 0x198, BANK_SM90 = 0xc0, ARGUMENTS_IN_BANK_SM90 = 0x210 };
    enum { ARGUMENTS_SM100 = 0x348 };
    const struct constant_operand operand = constant_operand_of(instruction, code->sm);
    struct register_value value = number(0);
    if (operand.size < 4 || operand.indexed)
        return unknown;
    if (operand.bank == LITERAL_BANK && (size_t)operand.offset + 4 <= code->literal_bytes) {
        memcpy(value.choices, code->literals + operand.offset, sizeof *value.choices);
        return value;
    }
    if (operand.bank != DRIVER_BANK || code->sm < 90)
        return unknown;
    if (code->sm < 100 && operand.offset == BANK_SM90)
        value = number(BANK_BYTES - ARGUMENTS_IN_BANK_SM90);
    else if (operand.offset != (code->sm < 100 ? ARGUMENTS_SM90 : ARGUMENTS_SM100))
        return unknown;
    value.in_arguments = true;
    return value;
}

/* MOV.64 and SEL.64, which take the forms that their 32-bit kinds leave free. */
static bool is_wide_move(struct instruction instruction, int sm)
{
    const enum form form = form_of(instruction);
    const bool free_form =
        form == REGISTER_NUMBER || form == REGISTER_CONSTANT || form == REGISTER_UNIFORM;
    return sm >= 100 && (free_form || bits_of(instruction, 80, 1));
}

/* The operand in bits 32 to 63, whose kind depends on the form. Bit 63 negates all but a number. */
static struct register_value flexible_operand(const struct walk *walk,
                                              struct instruction instruction)
{
    const enum form form = form_of(instruction);
    if (form == REGISTER_NUMBER || form == NUMBER_REGISTER)
        return number(bits_of(instruction, 32, 32));
    const bool constant = form == REGISTER_CONSTANT || form == CONSTANT_REGISTER;
    const bool uniform = is_uniform(instruction) || form != REGISTER_REGISTER;
    return negated_if(bits_of(instruction, 63, 1),
                      constant ? read_constant(walk->code, instruction)
                               : read_register(walk, instruction, 32, uniform));
}

static struct register_value arithmetic_result(const struct walk *walk,
                                               struct instruction instruction)
{
    const unsigned operation = operation_of(instruction);
    const enum form form = form_of(instruction);
    const bool uniform = is_uniform(instruction), adds_carry = bits_of(instruction, 74, 1);
    const struct register_value first = read_register(walk, instruction, 24, uniform);
    const struct register_value flexible = flexible_operand(walk, instruction);
    if (operation == SEL && form == REGISTER_CONSTANT && walk->code->sm >= 100) /* SEL.64 */
        return either(first, read_register(walk, instruction, 32, uniform));
    if (operation == SEL)
        return either(first, flexible);
    if (adds_carry)
        return unknown; /* it makes the high half of a sum */
    const struct register_value signed_first = negated_if(bits_of(instruction, 72, 1), first);
    if (operation == IADD || operation == VIADD)
        return sum(signed_first, flexible);
    if (operation == LEA) {
        const bool high_half = bits_of(instruction, 80, 1);
        const struct register_value scale = number(1U << bits_of(instruction, 75, 5));
        return high_half ? unknown : sum(product(signed_first, scale), flexible);
    }
    const struct register_value last =
        negated_if(bits_of(instruction, 75, 1), read_register(walk, instruction, 64, uniform));
    if (operation == IADD3 || operation == IADD3_64)
        return sum(sum(signed_first, flexible), last);
    if (form == REGISTER_NUMBER || form == REGISTER_CONSTANT || form == REGISTER_UNIFORM)
        return sum(product(first, last), flexible);
    return sum(product(first, flexible), last);
}

/* What the instruction puts in the first register that it writes. */
static struct register_value result_of(const struct walk *walk, struct instruction instruction)
{
    const enum opcode opcode = opcode_of(instruction);
    const enum form form = form_of(instruction);
    /* The compiler also sets a register to a number with HFMA2, as 0 * 0 + number. */
    if (opcode == HFMA2 || (opcode == IADD && walk->code->sm < 100)) {
        const bool sets = form == REGISTER_NUMBER && bits_of(instruction, 24, 8) == RZ &&
                          bits_of(instruction, 64, 8) == RZ;
        return sets ? number(bits_of(instruction, 32, 32)) : unknown;
    }
    switch ((unsigned)opcode) {
    case MOV:
    case UNIFORM + MOV:
        if (form == REGISTER_NUMBER) /* MOV.64 */
            return number(bits_of(instruction, 24, 32));
        return flexible_operand(walk, instruction);
    case R2UR:
    case SHFL:
        return read_register(walk, instruction, 24, false);
    case CS2R:
        return bits_of(instruction, 72, 8) == RZ ? number(0) : unknown;
    case LDC:
    case LDCU:
    case ULDC:
        return read_constant(walk->code, instruction);
    case SEL:
    case UNIFORM + SEL:
    case IADD:
    case VIADD:
    case IADD3:
    case UNIFORM + IADD3:
    case UNIFORM + IADD3_64:
    case LEA:
    case UNIFORM + LEA:
    case IMAD:
    case UNIFORM + IMAD:
    case IMAD_WIDE:
    case UNIFORM + IMAD_WIDE:
        return arithmetic_result(walk, instruction);
    default:
        return unknown;
    }
}

/*
 * How many registers it writes. An instruction that is not listed counts as writing one. If it has
 * no result, that only makes R0 unknown. If it writes more, as a matrix product does, those are no
 * addresses.
 */
static unsigned registers_written(struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const unsigned operation = operation_of(instruction);
    const bool controls = (opcode >= BSYNC && opcode <= NANOSLEEP) || opcode == NOP ||
                          opcode == DEPBAR || opcode == BAR || opcode == WARPGROUP;
    const bool stores = (opcode >= ST && opcode <= STS) || takes_tensor_map(instruction, sm);
    if (controls || compares(instruction) || stores)
        return 0;
    if ((opcode >= LD && opcode <= LDS) || opcode == LDCU || opcode == ULDC ||
        opcode == ULDC_INDEXED)
        return (bytes_loaded(instruction) + 3) / 4;
    if (operation == MOV || operation == SEL)
        return is_wide_move(instruction, sm) ? 2 : 1;
    if (opcode == CS2R || opcode == CS2UR)
        return 1 + bits_of(instruction, 80, 1);
    if (opcode == IADD && sm >= 100)
        return 1 + bits_of(instruction, 73, 1);
    return operation == IMAD_WIDE || opcode == UNIFORM + IADD3_64 ? 2 : 1;
}

static unsigned first_written(struct instruction instruction)
{
    const enum opcode opcode = opcode_of(instruction);
    const bool uniform =
        is_uniform(instruction) || opcode == R2UR || opcode == REDUX || opcode == ELECT;
    return bits_of(instruction, 16, 8) + (uniform ? FIRST_UNIFORM : 0);
}

static void execute(struct walk *walk, struct instruction instruction)
{
    const unsigned first = first_written(instruction);
    const unsigned count = registers_written(instruction, walk->code->sm);
    /* The guard of R2UR picks the thread whose register is copied. It selects no value. */
    const unsigned guard =
        opcode_of(instruction) == R2UR ? ALWAYS : guard_name(&walk->now.guards, instruction);
    for (unsigned i = 0; i < count && first % FIRST_UNIFORM + i < RZ; i++)
        write_register(&walk->now, first + i, guard, i ? unknown : result_of(walk, instruction));
    update_predicates(&walk->now.guards, instruction);
}

/* ---- The paths through the code */

struct label {
    bool reached;
    struct registers registers;
};

static bool has_target(struct instruction instruction)
{
    return opcode_of(instruction) == BRA || opcode_of(instruction) == CALL_REL;
}

/* A target outside the code gives the number of instructions. */
static size_t target_of(const struct code *code, size_t index)
{
    const int64_t target =
        (int64_t)index + 1 + branch_distance(instruction_at(code, index), code->sm) / 16;
    return target >= 0 && target < (int64_t)code->count ? (size_t)target : code->count;
}

static bool can_continue(struct instruction instruction)
{
    const enum opcode opcode = opcode_of(instruction);
    if (opcode != BRA && opcode != EXIT && opcode != RET)
        return true;
    /* Beside its guard it can have a second predicate, or depend on whether the warp diverged. */
    const bool plain = form_of(instruction) == NUMBER_REGISTER && !bits_of(instruction, 32, 2);
    return guard_of(instruction) != ALWAYS || bits_of(instruction, 87, 4) != ALWAYS || !plain;
}

/* False if there are paths that cannot be followed, or too many. */
static bool find_labels(struct walk *walk)
{
    const struct code *code = walk->code;
    size_t first_callee = code->count, last_return = 0;
    uint16_t count = 0;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const enum opcode opcode = opcode_of(instruction);
        if (opcode == BRX || opcode == BRXU || opcode == JMP || opcode == JMX || opcode == JMXU)
            return false;
        if (opcode == RET)
            last_return = i;
        if (!has_target(instruction))
            continue;
        const size_t target = target_of(code, i);
        if (target == code->count || count == MAX_LABELS)
            return false;
        if (!walk->label_of[target])
            walk->label_of[target] = ++count;
        if (opcode == CALL_REL && target < first_callee)
            first_callee = target;
    }
    for (size_t i = first_callee; i < last_return; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const unsigned first = first_written(instruction);
        for (unsigned k = 0; k < registers_written(instruction, code->sm); k++)
            walk->written_by_callee[(first + k) % REGISTERS] = true;
    }
    walk->labels = calloc(count + 1U, sizeof *walk->labels);
    return walk->labels;
}

static void arrive(struct walk *walk, size_t target, bool backward)
{
    struct label *label = &walk->labels[walk->label_of[target]];
    if (!label->reached) {
        label->reached = true;
        label->registers = walk->now;
        walk->again |= backward;
        return;
    }
    for (unsigned i = 0; i < REGISTERS; i++) {
        struct register_value *kept = &label->registers.values[i];
        const struct register_value *arriving = &walk->now.values[i];
        if (same_value(kept, arriving))
            continue;
        const struct register_value joined =
            backward ? after_loop(*kept, *arriving) : either(*kept, *arriving);
        walk->again |= backward && !same_value(kept, &joined);
        *kept = joined;
    }
    walk->again |= join_guards(&label->registers.guards, &walk->now.guards) && backward;
}

static void return_from_call(struct walk *walk, enum opcode call)
{
    /* A function in another section returns its result in these, and keeps what is still needed. */
    enum { FIRST_RESULT = 4, LAST_RESULT = 15 };
    for (unsigned i = 0; i < REGISTERS; i++)
        if (call == CALL_REL ? walk->written_by_callee[i] : i >= FIRST_RESULT && i <= LAST_RESULT)
            walk->now.values[i] = unknown;
    forget_guards(&walk->now.guards);
}

static bool takes_address(struct instruction instruction, int sm)
{
    return takes_tensor_map(instruction, sm) || constant_operand_of(instruction, sm).indexed;
}

/* Goes over the code once, from top to bottom. `found` is NULL until nothing changes any more. */
static void make_pass(struct walk *walk, address_fn *found, void *context)
{
    const struct code *code = walk->code;
    bool reached = true;
    memset(&walk->now, 0, sizeof walk->now);
    forget_guards(&walk->now.guards);
    walk->again = false;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const enum opcode opcode = opcode_of(instruction);
        if (walk->label_of[i]) {
            const struct label *label = &walk->labels[walk->label_of[i]];
            if (reached)
                arrive(walk, i, false);
            reached = label->reached;
            walk->now = label->registers;
        }
        if (found && takes_address(instruction, code->sm))
            found(context, instruction,
                  reached ? read_register(walk, instruction, 24, is_uniform(instruction))
                          : (struct register_value){0});
        if (!reached)
            continue;
        execute(walk, instruction);
        if (has_target(instruction))
            arrive(walk, target_of(code, i), target_of(code, i) <= i);
        if (opcode == CALL_REL || opcode == CALL_ABS)
            return_from_call(walk, opcode);
        reached = can_continue(instruction);
    }
}

static bool settle(struct walk *walk)
{
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        make_pass(walk, NULL, NULL);
        if (!walk->again)
            return true;
    }
    return false;
}

void follow_registers(const struct code *code, address_fn *found, void *context)
{
    struct walk walk = {.code = code, .label_of = calloc(code->count + 1, sizeof *walk.label_of)};
    if (walk.label_of && find_labels(&walk) && settle(&walk)) {
        make_pass(&walk, found, context);
    } else {
        for (size_t i = 0; i < code->count; i++)
            if (takes_address(instruction_at(code, i), code->sm))
                found(context, instruction_at(code, i), (struct register_value){0});
    }
    free(walk.labels);
    free(walk.label_of);
}
