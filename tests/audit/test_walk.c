/* The walk's tensors and last writers, compared with an oracle that keeps one entry for each byte.
 */
#include "audit/memory/walk.h"
#include "cmocka_prelude.h"
#include "recordings.h"

#include <string.h>

enum { BASE = 0x1000, BYTES = 256, STEPS = 60, NODES = 3, MOST_STOPS = STEPS * NODES };

struct byte {
    struct operation writer;
    uint32_t tensor; /* the address of the last one made here, or 0 */
    bool live;
};

/* The oracle, and a copy of it from just before each operation. */
static struct byte bytes[BYTES], before[MOST_STOPS][BYTES];
static size_t stops;

static struct extent random_extent(uint64_t *seed)
{
    const uint64_t width = 1 + random_below(seed, 12);
    return (struct extent){BASE + random_below(seed, BYTES / 2), width, 1 + random_below(seed, 6),
                           width + random_below(seed, 8)};
}

static void oracle_writes(struct operation operation, struct extent extent)
{
    memcpy(before[stops++], bytes, sizeof bytes);
    for (uint64_t row = 0; row < extent.rows; row++)
        for (uint64_t column = 0; column < extent.width; column++)
            bytes[extent.address - BASE + row * extent.pitch + column].writer = operation;
}

static void traced_kernel(FILE *out, uint64_t *seed, struct operation at, struct extent written)
{
    fprintf(out, "touch %u %u %s %x %u %u %u\ntouch %u %u read %x 9 1 0\nseen %u %u whole plain\n",
            at.op, at.node, random_below(seed, 2) ? "write" : "atomic", (unsigned)written.address,
            (unsigned)written.width, (unsigned)written.rows, (unsigned)written.pitch, at.op,
            at.node, BASE + random_below(seed, 200), at.op, at.node);
}

/* Releases the tensor at a random byte, or makes one there if there is room. */
static void change_tensors(FILE *out, uint64_t *seed)
{
    const uint32_t at = random_below(seed, BYTES), old = bytes[at].tensor;
    if (bytes[at].live) {
        fprintf(out, "released %x 0\n", old);
        for (uint32_t i = old - BASE; i < BYTES && bytes[i].tensor == old; i++)
            bytes[i].live = false;
        return;
    }
    uint32_t size = 0;
    for (const uint32_t most = 1 + random_below(seed, 64);
         size < most && at + size < BYTES && !bytes[at + size].live; size++)
        bytes[at + size] = (struct byte){bytes[at + size].writer, BASE + at, true};
    fprintf(out, "tensor %x %u 0 0\n", BASE + at, size);
}

static const char *random_program(uint64_t seed)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    memset(bytes, 0, sizeof bytes);
    stops = 0;
    /* The edges run against the nodes' numbers. */
    fprintf(out, SETTING "graph 1 %d 0\n", NODES);
    for (uint32_t node = 1; node <= NODES; node++)
        fprintf(out, "node 1 %u 0 kernel 1 1 1 1 1 1 1 full -\n", node);
    fputs("edge 1 3 2 full\nedge 1 2 1 full\n", out);
    struct extent last_traced[NODES + 1] = {{0}};
    for (uint32_t step = 0, op = 0; step < STEPS; step++) {
        const uint32_t choice = random_below(&seed, 6);
        const struct extent extent = random_extent(&seed);
        if (choice < 2) {
            change_tensors(out, &seed);
        } else if (choice == 2) {
            fprintf(out, "op %u 1 1 0 memset %x %u %u %u 0\n", ++op, (unsigned)extent.address,
                    (unsigned)extent.pitch, (unsigned)extent.width, (unsigned)extent.rows);
            oracle_writes((struct operation){op, 0}, extent);
        } else if (choice == 3) {
            fprintf(out, "op %u 1 1 0 kernel 2 1 1 1 1 1 1 full -\n", ++op);
            traced_kernel(out, &seed, (struct operation){op, 0}, extent);
            oracle_writes((struct operation){op, 0}, extent);
        } else {
            const bool traced = choice == 4;
            fprintf(out, "launch %u 1 1 0 1 %s\n", ++op, traced ? "looked" : "passed");
            for (uint32_t node = NODES; node > 0; node--) {
                if (traced) {
                    last_traced[node] = random_extent(&seed);
                    traced_kernel(out, &seed, (struct operation){op, node}, last_traced[node]);
                }
                oracle_writes((struct operation){op, node}, last_traced[node]);
            }
        }
    }
    return capture_end(&capture);
}

static void assert_byte(const struct walk *walk, uint64_t address, struct byte expected)
{
    const struct last_write *write = last_write_at(&walk->writers, address);
    assert_int_equal(write ? operation_key(write->operation) : 0, operation_key(expected.writer));
    assert_true(!write || write->exact);
    const struct tensor *tensor = tensor_at(&walk->tensors, address);
    assert_ptr_equal(tensor_piece_in(&walk->tensors, address, UINT64_MAX).tensor, tensor);
    assert_int_equal(tensor->source, expected.tensor ? TENSOR_OF_FRAMEWORK : TENSOR_OF_DRIVER);
    assert_int_equal(tensor->span.low, expected.tensor ? expected.tensor : BASE);
    assert_int_equal(is_live(tensor), expected.live || !expected.tensor);
}

static void random_programs_agree_with_the_oracle(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct walk walk = {.process =
                                recording_of_lines(random_program(seed))->processes.items[0]};
        size_t stop = 0;
        for (; walk_next(&walk); stop++)
            for (size_t i = 0; i < BYTES; i++)
                assert_byte(&walk, BASE + i, before[stop][i]);
        assert_int_equal(stop, stops);
        walk_end(&walk);
        arena_free();
    }
}

#define KERNEL "kernel 1 1 1 1 1 1 1 full "

static void a_skipped_kernel_uses_its_pointers_as_a_traced_one_did(void **state)
{
    (void)state;
    const struct recording *recording = recording_of_lines(
        SETTING "tensor 1000 64 0 0\ntensor 1200 64 0 0\ntensor 1400 64 0 0\ntensor 1600 64 0 0\n"
                "op 1 1 1 5 " KERNEL "@0010000000000000,0012000000000000\n"
                "touch 1 0 write 1000 8 1 0\ntouch 1 0 read 1200 8 1 0\nseen 1 0 whole plain\n"
                "op 2 1 1 5 " KERNEL "@0014000000000000,0012000000000000\n"
                "op 3 1 1 6 " KERNEL "@0016000000000000\n");
    struct walk walk = {.process = recording->processes.items[0]};
    while (walk_next(&walk))
        assert_int_equal(walk.evidence, walk.time == 1 ? EVIDENCE_TRACED : EVIDENCE_POINTERS);
    assert_null(last_write_at(&walk.writers, 0x1200));
    assert_int_equal(last_write_at(&walk.writers, 0x143f)->operation.op, 2);
    assert_false(last_write_at(&walk.writers, 0x143f)->exact);
    assert_null(last_write_at(&walk.writers, 0x1440));
    assert_int_equal(last_write_at(&walk.writers, 0x1600)->operation.op, 3);
    walk_end(&walk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_programs_agree_with_the_oracle),
        cmocka_unit_test(a_skipped_kernel_uses_its_pointers_as_a_traced_one_did),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
