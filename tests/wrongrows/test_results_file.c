/* Writing and reading results files. */
#include "kit.h"

#include "system/files.h"
#include "wrongrows/results/results_reader.h"

#include <string.h>

#define FIXTURE "tests/wrongrows/fixtures/format-1.csv"
#define HEADER                                                                                     \
    "format,bug,case,variant,status,note,direct_trials,direct_wrong,replay_trials,replay_wrong,"   \
    "wrong_rows,wrong_padding_rows,backend,gpu"
#define RECORD "1,alpha,c,buggy,ok,,3,1,30,2,5,0,gpu,G"

static const char *as_csv(struct results results)
{
    struct capture capture;
    FILE *out = capture_begin(&capture);
    result_write_header(out);
    for (size_t i = 0; i < results.count; i++)
        result_write(out, results.items[i]);
    return capture_end(&capture);
}

static const char *fault_in(const char *text)
{
    const char *fault = results_parse(text, strlen(text), &(struct results){0});
    return fault ? fault : "no fault";
}

static void writes_each_value_under_its_own_name(void **state)
{
    (void)state;
    /* clang-format off */
    struct result result = {
        .format = 1, .bug = "b", .case_name = "c, d", .variant = VARIANT_FIXED,
        .status = STATUS_SKIPPED, .note = "=n",
        .direct_trials = 2, .direct_wrong = 3, .replay_trials = 4, .replay_wrong = 5,
        .wrong_rows = 6, .wrong_padding_rows = 7, .first_wrong_trial = 8, .rows = "9 10",
        .family = "f", .kind = "k", .race = "r", .backend = BACKEND_GPU, .gpu = "g", .sm = 11,
        .device = 12, .driver = "dr", .runtime = "ru", .compiler = "co", .schedule = "sc",
        .environment = "en", .commit = "cm", .date = "da", .label = "l\"", .settings = "se",
        .explanation = "ex", .canary_alarms = NO_NUMBER, .canary = "ca", .differing_replays = 13,
        .differential = "di", .jit = "j", .check = "ch", .uuid = "uu", .pci = "pc",
        .libcuda = "li", .machine_code = "ma", .remaining = 14};
    /* clang-format on */
    assert_string_equal(
        as_csv((struct results){&result, 1}),
        "format,bug,case,variant,status,note,direct_trials,direct_wrong,replay_trials,replay_wrong,"
        "wrong_rows,wrong_padding_rows,first_wrong_trial,rows,family,kind,race,backend,gpu,sm,"
        "device,driver,runtime,compiler,schedule,environment,commit,date,label,settings,"
        "explanation,canary_alarms,canary,differing_replays,differential,jit,check,uuid,pci,"
        "libcuda,machine_code,remaining\r\n"
        "1,b,\"c, d\",fixed,skipped,'=n,2,3,4,5,6,7,8,9 "
        "10,f,k,r,gpu,g,11,12,dr,ru,co,sc,en,cm,da,\"l\"\"\","
        "se,ex,,ca,13,di,j,ch,uu,pc,li,ma,14\r\n");
}

static void reads_format_1(void **state)
{
    (void)state;
    const struct results results = results_load(FIXTURE);
    assert_int_equal(results.count, 6);
    const struct result *first = results.items, *last = &results.items[5];
    assert_string_equal(first->case_name, "logits, compile_forward");
    assert_int_equal(first->direct_wrong, 2);
    assert_int_equal(first->replay_wrong, 23);
    assert_int_equal(first->wrong_rows, 100);
    assert_int_equal(first->wrong_padding_rows, 7);
    assert_string_equal(first->explanation, "row 13 holds row 3\nrow 14 holds row 4");
    assert_string_equal(last->note, "needs sm_100; this is \"sm_90\"");
    assert_int_equal(last->wrong_rows, NO_NUMBER);
}

static void reads_the_same_after_a_spreadsheet(void **state)
{
    (void)state;
    static const char *const changes[] = {
        "tr -d '\\r'",
        "tr -d '\\r' | tr '\\n' '\\r'",
        "{ printf '\\357\\273\\277'; cat; }",
        "{ printf 'Results, as mailed\\n\\n,,,\\n'; cat; printf ',,,\\n\\nThe end'; }",
        "{ printf '\\377\\376'; iconv -t UTF-16LE; }",
        "sed '1s/_/ /g; 1y/abcdef/ABCDEF/; s/,ok,/,OK,/; s/,buggy,/, Buggy ,/'",
        "sed 's/, /,\xA0/g'", /* a no-break space in Windows-1252 */
        "sed '1s/^/mine,/; s/^1,/x,1,/'",
        "sed 's/,30,/,30.0,/; s/,13.0,/,13,/'",
    };
    const char *expected = as_csv(results_load(FIXTURE));
    for (size_t i = 0; i < LENGTH(changes); i++) {
        const char *path =
            text_of("%s", in_kit(text_of("cat \"$FIXTURES/format-1.csv\" | %s >changed.csv\n"
                                         "printf %%s \"$PWD/changed.csv\"",
                                         changes[i]))
                              .out);
        assert_string_equal(as_csv(results_load(path)), expected);
    }
}

static void every_kind_of_space_reads_as_a_space(void **state)
{
    (void)state;
    static const char *const spaces[] = {"\u00a0",  "\u1680",  "\u2000", "\u2003", "\u2007",
                                         "\u2009",  "\u200a",  "\u202f", "\u205f", "\u3000",
                                         " \u200b", "\ufeff ", "\u2060 "};
    for (size_t i = 0; i < LENGTH(spaces); i++) {
        /* Each ~ stands for the space. */
        const char *text = join(
            split("format,bug,case~,variant,status,note,direct~trials,direct_wrong,"
                  "replay_trials,replay_wrong,wrong_rows,wrong_padding_rows,backend,gpu,label\n"
                  "1,alpha~,~\"two,~words~\"~,~buggy,ok,,3~,1,30,2,5,0,gpu,Test~GPU,~my~own~\n",
                  '~'),
            spaces[i]);
        struct results results = {0};
        assert_null(results_parse(text, strlen(text), &results));
        assert_string_equal(results.items[0].bug, "alpha");
        assert_string_equal(results.items[0].case_name, "two, words");
        assert_string_equal(results.items[0].gpu, "Test GPU");
        assert_int_equal(results.items[0].direct_trials, 3);
        assert_string_equal(results.items[0].label, text_of("my%sown", spaces[i]));
    }
}

static void reads_joined_files_with_their_own_separators_and_orders(void **state)
{
    (void)state;
    const char *text =
        HEADER "\n" RECORD "\n\xEF\xBB\xBFSecond node\n"
               "gpu;backend;wrong_padding_rows;wrong_rows;replay_wrong;replay_trials;"
               "direct_wrong;direct_trials;note;status;variant;case;bug;format\n"
               "G;gpu;0;5;2;30,0;1;3;;ok;buggy;c;alpha;1\n"
               "bug\tformat\tcase\tvariant\tstatus\tnote\tdirect_trials\t"
               "direct_wrong\treplay_trials\treplay_wrong\twrong_rows\t"
               "wrong_padding_rows\tbackend\tgpu\n"
               "alpha\t1\tc\u00a0\tbuggy\tok\t\t\u202f3\t1\t30\t2\t5\t0\tgpu\tG";
    struct results results = {0};
    assert_null(results_parse(text, strlen(text), &results));
    assert_int_equal(results.count, 3);
    for (size_t i = 1; i < results.count; i++)
        assert_string_equal(as_csv((struct results){&results.items[i], 1}),
                            as_csv((struct results){results.items, 1}));
}

static void text_survives_a_round_trip(void **state)
{
    (void)state;
    static const char *const labels[] = {
        "=1+1", "'quoted'", "''", "-", "a,\"b\";c\td|e", "two\nlines", "\tx", "caf\u00e9", "\""};
    const struct results results = results_load(FIXTURE);
    for (size_t i = 0; i < LENGTH(labels); i++) {
        results.items[0].label = labels[i];
        const char *text = as_csv(results);
        struct results again = {0};
        assert_null(results_parse(text, strlen(text), &again));
        assert_string_equal(again.items[0].label, labels[i]);
    }
}

static void names_the_line_and_the_fault(void **state)
{
    (void)state;
    static const char *const faults[][2] = {
        {"2,alpha", "line 3: format 2 is newer"},
        {",alpha,c,buggy,ok,,3,1,30,2,5,0,gpu,G", "line 3: the format is not given"},
        {"1,alpha,c,buggy,ok,,3,4,30,2,9,0,gpu,G", "line 3: impossible counts: more trials"},
        {"1,alpha,c,buggy,ok,,3,0,30,31,99,0,gpu,G", "line 3: impossible counts: more trials"},
        {"1,alpha,c,fixed,ok,,3,0,30,0,5,0,gpu,G", "line 3: impossible counts: wrong_rows"},
        {"1,alpha,c,fixed,ok,,3,0,30,2,0,0,gpu,G", "line 3: impossible counts: wrong_rows"},
        {"1,alpha,c,fixed,ok,,0,0,0,0,0,0,gpu,G", "no trial ran"},
        {"1,alpha,c,fixed,ok,,3,0,30,,0,0,gpu,G", "a count is missing"},
        {"1,alpha,c,fixed,ok,,9223372036854775807,0,30,0,0,0,gpu,G", "more trials than"},
        {"1,alpha,c,fixed,ok,,3,-1,30,0,0,0,gpu,G", "line 3: direct_wrong is \"-1\""},
        {"1,alpha,c,fixed,ok,,3,0,1.000,0,0,0,gpu,G", "line 3: replay_trials is \"1.000\""},
        {"1,alpha,c,mended,ok,,3,0,30,0,0,0,gpu,G", "the variant is \"mended\""},
        {"1,alpha,c,fixed,fine,,3,0,30,0,0,0,gpu,G", "the status is \"fine\""},
        {"1,alpha,c,fixed,ok,,3,0,30,0,0,0,cpu,G", "the backend is \"cpu\""},
        {RECORD ",more", "line 3: 15 fields, but the header has 14"},
        {"1,alpha,c,fixed,ok", "line 3: 5 fields, but the header has 14"},
        {"1,alpha,\"c\nd", "line 3: a quoted field is never closed"},
        {"1,alpha,\"c\"d", "line 3: text follows a closing quote"},
        {HEADER ",GPU", "line 3: two columns are named gpu"},
        {"format,bug,case,variant,status,note", "lacks these columns: direct_trials direct_wrong"},
    };
    assert_string_equal(fault_in(HEADER "\n" RECORD "\n"), "no fault");
    for (size_t i = 0; i < LENGTH(faults); i++)
        assert_contains(fault_in(text_of(HEADER "\n" RECORD "\n%s\n", faults[i][0])), faults[i][1]);
    assert_contains(fault_in(text_of(HEADER "\n" RECORD "%04096d", 0)),
                    "gpu is longer than the limit");
    assert_contains(fault_in(RECORD "\n" HEADER "\n" RECORD), "line 1: expected the header");
}

static void notices_a_cut_at_any_byte(void **state)
{
    (void)state;
    const char *whole = file_read(FIXTURE, NULL);
    const size_t size = strlen(whole) - strlen("\r\n");
    for (size_t cut = 0; cut < size; cut++)
        assert_contains(fault_in(text_copy(whole, cut)), "line ");
    /* The same run twice: the first one's last record must not vouch for the second. */
    for (const char *end = strchr(whole, '\n'); end[1]; end = strchr(end + 1, '\n'))
        assert_contains(fault_in(text_of("%s%.*s\n", whole, (int)(end - whole), whole)),
                        "cut short");
    assert_string_equal(fault_in(text_copy(whole, size)), "no fault");
}

static void another_nodes_end_does_not_vouch_for_a_cut_run(void **state)
{
    (void)state;
#define COUNTED HEADER ",label,remaining\n"
    assert_contains(fault_in(COUNTED RECORD ",,0\n" COUNTED RECORD ",,5\n"), "line 4: the run's");
    assert_contains(fault_in(COUNTED RECORD ",,1\n" COUNTED RECORD ",,0\n"), "line 2: the run's");
    assert_contains(fault_in(COUNTED RECORD ",a,0\n" RECORD ",b,5\n"), "line 3: the run's");
    assert_string_equal(fault_in(COUNTED RECORD ",a,0\n" RECORD ",b,0\n"), "no fault");
}

static void accepts_records_that_were_removed_or_sorted(void **state)
{
    (void)state;
    const struct result *all = results_load(FIXTURE).items;
    struct result some[] = {all[5], all[0], all[3]};
    assert_string_equal(fault_in(as_csv((struct results){some, LENGTH(some)})), "no fault");
}

static void refuses_what_is_too_large_or_no_text(void **state)
{
    (void)state;
    assert_refused("table /dev/zero", "/dev/zero is larger than the limit of 8 MiB");
    in_kit("{ echo " HEADER "; yes " RECORD
           " | head -n 10001; } >many.csv; printf 'PK\\0' >a.xlsx");
    assert_refused("table many.csv",
                   "many.csv, line 10002: there are more than the limit of 10000");
    assert_refused("table \"$FIXTURES/format-1.csv\" a.xlsx", "a.xlsx, line 1: this is not text");
    assert_refused("table absent.csv", "cannot read absent.csv: No such file");
    assert_refused("table .", "cannot read .: Is a directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(writes_each_value_under_its_own_name),
        KIT_TEST(reads_format_1),
        KIT_TEST(reads_the_same_after_a_spreadsheet),
        KIT_TEST(every_kind_of_space_reads_as_a_space),
        KIT_TEST(reads_joined_files_with_their_own_separators_and_orders),
        KIT_TEST(text_survives_a_round_trip),
        KIT_TEST(names_the_line_and_the_fault),
        KIT_TEST(notices_a_cut_at_any_byte),
        KIT_TEST(another_nodes_end_does_not_vouch_for_a_cut_run),
        KIT_TEST(accepts_records_that_were_removed_or_sorted),
        KIT_TEST(refuses_what_is_too_large_or_no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
