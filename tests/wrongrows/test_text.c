/* The runner's small parts: quoting, wrapping, diffs and the evidence figure. */
#include "kit.h"

#include "wrongrows/reports/details.h"

static void rounds_the_excluded_rate_up(void **state)
{
    (void)state;
    /* 1 - 0.05^(1/n) is 95%, 8.678%, 0.29823% and 0.00029957%. */
    assert_string_equal(excluded_rate(1), "95%");
    assert_string_equal(excluded_rate(33), "8.7%");
    assert_string_equal(excluded_rate(1003), "0.30%");
    assert_string_equal(excluded_rate(1000000), "0.00030%");
    assert_string_equal(excluded_rate(10), "26%");
    assert_string_equal(excluded_rate(40), "7.3%"); /* 7.216% */
}

static void folds_rows_into_ranges(void **state)
{
    (void)state;
    assert_string_equal(row_ranges("", 20), "");
    assert_string_equal(row_ranges("0", 20), "0");
    assert_string_equal(row_ranges("0 1 3 5 6 7", 20), "0-1, 3, 5-7");
    assert_string_equal(row_ranges("0 1 3 5 6 7", 8), "0-1, 3, ...");
}

static void wraps_by_columns_not_bytes(void **state)
{
    (void)state;
    assert_string_equal(join(wrap("ab cd efghijk l", 5), "/"), "ab cd/efghi/jk l");
    assert_string_equal(join(wrap("\u00e9\u00e9\u00e9 \u6f22\u5b57\u6f22", 4), "/"),
                        "\u00e9\u00e9\u00e9/\u6f22\u5b57/\u6f22");
    assert_string_equal(printable("a\r\nb\tc\033d\xff\xc2\x9b"), "a b c?d??");
}

static void quotes_for_the_shell(void **state)
{
    (void)state;
    static const char *const words[] = {"", "a b", "'", "it's", "''a''", "$(echo x)`y`\\;*"};
    for (size_t i = 0; i < LENGTH(words); i++)
        assert_string_equal(shell("printf '[%%s]' %s", shell_quoted(words[i])).out,
                            text_of("[%s]", words[i]));
}

static void keeps_markdown_from_starting_a_block(void **state)
{
    (void)state;
    struct capture capture;
    struct page page = {.out = capture_begin(&capture), .markdown = true};
    page_items(&page, split("1. a/- b/     c/# d/_e_ f_g", '/'));
    assert_string_equal(capture_end(&capture), "- 1\\. a\n- \\- b\n- c\n- \\# d\n- \\_e\\_ f_g\n");
}

static void colour_takes_no_room(void **state)
{
    (void)state;
    struct capture capture;
    struct page page = {.out = capture_begin(&capture), .colour = true};
    struct grid grid = grid_with("Case|Verdict");
    grid_row(&grid, BAD, "a");
    grid_cell(&grid, GOOD, "b");
    page_grid(&page, &grid);
    assert_string_equal(capture_end(&capture),
                        "Case  Verdict\n----  -------\n\033[31ma\033[0m     \033[32mb\033[0m\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        KIT_TEST(rounds_the_excluded_rate_up),          KIT_TEST(folds_rows_into_ranges),
        KIT_TEST(wraps_by_columns_not_bytes),           KIT_TEST(quotes_for_the_shell),
        KIT_TEST(keeps_markdown_from_starting_a_block), KIT_TEST(colour_takes_no_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
