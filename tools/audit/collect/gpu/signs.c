#include "signs.h"

enum scope { WITHIN_BLOCK, WHOLE_GPU, WHOLE_SYSTEM };

/* Of a load or a store. A plain one counts as within its block; volatile and mmio as the system. */
static enum scope scope_of(struct instruction access, int sm)
{
    const unsigned order = bits_of(access, 77, 4);
    if (order == (sm < 80 ? 10 : 7))
        return WHOLE_GPU;
    const bool system = sm < 80 ? order == 11 || order == 15 : order == 10 || order == 12;
    return system ? WHOLE_SYSTEM : WITHIN_BLOCK;
}

static bool is_store(enum opcode opcode, int sm)
{
    return opcode == ST || opcode == STG || (opcode == STG_256 && sm >= 100);
}

static bool is_atomic(enum opcode opcode, int sm)
{
    return opcode == ATOM || opcode == ATOM_CAS || opcode == ATOMG || opcode == ATOMG_CAS ||
           (sm >= 90 && (opcode == ATOM_FLOAT || opcode == ATOMG_FLOAT));
}

static bool next_is(const struct code *code, size_t index, enum opcode opcode)
{
    return index + 1 < code->count && opcode_of(instruction_at(code, index + 1)) == opcode;
}

/*
 * fence.proxy.async is a MEMBAR with a FENCE straight after it, and orders one thread's accesses
 * alone. A cluster's barrier has a MEMBAR of its own, unless it is relaxed and so orders no memory.
 */
static bool is_fence_between_blocks(const struct code *code, size_t index)
{
    const struct instruction instruction = instruction_at(code, index);
    const unsigned scope = bits_of(instruction, 76, 3);
    const bool beyond_block = scope == 2 || scope == 3; /* .GPU or .SYS */
    return opcode_of(instruction) == MEMBAR && beyond_block &&
           !(code->sm >= 90 && next_is(code, index, FENCE));
}

/* A compare-and-swap is left to its loop. */
static unsigned signs_of_operation(struct instruction instruction, int sm)
{
    enum { EXCHANGE = 8 };
    const enum opcode opcode = opcode_of(instruction);
    if (opcode == ATOM || opcode == ATOMG)
        return bits_of(instruction, 87, 4) == EXCHANGE ? SIGN_REPLACE : SIGN_COMBINE;
    const bool combines =
        opcode == RED ||
        (sm >= 90 && (opcode == ATOM_FLOAT || opcode == ATOMG_FLOAT || opcode == RED_FLOAT ||
                      opcode == UTMAREDG || opcode == UBLKRED));
    return combines ? SIGN_COMBINE : 0;
}

static unsigned signs_of_access(struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const bool keeps_result = bits_of(instruction, 16, 8) != 255; /* the zero register */
    if (is_atomic(opcode, sm))
        return SIGN_STRONG_CHANGE | (keeps_result ? SIGN_SHARED_READ : 0) |
               (opcode == ATOM_CAS || opcode == ATOMG_CAS ? SIGN_SWAP : 0);
    if (opcode == RED || (opcode == RED_FLOAT && sm >= 90))
        return SIGN_STRONG_CHANGE;
    const bool loads = is_load(opcode, sm);
    const enum scope scope =
        loads || is_store(opcode, sm) ? scope_of(instruction, sm) : WITHIN_BLOCK;
    if (scope == WITHIN_BLOCK)
        return 0;
    return (loads ? SIGN_STRONG_LOAD | SIGN_SHARED_READ : SIGN_STRONG_CHANGE) |
           (scope == WHOLE_SYSTEM ? SIGN_FENCE : 0);
}

static unsigned signs_of_feature(struct instruction instruction, int sm)
{
    const enum opcode opcode = opcode_of(instruction);
    const bool within_shared_memory = bits_of(instruction, 73, 2) == 3;
    if ((opcode >= FIRST_TEXTURE && opcode <= LAST_TEXTURE) ||
        (opcode >= FIRST_SURFACE && opcode <= LAST_SURFACE))
        return SIGN_TEXTURE;
    if (sm >= 90 && (opcode == UBLKCP || opcode == UBLKRED) && !within_shared_memory)
        return SIGN_BULK_COPY;
    if (sm >= 90 && opcode == UCGABAR)
        return SIGN_CLUSTER_BARRIER;
    if (sm >= 90 && opcode == LDGMC)
        return SIGN_MULTICAST;
    if (opcode == CALL_ABS && form_of(instruction) == REGISTER_REGISTER)
        return SIGN_INDIRECT_CALL;
    return takes_tensor_map(instruction, sm) ? SIGN_TENSOR_MAP : 0;
}

/* The offset of the latest instruction of each kind, or -1. */
struct latest {
    int64_t shared_read, strong_load, store, call;
};

/* A branch to `start` closes a loop round all that has come since. */
static unsigned signs_of_loop(struct latest latest, int64_t start)
{
    if (start < 0)
        return 0;
    return (latest.shared_read >= start ? SIGN_POLL : 0) |
           (latest.strong_load >= start && latest.store < start ? SIGN_SPIN : 0) |
           (latest.call >= start ? SIGN_CALL_IN_LOOP : 0);
}

/*
 * atomicAdd() on one 16-bit number becomes a short loop round an addition and a compare-and-swap.
 * Any other compare-and-swap may be adding, or may only be storing.
 */
static unsigned signs_of_swap(const struct code *code, size_t swap)
{
    enum { LONGEST_LOOP = 12 };
    for (size_t end = swap + 1; end < code->count && end < swap + LONGEST_LOOP; end++) {
        const struct instruction branch = instruction_at(code, end);
        if (opcode_of(branch) != BRA)
            continue;
        const int64_t start = (int64_t)end + 1 + branch_distance(branch, code->sm) / 16;
        if (start < 0 || (int64_t)end - start >= LONGEST_LOOP)
            break;
        for (size_t i = (size_t)start; i < swap; i++)
            if (opcode_of(instruction_at(code, i)) == HADD2)
                return SIGN_COMBINE;
        break;
    }
    return SIGN_COMBINE | SIGN_REPLACE;
}

unsigned signs_of(const struct code *code)
{
    struct latest latest = {-1, -1, -1, -1};
    int64_t first_callee = INT64_MAX; /* of those that follow the function's own code */
    unsigned signs = 0;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const enum opcode opcode = opcode_of(instruction);
        const int64_t at = (int64_t)i * 16;
        const int64_t target = at + 16 + branch_distance(instruction, code->sm);
        const unsigned access = signs_of_access(instruction, code->sm);
        signs |= access | signs_of_feature(instruction, code->sm) |
                 (access & SIGN_SWAP ? signs_of_swap(code, i)
                                     : signs_of_operation(instruction, code->sm));
        if (access & SIGN_SHARED_READ)
            latest.shared_read = at;
        if (access & SIGN_STRONG_LOAD)
            latest.strong_load = at;
        if (is_store(opcode, code->sm))
            latest.store = at;
        if (opcode == CALL_ABS || opcode == CALL_REL)
            latest.call = at;
        if (opcode == CALL_REL && target < first_callee)
            first_callee = target;
        if (opcode == BRA)
            signs |= signs_of_loop(latest, target);
        /* An acquiring load is a strong one, after which the cache is emptied. */
        if (is_fence_between_blocks(code, i) || (opcode == CCTL && latest.strong_load >= 0))
            signs |= SIGN_FENCE;
    }
    return signs | (latest.shared_read >= first_callee ? SIGN_CALLEE_READS : 0);
}

unsigned with_callee(unsigned caller, unsigned callee)
{
    return caller | callee | (callee & SIGN_SHARED_READ ? SIGN_CALLEE_READS : 0) |
           (callee & (SIGN_STRONG_LOAD | SIGN_STRONG_CHANGE) ? SIGN_CALLEE_SIGNALS : 0);
}

size_t find_volatile_code(const struct code *code, uint32_t *bits)
{
    size_t words = 0;
    for (size_t i = 0; i < code->count; i++) {
        const struct instruction instruction = instruction_at(code, i);
        const enum opcode opcode = opcode_of(instruction);
        if ((is_load(opcode, code->sm) || is_store(opcode, code->sm)) &&
            scope_of(instruction, code->sm) != WITHIN_BLOCK) {
            bits[i / 32] |= 1U << i % 32;
            words = i / 32 + 1;
        }
    }
    return words;
}

static bool has_all(unsigned signs, unsigned wanted)
{
    return (signs & wanted) == wanted;
}

/*
 * __ldcg() and __stcg() only choose a cache, but they have the same machine code as a relaxed
 * atomic load and store. So a strong access alone orders nothing. It counts where it can be half of
 * a hand-over: the kernel spins on it, or both loads and changes memory in that way.
 */
struct traits traits_from(unsigned signs)
{
    const bool polls_in_callee = has_all(signs, SIGN_CALL_IN_LOOP | SIGN_CALLEE_READS);
    return (struct traits){
        .fenced = signs & (SIGN_FENCE | SIGN_SPIN) ||
                  has_all(signs, SIGN_STRONG_LOAD | SIGN_STRONG_CHANGE) ||
                  (polls_in_callee && signs & SIGN_STRONG_LOAD),
        .polls = signs & (SIGN_POLL | SIGN_LAUNCH) || polls_in_callee, /* a child may poll */
        .swaps = signs & SIGN_SWAP,
        .atomics = (signs & SIGN_COMBINE ? ATOMICS_COMBINE : 0) |
                   (signs & SIGN_REPLACE ? ATOMICS_REPLACE : 0),
        .hides_signals =
            signs & (SIGN_CLUSTER_BARRIER | SIGN_CALLEE_SIGNALS | SIGN_MULTICAST | SIGN_LAUNCH),
        .tensor_maps = signs & SIGN_TENSOR_MAP,
        .uses = (signs & SIGN_TEXTURE ? USES_TEXTURES : 0) |
                (signs & SIGN_BULK_COPY ? USES_BULK_COPIES : 0) |
                (signs & SIGN_MULTICAST ? USES_MULTICAST : 0) |
                (signs & SIGN_LAUNCH ? USES_CHILD_KERNELS : 0)};
}
