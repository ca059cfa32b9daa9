/* The code that both collectors share, by the lines that it writes. */
#include "cmocka_prelude.h"

#include "audit/collect/harvest.h"

#include "audit/collect/recorder.h"

#include "audit/collect/tracing.h"
#include "audit/collect/transfers.h"
#include "audit/collect/work.h"
#include "base/text.h"
#include "shell.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Accesses lie astride the border between two regions. */
#define BASE UINT64_C(0x7f0000ffe000)
enum { SPAN = 4 * SHADOW_PAGE, BLOCKS = 3 };
static const struct shadow_room ROOM = {.slots = 64, .chunks = 16, .bitmaps = 16, .ring_pages = 16};

static int start(void **state)
{
    return scratch_create(state) || setenv(AUDIT_FOLDER, getenv("SCRATCH"), 1) || /* NOLINT */
           setenv(AUDIT_VALUES, "1", 1) || !audit_start("model");
}

/* What was written since the last call. */
static const char *new_lines(void)
{
    static size_t taken;
    audit_flush();
    const char *lines = shell("tail -c +%zu \"$SCRATCH\"/*.part", taken + 1).out;
    taken += strlen(lines);
    return text_of("%s", lines);
}

static const char *harvested(struct shadow_home *home)
{
    new_lines();
    assert_true(audit_harvest(home, &(struct traced_kernel){.launch = 7, .op = 1}, 1));
    return new_lines();
}

static void touch(const struct shadow_home *home, int block, enum access access, uint64_t offset,
                  uint64_t size)
{
    shadow_touch(home->shadow, 7, (uint64_t)block, access, false, BASE + offset, size);
}

/* For each byte, a bit for each access. */
static void expand(const char *lines, uint8_t bytes[SPAN])
{
    static const char *const words[] = {ACCESS_WORDS};
    const struct strings list = split(lines, '\n');
    for (size_t i = 0; i < list.count; i++) {
        const struct strings field = split(list.items[i], ' ');
        if (!same(field.items[0], "touch"))
            continue;
        const size_t access =
            index_of((struct strings){(const char **)words, ACCESSES}, field.items[3]);
        const uint64_t start = strtoull(field.items[4], NULL, 16) - BASE;
        const uint64_t width = strtoull(field.items[5], NULL, 10);
        for (uint64_t at = 0; at < width * strtoull(field.items[6], NULL, 10); at++)
            bytes[start + at / width * strtoull(field.items[7], NULL, 10) + at % width] |=
                1 << access;
    }
}

static bool clash(uint8_t blocks[BLOCKS][SPAN], int these, int those)
{
    for (int at = 0; at < SPAN; at++)
        for (int a = 0; a < BLOCKS; a++)
            for (int b = 0; b < BLOCKS; b++)
                if (a != b && blocks[a][at] & these && blocks[b][at] & those)
                    return true;
    return false;
}

static void random_kernels_match_a_byte_by_byte_record(void **state)
{
    (void)state;
    enum { READ = 1 << ACCESS_READ, WRITE = 1 << ACCESS_WRITE, ATOMIC = 1 << ACCESS_ATOMIC };
    struct shadow_home home = audit_host_shadow(ROOM);
    int clashes = 0;
    for (unsigned round = 0; round < 150; round++) {
        unsigned seed = round;
        const bool whole_words = round % 2;
        bool resets_counter = false; /* which the block with the last ticket may do */
        uint8_t blocks[BLOCKS][SPAN] = {0}, all[SPAN] = {0}, reported[SPAN] = {0};
        for (int count = rand_r(&seed) % 60; count > 0; count--) {
            const int block = rand_r(&seed) % BLOCKS;
            const enum access access = rand_r(&seed) % 3;
            const int unit = whole_words ? 4 : access == ACCESS_ATOMIC ? 2 : 1;
            const int size = unit * (1 + rand_r(&seed) % (round % 10 < 2 ? 1500 : 8));
            const int offset = rand_r(&seed) % (SPAN - size) / unit * unit;
            touch(&home, block, access, (uint64_t)offset, (uint64_t)size);
            for (int at = offset; at < offset + size; at++) {
                const int updaters = !!(blocks[0][at] & ATOMIC) + !!(blocks[1][at] & ATOMIC) +
                                     !!(blocks[2][at] & ATOMIC);
                resets_counter |= access == ACCESS_WRITE && updaters > 1;
                all[at] |= blocks[block][at] |= 1 << access;
            }
        }
        const char *lines = harvested(&home);
        expand(lines, reported);
        assert_memory_equal(reported, all, SPAN);
        const bool said[] = {strstr(lines, "read-write"), strstr(lines, "write-write")};
        const bool real[] = {clash(blocks, READ, WRITE | ATOMIC),
                             clash(blocks, WRITE, WRITE | ATOMIC)};
        assert_true((real[0] || !said[0]) && (real[1] || !said[1]));
        if (whole_words && !resets_counter)
            assert_int_equal(said[0] || said[1], real[0] || real[1]);
        clashes += said[0];
    }
    assert_in_range(clashes, 20, 130);
    free(home.shadow);
}

/*
 * Plays steps such as "0w0": block 0 writes word 0. The letters are r, w and a for a read, a write
 * and an atomic, and R and W for volatile ones. Gives the `clash` lines, less their operation.
 */
static const char *clashes_of(const char *script, struct traced_kernel kernel)
{
    struct shadow_home home = audit_host_shadow(ROOM);
    const struct strings steps = split(script, ' ');
    for (size_t i = 0; i < steps.count; i++) {
        const char *step = steps.items[i];
        const size_t letter = strcspn("rwaRW", (char[]){step[1], 0});
        shadow_touch(home.shadow, 7, (uint64_t)step[0], letter % 3, letter >= 3,
                     0x1000 + 4 * (uint64_t)(step[2] - '0'), 4);
    }
    kernel.launch = 7;
    kernel.op = 1;
    new_lines();
    assert_true(audit_harvest(&home, &kernel, 1));
    free(home.shadow);
    const struct strings lines = split(new_lines(), '\n');
    struct strings clashes = {0};
    for (size_t i = 0; i < lines.count; i++)
        if (strncmp(lines.items[i], "clash 1 0 ", 10) == 0)
            APPEND(clashes, lines.items[i] + 10);
    return join(clashes, ", ");
}

static void a_hand_over_needs_a_release_an_acquire_a_shared_word_and_a_fence(void **state)
{
    (void)state;
    const struct traced_kernel fenced = {.fenced = true}, plain = {0};
    const char *const race = "read-write 1000 plain";
    assert_string_equal(clashes_of("0w0 0a1 1a1 1r0", fenced), "");
    assert_string_equal(clashes_of("1R1 0w0 0W1 1r0", fenced), "read-write 1004 signal");
    assert_string_equal(clashes_of("0r0 0a1 1a1 1w0 1a1 0a1 0r0", fenced), "");
    assert_string_equal(clashes_of("0w0 0a1 1a1 1r0", plain), race);
    assert_string_equal(clashes_of("0w0 0a1 1r0 1a1", fenced), race);
    assert_string_equal(clashes_of("0a1 0w0 1a1 1r0", fenced), race);
    assert_string_equal(clashes_of("0w0 0a1 1a2 1r0", fenced), race);
    assert_string_equal(clashes_of("0w0 0W1 1W1 1r0", fenced), race);
    /* A third block reads what the second was handed. */
    assert_string_equal(clashes_of("0w0 0a1 1a1 1r0 2r0", fenced), race);
}

static void a_clash_says_what_met_what(void **state)
{
    (void)state;
    const struct traced_kernel fenced = {.fenced = true}, plain = {0};
    assert_string_equal(clashes_of("0W0 1R0 2a0", fenced), "");
    assert_string_equal(clashes_of("0W0 1R0", fenced), "read-write 1000 signal");
    assert_string_equal(clashes_of("0W0 1R0 1W0", fenced), "");
    assert_string_equal(clashes_of("1R0 0R0 0W0", fenced), "");
    assert_string_equal(clashes_of("0a0 1a0 1w0", plain), "");
    assert_string_equal(clashes_of("0w0 1a0", plain), "write-write 1000 atomic");
    assert_string_equal(clashes_of("0a0 1a2 1w0", plain), "write-write 1000 atomic");
    assert_string_equal(clashes_of("0r0 1a0", plain), "read-write 1000 atomic");
    assert_string_equal(clashes_of("1R1 0w0 0w1 1r0", fenced), "read-write 1004 volatile");
    assert_string_equal(clashes_of("0r0 0w0 1r0", plain), "read-write 1000 flag");
    assert_string_equal(
        clashes_of("0w0 1r0", (struct traced_kernel){.fenced = true, .hides_signals = true}),
        "read-write 1000");
    assert_string_equal(
        clashes_of("0w0 1r0", (struct traced_kernel){.fenced = true, .volatile_code = true}),
        "read-write 1000");
}

static void blocks_that_each_keep_to_a_byte_do_not_clash(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow(ROOM);
    for (enum access access = ACCESS_READ; access <= ACCESS_WRITE; access++)
        for (int i = 0; i < 300; i++)
            touch(&home, i % 3, access, (uint64_t)i / 3 * 4 + i % 3, 1);
    assert_string_equal(harvested(&home), "touch 1 0 read 7f0000ffe000 3 100 4\n"
                                          "touch 1 0 write 7f0000ffe000 3 100 4\n"
                                          "seen 1 0 whole plain\n");
    free(home.shadow);
}

/* 20 kernels write a megabyte each, 6 bytes at a time: 160 times what the bitmaps hold. */
static void the_last_kernel_of_a_large_graph_is_exact_and_its_race_is_found(void **state)
{
    (void)state;
    enum { KERNELS = 20, SIZE = 6 * 174763 };
    struct shadow_home home = audit_host_shadow((struct shadow_room){1024, 64, 64, 16});
    struct traced_kernel kernels[KERNELS];
    for (uint32_t k = 0; k < KERNELS; k++) {
        kernels[k] = (struct traced_kernel){.launch = k, .op = 1, .node = k + 1};
        for (uint64_t at = 0; at < SIZE; at += 6)
            shadow_touch(home.shadow, k, at / 600, ACCESS_WRITE, false, 0x100000 + at, 6);
    }
    shadow_touch(home.shadow, KERNELS - 1, 5, ACCESS_READ, false, 0x1ffff8, 4);
    new_lines();
    assert_true(audit_harvest(&home, kernels, KERNELS));
    struct strings expected = {0};
    for (uint32_t node = 1; node <= KERNELS; node++) {
        if (node == KERNELS)
            APPEND(expected, "touch 1 20 read 1ffff8 4 1 4\n");
        APPEND(expected, text_of("touch 1 %u write 100000 1048578 1 1048578\n", node));
        if (node == KERNELS)
            APPEND(expected, "clash 1 20 read-write 1ffff8 plain\n");
        APPEND(expected, text_of("seen 1 %u whole plain\n", node));
    }
    assert_string_equal(new_lines(), join(expected, ""));
    free(home.shadow);
}

enum { THREADS = 4, THREAD_KERNELS = 8, THREAD_BYTES = 3 << 20 };
struct sharer {
    const struct shadow *shadow;
    uint64_t number;
    pthread_barrier_t *step;
};

/* The threads take pieces of 96 bytes in turn. Kernel k leaves out piece 1000 k + 7. */
static void *touch_pieces(void *argument)
{
    const struct sharer *sharer = argument;
    for (uint32_t k = 0; k < THREAD_KERNELS; k++)
        for (uint64_t piece = sharer->number; piece < THREAD_BYTES / 96; piece += THREADS) {
            if (piece % 4096 == sharer->number)
                pthread_barrier_wait(sharer->step);
            if (piece != 1000 * k + 7)
                shadow_touch(sharer->shadow, k, sharer->number, ACCESS_WRITE, false,
                             0x100000 + 96 * piece, 96);
        }
    return NULL;
}

static void threads_that_share_the_shadow_lose_no_byte_and_invent_none(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow((struct shadow_room){1024, 48, 1024, 256});
    pthread_barrier_t step;
    pthread_t threads[THREADS];
    struct sharer sharers[THREADS];
    assert_int_equal(pthread_barrier_init(&step, NULL, THREADS), 0);
    for (uint64_t i = 0; i < THREADS; i++) {
        sharers[i] = (struct sharer){home.shadow, i, &step};
        assert_int_equal(pthread_create(&threads[i], NULL, touch_pieces, &sharers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    struct traced_kernel kernels[THREAD_KERNELS];
    struct strings expected = {0};
    for (uint32_t k = 0; k < THREAD_KERNELS; k++) {
        const uint32_t before = 96 * (1000 * k + 7), after = THREAD_BYTES - before - 96;
        kernels[k] = (struct traced_kernel){.launch = k, .op = 1, .node = k};
        APPEND(expected, text_of("touch 1 %u write 100000 %u 1 %u\ntouch 1 %u write %x %u 1 %u\n"
                                 "seen 1 %u whole plain\n",
                                 k, before, before, k, 0x100000 + before + 96, after, after, k));
    }
    new_lines();
    assert_true(audit_harvest(&home, kernels, THREAD_KERNELS));
    assert_string_equal(new_lines(), join(expected, ""));
    free(home.shadow);
}

static void a_race_beyond_the_ring_is_named_as_a_gap(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow((struct shadow_room){64, 16, 16, 256});
    for (enum access second = ACCESS_READ; second <= ACCESS_WRITE; second++) {
        touch(&home, 0, ACCESS_READ, 0, 2 << 20);
        touch(&home, 1, second, 0, 4);
        const char *lines = harvested(&home);
        assert_contains(lines, "touch 1 0 read 7f0000ffe000 2097152 1 2097152\n");
        assert_contains(lines, "seen 1 0 whole");
        assert_int_equal(!!strstr(lines, "\nunseen races between far-apart"),
                         second == ACCESS_WRITE);
    }
    free(home.shadow);
}

/* The oracle counts the bytes that were written twice, or touched in two ways. */
static void a_kernel_that_is_not_compared_is_named_if_it_could_have_raced(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow(ROOM);
    int overlapping = 0;
    new_lines();
    for (unsigned round = 0; round < 300; round++) {
        unsigned seed = round;
        uint8_t ways[SPAN] = {0};
        bool overlaps = false;
        home.layout.launches[7].footprint_only = true;
        for (int count = 1 + rand_r(&seed) % 12; count > 0; count--) {
            const enum access access = rand_r(&seed) % 3;
            const int size = 1 + rand_r(&seed) % (round % 2 ? 5000 : 300);
            const int offset = rand_r(&seed) % (SPAN - size);
            touch(&home, count, access, (uint64_t)offset, (uint64_t)size);
            for (int at = offset; at < offset + size; at++) {
                overlaps |= access == ACCESS_WRITE ? ways[at] : ways[at] & ~(1 << access);
                ways[at] |= 1 << access;
            }
        }
        audit_learn_kernel(round + 1, 1 << 30, false);
        assert_false(audit_compares_blocks(round + 1));
        assert_true(audit_harvest(
            &home, &(struct traced_kernel){.launch = 7, .op = 1, .name = round + 1}, 1));
        assert_int_equal(audit_compares_blocks(round + 1), overlaps);
        overlapping += overlaps;
    }
    assert_in_range(overlapping, 60, 240);
    const char *lines = new_lines();
    assert_contains(lines, "\nunseen races between the blocks of one launch");
    assert_null(strstr(lines, "clash"));
    free(home.shadow);
}

/* Every third page has a hole, whose place grows with the page's number. */
static void uneven_pages_keep_their_own_bytes_among_many(void **state)
{
    (void)state;
    enum { PAGES = 1500 };
    struct shadow_home home = audit_host_shadow((struct shadow_room){256, 64, 1024, 2048});
    uint64_t begin = 0;
    for (uint64_t page = 0; page < PAGES; page += 3) {
        const uint64_t hole = page * SHADOW_PAGE + 1 + page * page % 4001;
        touch(&home, 0, ACCESS_WRITE, begin, hole - begin);
        begin = hole + 1;
    }
    const struct strings lines = split(harvested(&home), '\n');
    uint64_t page = 0;
    for (size_t i = 0; i + 1 < lines.count; i++) {
        uint64_t address, width, rows, pitch;
        assert_int_equal(sscanf(lines.items[i],
                                "touch 1 0 write %" SCNx64 " %" SCNu64 " %" SCNu64 " %" SCNu64,
                                &address, &width, &rows, &pitch),
                         4);
        for (uint64_t row = 0; row < rows; row++, page += 3)
            assert_int_equal(address + row * pitch + width - BASE,
                             page * SHADOW_PAGE + 1 + page * page % 4001);
    }
    assert_int_equal(page, PAGES);
    free(home.shadow);
}

static void a_full_shadow_says_so(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow((struct shadow_room){16, 2, 4, 64});
    for (uint64_t page = 0; page < 6; page++)
        touch(&home, 0, ACCESS_WRITE, page * SHADOW_PAGE, 1);
    touch(&home, 0, ACCESS_READ, 1 << 20, 1);
    const char *lines = harvested(&home);
    assert_contains(lines, "near-read 7f00010c0000 262144 1 262144\n");
    assert_contains(lines, "write 7f0000ffe000 1 4 4096\n");
    assert_contains(lines, "near-write 7f0001002000 8192 1 8192\nseen 1 0 part");
    for (uint64_t i = 0; i < 40; i++)
        touch(&home, 0, ACCESS_READ, i << 20, 4);
    assert_contains(harvested(&home), "than the audit has room for\nseen 1 0 part");
    free(home.shadow);
}

static void a_source_is_watched_until_its_copy_is_known_to_have_ended(void **state)
{
    (void)state;
    static char source[1 << 20];
    const struct extent bytes = {(uintptr_t)source, sizeof source, 1, sizeof source};
    const struct task upload = {TASK_COPY, .to = bytes, .from = bytes, .from_space = SPACE_PINNED};
    const uint32_t first = audit_stream(1, STREAM_NON_BLOCKING),
                   second = audit_stream(1, STREAM_NON_BLOCKING);
    audit_copy_issued(audit_op(first, 1, &upload, true), 0, first, &upload);
    audit_copy_issued(audit_launch(second, 1, 0, 1, true), 2, second, &upload);
    assert_contains(new_lines(), "\ndata 2 2 ");
    audit_check_sources();
    audit_waited(WAITED_STREAM, first);
    audit_release_sources(0);
    new_lines();
    source[sizeof source - 1]++;
    audit_check_sources();
    audit_check_sources();
    assert_string_equal(new_lines(), "changed 2 2\n");
}

static void a_source_that_has_been_unmapped_is_not_read(void **state)
{
    (void)state;
    FILE *file = tmpfile();
    assert_int_equal(fputs("some bytes", file) < 0 || fflush(file), 0);
    void *source = mmap(NULL, 8, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    const struct extent bytes = {(uintptr_t)source, 8, 1, 8};
    audit_copy_issued(
        6, 1, 1,
        &(struct task){TASK_COPY, .to = bytes, .from = bytes, .from_space = SPACE_PAGEABLE});
    new_lines();
    munmap(source, 8);
    audit_check_sources();
    assert_string_equal(new_lines(), "changed 6 1\n");
    fclose(file);
}

static void a_source_that_is_mapped_but_barred_is_not_read(void **state)
{
    (void)state;
    FILE *file = tmpfile();
    void *source = mmap(NULL, 8, PROT_NONE, MAP_PRIVATE, fileno(file), 0);
    assert_ptr_not_equal(source, MAP_FAILED);
    const struct extent bytes = {(uintptr_t)source, 8, 1, 8};
    new_lines();
    audit_copy_issued(
        7, 1, 1,
        &(struct task){TASK_COPY, .to = bytes, .from = bytes, .from_space = SPACE_PAGEABLE});
    assert_string_equal(new_lines(), "");
    munmap(source, 8);
    fclose(file);
}

static void early_accesses_are_noted_apart_and_never_clash(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow(ROOM);
    for (int block = 0; block < 2; block++) {
        touch(&home, block, ACCESS_ATOMIC, 0, 4);
        touch(&home, block, ACCESS_EARLY_WRITE, 0, 4);
    }
    touch(&home, 0, ACCESS_EARLY_READ, 8, 2);
    assert_string_equal(harvested(&home), "touch 1 0 atomic 7f0000ffe000 4 1 4\n"
                                          "touch 1 0 early-read 7f0000ffe008 2 1 2\n"
                                          "touch 1 0 early-write 7f0000ffe000 4 1 4\n"
                                          "seen 1 0 whole plain\n");
    free(home.shadow);
}

static bool describe_loads(const struct traced_kernel *kernel, const struct map_loads *loads,
                           bool early)
{
    (void)kernel, (void)early;
    audit_line("map %" PRIu64 ": %u loads from %d to %d", loads->map[7], loads->count,
               (int32_t)(~loads->lowest_inverted[1] - COORDINATE_BIAS),
               (int32_t)(loads->highest[1] - COORDINATE_BIAS));
    return loads->map[7] != 2;
}

static void loads_through_a_map_keep_the_range_of_their_coordinates(void **state)
{
    (void)state;
    struct shadow_home home = audit_host_shadow(ROOM);
    home.record_loads = describe_loads;
    static const int32_t loads[][2] = {{1, 64}, {2, 5}, {1, -8}, {1, 32}}; /* map, row */
    for (size_t i = 0; i < LENGTH(loads); i++)
        shadow_load_through_map(home.shadow, 7, false,
                                (uint64_t[MAP_WORDS]){[7] = (uint64_t)loads[i][0]},
                                (int32_t[MAP_RANK]){0, loads[i][1]}, false);
    const char *lines = harvested(&home);
    assert_contains(lines, "map 1: 3 loads from -8 to 64\n");
    assert_contains(lines, "map 2: 1 loads from 5 to 5\n");
    assert_contains(lines, "seen 1 0 part"); /* as the second could not be recorded */
    free(home.shadow);
}

static void a_name_cannot_add_a_line(void **state)
{
    (void)state;
    new_lines();
    assert_int_equal(audit_text("kernel\nend 3"), audit_text("kernel\nend 3"));
    assert_string_equal(new_lines(), "text 1 kernel?end 3\n");
}

static const char *abridged(uint64_t address, uint64_t in_struct, uint32_t alone)
{
    const uint64_t members[] = {in_struct, address};
    struct task task = {.kind = TASK_KERNEL, .abridged = true};
    audit_add_argument(&task, members, sizeof members);
    audit_add_argument(&task, &alone, sizeof alone);
    const char *arguments = text_of("%s", task.arguments);
    free((char *)task.arguments);
    return arguments;
}

static void abridged_arguments_keep_addresses_and_differences(void **state)
{
    (void)state;
    const uint64_t address = 0x7f0000001000;
    const struct strings parts = split(abridged(address, 1, 2), ',');
    assert_int_equal(parts.count, 3);
    assert_string_equal(parts.items[0], "00100000007f0000");
    assert_int_equal(strlen(parts.items[1]), 14);
    assert_string_equal(parts.items[2], "02000000");
    assert_string_equal(abridged(address, 1, 2), abridged(address, 1, 2));
    assert_string_not_equal(abridged(address, 1, 2), abridged(address, 3, 2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(early_accesses_are_noted_apart_and_never_clash),
        cmocka_unit_test(loads_through_a_map_keep_the_range_of_their_coordinates),
        cmocka_unit_test(random_kernels_match_a_byte_by_byte_record),
        cmocka_unit_test(a_hand_over_needs_a_release_an_acquire_a_shared_word_and_a_fence),
        cmocka_unit_test(a_clash_says_what_met_what),
        cmocka_unit_test(blocks_that_each_keep_to_a_byte_do_not_clash),
        cmocka_unit_test(the_last_kernel_of_a_large_graph_is_exact_and_its_race_is_found),
        cmocka_unit_test(threads_that_share_the_shadow_lose_no_byte_and_invent_none),
        cmocka_unit_test(a_kernel_that_is_not_compared_is_named_if_it_could_have_raced),
        cmocka_unit_test(a_race_beyond_the_ring_is_named_as_a_gap),
        cmocka_unit_test(uneven_pages_keep_their_own_bytes_among_many),
        cmocka_unit_test(a_full_shadow_says_so),
        cmocka_unit_test(a_source_is_watched_until_its_copy_is_known_to_have_ended),
        cmocka_unit_test(a_source_that_has_been_unmapped_is_not_read),
        cmocka_unit_test(a_source_that_is_mapped_but_barred_is_not_read),
        cmocka_unit_test(abridged_arguments_keep_addresses_and_differences),
        cmocka_unit_test(a_name_cannot_add_a_line),
    };
    return cmocka_run_group_tests(tests, start, scratch_remove);
}
