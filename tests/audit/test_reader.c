/* Reading a recording, refusing a bad one, and joining the collectors' parts. */
#include "audit/recording/parts.h"
#include "audit/recording/reader.h"
#include "audit/report/report.h"
#include "cmocka_prelude.h"
#include "recordings.h"
#include "shell.h"

#include <stdlib.h>
#include <string.h>

/* Has every kind of line and of task, and gives every kind of finding. */
static const char EVERYTHING[] = SETTING
    "capture 1 7\nop 1 3 7 5 kernel 1 2 3 4 5 6 7 full 0010000000000000,2a000000\ncaptured 1\n"
    "touch 1 0 read 1000 8 4 16\nclash 1 0 read-write 1000\nseen 1 0 part fenced\n"
    "graph 1 9 1\nnode 1 1 5 copy device 1000 64 pinned 9000 32 16 2\nnode 1 2 6 kernel 2 1 1 1 1 "
    "1 1 full ?\n"
    "node 1 3 6 kernel 3 1 1 1 1 1 1 full -\nnode 1 4 0 record 1\nnode 1 5 0 wait 2\nnode 1 6 0 "
    "alloc 5000 64\n"
    "node 1 7 0 free 5000 0\nnode 1 8 0 opaque 4\nnode 1 9 0 empty\n"
    "edge 1 1 2 full\nedge 1 2 3 programmatic\nedge 1 3 4 full\nedge 1 5 1 full\nedge 1 6 7 full\n"
    "record 2 2\nfreed 2000 6\nlaunch 2 1 7 0 1 looked\ntouch 2 2 write 2000 64 1 0\n"
    "touch 2 2 atomic 1000 4 1 0\ntouch 2 3 early-read 2000 8 1 0\ntouch 2 3 near-write 9000 4096 "
    "1 0\n"
    "seen 2 2 whole fenced\ndata 2 1 00ff\nwait 1 2\nop 3 2 7 0 memset 1000 32 8 2 255\nwaited "
    "event 1\n"
    "node 1 2 0 empty\nlaunch 4 4 7 0 1 passed\nwaited device 1\n"
    "op 5 1 7 0 copy device 1000 0 pinned 9800 0 8 1\nchanged 5 0\nop 6 1 7 0 host\nwaited op "
    "6\nwaited stream 3\n"
    "memory device 10000 4096 0\ntensor 10000 8 1 5\ntensor 10200 8 0 5\ntensor 10400 8 0 5\n"
    "graph 2 2 0\nnode 2 1 5 memset 10000 0 8 1 0\nnode 2 2 5 kernel 1 1 1 1 1 1 1 full "
    "0002010000000000\n"
    "released 10000 6\ntensor 10000 8 1 6\nop 7 1 7 0 memset 10000 0 8 1 0\n"
    "launch 8 1 7 0 2 looked\ntouch 8 2 read 10200 8 1 0\nseen 8 2 whole plain\n"
    "op 9 1 7 0 copy pageable 7000 0 device 10000 0 8 1\n"
    "op 10 1 7 0 copy device 10400 0 pageable 7000 0 8 1\nlaunch 11 1 7 0 2 passed\n"
    "op 12 1 7 0 copy device 10400 0 pageable 7000 0 8 1\nlaunch 13 1 7 0 2 passed\n"
    "op 14 1 7 0 copy device 10400 0 pageable 7000 0 8 1\nlaunch 15 1 7 0 2 passed\n"
    "tensor 10600 8 0 5\nop 16 1 7 0 kernel 4 1 1 1 1 1 1 full @\ntouch 16 0 atomic 10600 8 1 0\n"
    "seen 16 0 whole plain\nop 17 1 7 0 copy pageable 7000 0 device 10600 0 8 1\n"
    "touch 2 3 early-write 2000 8 1 0\ntouch 2 3 write 2000 8 1 0\n"
    "range a > b\ntest c\nfrom 5 d.c:1\ndefined 1 6\n"
    "batch 14 12\ntold stream 2\nheeded event 2 17\nunheeded event 2\n"
    "unseen a\nunfollowed b\nlost c\nchained 1 9 2\nunchained 2 it has a collective\n"
    "working 1 default 0\nheld 1\novertaken\nstalled\n";

static void every_field_is_read(void **state)
{
    (void)state;
    const struct recording *recording = recording_of_lines(EVERYTHING);
    const struct process *process = recording->processes.items[0];
    const struct task *kernel = task_of(process, (struct operation){1, 0});
    assert_true(kernel->location == 5 && kernel->grid[2] == 4 && kernel->block[0] == 5);
    assert_string_equal(kernel->arguments, "0010000000000000,2a000000");
    const struct task *copy = task_of(process, (struct operation){4, 1});
    assert_memory_equal(&copy->to, (&(struct extent){0x1000, 16, 2, 64}), sizeof copy->to);
    assert_memory_equal(&copy->from, (&(struct extent){0x9000, 16, 2, 32}), sizeof copy->from);
    assert_int_equal(copy->from_space, SPACE_PINNED);
    assert_null(task_of(process, (struct operation){2, 2})->arguments);
    assert_int_equal(task_of(process, (struct operation){2, 2})->kind, TASK_KERNEL);
    assert_int_equal(task_of(process, (struct operation){4, 2})->kind, TASK_EMPTY);
    assert_int_equal(task_of(process, (struct operation){3, 0})->value, 255);
    assert_int_equal(observed_of(process, (struct operation){2, 1})->hash, 255);
    assert_int_equal(recording->chainings.items[0].orders, 2);
    assert_string_equal(recording->chainings.items[1].reason, "it has a collective");
    const struct analysis analysis = analyse(recording);
    unsigned kinds = 0;
    for (size_t i = 0; i < analysis.findings.count; i++)
        kinds |= 1U << analysis.findings.items[i].kind;
    assert_int_equal(kinds, (1U << FINDING_FROZEN) - 1);
}

static void work_has_its_labels_and_its_source_lines(void **state)
{
    (void)state;
    const struct recording *recording = recording_of_lines(
        SETTING "from 5 main.c:9\nfrom 5 main.c:20\ndefined 1 6\nop 1 1 7 5 host\n"
                "test t.py::test_a\nrange layer 3 > mlp\ngraph 1 1 0\nnode 1 1 5 host\n"
                "range step 7\nlaunch 2 1 7 0 1 looked\nrange\nop 3 1 7 5 host\n" SETTING
                "op 1 1 7 5 host\n");
    const struct process *process = recording->processes.items[0];
    assert_string_equal(join(callers_of(process, 5), " "), "main.c:9 main.c:20");
    assert_true(definition_of(process, 1) == 6 && definition_of(process, 2) == 0);
    assert_null(labels_of(process, (struct operation){1, 0}).test);
    assert_string_equal(labels_of(process, (struct operation){2, 0}).range, "step 7");
    assert_string_equal(labels_of(process, (struct operation){2, 1}).range, "layer 3 > mlp");
    assert_string_equal(labels_of(process, (struct operation){2, 1}).test, "t.py::test_a");
    assert_null(labels_of(process, (struct operation){3, 0}).range);
    assert_null(labels_of(recording->processes.items[1], (struct operation){1, 0}).test);
}

static const char *findings_in(const char *text)
{
    struct recording recording;
    const char *refusal = refusal_of(text, strlen(text), &recording);
    if (refusal)
        return refusal;
    /* No recording that is accepted may upset a format of the report. */
    const struct report report = report_of(&recording, NULL, (struct ignores){0});
    struct capture capture;
    report_print(&report, capture_begin(&capture));
    assert_contains(capture_end(&capture), "wrongrows: ");
    assert_contains(report_json(&report), "\"findings\"");
    assert_contains(report_sarif(&report, (struct strings){0}), "\"results\"");
    return findings_as_text(&report.analysis);
}

static void a_file_saved_by_an_editor_reads_the_same(void **state)
{
    (void)state;
    const char *plain = sealed_lines(EVERYTHING), *expected = findings_in(plain);
    const struct strings lines = split(plain, '\n');
    assert_string_equal(findings_in(text_of("\xef\xbb\xbf%s\r\n", join(lines, "\r\n"))), expected);
    assert_string_equal(findings_in(text_of("\n%s\n\n", join(lines, "\n\n"))), expected);
    assert_string_equal(findings_in(join(lines, "\n")), expected);
}

static void a_bad_line_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"launched 1", "no line starts with 'launched'"},
        {"op 2 1 1 0 host", "the operation is '2', and should be 1"},
        {"op 1 5 1 0 host", "the stream is '5', and should be from 1 to 4"},
        {"op 1 1 1 7 host", "the source location is '7', and should be from 0 to 6"},
        {"op 1 1 1 0 host 3", "'3' follows the last field"},
        {"op 1 1 1 0 memset 1000 0 8", "the number of rows is missing"},
        {"op 1 1 -1 0 host", "the thread is '-1'"},
        {"op 1 1 18446744073709551616 0 host", "the thread is '18446744073709551616'"},
        {"op 1 1 1 0 free 10g0 0", "the address is '10g0', and should be 64 bits in hexadecimal"},
        {"op 1 1 1 0 record 1", "only a graph's node has an event"},
        {"op 1 1 1 0 kernel 1 1 1 1 1 1 1 full 001", "an argument is not whole bytes"},
        {"op 1 1 1 0 memset 1000 4294967296 8 4294967297 0", "past the end of the address space"},
        {"stream 5 1 fast", "should be one of: legacy, blocking, non-blocking"},
        {"seen 1 0 whole plain", "the operation is '1', but none is defined yet"},
        {"op 1 1 1 0 host\nseen 1 0 whole plain", "only a kernel has such a line"},
        {"graph 1 2000000000 0\nlaunch 1 1 1 0 1 looked",
         "launched with 0 of its 2000000000 nodes"},
        {"graph 1 2 0\nnode 1 1 0 host\nnode 1 2 0 host\nedge 1 1 2 full\nedge 1 2 1 full\nlaunch "
         "1 1 1 0 1 looked",
         "the edges of graph 1 form a cycle"},
        {"graph 1 1 0\nnode 1 1 0 host\nlaunch 1 1 1 0 1 looked\nedge 1 1 1 full",
         "after it was launched"},
        {"defined 1 7", "the source location is '7', and should be from 1 to 6"},
        {"from 0 main.c:9", "the source location is '0', and should be from 1 to 6"},
        {"wait 2 1", "the event is '2', and should be 1"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *lines = text_of(SETTING "%s\n", cases[i][0]);
        const char *refusal = findings_in(sealed_lines(lines));
        assert_contains(refusal, text_of("it, line %zu: ", split(lines, '\n').count + 1));
        assert_contains(refusal, cases[i][1]);
    }
    assert_contains(findings_in(sealed_lines("text 1 a\n")), "'text' comes before any 'process'");
    assert_contains(findings_in(sealed_lines(text_of("lost %8001s\n", ""))), "limit of 8000 bytes");
    assert_contains(findings_in(sealed_lines(text_of("lost %300000s\n", ""))),
                    "limit of 131072 bytes");
}

static void a_bad_file_is_refused_with_its_cause(void **state)
{
    (void)state;
    struct recording recording;
    assert_string_equal(findings_in(""), "it is empty");
    assert_contains(findings_in("bug,variant\n"), "line 1: this is not a recording");
    assert_contains(findings_in("wrongrows-recording 3\nnew\n"),
                    "format 3 needs a newer wrongrows");
    assert_contains(findings_in("wrongrows-recording 1\nend 2\n"), "it has 1 lines, and had 2");
    assert_contains(findings_in("wrongrows-recording 1\nend 1\nend 2\n"), "line 3: there is more");
    assert_contains(refusal_of("\xff\xfew\0r\0", 6, &recording), "UTF-16");
    assert_contains(refusal_of("wrongrows-recording 1\nlost \0\nend 2\n", 35, &recording),
                    "line 2: it has a NUL");
    assert_status(shell("truncate -s 2049M \"$SCRATCH/large\""), 0);
    const char *scratch = getenv("SCRATCH");
    assert_contains(recording_read(text_of("%s/large", scratch), &recording), "limit of 2048 MiB");
    assert_contains(recording_read(text_of("%s/none", scratch), &recording), "No such file");
    assert_contains(recording_read(scratch, &recording), "Is a directory");
    assert_contains(recording_read("/dev/zero", &recording), "line 1: it has a NUL");
}

static void a_file_cut_anywhere_is_refused(void **state)
{
    char *text = strdup(sealed_lines(EVERYTHING));
    const size_t first = strcspn(text, "\n"), last = (size_t)(strstr(text, "\nend ") - text);
    for (size_t size = 0; size < strlen(text) - 1; size += size < first || size > last ? 1 : 7) {
        struct recording recording;
        const char *refusal = refusal_of(text, size, &recording);
        assert_non_null(refusal);
        if (size >= first && size <= last)
            assert_contains(refusal, "cut short");
        free_arena(state);
    }
    free(text);
}

static const char *mutated(const char *line, uint64_t *seed)
{
    static const char *const odd[] = {"0",
                                      "1",
                                      "2",
                                      "3",
                                      "1000",
                                      "9000",
                                      "5000",
                                      "",
                                      "4294967295",
                                      "2147483647",
                                      "9223372036854775807",
                                      "7fffffffffffffff",
                                      "ffffffffffffffff",
                                      "1099511627776",
                                      "host"};
    const struct strings words = split(line, ' ');
    const uint32_t choices = random_below(seed, 2) ? 4 : LENGTH(odd);
    words.items[1 + random_below(seed, words.count - 1)] = odd[random_below(seed, choices)];
    return join(words, " ");
}

static const char AFTER_GAPS[] =
    "released 10400 6\ngap 1000 300 200\ndata 1000 0 ab\nwaited op 900\nrecord 77 2\nwait 77 1\n"
    "op 1001 1 7 0 copy device 10400 0 pinned 9000 0 8 1\nbatch 1001 1000\nchanged 1001 0\n"
    "launch 1002 2 7 0 2 passed\nhost 999 0 read 5\nheeded event 90 1001\ngap 9000 0 0\n"
    "unheeded event 90\ntouch 8 2 write 10200 8 1 0\nlaunch 9001 1 7 0 1 passed\npolled 77\n";

/* The seal is made anew, so that the damage gets as far as it can. */
static void damage_never_crashes_it(void **state)
{
    const char *asked = getenv("FUZZ_ROUNDS");
    const uint64_t rounds = asked ? strtoull(asked, NULL, 10) : 1500;
    uint64_t accepted = 0;
    recording_of_lines(text_of("%s%s", EVERYTHING, AFTER_GAPS));
    for (uint64_t round = 0; round < rounds; round++) {
        uint64_t seed = round;
        const struct strings lines =
            split(text_of("%s%s", EVERYTHING, round % 2 ? AFTER_GAPS : ""), '\n');
        for (uint32_t left = 1 + random_below(&seed, 3); left > 0; left--) {
            const char **line = &lines.items[random_below(&seed, lines.count)];
            *line = random_below(&seed, 4) && split(*line, ' ').count > 1
                        ? mutated(*line, &seed)
                        : lines.items[random_below(&seed, lines.count)];
        }
        const char *text = sealed_lines(text_of("%s\n", join(lines, "\n")));
        accepted += strncmp(findings_in(text), "it, line ", strlen("it, line ")) != 0;
        free_arena(state);
    }
    assert_true(accepted > rounds / 10 && accepted < rounds);
}

static const char *joined_parts(void)
{
    struct capture capture;
    struct recording recording;
    assert_null(recording_join(getenv("SCRATCH"), capture_begin(&capture)));
    const char *text = capture_end(&capture);
    assert_null(refusal_of(text, strlen(text), &recording));
    return text;
}

static void parts_are_joined_by_name(void **state)
{
    (void)state;
    assert_string_equal(joined_parts(), "wrongrows-recording 2\nend 1\n");
    scratch_write("b", "process gpu second\n");
    scratch_write("a", "process gpu first\ntext 1 x\n");
    scratch_write("c", "");
    assert_string_equal(
        joined_parts(),
        "wrongrows-recording 2\nprocess gpu first\ntext 1 x\nprocess gpu second\nend 4\n");
    scratch_write("c", "text 1 x\n");
    assert_contains(joined_parts(), "second\nlost a process's part has no beginning\nend");
    assert_contains(recording_join("/no/such/folder", stdout), "cannot read /no/such/folder");
    FILE *full = fopen("/dev/full", "w");
    assert_contains(recording_join(getenv("SCRATCH"), full), "No space left");
    fclose(full);
}

/* The parts grow by a few bytes at a time, in the middle of their lines. */
static void a_growing_part_reads_as_a_whole_one(void **state)
{
    (void)state;
    static const char lines[] = SETTING "op 1 1 1 5 memset 1000 0 8 1 0\n"
                                        "op 2 2 1 6 memset 1004 0 8 1 1\nunseen something\n";
    struct parts *parts = parts_in(getenv("SCRATCH"));
    for (size_t size = 0; size < sizeof lines; size += 7) {
        scratch_write("b", text_copy(lines, size));
        scratch_write("a", text_copy(lines, size / 2));
        parts_follow(parts);
        const void *mark = arena_mark();
        assert_false(parts_follow(parts));
        assert_ptr_equal(arena_mark(), mark);
    }
    scratch_write("a", lines);
    scratch_write("b", lines);
    parts_finish(parts);
    struct recording recording;
    assert_null(parts_recording(parts, &recording));
    assert_int_equal(recording.notes.count, 1);
    assert_int_equal(recording.notes.items[0]->count, 2);
    const struct analysis analysis = analyse(&recording);
    assert_string_equal(
        findings_as_text(&analysis),
        "error unordered: memset writes, memset writes; 4 bytes at 1004; 2 times\n");
}

static void a_killed_process_loses_only_what_matters(void **state)
{
    (void)state;
    scratch_write("a", SETTING "graph 1 2 0\nnode 1 1 0 host\nnode 1 2 0 ho");
    scratch_write("b", SETTING "op 1 1 1 0 kernel 1 1 1 1 1 1 1 full -\nwaited str");
    assert_lacks(joined_parts(), "lost");
    scratch_write("b", SETTING "op 1 1 1 0 kernel 1 1 1 1 1 1 1 full -\ntouch 1 0 write 1000 6");
    assert_contains(joined_parts(), "full -\nlost a process ended in the middle of a line\nend");
    for (size_t size = 0; size < sizeof EVERYTHING; size += 13) {
        scratch_write("a", text_copy(EVERYTHING, size));
        joined_parts();
        free_arena(state);
    }
}

int main(void)
{
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_create, scratch_remove)
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_is_read),
        cmocka_unit_test(work_has_its_labels_and_its_source_lines),
        cmocka_unit_test(a_file_saved_by_an_editor_reads_the_same),
        cmocka_unit_test(a_bad_line_is_refused_with_its_cause),
        IN_SCRATCH(a_bad_file_is_refused_with_its_cause),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(damage_never_crashes_it),
        IN_SCRATCH(parts_are_joined_by_name),
        IN_SCRATCH(a_growing_part_reads_as_a_whole_one),
        IN_SCRATCH(a_killed_process_loses_only_what_matters),
    };
    return cmocka_run_group_tests(tests, NULL, free_arena);
}
