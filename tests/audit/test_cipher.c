/* The keyed hash, and the hiding of a saved recording's values. */
#include "cmocka_prelude.h"

#include "audit/recording/cipher.h"
#include "audit/recording/reader.h"
#include "base/text.h"
#include "support/shell.h"

#include <stdlib.h>
#include <string.h>

static const struct key KEY = {0x0706050403020100, 0x0f0e0d0c0b0a0908};

/* As OpenSSL's SipHash gives them, for the bytes 0, 1, 2 and so on. */
static void the_hash_is_siphash(void **state)
{
    (void)state;
    const uint64_t message[] = {KEY.low, KEY.high};
    assert_int_equal(siphash(KEY, message, 0), 0x726fdb47dd0e0e31);
    assert_int_equal(siphash(KEY, message, 1), 0x93f5f5799a932462);
    assert_int_equal(siphash(KEY, message, 2), 0x3f2acc7f57c29bdb);
}

static struct strings hidden_lines(const char *text)
{
    struct capture capture;
    FILE *in = fmemopen(text_of("%s", text), strlen(text), "r");
    assert_true(recording_hide(in, capture_begin(&capture), KEY));
    fclose(in);
    return split(capture_end(&capture), '\n');
}

static char *last_field(const char *line)
{
    return text_of("%s", strrchr(line, ' ') + 1);
}

static void arguments_of_every_size_come_back(void **state)
{
    (void)state;
    static const char address[] = "00100000007f0000", zero[] = "0000000000000000";
    const char *arguments = text_of("%s,%s", address, zero), *bytes = "";
    for (int size = 1; size <= 20; size++) {
        bytes = text_of("%s%02x", bytes, 0x80 + size);
        arguments = joined(arguments, ",", bytes);
    }
    const struct strings lines = hidden_lines(
        text_of("wrongrows-recording 2\nnode 1 1 0 kernel 7 1 1 1 1 1 1 full %s\n"
                "node 1 2 0 memset 1000 4 4 1 50256\ndata 1 0 abc\ntext 1 op 1 kernel 12\nend 5\n",
                arguments));
    char *hidden = last_field(lines.items[2]);
    assert_memory_equal(hidden, arguments, strlen(address) + 1 + strlen(zero));
    assert_null(strstr(hidden, "81828384"));
    assert_string_equal(lines.items[5], "text 1 op 1 kernel 12");
    assert_string_equal(lines.items[6], "end 6");

    const uint64_t salt = strtoull(last_field(lines.items[1]), NULL, 16);
    const uint32_t fill = (uint32_t)strtoul(last_field(lines.items[3]), NULL, 10);
    const uint64_t hash = strtoull(last_field(lines.items[4]), NULL, 16);
    struct cipher *cipher = cipher_to_reveal(KEY, salt);
    cipher_arguments(cipher, 7, hidden);
    assert_string_equal(hidden, arguments);
    assert_int_equal(cipher_fill(cipher, fill), 50256);
    assert_int_equal(cipher_hash(cipher, hash), 0xabc);
    assert_int_not_equal(cipher_hash(cipher_to_reveal((struct key){1, 2}, salt), hash), 0xabc);
}

/* One in 256 results of the permutation is zero, which must be left to the value zero. */
static void no_two_values_become_one(void **state)
{
    (void)state;
    const char *text = "wrongrows-recording 2\n";
    for (int value = 0; value < 256; value++)
        text = text_of("%sop 1 1 1 0 kernel 1 1 1 1 1 1 1 full %02x\n", text, value);
    const struct strings lines = hidden_lines(text);
    bool taken[256] = {false};
    for (int value = 0; value < 256; value++) {
        const unsigned long hidden = strtoul(last_field(lines.items[2 + value]), NULL, 16);
        assert_false(taken[hidden]);
        assert_int_equal(hidden == 0, value == 0);
        taken[hidden] = true;
    }
}

#define LOOKUP_RUN                                                                                 \
    "wrongrows-recording 2\nprocess gpu serve\ndevice 1 G\nstream 1 1 legacy\n"                    \
    "memory device 100000 2097152 0\ntensor 100000 1048576 0 0\n"                                  \
    "op 1 1 1 0 memset 100000 1048576 1048576 1 1\n%s"                                             \
    "op 2 1 1 0 kernel 0 1 1 1 1 1 1 full -\ntouch 2 0 read 13c880 16 2 4096\n%s"

static bool hides_the_rows(const char *before, const char *after)
{
    return !contains(hidden_lines(text_of(LOOKUP_RUN, before, after)),
                     "touch 2 0 read 13c880 16 2 4096");
}

static const struct process *process_with_key(const char *text, const char *key)
{
    struct recording recording;
    scratch_write("key", key);
    FILE *in = fmemopen(text_of("%s", text), strlen(text), "r");
    assert_null(recording_parse(in, "saved", &recording));
    fclose(in);
    return recording.processes.items[0];
}

static const struct touch *lookup_with_key(const char *text, const char *key)
{
    return observed_of(process_with_key(text, key), (struct operation){2, 0})->touches;
}

static void the_rows_that_are_read_from_a_table_need_the_key(void **state)
{
    (void)state;
    assert_true(hides_the_rows("waited device 1\n", "released 100000 0\n"));
    assert_true(hides_the_rows("", "waited device 1\ntouch 2 0 read 100000 16 1 16\n"));
    assert_false(hides_the_rows("", ""));
    assert_false(hides_the_rows("waited device 1\n", "touch 2 0 write 100000 4 1 4\n"));

    const char *text =
        join(hidden_lines(text_of(LOOKUP_RUN, "waited device 1\n", "end 10\n")), "\n");
    assert_null(strstr(text, " 13c880 "));
    setenv("WRONGROWS_KEY", text_of("%s/key", getenv("SCRATCH")), 1);
    const struct touch *touch = lookup_with_key(text, "07060504030201000f0e0d0c0b0a0908\n");
    const struct extent rows = {0x13c880, 16, 2, 4096}, table = {0x100000, 1 << 20, 1, 1 << 20};
    assert_int_equal(touch->access, ACCESS_READ);
    assert_memory_equal(&touch->extent, &rows, sizeof rows);
    touch = lookup_with_key(text, "00000000000000000000000000000001\n");
    assert_int_equal(touch->access, ACCESS_NEAR_READ);
    assert_memory_equal(&touch->extent, &table, sizeof table);
}

static void ranges_and_tests_need_the_key(void **state)
{
    (void)state;
    const char *prompt = "generate: where is Zoë's key kept, please?";
    const struct strings lines = hidden_lines(
        text_of(LOOKUP_RUN, text_of("range %s\nrange\nrange %s\ntest t[Zoë]\n", prompt, prompt),
                "end 13\n"));
    const char *text = join(lines, "\n");
    assert_null(strstr(text, "Zo"));
    assert_string_not_equal(last_field(lines.items[8]), last_field(lines.items[10]));
    assert_int_equal(strlen(last_field(lines.items[11])), 64);

    setenv("WRONGROWS_KEY", text_of("%s/key", getenv("SCRATCH")), 1);
    const struct operation kernel = {2, 0};
    struct labels labels =
        labels_of(process_with_key(text, "07060504030201000f0e0d0c0b0a0908\n"), kernel);
    assert_string_equal(labels.range, prompt);
    assert_string_equal(labels.test, "t[Zoë]");
    labels = labels_of(process_with_key(text, "00000000000000000000000000000001\n"), kernel);
    assert_true(!labels.range && !labels.test);
}

static int free_arena(void **state)
{
    (void)state;
    arena_free();
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hash_is_siphash),
        cmocka_unit_test(arguments_of_every_size_come_back),
        cmocka_unit_test(no_two_values_become_one),
        cmocka_unit_test_setup_teardown(the_rows_that_are_read_from_a_table_need_the_key,
                                        scratch_create, scratch_remove),
        cmocka_unit_test_setup_teardown(ranges_and_tests_need_the_key, scratch_create,
                                        scratch_remove),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
