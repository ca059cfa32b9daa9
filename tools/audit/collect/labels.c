#include "labels.h"

#include "containers.h"
#include "recorder.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LABEL = 1000, MAX_RANGES = 32 };

static const char SEPARATOR[] = " > ";

/* The length of as many whole characters of UTF-8 as fit in `room` bytes. */
static size_t length_within(const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    while (length && ((unsigned char)text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

/* ---- Ranges */

static _Thread_local struct open_ranges {
    char text[MAX_LABEL + 1]; /* each name, with the separator before it */
    size_t length;
    struct open_range {
        uintptr_t domain;
        size_t length; /* of its part of the text */
    } items[MAX_RANGES];
    size_t count, too_deep;
} ranges;

static int depth_in(const struct open_ranges *open, uintptr_t domain)
{
    size_t depth = open->too_deep;
    for (size_t i = 0; i < open->count; i++)
        depth += open->items[i].domain == domain;
    return (int)depth;
}

int audit_push_range(uintptr_t domain, const char *name)
{
    struct open_ranges *open = &ranges;
    const int depth = depth_in(open, domain);
    if (open->count == MAX_RANGES) {
        open->too_deep++;
        return depth;
    }
    const size_t start = open->length + strlen(SEPARATOR);
    const size_t length = start < MAX_LABEL ? length_within(name, MAX_LABEL - start) : 0;
    open->items[open->count++] =
        (struct open_range){domain, length ? strlen(SEPARATOR) + length : 0};
    if (length) {
        memcpy(open->text + open->length, SEPARATOR, sizeof SEPARATOR);
        memcpy(open->text + start, name, length);
        open->length = start + length;
        open->text[open->length] = '\0';
    }
    return depth;
}

int audit_pop_range(uintptr_t domain)
{
    struct open_ranges *open = &ranges;
    if (open->too_deep) {
        open->too_deep--;
        return depth_in(open, domain);
    }
    size_t end = open->length;
    for (size_t i = open->count; i-- > 0; end -= open->items[i].length) {
        const struct open_range range = open->items[i];
        if (range.domain != domain)
            continue;
        memmove(open->text + end - range.length, open->text + end, open->length - end + 1);
        open->length -= range.length;
        memmove(open->items + i, open->items + i + 1, (--open->count - i) * sizeof range);
        return depth_in(open, domain);
    }
    return -1;
}

static const char *current_range(void)
{
    return ranges.length ? ranges.text + strlen(SEPARATOR) : "";
}

const char *audit_kept_range(void)
{
    static struct hash_table kept;
    const char *range = current_range();
    if (!*range)
        return NULL;
    const uint64_t key = audit_key_with_text(0, range);
    char *copy = table_get(&kept, key);
    if (!copy && (copy = audit_resize(NULL, strlen(range) + 1)))
        audit_put(&kept, key, (uintptr_t)memcpy(copy, range, strlen(range) + 1));
    return copy;
}

static void say_range(const char *range)
{
    static char said[MAX_LABEL + 1];
    if (strcmp(range, said) == 0)
        return;
    memcpy(said, range, strlen(range) + 1);
    audit_routine_line("range%s%s", *range ? " " : "", range);
}

void audit_label_node(const char *range)
{
    say_range(range ? range : "");
}

/* ---- Tests */

/*
 * pytest keeps "tests/test_a.py::test_b (call)" in a variable. To read one is slow, and unsafe
 * while another thread sets one. So until it has been seen, it is read only at a new location.
 */
static void say_test(uint32_t location)
{
    static const char running[] = " (call)";
    static const char *said; /* setenv() never changes or frees a value */
    static uint32_t newest_location;
    static bool under_pytest;
    if (!under_pytest && location <= newest_location)
        return;
    newest_location = location;
    const char *test = getenv("PYTEST_CURRENT_TEST");
    under_pytest |= test != NULL;
    if (test == said)
        return;
    said = test;
    size_t length = test ? strlen(test) : 0;
    if (length > strlen(running) && strcmp(test + length - strlen(running), running) == 0)
        length -= strlen(running);
    if (length)
        audit_line("test %.*s", (int)length_within(test, length < MAX_LABEL ? length : MAX_LABEL),
                   test);
    else
        audit_line("test");
}

void audit_label_work(uint32_t location)
{
    say_test(location);
    say_range(current_range());
}
