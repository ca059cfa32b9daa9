/* The guards, by the lines that they write. Here the test plays both the program and the device. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* for anonymous mappings */
#endif

#include "cmocka_prelude.h"

#include "audit/collect/guards.h"
#include "audit/collect/host_memory.h"
#include "audit/collect/locations.h"
#include "audit/collect/recorder.h"
#include "audit/collect/work.h"
#include "base/text.h"
#include "shell.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, DEVICE_ADDRESS = 0x1000 };

static uint32_t stream;
static volatile int sink;

static size_t one_frame(struct python_frame *frames, size_t most)
{
    (void)most;
    *frames = (struct python_frame){"serve.py", 7};
    return 1;
}

static int start(void **state)
{
    audit_location_hooks.python_frames = one_frame;
    if (scratch_create(state) || setenv(AUDIT_FOLDER, getenv("SCRATCH"), 1) || /* NOLINT */
        !audit_start("model"))
        return 1;
    stream = audit_stream(1, STREAM_NON_BLOCKING);
    return 0;
}

static volatile int *new_pinned(size_t size)
{
    void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(page, MAP_FAILED);
    audit_add_host_memory((uintptr_t)page, size, HOST_OWN_PAGES);
    return page;
}

static bool yes(void)
{
    return true;
}

static bool no(void)
{
    return false;
}

/* The copy lands at once, and sets the first word to 1. */
static uint32_t download(volatile int *to, size_t size, bool (*holds_still)(void))
{
    const struct task task = {.kind = TASK_COPY,
                              .to = {(uintptr_t)to, size, 1, size},
                              .from = {DEVICE_ADDRESS, size, 1, size},
                              .to_space = SPACE_PINNED,
                              .from_space = SPACE_DEVICE};
    const uint32_t op = audit_op(stream, 1, &task, true);
    audit_before_copy(&task);
    audit_open_guards();
    *to = 1;
    audit_guard_copy(op, 0, stream, &task, holds_still);
    audit_lift_if_signal(op, 0, stream, &task);
    audit_arm_guards();
    return op;
}

/* Waits for the stream. Returns the new `host` lines, less their locations, and `waited op`. */
static const char *verdicts(void)
{
    static size_t taken;
    audit_waited(WAITED_STREAM, stream);
    audit_flush();
    const char *all =
        shell("grep -oE '^(host [0-9 ]+[a-z-]+|waited op .*)' \"$SCRATCH\"/*.part").out;
    const char *lines = text_of("%s", all + taken);
    taken = strlen(all);
    return lines;
}

static bool system_can_read(const volatile int *word)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    const bool could = write(ends[1], (const void *)word, sizeof *word) == sizeof *word;
    close(ends[0]);
    close(ends[1]);
    return could;
}

static void other_bytes_of_the_page_do_not_end_the_watch(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024);
    const uint32_t op = download(tokens, 600, yes);
    for (int i = 0; i < 1000; i++)
        tokens[200] += 2;
    assert_int_equal(tokens[200], 2000);
    audit_arm_guards();
    sink = tokens[5];
    assert_string_equal(verdicts(), text_of("host %u 0 read\n", op));
}

static void the_start_of_a_tensor_is_watched_until_it_has_other_parts(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(PAGE);
    const uint32_t op = download(tokens, 96, yes);
    sink = tokens[5];
    assert_string_equal(verdicts(), text_of("host %u 0 read\n", op));

    download(tokens + 100, 96, yes);
    download(tokens, 96, yes);
    assert_true(system_can_read(tokens + 100));
    assert_string_equal(verdicts(), "");
}

static void a_wait_opens_the_pages(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024);
    download(tokens, 1024, yes);
    assert_false(system_can_read(tokens));
    assert_string_equal(verdicts(), "");
    assert_true(system_can_read(tokens));
}

static void a_word_that_is_read_once_shows_its_old_value(void **state)
{
    (void)state;
    volatile int *total = new_pinned(sizeof *total);
    const uint32_t op = download(total, sizeof *total, yes);
    assert_int_equal(*total, 0);
    assert_string_equal(verdicts(), text_of("host %u 0 read\n", op));
    assert_int_equal(*total, 1);
}

static void *spin(void *flag)
{
    while (!*(volatile int *)flag)
        continue;
    return NULL;
}

static void threads_that_poll_learn_of_earlier_copies(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024), *flag = new_pinned(sizeof *flag);
    pthread_t threads[6];
    download(tokens, 1024, yes);
    const uint32_t op = download(flag, sizeof *flag, yes);
    for (size_t i = 0; i < LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, spin, (void *)flag), 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    assert_true(system_can_read(tokens));
    assert_string_equal(verdicts(), text_of("waited op %u\n", op));
}

/* It runs in the first thread's fault, which then lasts until the others have faulted too. */
static size_t one_frame_slowly(struct python_frame *frames, size_t most)
{
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    return one_frame(frames, most);
}

static void threads_that_fault_together_all_go_on(void **state)
{
    (void)state;
    volatile int *flag = new_pinned(sizeof *flag);
    pthread_t threads[6];
    const uint32_t op = download(flag, sizeof *flag, no);
    audit_location_hooks.python_frames = one_frame_slowly;
    for (size_t i = 0; i < LENGTH(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, spin, (void *)flag), 0);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    audit_location_hooks.python_frames = one_frame;
    assert_string_equal(verdicts(), text_of("host %u 0 read-or-poll\n", op));
}

static void a_poll_leaves_its_flag_open(void **state)
{
    (void)state;
    volatile int *flag = new_pinned(sizeof *flag);
    const uint32_t op = download(flag, sizeof *flag, yes);
    while (!*flag)
        sched_yield();
    assert_true(system_can_read(flag));
    assert_string_equal(verdicts(), text_of("waited op %u\n", op));
}

/* The second loop makes a call in each round, so its first read is recorded as one. */
static void a_large_target_may_be_polled(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024);
    uint32_t op = download(tokens, 1024, no);
    spin((void *)tokens);
    assert_true(system_can_read(tokens));
    assert_string_equal(verdicts(), text_of("host %u 0 read-or-poll\n", op));

    *tokens = 0;
    op = download(tokens, 1024, no);
    while (audit_record_host_accesses(), !*tokens)
        continue;
    assert_string_equal(verdicts(), text_of("host %u 0 read\nhost %u 0 read-or-poll\n", op, op));
}

static void a_pass_over_a_large_target_is_one_read(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024);
    const uint32_t op = download(tokens, 1024, no);
    for (int i = 0; i < 256; i++)
        sink = tokens[i];
    assert_true(system_can_read(tokens));
    assert_string_equal(verdicts(), text_of("host %u 0 read\n", op));
    assert_int_equal(tokens[0], 1);
}

static void a_loop_that_ignores_the_change_cannot_be_told(void **state)
{
    (void)state;
    volatile int *divisor = new_pinned(sizeof *divisor);
    const uint32_t op = download(divisor, sizeof *divisor, yes);
    for (volatile int i = 0; i < 100; i++)
        sink = *divisor;
    assert_string_equal(verdicts(), text_of("host %u 0 read-or-poll\n", op));
}

static void a_word_that_the_device_may_yet_write_is_left_as_it_is(void **state)
{
    (void)state;
    volatile int *word = new_pinned(sizeof *word);
    const uint32_t op = download(word, sizeof *word, no);
    assert_int_equal(*word, 1);
    assert_string_equal(verdicts(), text_of("host %u 0 read-or-poll\n", op));
}

static void a_flag_that_cannot_be_guarded_opens_earlier_copies(void **state)
{
    (void)state;
    volatile int *tokens = new_pinned(1024), *flags = new_pinned(1024);
    download(tokens, 1024, yes);
    download(flags + 1, sizeof *flags, yes);
    assert_true(system_can_read(tokens));
    assert_string_equal(verdicts(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(other_bytes_of_the_page_do_not_end_the_watch),
        cmocka_unit_test(the_start_of_a_tensor_is_watched_until_it_has_other_parts),
        cmocka_unit_test(a_wait_opens_the_pages),
        cmocka_unit_test(a_word_that_is_read_once_shows_its_old_value),
        cmocka_unit_test(threads_that_poll_learn_of_earlier_copies),
        cmocka_unit_test(threads_that_fault_together_all_go_on),
        cmocka_unit_test(a_poll_leaves_its_flag_open),
        cmocka_unit_test(a_large_target_may_be_polled),
        cmocka_unit_test(a_pass_over_a_large_target_is_one_read),
        cmocka_unit_test(a_loop_that_ignores_the_change_cannot_be_told),
        cmocka_unit_test(a_word_that_the_device_may_yet_write_is_left_as_it_is),
        cmocka_unit_test(a_flag_that_cannot_be_guarded_opens_earlier_copies),
    };
    return cmocka_run_group_tests(tests, start, scratch_remove);
}
