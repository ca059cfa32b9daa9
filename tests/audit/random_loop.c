#include "random_loop.h"

#include "recordings.h"

#include <inttypes.h>

enum { ROW = 16, ROWS = 6, PADDED_ROWS = 8, BUFFER = 1024, SPARE_SLOT = 63, TRACED_LAUNCHES = 3 };

/* The buffers, each a tensor. Kernel N's output is OUTPUTS + N, and step N's input INPUTS + N. */
enum { UPLOAD, OUTPUTS, INPUTS = OUTPUTS + LOOP_MAX_KERNELS, BUFFERS = INPUTS + 16 };

struct machine {
    struct random_loop loop;
    bool graphed;
    FILE *out;
    uint32_t op;
    uint64_t contents[BUFFERS];
};

/* One kernel as it is launched or captured. */
struct call {
    uint32_t kernel, input, grid, scalar;
    float member;
};

struct random_loop random_loop(uint64_t seed, enum loop_value value)
{
    struct random_loop loop = {.value = value};
    loop.kernels = 3 + random_below(&seed, LOOP_MAX_KERNELS - 2);
    loop.target = random_below(&seed, loop.kernels - 1);
    loop.steps = 7 + random_below(&seed, 8);
    loop.warm_ups = 1 + random_below(&seed, 3);
    loop.eager_traced = 3 + random_below(&seed, loop.steps);
    loop.first_change = 2 + random_below(&seed, 3);
    for (uint32_t i = 0; i < loop.kernels; i++)
        loop.also_reads[i] = random_below(&seed, OUTPUTS + i);
    /* With padding, a difference in the data that is read could only be possible. */
    const bool is_number = value == LOOP_SCALAR || value == LOOP_MEMBER;
    loop.padded = value == LOOP_SLOT || (is_number && random_below(&seed, 2));
    return loop;
}

/* The two runs have their buffers at other addresses, and in another order. */
static uint64_t address_of(const struct machine *machine, uint32_t buffer)
{
    return machine->graphed ? 0x7f0000000000 + (uint64_t)buffer * BUFFER
                            : 0x7e0000000000 + (uint64_t)(BUFFERS - 1 - buffer) * BUFFER;
}

static const char *bytes_of(const void *value, size_t size)
{
    const char *text = "";
    for (size_t i = 0; i < size; i++)
        text = text_of("%s%02x", text, ((const unsigned char *)value)[i]);
    return text;
}

static const char *pointer_to(const struct machine *machine, uint32_t buffer)
{
    const uint64_t address = address_of(machine, buffer);
    return bytes_of(&address, sizeof address);
}

static uint32_t rows_of(const struct machine *machine)
{
    return machine->graphed && machine->loop.padded ? PADDED_ROWS : ROWS;
}

static bool is_target(const struct machine *machine, uint32_t kernel, enum loop_value value)
{
    return kernel == machine->loop.target && machine->loop.value == value;
}

static struct call call_at(const struct machine *machine, uint32_t kernel, uint32_t step)
{
    const struct random_loop *loop = &machine->loop;
    const uint32_t change = step < loop->first_change ? 0 : step - loop->first_change + 1;
    struct call call = {kernel, loop->also_reads[kernel], rows_of(machine), 100 + kernel, 1};
    call.scalar += is_target(machine, kernel, LOOP_SCALAR) ? change : 0;
    call.member += is_target(machine, kernel, LOOP_MEMBER) ? (float)change / 4 : 0;
    call.grid += is_target(machine, kernel, LOOP_GRID) ? change : 0;
    if (is_target(machine, kernel, LOOP_INPUT))
        call.input = INPUTS + (loop->fixed ? 0 : step);
    return call;
}

/* The struct's first word is unused, and holds a counter. */
static void print_task(const struct machine *machine, struct call call)
{
    const uint32_t unused = machine->op * (machine->graphed ? 3 : 5) + 1000 * machine->graphed;
    fprintf(machine->out, "%u kernel %u %u 1 1 32 1 1 full %s,%s,%s,%s,%s%s\n", 2 * call.kernel + 2,
            2 * call.kernel + 1, call.grid, pointer_to(machine, OUTPUTS + call.kernel),
            pointer_to(machine, call.kernel), pointer_to(machine, call.input),
            bytes_of(&call.scalar, 4), bytes_of(&unused, 4), bytes_of(&call.member, 4));
}

static void print_touch(const struct machine *machine, uint32_t node, const char *access,
                        uint32_t buffer, uint32_t first_row, uint32_t rows)
{
    fprintf(machine->out, "touch %u %u %s %" PRIx64 " %u 1 %u\n", machine->op, node, access,
            address_of(machine, buffer) + (uint64_t)first_row * ROW, rows * ROW, rows * ROW);
}

/* A scatter stores step N in slot N, and its readers read all the slots so far. */
static void run_kernel(struct machine *machine, struct call call, uint32_t node, uint32_t step,
                       bool traced)
{
    const uint32_t output = OUTPUTS + call.kernel, inputs[] = {call.kernel, call.input};
    const bool scatters = is_target(machine, call.kernel, LOOP_SLOT);
    const bool stores_padding = scatters && rows_of(machine) > ROWS;
    const bool is_padding_harmful = stores_padding && !machine->loop.fixed && step > 0;
    const uint64_t facts[] = {call.kernel,
                              call.scalar,
                              (uint64_t)(4 * call.member),
                              call.grid - rows_of(machine),
                              machine->contents[inputs[0]],
                              machine->contents[inputs[1]],
                              is_padding_harmful};
    machine->contents[output] = audit_hash_bytes(facts, sizeof facts, 0);
    if (!traced)
        return;
    for (size_t i = 0; i < LENGTH(inputs); i++)
        print_touch(machine, node, "read", inputs[i], 0,
                    is_target(machine, inputs[i] - OUTPUTS, LOOP_SLOT) ? step + 1 : ROWS);
    print_touch(machine, node, "write", output, scatters ? step : 0, scatters ? 1 : call.grid);
    if (stores_padding)
        print_touch(machine, node, "write", output, is_padding_harmful ? 0 : SPARE_SLOT, 1);
    fprintf(machine->out, "seen %u %u whole plain\n", machine->op, node);
}

static void run_directly(struct machine *machine, uint32_t step, bool traced)
{
    for (uint32_t kernel = 0; kernel < machine->loop.kernels; kernel++) {
        const struct call call = call_at(machine, kernel, step);
        fprintf(machine->out, "op %u 1 1 ", ++machine->op);
        print_task(machine, call);
        run_kernel(machine, call, 0, step, traced);
    }
}

static void replay(struct machine *machine, uint32_t step)
{
    const struct random_loop *loop = &machine->loop;
    struct call calls[LOOP_MAX_KERNELS];
    uint32_t count = 0;
    for (uint32_t kernel = 0; kernel < loop->kernels; kernel++)
        if (loop->fixed || !is_target(machine, kernel, LOOP_SKIPPED))
            calls[count++] = call_at(machine, kernel, loop->fixed ? step : 0);
    if (step == 0)
        fprintf(machine->out, "graph 1 %u 0\n", count);
    for (uint32_t i = 0; i < count; i++)
        if (step == 0 || (loop->fixed && i == loop->target && loop->value <= LOOP_GRID)) {
            fprintf(machine->out, "node 1 %u ", i + 1);
            print_task(machine, calls[i]);
        }
    for (uint32_t i = 1; step == 0 && i < count; i++)
        fprintf(machine->out, "edge 1 %u %u full\n", i, i + 1);
    const bool traced = step < TRACED_LAUNCHES;
    fprintf(machine->out, "launch %u 1 1 0 1 %s\n", ++machine->op, traced ? "looked" : "passed");
    for (uint32_t i = 0; i < count; i++)
        run_kernel(machine, calls[i], i + 1, step, traced);
}

static void upload(struct machine *machine, uint32_t buffer, uint64_t contents)
{
    machine->contents[buffer] = contents;
    machine->op++;
    fprintf(machine->out,
            "op %u 1 1 0 copy device %" PRIx64 " 128 pageable 5000 128 128 1\ndata %u 0 %" PRIx64
            "\n",
            machine->op, address_of(machine, buffer), machine->op, contents);
}

static void read_back(struct machine *machine, uint32_t step)
{
    const uint32_t last = OUTPUTS + machine->loop.kernels - 1, from = machine->loop.rounds_from;
    const bool rounds = machine->graphed && from && step + 1 >= from;
    machine->op++;
    fprintf(machine->out,
            "op %u 1 1 0 copy pageable 6000 96 device %" PRIx64 " 96 96 1\ndata %u 0 %" PRIx64
            "\nwaited stream 1\n",
            machine->op, address_of(machine, last), machine->op, machine->contents[last] + rounds);
}

const char *random_loop_lines(struct random_loop loop, bool graphed)
{
    struct capture capture;
    struct machine machine = {.loop = loop, .graphed = graphed, .out = capture_begin(&capture)};
    fputs("process gpu loop\ndevice 1 a GPU\nstream 1 1 non-blocking\n", machine.out);
    for (uint32_t i = 0; i < loop.kernels; i++) /* kernelN(float *, float *, float *, int, Scale) */
        fprintf(machine.out, "text %u _Z%dkernel%uPfS_S_i5Scale\ntext %u loop.py:%u\n", 2 * i + 1,
                i < 10 ? 7 : 8, i, 2 * i + 2, i + 1);
    fprintf(machine.out, "memory device %" PRIx64 " %u 0\n",
            address_of(&machine, graphed ? 0 : BUFFERS - 1), BUFFERS * BUFFER);
    for (uint32_t buffer = 0; buffer < BUFFERS; buffer++)
        fprintf(machine.out, "tensor %" PRIx64 " %u 0 0\n", address_of(&machine, buffer), BUFFER);
    for (uint32_t step = 0; step < loop.steps; step++) {
        upload(&machine, UPLOAD, 1000 + step);
        if (loop.value == LOOP_INPUT)
            upload(&machine, call_at(&machine, loop.target, step).input, 2000 + step);
        for (uint32_t i = 0; graphed && step == 0 && i < loop.warm_ups; i++)
            run_directly(&machine, step, true);
        if (graphed)
            replay(&machine, step);
        else
            run_directly(&machine, step, step < loop.eager_traced);
        read_back(&machine, step);
    }
    return capture_end(&capture);
}
